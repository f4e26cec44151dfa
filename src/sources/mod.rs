//! The places that context comes from.
//!
//! Every trigger is put to the same sources, in [`propose`]. Those for docs add picks to one
//! [`Selection`]: `rules` and `actions` by when a doc applies, `ranked` by the prompt's words, and `chosen` by a
//! model's answer. The picks, the `map`, the `resources`, the `appends` and the `diagnostics` then
//! become [`Candidate`]s, which are ready-made pieces of text.
//!
//! A source may read files and ask a server, because no DB transaction is open while it runs. It
//! does not decide what is sent: the engine's packer fits all candidates into one budget.

mod actions;
pub mod appends;
mod candidate;
mod chosen;
mod diagnostics;
mod doc_text;
mod explanation;
mod held;
mod map;
mod ranked;
pub mod remember;
mod request;
mod resource_text;
mod resources;
mod rules;
mod selection;
mod skip_tag;
mod stale;
mod unsent;

use anyhow::Result;

pub use self::actions::REASON as ACTION_REASON;
#[cfg(test)]
pub use self::candidate::Excerpt;
pub use self::candidate::{Candidate, Excerpts, Form, Group, Stage};
pub use self::diagnostics::DiagnosticSource;
pub use self::explanation::Explanation;
pub use self::held::Held;
pub use self::map::listed_in as docs_in_map;
use self::ranked::Ranked;
pub use self::request::{Outlook, Rehearsal, Request, SAME_PROMPT_MS, Trigger};
use self::selection::Picker;
pub use self::selection::{Pick, Selection};
pub use self::skip_tag::has_skip_tag;
pub use self::unsent::whole_item;
use crate::project::Project;
use crate::store::Store;

/// What a project's sources would like to send.
#[derive(Default)]
pub struct Proposal {
    /// Within one stage of the packer, an earlier candidate gets room first.
    pub candidates: Vec<Candidate>,
    /// The docs behind the candidates, and why they were picked.
    pub selection: Selection,
    /// A few search terms that say what the prompt was about. They are stored with the
    /// conversation, so that a follow-up such as "and for orders too" can be understood.
    pub subject: Vec<String>,
}

/// The order of the steps is that in which their docs get room. Where the agent is and what has
/// changed are weaker evidence than the prompt, so those docs come after the ranked ones.
pub fn propose(request: &Request, project: &Project, store: &mut Store) -> Result<Proposal> {
    let ranked = match request.trigger.text() {
        Some(text) => Some(Ranked::new(text, request, project)?),
        None => None,
    };
    let mut picker = Picker::new(request, project)?;
    rules::add_remembered(&mut picker);
    if let Some(ranked) = &ranked {
        ranked.add_named(&mut picker);
        rules::add_for_prompt(&mut picker, &ranked.assessment);
        ranked.add_best(&mut picker);
        rules::add_for_surroundings(&mut picker, ranked);
    }
    actions::add_whole_docs(&mut picker);
    rules::add_for_touched_files(&mut picker);
    rules::add_briefed(&mut picker)?;
    if request.trigger != Trigger::Hold {
        chosen::add(&mut picker, ranked.as_ref(), store)?;
    }
    rules::add_always(&mut picker);
    rules::leave_some_to_the_cli(&mut picker);
    rules::keep_to_the_turns_budget(&mut picker, store)?;

    if request.trigger == Trigger::Hold {
        rules::keep_what_is_worth_a_hold(&mut picker);
    }
    let mut candidates = actions::candidates(&mut picker);
    candidates.extend(picker.candidates(ranked.as_ref()));
    let mut subject = Vec::new();
    if let Some(ranked) = ranked {
        candidates.extend(map::propose(&picker, &ranked));
        if request
            .rehearsal
            .is_some_and(|rehearsal| rehearsal.explains)
        {
            picker.selection.explanation = Some(Explanation::new(&picker, &ranked));
        }
        subject = ranked.assessment.subject;
    }
    candidates.extend(resources::propose(request, project));
    Ok(Proposal {
        candidates,
        selection: picker.selection,
        subject,
    })
}
