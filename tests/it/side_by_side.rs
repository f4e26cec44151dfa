//! Several agents side by side: worktrees, diffs, forks, and what `resume` remembers.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::project::*;
use crate::sandbox::{CTXSUP, Sandbox, until};

pub const TREE: &str = ".ctxsup/worktrees/api";
const USER_CONFIG: &str = "~/.config/ctxsup/config.toml";

/// What git prints in a folder of the project. The command must succeed.
pub fn git(sandbox: &Sandbox, folder: &str, line: &str) -> String {
    let words: Vec<&str> = line.split(' ').collect();
    sandbox.git(&[&["-C", folder], &words[..]].concat())
}

pub fn commit(sandbox: &Sandbox, folder: &str, file: &str, content: &str) {
    sandbox.write(&format!("{folder}/{file}"), content);
    git(sandbox, folder, "add -A");
    git(sandbox, folder, "commit -qm work");
}

pub fn repository() -> Sandbox {
    let sandbox = project();
    commit(&sandbox, ".", ".gitignore", ".env\nbuild/\n");
    sandbox
}

pub fn start_in_worktree(sandbox: &Sandbox) -> Running<'_> {
    Running::start(sandbox, "claude", &["--worktree", "api"])
}

fn fork<'a>(parent: &Running<'a>, flags: &[&str]) -> Running<'a> {
    let sandbox = parent.sandbox;
    let id = sandbox.ok(&[&["fork", &parent.id, "-d"], flags].concat());
    let id = id.trim().into();
    let fork = Running { sandbox, id };
    fork.await_status("idle");
    fork
}

#[track_caller]
pub fn assert_refused(sandbox: &Sandbox, args: &[&str], reason: &str) {
    let outcome = sandbox.run(args);
    let is_refused = outcome.code == 1 && outcome.stderr.contains(reason);
    assert!(is_refused, "ctxsup {args:?}: {outcome:#?}");
}

#[track_caller]
fn assert_nothing_is_left(sandbox: &Sandbox) {
    assert_eq!(git(sandbox, ".", "branch"), "* main\n");
    assert_eq!(git(sandbox, ".", "worktree list").lines().count(), 1);
    assert!(!sandbox.path(".ctxsup/worktrees").exists());
    assert_eq!(sandbox.json(&["ls"]), json!([]));
}

#[test]
fn each_cli_works_in_a_worktree_and_forks_into_a_second() {
    for agent in ["claude", "gemini", "codex"] {
        let mut sandbox = repository();
        if agent == "gemini" {
            sandbox.env.insert("FAKE_TRANSCRIPT".into(), "1".into());
        }
        let flags = ["--worktree", "api", "--append-template", "security"];
        let flags = [&flags[..], &["--", "--model", "m"]].concat();
        let parent = Running::start(&sandbox, agent, &flags);
        assert_eq!(parent.info()["cwd"], json!(sandbox.path(TREE)));
        assert_refused(&sandbox, &["fork", &parent.id, "-d"], "no conversation");
        sandbox.ok(&["send", &parent.id, MIGRATE]);
        assert_eq!(sandbox.ok(&["wait", &parent.id]), "idle\n");
        assert_eq!(docs(&context(&parent.noted("reply.1"))), [DB_DOC]);
        sandbox.ok(&["mute", &parent.id, "icons.md"]);
        commit(&sandbox, TREE, "parents.txt", "work\n");

        let child = fork(&parent, &["--worktree", "try/two"]);
        let folder = sandbox.path(".ctxsup/worktrees/try-two");
        assert_eq!(Path::new(child.noted("cwd").trim_end()), folder);
        assert!(folder.join("parents.txt").exists());
        assert!(child.args().ends_with(&["--model".into(), "m".into()]));
        assert!(
            docs(&child.prompt(MIGRATE)).is_empty(),
            "{agent} got a doc again"
        );
        assert_eq!(docs(&child.prompt(RELEASE)), [RELEASE_DOC]);
        assert_eq!(child.info()["muted"], json!(["docs/icons.md"]));
        assert_eq!(child.info()["context_paths"], json!([DB_DOC, RELEASE_DOC]));
        assert_eq!(parent.info()["context_paths"], json!([DB_DOC]));
        let restore = ["run", agent, "--dry-run", "--session-restore"];
        assert_eq!(
            sandbox.json(&[&restore[..], &[&child.id]].concat()),
            sandbox.json(&[&restore[..], &[&parent.id]].concat())
        );

        assert_eq!(git(&sandbox, ".", "status --porcelain"), "");
        git(&sandbox, ".", "merge -q api");
        let stopped = sandbox.run(&["stop", "--all"]).stderr;
        assert_eq!(stopped.matches("`ctxsup resume ").count(), 2);
        sandbox.ok(&["rm", "--ended", "--worktree"]);
        assert_nothing_is_left(&sandbox);
    }
}

