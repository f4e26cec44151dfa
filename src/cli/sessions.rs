//! `ctxsup sessions`

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::output;
use crate::env::Env;
use crate::session::{liveness, work};
use crate::store::{Hold, Injection, ItemKind, Session, Store, Tx};

#[derive(clap::Args)]
pub struct Args {
    /// Show this session's history: an id, a unique start of one, or a name
    session: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let mut store = liveness::open(env)?;
    match &args.session {
        Some(id_or_name) => show_one(&mut store, id_or_name, args.json, env),
        None => list(&mut store, args.json, env),
    }
}

fn list(store: &mut Store, as_json: bool, env: &Env) -> Result<()> {
    let sessions = store.read(|tx| tx.sessions())?;
    // Many sessions share a folder, and git is asked once for each.
    let mut branches = HashMap::new();
    for session in &sessions {
        branches
            .entry(&session.cwd)
            .or_insert_with(|| work::branch(env, session));
    }
    let branch_of = |session: &Session| branches[&session.cwd].as_deref();
    if as_json {
        let objects: Vec<Value> = store.read(|tx| {
            let object_of = |session: &Session| to_json(tx, session, branch_of(session));
            sessions.iter().map(object_of).collect()
        })?;
        return output::json(&objects);
    }
    if sessions.is_empty() {
        output::note("no sessions yet; `ctxsup run claude` starts one");
        return Ok(());
    }
    let mut rows = vec![header(&[
        "ID", "NAME", "AGENT", "STATUS", "VIA", "DOCS", "STARTED", "BRANCH", "FOLDER",
    ])];
    for session in &sessions {
        rows.push(vec![
            session.id.clone(),
            session.name.clone(),
            session.agent.clone(),
            status(session),
            session.route.clone().unwrap_or_else(|| "hook alone".into()),
            session.context_paths.len().to_string(),
            local_time(&session.started_at, "%Y-%m-%d %H:%M"),
            branch_of(session).unwrap_or("-").into(),
            folder(session, env),
        ]);
    }
    output::table(&rows)
}

fn show_one(store: &mut Store, id_or_name: &str, as_json: bool, env: &Env) -> Result<()> {
    let (session, history, steering) = store.read(|tx| {
        let session = tx.find(id_or_name)?;
        let history = tx.history(&session.id)?;
        let steering = tx.steering(&session.id)?;
        Ok((session, history, steering))
    })?;
    let opened = store.read(|tx| tx.opened(&session.id))?;
    let selector = store.read(|tx| tx.selector_calls(&session.id))?;
    let branch = work::branch(env, &session);
    let last_output = std::fs::read_to_string(env.last_output(&session.id)).ok();
    if as_json {
        let (docs, others): (Vec<_>, Vec<_>) = history
            .iter()
            .partition(|row| row.item.kind == ItemKind::Doc);
        let mut object = store.read(|tx| to_json(tx, &session, branch.as_deref()))?;
        object["injections"] = json!(docs);
        object["hints"] = json!(others);
        object["pinned"] = json!(steering.pinned);
        object["muted"] = json!(steering.muted);
        object["selector"] = json!(selector);
        object["last_output"] = json!(last_output);
        return output::json(&object);
    }

    let route = match &session.route {
        Some(route) => format!("via {route}"),
        None => "hook alone".into(),
    };
    let mut facts = vec![
        vec![
            "session".into(),
            format!("{} ({})", session.name, session.id),
        ],
        vec!["agent".into(), format!("{}, {route}", session.agent)],
        vec!["status".into(), status(&session)],
        vec!["folder".into(), folder(&session, env)],
        vec![
            "started".into(),
            local_time(&session.started_at, "%Y-%m-%d %H:%M"),
        ],
    ];
    if let Some(branch) = branch {
        facts.push(vec!["branch".into(), branch]);
    }
    if selector.calls > 0 {
        facts.push(vec!["selector".into(), selector.to_string()]);
    }
    for (label, docs) in [
        ("has", &session.context_paths),
        ("opened", &opened),
        ("pinned", &steering.pinned),
        ("muted", &steering.muted),
    ] {
        if !docs.is_empty() {
            facts.push(vec![label.into(), docs.join(", ")]);
        }
    }
    for hold in store.read(|tx| tx.holds(&session.id))? {
        facts.push(vec!["held".into(), describe_hold(&hold)]);
    }
    output::table(&facts)?;
    if let Some(last_output) = last_output {
        output::line(format!("\nlast output:\n{last_output}"))?;
    }
    output::line("")?;
    print_history(&history)
}

