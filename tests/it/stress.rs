//! Hooks and supervisors are killed and the DB is locked at random, over a stream of prompts and
//! tool calls. No prompt may be blocked, and whatever reached the agent must be in the history.
//!
//! `FAULTS=1000 cargo test --test it stress` is the long run, and `SEED` chooses another sequence.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::project::*;
use crate::sandbox::Sandbox;

const DATABASE: &str = "~/.local/state/ctxsup/sessions.db";
const SCOPED_DOC: &str = "docs/payments.md";
/// One lock in this many is held until the hook has given up on it, which takes seconds.
const ONE_LONG_LOCK_IN: u64 = 8;

/// The same seed always gives the same numbers.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = xxhash_rust::xxh3::xxh3_64(&self.0.to_le_bytes());
        self.0 % limit
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    KillHook,
    KillSupervisor,
    LockDatabase,
}

fn number_from_env(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn next_payload(hooks: &mut Hooks, dice: &mut Dice) -> Vec<u8> {
    match dice.below(3) {
        0 => hooks.next_prompt(MIGRATE),
        1 => hooks.next_prompt(RELEASE),
        _ => {
            let file = hooks.sandbox.path("src/payments/charge.py");
            let call = json!({"tool_name": "Edit", "tool_input": {"file_path": file}, "tool_response": "done"});
            hooks.payload("PostToolBatch", json!({"tool_calls": [call]}))
        }
    }
}

/// Runs one hook, and calls `strike` with its process while it is at work. Returns the context
/// that the agent would have taken, which is none from a hook that was killed.
fn call_and_strike<Guard>(
    hooks: &Hooks,
    payload: &[u8],
    strike: impl FnOnce(&mut std::process::Child) -> Guard,
) -> String {
    let mut command = hooks.command();
    let mut hook = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    hook.stdin.take().unwrap().write_all(payload).unwrap();
    let guard = strike(&mut hook);
    let output = hook.wait_with_output().unwrap();
    drop(guard);
    match output.status.code() {
        Some(code) => assert_eq!(code, 0, "any other status could block the prompt"),
        None => return String::new(),
    }
    context(str::from_utf8(&output.stdout).unwrap())
}

fn lock(sandbox: &Sandbox) -> Connection {
    let database = Connection::open(sandbox.path(DATABASE)).unwrap();
    database.busy_timeout(Duration::from_secs(30)).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    database
}

/// Ids of the deliveries that are history, once any command has opened the DB.
fn history(sandbox: &Sandbox) -> Vec<String> {
    sandbox.ok(&["sessions"]);
    let database = Connection::open(sandbox.path(DATABASE)).unwrap();
    let sql = "SELECT DISTINCT id FROM deliveries JOIN injections ON delivery = id WHERE expires_at IS NULL";
    let mut query = database.prepare(sql).unwrap();
    query
        .query_map([], |row| row.get(0))
        .unwrap()
        .map(Result::unwrap)
        .collect()
}

fn delivery_id(context: &str) -> Option<String> {
    Some(
        context
            .strip_prefix("[ctxsup:")?
            .split(']')
            .next()?
            .to_owned(),
    )
}

#[test]
fn random_kills_and_locks_block_no_prompt_and_lose_no_history() {
    let sandbox = project();
    sandbox.write(
        SCOPED_DOC,
        "---\npaths: src/payments/**\n---\n# Payments\n\nUse cents.\n",
    );
    let mut dice = Dice(number_from_env("SEED", 1));
    let mut supervised: Option<Running> = None;
    let mut delivered = Vec::new();

    for step in 0..number_from_env("FAULTS", 40) {
        let running = supervised.get_or_insert_with(|| Running::start(&sandbox, "claude", &[]));
        let fault =
            [Fault::KillHook, Fault::KillSupervisor, Fault::LockDatabase][dice.below(3) as usize];
        let mut hooks = if fault == Fault::KillSupervisor || dice.below(2) == 0 {
            running.hooks("claude")
        } else {
            Hooks::new(&sandbox, "claude")
        };
        hooks.conversation = format!("conversation-{step}");

        // An undisturbed call shows how long a hook takes here and now, so that the fault can be
        // made to fall within the next one.
        let payload = hooks.next_prompt("draw an icon on the grid of pixels");
        let start = std::time::Instant::now();
        delivered.extend(delivery_id(&hooks.call(&payload)));
        let delay = start.elapsed().min(Duration::from_millis(200)) * dice.below(100) as u32 / 100;

        let payload = next_payload(&mut hooks, &mut dice);
        let is_long = dice.below(ONE_LONG_LOCK_IN) == 0;
        let context = call_and_strike(&hooks, &payload, |hook| {
            std::thread::sleep(delay);
            match fault {
                Fault::KillHook => hook.kill().unwrap(),
                Fault::KillSupervisor => running.signal(1, libc::SIGKILL),
                Fault::LockDatabase => {
                    let database = lock(&sandbox);
                    std::thread::sleep(delay);
                    return is_long.then_some(database);
                }
            }
            None
        });
        delivered.extend(delivery_id(&context));
        if fault == Fault::KillSupervisor {
            sandbox.ok(&["stop", &running.id]);
            supervised = None;
        }
    }

    assert!(
        delivered.len() > 10,
        "too little was delivered to prove anything"
    );
    let history = history(&sandbox);
    let lost: Vec<&String> = delivered
        .iter()
        .filter(|id| !history.contains(id))
        .collect();
    assert!(
        lost.is_empty(),
        "{lost:?} of {}\n{}",
        delivered.len(),
        log(&sandbox)
    );
    println!(
        "{} deliveries reached the agent, and all are in the history",
        delivered.len()
    );
}

#[test]
fn a_delivery_whose_claim_expired_returns_to_the_history_when_the_transcript_shows_it() {
    let sandbox = project();
    let mut hooks = Hooks::new(&sandbox, "claude");
    let text = hooks.prompt(MIGRATE);
    let database = Connection::open(sandbox.path(DATABASE)).unwrap();
    database
        .execute_batch("UPDATE deliveries SET expires_at = 1")
        .unwrap();
    hooks.event(
        "Notification",
        json!({"notification_type": "permission_prompt"}),
    );
    assert_eq!(history(&sandbox), [""; 0]);

    let attachment = json!({"type": "hook_additional_context", "content": [text]});
    let row: Value = json!({"type": "attachment", "uuid": "a", "attachment": attachment});
    sandbox.write("~/transcript.jsonl", format!("{row}\n"));
    assert_eq!(hooks.prompt(MIGRATE), "");
    assert_eq!(history(&sandbox), [delivery_id(&text).unwrap()]);
}

#[test]
fn a_clock_that_goes_back_withholds_nothing() {
    for agent in ["claude", "gemini"] {
        let sandbox = project();
        let mut hooks = Hooks::new(&sandbox, agent);
        assert_eq!(docs(&hooks.prompt(MIGRATE)), [DB_DOC]);
        // Moving the stored times forward has the same effect. For Claude the delivery becomes a
        // claim that was never confirmed, and Gemini has no transcript to vouch for it.
        let database = Connection::open(sandbox.path(DATABASE)).unwrap();
        database
            .execute_batch("UPDATE deliveries SET at = at + 3600000")
            .unwrap();
        if agent == "claude" {
            database
                .execute_batch("UPDATE deliveries SET expires_at = at + 3000")
                .unwrap();
        }
        assert_eq!(docs(&hooks.prompt(MIGRATE)), [DB_DOC], "{agent}");
    }
}
