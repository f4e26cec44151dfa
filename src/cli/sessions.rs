//! `ctxsup sessions`

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use serde_json::{Value, json};

use super::{output, worktrees};
use crate::agent::dialog::Asking;
use crate::env::Env;
use crate::session::worktree::survey::{self, BranchState};
use crate::session::{glance, liveness, work};
use crate::store::{Hold, Injection, ItemKind, Session, Store, Tx};
use crate::text;

const MAX_TASK_CHARS: usize = 50;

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

/// What is looked up outside the DB for each session.
struct Details {
    branch: Option<String>,
    state: Option<BranchState>,
    task: Option<String>,
    asking: Option<Asking>,
}

fn details(sessions: &[Session], store: &mut Store, env: &Env) -> Result<Vec<Details>> {
    let survey = survey::of(env, &store.read(|tx| tx.worktrees())?);
    // Many sessions share a folder, and git is asked once for each.
    let mut branches = HashMap::new();
    let mut all = Vec::new();
    for session in sessions {
        let (worktree, transcript) =
            store.read(|tx| Ok((tx.worktree_of(&session.id)?, tx.transcript(&session.id)?)))?;
        all.push(Details {
            branch: branches
                .entry(&session.cwd)
                .or_insert_with(|| work::branch(env, session))
                .clone(),
            state: worktree.and_then(|it| survey.get(&it.folder).cloned()),
            task: glance::task(session, transcript.as_deref()),
            asking: glance::question(env, session),
        });
    }
    Ok(all)
}

fn list(store: &mut Store, as_json: bool, env: &Env) -> Result<()> {
    let sessions = store.read(|tx| tx.sessions())?;
    let details = details(&sessions, store, env)?;
    let listed = || sessions.iter().zip(&details);
    if as_json {
        let objects: Vec<Value> = store.read(|tx| {
            listed()
                .map(|(session, details)| to_json(tx, session, details))
                .collect()
        })?;
        return output::json(&objects);
    }
    let mut rows = vec![header(&[
        "ID", "NAME", "AGENT", "STATUS", "STARTED", "BRANCH", "COMMITS", "PROJECT", "TASK",
    ])];
    let mut remarks = Vec::new();
    for (
        session,
        Details {
            branch,
            state,
            task,
            asking,
        },
    ) in listed()
    {
        rows.push(vec![
            session.id.clone(),
            session.name.clone(),
            session.agent.clone(),
            status(session),
            local_time(&session.started_at, "%m-%d %H:%M"),
            branch.clone().unwrap_or("-".into()),
            state.as_ref().map_or("-".into(), BranchState::position),
            project_name(session),
            text::one_line(task.as_deref().unwrap_or_default(), MAX_TASK_CHARS),
        ]);
        remarks.extend(
            state
                .as_ref()
                .and_then(BranchState::warning)
                .map(|warning| format!("{} {warning}", session.name)),
        );
        remarks.extend(
            asking
                .as_ref()
                .map(|it| format!("{} asks: {}", session.name, it.question)),
        );
    }
    for (worktree, _) in store
        .read(worktrees::with_sessions)?
        .iter()
        .filter(|(_, names)| names.is_empty())
    {
        remarks.push(format!(
            "the worktree of {} has no session; `ctxsup worktrees` lists it",
            worktree.branch
        ));
    }
    if sessions.is_empty() {
        output::note("no sessions yet; `ctxsup run claude` starts one");
    } else {
        output::table(&rows)?;
    }
    remarks.iter().try_for_each(output::line)
}

/// The name of the folder that holds the session's project, which its worktrees share.
fn project_name(session: &Session) -> String {
    let project = session
        .cwd
        .split("/.ctxsup/worktrees/")
        .next()
        .unwrap_or_default();
    project.rsplit('/').next().unwrap_or_default().to_owned()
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
    let details = details(std::slice::from_ref(&session), store, env)?.remove(0);
    let last_output = std::fs::read_to_string(env.last_output(&session.id)).ok();
    if as_json {
        let (docs, others): (Vec<_>, Vec<_>) = history
            .iter()
            .partition(|row| row.item.kind == ItemKind::Doc);
        let mut object = store.read(|tx| to_json(tx, &session, &details))?;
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
    let Details {
        branch,
        state,
        task,
        asking,
    } = details;
    for (label, fact) in [
        ("task", task),
        ("asks", asking.map(|it| it.question)),
        ("branch", branch),
        ("commits", state.as_ref().map(BranchState::position)),
        ("merge", state.as_ref().and_then(BranchState::warning)),
    ] {
        facts.extend(fact.map(|fact| vec![label.into(), fact]));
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

fn to_json(tx: &Tx, session: &Session, details: &Details) -> Result<Value> {
    let mut object = json!({
        "id": session.id,
        "name": session.name,
        "agent": session.agent,
        "cwd": session.cwd,
        "branch": details.branch,
        "task": details.task,
        "question": details.asking.as_ref().map(|it| &it.question),
        "choices": details.asking.as_ref().map(|it| &it.choices),
        "interrupted": session.is_interrupted,
        "status": session.status,
        "unread": session.unread,
        "exit_code": session.exit_code,
        "started_at": session.started_at,
        "via": session.route.as_deref().unwrap_or("hook"),
        "tmux": session.tmux,
        "conversation": session.conversation,
        "turns": session.turns,
        "context_paths": session.context_paths,
        "opened": tx.opened(&session.id)?, "holds": tx.holds(&session.id)?,
    });
    for (key, value) in branch_json(details.state.as_ref())
        .as_object()
        .into_iter()
        .flatten()
    {
        object[key] = value.clone();
    }
    Ok(object)
}

pub fn branch_json(state: Option<&BranchState>) -> Value {
    let clashes = state.map_or(&[][..], |it| &it.clashes);
    let paths: BTreeSet<&String> = clashes.iter().flat_map(|clash| &clash.paths).collect();
    json!({
        "ahead": state.map(|it| it.ahead),
        "behind": state.map(|it| it.behind),
        "merged": state.map(|it| it.is_merged),
        "conflicts": paths,
        "conflicts_with": clashes,
    })
}

pub fn status(session: &Session) -> String {
    match session.exit_code.filter(|_| !session.is_live()) {
        _ if session.is_interrupted => "interrupted".into(),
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
