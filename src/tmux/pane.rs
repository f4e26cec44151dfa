//! One pane: reading it, typing into it, labelling it and attaching to it.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use tmux_interface::{
    AttachSession, CapturePane, KillPane, LoadBuffer, SelectPane, SelectWindow, SwitchClient,
};

use super::command::{escape_format, raw, run_client};
use super::server::Server;
use crate::env::Env;
use crate::text;

/// The status with which a tmux client is made to exit when the agent was suspended. A shell
/// reports the same status for Ctrl-Z.
const SUSPENDED: i32 = 148;

#[derive(Clone, Debug)]
pub struct Pane {
    server: Server,
    id: String,
}

/// Why [`Pane::attach`] returned.
pub enum AttachEnd {
    /// The user detached, or the pane closed.
    Left,
    /// The user pressed Ctrl-Z, and expects their shell.
    Suspended,
    /// tmux failed with this message, which is empty if its server was killed.
    Failed(String),
}

impl Server {
    pub fn pane(&self, id: &str) -> Pane {
        Pane {
            server: self.clone(),
            id: id.to_owned(),
        }
    }
}

impl Pane {
    /// What the pane shows now, with its styles and its cursor.
    pub fn screen(&self) -> Result<vt100::Parser> {
        let format = "#{pane_height} #{pane_width} #{cursor_y} #{cursor_x} #{cursor_flag}";
        let capture = CapturePane::new()
            .stdout()
            .escape_sequences()
            .target_pane(&self.id)
            .build();
        let output = self.server.run(&[
            raw(&["display-message", "-p", "-t", &self.id, format]),
            capture,
        ])?;
        let (header, rows) = output.split_once('\n').unwrap_or_default();
        let numbers: Vec<u16> = header
            .split(' ')
            .filter_map(|number| number.parse().ok())
            .collect();
        let [height, width, row, column, cursor_visible] = numbers[..] else {
            anyhow::bail!("the pane {} is gone", self.id)
        };
        let mut parser = vt100::Parser::new(height.max(2).try_into()?, width.max(2).try_into()?, 0);
        // The captured rows are drawn again on a blank screen, and then the cursor is put back.
        for (index, line) in rows.lines().enumerate() {
            parser.process(format!("\x1b[{};1H{line}", index + 1).as_bytes());
        }
        parser.process(format!("\x1b[{};{}H", row + 1, column + 1).as_bytes());
        parser.process(if cursor_visible == 1 {
            b"\x1b[?25h"
        } else {
            b"\x1b[?25l"
        });
        Ok(parser)
    }

    /// The text that the pane shows now.
    pub fn visible_text(&self) -> Result<String> {
        let capture = CapturePane::new().stdout().target_pane(&self.id);
        self.server.run(&[capture.build()])
    }

    /// The pane's text, with the end of its history.
    pub fn text(&self) -> Result<String> {
        self.server.run(&[CapturePane::new()
            .stdout()
            .join()
            .start_line("-2000")
            .target_pane(&self.id)
            .build()])
    }

    /// Gives `text` to the pane's program as a bracketed paste, because typed text could answer a
    /// dialog and a paste cannot. The brackets are added here, since tmux leaves its own out while
    /// the pane is in copy mode.
    pub fn paste(&self, text: &str) -> Result<()> {
        self.write(format!("\x1b[200~{}\x1b[201~", text::printable(text)).as_bytes())
    }

