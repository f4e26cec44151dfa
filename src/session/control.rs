//! Acting on a running session from outside: send it a prompt, wait for it, stop it.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use rustix::process::Signal;

use super::liveness;
use crate::agent::Agent;
use crate::agent::screen::{self, Look};
use crate::paths::Paths;
use crate::process;
use crate::store::{Session, Status, Store};
use crate::supervisor::pane;
use crate::tmux::Pane;

const POLL: Duration = Duration::from_millis(50);

/// Follows one session's row.
pub struct Follower<'a> {
    paths: &'a Paths,
    store: &'a mut Store,
    id: String,
    checked: Instant,
}

impl<'a> Follower<'a> {
    pub fn new(paths: &'a Paths, store: &'a mut Store, session: &Session) -> Self {
        Self {
            paths,
            store,
            id: session.id.clone(),
            checked: Instant::now(),
        }
    }

    fn now(&mut self) -> Result<Session> {
        if self.checked.elapsed() > Duration::from_secs(1) {
            liveness::check(self.paths, self.store)?;
            self.checked = Instant::now();
        }
        self.store.read(|tx| tx.find(&self.id))
    }

    /// The session once `holds` is true of it; `None` if that takes longer than `patience`.
    fn until(
        &mut self,
        patience: Option<Duration>,
        mut holds: impl FnMut(&Session) -> Result<bool>,
    ) -> Result<Option<Session>> {
        let start = Instant::now();
        loop {
            let session = self.now()?;
            if holds(&session)? {
                return Ok(Some(session));
            }
            if patience.is_some_and(|patience| start.elapsed() >= patience) {
                return Ok(None);
            }
            std::thread::sleep(POLL);
        }
    }

    /// Waits until the turn ends or the agent needs the user.
    pub fn wait(&mut self, patience: Option<Duration>) -> Result<Option<Session>> {
        self.until(patience, |session| {
            Ok(!matches!(
                session.status,
                Status::Starting | Status::Working
            ))
        })
    }

    /// Submits a prompt once the agent can take one, and returns when it has. `explain` is told what is in the way.
    pub fn send(
        &mut self,
        text: &str,
        patience: Option<Duration>,
        explain: &dyn Fn(&str),
    ) -> Result<()> {
        let session = self.now()?;
        let (name, agent) = (&session.name, session.agent.parse::<Agent>()?);
        let pane = liveness::live_pane(self.paths, &session)?;
        // Two senders must not fill one input box.
        let folder = self.paths.session_files(&session.id);
        crate::paths::create_private(&folder)?;
        let lock = std::fs::File::open(folder)?;
        let (mut obstacle, mut clear_since) = ("", None);
        let ready = self.until(patience, |now| {
            ensure!(now.is_live(), "{name} ended before it took the prompt");
            let found = if lock.try_lock().is_ok() {
                in_the_way(now, agent, &pane)
            } else {
                Some("another `send` is first")
            };
            if let Some(found) = found.filter(|&found| found != obstacle) {
                explain(found);
                obstacle = found;
            }
            // An input box is drawn a little before it takes keys.
            clear_since = found
                .is_none()
                .then(|| clear_since.unwrap_or_else(Instant::now));
            Ok(clear_since.is_some_and(|since| {
                since.elapsed() >= Duration::from_millis(if now.turns == 0 { 700 } else { 150 })
            }))
        })?;
        let Some(before) = ready else {
            bail!("nothing was sent to {name}: {obstacle}")
        };

        // A space at the end closes the popup that a last word such as `@file` opens, which would take the Enter.
        let opens_popup = text
            .rsplit(char::is_whitespace)
            .next()
            .is_some_and(|word| word.starts_with(['@', '$', '/']));
        pane.paste(&format!("{text}{}", if opens_popup { " " } else { "" }))?;
        self.until(Some(Duration::from_secs(3)), |_| {
            Ok(!matches!(
                look(agent, &pane),
                Look::Input { draft: false, .. }
            ))
        })?;
        // An Enter right after a paste is taken for part of it.
        std::thread::sleep(Duration::from_millis(200));
        let in_dialog = look(agent, &pane) == Look::Dialog || self.now()?.status == Status::Waiting;
        ensure!(
            !in_dialog,
            "a dialog opened in {name}; the text is in its input box, and was not submitted"
        );
        pane.write(b"\r")?;

        // The CLI's own commands run no hook, so for those it is enough that the box has emptied.
        let is_command = text.starts_with(['/', '!']);
        let entered = Instant::now();
        let accepted = self.until(Some(Duration::from_secs(20)), |now| {
            let left_the_box = || !matches!(look(agent, &pane), Look::Input { draft: true, .. });
            let settled = is_command && entered.elapsed() > Duration::from_secs(1);
            Ok(now.turns > before.turns || settled && left_the_box())
        })?;
        ensure!(
            accepted.is_some(),
            "{name} has not confirmed the prompt; it was not sent again\nhint: `ctxsup attach {name}` shows why"
        );
        Ok(())
    }

    /// Ends the agent, first by asking.
    pub fn stop(&mut self) -> Result<()> {
        let session = self.now()?;
        let Some(keeper) = session.process.clone().filter(|_| session.is_live()) else {
            return Ok(());
        };
        let pane = liveness::pane(self.paths, &session)?;
        process::signal(keeper.0, Signal::TERM);
        if self
            .until(Some(pane::GRACE + Duration::from_secs(2)), |_| {
                Ok(!process::is_alive(&keeper))
            })?
            .is_none()
        {
            // The supervisor is hung. Its process group is the keeper's, and the agent's terminal closes with them.
            let _ = process::pid(keeper.0)
                .map(|group| rustix::process::kill_process_group(group, Signal::KILL));
            let _ = pane.kill();
        }
        self.store.write(|tx| tx.end(&session, None))
    }
}

fn look(agent: Agent, pane: &Pane) -> Look {
    let Ok(screen) = pane.screen() else {
        return Look::Unknown;
    };
    match agent.look(screen.screen()) {
        Look::Unknown if screen::is_bare_prompt(screen.screen()) => Look::Input {
            draft: false,
            busy: false,
            cut_short: false,
        },
        look => look,
    }
}

fn in_the_way(session: &Session, agent: Agent, pane: &Pane) -> Option<&'static str> {
    match session.status {
        Status::Starting => Some("it is starting"),
        Status::Working => Some("it is working"),
        Status::Waiting => Some("it is waiting for your answer"),
        Status::Idle | Status::Exited => match look(agent, pane) {
            Look::Input { draft: true, .. } => Some("its input box holds a draft"),
            Look::Input { busy: true, .. } => Some("it is working"),
            Look::Input { .. } => None,
            Look::Dialog => Some("a dialog is open"),
            Look::Unknown => Some("its input box is not on the screen"),
        },
    }
}
