//! A project with the fake language server, and an agent's steps in it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::project::{Hooks, project};
use crate::sandbox::{Sandbox, until};

/// It is built with rustc, because `cargo install` would install a Cargo binary with the product.
pub static FAKE_SERVER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    std::fs::create_dir_all(folder).unwrap();
    // Another test process may be running an earlier build, so this one is renamed into place.
    let scratch = tempfile::tempdir_in(folder).unwrap();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/lsp/fake_server.rs");
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "-Dwarnings", "--out-dir"]);
    let status = rustc.arg(scratch.path()).arg(source).status().unwrap();
    assert!(status.success());
    let program = folder.join("fake_server");
    std::fs::rename(scratch.path().join("fake_server"), &program).unwrap();
    program
});

/// A project whose `*.py` files go to the fake server in this mode.
pub fn with_server(mode: &str) -> Sandbox {
    let sandbox = project();
    set_command(&sandbox, json!([*FAKE_SERVER, mode]));
    sandbox
}

pub fn set_command(sandbox: &Sandbox, command: Value) {
    let config = format!("[lsp.fake]\ncommand = {command}\nfiles = ['*.py']\n");
    sandbox.write("~/.config/ctxsup/config.toml", config);
}

/// Writes a file that was there well before the turn.
pub fn write_old(sandbox: &Sandbox, path: &str, text: &str) {
    let file = std::fs::File::open(sandbox.write(path, text)).unwrap();
    let earlier = SystemTime::now() - Duration::from_secs(60);
    file.set_modified(earlier).unwrap();
}

pub fn server_log(sandbox: &Sandbox) -> String {
    std::fs::read_to_string(sandbox.path("~/server.log")).unwrap_or_default()
}

/// The folder of each start of the server.
pub fn starts(sandbox: &Sandbox) -> Vec<PathBuf> {
    let log = server_log(sandbox);
    let starts = log.lines().filter_map(|line| line.strip_prefix("start "));
    starts.map(PathBuf::from).collect()
}

#[track_caller]
pub fn await_check(sandbox: &Sandbox, text: &str) {
    let line = format!("checked {}\n", text.replace('\n', "\\n"));
    until(&format!("the server has {line}"), || {
        server_log(sandbox).contains(&line).then_some(())
    });
}

/// The lines of a context that name an error or count the others.
pub fn errors(context: &str) -> Vec<String> {
    let is_error = |line: &&str| line.contains(".py:") || line.ends_with(" more");
    context.lines().filter(is_error).map(Into::into).collect()
}

/// The main agent or one subagent.
pub struct Actor<'a> {
    pub hooks: Hooks<'a>,
    pub subagent: Option<&'static str>,
}

impl<'a> Actor<'a> {
    /// The main agent, after its first prompt.
    pub fn new(mut hooks: Hooks<'a>) -> Self {
        assert_eq!(hooks.prompt("thanks"), "");
        // File times advance in ticks, so an edit at once could seem older than the prompt. No
        // model answers that fast.
        std::thread::sleep(Duration::from_millis(30));
        let subagent = None;
        Self { hooks, subagent }
    }

    /// Reports a tool call on a file, and returns the errors that go with its result.
    pub fn touch(&self, path: &str) -> Vec<String> {
        let file = self.hooks.sandbox.path(path);
        let call = |tool: &str, input: Value| json!({"tool_name": tool, "tool_input": input});
        let patch = format!("*** Begin Patch\n*** Update File: {path}\n*** End Patch\n");
        let (event, mut fields) = match self.hooks.agent {
            "claude" => {
                let calls = [call("Edit", json!({ "file_path": file }))];
                ("PostToolBatch", json!({ "tool_calls": calls }))
            }
            "gemini" => ("AfterTool", call("replace", json!({ "file_path": file }))),
            _ => (
                "PostToolUse",
                call("apply_patch", json!({ "command": patch })),
            ),
        };
        if let Some(subagent) = self.subagent {
            fields["agent_id"] = subagent.into();
        }
        errors(&self.hooks.call(&self.hooks.payload(event, fields)))
    }

    /// A tool call that has nothing to do with any server.
    pub fn step(&self) -> Vec<String> {
        self.touch("notes.txt")
    }

    /// Edits a file, and returns what goes with that call and with those until the server's report
    /// is in. No two texts in a test may be the same.
    #[track_caller]
    pub fn edit(&self, path: &str, text: &str) -> Vec<String> {
        self.hooks.sandbox.write(path, text);
        let mut sent = self.touch(path);
        await_check(self.hooks.sandbox, text);
        sent.extend(self.touch(path));
        sent.extend(self.step());
        sent
    }

    /// Takes steps until errors come, unless `sent` has some already.
    #[track_caller]
    pub fn or_later(&self, sent: Vec<String>) -> Vec<String> {
        if !sent.is_empty() {
            return sent;
        }
        until("errors come", || {
            Some(self.step()).filter(|sent| !sent.is_empty())
        })
    }

    /// An edit that must bring errors.
    #[track_caller]
    pub fn breaks(&self, path: &str, text: &str) -> Vec<String> {
        self.or_later(self.edit(path, text))
    }

    /// A prompt that must bring errors.
    #[track_caller]
    pub fn asks(&mut self, prompt: &str) -> Vec<String> {
        let sent = errors(&self.hooks.prompt(prompt));
        self.or_later(sent)
    }
}
