//! What the user chose for a session: its appends, and its pinned and muted docs.

use anyhow::Result;
use rusqlite::params;

use super::transaction::Tx;

#[derive(Debug, Default)]
pub struct Steering {
    pub pinned: Vec<String>,
    pub muted: Vec<String>,
}

impl Steering {
    /// What stands in place of a session's id for the choices that hold in a whole repository.
    pub fn owner_for(repository: &str) -> String {
        format!("repository {repository}")
    }
}

impl Tx<'_> {
    /// A session's appends in order, each as its origin and its text.
    pub fn appends(&self, session: &str) -> Result<Vec<(String, String)>> {
        self.all(
            "SELECT origin, text FROM appends WHERE session = ?1 ORDER BY position",
            [session],
            |row| row.try_into(),
        )
    }

    pub fn save_appends(&self, session: &str, appends: &[(String, String)]) -> Result<()> {
        for (position, (origin, text)) in (0..).zip(appends) {
            self.run(
                "INSERT INTO appends (session, position, origin, text)
                 VALUES (?1, ?2, ?3, ?4)",
                params![session, position, origin, text],
            )?;
        }
        Ok(())
    }

    /// How many sessions were started with this appended text.
    pub fn launches_with(&self, text: &str) -> Result<usize> {
        let sql = "SELECT count(DISTINCT session) FROM appends WHERE text = ?1";
        Ok(self
            .one(sql, [text], |row| row.get::<_, u32>(0))?
            .unwrap_or(0) as usize)
    }

    pub fn steering(&self, session: &str) -> Result<Steering> {
        let sql = "SELECT path, pinned FROM steering WHERE session = ?1 ORDER BY rowid";
        let mut steering = Steering::default();
        for (path, pinned) in self.all(sql, [session], |row| <(String, bool)>::try_from(row))? {
            if pinned {
                &mut steering.pinned
            } else {
                &mut steering.muted
            }
            .push(path);
        }
        Ok(steering)
    }

    /// A session's choices, and its repository's where the session has made none.
    pub fn steering_within(&self, session: &str, repository: Option<&str>) -> Result<Steering> {
        let mut own = self.steering(session)?;
        if let Some(repository) = repository {
            let mut wider = self.steering(&Steering::owner_for(repository))?;
            wider.pinned.retain(|path| !own.muted.contains(path));
            wider.muted.retain(|path| !own.pinned.contains(path));
            own.pinned.extend(wider.pinned);
            own.muted.extend(wider.muted);
        }
        Ok(own)
    }

    /// Pins or mutes a doc, in place of whichever it was.
    pub fn steer(&self, session: &str, path: &str, pinned: bool) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO steering (session, path, pinned)
                 VALUES (?1, ?2, ?3)",
            params![session, path, pinned],
        )
        .map(drop)
    }

    /// Gives the session `to` the pins and mutes of the session `from`.
    pub fn copy_steering(&self, from: &str, to: &str) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO steering (session, path, pinned)
                   SELECT ?2, path, pinned FROM steering WHERE session = ?1 ORDER BY rowid";
        self.run(sql, [from, to]).map(drop)
    }

    /// Undoes [`Tx::steer`], and says whether there was anything to undo.
    pub fn unsteer(&self, session: &str, path: &str, pinned: bool) -> Result<bool> {
        let sql = "DELETE FROM steering WHERE session = ?1 AND path = ?2 AND pinned = ?3";
        Ok(self.run(sql, params![session, path, pinned])? > 0)
    }
}
