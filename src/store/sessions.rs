//! Sessions: one launch of an agent or, for a lone hook, one conversation.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail};
use rusqlite::{Params, Row, params};
use serde::{Deserialize, Serialize};

use super::transaction::Tx;
use crate::notice::Hinted;
use crate::process::Process;
use crate::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Starting,
    Working,
    Waiting,
    Idle,
    Exited,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Working => "working",
            Self::Waiting => "waiting",
            Self::Idle => "idle",
            Self::Exited => "exited",
        }
    }

    fn named(name: &str) -> Self {
        let live = [Self::Starting, Self::Working, Self::Waiting, Self::Idle];
        live.into_iter()
            .find(|status| status.name() == name)
            .unwrap_or(Self::Exited)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PaneAddress {
    pub socket: String,
    pub pane: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    pub name: String,
    pub agent: String,
    /// The folder that the agent works in. It follows the agent into other worktrees.
    pub cwd: String,
    /// Where the agent started, if it has moved since.
    pub launch_cwd: Option<String>,
    pub status: Status,
    /// Whether a turn has ended that the user has not seen.
    pub unread: bool,
    /// How far a turn has got of which only a lone hook has told.
    pub lone_turn: Option<String>,
    pub exit_code: Option<i32>,
    /// Whether a reboot or the end of its tmux server has ended it, and not the user.
    pub is_interrupted: bool,
    pub started_at: String,
    /// `None` for a hook that works alone.
    pub route: Option<String>,
    pub tmux: Option<PaneAddress>,
    /// The process whose end is the session's end.
    pub process: Option<Process>,
    /// The agent's id of the current conversation.
    pub conversation: Option<String>,
    pub context_paths: Vec<String>,
    pub turns: u32,
    /// For resume: the agent's options, the route that was asked for, and the replaced system
    /// prompt.
    pub options: Vec<OsString>,
    pub via: Option<String>,
    pub system_prompt: Option<String>,
}

impl Session {
    /// The values of [`Self::lone_turn`]. The second says that the agent has tried to stop.
    pub const RUNNING: &str = "running";
    pub const STOPPING: &str = "stopping";

    pub fn new(agent: &str, name: String, cwd: &Path) -> Self {
        let started_at = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Millis, true);
        let cwd = cwd.to_string_lossy().into_owned();
        Self {
            id: text::random_id(8),
            name,
            agent: agent.to_owned(),
            cwd,
            started_at,
            ..Self::default()
        }
    }

    /// Where to reopen the session. A CLI may remove a worktree of its own making when it exits.
    pub fn resume_folder(&self) -> &Path {
        match &self.launch_cwd {
            Some(launch_cwd) if !Path::new(&self.cwd).is_dir() => Path::new(launch_cwd),
            _ => Path::new(&self.cwd),
        }
    }

    pub fn is_live(&self) -> bool {
        self.status != Status::Exited
    }

    pub fn is_at_work(&self) -> bool {
        matches!(self.status, Status::Starting | Status::Working)
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let both = |a: &str, b: &str| {
            Ok::<_, rusqlite::Error>(row.get::<_, Option<String>>(a)?.zip(row.get(b)?))
        };
        let options: Vec<u8> = row.get("options")?;
        Ok(Self {
            id: row.get("id")?,
            name: row.get("name")?,
            agent: row.get("agent")?,
            cwd: row.get("cwd")?,
            launch_cwd: row.get("launch_cwd")?,
            status: Status::named(&row.get::<_, String>("status")?),
            unread: row.get("unread")?,
            lone_turn: row.get("lone_turn")?,
            exit_code: row.get("exit_code")?,
            is_interrupted: row.get::<_, Option<String>>("ended_by")?.as_deref() == Some("outside"),
            started_at: row.get("started_at")?,
            route: row.get("route")?,
            tmux: both("tmux_socket", "tmux_pane")?
                .map(|(socket, pane)| PaneAddress { socket, pane }),
            process: row
                .get::<_, Option<u32>>("pid")?
                .zip(row.get("pid_start")?)
                .map(|(id, start)| Process { id, start }),
            conversation: row.get("agent_id")?,
            context_paths: row
                .get::<_, String>("context_paths")?
                .lines()
                .map(str::to_owned)
                .collect(),
            turns: row.get("turns")?,

            options: options
                .split_inclusive(|&b| b == 0)
                .map(|w| OsString::from_vec(w[..w.len() - 1].into()))
                .collect(),
            via: row.get("via")?,
            system_prompt: row.get("system_prompt")?,
        })
    }
}

