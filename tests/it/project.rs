//! A project with a few docs, a fake agent to run in it, and hooks to call by hand.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::{CTXSUP, Sandbox, finish, until};

pub const MIGRATE: &str = "add a database migration for the orders table";
pub const RELEASE: &str = "write the release notes and tag the release";
pub const DB_DOC: &str = "docs/database-migrations.md";
pub const RELEASE_DOC: &str = "docs/release-notes.md";
pub const DB_TEXT: &str = "# Database migrations\n\nEvery database migration needs a rollback. Never edit a merged migration.\n";

pub fn project() -> Sandbox {
    assert!(
        crate::sandbox::tmux().is_some(),
        "these tests need tmux 3.2a or later: `apt install tmux`, `brew install tmux`"
    );
    let sandbox = Sandbox::new();
    // Most tests ask whether a prompt got anything at all, which the map would blur.
    sandbox.write(".ctxsup/config.toml", "[injection]\nmap_tokens = 0\n");
    sandbox.write(DB_DOC, DB_TEXT);
    sandbox.write(
        RELEASE_DOC,
        "# Release notes\n\nWrite release notes in the past tense, then tag the release.\n",
    );
    sandbox.write(
        "docs/icons.md",
        "# Icons\n\nDraw every icon on a grid of sixteen pixels.\n",
    );
    for agent in ["claude", "gemini", "codex"] {
        let file = sandbox.write(&format!("~/bin/{agent}"), include_str!("fixtures/agent.sh"));
        std::fs::set_permissions(file, PermissionsExt::from_mode(0o755)).unwrap();
    }
    sandbox
}

/// The context in a hook's output; empty if it printed nothing.
pub fn context(stdout: &str) -> String {
    if stdout.is_empty() {
        return String::new();
    }
    let reply: Value = serde_json::from_str(stdout).unwrap();
    reply["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap()
        .to_owned()
}

/// The paths that head the docs in a context.
pub fn docs(context: &str) -> Vec<&str> {
    context
        .lines()
        .filter_map(|line| line.strip_prefix("=== ")?.split(' ').next())
        .collect()
}

/// One conversation's hooks, called as a CLI would call them.
pub struct Hooks<'a> {
    pub sandbox: &'a Sandbox,
    pub agent: &'static str,
    pub conversation: String,
    pub turn: u32,
    pub flags: Vec<&'static str>,
    pub env: Vec<(String, String)>,
}

impl<'a> Hooks<'a> {
    pub fn new(sandbox: &'a Sandbox, agent: &'static str) -> Self {
        Self {
            sandbox,
            agent,
            conversation: "first".into(),
            turn: 0,
            flags: Vec::new(),
            env: Vec::new(),
        }
    }

    pub fn command(&self) -> Command {
        let mut command = self.sandbox.command(CTXSUP);
        command
            .args(["hook", self.agent])
            .args(&self.flags)
            .envs(self.env.clone());
        command
    }

    pub fn payload(&self, name: &str, mut fields: Value) -> Vec<u8> {
        fields["hook_event_name"] = name.into();
        fields["session_id"] = self.conversation.clone().into();
        fields["cwd"] = json!(self.sandbox.project);
        fields["transcript_path"] = json!(self.sandbox.path("~/transcript.jsonl"));
        fields["prompt_id"] = self.turn.to_string().into();
        fields.to_string().into_bytes()
    }

    pub fn next_prompt(&mut self, prompt: &str) -> Vec<u8> {
        self.turn += 1;
        let event = match self.agent {
            "gemini" => "BeforeAgent",
            _ => "UserPromptSubmit",
        };
        self.payload(event, json!({ "prompt": prompt }))
    }

    pub fn call(&self, payload: &[u8]) -> String {
        let outcome = finish(&mut self.command(), payload);
        assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
        context(&outcome.stdout)
    }

    pub fn event(&self, name: &str, fields: Value) {
        assert_eq!(self.call(&self.payload(name, fields)), "");
    }

    pub fn prompt(&mut self, prompt: &str) -> String {
        let payload = self.next_prompt(prompt);
        self.call(&payload)
    }

    /// The contexts that `count` hooks give when started together, each with its payload.
    pub fn at_once(&self, count: usize, payload: impl Fn(usize) -> Vec<u8> + Sync) -> Vec<String> {
        std::thread::scope(|scope| {
            let payload = &payload;
            let calls: Vec<_> = (0..count)
                .map(|at| scope.spawn(move || self.call(&payload(at))))
                .collect();
            calls.into_iter().map(|call| call.join().unwrap()).collect()
        })
    }
}

pub fn log(sandbox: &Sandbox) -> String {
    std::fs::read_to_string(sandbox.path("~/.local/state/ctxsup/ctxsup.log")).unwrap_or_default()
}

/// A detached session of the fake agent.
pub struct Running<'a> {
    pub sandbox: &'a Sandbox,
    pub id: String,
}

impl<'a> Running<'a> {
    pub fn start(sandbox: &'a Sandbox, agent: &str, flags: &[&str]) -> Self {
        let running = Self {
            sandbox,
            id: sandbox
                .ok(&[&["run", agent, "-d"], flags].concat())
                .trim()
                .into(),
        };
        running.await_status("idle");
        running
    }

