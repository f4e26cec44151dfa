//! The sessions that `top` lists, in the order in which they need the user.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::jobs::WorkSummary;
use crate::cli::sessions;
use crate::env::Env;
use crate::session::liveness;
use crate::session::worktree::survey::{self, BranchState, Survey};
use crate::stamp::Stamp;
use crate::store::worktrees::Worktree;
use crate::store::{Hold, Injection, Session, Status, Store, Tx};

/// A session that dies without updating the DB is rare, so that is checked less often.
const LIVENESS_INTERVAL: Duration = Duration::from_secs(2);

/// How often a session is looked at that is at work or waiting. Any other is measured only
/// when its status changes.
const MEASURE_INTERVAL: Duration = Duration::from_secs(10);

/// Older sessions are left out; `ctxsup sessions` lists them all.
const MAX_ENDED_ROWS: u32 = 200;

pub struct SessionRow {
    pub session: Session,
    pub folder: String,
    worktree: Option<PathBuf>,
    /// The tokens that the session has been sent.
    pub sent: u32,
}

#[derive(Default)]
pub struct Board {
    pub rows: Vec<SessionRow>,
    pub selected: usize,
    /// How many sessions have ended, whether or not they are listed.
    pub ended: usize,
    pub shows_ended: bool,
    /// The chosen session's injections.
    pub history: Vec<Injection>,
    /// The chosen session's held calls, oldest first.
    pub holds: Vec<Hold>,
    /// How many of the newest injections are scrolled out of sight.
    pub scrolled: usize,
    survey: Survey,
    worktrees: Vec<Worktree>,
    /// The files that show a change of their branches, as they were at the last survey.
    surveyed: Vec<(PathBuf, Stamp)>,
    survey_checked: Option<Instant>,
    /// By the session's id.
    work: HashMap<String, WorkSummary>,
    measured: HashMap<String, Measured>,
    /// The DB's version when the rows were read, or `None` if they must be read again.
    version: Option<i64>,
    liveness_checked: Option<Instant>,
}

/// When git was last asked about a session, and where the session stood then.
struct Measured {
    at: Instant,
    status: Status,
    turns: u32,
}

impl Board {
    pub fn chosen(&self) -> Option<&Session> {
        self.rows.get(self.selected).map(|row| &row.session)
    }

    pub fn move_by(&mut self, rows: isize) {
        let last = self.rows.len().saturating_sub(1);
        self.selected = self.selected.saturating_add_signed(rows).min(last);
        self.scrolled = 0;
        self.version = None;
    }

    pub fn scroll_by(&mut self, rows: isize) {
        let last = self.history.len().saturating_sub(1);
        self.scrolled = self.scrolled.saturating_add_signed(rows).min(last);
    }

    pub fn toggle_ended(&mut self) {
        self.shows_ended = !self.shows_ended;
        self.version = None;
    }

    /// Reads the sessions again if they may have changed, and returns whether it did.
    pub fn refresh(&mut self, store: &mut Store, env: &Env) -> Result<bool> {
        if self
            .liveness_checked
            .is_none_or(|at| at.elapsed() > LIVENESS_INTERVAL)
        {
            self.liveness_checked = Some(Instant::now());
            let may_have_changed = |row: &SessionRow| {
                row.session.is_live()
                    && (row.session.lone_turn.is_some() || liveness::has_died(&row.session))
            };
            if self.rows.iter().any(may_have_changed) {
                liveness::check(store)?;
                self.version = None;
            }
        }
        let version = Some(store.read(|tx| tx.data_version())?);
        if version == self.version {
            return Ok(false);
        }
        self.version = version;
        self.load(store, env)?;
        Ok(true)
    }

    /// The selection stays with its session when the order changes.
    fn load(&mut self, store: &mut Store, env: &Env) -> Result<()> {
        let chosen_id = self.chosen().map(|session| session.id.clone());
        self.rows = store.read(|tx| read_rows(tx, self.shows_ended, env))?;
        let worktrees = store.read(|tx| tx.worktrees())?;
        if !worktrees
            .iter()
            .map(|it| &it.folder)
            .eq(self.worktrees.iter().map(|it| &it.folder))
        {
            self.surveyed.clear();
        }
        self.worktrees = worktrees;
        let live = self.rows.iter().filter(|row| row.session.is_live()).count();
        self.ended = (store.read(|tx| tx.session_count())? as usize).saturating_sub(live);

        let is_chosen = |row: &SessionRow| Some(&row.session.id) == chosen_id.as_ref();
        let nearest = self.selected.min(self.rows.len().saturating_sub(1));
        self.selected = self.rows.iter().position(is_chosen).unwrap_or(nearest);
        (self.history, self.holds) = match self.chosen() {
            Some(session) => {
                store.read(|tx| Ok((tx.history(&session.id)?, tx.holds(&session.id)?)))?
            }
            None => Default::default(),
        };
        self.scroll_by(0);
        Ok(())
    }

