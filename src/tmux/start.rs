//! Opening a pane: a window on the server that the user is in, or else a session on our own.

use anyhow::{Context, Result, anyhow};
use tmux_interface::{NewSession, NewWindow, TmuxCommand};

use super::command::{check_version, escape_format, program, raw, run_client};
use super::server::Server;
use crate::env::Env;
use crate::notice::Hinted;
use crate::process::TimedOut;

/// The pane to open.
pub struct PaneSpec<'a> {
    /// The id of the ctxsup session that it is for.
    pub session: &'a str,
    pub name: &'a str,
    /// At least two words, so that tmux runs it without a shell.
    pub command: &'a [&'a str],
    pub detached: bool,
    /// The size of the terminal that will attach.
    pub size: PaneSize,
}

pub struct PaneSize {
    pub columns: u16,
    pub rows: u16,
}

pub struct OpenedPane {
    pub socket: String,
    pub pane: String,
    pub pid: u32,
}

/// What tmux is asked to print about the new pane.
const REPORT_FORMAT: &str = "#{pane_id} #{pane_pid} #{socket_path}";

/// The options with which an agent behaves as it does in a plain terminal. Several of them apply to
/// the whole server, which is why ctxsup has a server of its own.
const OPTIONS: [[&str; 3]; 20] = [
    ["-s", "escape-time", "10"],
    ["-s", "focus-events", "on"],
    // With `on`, Shift+Enter is dropped for a program that asks for it in kitty's way.
    ["-s", "extended-keys", "always"],
    // From 3.5 on, the default is xterm's form, in which Codex 0.98 does not know Shift+Enter.
    ["-s", "extended-keys-format", "csi-u"],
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
    [
        "-g",
        "status-left",
        " #{@ctxsup_name} · #{@ctxsup_status}#{?@ctxsup_unread, · unread,}",
    ],
    ["-g", "status-left-length", "80"],
    [
        "-g",
        "status-right",
        "#[fg=yellow,bold]#{S:#{?#{==:#{@ctxsup_status},waiting},#{@ctxsup_name} is waiting  ,}}\
         #[default]#[bold]#{S:#{?@ctxsup_unread,#{@ctxsup_name} is unread  ,}}\
         #[default]#{prefix} d: detach ",
    ],
    ["-g", "status-right-length", "120"],
    ["-g", "status-interval", "0"],
    ["-g", "window-status-format", ""],
    ["-g", "window-status-current-format", ""],
];

/// The only variables that our server gets. It outlives the caller and shows its environment to any
/// client, so it must not hold secrets such as API keys.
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

pub fn open(env: &Env, spec: &PaneSpec) -> Result<OpenedPane> {
    let report = match users_server_and_session(env) {
        Some((server, session)) => new_window(&server, &session, spec)?,
        None => new_session_with_retry(env, spec)?,
    };
    parse_report(&report).with_context(|| format!("tmux did not name the new pane: {report:?}"))
}

fn parse_report(report: &str) -> Option<OpenedPane> {
    let mut words = report.trim_end_matches('\n').splitn(3, ' ');
    Some(OpenedPane {
        pane: words.next()?.into(),
        pid: words.next()?.parse().ok()?,
        socket: words.next()?.into(),
    })
}

/// The user's own tmux server and the id of the session in it, if the caller is inside one.
fn users_server_and_session(env: &Env) -> Option<(Server, String)> {
    let server = Server::around(env)?;
    // When an agent starts another, the caller is inside our server and not the user's.
    if server.is_own() {
        return None;
    }
    let mut words = vec!["display-message", "-p"];
    if let Some(pane) = env.var("TMUX_PANE") {
        words.extend(["-t", pane]);
    }
    words.push("#{session_id}");
    // This fails if $TMUX has outlived its server.
    let session = server.run(&[raw(&words)]).ok()?.trim().to_owned();
    session.starts_with('$').then_some((server, session))
}

/// A server whose last session has just ended turns a client away, so a failure gets a second try,
/// unless tmux turns out to be too old.
fn new_session_with_retry(env: &Env, spec: &PaneSpec) -> Result<String> {
    match new_session(env, spec) {
        Err(error) if !error.is::<TimedOut>() => {}
        outcome => return outcome,
    }
    check_version(env)?;
    new_session(env, spec).map_err(|error| {
        // This is also what an older client says to a server of 3.6 or later.
        if error.to_string().contains("server exited") {
            let hint = "if another version of tmux runs your other sessions, put that one first on PATH, or stop them";
anyhow!(Hinted::new(error.to_string(), hint))
} else {
            error
        }
    })
}

fn with_program<'a>(mut command: TmuxCommand<'a>, spec: &PaneSpec<'a>) -> TmuxCommand<'a> {
    for &word in spec.command {
        command.push_param(word);
    }
    command
}

/// The pane starts in this process's folder. `-c` is avoided, because tmux would expand the
/// folder's name as a format.
fn new_window(server: &Server, session: &str, spec: &PaneSpec) -> Result<String> {
    let window = NewWindow::new()
        .target_window(format!("{session}:"))
        .window_name(escape_format(spec.name));
    let window = if spec.detached {
        window.detached()
    } else {
        window
    };
    let report = server.run(&[with_program(
        window.print().format(REPORT_FORMAT).build(),
        spec,
    )])?;
    // With the user's `remain-on-exit`, a dead pane would stay, and tmux 3.3a crashes on a paste
    // into one.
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

fn new_session(env: &Env, spec: &PaneSpec) -> Result<String> {
    let server = Server::new(program(env)?, None);
    let mut commands: Vec<TmuxCommand> = OPTIONS
        .iter()
        .map(|[scope, name, value]| raw(&["set-option", "-q", scope, name, value]))
        .collect();
    commands.push(raw(&["bind-key", "C-\\", "send-prefix"]));
    let user_config = env.config.join("tmux.conf");
    if user_config.exists()
        && let Some(file) = user_config.to_str()
    {
        commands.push(raw(&["source-file", "-q", file]));
    }
    let columns = spec.size.columns.max(20);
    // One row goes to the status line.
    let rows = spec.size.rows.max(6) - 1;
    // Characters such as `:` and `.` have a meaning in tmux's names.
    let safe_name = spec.name.replace(|c: char| !c.is_alphanumeric(), "-");
    let session = NewSession::new()
        .detached()
        .session_name(format!("{safe_name}-{}", spec.session));
    let session = session
        .width(columns.into())
        .height(rows.into())
        .print()
        .format(REPORT_FORMAT);
    commands.push(with_program(session.build(), spec));

    let mut command = server.command(&commands);
    command.env_clear().envs(
        env.vars()
            .filter(|(name, _)| SERVER_ENV.iter().any(|kept| name == kept)),
    );
    run_client(command, None)
}
