//! Docs during a turn: at tool calls, for plans and for subagents, in each CLI's own payloads.

use std::io::Write;

use serde_json::{Value, json};

use crate::project::*;
use crate::sandbox::{Sandbox, finish};

const AGENTS: [&str; 3] = ["claude", "gemini", "codex"];
const PAYMENTS: &str = "docs/payments.md";
const PAYMENTS_TEXT: &str = "---\npaths: [\"src/payments/**\"]\n---\n# Payments\n\nUse cents.\n";
const STANDING: &str = ".cursor/rules/main.mdc";
const STANDING_TEXT: &str = "---\nalwaysApply: true\n---\nNever commit to main.\n";
const CHARGE: &str = "src/payments/charge.py";
const VIEW: &str = "src/ui/view.py";

fn shop() -> Sandbox {
    let sandbox = project();
    sandbox.write(PAYMENTS, PAYMENTS_TEXT);
    sandbox.write(CHARGE, "x = 1\n");
    sandbox.write(VIEW, "x = 1\n");
    sandbox.commit();
    sandbox
}

/// Runs `test` for a lone hook, and for one that reaches a supervisor.
fn both_ways(agent: &'static str, test: impl Fn(&Sandbox, &mut Hooks)) {
    let sandbox = shop();
    test(&sandbox, &mut Hooks::new(&sandbox, agent));
    let sandbox = shop();
    let running = Running::start(&sandbox, agent, &[]);
    test(&sandbox, &mut running.hooks(agent));
    assert_eq!(running.info()["conversation"], "first");
}

/// The payload for a call that has ended. `extra` has more fields for it.
fn call(hooks: &Hooks, tool: &str, input: Value, result: &str, extra: Value) -> Vec<u8> {
    let mut call = json!({"tool_name": tool, "tool_input": input, "tool_response": result});
    let (event, fields) = match hooks.agent {
        "claude" => ("PostToolBatch", json!({ "tool_calls": [call] })),
        "codex" => ("PostToolUse", call),
        _ => {
            call["tool_response"] = json!({ "llmContent": result });
            ("AfterTool", call)
        }
    };
    let mut payload: Value = serde_json::from_slice(&hooks.payload(event, fields)).unwrap();
    for (name, value) in extra.as_object().into_iter().flatten() {
        payload[name] = value.clone();
    }
    payload.to_string().into_bytes()
}

fn reading(hooks: &Hooks, path: &str, result: &str, extra: Value) -> Vec<u8> {
    let (tool, input) = match hooks.agent {
        "claude" => ("Read", json!({"file_path": hooks.sandbox.path(path)})),
        "gemini" => ("read_file", json!({ "file_path": path })),
        _ => ("Bash", json!({"command": format!("sed -n 1,200p {path}")})),
    };
    call(hooks, tool, input, result, extra)
}

fn read(hooks: &Hooks, path: &str) -> String {
    hooks.call(&reading(hooks, path, "x = 1", Value::Null))
}

fn create(hooks: &Hooks, path: &str) -> String {
    let patch = format!("*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n");
    let (tool, input) = match hooks.agent {
        "claude" => ("Write", json!({"file_path": hooks.sandbox.path(path)})),
        "gemini" => ("write_file", json!({ "file_path": path })),
        _ => ("apply_patch", json!({ "command": patch })),
    };
    hooks.call(&call(hooks, tool, input, "done", Value::Null))
}

/// The `hookSpecificOutput` of the reply to an event; null if there is none.
fn output(hooks: &Hooks, event: &str, fields: Value) -> Value {
    let stdout = finish(&mut hooks.command(), &hooks.payload(event, fields)).stdout;
    serde_json::from_str::<Value>(&stdout).unwrap_or_default()["hookSpecificOutput"].take()
}

fn transcribe(sandbox: &Sandbox, file: &str, rows: &[Value]) {
    let file = sandbox.path(file);
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    let opened = std::fs::File::options()
        .append(true)
        .create(true)
        .open(file);
    let mut opened = opened.unwrap();
    for row in rows {
        writeln!(opened, "{row}").unwrap();
    }
}

fn session(sandbox: &Sandbox) -> Value {
    sandbox.json(&["sessions", "first"])
}

