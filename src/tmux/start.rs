//! Opening a pane: a window on the server that the user is in, or else a session on our own.

use anyhow::{Context, Result};
use tmux_interface::{NewSession, NewWindow, TmuxCommand};

use super::{Server, check_version, finish, literal, program, raw};
use crate::paths::Paths;

pub struct Opening<'a> {
    pub session: &'a str,
    pub name: &'a str,
    /// At least two words, so that tmux runs it without a shell.
    pub command: &'a [&'a str],
    pub detached: bool,
    /// Columns and rows of the terminal that will attach.
    pub size: (u16, u16),
}

pub struct Opened {
    pub socket: String,
    pub pane: String,
    pub pid: u32,
}

const REPORT: &str = "#{pane_id} #{pane_pid} #{socket_path}";

/// What makes an agent feel native. Several of these are server-wide, which is why we have a server of our own.
const OPTIONS: [[&str; 3]; 19] = [
    ["-s", "escape-time", "10"],
    ["-s", "focus-events", "on"],
    // With `on`, Shift+Enter is dropped for a program that asks for it in kitty's way.
    ["-s", "extended-keys", "always"],
    ["-s", "terminal-features[90]", "*:RGB:extkeys:clipboard"],
    ["-s", "set-clipboard", "on"],
    ["-g", "history-limit", "50000"],
    ["-g", "mouse", "on"],
    ["-g", "allow-passthrough", "on"],
    ["-g", "set-titles", "on"],
    ["-g", "set-titles-string", "#{pane_title}"],
    // The agents use Ctrl-B.
    ["-g", "prefix", "C-\\"],
    ["-g", "status-style", "bg=default,fg=colour245"],
    ["-g", "status-left", " #{@ctxsup_name} · #{@ctxsup_status}"],
    ["-g", "status-left-length", "80"],
    [
        "-g",
        "status-right",
        "#[fg=yellow,bold]#{S:#{?#{==:#{@ctxsup_status},waiting},#{@ctxsup_name} is waiting  ,}}#[default]#{prefix} d: detach ",
    ],
    ["-g", "status-right-length", "120"],
    ["-g", "status-interval", "0"],
    ["-g", "window-status-format", ""],
    ["-g", "window-status-current-format", ""],
];

/// What our server gets of the environment. It outlives the caller, and shows its variables to any client.
const SERVER_ENV: [&str; 10] = [
    "HOME",
    "PATH",
    "SHELL",
    "TERM",
    "TERMINFO",
    "TMUX_TMPDIR",
    "USER",
    "LANG",
    "LC_ALL",
    "LD_LIBRARY_PATH",
];

pub fn open(paths: &Paths, opening: &Opening) -> Result<Opened> {
    // An agent that starts another is inside our own server, and the variable can outlive its server.
    let theirs = Server::around(paths).filter(|server| !server.is_own());
    let home = theirs.and_then(|server| Some((tmux_session(&server, paths)?, server)));
    let report = match home {
        Some((session, server)) => new_window(&server, &session, opening)?,
        // A server whose last session has just ended turns a client away.
        None => new_session(paths, opening)
            .or_else(|_| check_version(paths).and_then(|_| new_session(paths, opening)))?,
    };
    let read = || {
        let mut words = report.trim_end_matches('\n').splitn(3, ' ');
        Some(Opened {
            pane: words.next()?.into(),
            pid: words.next()?.parse().ok()?,
            socket: words.next()?.into(),
        })
    };
    read().with_context(|| format!("tmux did not name the new pane: {report:?}"))
}

/// The id of the tmux session that the caller is in.
fn tmux_session(server: &Server, paths: &Paths) -> Option<String> {
    let target = paths
        .var("TMUX_PANE")
        .into_iter()
        .flat_map(|pane| ["-t", pane]);
    let words: Vec<&str> = ["display-message", "-p"]
        .into_iter()
        .chain(target)
        .chain(["#{session_id}"])
        .collect();
    Some(server.run(&[raw(&words)]).ok()?.trim().to_owned()).filter(|id| id.starts_with('$'))
}

fn with_program<'a>(mut command: TmuxCommand<'a>, opening: &Opening<'a>) -> TmuxCommand<'a> {
    for &word in opening.command {
        command.push_param(word);
    }
    command
}

/// The pane starts in the client's directory. `-c` is avoided, since tmux would expand it as a format.
fn new_window(server: &Server, session: &str, opening: &Opening) -> Result<String> {
    let window = NewWindow::new()
        .target_window(format!("{session}:"))
        .window_name(literal(opening.name));
    let window = if opening.detached {
        window.detached()
    } else {
        window
    };
    let report = server.run(&[with_program(window.print().format(REPORT).build(), opening)])?;
    // With the user's `remain-on-exit`, a dead pane would stay, and tmux 3.3a crashes on a paste into one.
    let pane = report.split(' ').next().unwrap_or_default();
    server.run(&[raw(&[
        "set-option",
        "-p",
        "-t",
        pane,
        "remain-on-exit",
        "off",
    ])])?;
    Ok(report)
}

fn new_session(paths: &Paths, opening: &Opening) -> Result<String> {
    let server = Server {
        program: program(paths)?,
        socket: None,
    };
    let mut commands: Vec<TmuxCommand> = OPTIONS
        .iter()
        .map(|[scope, name, value]| raw(&["set-option", "-q", scope, name, value]))
        .collect();
    commands.push(raw(&["bind-key", "C-\\", "send-prefix"]));
    if let Some(file) = paths
        .config
        .join("tmux.conf")
        .to_str()
        .filter(|file| std::path::Path::new(file).exists())
    {
        commands.push(raw(&["source-file", "-q", file]));
    }
    // One row goes to the status line.
    let (columns, rows) = (opening.size.0.max(20), opening.size.1.max(6) - 1);
    let plain: String = opening
        .name
        .chars()
        .map(|c| if c.is_alphanumeric() { c } else { '-' })
        .collect();
    let session = NewSession::new()
        .detached()
        .session_name(format!("{plain}-{}", opening.session));
    let session = session
        .width(columns.into())
        .height(rows.into())
        .print()
        .format(REPORT);
    commands.push(with_program(session.build(), opening));

    let mut command = server.command(&commands);
    command.env_clear().envs(
        paths
            .env()
            .filter(|(name, _)| SERVER_ENV.iter().any(|kept| name == kept)),
    );
    finish(command, None)
}
