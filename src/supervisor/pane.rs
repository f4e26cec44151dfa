//! The supervisor's main function: it takes the hand-over, starts the agent, serves its hooks, and
//! records its end.

use std::ffi::OsString;
use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::Signal;
use tokio::signal::unix::{Signal as SignalStream, SignalKind, signal};

use super::child;
use super::handle::Handle;
use super::monitor::Monitor;
use super::server::HookServer;
use super::state::Supervisor;
use crate::agent::Route;
use crate::config::Config;
use crate::env::Env;
use crate::files::write_private;
use crate::place::Place;
use crate::process::Process;
use crate::relay;
use crate::tmux::{Pane, Server};
use crate::wire::{self, EXIT_TIMEOUT, Handover, LaunchReport, SocketFile};
use crate::{logfile, text};

/// These keep the values that tmux gave the pane, because they describe the agent's terminal.
const TERMINAL_VARS: [&str; 5] = [
    "TERM",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "TMUX",
    "TMUX_PANE",
];

const MAX_OUTPUT_BYTES: usize = 64 << 10;

/// This changes the environment, so it must be called while the process has only one thread.
pub fn supervise(socket: &Path) -> Result<()> {
    let launcher =
        UnixStream::connect(socket).context("this command is for `ctxsup run` to start")?;
    let handover: Handover = wire::receive(&mut BufReader::new(&launcher))?;
    launcher.set_write_timeout(Some(Duration::from_secs(1)))?;
    // The launcher exits when the user detaches, so a report may find nobody to read it.
    let report = |report: LaunchReport| drop(wire::send(&launcher, &report));
    let served = adopt(&handover).and_then(|place| {
        logfile::install(&place.env);
        logfile::log_panics();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let served = runtime.block_on(serve(&place, &handover, &report));
        runtime.shutdown_background();
        served
    });
    served.inspect_err(|error| report(LaunchReport::Failed(format!("{error:#}"))))
}

/// Takes on the environment and directory of `ctxsup run`, in place of the tmux server's.
fn adopt(handover: &Handover) -> Result<Place> {
    for (name, _) in std::env::vars_os() {
        if is_replaceable(&name) {
            // SAFETY: no other thread exists yet.
            unsafe { std::env::remove_var(name) };
        }
    }
    for (name, value) in &handover.env {
        if is_replaceable(name) {
            // SAFETY: no other thread exists yet.
            unsafe { std::env::set_var(name, value) };
        }
    }
    std::env::set_current_dir(&handover.cwd)
        .with_context(|| format!("cannot enter {}", handover.cwd.display()))?;
    let mut env = Env::current()?;
    env.agent_args = handover.argv[1..].into();
    Place::current(&env)
}

/// Whether a variable is the caller's to set. Setting one with an invalid name would panic.
fn is_replaceable(name: &OsString) -> bool {
    let is_valid = !name.is_empty() && !name.as_encoded_bytes().contains(&b'=');
    is_valid && !TERMINAL_VARS.iter().any(|kept| name == kept)
}

async fn serve(place: &Place, handover: &Handover, report: &dyn Fn(LaunchReport)) -> Result<()> {
    let (agent, route, session) = (handover.agent, handover.route, &handover.session);
    let address = session.tmux.as_ref().context("the session has no pane")?;
    let tmux = session.process.as_ref().and_then(Process::parent);
    let pane = Server::at(&place.env, &address.socket, tmux)?.pane(&address.pane);
    let mut signals = EndSignals::listen()?;

    let (socket, listener) = SocketFile::bind(&place.env)?;
    let (status_sender, status_changes) = mpsc::channel();
    let supervisor = Handle::start(place, handover, status_sender)?;
    let listener = tokio::net::UnixListener::from_std(listener)?;
    tokio::spawn(HookServer::new(supervisor.clone(), agent, route).serve(listener));

    let visits = signal(SignalKind::from_raw(libc::SIGURG))?;
    tokio::spawn(mark_read_at_visits(visits, supervisor.clone()));

    let warnings_file = place.env.session_files(&session.id).join("warnings");
    if let Err(error) = show_warnings(&pane, &warnings_file, &handover.warnings) {
        log::warn!("{error:#}");
    }
    let monitor = Monitor {
        pane: pane.clone(),
        agent,
        route,
        session: session.clone(),
        notify: Config::load(place).unwrap_or_default().notify,
        supervisor: supervisor.clone(),
        warnings_file,
    };

    let mut command = Command::new(&handover.argv[0]);
    command
        .args(&handover.argv[1..])
        .env("CTXSUP_SESSION", &session.id)
        .envs(wire::socket_vars().map(|name| (name, &socket.0)));
    let (pid, relay) = match route {
        Route::Hook => (child::spawn(command)?, None),
        Route::Tmux => {
            let relay = relay::spawn(command, place, &pane, Box::new(supervisor.clone()))?;
            (relay.pid, Some(relay))
        }
    };
    report(LaunchReport::Started(pid));
    std::thread::spawn(move || monitor.run(&status_changes));

    let code = signals.wait_for_agent(pid, pane.clone()).await?;
    if let Some(relay) = relay {
        relay.finish();
    }
    // A hang-up may also mean that the user has closed the pane, but then its server lives on.
    let is_from_outside = signals.was_terminated || !pane.has_server();
    let output = last_output(&pane);
    agent.clean_up(place, &session.id);
    // The screen is kept only from before the first prompt, because later it shows whole prompts.
    let has_worked = supervisor
        .call(|supervisor| supervisor.has_worked())
        .await
        .unwrap_or(true);
    if code != 0
        && !has_worked
        && !output.is_empty()
        && let Err(error) = write_private(&place.env.last_output(&session.id), output.as_bytes())
    {
        log::warn!("{error:#}");
    }
    let _ = supervisor
        .call(move |supervisor| supervisor.record_exit(code, is_from_outside))
        .await;
    report(LaunchReport::Exited { code, output });
    Ok(())
}

