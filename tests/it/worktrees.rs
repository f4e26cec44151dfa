//! Which project a session belongs to while its agent moves between folders.

use std::path::Path;

use serde_json::json;

use crate::project::*;
use crate::sandbox::{Sandbox, finish};

const TREE_DOC: &str = "docs/caching.md";
const CACHE: &str = "fix the caching of carrier prices";

/// A repository with a worktree inside it, as Claude makes them, and a nested repository. Only the
/// worktree has [`TREE_DOC`].
fn repository() -> Sandbox {
    let sandbox = project();
    sandbox.commit();
    sandbox.git(&["worktree", "add", "-q", ".claude/worktrees/tree"]);
    sandbox.write(
        &format!(".claude/worktrees/tree/{TREE_DOC}"),
        "# Caching\n\nCaching of carrier prices lasts ten minutes.\n",
    );
    sandbox.write("vendor/lib/README.md", "# A library\n");
    sandbox.git(&["init", "-q", "vendor/lib"]);
    sandbox
}

fn both_ways(test: impl Fn(&Sandbox, &mut Hooks)) {
    let sandbox = repository();
    let mut hooks = Hooks::new(&sandbox, "claude");
    hooks.event("SessionStart", json!({"source": "startup"}));
    test(&sandbox, &mut hooks);

    let sandbox = repository();
    let running = Running::start(&sandbox, "claude", &[]);
    test(&sandbox, &mut running.hooks("claude"));
    assert!(
        running.info()["turns"].as_u64() > Some(0),
        "the hooks did not reach the supervisor"
    );
}

fn call_in(hooks: &Hooks, folder: &Path, payload: &[u8]) -> String {
    let mut payload: serde_json::Value = serde_json::from_slice(payload).unwrap();
    payload["cwd"] = json!(folder);
    let mut command = hooks.command();
    context(&finish(command.current_dir(folder), payload.to_string().as_bytes()).stdout)
}

fn prompt_in(hooks: &mut Hooks, folder: &Path, prompt: &str) -> String {
    let payload = hooks.next_prompt(prompt);
    call_in(hooks, folder, &payload)
}

#[test]
fn a_session_follows_its_agent_into_a_worktree_and_back() {
    both_ways(|sandbox, hooks| {
        let tree = sandbox.path(".claude/worktrees/tree");
        assert_eq!(docs(&hooks.prompt(MIGRATE)), [DB_DOC]);
        assert_eq!(docs(&prompt_in(hooks, &tree, CACHE)), [TREE_DOC]);
        assert_eq!(
            prompt_in(hooks, &tree, MIGRATE),
            "",
            "the ledger goes along"
        );
        assert_eq!(sandbox.json(&["sessions", "first"])["cwd"], json!(tree));
        sandbox.ok(&["pin", "first", TREE_DOC]);

        assert_eq!(docs(&hooks.prompt(RELEASE)), [RELEASE_DOC]);
        assert_eq!(
            sandbox.json(&["sessions", "first"])["cwd"],
            json!(sandbox.project)
        );

        let database = sandbox.path("~/.local/state/ctxsup/sessions.db");
        let repositories: String = rusqlite::Connection::open(database)
            .unwrap()
            .query_row(
                "SELECT group_concat(DISTINCT coalesce(repository, 'none')) FROM deliveries",
                [],
                |row| row.get(0),
            )
            .unwrap();
        assert_eq!(Path::new(&repositories), sandbox.path(".git"));
    });
}

#[test]
fn a_session_keeps_its_project_in_a_nested_repository_and_outside_any() {
    both_ways(|sandbox, hooks| {
        let nested = sandbox.path("vendor/lib");
        let context = prompt_in(hooks, &nested, MIGRATE);
        assert_eq!(docs(&context), [DB_DOC]);
        assert!(context.contains(&format!("relative to {}.", sandbox.project.display())));
        assert_eq!(
            docs(&prompt_in(hooks, &sandbox.path("~/tmp"), RELEASE)),
            [RELEASE_DOC]
        );

        hooks.conversation = "second".into();
        let clear = hooks.payload("SessionStart", json!({"source": "clear"}));
        call_in(hooks, &nested, &clear);
        assert_eq!(docs(&prompt_in(hooks, &nested, MIGRATE)), [DB_DOC]);
        assert_eq!(
            sandbox.json(&["sessions", "second"])["cwd"],
            json!(sandbox.project)
        );
    });
}

#[test]
fn a_session_whose_worktree_is_gone_resumes_where_it_started() {
    let sandbox = repository();
    let running = Running::start(&sandbox, "claude", &[]);
    let tree = sandbox.path(".claude/worktrees/tree");
    prompt_in(&mut running.hooks("claude"), &tree, CACHE);
    sandbox.ok(&["stop", &running.id]);
    std::fs::remove_dir_all(tree).unwrap();

    sandbox.ok(&["resume", "-d", &running.id]);
    running.await_status("idle");
    assert_eq!(running.info()["cwd"], json!(sandbox.project));
}

#[test]
fn an_index_that_is_not_committed_lists_the_docs_of_any_worktree() {
    let mut sandbox = project();
    sandbox.commit();
    sandbox.ok(&["index", DB_DOC]);
    let main_checkout = sandbox.project.clone();
    for folder in [".ctxsup/worktrees/inside", "../beside"] {
        sandbox.project = main_checkout.clone();
        sandbox.git(&["worktree", "add", "-q", folder]);
        sandbox.project = sandbox.path(folder).canonicalize().unwrap();
        sandbox.write(DB_DOC, format!("{DB_TEXT}This is {folder}.\n"));
        let mut hooks = Hooks::new(&sandbox, "claude");
        hooks.conversation = folder.into();
        hooks.flags = vec!["--index", ".ctxsup/index.json"];
        assert!(hooks.prompt(MIGRATE).contains(folder));
        assert_eq!(hooks.prompt(RELEASE), "", "the index does not list it");
    }
}
