//! The calls to a model that chooses docs, and the choices that wait to be delivered.

use std::fmt;

use anyhow::Result;
use rusqlite::params;
use serde::Serialize;

use super::transaction::Tx;

/// How long a model is left alone after it refused a call, or failed too many in a row.
pub const PAUSE_MS: i64 = 15 * 60 * 1000;
const FAILURES_BEFORE_PAUSE: usize = 3;

pub struct NewCall<'a> {
    pub session: &'a str,
    pub conversation: i64,
    /// A hash that tells one prompt from the next.
    pub prompt: i64,
    /// An agent's name, or "openai".
    pub asked: &'a str,
    pub at: i64,
}

/// Why a call gave no answer. The text holds no part of the question.
#[derive(Clone, Debug)]
pub struct CallFailure {
    pub text: String,
    /// Whether the login or the quota is at fault, so that asking again at once is useless.
    pub is_refusal: bool,
}

/// Docs that a model chose in the background, and that its conversation has yet to be given.
pub struct Choice {
    pub call: i64,
    pub paths: Vec<String>,
}

/// What a session's calls came to.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct CallSummary {
    pub calls: u32,
    pub failures: u32,
    /// The time of the calls that have ended.
    pub total_ms: i64,
    pub last_failure: Option<String>,
}

impl fmt::Display for CallSummary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = if self.calls == 1 { "call" } else { "calls" };
        let seconds = self.total_ms as f64 / 1000.0;
        write!(out, "{} {noun}, {seconds:.1} s in all", self.calls)?;
        match &self.last_failure {
            Some(failure) => write!(out, ", {} failed (last: {failure})", self.failures),
            None => Ok(()),
        }
    }
}