    /// Gives bytes to the pane's program. Unlike `send-keys`, this works in copy mode, and is not
    /// repeated in synchronised panes.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let buffer = format!("ctxsup-{}", text::random_id(8));
        let flags = self.server.raw_paste_flags()?;
        let paste = format!("paste-buffer {flags} -b {buffer} -t {}", self.id);
        let discard = format!("delete-buffer -b {buffer}");
        let commands = [
            LoadBuffer::new().buffer_name(&buffer).path("-").build(),
            // A paste into a dead pane crashes the whole server in tmux 3.3a.
            raw(&[
                "if-shell",
                "-F",
                "-t",
                &self.id,
                "#{pane_dead}",
                &discard,
                &paste,
            ]),
        ];
        let pasted = run_client(self.server.command(&commands), Some(bytes));
        if pasted.is_err() {
            let _ = self.server.run(&[raw(&["delete-buffer", "-b", &buffer])]);
        }
        pasted.map(drop)
    }

    /// Shows a session's status. Our own server has it in the status line, and the user's server in
    /// the window's name.
    pub fn label(&self, name: &str, status: &str, is_unread: bool) -> Result<()> {
        let set = |option: &str, value: &str| {
            raw(&["set-option", "-p", "-t", &self.id, "--", option, value])
        };
        let mark = if is_unread { ",unread" } else { "" };
        let title = format!("{}:{status}{mark}", escape_format(name));
        let rename = raw(&["rename-window", "-t", &self.id, "--", &title]);
        self.server
            .run(&[
                set("@ctxsup_name", &escape_format(name)),
                set("@ctxsup_status", status),
                set("@ctxsup_unread", if is_unread { "1" } else { "0" }),
                rename,
            ])
            .map(drop)
    }

    /// Has tmux send this process SIGURG whenever the user comes to the pane, and returns whether
    /// it will. The user's own server is left alone, since their hooks and options rule there. Any
    /// process that later gets our id ignores that signal.
    pub fn report_visits(&self) -> bool {
        let report = format!(
            "run-shell -b 'kill -URG {} 2>/dev/null || :'",
            std::process::id()
        );
        let hook = raw(&["set-hook", "-p", "-t", &self.id, "pane-focus-in", &report]);
        self.server.is_own() && self.server.run(&[hook]).is_ok()
    }

    /// Whether the pane's server still has any session.
    pub fn has_server(&self) -> bool {
        self.server.run(&[raw(&["has-session"])]).is_ok()
    }

    /// Whether the pane's window is on show in somebody's terminal.
    pub fn is_watched(&self) -> bool {
        let format = "#{window_active_clients}";
        let clients = self
            .server
            .run(&[raw(&["display-message", "-p", "-t", &self.id, format])]);
        clients.is_ok_and(|clients| clients.trim().parse::<u32>().is_ok_and(|count| count > 0))
    }

    /// Opens a pane above this one that runs `command`, and leaves the focus where it is.
    pub fn open_above(&self, rows: usize, command: &[&str]) -> Result<()> {
        let rows = rows.to_string();
        let split = [
            "split-window",
            "-dvbP",
            "-F",
            "#{pane_id}",
            "-l",
            &rows,
            "-t",
            &self.id,
        ];
        let above = self.server.run(&[raw(&[&split, command].concat())])?;
        self.server
            .run(&[raw(&[
                "set-option",
                "-p",
                "-t",
                above.trim(),
                "remain-on-exit",
                "off",
            ])])
            .map(drop)
    }

    /// The terminals of all who are attached to the pane's server, if that is our own.
    pub fn other_terminals(&self) -> Result<Vec<String>> {
        if !self.server.is_own() {
            return Ok(Vec::new());
        }
        Ok(self
            .server
            .run(&[raw(&["list-clients", "-F", "#{client_tty}"])])?
            .lines()
            .map(str::to_owned)
            .collect())
    }

    /// Returns the attached users to their shell, if this is our own server. On the user's server
    /// it does nothing, because they can switch to another window there.
    pub fn suspend_clients(&self) -> Result<()> {
        if self.server.is_own() {
            self.server.run(&[raw(&[
                "detach-client",
                "-s",
                &self.id,
                "-E",
                &format!("exit {SUSPENDED}"),
            ])])?;
        }
        Ok(())
    }

    pub fn kill(&self) -> Result<()> {
        self.server
            .run(&[KillPane::new().target_pane(&self.id).build()])
            .map(drop)
    }

    /// Whether the caller's terminal is a pane of the same server. If so, [`Pane::switch_to`] is
    /// used in place of attaching.
    pub fn is_on_callers_server(&self, env: &Env) -> bool {
        Server::around(env).is_some_and(|around| around.socket == self.server.socket)
    }

    pub fn switch_to(&self) -> Result<()> {
        let window = SelectWindow::new().target_window(&self.id).build();
        self.server
            .run(&[window, SelectPane::new().target_pane(&self.id).build()])?;
        let switched = self
            .server
            .run(&[SwitchClient::new().target_session(&self.id).build()]);
        match switched {
            // A script in a session that nobody is attached to has no client to move.
            Err(error) if !error.to_string().contains("no current client") => Err(error),
            _ => Ok(()),
        }
    }

    /// Shows the pane in the caller's terminal until they detach or it closes.
    pub fn attach(&self) -> Result<AttachEnd> {
        let mut command: Command = self
            .server
            .command(&[AttachSession::new().target_session(&self.id).build()]);
        // From inside another server, tmux would refuse to nest.
        command
            .env_remove("TMUX")
            .stdin(Stdio::inherit())
            .stdout(Stdio::inherit());
        let output = command.output().context("cannot run tmux")?;
        Ok(match output.status.code() {
            Some(0) => AttachEnd::Left,
            Some(SUSPENDED) => AttachEnd::Suspended,
            _ => AttachEnd::Failed(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paste_into_a_dead_pane_leaves_the_server_alive_and_no_buffer_behind() {
        let dir = tempfile::tempdir().unwrap();
        let socket = dir.path().join("socket").display().to_string();
        let server = Server::new("tmux".into(), Some(socket));
        let keep = raw(&["set-option", "-g", "remain-on-exit", "on"]);
        server
            .run(&[
                raw(&["-f", "/dev/null", "new-session", "-d", "env", "true"]),
                keep,
            ])
            .unwrap();
        let is_dead = [raw(&["display-message", "-p", "#{pane_dead}"])];
        for _ in (0..1000).take_while(|_| server.run(&is_dead).unwrap() != "1\n") {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let pasted = server.pane("%0").paste("docs");
        let left = server.run(&[
            raw(&["display-message", "-p", "#{pane_dead}"]),
            raw(&["list-buffers"]),
        ]);
        let _ = server.run(&[raw(&["kill-server"])]);
        assert_eq!((pasted.is_ok(), left.unwrap().as_str()), (true, "1\n"));
    }
}
