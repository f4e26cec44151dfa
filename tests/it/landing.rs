//! `ctxsup merge`, and worktrees from their making to their end.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use serde_json::json;

use crate::holds::after;
use crate::project::*;
use crate::sandbox::{CTXSUP, Sandbox, finish, until};
use crate::side_by_side::{TREE, assert_refused, commit, git, repository, start_in_worktree};

/// The session `api` has changed one file and added another, and main has moved on.
fn with_work() -> Sandbox {
    let sandbox = repository();
    sandbox.write(
        "~/.gitconfig",
        "[user]\nname = Test\nemail = test@example.com\n",
    );
    commit(&sandbox, ".", "a.py", "x = 1\n");
    start_in_worktree(&sandbox);
    commit(&sandbox, TREE, "a.py", "x = 2\n");
    commit(&sandbox, TREE, "new/b.py", "y = 1\n");
    commit(&sandbox, ".", "c.py", "z = 1\n");
    sandbox
}

fn state(sandbox: &Sandbox) -> Vec<String> {
    let of = |folder| {
        ["status --ignored", "diff HEAD", "log --oneline"].map(|line| git(sandbox, folder, line))
    };
    [of("."), of(TREE)].concat()
}

fn install_hook(sandbox: &Sandbox, name: &str, script: &str) {
    let hook = sandbox.write(
        &format!(".git/hooks/{name}"),
        format!("#!/bin/sh\n{script}\n"),
    );
    std::fs::set_permissions(hook, PermissionsExt::from_mode(0o755)).unwrap();
}

#[track_caller]
fn assert_unchanged_by(sandbox: &Sandbox, flags: &[&str], reason: &str) {
    let before = state(sandbox);
    assert_refused(sandbox, &[&["merge", "api"], flags].concat(), reason);
    assert_eq!(state(sandbox), before);
    assert_ne!(sandbox.json(&["sessions", "api"])["status"], "exited");
}

#[test]
fn a_merge_runs_gits_hooks_keeps_unrelated_changes_and_cleans_up() {
    for (flags, commits) in [(&[][..], "6\n"), (&["--squash"], "4\n")] {
        let sandbox = with_work();
        install_hook(&sandbox, "commit-msg", "echo Hooked >>\"$1\"");
        sandbox.write("c.py", "mine\n");
        sandbox.ok(&[&["merge", "api"], flags].concat());
        assert_eq!(
            [sandbox.read("a.py"), sandbox.read("c.py")],
            ["x = 2\n", "mine\n"]
        );
        assert_eq!(git(&sandbox, ".", "rev-list --count HEAD"), commits);
        assert!(git(&sandbox, ".", "log -1").contains("Hooked"));
        assert_eq!(git(&sandbox, ".", "branch"), "* main\n");
        assert!(!sandbox.path(TREE).exists());
        assert_eq!(sandbox.json(&["sessions", "api"])["interrupted"], false);
    }
}

#[test]
fn a_merge_names_owed_steps_and_reaches_a_base_that_is_not_checked_out() {
    let sandbox = with_work();
    commit(
        &sandbox,
        TREE,
        "CLAUDE.md",
        "Run `cargo fmt` before every commit.\n",
    );
    let running = Running {
        sandbox: &sandbox,
        id: sandbox.json(&["sessions", "api"])["id"]
            .as_str()
            .unwrap()
            .into(),
    };
    let hooks = running.hooks("claude");
    after(&hooks, "echo >> a.py");
    hooks.event("Stop", json!({}));
    running.await_status("idle");
    git(&sandbox, ".", "switch -qc other");
    let outcome = sandbox.run(&["merge", "api", "--keep"]);
    assert!(
        outcome.code == 0
            && outcome
                .stderr
                .contains("`cargo fmt` (CLAUDE.md:1) has not run"),
        "{outcome:?}"
    );
    assert_eq!(
        [git(&sandbox, ".", "show main:a.py"), sandbox.read("a.py")],
        ["x = 2\n", "x = 1\n"]
    );
    assert_eq!(git(&sandbox, ".", "worktree list").lines().count(), 2);
    assert_eq!(
        [&running.info()["merged"], &running.info()["status"]],
        [&json!(true), &json!("idle")]
    );
}

#[test]
fn each_refusal_changes_nothing() {
    let sandbox = with_work();
    for (file, reason) in [
        (
            &*format!("{TREE}/draft.py"),
            "would be left behind: draft.py",
        ),
        (&format!("{TREE}/.env"), "the worktree could not go"),
        ("new/b.py", "would be overwritten: new/b.py"),
        (".git/index.lock", "another git is at work"),
    ] {
        let written = sandbox.write(file, "mine\n");
        assert_unchanged_by(&sandbox, &[], reason);
        std::fs::remove_file(written).unwrap();
    }
    sandbox.write("a.py", "mine\n");
    assert_unchanged_by(&sandbox, &[], "would be overwritten: a.py");
    git(&sandbox, ".", "add a.py");
    assert_unchanged_by(&sandbox, &[], "has staged changes");
    git(&sandbox, ".", "commit -qm mine");
    assert_unchanged_by(
        &sandbox,
        &["--squash"],
        "conflicts with main in a.py\nhint: ctxsup send api 'Merge main",
    );
    git(&sandbox, TREE, "switch -qc aside");
    assert_unchanged_by(&sandbox, &[], "no longer on its branch");
    sandbox.ok(&["send", "api", "keep working"]);
    assert_unchanged_by(&sandbox, &[], "api is at work");
    let plain = Running::start(&sandbox, "claude", &[]);
    assert_refused(&sandbox, &["merge", &plain.id], "has no worktree");
}