#[test]
fn a_touched_file_brings_its_docs_once_and_other_files_bring_nothing() {
    for agent in AGENTS {
        both_ways(agent, |sandbox, hooks| {
            assert_eq!(hooks.prompt("carry on"), "");
            assert_eq!(read(hooks, VIEW), "");
            assert_eq!(create(hooks, "db/database-migrations.sql"), "");
            assert_eq!(docs(&read(hooks, CHARGE)), [PAYMENTS]);
            assert_eq!(create(hooks, "src/payments/new.py"), "");

            sandbox.write(PAYMENTS, PAYMENTS_TEXT.replace("cents", "pennies"));
            assert!(create(hooks, "src/payments/new.py").contains("pennies"));
            let row = &session(sandbox)["injections"][0];
            assert_eq!(
                (&row["trigger"], &row["subagent"]),
                (&json!("tool"), &Value::Null)
            );
            assert_eq!(row["reason"], format!("applies to {CHARGE}"));
            assert_eq!(log(sandbox), "");
        });
    }
}

#[test]
fn twenty_parallel_calls_get_one_copy() {
    both_ways("codex", |_, hooks| {
        assert_eq!(read(hooks, VIEW), "");
        let payload = |n| reading(hooks, &format!("src/payments/{n}.py"), "", Value::Null);
        assert_eq!(docs(&hooks.at_once(20, payload).concat()), [PAYMENTS]);
    });
}

#[test]
fn a_doc_comes_back_after_a_compaction_within_the_turn_and_then_stays() {
    both_ways("codex", |sandbox, hooks| {
        transcribe(
            sandbox,
            "~/transcript.jsonl",
            &[json!({"type": "session_meta", "payload": {}})],
        );
        assert_eq!(docs(&read(hooks, CHARGE)), [PAYMENTS]);
        hooks.event("PostCompact", json!({}));
        let again = read(hooks, CHARGE);
        assert_eq!(docs(&again), [PAYMENTS]);
        let message = json!({"type": "message", "role": "developer", "content": again});
        transcribe(
            sandbox,
            "~/transcript.jsonl",
            &[json!({"type": "response_item", "payload": message})],
        );
        hooks.event("SessionStart", json!({"source": "compact"}));
        hooks.prompt("carry on");
        assert_eq!(read(hooks, CHARGE), "");
    });
}

#[test]
fn a_standing_rule_that_the_prompt_had_no_room_for_arrives_at_the_tool_calls() {
    both_ways("claude", |sandbox, hooks| {
        let part = |n| format!("\n## Part {n}\n\n{}\n", "Keep it so. ".repeat(100));
        sandbox.write(
            STANDING,
            (0..12)
                .map(part)
                .fold(STANDING_TEXT.to_owned(), |all, part| all + &part),
        );
        let (first, second) = (hooks.prompt("carry on"), read(hooks, VIEW));
        assert!(!first.contains("## Part 11") && second.contains("## Part 11"));
        assert!(!second.contains("Never commit"));
        assert_eq!(read(hooks, VIEW), "");
    });
}

#[test]
fn a_doc_that_the_agent_read_whole_is_held_and_one_read_in_part_is_not() {
    for agent in AGENTS {
        both_ways(agent, |sandbox, hooks| {
            let numbered: String = DB_TEXT.lines().map(|line| format!("1\t{line}\n")).collect();
            hooks.call(&reading(hooks, DB_DOC, &numbered, Value::Null));
            hooks.call(&reading(hooks, RELEASE_DOC, "# Release notes", Value::Null));
            assert_eq!(session(sandbox)["opened"], json!([DB_DOC]));
            assert_eq!(session(sandbox)["injections"], json!([]));
            assert_eq!(hooks.prompt(MIGRATE), "");
            assert_eq!(docs(&hooks.prompt(RELEASE)), [RELEASE_DOC]);
        });
    }
}

