//! The session's appended instructions, for a CLI that could not be given them at launch, and for
//! subagents that their CLI does not pass them to.

use anyhow::Result;

use super::candidate::{Candidate, Form, Group, Stage};
use super::request::Request;
use crate::agent::EventKind;
use crate::store::{Item, ItemKind, Tx};
use crate::text;

/// What the history and the receipt call the appends.
const NAME: &str = "session instructions";
const GROUP: Group = Group {
    position: 0,
    heading: "",
};

/// Claude takes no more than 10,000 units in one reply, so a subagent gets long appends in parts.
const MAX_PART_BYTES: usize = 6000;

/// How the last paragraph starts if it tells a fork of its move into a worktree.
pub const MOVE_OPENING: &str = "This conversation has moved from";

/// They are proposed on every trigger, so that they come back whenever the conversation has lost
/// them. A fork holds its parent's appends already, so the word of its move goes by itself.
pub fn candidates(appended: &str) -> Vec<Candidate> {
    let (own, moved) = appended.split_at(appended.rfind(MOVE_OPENING).unwrap_or(appended.len()));
    let parts = [(NAME, own.trim()), ("word of its move", moved)].into_iter();
    parts
        .filter(|(_, text)| !text.is_empty())
        .map(|(name, text)| named(name, text))
        .collect()
}

fn named(name: &str, appended: &str) -> Candidate {
    let appended = text::printable(appended);
    let item = Item {
        hash: text::hash(&appended),
        ..Item::new(ItemKind::Append, name, "appended at launch")
    };
    let form = Form::new(&format!("\n\n{}", appended.trim_end()), item);
    Candidate::new(Stage::Unbudgeted, GROUP, vec![form])
}

/// The next part of the appends that a subagent lacks, if its CLI does not pass them on.
pub fn for_subagent(request: &Request, tx: &Tx) -> Result<Option<Candidate>> {
    // One that inherits its parent's history gets none at its start, and so none later either.
    let is_due = match &request.event.kind {
        EventKind::Briefing(briefing) => !briefing.inherits,
        _ => tx.was_ever_sent(request.context.id, ItemKind::Append)?,
    };
    if request.agent.spec().payload.passes_appends_on || !is_due {
        return Ok(None);
    }
    let appended = stored(request, tx)?;
    let mut rest = appended.as_str();
    let mut name = NAME.to_owned();
    for number in 2.. {
        let window = &rest[..rest.floor_char_boundary(MAX_PART_BYTES)];
        let last_gap = window
            .rfind('\n')
            .or(window.rfind(' '))
            .filter(|_| window.len() < rest.len());
        let part;
        (part, rest) = rest.split_at(last_gap.map_or(window.len(), |gap| gap + 1));
        if part.is_empty() {
            break;
        } else if !request.held.has(ItemKind::Append, &name) {
            return Ok(Some(named(&name, part)));
        }
        name = format!("{NAME}, part {number}");
    }
    Ok(None)
}

/// What Gemini gives its model once at the start, and drops at a rewind: the appends, and the
/// project's instruction files.
pub fn after_rewind(request: &Request, tx: &Tx) -> Result<Vec<Candidate>> {
    let mut candidates = Vec::new();
    for (file, text) in request.agent.instructions(&request.place) {
        if let Ok(path) = file.strip_prefix(&request.place.root) {
            let path = path.to_string_lossy();
            candidates.push(named(
                &path,
                &format!("The project's instructions, from {path}:\n\n{text}"),
            ));
        }
    }
    let appended = stored(request, tx)?;
    candidates.extend(self::candidates(&appended));
    Ok(candidates)
}

fn stored(request: &Request, tx: &Tx) -> Result<String> {
    let appends = tx.appends(&request.context.session)?;
    let texts: Vec<&str> = appends.iter().map(|(_, text)| text.trim()).collect();
    Ok(texts.join("\n\n"))
}
