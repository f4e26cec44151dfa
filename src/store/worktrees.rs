//! Where sessions were started: the facts of each first launch, and the worktrees that ctxsup made.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::params;

use super::transaction::Tx;

/// A worktree that ctxsup made.
#[derive(Clone, Debug)]
pub struct Worktree {
    pub folder: PathBuf,
    pub branch: String,
    /// False if the branch was there before the worktree.
    pub made_branch: bool,
    /// HEAD of the checkout that the worktree was made from, and that checkout's branch.
    pub base_commit: String,
    pub base_branch: Option<String>,
}

/// How a session was first started.
#[derive(Clone, Debug)]
pub struct FirstLaunch {
    pub folder: PathBuf,
    /// The folder that the CLI's own variable named for the user's settings, if it was set.
    pub account: Option<PathBuf>,
    /// The top of the git checkout around `folder`, and its HEAD.
    pub checkout: Option<PathBuf>,
    pub start_commit: Option<String>,
    /// The CLI's id of the conversation that the session was forked from.
    pub forked_from: Option<String>,
}

fn to_blob(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

fn from_blob(blob: Vec<u8>) -> PathBuf {
    OsString::from_vec(blob).into()
}

fn worktree_in(row: &rusqlite::Row) -> rusqlite::Result<Worktree> {
    Ok(Worktree {
        folder: from_blob(row.get("folder")?),
        branch: row.get("branch")?,
        made_branch: row.get("made_branch")?,
        base_commit: row.get("base_commit")?,
        base_branch: row.get("base_branch")?,
    })
}

impl Tx<'_> {
    pub fn worktree(&self, folder: &Path) -> Result<Option<Worktree>> {
        self.one(
            "SELECT * FROM worktrees WHERE folder = ?1",
            [to_blob(folder)],
            worktree_in,
        )
    }

    pub fn worktrees(&self) -> Result<Vec<Worktree>> {
        self.all("SELECT * FROM worktrees ORDER BY folder", [], worktree_in)
    }

    /// The worktree that a session was started in, if ctxsup made it.
    pub fn worktree_of(&self, session: &str) -> Result<Option<Worktree>> {
        match self.first_launch(session)?.and_then(|it| it.checkout) {
            Some(checkout) => self.worktree(&checkout),
            None => Ok(None),
        }
    }

    /// The names of the sessions that were started in this checkout.
    pub fn sessions_in(&self, checkout: &Path) -> Result<Vec<String>> {
        let sql = "SELECT s.name FROM launches l JOIN sessions s ON s.id = l.session WHERE l.checkout = ?1";
        self.all(sql, [to_blob(checkout)], |row| row.get(0))
    }

    /// The checkouts in which the stored sessions were started.
    pub fn used_checkouts(&self) -> Result<Vec<PathBuf>> {
        let sql = "SELECT DISTINCT checkout FROM launches WHERE checkout IS NOT NULL";
        self.all(sql, [], |row| row.get(0).map(from_blob))
    }

    pub fn save_worktree(&self, worktree: &Worktree) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO worktrees (folder, branch, made_branch, base_commit, base_branch)
             VALUES (?1, ?2, ?3, ?4, ?5)",
            params![
                to_blob(&worktree.folder),
                worktree.branch,
                worktree.made_branch,
                worktree.base_commit,
                worktree.base_branch
            ],
        )
        .map(drop)
    }

    pub fn forget_worktree(&self, folder: &Path) -> Result<()> {
        self.run("DELETE FROM worktrees WHERE folder = ?1", [to_blob(folder)])
            .map(drop)
    }

    pub fn first_launch(&self, session: &str) -> Result<Option<FirstLaunch>> {
        let sql = "SELECT * FROM launches WHERE session = ?1";
        self.one(sql, [session], |row| {
            Ok(FirstLaunch {
                folder: from_blob(row.get("folder")?),
                account: row.get::<_, Option<_>>("account")?.map(from_blob),
                checkout: row.get::<_, Option<_>>("checkout")?.map(from_blob),
                start_commit: row.get("start_commit")?,
                forked_from: row.get("forked_from")?,
            })
        })
    }

    pub fn save_first_launch(&self, session: &str, launch: &FirstLaunch) -> Result<()> {
        self.run(
            "INSERT OR REPLACE INTO launches
                 (session, folder, account, checkout, start_commit, forked_from)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            params![
                session,
                to_blob(&launch.folder),
                launch.account.as_deref().map(to_blob),
                launch.checkout.as_deref().map(to_blob),
                launch.start_commit,
                launch.forked_from
            ],
        )
        .map(drop)
    }

    /// The transcript that a conversation's events named last.
    pub fn transcript_to_fork(&self, agent: &str, conversation: &str) -> Result<Option<PathBuf>> {
        let sql = "SELECT nullif(json_extract(nullif(trace, ''), '$.file'), '') FROM conversations
                   WHERE agent = ?1 AND agent_id = ?2";
        let file: Option<String> = self
            .one(sql, [agent, conversation], |row| row.get(0))?
            .flatten();
        Ok(file.map(PathBuf::from))
    }
}
