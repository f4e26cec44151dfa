//! The docs that wait for a subagent which has been asked for, and has not started yet.

use anyhow::Result;

use super::transaction::Tx;

/// A subagent starts at once, unless the user is asked first. If they refuse, it never does.
const MAX_WAIT_MS: i64 = 60_000;

impl Tx<'_> {
    pub fn save_briefing(
        &self,
        conversation: &str,
        call: &str,
        now: i64,
        paths: &[String],
        terms: &[String],
    ) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO briefings (conversation, call, at, paths, terms) VALUES (?1, ?2, ?3, ?4, ?5)";
        self.run(
            sql,
            rusqlite::params![conversation, call, now, paths.join("\n"), terms.join("\n")],
        )
        .map(drop)
    }

    /// The paths and the search terms for a subagent that starts now. Subagents start in any
    /// order, so if several are awaited, none of them gets anything this way.
    pub fn take_briefing(
        &self,
        conversation: &str,
        now: i64,
    ) -> Result<(Vec<String>, Vec<String>)> {
        self.run(
            "DELETE FROM briefings WHERE abs(at - ?1) > ?2",
            [now, MAX_WAIT_MS],
        )?;
        let sql = "UPDATE briefings SET paths = '' WHERE conversation = ?1
                   AND (SELECT count(*) FROM briefings WHERE conversation = ?1) > 1";
        self.run(sql, [conversation])?;
        let sql = "DELETE FROM briefings WHERE conversation = ?1
                   AND call = (SELECT min(call) FROM briefings WHERE conversation = ?1)
                   RETURNING paths, terms";
        let taken = self.one(sql, [conversation], |row| <(String, String)>::try_from(row))?;
        let (paths, terms) = taken.unwrap_or_default();
        let lines = |text: String| text.lines().map(str::to_owned).collect();
        Ok((lines(paths), lines(terms)))
    }
}