#[test]
fn a_fork_without_a_prompt_resumes_by_forking_again() {
    let sandbox = repository();
    let parent = Running::start(&sandbox, "codex", &[]);
    parent.prompt(MIGRATE);
    let child = fork(&parent, &[]);
    sandbox.ok(&["stop", &child.id]);
    assert_eq!(sandbox.ok(&["resume", "-d", &child.id]).trim(), child.id);
    child.await_status("idle");
    assert!(child.args().contains(&"fork".into()));
    assert_eq!(child.prompt(MIGRATE), "");
}

#[test]
fn a_worktree_is_made_ready_once_and_then_reused() {
    let sandbox = repository();
    git(&sandbox, ".", "config filter.upper.clean cat");
    git(&sandbox, ".", "config filter.upper.smudge rev");
    sandbox.write(".gitattributes", "*.big filter=upper\n");
    sandbox.write("data.big", "abc\n");
    commit(&sandbox, ".", ".worktreeinclude", ".env\nnotes.txt\n");
    for file in [".env", "web/.env", "build/out", "notes.txt"] {
        sandbox.write(file, "secret");
    }
    let setup = "['sh', '-c', 'cat .env >>~/setup; echo \"$CTXSUP_BRANCH\" | tee -a ~/setup']";
    sandbox.write(USER_CONFIG, format!("[worktree]\nsetup = {setup}\n"));
    let first = start_in_worktree(&sandbox);
    let tree = sandbox.path(TREE);
    assert!(tree.join("web/.env").exists());
    assert!(!tree.join("build").exists() && !tree.join("notes.txt").exists());
    assert_eq!(sandbox.read(&format!("{TREE}/data.big")), "cba\n");

    let kept = sandbox.run(&["rm", "--force", &first.id]).stderr;
    assert!(kept.contains(TREE) && kept.contains("branch api"), "{kept}");
    assert_eq!(start_in_worktree(&sandbox).info()["cwd"], json!(tree));
    assert_eq!(sandbox.read("~/setup"), "secretapi\n");
}

#[test]
fn diff_shows_commits_edits_and_new_files_and_stages_nothing() {
    let sandbox = repository();
    let running = start_in_worktree(&sandbox);
    commit(&sandbox, TREE, "committed.txt", "one\n");
    commit(&sandbox, ".", "upstream.txt", "theirs\n");
    git(&sandbox, TREE, "merge -q --no-edit main");
    sandbox.write(&format!("{TREE}/{DB_DOC}"), "two\n");
    sandbox.write(&format!("{TREE}/:new *.txt"), "three\n");
    sandbox.write(&format!("{TREE}/.env"), "ignored\n");
    let status = git(&sandbox, TREE, "status --porcelain");
    let diff = sandbox.ok(&["diff", &running.id]);
    let mut added: Vec<&str> = diff.lines().filter(|it| it.starts_with('+')).collect();
    added.retain(|line| !line.starts_with("+++"));
    assert_eq!(added, ["+three", "+one", "+two"]);
    assert_eq!(git(&sandbox, TREE, "status --porcelain"), status);
}

