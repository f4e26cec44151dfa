//! A scratch home with a repository in it, and a stand-in agent to supervise.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::timing::{Run, time};

/// The stand-in agent. It writes its supervisor's socket to the FIFO `~/started`, and then waits.
const AGENT: &str = "#!/bin/sh\necho \"$CTXSUP_SOCKET\" > \"$HOME/started\"\nexec cat\n";
const GIT_CONFIG: &str = "[user]\nname = bench\nemail = bench@example.com\n[gc]\nauto = 0\n";
/// A supervisor loads the project while a real agent starts and its user types.
const AGENT_START: Duration = Duration::from_secs(3);

pub struct Stage {
    binary: PathBuf,
    home: tempfile::TempDir,
    socket: Option<String>,
}

impl Stage {
    pub fn new(binary: &Path) -> Self {
        let stage = Self {
            binary: binary.to_owned(),
            home: tempfile::tempdir().unwrap(),
            socket: None,
        };
        fs::create_dir(stage.path("project")).unwrap();
        stage.write(".gitconfig", GIT_CONFIG);
        let agent = stage.write("bin/claude", AGENT);
        fs::set_permissions(agent, PermissionsExt::from_mode(0o755)).unwrap();
        time(Command::new("mkfifo").arg(stage.path("started")), "");
        stage
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.home.path().join(path)
    }

    pub fn write(&self, path: &str, text: &str) -> PathBuf {
        let file = self.path(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, text).unwrap();
        file
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let path = format!(
            "{}:{}",
            self.path("bin").display(),
            std::env::var("PATH").unwrap()
        );
        command
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.path(""))
            .env("TMUX_TMPDIR", self.path(""))
            .current_dir(self.path("project"));
        if let Some(socket) = &self.socket {
            command.env("CTXSUP_SOCKET", socket);
        }
        command
    }

    pub fn ctxsup(&self, args: &[&str]) -> Command {
        let mut command = self.command(&self.binary);
        command.args(args);
        command
    }

    pub fn commit(&self) {
        let script = "git init --quiet && git add . && git commit --quiet --message start";
        time(self.command("sh").args(["-c", script]), "");
    }

    pub fn supervise(&mut self) {
        time(&mut self.ctxsup(&["run", "claude", "-d"]), "");
        let socket = fs::read_to_string(self.path("started")).unwrap();
        self.socket = Some(socket.trim().to_owned());
        self.hook("SessionStart", "warm", json!({"source": "startup"}));
        std::thread::sleep(AGENT_START);
    }

    pub fn hook(&self, event: &str, conversation: &str, mut fields: Value) -> Run {
        fields["hook_event_name"] = event.into();
        fields["session_id"] = conversation.into();
        fields["cwd"] = json!(self.path("project"));
        fields["transcript_path"] = json!(self.path(&format!("{conversation}.jsonl")));
        time(&mut self.ctxsup(&["hook", "claude"]), &fields.to_string())
    }

    /// The peak resident memory of a prompt's hook. GNU `time` measures it, because a child of this
    /// large process would be charged with our memory.
    pub fn peak_megabytes(&self, prompt: &str) -> f64 {
        let payload =
            json!({"hook_event_name": "UserPromptSubmit", "session_id": "peak", "prompt": prompt});
        let report = self.path("peak");
        let mut timed = self.command("/usr/bin/time");
        timed.args(["-f", "%M", "-o"]).arg(&report);
        timed.arg(&self.binary).args(["hook", "claude"]);
        time(&mut timed, &payload.to_string());
        let kilobytes: f64 = fs::read_to_string(report).unwrap().trim().parse().unwrap();
        kilobytes / 1024.0
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        // There is no server unless the stage was supervised.
        let _ = self
            .command("tmux")
            .args(["-L", "ctxsup", "kill-server"])
            .output();
    }
}