#[test]
fn gemini_gets_a_doc_with_the_next_result_if_this_one_cannot_take_it_and_again_once_it_shrinks() {
    both_ways("gemini", |sandbox, hooks| {
        assert_eq!(
            hooks.call(&reading(hooks, CHARGE, &"x".repeat(1 << 20), Value::Null)),
            ""
        );
        let failed = json!({"tool_response": {"llmContent": "no", "error": {"type": "missing"}}});
        assert_eq!(hooks.call(&reading(hooks, VIEW, "", failed)), "");
        let context = read(hooks, VIEW);
        assert_eq!(docs(&context), [PAYMENTS]);

        let result = |text: &str| {
            let response = json!({"response": {"output": format!("<hook_context>{text}")}});
            json!({"id": "r", "type": "user", "content": [{ "functionResponse": response }]})
        };
        transcribe(sandbox, "~/transcript.jsonl", &[result(&context)]);
        assert_eq!(read(hooks, CHARGE), "");
        let shrunk = json!({"$patch": {"updates": [result(&context[..60])]}});
        transcribe(sandbox, "~/transcript.jsonl", &[shrunk]);
        assert_eq!(docs(&read(hooks, CHARGE)), [PAYMENTS]);
    });
}

#[test]
fn a_rule_that_claude_loads_by_itself_is_left_to_it() {
    for (agent, expected) in [("claude", 0), ("codex", 1)] {
        let sandbox = shop();
        sandbox.write(
            ".claude/rules/ui.md",
            "---\npaths: [\"src/ui/**\"]\n---\nUse rem units.\n",
        );
        let mut hooks = Hooks::new(&sandbox, agent);
        let sent = hooks.prompt(&format!("restyle {VIEW}")) + &read(&hooks, VIEW);
        assert_eq!(docs(&sent).len(), expected, "{sent}");
    }
}

#[test]
fn an_approved_plan_is_selected_for_and_a_refused_one_is_not() {
    both_ways("claude", |_, hooks| {
        let answer = |result| {
            hooks.call(&call(
                hooks,
                "ExitPlanMode",
                json!({"plan": MIGRATE}),
                result,
                Value::Null,
            ))
        };
        assert_eq!(
            answer("The user doesn't want to proceed with this tool use."),
            ""
        );
        assert_eq!(docs(&answer("User has approved your plan.")), [DB_DOC]);
    });
    both_ways("gemini", |sandbox, hooks| {
        let plan = sandbox.write("~/plans/plan.md", MIGRATE);
        let result = format!(
            "Plan approved.\n\nThe plan is stored at: {}\nFollow it.",
            plan.display()
        );
        let payload = call(hooks, "exit_plan_mode", json!({}), &result, Value::Null);
        assert_eq!(docs(&hooks.call(&payload)), [DB_DOC]);
    });
}

#[test]
fn claudes_subagent_gets_its_tasks_docs_and_its_own_files_docs_once_each() {
    both_ways("claude", |sandbox, hooks| {
        sandbox.write(STANDING, STANDING_TEXT);
        assert_eq!(docs(&read(hooks, CHARGE)), [PAYMENTS, STANDING]);
        let task = format!("{MIGRATE} in {CHARGE} ");
        let input = json!({"prompt": task, "subagent_type": "Explore"});
        let spawn = json!({"tool_name": "Agent", "tool_input": input, "tool_use_id": "t1"});
        assert_eq!(output(hooks, "PreToolUse", spawn), Value::Null);
        let start = hooks.payload("SubagentStart", json!({"agent_id": "a1"}));
        assert_eq!(docs(&hooks.call(&start)), [DB_DOC]);

        let read_as = |id| hooks.call(&reading(hooks, CHARGE, "", json!({ "agent_id": id })));
        assert_eq!(docs(&read_as("a1")), [PAYMENTS]);
        assert_eq!(read_as("a1"), "");
        assert_eq!(docs(&read_as("a2")), [PAYMENTS]);
        let fork = json!({"agent_id": "a3", "agent_type": "fork"});
        assert_eq!(output(hooks, "SubagentStart", fork), Value::Null);

        let session = session(sandbox);
        assert_eq!(session["context_paths"], json!([PAYMENTS, STANDING]));
        let row = &session["injections"][2];
        assert_eq!(
            [&row["path"], &row["trigger"], &row["subagent"]],
            [DB_DOC, "subagent", "a1"]
        );
    });
}