impl Tx<'_> {
    fn sessions_where(&self, condition: &str, params: impl Params) -> Result<Vec<Session>> {
        let sql = format!(
            "SELECT s.*, c.agent_id FROM sessions s LEFT JOIN conversations c ON c.id = s.conversation
             WHERE {condition} ORDER BY s.started_at DESC, s.rowid DESC"
        );
        self.all(&sql, params, Session::from_row)
    }

    /// Newest first.
    pub fn sessions(&self) -> Result<Vec<Session>> {
        self.sessions_where("1", [])
    }

    pub fn live_sessions(&self) -> Result<Vec<Session>> {
        self.sessions_where("s.status != 'exited'", [])
    }

    pub fn interrupted_sessions(&self) -> Result<Vec<Session>> {
        self.sessions_where("s.ended_by = 'outside'", [])
    }

    /// The newest `limit` of the sessions that have ended.
    pub fn ended_sessions(&self, limit: u32) -> Result<Vec<Session>> {
        let newest = "s.rowid IN (SELECT rowid FROM sessions WHERE status = 'exited'
                                  ORDER BY started_at DESC LIMIT ?1)";
        self.sessions_where(newest, [limit])
    }

    pub fn session_count(&self) -> Result<u32> {
        let count = self.one("SELECT count(*) FROM sessions", [], |row| row.get(0))?;
        Ok(count.unwrap_or_default())
    }

    /// A number that changes whenever another process has written to the DB.
    pub fn data_version(&self) -> Result<i64> {
        let version = self.one("PRAGMA data_version", [], |row| row.get(0))?;
        Ok(version.unwrap_or_default())
    }

    /// The CLI's transcript of the session's current conversation, once one has been read.
    pub fn transcript(&self, session: &str) -> Result<Option<PathBuf>> {
        let sql = "SELECT nullif(json_extract(nullif(c.trace, ''), '$.file'), '')
                   FROM sessions s JOIN conversations c ON c.id = s.conversation WHERE s.id = ?1";
        let file: Option<String> = self.one(sql, [session], |row| row.get(0))?.flatten();
        Ok(file.map(PathBuf::from))
    }

    /// The session with this id, name, conversation id or unique id prefix. Of several with one
    /// name, it is the live one, or else the newest.
    pub fn find(&self, word: &str) -> Result<Session> {
        for condition in [
            "s.id = ?1",
            "s.name = ?1 AND s.status != 'exited'",
            "s.name = ?1",
            "c.agent_id = ?1",
        ] {
            if let Some(session) = self.sessions_where(condition, [word])?.into_iter().next() {
                return Ok(session);
            }
        }
        let mut found =
            self.sessions_where("?1 != '' AND substr(s.id, 1, length(?1)) = ?1", [word])?;
        match found.len() {
            0 => bail!(Hinted::new(
                format!("no session is called `{word}`"),
                "`ctxsup sessions` lists them"
            )),
            1 => Ok(found.remove(0)),
            _ => bail!(
                "`{word}` could be {}",
                found
                    .iter()
                    .map(|s| s.id.as_str())
                    .collect::<Vec<_>>()
                    .join(" or ")
            ),
        }
    }

    /// A name such as `codex-3` that no session has.
    pub fn free_name(&self, agent: &str) -> Result<String> {
        let sql = "SELECT max(CAST(substr(name, length(?1) + 2) AS INTEGER)) FROM sessions WHERE name GLOB ?1 || '-[0-9]*'";
        let highest: Option<i64> = self.one(sql, [agent], |row| row.get(0))?.flatten();
        Ok(format!(
            "{agent}-{}",
            highest.unwrap_or(0).saturating_add(1)
        ))
    }

    /// `wanted` or, if a session has that name, the same with a number.
    pub fn name_like(&self, wanted: &str) -> Result<String> {
        let (mut name, mut number) = (wanted.to_owned(), 1);
        while self
            .one(
                "SELECT 1 FROM sessions WHERE name = ?1",
                [&name],
                |_| Ok(()),
            )?
            .is_some()
        {
            number += 1;
            name = format!("{wanted}-{number}");
        }
        Ok(name)
    }

    /// Adds a session or, on resume, replaces what describes its launch. Its conversation and
    /// history stay.
    pub fn save(&self, s: &Session) -> Result<()> {
        let options: Vec<u8> = s
            .options
            .iter()
            .flat_map(|word| [word.as_bytes(), b"\0"].concat())
            .collect();
        let (socket, pane) = s
            .tmux
            .as_ref()
            .map(|place| (&place.socket, &place.pane))
            .unzip();
        let pid = s.process.as_ref().map(|process| process.id);
        let start = s.process.as_ref().map(|process| &process.start);
        self.run(
            "INSERT INTO sessions (id, name, agent, cwd, status, exit_code, started_at, route, tmux_socket, tmux_pane,
                                   pid, pid_start, options, via, system_prompt)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)
             ON CONFLICT (id) DO UPDATE SET
                 (status, exit_code, route, tmux_socket, tmux_pane, pid, pid_start, lone_turn, ended_by) = (?5, ?6, ?8, ?9, ?10, ?11, ?12, NULL, NULL)",
            params![
                s.id,
                s.name,
                s.agent,
                s.cwd,
                s.status.name(),
                s.exit_code,
                s.started_at,
                s.route,
                socket,
                pane,
                pid,
                start,
                options,
                s.via,
                s.system_prompt
            ],
        )
        .map(drop)
    }

    pub fn exists(&self, session: &str) -> Result<bool> {
        Ok(self
            .one(
                "SELECT 1 FROM sessions WHERE id = ?1",
                [session],
                |_| Ok(()),
            )?
            .is_some())
    }

    /// Whether a lone hook may record its events in this session. It may if the session has no
    /// supervisor, or if it still runs and its supervisor has been killed.
    pub fn takes_lone_events(&self, session: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM sessions WHERE id = ?1 AND (route IS NULL OR status != 'exited')";
        Ok(self.one(sql, [session], |_| Ok(()))?.is_some())
    }

    /// Records a status. A supervised session ends through [`Tx::end`] alone, and stays ended.
    pub fn set_status(&self, session: &str, status: Status) -> Result<()> {
        let sql = "UPDATE sessions SET status = ?2
                   WHERE id = ?1 AND status != ?2 AND (route IS NULL OR 'exited' NOT IN (status, ?2))";
        self.run(sql, [session, status.name()]).map(drop)
    }

    /// See [`Session::lone_turn`].
    pub fn set_lone_turn(&self, session: &str, turn: Option<&str>) -> Result<()> {
        let sql = "UPDATE sessions SET lone_turn = ?2 WHERE id = ?1 AND lone_turn IS NOT ?2";
        self.run(sql, params![session, turn]).map(drop)
    }

    /// When the session's current conversation had its last prompt.
    pub fn prompt_time(&self, session: &str) -> Result<SystemTime> {
        let sql = "SELECT c.prompt_at FROM sessions s JOIN conversations c ON c.id = s.conversation WHERE s.id = ?1";
        let at: Option<i64> = self.one(sql, [session], |row| row.get(0))?.flatten();
        Ok(SystemTime::UNIX_EPOCH + Duration::from_millis(at.unwrap_or(0).unsigned_abs()))
    }

    pub fn set_unread(&self, session: &str, is_unread: bool) -> Result<()> {
        let sql = "UPDATE sessions SET unread = ?2 WHERE id = ?1 AND unread != ?2";
        self.run(sql, params![session, is_unread]).map(drop)
    }

    /// Notes which process a lone session's agent is now.
    pub fn set_lone_process(&self, session: &str, process: &Process) -> Result<()> {
        let sql = "UPDATE sessions SET pid = ?2, pid_start = ?3 WHERE id = ?1 AND route IS NULL AND pid IS NOT ?2";
        self.run(sql, params![session, process.id, process.start])
            .map(drop)
    }

    /// Ends the launch that `session` describes, and not a later one under the same id.
    pub fn end(
        &self,
        session: &Session,
        exit_code: Option<i32>,
        is_from_outside: bool,
    ) -> Result<()> {
        let sql = "UPDATE sessions SET status = 'exited', exit_code = coalesce(?3, exit_code),
                   ended_by = coalesce(ended_by, iif(?4 AND route IS NOT NULL, 'outside', 'user'))
                   WHERE id = ?1 AND pid IS ?2";
        self.run(
            sql,
            params![
                session.id,
                session.process.as_ref().map(|process| process.id),
                exit_code,
                is_from_outside
            ],
        )
        .map(drop)
    }

    /// Notes that the user wants the session ended, so that `resume --all` leaves it alone.
    pub fn dismiss(&self, session: &str) -> Result<()> {
        self.run(
            "UPDATE sessions SET ended_by = 'user' WHERE id = ?1",
            [session],
        )
        .map(drop)
    }

    /// Notes that a session works in `folder` now.
    pub fn set_folder(&self, session: &str, folder: &Path) -> Result<()> {
        let sql = "UPDATE sessions SET launch_cwd = coalesce(launch_cwd, cwd), cwd = ?2
                   WHERE id = ?1 AND cwd != ?2";
        self.run(sql, [session, &folder.to_string_lossy()])
            .map(drop)
    }

    /// The folder of the session that had this conversation last.
    pub fn folder_of_conversation(
        &self,
        agent: &str,
        conversation: &str,
    ) -> Result<Option<String>> {
        let sql = "SELECT s.cwd FROM conversations c JOIN sessions s ON s.id = c.session
                   WHERE c.agent = ?1 AND c.agent_id = ?2";
        self.one(sql, [agent, conversation], |row| row.get(0))
    }

    /// The folder of the newest session whose agent is this process.
    pub fn folder_of_process(&self, process: &Process) -> Result<Option<String>> {
        let sql = "SELECT cwd FROM sessions WHERE pid = ?1 AND pid_start = ?2 ORDER BY rowid DESC";
        self.one(sql, params![process.id, process.start], |row| row.get(0))
    }

    pub fn count_turn(&self, session: &str) -> Result<()> {
        self.run(
            "UPDATE sessions SET turns = turns + 1 WHERE id = ?1",
            [session],
        )
        .map(drop)
    }

    /// Forgets a session. What another session's conversation still holds stays.
    pub fn remove(&self, session: &str) -> Result<()> {
        for sql in [
            "DELETE FROM sessions WHERE id = ?1",
            "DELETE FROM appends WHERE session = ?1",
            "DELETE FROM steering WHERE session = ?1",
        ] {
            self.run(sql, [session])?;
        }
        let sql = "SELECT id FROM deliveries WHERE session = ?1";
        let mut deliveries: Vec<String> = self.all(sql, [session], |row| row.get(0))?;
        let sql = "DELETE FROM conversations WHERE session = ?1
                   AND NOT EXISTS (SELECT 1 FROM sessions WHERE conversation = conversations.id)
                   RETURNING id";
        for conversation in self.all::<i64>(sql, [session], |row| row.get(0))? {
            // It may have been the last to hold a delivery of a session that was removed earlier.
            let sql = "DELETE FROM ledger WHERE conversation = ?1 RETURNING delivery";
            deliveries.extend(self.all::<String>(sql, [conversation], |row| row.get(0))?);
        }
        for delivery in &deliveries {
            let sql = "DELETE FROM deliveries WHERE id = ?1
                       AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = deliveries.session)
                       AND NOT EXISTS (SELECT 1 FROM ledger WHERE delivery = ?1)";
            if self.run(sql, [delivery])? > 0 {
                self.run("DELETE FROM injections WHERE delivery = ?1", [delivery])?;
            }
        }
        Ok(())
    }
}