    /// The sessions whose branch and diff may have changed since git was last asked.
    pub fn take_unmeasured(&mut self) -> Vec<Session> {
        let mut due = Vec::new();
        for (position, SessionRow { session, .. }) in self.rows.iter().enumerate() {
            let is_chosen = position == self.selected;
            let is_due = match self.measured.get(&session.id) {
                None => session.is_live() || session.is_interrupted || is_chosen,
                Some(last) if last.status != session.status || last.turns != session.turns => true,
                Some(last) => {
                    (session.status == Status::Waiting || session.is_at_work())
                        && last.at.elapsed() > MEASURE_INTERVAL
                }
            };
            if is_due {
                let measured = Measured {
                    at: Instant::now(),
                    status: session.status,
                    turns: session.turns,
                };
                self.measured.insert(session.id.clone(), measured);
                due.push(session.clone());
            }
        }
        due
    }

    /// The worktrees, if a branch of theirs has moved since git was last asked.
    pub fn take_unsurveyed(&mut self) -> Option<Vec<Worktree>> {
        if self.worktrees.is_empty()
            || self
                .survey_checked
                .is_some_and(|at| at.elapsed() < LIVENESS_INTERVAL)
        {
            return None;
        }
        self.survey_checked = Some(Instant::now());
        if !self.surveyed.is_empty()
            && self
                .surveyed
                .iter()
                .all(|(file, stamp)| stamp.is_current_at(file))
        {
            return None;
        }
        let files: BTreeSet<PathBuf> = self
            .worktrees
            .iter()
            .flat_map(survey::signs_of_change)
            .collect();
        self.surveyed = files
            .into_iter()
            .map(|file| (file.clone(), Stamp::at(file)))
            .collect();
        Some(self.worktrees.clone())
    }

    /// Returns whether it differs from what was known. A branch that has moved has a new diff too.
    pub fn set_survey(&mut self, survey: Survey) -> bool {
        for row in &self.rows {
            let ahead_in = |survey: &Survey| Some(survey.get(row.worktree.as_ref()?)?.ahead);
            if ahead_in(&self.survey) != ahead_in(&survey) {
                self.measured.remove(&row.session.id);
            }
        }
        std::mem::replace(&mut self.survey, survey) != self.survey
    }

    /// Has a session looked at again, after a command that may have changed it.
    pub fn doubt_chosen(&mut self) {
        if let Some(id) = self.chosen().map(|it| it.id.clone()) {
            self.measured.remove(&id);
        }
    }

    pub fn state(&self, row: &SessionRow) -> Option<&BranchState> {
        self.survey.get(row.worktree.as_ref()?)
    }

    pub fn work(&self, session: &Session) -> Option<&WorkSummary> {
        self.work.get(&session.id)
    }

    /// Returns whether it differs from what was known.
    pub fn set_work(&mut self, session: String, work: WorkSummary) -> bool {
        self.work.insert(session, work.clone()) != Some(work)
    }
}

fn read_rows(tx: &Tx, with_ended: bool, env: &Env) -> Result<Vec<SessionRow>> {
    let mut listed = tx.live_sessions()?;
    listed.sort_by_key(place_in_list);
    listed.extend(tx.interrupted_sessions()?);
    if with_ended {
        listed.extend(
            tx.ended_sessions(MAX_ENDED_ROWS)?
                .into_iter()
                .filter(|it| !it.is_interrupted),
        );
    }
    let mut rows = Vec::new();
    for session in listed {
        rows.push(SessionRow {
            sent: tx.tokens_sent(&session.id)?,
            folder: sessions::folder(&session, env),
            worktree: tx.worktree_of(&session.id)?.map(|it| it.folder),
            session,
        });
    }
    Ok(rows)
}

fn place_in_list(session: &Session) -> u8 {
    match session.status {
        Status::Waiting => 0,
        _ if session.unread => 1,
        Status::Starting | Status::Working => 2,
        Status::Idle | Status::Exited => 3,
    }
}
