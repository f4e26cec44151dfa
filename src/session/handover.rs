//! Opening a session's pane, handing the launch to the supervisor in it, and hearing from the
//! supervisor how the agent started and ended.

use std::io::{self, BufRead, BufReader};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::liveness;
use crate::env::Env;
use crate::process::{self, Process};
use crate::store::{self, Session, Status, Store};
use crate::tmux::{self, Pane, PaneSize, PaneSpec};
use crate::wire::{self, Handover, LaunchReport, SocketFile};

/// How long the supervisor may take to connect, or to send a report that is due.
const SUPERVISOR_TIMEOUT: Duration = Duration::from_secs(15);

/// How long a detached launch watches for an agent that dies as it starts. Without `/proc` there is
/// no way to see that the agent has finished starting, so the whole time is spent, and it is short.
const STARTUP_TIMEOUT: Duration =
    Duration::from_millis(if cfg!(target_os = "linux") { 2000 } else { 300 });
const STARTUP_POLL_INTERVAL: Duration = Duration::from_millis(12);

/// An agent that is asleep in this many polls in a row is taken to be waiting at its input box.
const IDLE_POLLS_WHEN_STARTED: usize = 4;

/// How long a detached launch waits for the agent to take a prompt from its command line, and how
/// much of that time the agent may sit idle.
const FIRST_PROMPT_TIMEOUT: Duration = Duration::from_secs(60);
const FIRST_PROMPT_IDLE_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PROMPT_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The size of a pane that is launched without a terminal.
const DEFAULT_SIZE: PaneSize = PaneSize {
    columns: 120,
    rows: 40,
};

/// A session whose agent has been started.
pub struct Launched {
    pub session: Session,
    pub pane: Pane,
    agent_pid: u32,
    supervisor: BufReader<UnixStream>,
}

pub struct Exit {
    pub code: i32,
    /// What the agent left on the screen.
    pub output: String,
}

/// Opens the pane, records it with the session, and returns once the agent runs in it.
pub(super) fn start(
    env: &Env,
    store: &mut Store,
    mut handover: Handover,
    detached: bool,
) -> Result<Launched> {
    let (socket, listener) = SocketFile::bind(env)?;
    let mut session = handover.session;
    let opened = tmux::open(
        env,
        &PaneSpec {
            session: &session.id,
            name: &session.name,
            command: &[as_utf8(&handover.exe)?, "supervise", as_utf8(&socket.0)?],
            detached,
            size: terminal_size(),
        },
    )?;
    session.tmux = Some(store::PaneAddress {
        socket: opened.socket,
        pane: opened.pane,
    });
    session.process = Some(Process::identify(opened.pid));
    session.route = Some(handover.route.name().into());
    store.write(|tx| tx.save(&session))?;
    handover.session = session.clone();

    let stream = accept(&listener)?;
    // This comes first, because macOS refuses it once the supervisor has answered and gone.
    stream.set_read_timeout(Some(SUPERVISOR_TIMEOUT))?;
    wire::send(&stream, &handover)?;
    let mut supervisor = BufReader::new(stream);
    match wire::receive(&mut supervisor).context("the supervisor did not start")? {
        LaunchReport::Started(agent_pid) => Ok(Launched {
            pane: liveness::pane(env, &session)?,
            session,
            agent_pid,
            supervisor,
        }),
        LaunchReport::Failed(reason) | LaunchReport::Exited { output: reason, .. } => {
            bail!("{reason}")
        }
    }
}

fn as_utf8(path: &Path) -> Result<&str> {
    path.to_str()
        .with_context(|| format!("{} is not UTF-8", path.display()))
}

fn terminal_size() -> PaneSize {
    match rustix::termios::tcgetwinsize(io::stdin()) {
        Ok(size) if size.ws_row > 0 => PaneSize {
            columns: size.ws_col,
            rows: size.ws_row,
        },
        _ => DEFAULT_SIZE,
    }
}

fn accept(listener: &UnixListener) -> Result<UnixStream> {
    let ready = poll(
        &mut [PollFd::new(listener, PollFlags::IN)],
        Some(&Timespec::try_from(SUPERVISOR_TIMEOUT)?),
    )?;
    ensure!(
        ready > 0,
        "tmux opened a pane, but the supervisor did not start in it"
    );
    let (stream, _) = listener.accept()?;
    // On macOS an accepted stream inherits the listener's non-blocking mode.
    stream.set_nonblocking(false)?;
    Ok(stream)
}

impl Launched {
    /// The agent's exit, if it comes within `timeout`. With no timeout, this waits until it does.
    pub fn exit_within(&mut self, timeout: Option<Duration>) -> Result<Option<Exit>> {
        // macOS refuses this once the other side has closed, but then a read cannot block anyway.
        let _ = self.supervisor.get_ref().set_read_timeout(timeout);
        if self.supervisor.fill_buf().is_err() {
            return Ok(None);
        }
        let _ = self
            .supervisor
            .get_ref()
            .set_read_timeout(Some(SUPERVISOR_TIMEOUT));
        match wire::receive(&mut self.supervisor)
            .context("the supervisor ended without the agent's exit status")?
        {
            LaunchReport::Exited { code, output } => Ok(Some(Exit { code, output })),
            LaunchReport::Failed(reason) => bail!("{reason}"),
            LaunchReport::Started(_) => Ok(None),
        }
    }

    /// Waits until the agent has taken the prompt on its command line, or needs the user first. An
    /// agent is idle for a moment before that, which `wait` would take for the end of the turn.
    /// Returns the agent's exit if it died before that.
    pub fn await_first_prompt(&mut self, env: &Env) -> Result<Option<Exit>> {
        let mut store = liveness::open(env)?;
        let mut deadline = Instant::now() + FIRST_PROMPT_TIMEOUT;
        while Instant::now() < deadline {
            let session = store.read(|tx| tx.find(&self.session.id))?;
            if session.turns > 0 || session.status == Status::Waiting {
                break;
            }
            if session.status == Status::Idle {
                deadline = deadline.min(Instant::now() + FIRST_PROMPT_IDLE_TIMEOUT);
            }
            if let Some(exit) = self.exit_within(Some(FIRST_PROMPT_POLL_INTERVAL))? {
                return Ok(Some(exit));
            }
        }
        Ok(None)
    }

    /// Waits until the agent has finished starting. Returns its exit if it died before that.
    pub fn early_exit(&mut self) -> Result<Option<Exit>> {
        let deadline = Instant::now() + STARTUP_TIMEOUT;
        let agent = Process::identify(self.agent_pid);

        let mut idle_polls = 0;
        while idle_polls < IDLE_POLLS_WHEN_STARTED && Instant::now() < deadline {
            if !agent.is_alive() {
                return self.exit_within(Some(SUPERVISOR_TIMEOUT));
            }
            std::thread::sleep(STARTUP_POLL_INTERVAL);
            if process::is_busy(self.agent_pid) {
                idle_polls = 0;
            } else {
                idle_polls += 1;
            }
        }
        if agent.is_alive() {
            self.exit_within(Some(Duration::from_millis(1)))
        } else {
            self.exit_within(Some(SUPERVISOR_TIMEOUT))
        }
    }
}
