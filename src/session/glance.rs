//! What tells a session from the others at a glance, and is stored nowhere: its task, from the CLI's
//! transcript, and its question, from its pane.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::liveness;
use crate::agent::Agent;
use crate::agent::dialog::Asking;
use crate::env::Env;
use crate::notice::Hinted;
use crate::store::{Session, Status};

pub fn task(session: &Session, transcript: Option<&Path>) -> Option<String> {
    session.agent.parse::<Agent>().ok()?.task_in(transcript?)
}

pub fn question(env: &Env, session: &Session) -> Option<Asking> {
    let pane = liveness::live_pane(env, session)
        .ok()
        .filter(|_| session.status == Status::Waiting)?;
    Asking::awaited(|| pane.visible_text().ok())
}

/// Picks a choice in the session's dialog. With `expected`, that must still be the question.
pub fn answer(env: &Env, session: &Session, number: u8, expected: Option<&str>) -> Result<String> {
    let name = &session.name;
    let pane = liveness::live_pane(env, session)?;
    let asking = question(env, session).with_context(|| {
        Hinted::new(
            format!("{name} shows no question with numbered choices"),
            format!("`ctxsup attach {}` shows its pane", session.id),
        )
    })?;
    ensure!(
        expected.is_none_or(|it| it == asking.question),
        "{name} now asks something else, so nothing was answered"
    );
    let choice = asking
        .choices
        .get(usize::from(number) - 1)
        .with_context(|| format!("{name} offers no choice {number}"))?;
    pane.write(number.to_string().as_bytes())?;
    Ok(choice.clone())
}