#[test]
fn rm_refuses_whatever_would_lose_work() {
    let sandbox = repository();
    let running = start_in_worktree(&sandbox);
    let forced = ["rm", "--force", "--worktree", &running.id];
    assert_refused(&sandbox, &["rm", "--worktree", &running.id], "is running");

    git(&sandbox, ".", "config status.showUntrackedFiles no");
    sandbox.write(&format!("{TREE}/new.txt"), "new");
    assert_refused(&sandbox, &forced, "uncommitted changes: new.txt");
    git(&sandbox, TREE, "add new.txt");
    assert_refused(&sandbox, &forced, "uncommitted changes: new.txt");
    git(&sandbox, TREE, "commit -qm new");
    sandbox.write(&format!("{TREE}/new.txt"), "edited");
    assert_refused(&sandbox, &forced, "uncommitted changes: new.txt");
    git(&sandbox, TREE, "update-index --assume-unchanged new.txt");
    assert_refused(&sandbox, &forced, "overlook: new.txt");
    git(&sandbox, TREE, "update-index --no-assume-unchanged new.txt");
    git(&sandbox, TREE, "switch -q --detach");
    git(&sandbox, TREE, "commit -qam edited");
    assert_refused(&sandbox, &forced, "on no branch");
    git(&sandbox, TREE, "switch -qC api");
    git(&sandbox, TREE, "worktree lock .");
    assert_refused(&sandbox, &forced, "is locked");
    git(&sandbox, TREE, "worktree unlock .");
    git(&sandbox, TREE, "worktree add -q --detach build/inner");
    assert_refused(&sandbox, &forced, "holds another worktree");
    git(&sandbox, TREE, "worktree remove build/inner");
    let neighbour = start_in_worktree(&sandbox);
    assert_refused(&sandbox, &forced, "api-2 is still running");
    sandbox.ok(&["stop", &neighbour.id]);
    assert_eq!(running.info()["status"], "idle");

    let said = sandbox.run(&forced).stderr;
    assert!(said.contains("kept the branch api"), "{said}");
    assert!(!sandbox.path(TREE).exists());
    assert_eq!(git(&sandbox, ".", "show api:new.txt"), "edited");
    assert_refused(&sandbox, &["resume", "-d", &neighbour.id], "is gone");
    sandbox.ok(&["rm", "--worktree", &neighbour.id]);

    let plain = Running::start(&sandbox, "claude", &[]);
    let forced = ["rm", "--force", "--worktree", &plain.id];
    assert_refused(&sandbox, &forced, "has no worktree");
}

#[test]
fn a_branch_that_was_there_before_is_never_deleted() {
    let sandbox = repository();
    git(&sandbox, ".", "branch api");
    let running = start_in_worktree(&sandbox);
    sandbox.ok(&["rm", "--force", "--worktree", &running.id]);
    git(&sandbox, ".", "branch -d api");
    assert_nothing_is_left(&sandbox);
}

#[test]
fn bad_input_gets_a_clear_error_and_leaves_nothing() {
    let refused = |sandbox: &Sandbox, branch: &str, reason: &str| {
        let flag = format!("--worktree={branch}");
        assert_refused(sandbox, &["run", "claude", "-d", &flag], reason);
    };
    let empty = project();
    fs::remove_dir_all(empty.path(".git")).unwrap();
    refused(&empty, "api", "needs a git repository");
    fs::remove_dir_all(empty.path(".ctxsup")).unwrap();
    git(&empty, "..", "init -q");
    refused(&empty, "api", "needs a git repository");
    git(&empty, ".", "init -q");
    refused(&empty, "api", "has no commit");

    let sandbox = repository();
    for branch in ["", "a b", "a..b", "-f", "HEAD", "@{-1}", "../up", "x.lock"] {
        refused(&sandbox, branch, "not a valid name");
    }
    refused(&sandbox, "main", "already checked out in");
    refused(&sandbox, "main/sub", "refs/heads/main");
    for (setup, reason) in [
        ("['sh', '-c', 'touch half; exit 3']", "setup failed"),
        ("['sh', '-c', 'kill -INT $PPID']", "interrupted"),
        ("['no-such-program']", "no program"),
    ] {
        sandbox.write(USER_CONFIG, format!("[worktree]\nsetup = {setup}\n"));
        refused(&sandbox, "api", reason);
        assert_nothing_is_left(&sandbox);
    }
    sandbox.write(USER_CONFIG, "");
    let bad_launch = "run codex -d --worktree api --via hook -- -c hooks.x=1";
    assert_refused(&sandbox, &Vec::from_iter(bad_launch.split(' ')), "hooks");
    assert_nothing_is_left(&sandbox);

    std::os::unix::fs::symlink(&sandbox.home, sandbox.path(".ctxsup/worktrees")).unwrap();
    refused(&sandbox, "api", "it is a link");
    assert!(!sandbox.path("~/.gitignore").exists());
}

