//! A tmux server, either ctxsup's own or the user's, and sending commands to it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use tmux_interface::TmuxCommand;

use super::command::{program, raw, run_client};
use crate::env::Env;
use crate::process;

/// The socket name of ctxsup's own server.
const OWN_SOCKET_NAME: &str = "ctxsup";

#[derive(Clone, Debug)]
pub struct Server {
    program: PathBuf,
    /// `None` for our own server, wherever tmux keeps its socket.
    pub(super) socket: Option<String>,
    /// Found out at the first paste.
    raw_paste_flags: Arc<OnceLock<&'static str>>,
}

impl Server {
    pub(super) fn new(program: PathBuf, socket: Option<String>) -> Self {
        Self {
            program,
            socket,
            raw_paste_flags: Arc::default(),
        }
    }

    /// The server at `socket`, whose process is `process` if that is known.
    pub fn at(env: &Env, socket: &str, process: Option<u32>) -> Result<Self> {
        let installed = program(env);
        let own = process.and_then(|process| outdated_program(process, installed.as_deref().ok()));
        Ok(Self::new(
            own.map_or(installed, Ok)?,
            Some(socket.to_owned()),
        ))
    }

    /// The server that the caller's terminal is a pane of.
    pub fn around(env: &Env) -> Option<Self> {
        // The variable is `socket,pid,session`, and the socket's path may hold commas.
        let mut parts = env.var("TMUX")?.rsplitn(3, ',').skip(1);
        let process = parts.next()?.parse().ok();
        Self::at(env, parts.next()?, process).ok()
    }

    pub fn is_own(&self) -> bool {
        self.socket
            .as_deref()
            .is_none_or(|socket| socket.rsplit('/').next() == Some(OWN_SOCKET_NAME))
    }

    /// The flags with which `paste-buffer` passes bytes on as they are. From 3.7 on, tmux writes an
    /// escape character as the text `^[` unless it gets `-S`, which earlier versions reject.
    pub(super) fn raw_paste_flags(&self) -> Result<&'static str> {
        if let Some(flags) = self.raw_paste_flags.get() {
            return Ok(flags);
        }
        // The usage starts with the switches, as in `[-dprS]`.
        let format = "#{command_list_usage}";
        let usage = self.run(&[raw(&["list-commands", "-F", format, "paste-buffer"])])?;
        let has_flag = usage
            .split(']')
            .next()
            .is_some_and(|switches| switches.contains('S'));
        Ok(self
            .raw_paste_flags
            .get_or_init(|| if has_flag { "-drS" } else { "-dr" }))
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

/// The program that a server's process runs, if tmux has been upgraded or removed since it started.
/// A client of another version may be unable to talk to that server, or to attach to it.
fn outdated_program(server: u32, installed: Option<&Path>) -> Option<PathBuf> {
    let file_id = |file: &Path| file.metadata().ok().map(|meta| (meta.dev(), meta.ino()));
    let running = process::executable(server)?;
    if file_id(&running) == installed.and_then(file_id) {
        return None;
    }
    // The process id may have passed to another program, which must not be run.
    let real_path = running.read_link().unwrap_or_else(|_| running.clone());
    if !real_path
        .file_name()?
        .as_encoded_bytes()
        .starts_with(b"tmux")
    {
        return None;
    }
    // The upgrade may also have removed the libraries that it needs.
    let mut version = Command::new(&running);
    version.arg("-V");
    run_client(version, None).is_ok().then_some(running)
}
