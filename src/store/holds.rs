//! The calls that were held, and how far each conversation has got with its steps.

use anyhow::Result;
use rusqlite::params;
use serde::Serialize;

use super::transaction::Tx;

#[derive(Clone, Debug, Serialize)]
pub struct Hold {
    pub at: String,
    /// An action's name, or "command".
    pub action: String,
    pub rules: Vec<String>,
    pub steps: Vec<String>,
    /// Whether the steps ran before the call was repeated.
    pub followed: Option<bool>,
}

impl Tx<'_> {
    /// A conversation's progress as JSON. It is empty before anything has happened.
    pub fn progress(&self, agent: &str, conversation: &str) -> Result<String> {
        let sql = "SELECT progress FROM conversations WHERE agent = ?1 AND agent_id = ?2";
        Ok(self
            .one(sql, [agent, conversation], |row| row.get(0))?
            .unwrap_or_default())
    }

    pub fn set_progress(&self, agent: &str, conversation: &str, progress: &str) -> Result<()> {
        let sql = "UPDATE conversations SET progress = ?3 WHERE agent = ?1 AND agent_id = ?2";
        self.run(sql, [agent, conversation, progress]).map(drop)
    }

    /// Records a hold with the docs and the steps of its delivery.
    pub fn add_hold(&self, delivery: &str, action: &str) -> Result<()> {
        let sql = "INSERT INTO holds (delivery, session, at, action, rules, steps)
                   SELECT d.id, d.session, d.at, ?2,
                          coalesce(group_concat(iif(i.kind = 'step', NULL, i.path), char(10)), ''),
                          coalesce(group_concat(iif(i.kind = 'step', i.path, NULL), char(10)), '')
                   FROM deliveries d LEFT JOIN injections i ON i.delivery = d.id WHERE d.id = ?1";
        self.run(sql, [delivery, action]).map(drop)
    }

    pub fn set_followed(&self, delivery: &str, is_followed: bool) -> Result<()> {
        let sql = "UPDATE holds SET followed = ?2 WHERE delivery = ?1 AND steps != ''";
        self.run(sql, params![delivery, is_followed]).map(drop)
    }

    /// Oldest first.
    pub fn holds(&self, session: &str) -> Result<Vec<Hold>> {
        let sql =
            "SELECT at, action, rules, steps, followed FROM holds WHERE session = ?1 ORDER BY at";
        self.all(sql, [session], |row| {
            let lines = |text: String| text.lines().map(str::to_owned).collect();
            Ok(Hold {
                at: super::timestamp(row.get(0)?),
                action: row.get(1)?,
                rules: lines(row.get(2)?),
                steps: lines(row.get(3)?),
                followed: row.get(4)?,
            })
        })
    }
}
