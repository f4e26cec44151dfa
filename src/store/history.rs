//! What was injected: rows that never change once their delivery is confirmed.

use std::ops::Range;

use anyhow::Result;
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSql, ToSqlOutput, ValueRef};
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::transaction::Tx;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ItemKind {
    Doc,
    Pointer,
    Map,
    Resource,
    Append,
    /// An error that a language server found.
    Diagnostic,
    /// A command that the docs require, and that had not run.
    Step,
    /// What came of a `#remember`. Its reason has the words for the user.
    Memory,
}

// Serde names the kinds in the DB too, so that a new kind cannot be written and not read back.
impl ToSql for ItemKind {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.name().into())
    }
}

impl FromSql for ItemKind {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_value(value.as_str()?.into()).map_err(FromSqlError::other)
    }
}

impl ItemKind {
    pub fn name(self) -> String {
        json!(self).as_str().unwrap_or_default().to_owned()
    }
}

/// What a delivery answered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Occasion {
    Prompt,
    /// A tool call, which may be the one that has a plan approved.
    Tool,
    /// The start of a subagent.
    Subagent,
    /// The answer of a selector that was asked in the background.
    Selector,
    /// A sign that an action is coming, or the hold of one.
    Action,
    /// Nothing was sent: the agent read the doc by itself.
    Opened,
}

impl Occasion {
    pub fn name(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::Tool => "tool",
            Self::Subagent => "subagent",
            Self::Selector => "selector",
            Self::Action => "action",
            Self::Opened => "opened",
        }
    }
}

/// One thing in a delivery.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Item {
    pub kind: ItemKind,
    /// A doc's path, or a resource's kind and name.
    pub path: String,
    #[serde(skip)]
    pub hash: u64,
    /// Byte ranges of the doc's body; `None` for all of it.
    #[serde(skip)]
    pub ranges: Option<Vec<Range<usize>>>,
    /// The sections of a doc that it gave the model.
    #[serde(skip)]
    pub sections: Vec<SectionVersion>,
    pub tokens: u32,
    pub reason: String,
}

/// One section of a doc, as its text was when it was sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SectionVersion {
    pub heading: String,
    /// How many sections before it have the same heading. A long section is cut into several.
    pub repeat: usize,
    /// `None` if the model was told that the doc no longer has any section with this heading.
    pub hash: Option<u64>,
}

impl SectionVersion {
    /// Stands for a part of a section, such as one item of a list.
    pub fn of_passage(hash: u64) -> Self {
        Self {
            heading: format!("{hash:x}"),
            repeat: usize::MAX,
            hash: Some(hash),
        }
    }

    pub fn is_passage(&self) -> bool {
        self.repeat == usize::MAX
    }
}

/// A row of a session's history.
#[derive(Clone, Debug, Serialize)]
pub struct Injection {
    pub turn: u32,
    pub at: String,
    #[serde(flatten)]
    pub item: Item,
    pub via: String,
    /// The name of its [`Occasion`].
    pub trigger: String,
    /// `None` if it went to the agent that the user talks to.
    pub subagent: Option<String>,
}

impl Item {
    /// An item for the whole of `path`, whose hash and cost are yet to be filled in.
    pub fn new(kind: ItemKind, path: &str, reason: &str) -> Self {
        Self {
            kind,
            path: path.to_owned(),
            hash: 0,
            ranges: None,
            sections: Vec::new(),
            tokens: 0,
            reason: reason.to_owned(),
        }
    }

    pub(super) fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let ranges: Option<String> = row.get("sections")?;
        let sections: Option<String> = row.get("versions")?;
        Ok(Self {
            kind: row.get("kind")?,
            path: row.get("path")?,
            hash: row.get::<_, i64>("hash")?.cast_unsigned(),
            ranges: ranges.map(|json| serde_json::from_str(&json).unwrap_or_default()),
            sections: sections
                .and_then(|json| serde_json::from_str(&json).ok())
                .unwrap_or_default(),
            tokens: row.get("tokens")?,
            reason: row.get("reason")?,
        })
    }
}

impl Tx<'_> {
    pub(super) fn add_items(&self, delivery: &str, items: &[Item]) -> Result<()> {
        for (position, item) in (0..).zip(items) {
            let ranges = item
                .ranges
                .as_ref()
                .map(serde_json::to_string)
                .transpose()?;
            let (kind, hash) = (item.kind, item.hash.cast_signed());
            self.run(
                "INSERT INTO injections (delivery, position, kind, path, hash, sections, tokens, reason)
                 VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
                params![delivery, position, kind, item.path, hash, ranges, item.tokens, item.reason],
            )?;
            if !item.sections.is_empty() {
                let sql = "INSERT INTO sections (delivery, position, versions) VALUES (?1, ?2, ?3)";
                self.run(
                    sql,
                    params![delivery, position, serde_json::to_string(&item.sections)?],
                )?;
            }
        }
        Ok(())
    }

    /// Oldest first.
    pub fn history(&self, session: &str) -> Result<Vec<Injection>> {
        let sql = "SELECT d.turn, d.at, d.via, d.occasion, c.subagent, i.*, NULL AS versions
                   FROM deliveries d JOIN injections i ON i.delivery = d.id
                   LEFT JOIN conversations c ON c.id = d.conversation
                   WHERE d.session = ?1 AND d.expires_at IS NULL AND d.occasion != 'opened'
                   ORDER BY d.rowid, i.position";
        self.all(sql, [session], |row| {
            let at = super::timestamp(row.get("at")?);
            Ok(Injection {
                turn: row.get("turn")?,
                at,
                item: Item::from_row(row)?,
                via: row.get("via")?,
                trigger: row.get("occasion")?,
                subagent: row.get("subagent")?,
            })
        })
    }

    /// The docs that a session's agent or its subagents read by themselves, the earliest first.
    pub fn opened(&self, session: &str) -> Result<Vec<String>> {
        let sql = "SELECT i.path FROM deliveries d JOIN injections i ON i.delivery = d.id
                   WHERE d.session = ?1 AND d.occasion = 'opened'
                   GROUP BY i.path ORDER BY min(d.rowid), min(i.position)";
        self.all(sql, [session], |row| row.get(0))
    }

    /// Whether a context has been sent anything of this kind, even if it has lost it since.
    pub fn was_ever_sent(&self, context: i64, kind: ItemKind) -> Result<bool> {
        let sql = "SELECT 1 FROM deliveries d JOIN injections i ON i.delivery = d.id
                   WHERE d.conversation = ?1 AND i.kind = ?2";
        let found = self.one(sql, params![context, kind], |_| Ok(()))?;
        Ok(found.is_some())
    }

    /// Files a delivery under `context`, if it was made to a subagent whose id starts with
    /// `stand_in` because its real one was not known yet.
    pub fn readdress(&self, delivery: &str, context: i64, stand_in: &str) -> Result<()> {
        let sql = "UPDATE deliveries SET conversation = ?2 WHERE id = ?1 AND EXISTS (
                       SELECT 1 FROM conversations c
                       WHERE c.id = deliveries.conversation AND c.subagent GLOB ?3 || '*')";
        self.run(sql, params![delivery, context, stand_in])
            .map(drop)
    }

    pub fn tokens_sent(&self, session: &str) -> Result<u32> {
        let sql = "SELECT total(i.tokens) FROM deliveries d JOIN injections i ON i.delivery = d.id
                   WHERE d.session = ?1 AND d.expires_at IS NULL";
        Ok(self
            .one(sql, [session], |row| row.get::<_, f64>(0))?
            .unwrap_or_default() as u32)
    }
}