impl Tx<'_> {
    /// Records a call in place of any that the session has running, and returns its id.
    pub fn start_call(&self, call: &NewCall) -> Result<i64> {
        self.run(
            "UPDATE selector_calls SET outcome = 'superseded'
             WHERE session = ?1 AND outcome = 'running'",
            [call.session],
        )?;
        self.run(
            "INSERT INTO selector_calls (session, conversation, prompt, asked, started_at, outcome)
             VALUES (?1, ?2, ?3, ?4, ?5, 'running')",
            params![
                call.session,
                call.conversation,
                call.prompt,
                call.asked,
                call.at
            ],
        )?;
        Ok(self.0.last_insert_rowid())
    }

    /// Whether a call for the same prompt has been started after `since`.
    pub fn has_called(&self, call: &NewCall, since: i64) -> Result<bool> {
        let sql = "SELECT 1 FROM selector_calls
                   WHERE session = ?1 AND prompt = ?2 AND started_at > ?3";
        let found = self.one(sql, params![call.session, call.prompt, since], |_| Ok(()))?;
        Ok(found.is_some())
    }

    /// Records how a call ended. One that was superseded meanwhile gets only its time.
    pub fn end_call(
        &self,
        call: i64,
        at: i64,
        failure: Option<&CallFailure>,
        chosen: &[String],
    ) -> Result<()> {
        let outcome = match failure {
            None => "answered",
            Some(failure) if failure.is_refusal => "refused",
            Some(_) => "failed",
        };
        self.run(
            "UPDATE selector_calls SET ended_at = ?2 WHERE id = ?1",
            [call, at],
        )?;
        self.run(
            "UPDATE selector_calls SET outcome = ?2, failure = ?3, chosen = ?4
             WHERE id = ?1 AND outcome = 'running'",
            params![
                call,
                outcome,
                failure.map(|failure| &failure.text),
                chosen.join("\n")
            ],
        )
        .map(drop)
    }

    /// False once a call has been superseded, or its session removed.
    pub fn is_call_wanted(&self, call: i64) -> Result<bool> {
        let sql = "SELECT 1 FROM selector_calls WHERE id = ?1 AND outcome = 'running'";
        Ok(self.one(sql, [call], |_| Ok(()))?.is_some())
    }

    /// Whether a call that the same session started before this one, but after `since`, has yet to
    /// end.
    pub fn has_earlier_call_open(&self, call: i64, since: i64) -> Result<bool> {
        let sql = "SELECT 1 FROM selector_calls
                   WHERE session = (SELECT session FROM selector_calls WHERE id = ?1)
                     AND id < ?1 AND started_at > ?2 AND ended_at IS NULL";
        Ok(self.one(sql, [call, since], |_| Ok(()))?.is_some())
    }

    /// Whether `asked` is to be left alone for now. This holds for all sessions, since they share
    /// the user's account.
    pub fn is_selector_paused(&self, asked: &str, now: i64) -> Result<bool> {
        let sql = "SELECT outcome, ended_at FROM selector_calls
                   WHERE asked = ?1 AND outcome IN ('answered', 'failed', 'refused')
                   ORDER BY id DESC LIMIT ?2";
        let latest: Vec<(String, i64)> =
            self.all(sql, params![asked, FAILURES_BEFORE_PAUSE as i64], |row| {
                row.try_into()
            })?;
        let Some((last_outcome, ended_at)) = latest.first() else {
            return Ok(false);
        };
        let keeps_failing = latest.len() == FAILURES_BEFORE_PAUSE
            && latest.iter().all(|(outcome, _)| outcome != "answered");
        Ok(now - ended_at < PAUSE_MS && (last_outcome == "refused" || keeps_failing))
    }

    /// The newest choice that the conversation has not been given. A delivery that was never
    /// confirmed is deleted, and its choice then waits again.
    pub fn waiting_choice(&self, conversation: i64) -> Result<Option<Choice>> {
        let sql = "SELECT id, chosen FROM selector_calls c
                   WHERE conversation = ?1 AND chosen != ''
                     AND NOT EXISTS (SELECT 1 FROM deliveries WHERE id = c.delivery)
                   ORDER BY id DESC LIMIT 1";
        self.one(sql, [conversation], |row| {
            let chosen: String = row.get(1)?;
            Ok(Choice {
                call: row.get(0)?,
                paths: chosen.lines().map(str::to_owned).collect(),
            })
        })
    }

    /// Notes that a choice went with `delivery` or, with none, that nothing of it was left to send.
    pub fn settle_choice(&self, call: i64, delivery: Option<&str>) -> Result<()> {
        let sql = "UPDATE selector_calls SET delivery = ?2, chosen = iif(?2 IS NULL, '', chosen)
                   WHERE id = ?1";
        self.run(sql, params![call, delivery]).map(drop)
    }

    /// Gives the calls of a conversation that had a provisional id to its row under the real one.
    pub fn move_calls(&self, from: i64, to: i64) -> Result<()> {
        let sql = "UPDATE selector_calls SET conversation = ?2 WHERE conversation = ?1";
        self.run(sql, [from, to]).map(drop)
    }

    pub fn selector_calls(&self, session: &str) -> Result<CallSummary> {
        let sql = "SELECT count(*), count(failure), coalesce(sum(ended_at - started_at), 0),
                       (SELECT failure FROM selector_calls
                        WHERE session = ?1 AND failure IS NOT NULL ORDER BY id DESC LIMIT 1)
                   FROM selector_calls WHERE session = ?1";
        let summary = self.one(sql, [session], |row| {
            Ok(CallSummary {
                calls: row.get(0)?,
                failures: row.get(1)?,
                total_ms: row.get(2)?,
                last_failure: row.get(3)?,
            })
        })?;
        Ok(summary.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Store;

    fn fail(tx: &Tx, at: i64, is_refusal: bool) -> Result<()> {
        let call = tx.start_call(&NewCall {
            session: "s",
            conversation: 1,
            prompt: at,
            asked: "claude",
            at,
        })?;
        let failure = CallFailure {
            text: "no".into(),
            is_refusal,
        };
        tx.end_call(call, at + 500, Some(&failure), &[])
    }

    #[test]
    fn a_refusal_or_a_third_failure_pauses_that_model_for_a_while() {
        let check = |tx: &Tx| {
            fail(tx, 0, false)?;
            fail(tx, 1000, false)?;
            assert!(!tx.is_selector_paused("claude", 2000)?);
            fail(tx, 2000, false)?;
            assert!(tx.is_selector_paused("claude", 3000)?);
            assert!(!tx.is_selector_paused("codex", 3000)?);
            assert!(!tx.is_selector_paused("claude", 3000 + PAUSE_MS)?);
            let summary = tx.selector_calls("s")?.to_string();
            assert_eq!(summary, "3 calls, 1.5 s in all, 3 failed (last: no)");
            Ok(())
        };
        Store::in_memory().unwrap().write(check).unwrap();

        let is_paused = Store::in_memory().unwrap().write(|tx| {
            fail(tx, 0, true)?;
            tx.is_selector_paused("claude", 1000)
        });
        assert!(is_paused.unwrap());
    }
}
