//! Everything that ctxsup says to tmux. Targets are always ids, because tmux matches names by prefix.

mod pane;
mod start;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use tmux_interface::{ListPanes, TmuxCommand};

use crate::paths::Paths;
pub use pane::{Pane, SUSPENDED};
pub use start::{Opening, open};

/// The socket name of ctxsup's own server.
const OWN: &str = "ctxsup";

#[derive(Clone, Debug)]
pub struct Server {
    program: PathBuf,
    /// `None` for our own server, wherever tmux keeps its socket.
    socket: Option<String>,
}

pub fn program(paths: &Paths) -> Result<PathBuf> {
    paths.program("tmux").context(
        "tmux is not installed, or not on PATH\nhint: install tmux 3.3a or later (`apt install tmux`, `brew install tmux`)",
    )
}

/// The installed version, such as `tmux 3.3a`, if it is recent enough.
pub fn check_version(paths: &Paths) -> Result<String> {
    let mut command = Command::new(program(paths)?);
    command.arg("-V");
    let version = finish(command, None)?.trim().to_owned();
    let numbers: Vec<u32> = version
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|part| part.parse().ok())
        .collect();
    // A build from source may have no number.
    if numbers.len() >= 2 && numbers[..2] < [3, 3][..] {
        bail!("{version} is too old\nhint: install tmux 3.3a or later");
    }
    Ok(version)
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
            .is_none_or(|socket| socket.rsplit('/').next() == Some(OWN))
    }

    pub fn pane(&self, id: &str) -> Pane {
        Pane {
            server: self.clone(),
            id: id.to_owned(),
        }
    }

    /// Each live pane's id and process. A server that is gone has none.
    pub fn live_panes(&self) -> Result<Vec<(String, u32)>> {
        let list = ListPanes::new()
            .all()
            .format("#{pane_id} #{pane_pid} #{pane_dead}")
            .build();
        let output = self.command(&[list]).output().context("cannot run tmux")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let gone = [
            "no server running",
            "No such file",
            "server exited",
            "lost server",
            "no current target",
            "refused",
        ];
        if !output.status.success() && !gone.iter().any(|words| complaint.contains(words)) {
            bail!("tmux: {}", complaint.trim());
        }
        let listed = String::from_utf8_lossy(&output.stdout);
        let live = listed
            .lines()
            .filter_map(|line| line.strip_suffix(" 0")?.split_once(' '));
        Ok(live
            .filter_map(|(id, pid)| Some((id.to_owned(), pid.parse().ok()?)))
            .collect())
    }

    /// The value of a server option.
    pub fn option(&self, name: &str) -> Result<String> {
        Ok(self
            .run(&[raw(&["show-options", "-sv", name])])?
            .trim()
            .to_owned())
    }

    fn command(&self, commands: &[TmuxCommand]) -> Command {
        // Without -u, tmux turns what is not ASCII into `_` under a C locale.
        let tmux = tmux_interface::Tmux::new().force_utf8();
        let tmux = match &self.socket {
            Some(socket) => tmux.socket_path(socket),
            // Our server reads no config of the user's; `start` sets it up.
            None => tmux.socket_name(OWN).file("/dev/null"),
        };
        let mut command = Command::new(&self.program);
        command
            .args(
                tmux.build()
                    .to_vec()
                    .iter()
                    .skip(1)
                    .map(AsRef::<str>::as_ref),
            )
            .stdin(Stdio::null());
        for (position, next) in commands.iter().enumerate() {
            command.args((position > 0).then_some(";"));
            // tmux takes a `;` at the end of any word for the end of the command.
            command.args(
                next.to_vec()
                    .iter()
                    .map(|word| match word.strip_suffix(';') {
                        Some(rest) => format!("{rest}\\;"),
                        None => word.to_string(),
                    }),
            );
        }
        command
    }

    fn run(&self, commands: &[TmuxCommand]) -> Result<String> {
        finish(self.command(commands), None)
    }
}

/// A command in tmux's own words, where tmux_interface's builder cannot say it.
fn raw<'a>(words: &[&str]) -> TmuxCommand<'a> {
    let mut command = TmuxCommand::new();
    command.name(words[0].to_owned());
    for word in &words[1..] {
        command.push_param((*word).to_owned());
    }
    command
}

fn finish(mut command: Command, input: Option<&[u8]>) -> Result<String> {
    if input.is_some() {
        command.stdin(Stdio::piped());
    }
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot run tmux")?;
    if let (Some(mut stdin), Some(input)) = (child.stdin.take(), input) {
        // If tmux has given up, its own message says why.
        let _ = stdin.write_all(input);
    }
    let output = child.wait_with_output()?;
    if !output.status.success() {
        bail!("tmux: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Text for a place where tmux expands formats, in which `#(...)` would run a command.
fn literal(text: &str) -> String {
    crate::text::one_line(text, 60).replace('#', "##")
}
