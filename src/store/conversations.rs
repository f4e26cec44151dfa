//! The contexts that have a ledger: each conversation, and each subagent within one.

use anyhow::{Context, Result};
use rusqlite::params;

use super::transaction::Tx;

#[derive(Debug)]
pub struct Conversation {
    pub id: i64,
    /// The session that had it last.
    pub session: String,
    /// How far its transcript has been read, as JSON.
    pub trace: String,
    /// The search terms of its last prompt that had any.
    pub terms: Vec<String>,
    /// The last prompt's hash and time.
    pub prompt: Option<(i64, i64)>,
    /// Whether its last prompt asked to be left alone.
    pub is_skipping: bool,
    /// Files that were touched in a call whose result could not take their docs.
    pub owed_files: Vec<String>,
}

/// What the column `agent_id` holds. Despite its name, that is the CLI's id of the conversation.
fn context_key(conversation: &str, subagent: Option<&str>) -> String {
    match subagent {
        Some(subagent) => format!("{conversation}/{subagent}"),
        None => conversation.to_owned(),
    }
}

impl Tx<'_> {
    /// The conversation that the CLI `agent` knows by this id.
    pub fn conversation(&self, agent: &str, conversation: &str) -> Result<Option<Conversation>> {
        self.context(agent, conversation, None)
    }

    /// The row of a conversation, or of one of its subagents.
    pub fn context(
        &self,
        agent: &str,
        conversation: &str,
        subagent: Option<&str>,
    ) -> Result<Option<Conversation>> {
        let sql = "SELECT * FROM conversations WHERE agent = ?1 AND agent_id = ?2";
        self.one(sql, [agent, &context_key(conversation, subagent)], |row| {
            let terms: String = row.get("terms")?;
            let prompt: Option<i64> = row.get("prompt")?;
            let owed_files: String = row.get("owed_files")?;
            Ok(Conversation {
                id: row.get("id")?,
                session: row.get("session")?,
                trace: row.get("trace")?,
                terms: terms.lines().map(str::to_owned).collect(),
                prompt: prompt.zip(row.get("prompt_at")?),
                is_skipping: row.get("is_skipping")?,
                owed_files: owed_files.lines().map(str::to_owned).collect(),
            })
        })
    }

    /// Makes a conversation, new or known, the session's current one.
    pub fn enter(&self, session: &str, agent: &str, conversation: &str) -> Result<Conversation> {
        let row = self.adopt(session, agent, conversation, None)?;
        let sql = "UPDATE sessions SET conversation = ?2 WHERE id = ?1 AND conversation IS NOT ?2";
        if self.run(sql, params![session, row.id])? > 0 {
            self.publish(row.id)?;
        }
        Ok(row)
    }

    /// The row of a subagent, new or known. It never becomes the session's current conversation.
    pub fn enter_subagent(
        &self,
        session: &str,
        agent: &str,
        conversation: &str,
        subagent: &str,
    ) -> Result<Conversation> {
        // A subagent may still be at work after the user has left its conversation.
        if self.conversation(agent, conversation)?.is_none() {
            self.enter(session, agent, conversation)?;
        }
        self.adopt(session, agent, conversation, Some(subagent))
    }

    /// A context's row, created if need be, and marked as belonging to `session`.
    fn adopt(
        &self,
        session: &str,
        agent: &str,
        conversation: &str,
        subagent: Option<&str>,
    ) -> Result<Conversation> {
        if let Some(known) = self.context(agent, conversation, subagent)?
            && known.session == session
        {
            return Ok(known);
        }
        self.run(
            "INSERT INTO conversations (agent, agent_id, session, subagent) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT DO UPDATE SET session = ?3",
            params![
                agent,
                context_key(conversation, subagent),
                session,
                subagent
            ],
        )?;
        self.context(agent, conversation, subagent)?
            .context("the conversation was not recorded")
    }

    /// Whether a conversation has had a prompt, or came with a transcript of earlier ones. The
    /// second shows in the field `recognised` of the stored trace.
    pub fn has_history(&self, agent: &str, conversation: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM conversations WHERE agent = ?1 AND agent_id = ?2
                   AND (prompt IS NOT NULL OR json_extract(nullif(trace, ''), '$.recognised'))";
        Ok(self.one(sql, [agent, conversation], |_| Ok(()))?.is_some())
    }

    /// How far a context's transcript has been read, as JSON. It is empty if there is none.
    pub fn trace(&self, context: i64) -> Result<String> {
        let sql = "SELECT trace FROM conversations WHERE id = ?1";
        Ok(self
            .one(sql, [context], |row| row.get(0))?
            .unwrap_or_default())
    }

    pub fn set_skipping(&self, context: i64, is_skipping: bool) -> Result<()> {
        let sql = "UPDATE conversations SET is_skipping = ?2 WHERE id = ?1";
        self.run(sql, params![context, is_skipping]).map(drop)
    }

    pub fn set_owed_files(&self, context: i64, files: &[String]) -> Result<()> {
        let sql = "UPDATE conversations SET owed_files = ?2 WHERE id = ?1";
        self.run(sql, params![context, files.join("\n")]).map(drop)
    }

    pub fn set_trace(&self, context: i64, trace: &str) -> Result<()> {
        let sql = "UPDATE conversations SET trace = ?2 WHERE id = ?1";
        self.run(sql, params![context, trace]).map(drop)
    }

    pub fn set_prompt(&self, context: i64, prompt: i64, at: i64) -> Result<()> {
        let sql = "UPDATE conversations SET prompt = ?2, prompt_at = ?3 WHERE id = ?1";
        self.run(sql, [context, prompt, at]).map(drop)
    }

    pub fn set_terms(&self, context: i64, terms: &[String]) -> Result<()> {
        let sql = "UPDATE conversations SET terms = ?2 WHERE id = ?1";
        self.run(sql, params![context, terms.join("\n")]).map(drop)
    }

    /// From now on, [`Tx::sent_between`] leaves out all that was sent before `at`.
    pub fn set_reset(&self, context: i64, at: i64) -> Result<()> {
        let sql = "UPDATE conversations SET reset_at = ?2 WHERE id = ?1";
        self.run(sql, [context, at]).map(drop)
    }
}
