//! Acting on a running session from outside: send it a prompt, wait for it, stop it.

use std::fs::File;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::process::Signal;

use super::liveness;
use super::paste::InputBox;
use crate::agent::Agent;
use crate::agent::screen::Look;
use crate::env::Env;
use crate::notice::Hinted;
use crate::place::Place;
use crate::process;
use crate::store::{Session, Status, Store};
use crate::tmux::Pane;
use crate::wire::EXIT_TIMEOUT;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// A session that dies without updating the DB is rare, so that is checked less often.
const LIVENESS_INTERVAL: Duration = Duration::from_secs(1);

/// An input box is drawn a little before it takes keys, so it must have been free for this long.
const READY_DELAY: Duration = Duration::from_millis(150);

/// The same after a launch, when the agent may still be starting.
const FIRST_READY_DELAY: Duration = Duration::from_millis(700);

/// How long the agent may take to report a submitted prompt.
const CONFIRM_TIMEOUT: Duration = Duration::from_secs(60);

/// An Enter is taken to be lost if the text still stands in the input box this long after it.
const ENTER_TIMEOUT: Duration = Duration::from_secs(3);

/// How long the agent gets to run one of its own commands before its input box is looked at.
const COMMAND_DELAY: Duration = Duration::from_secs(1);

/// Waits until `needed` of the sessions with these ids are no longer at work, or until `timeout`
/// has passed. Returns all of them as they are then.
pub fn wait(
    store: &mut Store,
    ids: &[String],
    needed: usize,
    timeout: Option<Duration>,
) -> Result<Vec<Session>> {
    let start = Instant::now();
    let mut liveness_checked = start;
    loop {
        if liveness_checked.elapsed() > LIVENESS_INTERVAL {
            liveness::check(store)?;
            liveness_checked = Instant::now();
        }
        let sessions: Vec<Session> = store.read(|tx| ids.iter().map(|id| tx.find(id)).collect())?;
        for session in sessions
            .iter()
            .filter(|it| it.lone_turn.as_deref() == Some(Session::STOPPING))
        {
            liveness::end_lone_turn_if_over(store, session)?;
        }
        let at_rest = sessions.iter().filter(|session| !session.is_at_work());
        if at_rest.count() >= needed || timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
            return Ok(sessions);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Notes that the user has seen the turn that `session` had unread, if it had one.
pub fn mark_read(env: &Env, store: &mut Store, session: &Session) -> Result<()> {
    if !session.unread {
        return Ok(());
    }
    let current = store.write(|tx| {
        tx.set_unread(&session.id, false)?;
        tx.find(&session.id)
    })?;
    if let Ok(pane) = liveness::live_pane(env, &current) {
        // This fails if the pane is closing, and then there is nothing to label.
        let _ = pane.label(&current.name, current.status.name(), false);
    }
    Ok(())
}

/// Acts on one session, and sees the effect by polling its row in the DB.
pub struct Controller<'a> {
    place: &'a Place,
    store: &'a mut Store,
    id: String,
    liveness_checked: Instant,
}

impl<'a> Controller<'a> {
    pub fn new(place: &'a Place, store: &'a mut Store, session: &Session) -> Self {
        Self {
            place,
            store,
            id: session.id.clone(),
            liveness_checked: Instant::now(),
        }
    }

    fn current(&mut self) -> Result<Session> {
        if self.liveness_checked.elapsed() > LIVENESS_INTERVAL {
            liveness::check(self.store)?;
            self.liveness_checked = Instant::now();
        }
        self.store.read(|tx| tx.find(&self.id))
    }

    /// Returns the session once it meets `condition`, or `None` if that takes over `timeout`.
    fn poll_until(
        &mut self,
        timeout: Option<Duration>,
        mut condition: impl FnMut(&Session) -> Result<bool>,
    ) -> Result<Option<Session>> {
        let start = Instant::now();
        loop {
            let session = self.current()?;
            if condition(&session)? {
                return Ok(Some(session));
            }
            if timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
                return Ok(None);
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Submits a prompt once the agent can take one, and returns when the agent has accepted it.
    /// While it waits, it calls `explain` with each new obstacle.
    pub fn send(
        &mut self,
        text: &str,
        timeout: Option<Duration>,
        explain: &dyn Fn(&str),
    ) -> Result<()> {
        let session = self.current()?;
        let name = &session.name;
        let agent: Agent = session.agent.parse()?;
        let pane = liveness::live_pane(&self.place.env, &session)?;
        let input = InputBox { agent, pane: &pane };
        // The session's folder serves as a lock, so that two senders do not fill one input box.
        let folder = self.place.env.session_files(&session.id);
        crate::files::create_private(&folder)?;
        let lock = File::open(folder)?;

        let mut last_obstacle = "";
        let mut free_since = None;
        let ready = self.poll_until(timeout, |current| {
            ensure!(current.is_live(), "{name} ended before it took the prompt");
            let obstacle = match lock.try_lock() {
                Ok(()) => obstacle_to_sending(current, &input),
                Err(_) => Some("another `send` is first"),
            };
            if let Some(obstacle) = obstacle {
                if obstacle != last_obstacle {
                    explain(obstacle);
                    last_obstacle = obstacle;
                }
                free_since = None;
                return Ok(false);
            }
            let delay = if current.turns == 0 || session.status == Status::Starting {
                FIRST_READY_DELAY
            } else {
                READY_DELAY
            };
            Ok(free_since.get_or_insert_with(Instant::now).elapsed() >= delay)
        })?;
        let Some(before) = ready else {
            bail!("nothing was sent to {name}: {last_obstacle}")
        };

        input
            .paste(text)
            .with_context(|| format!("nothing was submitted to {name}"))?;
        let in_dialog = input.look() == Look::Dialog || self.current()?.status == Status::Waiting;
        ensure!(
            !in_dialog,
            "a dialog opened in {name}; the text is in its input box, and was not submitted"
        );
        pane.write(b"\r")?;
        ensure!(
            self.is_accepted(text, before.turns, &input)?,
            Hinted::new(
                format!("{name} has not confirmed the prompt; it was not sent again"),
                format!("`ctxsup attach {name}` shows why")
            )
        );
        Ok(())
    }

    /// Waits for a sign that the agent has taken the text that was just submitted.
    fn is_accepted(&mut self, text: &str, turns_before: u32, input: &InputBox) -> Result<bool> {
        let InputBox { agent, pane } = *input;
        let is_command = text.starts_with(['/', '!']);
        let mut last_enter = Instant::now();
        let accepted = self.poll_until(Some(CONFIRM_TIMEOUT), |current| {
            if current.turns > turns_before {
                return Ok(true);
            }
            let wait = if is_command {
                COMMAND_DELAY
            } else {
                ENTER_TIMEOUT
            };
            if last_enter.elapsed() < wait {
                return Ok(false);
            }
            match input.look() {
                // A second Enter cannot submit the text twice, because the first empties the box.
                Look::Input {
                    draft: true,
                    busy: false,
                    ..
                } if current.status == Status::Idle && !is_command => {
                    pane.write(b"\r")?;
                    last_enter = Instant::now();
                    Ok(false)
                }
                Look::Input { draft: true, .. } => Ok(false),
                _ if is_command && is_unknown_command(text, pane) => bail!(Hinted::new(
                    format!(
                        "{agent} took the text for a command that it does not have, and dropped it"
                    ),
                    "put a word before the slash"
                )),
                // The CLI's own commands run no hook, so for those it is enough that the box is
                // empty.
                _ => Ok(is_command),
            }
        })?;
        Ok(accepted.is_some())
    }

    /// Asks the session's keeper to end the agent, and kills the pane if that does not work.
    pub fn stop(&mut self) -> Result<()> {
        let session = self.current()?;
        self.store.write(|tx| tx.dismiss(&session.id))?;
        let keeper = match &session.process {
            Some(keeper) if session.is_live() => keeper,
            _ => return Ok(()),
        };
        let keeper_pid = keeper.id;
        let pane = liveness::pane(&self.place.env, &session)?;
        process::signal(keeper_pid, Signal::TERM);
        let timeout = EXIT_TIMEOUT + Duration::from_secs(2);
        let ended = self.poll_until(Some(timeout), |_| Ok(!keeper.is_alive()))?;
        if ended.is_none() {
            // The supervisor hangs. It is in the keeper's process group, and the agent's terminal
            // closes when both are killed. Either call fails if its target has just ended.
            if let Some(group) = process::pid(keeper_pid) {
                let _ = rustix::process::kill_process_group(group, Signal::KILL);
            }
            let _ = pane.kill();
        }
        self.store.write(|tx| tx.end(&session, None, false))
    }
}

fn is_unknown_command(text: &str, pane: &Pane) -> bool {
    let name = text
        .split_whitespace()
        .next()
        .unwrap_or_default()
        .trim_start_matches('/');
    let screen = pane.visible_text().unwrap_or_default();
    let mut complaints = screen
        .lines()
        .filter_map(|row| row.split_once("Unknown ")?.1.split_once(": "));
    complaints.any(|(_, named)| {
        named.trim_start_matches('/').split([' ', '.']).next() == name.split('.').next()
    })
}

/// Why the agent cannot take a prompt now, in words for the user.
fn obstacle_to_sending(session: &Session, input: &InputBox) -> Option<&'static str> {
    match session.status {
        Status::Starting => Some("it is starting"),
        Status::Working => Some("it is working"),
        Status::Waiting => Some("it is waiting for your answer"),
        Status::Idle | Status::Exited => match input.look() {
            Look::Input { draft: true, .. } => Some("its input box holds a draft"),
            Look::Input { busy: true, .. } => Some("it is working"),
            Look::Input { .. } => None,
            Look::Dialog => Some("a dialog is open"),
            Look::Unknown => Some("its input box is not on the screen"),
        },
    }
}