#[test]
fn twenty_sessions_started_at_once_each_get_their_own_worktree() {
    let sandbox = repository();
    // The names differ only in characters that a folder's name leaves out, and are valid shell.
    let branch = |number: usize| format!("$(touch${{IFS}}ran){}", ";".repeat(number));
    std::thread::scope(|scope| {
        for number in 0..20 {
            let (sandbox, branch) = (&sandbox, branch(number));
            scope.spawn(move || sandbox.ok(&["run", "claude", "-d", "--worktree", &branch]));
        }
    });
    let mut branches = Vec::new();
    for session in sandbox.json(&["ls"]).as_array().unwrap() {
        let folder = session["cwd"].as_str().unwrap();
        branches.push(git(&sandbox, folder, "branch --show-current"));
        assert_eq!(git(&sandbox, folder, "status --porcelain"), "");
    }
    branches.sort();
    assert_eq!(
        branches,
        Vec::from_iter((0..20).map(|it| branch(it) + "\n"))
    );
    assert_eq!(git(&sandbox, ".", "status --porcelain"), "");
}

#[test]
fn resume_remembers_the_account_and_options_that_ctxsup_does_not_know() {
    let mut sandbox = project();
    let account = sandbox.path("~/work").display().to_string();
    let account = ("CLAUDE_CONFIG_DIR".to_owned(), account);
    sandbox.env.extend([account.clone()]);
    let flags = ["--append-template", "security", "--", "--novel", "7"];
    let running = Running::start(&sandbox, "claude", &flags);
    running.prompt(MIGRATE);
    let id = running.id;
    sandbox.ok(&["stop", &id]);

    sandbox.env.remove(&account.0);
    let old_help = ("FAKE_HELP".into(), "--append-system-prompt".into());
    sandbox.env.extend([old_help]);
    sandbox.ok(&["resume", "-d", &id]);
    let sandbox = &sandbox;
    let resumed = Running { sandbox, id };
    resumed.await_status("idle");
    assert!(resumed.env().contains(&account));
    assert!(resumed.args().ends_with(&["--novel".into(), "7".into()]));
    assert!(!resumed.args().contains(&"--system-prompt-snapshot".into()));
}

#[test]
#[cfg(target_os = "linux")]
fn a_session_resumes_in_a_folder_whose_name_is_not_utf8() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let sandbox = project();
    let folder = sandbox.home.join(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&folder).unwrap();
    let mut run = sandbox.command(CTXSUP);
    let started =
        crate::sandbox::finish(run.current_dir(&folder).args(["run", "claude", "-d"]), b"");
    sandbox.ok(&["stop", started.stdout.trim()]);
    sandbox.ok(&["resume", "-d", started.stdout.trim()]);
}

#[test]
fn an_append_for_a_reopened_codex_conversation_goes_with_its_next_prompt() {
    let sandbox = project();
    let flags = [
        "--append-system-prompt",
        "Sign with HERON.",
        "--",
        "resume",
        "c1",
    ];
    let running = Running::start(&sandbox, "codex", &flags);
    assert!(running.prompt("thanks").contains("HERON"));
    assert_eq!(running.prompt("thanks again"), "");
}

