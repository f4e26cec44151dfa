//! The tmux route, with a fake Codex in real tmux.

mod compile;
mod ledger;
mod prompts;
mod terminal;

use std::ops::Deref;

use crate::project::{Running, project};
use crate::sandbox::{Sandbox, finish, until};

fn hookless() -> Sandbox {
    let sandbox = project();
    std::fs::remove_file(sandbox.path("~/bin/codex")).unwrap();
    std::os::unix::fs::symlink(&*compile::FAKE_CODEX, sandbox.path("~/bin/codex")).unwrap();
    sandbox
}

struct Codex<'a>(Running<'a>);

impl<'a> Deref for Codex<'a> {
    type Target = Running<'a>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a> Codex<'a> {
    fn start(sandbox: &'a Sandbox, flags: &[&str]) -> Self {
        Self(Running::start(sandbox, "codex", flags))
    }

    /// Gives the pane these bytes in one piece, whatever mode it is in.
    fn press(&self, keys: &str) {
        let place = self.info()["tmux"].clone();
        let mut tmux = self.sandbox.command("tmux");
        tmux.args([
            "-S",
            place["socket"].as_str().unwrap(),
            "load-buffer",
            "-",
            ";",
            "paste-buffer",
            "-dr",
            "-t",
        ]);
        assert_eq!(
            finish(tmux.arg(place["pane"].as_str().unwrap()), keys.as_bytes()).code,
            0
        );
    }

    /// Presses keys, and waits until the agent has had them all, exactly.
    #[track_caller]
    fn draft(&self, keys: &str) {
        let wanted = self.notes("keys").concat() + keys;
        self.press(keys);
        until("the agent has the keys", || {
            (self.notes("keys").concat() == wanted).then_some(())
        });
    }

    /// Presses keys that submit a prompt, and returns it as the agent got it.
    #[track_caller]
    fn submit(&self, keys: &str) -> String {
        let before = self.notes("prompts").len();
        self.press(keys);
        let prompt = self.nth("prompts", before);
        self.await_status(if prompt.contains("SLOW") {
            "working"
        } else {
            "idle"
        });
        prompt
    }

    #[track_caller]
    fn say(&self, prompt: &str) -> String {
        self.draft(prompt);
        self.submit("\r")
    }

    fn notes(&self, name: &str) -> Vec<String> {
        let noted = std::fs::read_to_string(self.sandbox.path(&format!("~/out/{name}")))
            .unwrap_or_default();
        noted
            .split_inclusive('\0')
            .filter_map(|entry| Some(entry.strip_suffix('\0')?.to_owned()))
            .collect()
    }

    #[track_caller]
    fn nth(&self, name: &str, at: usize) -> String {
        until(&format!("the agent has {} {name}", at + 1), || {
            self.notes(name).get(at).cloned()
        })
    }

    #[track_caller]
    fn await_ledger(&self, paths: &[&str]) {
        until(&format!("the ledger is {paths:?}"), || {
            (self.info()["context_paths"] == serde_json::json!(paths)).then_some(())
        });
    }
}

/// What the user typed, and the docs that came after it.
fn parts(prompt: &str) -> (&str, Vec<&str>) {
    let (typed, block) = prompt.split_once("\n\n[ctxsup:").unwrap_or((prompt, ""));
    (typed, crate::project::docs(block))
}

fn pasted(text: &str) -> String {
    format!("\x1b[200~{text}\x1b[201~")
}