/// See [`Pane::report_visits`].
async fn mark_read_at_visits(mut visits: SignalStream, supervisor: Handle) {
    while visits.recv().await.is_some() {
        supervisor.send(Supervisor::mark_read);
    }
}

/// The signals that ask the session to end.
struct EndSignals {
    hangup: SignalStream,
    terminate: SignalStream,
    was_terminated: bool,
    /// Ctrl-C is for the agent. Listening for it keeps it from ending the supervisor.
    _interrupt: SignalStream,
}

impl EndSignals {
    fn listen() -> Result<Self> {
        Ok(Self {
            hangup: signal(SignalKind::hangup())?,
            terminate: signal(SignalKind::terminate())?,
            was_terminated: false,
            _interrupt: signal(SignalKind::interrupt())?,
        })
    }

    /// Waits for the agent's exit status. A signal is passed on to the agent, which is killed if
    /// it does not end in time.
    async fn wait_for_agent(&mut self, agent: u32, pane: Pane) -> Result<i32> {
        let on_suspend = move || drop(pane.suspend_clients());
        let mut ended = tokio::task::spawn_blocking(move || child::wait(agent, on_suspend));
        loop {
            let received = tokio::select! {
                code = &mut ended => return code?,
                _ = self.hangup.recv() => Signal::HUP,
                _ = self.terminate.recv() => Signal::TERM,
            };
            self.was_terminated |= received == Signal::TERM;
            child::signal(agent, received);
            if let Ok(code) = tokio::time::timeout(EXIT_TIMEOUT, &mut ended).await {
                return code?;
            }
            child::signal(agent, Signal::KILL);
        }
    }
}

/// An agent clears the screen as it starts, so the launch's warnings get a pane of their own. That
/// pane closes when `file` is removed, or when the supervisor ends.
fn show_warnings(pane: &Pane, file: &Path, warnings: &[String]) -> Result<()> {
    if warnings.is_empty() {
        return Ok(());
    }
    let text = text::printable(&warnings.join("\n"));
    write_private(file, text.as_bytes())?;
    let size = rustix::termios::tcgetwinsize(std::io::stdin())?;
    let columns = usize::from(size.ws_col.max(1));
    let rows_needed: usize = text
        .lines()
        .map(|line| line.chars().count() / columns + 1)
        .sum();
    let rows = rows_needed.min(usize::from(size.ws_row) / 3).max(1);
    let script = r#"cat "$0"; while [ -e "$0" ] && kill -0 "$1" 2>/dev/null; do sleep 1; done"#;
    let supervisor = std::process::id().to_string();
    pane.open_above(
        rows,
        &[
            "/bin/sh",
            "-c",
            script,
            &file.to_string_lossy(),
            &supervisor,
        ],
    )
}

/// What the agent left in the pane. tmux may not have read all of it yet, so the pane is captured
/// until two captures agree.
fn last_output(pane: &Pane) -> String {
    let mut output = String::new();
    for _ in 0..10 {
        std::thread::sleep(Duration::from_millis(10));
        let captured = pane.text().unwrap_or_default();
        if captured == output {
            break;
        }
        output = captured;
    }
    let lines: Vec<&str> = output.lines().map(str::trim_end).collect();
    let output = lines.join("\n");
    let output = output.trim_matches('\n');
    let start = output.ceil_char_boundary(output.len().saturating_sub(MAX_OUTPUT_BYTES));
    output[start..].to_owned()
}