#[test]
fn hooks_call_the_link_that_an_upgrade_keeps() {
    let sandbox = project();
    let link = sandbox.path("~/bin/ctxsup");
    std::os::unix::fs::symlink(CTXSUP, &link).unwrap();
    let plugin = &Running::start(&sandbox, "claude", &[]).args()[1];
    let hooks = fs::read_to_string(Path::new(plugin).join("hooks/hooks.json")).unwrap();
    assert!(hooks.contains(&format!("{} hook claude", link.display())));
}

#[test]
fn pin_and_mute_take_a_folder_or_a_glob() {
    let sandbox = project();
    let running = Running::start(&sandbox, "claude", &[]);
    sandbox.ok(&["mute", &running.id, "docs/"]);
    assert_eq!(running.prompt(MIGRATE), "");
    sandbox.ok(&["pin", &running.id, "**/release-*"]);
    assert_eq!(docs(&running.prompt("thanks")), [RELEASE_DOC]);
    sandbox.ok(&["mute", &running.id, "docs/*.md", "--undo"]);
    assert_eq!(running.info()["muted"], json!([]));
    assert_eq!(running.info()["pinned"], json!([RELEASE_DOC]));
    assert_refused(&sandbox, &["pin", &running.id, "src/*"], "none of the docs");
}

#[test]
fn attach_without_a_name_takes_the_session_that_needs_the_user() {
    let sandbox = project();
    assert_refused(&sandbox, &["attach"], "no session is running");
    let [_, second, _] = [(); 3].map(|()| Running::start(&sandbox, "claude", &[]));
    assert_refused(&sandbox, &["attach"], "none of the 3");
    second.prompt("thanks from the second one");
    until("its turn is unread", || {
        (second.info()["unread"] == true).then_some(())
    });
    let terminal = Terminal::open(&sandbox, false);
    terminal.type_line("ctxsup attach");
    terminal.shows("the second one");
}

#[test]
fn work_that_git_does_not_show_keeps_a_worktree_and_its_agent() {
    let sandbox = repository();
    commit(&sandbox, ".", ".gitignore", ".env\nbuild/\n*.local.md\n");
    commit(&sandbox, ".", ".worktreeinclude", ".env\n");
    sandbox.write(".env", "PORT=1\n");
    let running = start_in_worktree(&sandbox);
    let remove = ["rm", &running.id, "--force", "--worktree"];
    let inside = |path: &str| format!("{TREE}/{path}");
    sandbox.write(&inside("build/app.js"), "made by a build");

    sandbox.write(&inside(".env"), "PORT=2\n");
    assert_refused(&sandbox, &remove, ".env (ignored)");
    sandbox.write(&inside(".env"), "PORT=1\n");

    let notes = sandbox.write(&inside("plan.local.md"), "findings");
    assert_refused(&sandbox, &remove, "plan.local.md");
    std::fs::remove_file(notes).unwrap();

    git(&sandbox, TREE, "init -q build/sdk");
    commit(&sandbox, &inside("build/sdk"), "patch.py", "x");
    assert_refused(&sandbox, &remove, "commits that no remote has");
    std::fs::remove_dir_all(sandbox.path(&inside("build/sdk"))).unwrap();

    git(&sandbox, TREE, "bisect start");
    assert_refused(&sandbox, &remove, "in the middle of a bisect");
    git(&sandbox, TREE, "bisect reset");

    assert_eq!(running.info()["status"], "idle");
    sandbox.ok(&remove);
    assert_nothing_is_left(&sandbox);
}

#[test]
fn a_half_made_worktree_is_refused() {
    let sandbox = repository();
    Running::start(&sandbox, "claude", &[]);
    git(
        &sandbox,
        ".",
        &format!("worktree add -q --no-checkout {TREE}"),
    );
    assert_refused(
        &sandbox,
        &["run", "claude", "-d", "--worktree", "api"],
        "git was stopped",
    );
}
