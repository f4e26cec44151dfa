//! The ledger: the deliveries that each conversation or subagent holds now.

use anyhow::Result;
use rusqlite::params;

use super::history::{Item, Occasion};
use super::transaction::Tx;

/// A parallel hook reads the clock a little later than we did, so a stored time may lie this far in
/// our future. One that lies further ahead was stored before the clock was set back, and does not
/// count as recent.
const CLOCK_SLACK_MS: i64 = 5000;

/// The `expires_at` of a claim that was given up. It is neither history nor in any ledger.
const LAPSED: i64 = i64::MAX;

/// What shows that a delivery reached the model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Proof {
    None,
    /// Its turn ran to the end.
    Turn,
    Transcript,
}

impl Proof {
    fn named(name: &str) -> Self {
        match name {
            "turn" => Self::Turn,
            "transcript" => Self::Transcript,
            _ => Self::None,
        }
    }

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
    pub confirmed: bool,
    pub proof: Proof,
}

/// A delivery that is about to be handed over.
pub struct Claim<'a> {
    pub id: &'a str,
    pub session: &'a str,
    pub conversation: i64,
    /// `None` for a delivery that holds nothing of a project's.
    pub repository: Option<&'a str>,
    pub occasion: Occasion,
    /// The CLI's own id for the turn.
    pub turn_id: &'a str,
    /// A hash that is the same in every hook of one prompt.
    pub prompt: i64,
    pub via: &'a str,
    pub at: i64,
    pub expires_at: i64,
    pub items: &'a [Item],
}

impl Tx<'_> {
    /// Whether the prompt with this key has had a delivery since `since` that the context holds.
    pub fn has_answered(&self, conversation: i64, prompt: i64, since: i64) -> Result<bool> {
        let sql = "SELECT 1 FROM ledger l JOIN deliveries d ON d.id = l.delivery
                   WHERE l.conversation = ?1 AND d.prompt = ?2 AND d.at BETWEEN ?3 AND ?3 + 2 * ?4";
        Ok(self
            .one(sql, [conversation, prompt, since, CLOCK_SLACK_MS], |_| {
                Ok(())
            })?
            .is_some())
    }

    /// The deliveries that a context holds, with the claims that are not confirmed yet.
    pub fn holdings(&self, conversation: i64) -> Result<Vec<Holding>> {
        let sql = "SELECT d.id, d.turn_id, d.expires_at IS NULL, l.proof
                   FROM ledger l JOIN deliveries d ON d.id = l.delivery WHERE l.conversation = ?1";
        self.all(sql, [conversation], |row| {
            let proof: String = row.get(3)?;
            Ok(Holding {
                delivery: row.get(0)?,
                turn_id: row.get(1)?,
                confirmed: row.get(2)?,
                proof: Proof::named(&proof),
            })
        })
    }

    /// The items of [`Tx::holdings`], oldest first, each with its delivery.
    pub fn held_items(&self, conversation: i64) -> Result<Vec<(String, Item)>> {
        let sql = "SELECT i.*, s.versions FROM ledger l JOIN deliveries d ON d.id = l.delivery
             JOIN injections i ON i.delivery = d.id
                   LEFT JOIN sections s ON s.delivery = i.delivery AND s.position = i.position
                   WHERE l.conversation = ?1 ORDER BY d.rowid, i.position";
        self.all(sql, [conversation], |row| {
            Ok((row.get("delivery")?, Item::from_row(row)?))
        })
    }

    pub fn claim(&self, claim: &Claim) -> Result<()> {
        self.run(
            "INSERT INTO deliveries
                 (id, session, conversation, turn, turn_id, prompt, via, at, expires_at,
                  repository, occasion)
             VALUES (?1, ?2, ?3, (SELECT turns FROM sessions WHERE id = ?2), ?4, ?5, ?6, ?7, ?8,
                     ?9, ?10)",
            params![
                claim.id,
                claim.session,
                claim.conversation,
                claim.turn_id,
                claim.prompt,
                claim.via,
                claim.at,
                claim.expires_at,
                claim.repository,
                claim.occasion.name()
            ],
        )?;
        self.add_items(claim.id, claim.items)?;
        self.hold(claim.conversation, claim.id, Proof::None)
    }

    /// Turns a claim into history.
    pub fn confirm(&self, delivery: &str) -> Result<()> {
        let sql = "UPDATE deliveries SET expires_at = NULL
                   WHERE id = ?1 AND expires_at IS NOT NULL RETURNING conversation";
        match self.one(sql, [delivery], |row| row.get(0))? {
            Some(conversation) => self.publish(conversation),
            None => Ok(()),
        }
    }

    /// Gives up a claim, so that its docs can be sent again. Its rows stay, because the text may
    /// have reached the agent after all, and it becomes history if the transcript shows that. A
    /// confirmed delivery is left alone.
    pub fn release(&self, delivery: &str) -> Result<()> {
        let sql = "UPDATE deliveries SET expires_at = ?2
                   WHERE id = ?1 AND expires_at IS NOT NULL RETURNING conversation";
        match self.one(sql, params![delivery, LAPSED], |row| row.get(0))? {
            Some(conversation) => self.withdraw(conversation, delivery),
            None => Ok(()),
        }
    }

    pub fn release_expired(&self, now: i64) -> Result<()> {
        let sql = "SELECT id FROM deliveries
                   WHERE expires_at < ?3 AND (expires_at <= ?1 OR at > ?1 + ?2)";
        let expired: Vec<String> =
            self.all(sql, [now, CLOCK_SLACK_MS, LAPSED], |row| row.get(0))?;
        for delivery in expired {
            self.release(&delivery)?;
        }
        Ok(())
    }

    /// What a context was sent from `since` until `now` and after its last reset, oldest first.
    pub fn sent_between(&self, conversation: i64, since: i64, now: i64) -> Result<Vec<Item>> {
        let sql = "SELECT i.*, s.versions FROM deliveries d JOIN injections i ON i.delivery = d.id
                   LEFT JOIN sections s ON s.delivery = i.delivery AND s.position = i.position
                   WHERE d.conversation = ?1 AND d.expires_at IS NULL AND d.at <= ?3
                     AND d.at > max(?2, (SELECT reset_at FROM conversations WHERE id = ?1))
                   ORDER BY d.rowid, i.position";
        self.all(
            sql,
            [conversation, since, now + CLOCK_SLACK_MS],
            Item::from_row,
        )
    }

    /// Notes that a context holds a delivery. After a fork, that may be one which was made to
    /// another conversation. An unknown id is ignored.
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
        let sql = "SELECT i.path FROM ledger l JOIN deliveries d ON d.id = l.delivery
             JOIN injections i ON i.delivery = d.id
                   WHERE l.conversation = ?1 AND d.expires_at IS NULL AND i.kind = 'doc'
             ORDER BY d.rowid, i.position";
        let mut paths: Vec<String> = self.all(sql, [conversation], |row| row.get(0))?;
        let mut seen = std::collections::HashSet::new();
        paths.retain(|path| seen.insert(path.clone()));
        let sql = "UPDATE sessions SET context_paths = ?2 WHERE conversation = ?1";
        self.run(sql, params![conversation, paths.join("\n")])
            .map(drop)
    }
}
