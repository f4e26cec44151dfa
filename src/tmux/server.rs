//! A tmux server, either ctxsup's own or the user's, and sending commands to it.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use tmux_interface::{ListPanes, TmuxCommand};

use super::command::{program, raw, run_client};
use crate::paths::Paths;

/// The socket name of ctxsup's own server.
const OWN_SOCKET_NAME: &str = "ctxsup";

/// Parts of the messages with which tmux says that a server is gone, or has no session left.
const SERVER_GONE_MESSAGES: [&str; 6] = [
    "no server running",
    "No such file",
    "server exited",
    "lost server",
    "no current target",
    "refused",
];

/// A pane whose program still runs.
pub struct LivePane {
    pub id: String,
    pub pid: u32,
}

#[derive(Clone, Debug)]
pub struct Server {
    pub(super) program: PathBuf,
    /// `None` for our own server, wherever tmux keeps its socket.
    pub(super) socket: Option<String>,
}

impl Server {
    pub fn at(paths: &Paths, socket: &str) -> Result<Self> {
        Ok(Self {
            program: program(paths)?,
            socket: Some(socket.to_owned()),
        })
    }

    /// The server that the caller's terminal is a pane of.
    pub fn around(paths: &Paths) -> Option<Self> {
        // The variable is `socket,pid,session`, and the socket's path may hold commas.
        Self::at(paths, paths.var("TMUX")?.rsplitn(3, ',').last()?).ok()
    }

    pub fn is_own(&self) -> bool {
        self.socket
            .as_deref()
            .is_none_or(|socket| socket.rsplit('/').next() == Some(OWN_SOCKET_NAME))
    }

    /// Lists the server's live panes. A server that is gone has none.
    pub fn live_panes(&self) -> Result<Vec<LivePane>> {
        let list = ListPanes::new()
            .all()
            .format("#{pane_id} #{pane_pid} #{pane_dead}")
            .build();
        let output = self.command(&[list]).output().context("cannot run tmux")?;
        let message = String::from_utf8_lossy(&output.stderr);
        let is_gone = SERVER_GONE_MESSAGES
            .iter()
            .any(|part| message.contains(part));
        if !output.status.success() && !is_gone {
            bail!("tmux: {}", message.trim());
        }
        let mut panes = Vec::new();
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            let fields: Vec<&str> = line.split(' ').collect();
            if let [id, pid, "0"] = fields[..]
                && let Ok(pid) = pid.parse()
            {
                panes.push(LivePane {
                    id: id.to_owned(),
                    pid,
                });
            }
        }
        Ok(panes)
    }

    /// The value of a server option.
    pub fn option(&self, name: &str) -> Result<String> {
        Ok(self
            .run(&[raw(&["show-options", "-sv", name])])?
            .trim()
            .to_owned())
    }

    pub(super) fn command(&self, commands: &[TmuxCommand]) -> Command {
        // Without -u, tmux turns what is not ASCII into `_` under a C locale.
        let tmux = tmux_interface::Tmux::new().force_utf8();
        let tmux = match &self.socket {
            Some(socket) => tmux.socket_path(socket),
            // Our server reads no config of the user's; `start` sets it up.
            None => tmux.socket_name(OWN_SOCKET_NAME).file("/dev/null"),
        };
        let mut command = Command::new(&self.program);
        command.stdin(Stdio::null());
        // The first word is the program's name, and we have its full path.
        for word in tmux.build().to_vec().iter().skip(1) {
            command.arg(&**word);
        }
        for (position, next) in commands.iter().enumerate() {
            if position > 0 {
                command.arg(";");
            }
            for word in next.to_vec() {
                // tmux takes a `;` at the end of any word for the end of the command.
                match word.strip_suffix(';') {
                    Some(rest) => command.arg(format!("{rest}\\;")),
                    None => command.arg(&*word),
                };
            }
        }
        command
    }

    pub(super) fn run(&self, commands: &[TmuxCommand]) -> Result<String> {
        run_client(self.command(commands), None)
    }
}
