//! Conversations, and the deliveries that each holds now.

use anyhow::{Context, Result};
use rusqlite::params;

use super::{Item, Tx};

#[derive(Debug)]
pub struct Conversation {
    pub id: i64,
    pub session: String,
    pub trace: String,
    pub terms: Vec<String>,
    /// The last prompt's hash and time.
    pub prompt: Option<(i64, i64)>,
}

/// What shows that a delivery reached the model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Proof {
    None,
    /// Its turn ran to the end.
    Turn,
    Transcript,
}

impl Proof {
    fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Turn => "turn",
            Self::Transcript => "transcript",
        }
    }
}

/// A delivery in a conversation's ledger.
#[derive(Debug)]
pub struct Holding {
    pub delivery: String,
    pub turn_id: String,
    pub prompt: i64,
    pub at: i64,
    pub confirmed: bool,
    pub proof: Proof,
}

/// A delivery that is about to be handed over.
pub struct Claim<'a> {
    pub id: &'a str,
    pub session: &'a str,
    pub conversation: i64,
    pub turn_id: &'a str,
    pub prompt: i64,
    pub via: &'a str,
    pub at: i64,
    pub expires_at: i64,
    pub items: &'a [Item],
}

impl Tx<'_> {
    pub fn conversation(&self, agent: &str, agent_id: &str) -> Result<Option<Conversation>> {
        let sql = "SELECT id, session, trace, terms, prompt, prompt_at FROM conversations WHERE agent = ?1 AND agent_id = ?2";
        self.one(sql, [agent, agent_id], |row| {
            Ok(Conversation {
                id: row.get(0)?,
                session: row.get(1)?,
                trace: row.get(2)?,
                terms: row
                    .get::<_, String>(3)?
                    .lines()
                    .map(str::to_owned)
                    .collect(),
                prompt: row.get::<_, Option<i64>>(4)?.zip(row.get(5)?),
            })
        })
    }

    /// Makes a conversation, new or known, the session's current one.
    pub fn enter(&self, session: &str, agent: &str, agent_id: &str) -> Result<Conversation> {
        let mut conversation = self.conversation(agent, agent_id)?;
        if conversation
            .as_ref()
            .is_none_or(|known| known.session != session)
        {
            let sql = "INSERT INTO conversations (agent, agent_id, session) VALUES (?1, ?2, ?3)
                       ON CONFLICT DO UPDATE SET session = ?3";
            self.run(sql, [agent, agent_id, session])?;
            conversation = self.conversation(agent, agent_id)?;
        }
        let conversation = conversation.context("the conversation was not recorded")?;
        let sql = "UPDATE sessions SET conversation = ?2 WHERE id = ?1 AND conversation IS NOT ?2";
        if self.run(sql, params![session, conversation.id])? > 0 {
            self.publish(conversation.id)?;
        }
        Ok(conversation)
    }

    /// Whether a conversation has had a prompt, or came with earlier ones.
    pub fn has_history(&self, agent: &str, agent_id: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM conversations
                   WHERE agent = ?1 AND agent_id = ?2 AND (prompt IS NOT NULL OR json_extract(nullif(trace, ''), '$.recognised'))";
        Ok(self.one(sql, [agent, agent_id], |_| Ok(()))?.is_some())
    }

    pub fn set_trace(&self, conversation: i64, trace: &str) -> Result<()> {
        self.run(
            "UPDATE conversations SET trace = ?2 WHERE id = ?1",
            params![conversation, trace],
        )
        .map(drop)
    }

    pub fn set_prompt(&self, conversation: i64, prompt: i64, at: i64) -> Result<()> {
        self.run(
            "UPDATE conversations SET prompt = ?2, prompt_at = ?3 WHERE id = ?1",
            [conversation, prompt, at],
        )
        .map(drop)
    }

    pub fn set_terms(&self, conversation: i64, terms: &[String]) -> Result<()> {
        self.run(
            "UPDATE conversations SET terms = ?2 WHERE id = ?1",
            params![conversation, terms.join("\n")],
        )
        .map(drop)
    }

    /// From now on, nothing sent earlier counts as recent.
    pub fn set_reset(&self, conversation: i64, at: i64) -> Result<()> {
        self.run(
            "UPDATE conversations SET reset_at = ?2 WHERE id = ?1",
            [conversation, at],
        )
        .map(drop)
    }

    /// Claims included.
    pub fn holdings(&self, conversation: i64) -> Result<Vec<Holding>> {
        let sql = "SELECT d.id, d.turn_id, d.prompt, d.at, d.expires_at IS NULL, l.proof
                   FROM ledger l JOIN deliveries d ON d.id = l.delivery WHERE l.conversation = ?1";
        self.all(sql, [conversation], |row| {
            let proof: String = row.get(5)?;
            Ok(Holding {
                delivery: row.get(0)?,
                turn_id: row.get(1)?,
                prompt: row.get(2)?,
                at: row.get(3)?,
                confirmed: row.get(4)?,
                proof: [Proof::Turn, Proof::Transcript]
                    .into_iter()
                    .find(|p| p.name() == proof)
                    .unwrap_or(Proof::None),
            })
        })
    }

    /// The items of [`Tx::holdings`], oldest first, each with its delivery.
    pub fn held_items(&self, conversation: i64) -> Result<Vec<(String, Item)>> {
        let sql =
            "SELECT i.* FROM ledger l JOIN deliveries d ON d.id = l.delivery JOIN injections i ON i.delivery = d.id
                   WHERE l.conversation = ?1 ORDER BY d.rowid, i.position";
        self.all(sql, [conversation], |row| {
            Ok((row.get("delivery")?, Item::from_row(row)?))
        })
    }

    pub fn claim(&self, claim: &Claim) -> Result<()> {
        let Claim {
            id,
            session,
            conversation,
            turn_id,
            prompt,
            via,
            at,
            expires_at,
            items,
        } = claim;
        self.run(
            "INSERT INTO deliveries (id, session, conversation, turn, turn_id, prompt, via, at, expires_at)
                 VALUES (?1, ?2, ?3, (SELECT turns FROM sessions WHERE id = ?2), ?4, ?5, ?6, ?7, ?8)",
            params![id, session, conversation, turn_id, prompt, via, at, expires_at],
        )?;
        self.add_items(id, items)?;
        self.run(
            "INSERT INTO ledger (conversation, delivery, proof)
                 VALUES (?1, ?2, 'none')",
            params![conversation, id],
        )
        .map(drop)
    }

    /// Turns a claim into history.
    pub fn confirm(&self, delivery: &str) -> Result<()> {
        let sql = "UPDATE deliveries SET expires_at = NULL WHERE id = ?1 AND expires_at IS NOT NULL RETURNING conversation";
        self.one(sql, [delivery], |row| row.get(0))?
            .map_or(Ok(()), |conversation| self.publish(conversation))
    }

    /// Drops a claim. A confirmed delivery is left alone.
    pub fn release(&self, delivery: &str) -> Result<()> {
        let sql = "DELETE FROM deliveries WHERE id = ?1 AND expires_at IS NOT NULL RETURNING conversation";
        if let Some(conversation) = self.one(sql, [delivery], |row| row.get(0))? {
            self.run("DELETE FROM injections WHERE delivery = ?1", [delivery])?;
            self.withdraw(conversation, delivery)?;
        }
        Ok(())
    }

    pub fn release_expired(&self, now: i64) -> Result<()> {
        let expired: Vec<String> = self.all(
            "SELECT id FROM deliveries WHERE expires_at <= ?1",
            [now],
            |row| row.get(0),
        )?;
        expired
            .iter()
            .try_for_each(|delivery| self.release(delivery))
    }

    /// Notes that a conversation holds a delivery, which may have been made to another. An unknown id is ignored.
    pub fn hold(&self, conversation: i64, delivery: &str, proof: Proof) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO ledger (conversation, delivery, proof)
                 SELECT ?1, id, ?3 FROM deliveries WHERE id = ?2";
        self.run(sql, params![conversation, delivery, proof.name()])
            .map(drop)
    }

    pub fn withdraw(&self, conversation: i64, delivery: &str) -> Result<()> {
        self.run(
            "DELETE FROM ledger WHERE conversation = ?1 AND delivery = ?2",
            params![conversation, delivery],
        )
        .map(drop)
    }

    pub fn withdraw_all(&self, conversation: i64) -> Result<()> {
        self.run("DELETE FROM ledger WHERE conversation = ?1", [conversation])?;
        self.publish(conversation)
    }

    /// Writes the ledger's paths to `context_paths` of each session that is in this conversation.
    pub fn publish(&self, conversation: i64) -> Result<()> {
        let sql =
            "SELECT i.path FROM ledger l JOIN deliveries d ON d.id = l.delivery JOIN injections i ON i.delivery = d.id
                   WHERE l.conversation = ?1 AND d.expires_at IS NULL AND i.kind = 'doc' ORDER BY d.rowid, i.position";
        let mut paths: Vec<String> = self.all(sql, [conversation], |row| row.get(0))?;
        let mut seen = std::collections::HashSet::new();
        paths.retain(|path| seen.insert(path.clone()));
        let sql = "UPDATE sessions SET context_paths = ?2 WHERE conversation = ?1";
        self.run(sql, params![conversation, paths.join("\n")])
            .map(drop)
    }
}
