//! The supervisor's life in the pane: take the hand-over, start the agent, serve it, and record its end.

use std::ffi::OsString;
use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::Signal;
use tokio::signal::unix::{SignalKind, signal};

use super::child;
use super::monitor::Monitor;
use super::server::Callbacks;
use super::state::Handle;
use crate::agent::Route;
use crate::config::Config;
use crate::paths::{Paths, write_private};
use crate::relay;
use crate::session::liveness;
use crate::tmux::Pane;
use crate::wire::{self, Handover, Report, SocketFile};
use crate::{logfile, text};

/// The pane's own values of these describe the agent's terminal, and the caller's do not.
const TERMINAL_VARS: [&str; 5] = [
    "TERM",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "TMUX",
    "TMUX_PANE",
];

/// How long an agent has to end by itself once it is told to.
pub const GRACE: Duration = Duration::from_secs(3);

const MAX_OUTPUT: usize = 64 << 10;

/// Must be called while the process has one thread.
pub fn supervise(socket: &Path) -> Result<()> {
    let launcher =
        UnixStream::connect(socket).context("this command is for `ctxsup run` to start")?;
    let handover: Handover = wire::receive(&mut BufReader::new(&launcher))?;
    launcher.set_write_timeout(Some(Duration::from_secs(1)))?;
    // The launcher leaves when the user detaches.
    let report = |report: Report| drop(wire::send(&launcher, &report));
    let served = adopt(&handover).and_then(|paths| {
        logfile::install(&paths);
        logfile::log_panics();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let served = runtime.block_on(serve(&paths, &handover, &report));
        runtime.shutdown_background();
        served
    });
    served.inspect_err(|error| report(Report::Failed(format!("{error:#}"))))
}

/// Takes on the caller's environment and directory in place of the tmux server's.
fn adopt(handover: &Handover) -> Result<Paths> {
    let of_terminal = |name: &OsString| TERMINAL_VARS.iter().any(|kept| name == kept);
    let valid = |name: &OsString| !name.is_empty() && !name.as_encoded_bytes().contains(&b'=');
    for (name, _) in std::env::vars_os().filter(|(name, _)| !of_terminal(name) && valid(name)) {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::remove_var(name) };
    }
    for (name, value) in handover
        .env
        .iter()
        .filter(|(name, _)| !of_terminal(name) && valid(name))
    {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var(name, value) };
    }
    std::env::set_current_dir(&handover.cwd)
        .with_context(|| format!("cannot enter {}", handover.cwd.display()))?;
    Paths::current()
}

async fn serve(paths: &Paths, handover: &Handover, report: &dyn Fn(Report)) -> Result<()> {
    let (agent, session) = (handover.agent, &handover.session);
    let pane = liveness::pane(paths, session)?;
    let (mut hangup, mut terminate) = (
        signal(SignalKind::hangup())?,
        signal(SignalKind::terminate())?,
    );
    let _ctrl_c = signal(SignalKind::interrupt())?;
    let (socket, listener) = SocketFile::bind(paths)?;
    let (changes_in, changes) = mpsc::channel();
    let worker = Handle::start(paths, handover, changes_in)?;
    tokio::spawn(
        Callbacks::new(worker.clone(), agent, handover.route)
            .serve(tokio::net::UnixListener::from_std(listener)?),
    );

    let warnings = paths.session_files(&session.id).join("warnings");
    show_warnings(&pane, &warnings, &handover.warnings)
        .unwrap_or_else(|error| log::warn!("{error:#}"));
    let mut command = Command::new(&handover.argv[0]);
    command
        .args(&handover.argv[1..])
        .env("CTXSUP_SESSION", &session.id)
        .envs(wire::SOCKET_VARS.map(|name| (name, &socket.0)));
    let notify = Config::load(paths).unwrap_or_default().notify;
    let (pid, relay) = match handover.route {
        Route::Hook => (child::spawn(command)?, None),
        Route::Tmux => {
            relay::spawn(command, paths, &pane, &worker).map(|relay| (relay.pid, Some(relay)))?
        }
    };
    report(Report::Started(pid));

    let monitor = Monitor {
        pane: pane.clone(),
        agent,
        session: session.clone(),
        notify,
        worker: worker.clone(),
        warnings,
    };
    std::thread::spawn(move || monitor.run(&changes));
    let suspending = pane.clone();
    let mut ended = tokio::task::spawn_blocking(move || {
        child::wait(pid, || drop(suspending.suspend_clients()))
    });
    let code = loop {
        let passed_on = tokio::select! {
            code = &mut ended => break code??,
            _ = hangup.recv() => Signal::HUP,
            _ = terminate.recv() => Signal::TERM,
        };
        child::signal(pid, passed_on);
        if let Ok(code) = tokio::time::timeout(GRACE, &mut ended).await {
            break code??;
        }
        child::signal(pid, Signal::KILL);
    };

    if let Some(relay) = relay {
        relay.finish();
    }
    let output = last_output(&pane);
    agent.clean_up(paths, &session.id);
    // Only before the first prompt, since a screen can show whole prompts.
    let has_worked = worker.call(|core| core.has_worked()).await.unwrap_or(true);
    if code != 0 && !has_worked && !output.is_empty() {
        write_private(
            &liveness::last_output_file(paths, session),
            output.as_bytes(),
        )
        .unwrap_or_else(|e| log::warn!("{e:#}"));
    }
    let _ = worker.call(move |core| core.end(code)).await;
    report(Report::Exited { code, output });
    Ok(())
}

/// An agent clears the screen as it starts, so the launch's warnings get a pane of their own until the first turn ends.
fn show_warnings(pane: &Pane, file: &Path, warnings: &[String]) -> Result<()> {
    if warnings.is_empty() {
        return Ok(());
    }
    let text = text::printable(&warnings.join("\n"));
    write_private(file, text.as_bytes())?;
    let (rows, columns) =
        rustix::termios::tcgetwinsize(std::io::stdin()).map(|size| (size.ws_row, size.ws_col))?;
    let needed: usize = text
        .lines()
        .map(|line| line.chars().count() / usize::from(columns.max(1)) + 1)
        .sum();
    let script = r#"cat "$0"; while [ -e "$0" ] && kill -0 "$1" 2>/dev/null; do sleep 1; done"#;
    let command = [
        "/bin/sh",
        "-c",
        script,
        &file.to_string_lossy(),
        &std::process::id().to_string(),
    ];
    pane.open_above(needed.min(usize::from(rows) / 3).max(1), &command)
}

/// What the agent left in the pane. tmux may not have read all of it at the first look.
fn last_output(pane: &Pane) -> String {
    let mut output = String::new();
    for _ in 0..10 {
        std::thread::sleep(Duration::from_millis(10));
        let now = pane.text().unwrap_or_default();
        if std::mem::replace(&mut output, now) == output {
            break;
        }
    }
    let output = output
        .lines()
        .map(str::trim_end)
        .collect::<Vec<_>>()
        .join("\n");
    let output = output.trim_matches('\n');
    output[output.ceil_char_boundary(output.len().saturating_sub(MAX_OUTPUT))..].to_owned()
}
