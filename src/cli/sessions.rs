//! `ctxsup sessions`

use anyhow::Result;
use serde_json::{Value, json};

use super::output;
use crate::paths::Paths;
use crate::session::liveness;
use crate::store::{Injection, ItemKind, Session};

#[derive(clap::Args)]
pub struct Args {
    /// Show this session's history: an id, a unique start of one, or a name
    session: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, paths: &Paths) -> Result<()> {
    let mut store = liveness::open(paths)?;
    let Some(word) = &args.session else {
        let sessions = store.read(|tx| tx.sessions())?;
        return if args.json {
            output::json(&sessions.iter().map(to_json).collect::<Vec<_>>())
        } else {
            list(&sessions, paths)
        };
    };
    let (session, history, steering) = store.read(|tx| {
        let session = tx.find(word)?;
        let (history, steering) = (tx.history(&session.id)?, tx.steering(&session.id)?);
        Ok((session, history, steering))
    })?;
    let last_output = std::fs::read_to_string(liveness::last_output_file(paths, &session)).ok();
    if args.json {
        let (docs, hints): (Vec<_>, Vec<_>) = history
            .iter()
            .partition(|row| row.item.kind == ItemKind::Doc);
        let mut object = to_json(&session);
        object["injections"] = json!(docs);
        object["hints"] = json!(hints);
        object["pinned"] = json!(steering.pinned);
        object["muted"] = json!(steering.muted);
        object["last_output"] = json!(last_output);
        return output::json(&object);
    }
    let lists = [
        ("holds", &session.context_paths),
        ("pinned", &steering.pinned),
        ("muted", &steering.muted),
    ];
    let facts = [
        ("session", format!("{} ({})", session.name, session.id)),
        (
            "agent",
            format!(
                "{}, {}",
                session.agent,
                session
                    .route
                    .as_ref()
                    .map_or("hook alone".into(), |route| format!("via {route}"))
            ),
        ),
        ("status", status(&session)),
        ("folder", folder(&session, paths)),
        ("started", local_time(&session.started_at, "%Y-%m-%d %H:%M")),
    ];
    let lists = lists
        .into_iter()
        .filter(|(_, paths)| !paths.is_empty())
        .map(|(label, paths)| (label, paths.join(", ")));
    output::table(
        &facts
            .into_iter()
            .chain(lists)
            .map(|(label, value)| vec![label.into(), value])
            .collect::<Vec<_>>(),
    )?;
    if let Some(last_output) = last_output {
        output::line(format!("\nlast output:\n{last_output}"))?;
    }
    if history.is_empty() {
        return output::line("\nnothing has been injected");
    }
    output::line("")?;
    let rows = history.iter().map(|row| {
        let time = local_time(&row.at, "%H:%M:%S");
        vec![
            row.turn.to_string(),
            time,
            what(row),
            row.item.tokens.to_string(),
            row.via.clone(),
            row.item.reason.clone(),
        ]
    });
    table(&["TURN", "TIME", "INJECTED", "TOKENS", "VIA", "WHY"], rows)
}

fn list(sessions: &[Session], paths: &Paths) -> Result<()> {
    if sessions.is_empty() {
        output::note("no sessions yet; `ctxsup run claude` starts one");
        return Ok(());
    }
    let rows = sessions.iter().map(|session| {
        vec![
            session.id.clone(),
            session.name.clone(),
            session.agent.clone(),
            status(session),
            session.route.clone().unwrap_or_else(|| "hook alone".into()),
            session.context_paths.len().to_string(),
            local_time(&session.started_at, "%Y-%m-%d %H:%M"),
            folder(session, paths),
        ]
    });
    table(
        &[
            "ID", "NAME", "AGENT", "STATUS", "VIA", "DOCS", "STARTED", "FOLDER",
        ],
        rows,
    )
}

fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Result<()> {
    output::table(
        &[header.iter().map(|&title| title.into()).collect()]
            .into_iter()
            .chain(rows)
            .collect::<Vec<_>>(),
    )
}

fn to_json(session: &Session) -> Value {
    json!({
        "id": session.id,
        "name": session.name,
        "agent": session.agent,
        "cwd": session.cwd,
        "status": session.status,
        "exit_code": session.exit_code,
        "started_at": session.started_at,
        "via": session.route.as_deref().unwrap_or("hook"),
        "tmux": session.tmux,
        "conversation": session.conversation,
        "turns": session.turns,
        "context_paths": session.context_paths,
    })
}

pub fn status(session: &Session) -> String {
    match session.exit_code.filter(|_| !session.is_live()) {
        Some(code) => format!("exited ({code})"),
        None => session.status.name().into(),
    }
}

/// What a row of history stands for.
pub fn what(row: &Injection) -> String {
    let item = &row.item;
    match (item.kind, item.sections.as_ref().map(Vec::len)) {
        (ItemKind::Doc, Some(1)) => format!("{} (1 section)", item.path),
        (ItemKind::Doc, Some(count)) => format!("{} ({count} sections)", item.path),
        (ItemKind::Doc | ItemKind::Append, _) => item.path.clone(),
        (ItemKind::Pointer, _) => format!("pointer to {}", item.path),
        (ItemKind::Resource, _) => format!("suggested {}", item.path.replacen(':', " ", 1)),
    }
}

pub fn folder(session: &Session, paths: &Paths) -> String {
    match std::path::Path::new(&session.cwd).strip_prefix(&paths.home) {
        Ok(inside) => format!("~/{}", inside.display()),
        Err(_) => session.cwd.clone(),
    }
}

fn local_time(time: &str, format: &str) -> String {
    let parsed = chrono::DateTime::parse_from_rfc3339(time);
    parsed.map_or_else(
        |_| time.to_owned(),
        |time| {
            time.with_timezone(&chrono::Local)
                .format(format)
                .to_string()
        },
    )
}
