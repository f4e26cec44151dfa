//! What ships beside the program: completions, the examples in `contrib/`, and the manifests.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::project::{Running, project};
use crate::sandbox::{CTXSUP, Sandbox, finish};

fn shipped(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &str) -> String {
    std::fs::read_to_string(shipped(path)).unwrap()
}

#[test]
fn shells_complete_verbs_agents_and_sessions() {
    let sandbox = project();
    let script = sandbox.write("completions.bash", sandbox.ok(&["completions", "bash"]));
    let complete = |words: &str| {
        let line = format!(
            "source \"$0\"; COMP_WORDS=(ctxsup {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _ctxsup ctxsup \"${{COMP_WORDS[COMP_CWORD]}}\" \"${{COMP_WORDS[COMP_CWORD - 1]}}\"; echo \"${{COMPREPLY[@]}}\""
        );
        finish(
            sandbox.command("bash").arg("-c").arg(line).arg(&script),
            b"",
        )
        .stdout
    };
    assert_eq!(complete("unin"), "uninstall\n");
    assert_eq!(complete("install ge"), "gemini\n");

    std::os::unix::fs::symlink(CTXSUP, sandbox.path("~/bin/ctxsup")).unwrap();
    for name in ["api", "a$(touch ran)"] {
        Running::start(&sandbox, "claude", &["--name", name]);
    }
    assert_eq!(complete("attach a"), "a\\$\\(touch\\ ran\\) api\n");
    assert_eq!(complete("rm --force ap"), "api\n");
    assert_eq!(complete("send api ap"), "\n");
    assert!(!sandbox.path("ran").exists());
    for (shell, wanted) in [("zsh", "name:_ctxsup_sessions'"), ("fish", "session-names")] {
        assert!(sandbox.ok(&["completions", shell]).contains(wanted));
    }
}

#[test]
fn the_example_config_loads_without_a_warning() {
    let example = read("contrib/config.toml").replace("\n#> ", "\n");
    let sandbox = Sandbox::new();
    sandbox.write("~/.config/ctxsup/config.toml", &example);
    let outcome = sandbox.run(&["discover"]);
    assert!(
        outcome.code == 0 && !outcome.stderr.contains("config.toml"),
        "{outcome:?}"
    );
}

/// `cargo install --git` reads every manifest in the repository, and asks for a package's name
/// when more than one of them has a binary.
#[test]
fn the_repository_has_one_binary_to_install() {
    let mut binaries = Vec::new();
    for entry in ignore::WalkBuilder::new(shipped(""))
        .require_git(false)
        .build()
    {
        let file = entry.unwrap().into_path();
        if !file.ends_with("Cargo.toml") {
            continue;
        }
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
        let outcome = finish(cargo.arg("--manifest-path").arg(&file), b"");
        assert_eq!(outcome.code, 0, "{outcome:?}");
        let metadata: Value = serde_json::from_str(&outcome.stdout).unwrap();
        for target in metadata["packages"][0]["targets"].as_array().unwrap() {
            if target["kind"][0] == "bin" {
                binaries.push(target["name"].clone());
            }
        }
    }
    assert_eq!(binaries, ["ctxsup"]);
}

#[test]
fn the_hook_snippets_are_what_install_writes() {
    for (agent, written, snippet) in [
        (
            "claude",
            ".claude/settings.json",
            "contrib/hooks/claude.json",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            "contrib/hooks/gemini.json",
        ),
        ("codex", ".codex/config.toml", "contrib/hooks/codex.toml"),
    ] {
        let sandbox = Sandbox::new();
        std::os::unix::fs::symlink(CTXSUP, sandbox.path("~/bin/ctxsup")).unwrap();
        sandbox.ok(&["install", agent, "--project"]);
        if std::env::var_os("UPDATE").is_some() {
            std::fs::write(shipped(snippet), sandbox.read(written)).unwrap();
        }
        assert_eq!(
            read(snippet),
            sandbox.read(written),
            "run `UPDATE=1 cargo test packaging` to renew {snippet}"
        );
    }
}

#[test]
fn tmux_accepts_the_bindings() {
    let sandbox = Sandbox::new();
    let mut tmux = sandbox.command("tmux");
    tmux.args([
        "-L",
        "bindings",
        "-f",
        "/dev/null",
        "start-server",
        ";",
        "source-file",
    ]);
    let outcome = finish(
        tmux.arg(shipped("contrib/ctxsup.tmux.conf"))
            .args([";", "list-keys", "-T", "ctxsup"]),
        b"",
    );
    assert_eq!((outcome.code, &*outcome.stderr), (0, ""));
    assert_eq!(outcome.stdout.matches("ctxsup run ").count(), 3);
}
