//! The session's appended instructions, for a CLI that could not be given them at launch, and for
//! subagents that their CLI does not pass them to.

use anyhow::Result;

use super::candidate::{Candidate, Form, Group, Stage};
use super::request::{Request, Trigger};
use crate::agent::EventKind;
use crate::store::{Item, ItemKind, Tx};
use crate::text;

/// What the history and the receipt call the appends.
const NAME: &str = "session instructions";
const GROUP: Group = Group {
    position: 0,
    heading: "",
};

/// Longer appends would leave a subagent's rules no room in a reply, so they go with its task.
const MAX_SHORT_UNITS: usize = 6000;

/// It is proposed on every trigger, so that it comes back whenever the conversation has lost it.
pub fn candidate(appended: &str) -> Candidate {
    let appended = text::printable(appended);
    let item = Item {
        hash: text::hash(&appended),
        ..Item::new(ItemKind::Append, NAME, "appended at launch")
    };
    let form = Form::new(&format!("\n\n{}", appended.trim_end()), item);
    Candidate::new(Stage::Unbudgeted, GROUP, vec![form])
}

/// The appends, if this is the moment to give them to a subagent.
pub fn for_subagent(request: &Request, tx: &Tx) -> Result<Option<Candidate>> {
    if request.agent.spec().payload.passes_appends_on {
        return Ok(None);
    }
    let appends = tx.appends(&request.context.session)?;
    let texts: Vec<&str> = appends.iter().map(|(_, text)| text.trim()).collect();
    let appended = texts.join("\n\n");
    let is_short = text::units(&appended) <= MAX_SHORT_UNITS;
    let is_due = match (&request.event.kind, request.trigger) {
        _ if appended.is_empty() => false,
        (EventKind::Briefing(briefing), _) if briefing.inherits => false,
        (_, Trigger::Task { .. }) => !is_short,
        (_, Trigger::SubagentStart) => is_short,
        // They come back if a compaction took them.
        _ => tx.was_ever_sent(request.context.id, ItemKind::Append)?,
    };
    Ok(is_due.then(|| candidate(&appended)))
}