    pub fn info(&self) -> Value {
        self.sandbox.json(&["sessions", &self.id])
    }

    #[track_caller]
    pub fn await_status(&self, status: &str) {
        until(&format!("the session is {status}"), || {
            (self.info()["status"] == status).then_some(())
        });
    }

    /// Runs a tmux command on the session's pane.
    pub fn tmux(&self, command: &str, args: &[&str]) -> String {
        let place = self.info()["tmux"].clone();
        let mut tmux = self.sandbox.command("tmux");
        tmux.args([
            "-u",
            "-S",
            place["socket"].as_str().unwrap(),
            command,
            "-t",
            place["pane"].as_str().unwrap(),
        ]);
        finish(tmux.args(args), b"").stdout
    }

    pub fn type_line(&self, line: &str) {
        self.tmux("send-keys", &["-l", &format!("{line}\r")]);
    }

    /// Waits until the fake agent has written the file `name`, and returns its text.
    #[track_caller]
    pub fn noted(&self, name: &str) -> String {
        let file = self.sandbox.path(&format!("~/out/{}/{name}", self.id));
        let read = || {
            std::fs::read(&file)
                .ok()
                .filter(|bytes| !bytes.is_empty() || name.starts_with("reply"))
        };
        String::from_utf8_lossy(&until(&format!("the agent writes {name}"), read)).into_owned()
    }

    /// Types a prompt, and returns the context that the agent got for it.
    #[track_caller]
    pub fn prompt(&self, prompt: &str) -> String {
        let mut replies = 0;
        for file in std::fs::read_dir(self.sandbox.path(&format!("~/out/{}", self.id))).unwrap() {
            let name = file.unwrap().file_name();
            if name.to_string_lossy().starts_with("reply") {
                replies += 1;
            }
        }
        self.type_line(prompt);
        context(&self.noted(&format!("reply.{}", replies + 1)))
    }

    pub fn args(&self) -> Vec<String> {
        self.noted("args")
            .split_terminator('\0')
            .map(str::to_owned)
            .collect()
    }

    pub fn env(&self) -> Vec<(String, String)> {
        let env = self.noted("env");
        env.split_terminator('\0')
            .filter_map(|pair| pair.split_once('='))
            .map(|(a, b)| (a.into(), b.into()))
            .collect()
    }

    /// Hooks that run in the agent's environment.
    pub fn hooks(&self, agent: &'static str) -> Hooks<'a> {
        Hooks {
            env: self.env(),
            ..Hooks::new(self.sandbox, agent)
        }
    }

    /// Signals the agent (0) or its parent, the supervisor (1).
    pub fn signal(&self, which: usize, signal: i32) {
        let pid = self
            .noted("pids")
            .split_whitespace()
            .nth(which)
            .unwrap()
            .parse()
            .unwrap();
        assert_eq!(unsafe { libc::kill(pid, signal) }, 0);
    }
}

/// The user's terminal: a shell in a tmux server of its own. With `inside`, ctxsup can see that it
/// runs in tmux; without, the shell looks like a plain terminal.
pub struct Terminal<'a>(&'a Sandbox);

impl<'a> Terminal<'a> {
    /// For a user who has answered the first launch's question.
    pub fn open(sandbox: &'a Sandbox, inside: bool) -> Self {
        let config = "~/.config/ctxsup/config.toml";
        let settings = std::fs::read_to_string(sandbox.path(config)).unwrap_or_default();
        sandbox.write(config, settings + "\n[selector]\nkind = 'local'\n");
        Self::of_new_user(sandbox, inside)
    }

    pub fn of_new_user(sandbox: &'a Sandbox, inside: bool) -> Self {
        std::os::unix::fs::symlink(CTXSUP, sandbox.path("~/bin/ctxsup")).unwrap();
        let terminal = Self(sandbox);
        let env = if inside {
            "env"
        } else {
            "env -u TMUX -u TMUX_PANE"
        };
        let shell = format!("{env} PS1='ready$ ' bash --norc");
        terminal.tmux(&[
            "-f",
            "/dev/null",
            "new-session",
            "-d",
            "-x",
            "100",
            "-y",
            "30",
            &shell,
        ]);
        terminal.shows("ready$");
        terminal
    }

    pub fn tmux(&self, args: &[&str]) -> String {
        finish(
            self.0.command("tmux").args(["-u", "-L", "user"]).args(args),
            b"",
        )
        .stdout
    }

    pub fn type_line(&self, line: &str) {
        self.tmux(&["send-keys", "-l", &format!("{line}\r")]);
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        until(&format!("the terminal shows {text}"), || {
            Some(self.tmux(&["capture-pane", "-pJ"])).filter(|s| s.contains(text))
        })
    }

    /// The newest session, once it has started.
    pub fn session(&self) -> Running<'a> {
        let id = until("a session is listed", || {
            Some(self.0.json(&["sessions"])[0]["id"].as_str()?.to_owned())
        });
        let running = Running {
            sandbox: self.0,
            id,
        };
        running.await_status("idle");
        running
    }
}