fn print_history(history: &[Injection]) -> Result<()> {
    if history.is_empty() {
        return output::line("nothing has been injected");
    }
    let mut rows = vec![header(&[
        "TURN", "TIME", "INJECTED", "TOKENS", "VIA", "AT", "WHY",
    ])];
    for injection in history {
        rows.push(vec![
            injection.turn.to_string(),
            local_time(&injection.at, "%H:%M:%S"),
            describe(injection),
            injection.item.tokens.to_string(),
            injection.via.clone(),
            occasion(injection),
            injection.item.reason.clone(),
        ]);
    }
    output::table(&rows)
}

fn header(titles: &[&str]) -> Vec<String> {
    titles.iter().map(|&title| title.to_owned()).collect()
}

fn to_json(tx: &Tx, session: &Session, branch: Option<&str>) -> Result<Value> {
    Ok(json!({
        "id": session.id,
        "name": session.name,
        "agent": session.agent,
        "cwd": session.cwd,
        "branch": branch,
        "status": session.status,
        "unread": session.unread,
        "exit_code": session.exit_code,
        "started_at": session.started_at,
        "via": session.route.as_deref().unwrap_or("hook"),
        "tmux": session.tmux,
        "conversation": session.conversation,
        "turns": session.turns,
        "context_paths": session.context_paths,
        "opened": tx.opened(&session.id)?, "holds": tx.holds(&session.id)?, }))
}

pub fn status(session: &Session) -> String {
    match session.exit_code.filter(|_| !session.is_live()) {
        Some(code) => format!("exited ({code})"),
        None if session.unread && session.is_live() => format!("{}, unread", session.status.name()),
        None => session.status.name().into(),
    }
}

/// Names what was injected, in a few words.
pub fn describe(injection: &Injection) -> String {
    let item = &injection.item;
    match (item.kind, item.ranges.as_ref().map(Vec::len)) {
        (ItemKind::Doc, Some(1)) => format!("{} (1 section)", item.path),
        (ItemKind::Doc, Some(count)) => format!("{} ({count} sections)", item.path),
        (ItemKind::Doc | ItemKind::Map | ItemKind::Append, _) => item.path.clone(),
        (ItemKind::Diagnostic, _) => format!("error in {}", item.path),
        (ItemKind::Memory, _) => "#remember".into(),
        (ItemKind::Step, _) => format!("step `{}`", item.path),
        (ItemKind::Pointer, _) => format!("pointer to {}", item.path),
        (ItemKind::Resource, _) => format!("suggested {}", item.path.replacen(':', " ", 1)),
    }
}

/// For example "14:02 commit, for `make lint`: then run".
pub fn describe_hold(hold: &Hold) -> String {
    let steps = hold.steps.iter().map(|step| format!("`{step}`"));
    let mut causes: Vec<String> = steps.chain(hold.rules.iter().cloned()).collect();
    if causes.is_empty() {
        causes.push("the call before it".into());
    }
    let outcome = match hold.followed {
        Some(true) => ": then run",
        Some(false) => ": passed over",
        None => "",
    };
    format!(
        "{} {}, for {}{outcome}",
        local_time(&hold.at, "%H:%M"),
        hold.action,
        causes.join(", ")
    )
}

/// What triggered a delivery, in a word or two.
pub fn occasion(injection: &Injection) -> String {
    match (injection.trigger.as_str(), &injection.subagent) {
        ("tool", Some(_)) => "subagent tool".into(),
        (trigger, _) => trigger.into(),
    }
}

/// The session's folder, with `~` for the home folder.
pub fn folder(session: &Session, env: &Env) -> String {
    match std::path::Path::new(&session.cwd).strip_prefix(&env.home) {
        Ok(inside) => format!("~/{}", inside.display()),
        Err(_) => session.cwd.clone(),
    }
}

fn local_time(time: &str, format: &str) -> String {
    match chrono::DateTime::parse_from_rfc3339(time) {
        Ok(parsed) => parsed
            .with_timezone(&chrono::Local)
            .format(format)
            .to_string(),
        Err(_) => time.to_owned(),
    }
}
