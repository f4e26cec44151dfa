//! Starting a session: record it, open its pane, and hand the supervisor all that the agent is to get.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::liveness;
use crate::agent::{Agent, ContextId, Event, EventKind, Invocation};
use crate::engine::{Engine, Owner, Timing};
use crate::paths::Paths;
use crate::process;
use crate::store::{self, Session, Status, Store};
use crate::tmux::{self, Opening, Pane};
use crate::wire::{self, Handover, Report, SocketFile};

const PATIENCE: Duration = Duration::from_secs(15);

pub struct Plan {
    pub agent: Agent,
    pub session: Session,
    pub command: Vec<OsString>,
    pub invocation: Invocation,
    /// Lines to keep in sight inside tmux.
    pub warnings: Vec<String>,
    pub detached: bool,
}

/// A session whose agent has been started.
pub struct Launched {
    pub session: Session,
    pub pane: Pane,
    agent: u32,
    supervisor: BufReader<UnixStream>,
}

pub struct Exit {
    pub code: i32,
    /// What the agent left on the screen.
    pub output: String,
}

/// Records a new or resumed session as this process's to start, so that no other command starts it too.
pub fn reserve(
    store: &mut Store,
    session: &mut Session,
    appends: &[(String, String)],
) -> Result<()> {
    let earlier = session
        .process
        .replace(process::identify(std::process::id()));
    (session.status, session.exit_code, session.tmux) = (Status::Starting, None, None);
    let unnamed = session.name.is_empty();
    store.write(|tx| {
        if unnamed {
            session.name = tx.free_name(&session.agent)?;
        }
        if let Some(other) = tx
            .live_sessions()?
            .iter()
            .find(|other| other.id == session.id || other.name == session.name)
        {
            bail!(
                "a session called {0} is running\nhint: `ctxsup attach {0}` shows it",
                other.name
            );
        }
        tx.save(session)?;
        tx.save_appends(&session.id, appends)
    })?;
    // The last launch's supervisor removes the session's files as it ends.
    let deadline = Instant::now() + crate::supervisor::pane::GRACE * 2;
    while earlier.as_ref().is_some_and(process::is_alive)
        && session.route.is_some()
        && Instant::now() < deadline
    {
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// Tells the ledger which conversation the command line reopens or forks; the payload of a fork does not say.
pub fn name_conversation(
    paths: &Paths,
    store: Store,
    agent: Agent,
    session: &Session,
    args: &[OsString],
) -> Result<Store> {
    let mut engine = Engine::new(
        paths,
        agent,
        store,
        Owner::Supervisor(Box::new(session.clone())),
    );
    if let Some(conversation) = agent.named_conversation(args)
        && engine
            .store()
            .read(|tx| tx.conversation(agent.name(), &conversation))?
            .is_some()
    {
        let event = Event {
            context: ContextId::main(conversation),
            turn: String::new(),
            transcript: None,
            cwd: None,
            kind: EventKind::TranscriptGrew,
        };
        engine.record(&event, Timing::until(Instant::now()))?;
    }
    Ok(engine.into_store())
}

pub fn start(paths: &Paths, store: &mut Store, plan: Plan) -> Result<Launched> {
    let Plan {
        agent,
        mut session,
        command,
        invocation,
        warnings,
        detached,
    } = plan;
    let exe = std::env::current_exe()?;
    let (socket, listener) = SocketFile::bind(paths)?;
    let utf8 = |path: &std::path::Path| {
        path.to_str()
            .map(str::to_owned)
            .with_context(|| format!("{} is not UTF-8", path.display()))
    };
    let size = rustix::termios::tcgetwinsize(io::stdin())
        .ok()
        .filter(|size| size.ws_row > 0);
    let opened = tmux::open(
        paths,
        &Opening {
            session: &session.id,
            name: &session.name,
            command: &[&utf8(&exe)?, "supervise", &utf8(&socket.0)?],
            detached,
            size: size.map_or((120, 40), |size| (size.ws_col, size.ws_row)),
        },
    )?;
    session.tmux = Some(store::Pane {
        socket: opened.socket,
        pane: opened.pane,
    });
    session.process = Some(process::identify(opened.pid));
    session.route = Some(invocation.route.name().into());
    store.write(|tx| tx.save(&session))?;

    let handover = Handover {
        session: session.clone(),
        agent,
        exe,
        argv: [command, invocation.args].concat(),
        env: paths
            .env()
            .map(|(name, value)| (name.clone(), value.clone()))
            .chain(invocation.env)
            .collect(),
        cwd: paths.cwd.clone().into(),
        route: invocation.route,
        preamble: invocation.preamble,
        warnings,
    };
    let stream = accept(&listener)?;
    wire::send(&stream, &handover)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    let mut supervisor = BufReader::new(stream);
    match wire::receive(&mut supervisor).context("the supervisor did not start")? {
        Report::Started(agent) => Ok(Launched {
            pane: liveness::pane(paths, &session)?,
            session,
            agent,
            supervisor,
        }),
        Report::Failed(reason) | Report::Exited { output: reason, .. } => bail!("{reason}"),
    }
}

fn accept(listener: &UnixListener) -> Result<UnixStream> {
    let ready = poll(
        &mut [PollFd::new(listener, PollFlags::IN)],
        Some(&Timespec::try_from(PATIENCE)?),
    )?;
    ensure!(
        ready > 0,
        "tmux opened a pane, but the supervisor did not start in it"
    );
    let (stream, _) = listener.accept()?;
    // On macOS it inherits the listener's mode.
    stream.set_nonblocking(false)?;
    Ok(stream)
}

impl Launched {
    /// The agent's end, if it comes within `patience`; `None` waits for as long as it takes.
    pub fn exit_within(&mut self, patience: Option<Duration>) -> Result<Option<Exit>> {
        // macOS refuses this once the other side has closed, and reading then does not block anyway.
        let _ = self.supervisor.get_ref().set_read_timeout(patience);
        if self.supervisor.fill_buf().is_err() {
            return Ok(None);
        }
        let _ = self.supervisor.get_ref().set_read_timeout(Some(PATIENCE));
        match wire::receive(&mut self.supervisor)
            .context("the supervisor ended without the agent's exit status")?
        {
            Report::Exited { code, output } => Ok(Some(Exit { code, output })),
            Report::Failed(reason) => bail!("{reason}"),
            Report::Started(_) => Ok(None),
        }
    }

    /// The end of an agent that dies as it starts. It has started once it rests, as at its input box.
    pub fn early_exit(&mut self) -> Result<Option<Exit>> {
        let deadline = Instant::now()
            + Duration::from_millis(if cfg!(target_os = "linux") { 2000 } else { 300 });
        let (agent, mut rested) = (process::identify(self.agent), 0);
        while rested < 4 && Instant::now() < deadline {
            if !process::is_alive(&agent) || cfg!(target_os = "linux") && agent.1.is_empty() {
                return self.exit_within(Some(PATIENCE));
            }
            std::thread::sleep(Duration::from_millis(12));
            rested = if process::is_busy(self.agent) {
                0
            } else {
                rested + 1
            };
        }
        self.exit_within(Some(if process::is_alive(&agent) {
            Duration::from_millis(1)
        } else {
            PATIENCE
        }))
    }
}