#[test]
fn claudes_subagent_gets_the_sessions_appends_however_long() {
    for repeats in [1, 2000] {
        let sandbox = shop();
        let append = format!("Answer in French.{}", " Oui.".repeat(repeats));
        let running = Running::start(&sandbox, "claude", &["--append-system-prompt", &append]);
        let hooks = running.hooks("claude");
        let spawn = json!({"tool_name": "Agent", "tool_input": {"prompt": "look around"}});
        assert_eq!(output(&hooks, "PreToolUse", spawn), Value::Null);
        let at_start = output(&hooks, "SubagentStart", json!({"agent_id": "a1"})).to_string();
        assert!(at_start.len() < 10_000);
        let call = || hooks.call(&reading(&hooks, VIEW, "", json!({"agent_id": "a1"})));
        assert_eq!((at_start + &call()).matches("Oui.").count(), repeats);
        assert_eq!(call(), "");
    }
}

#[test]
fn subagents_that_start_together_each_get_the_docs_of_their_own_task() {
    both_ways("claude", |sandbox, hooks| {
        for (id, task) in [("a1", MIGRATE), ("a2", RELEASE)] {
            let spawn =
                json!({"tool_name": "Agent", "tool_input": {"prompt": task}, "tool_use_id": id});
            hooks.event("PreToolUse", spawn);
            let row = json!({"type": "user", "uuid": "u", "isSidechain": true, "message": {"content": task}});
            transcribe(
                sandbox,
                &format!("~/transcript/subagents/agent-{id}.jsonl"),
                &[row],
            );
        }
        for (id, doc) in [("a2", RELEASE_DOC), ("a1", DB_DOC)] {
            hooks.event("SubagentStart", json!({ "agent_id": id }));
            assert_eq!(
                docs(&hooks.call(&reading(hooks, VIEW, "", json!({ "agent_id": id })))),
                [doc]
            );
        }
    });
}

#[test]
fn geminis_subagent_is_told_from_its_parent_by_their_transcripts() {
    both_ways("gemini", |sandbox, hooks| {
        sandbox.write(STANDING, STANDING_TEXT);
        let calling = |status: &str| {
            let call =
                json!({"name": "read_file", "args": {"file_path": CHARGE}, "status": status});
            json!({"id": "g", "type": "gemini", "toolCalls": [call]})
        };
        let task = json!({"id": "u", "type": "user", "content": [{ "text": MIGRATE }]});
        transcribe(
            sandbox,
            "~/first/helper.jsonl",
            &[task, calling("scheduled")],
        );
        assert_eq!(docs(&read(hooks, CHARGE)), [DB_DOC, PAYMENTS]);
        assert_eq!(session(sandbox)["injections"][1]["subagent"], "helper");

        transcribe(sandbox, "~/first/helper.jsonl", &[calling("success")]);
        transcribe(sandbox, "~/transcript.jsonl", &[calling("scheduled")]);
        assert_eq!(docs(&read(hooks, CHARGE)), [PAYMENTS, STANDING]);
    });
}

#[test]
fn codexs_subagent_gets_docs_for_its_task_or_its_name_and_nothing_that_it_inherits() {
    both_ways("codex", |sandbox, hooks| {
        sandbox.write(STANDING, STANDING_TEXT);
        let start = |hooks: &Hooks, id| {
            hooks.call(&hooks.payload("SubagentStart", json!({ "agent_id": id })))
        };
        assert_eq!(start(hooks, "v1"), "");
        let task = hooks.payload(
            "UserPromptSubmit",
            json!({"agent_id": "v1", "prompt": RELEASE}),
        );
        assert_eq!(docs(&hooks.call(&task)), [RELEASE_DOC]);
        let own_read = reading(hooks, CHARGE, "", json!({"agent_id": "v1"}));
        assert_eq!(docs(&hooks.call(&own_read)), [PAYMENTS]);

        let inherited =
            json!({"type": "message", "role": "developer", "content": hooks.prompt("hi")});
        let rows = [
            json!({"type": "session_meta", "payload": {"agent_path": "/root/add_database_migration"}}),
            json!({"type": "response_item", "payload": inherited}),
        ];
        transcribe(sandbox, "~/transcript.jsonl", &rows);
        assert_eq!(docs(&start(hooks, "v2")), [DB_DOC]);
    });
}