#[test]
fn a_merge_that_fails_or_is_killed_leaves_the_checkout_as_it_was() {
    let sandbox = with_work();
    sandbox.write("c.py", "mine\n");
    for flags in [&[][..], &["--squash"]] {
        for script in ["exit 1", "kill -9 $PPID"] {
            install_hook(&sandbox, "commit-msg", script);
            assert_unchanged_by(&sandbox, flags, "nothing was merged");
        }
        install_hook(&sandbox, "commit-msg", "touch ~/in-hook; sleep 5");
        for takes_git_too in [false, true] {
            let before = state(&sandbox);
            let mut command = sandbox.command(CTXSUP);
            let mut merge = command
                .args(["merge", "api"])
                .args(flags)
                .process_group(0)
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            until("the hook runs", || {
                std::fs::remove_file(sandbox.path("~/in-hook")).ok()
            });
            let target = merge.id() as i32 * if takes_git_too { -1 } else { 1 };
            assert_eq!(unsafe { libc::kill(target, libc::SIGKILL) }, 0);
            merge.wait().unwrap();
            until("the file is put back", || {
                (std::fs::read(sandbox.path("a.py")).ok()? == b"x = 1\n"
                    && !sandbox.path(".git/index.lock").exists())
                .then_some(())
            });
            assert_eq!(state(&sandbox), before);
        }
    }
}

#[test]
fn a_branch_that_was_squashed_or_rebased_in_is_merged_even_if_main_changed_its_lines_since() {
    for landing in [
        &["merge --squash api", "commit -qm squashed"][..],
        &["cherry-pick api~ api"],
    ] {
        let sandbox = with_work();
        let standing = || {
            let session = sandbox.json(&["sessions", "api"]);
            json!([
                session["ahead"],
                session["behind"],
                session["merged"],
                session["conflicts"]
            ])
        };
        assert_eq!(standing(), json!([2, 1, false, []]));
        landing
            .iter()
            .for_each(|line| drop(git(&sandbox, ".", line)));
        assert_eq!(standing()[2], true);
        commit(&sandbox, ".", "a.py", "x = 3\n");
        assert_eq!([&standing()[2], &standing()[3]], [&json!(true), &json!([])]);
        sandbox.ok(&["rm", "api", "--force", "--worktree"]);
        assert_eq!(git(&sandbox, ".", "branch"), "* main\n");
    }
}

#[test]
fn a_worktree_without_a_session_can_be_listed_and_removed_and_keeps_its_unmerged_branch() {
    let sandbox = with_work();
    sandbox.ok(&["rm", "api", "--force"]);
    assert!(
        sandbox
            .ok(&["sessions"])
            .contains("the worktree of api has no session")
    );
    let listed = &sandbox.json(&["worktrees"])[0];
    assert_eq!(
        [&listed["branch"], &listed["sessions"], &listed["ahead"]],
        [&json!("api"), &json!([]), &json!(2)]
    );
    sandbox.ok(&["rm", "api", "--worktree"]);
    assert_eq!(sandbox.json(&["worktrees"]), json!([]));
    assert!(git(&sandbox, ".", "branch").contains("api"));
}

#[test]
fn a_new_worktree_has_the_users_subfolder_and_ignored_rules_and_run_says_what_it_lacks() {
    let sandbox = repository();
    commit(&sandbox, ".", ".gitignore", ".cursor/\n");
    commit(&sandbox, ".", "web/app.js", "");
    git(&sandbox, ".", "remote add origin ../elsewhere");
    git(&sandbox, ".", "update-ref refs/remotes/origin/api HEAD");
    commit(&sandbox, ".", "later.txt", "");
    sandbox.write(
        ".cursor/rules/sql.mdc",
        "---\nglobs: '*.sql'\n---\nName each column.\n",
    );
    sandbox.write("AGENTS.md", "Be brief.\n");
    let mut run = sandbox.command(CTXSUP);
    let said = finish(
        run.current_dir(sandbox.path("web"))
            .args(["run", "claude", "-d", "--worktree", "api"]),
        b"",
    )
    .stderr;
    assert!(
        said.contains("origin/api, which lacks 1 of") && said.contains("lacks them: AGENTS.md"),
        "{said}"
    );
    assert_eq!(
        sandbox.json(&["sessions", "api"])["cwd"],
        json!(sandbox.path(TREE).join("web"))
    );
    assert!(sandbox.path(TREE).join(".cursor/rules/sql.mdc").exists());
    sandbox.ok(&["rm", "api", "--force", "--worktree"]);
}