#[test]
fn files_in_another_worktree_are_matched_there_and_the_session_stays() {
    both_ways("claude", |sandbox, hooks| {
        sandbox.git(&["worktree", "add", "-q", ".claude/worktrees/tree"]);
        let tree = sandbox.path(".claude/worktrees/tree");
        std::fs::write(
            tree.join(PAYMENTS),
            PAYMENTS_TEXT.replace("cents", "pennies"),
        )
        .unwrap();
        hooks.prompt("carry on");

        let file = format!(".claude/worktrees/tree/{CHARGE}");
        let isolated = json!({"agent_id": "a1", "cwd": tree});
        assert!(
            hooks
                .call(&reading(hooks, &file, "", isolated))
                .contains("pennies")
        );
        assert!(read(hooks, &file).contains("cents"));
        assert_eq!(session(sandbox)["cwd"], json!(sandbox.project));
    });
}

#[test]
fn every_switch_is_obeyed() {
    both_ways("claude", |sandbox, hooks| {
        let by_subagent =
            |hooks: &Hooks| hooks.call(&reading(hooks, CHARGE, "", json!({"agent_id": "a"})));
        let configure =
            |text: &str| sandbox.write(".ctxsup/config.toml", format!("[injection]\n{text}"));
        hooks.prompt("carry on #skip");
        assert_eq!(read(hooks, CHARGE) + &by_subagent(hooks), "");
        hooks.prompt("carry on");

        hooks.env.push(("CTXSUP_DISABLE".into(), "1".into()));
        assert_eq!(read(hooks, CHARGE) + &by_subagent(hooks), "");
        hooks.env.pop();
        sandbox.ok(&["mute", "first", PAYMENTS]);
        assert_eq!(read(hooks, CHARGE) + &by_subagent(hooks), "");
        sandbox.ok(&["pin", "first", PAYMENTS]);
        configure("tools = false");
        assert_eq!(read(hooks, CHARGE) + &by_subagent(hooks), "");

        configure("subagents = false");
        let spawn = json!({"tool_name": "Agent", "tool_input": {"prompt": MIGRATE}});
        assert_eq!(output(hooks, "PreToolUse", spawn), Value::Null);
        assert_eq!(by_subagent(hooks), "");
        assert_eq!(docs(&read(hooks, CHARGE)), [PAYMENTS]);
    });
}

#[test]
fn a_call_in_an_unknown_shape_gets_nothing_and_goes_on() {
    let sandbox = shop();
    for agent in AGENTS {
        let hooks = Hooks::new(&sandbox, agent);
        for tool in ["Read", "Bash", "apply_patch", "read_file", "mcp__db__query"] {
            let input = json!({"file_path": 7, "command": {"a": []}});
            assert_eq!(hooks.call(&call(&hooks, tool, input, "", Value::Null)), "");
        }
        assert_eq!(read(&hooks, "../elsewhere/src/payments/a.py"), "");
    }
    assert_eq!(log(&sandbox), "");
}

#[test]
fn a_file_that_is_copied_into_a_folder_brings_that_folders_docs() {
    both_ways("claude", |_, hooks| {
        let copy = json!({"command": format!("cp {VIEW} src/payments/")});
        let context = hooks.call(&call(hooks, "Bash", copy, "", Value::Null));
        assert_eq!(docs(&context), [PAYMENTS]);
    });
}

#[test]
fn every_hook_of_a_project_uses_the_same_caches() {
    let sandbox = shop();
    let tables = AGENTS.map(|agent| format!("[agents.{agent}]\ncommand = ['{agent}']\n"));
    sandbox.write("~/.config/ctxsup/config.toml", tables.concat());
    let hooks = Hooks::new(&sandbox, "claude");
    let mut counts = Vec::new();
    for _ in 0..8 {
        read(&hooks, VIEW);
        counts.push(
            sandbox
                .path("~/.cache/ctxsup/catalog")
                .read_dir()
                .unwrap()
                .count(),
        );
    }
    assert_eq!(counts, [counts[0]; 8]);
}

#[test]
fn claude_reports_the_folder_in_which_a_command_ended() {
    for (command, end) in [
        ("cd src/payments && sed -i s/x/y/ charge.py", "src/payments"),
        ("cat src/payments/charge.py; cd docs", "docs"),
        ("cd ../payments && cat charge.py", "src/payments"),
    ] {
        let sandbox = shop();
        let hooks = Hooks::new(&sandbox, "claude");
        let payload = call(
            &hooks,
            "Bash",
            json!({ "command": command }),
            "",
            json!({"cwd": sandbox.path(end)}),
        );
        assert_eq!(docs(&hooks.call(&payload)), [PAYMENTS], "{command}");
    }
}
