//! Saving a prompt's `#remember` lines, and telling the model and the user what came of them.

use anyhow::{Result, anyhow};

use super::candidate::{Candidate, Form, Group, Stage};
use super::request::{Request, Trigger};
use crate::agent::Agent;
use crate::catalog::Resources;
use crate::memory::compare::{self, Written};
use crate::memory::shelf;
use crate::memory::typed::{self, Line};
use crate::project::Project;
use crate::store::{Item, ItemKind};
use crate::text;

const GROUP: Group = Group {
    position: 1,
    heading: "",
};
const MAX_PER_PROMPT: usize = 10;

pub fn save_typed(request: &Request, project: &Project) -> Vec<Candidate> {
    let (Trigger::Prompt(prompt), None) = (request.trigger, request.rehearsal) else {
        return Vec::new();
    };
    let lines = typed::lines(prompt, request.agent.spec().payload.marks_pastes);
    let mut candidates = Vec::new();
    for (number, line) in lines.into_iter().take(MAX_PER_PROMPT).enumerate() {
        let outcome = match line {
            Line::Typed(rest) if !is_from_a_command(rest, request, project) => save(rest, project),
            _ => Err(anyhow!(
                "it may have been pasted; type it as a prompt's first line"
            )),
        };
        let (advice, for_user) = match outcome {
            Ok(receipt) => (" Follow it, and write it nowhere else.", receipt),
            Err(error) => ("", format!("#remember saved nothing: {error:#}")),
        };
        // On the tmux route, this text is the only receipt that the user sees.
        let for_model = format!("ctxsup: {for_user}.{advice}");
        let item = Item {
            hash: request.event.fingerprint().cast_unsigned(),
            ..Item::new(ItemKind::Memory, &format!("line {number}"), &for_user)
        };
        candidates.push(Candidate::new(
            Stage::Unbudgeted,
            GROUP,
            vec![Form::new(&format!("\n\n{for_model}"), item)],
        ));
    }
    candidates
}

fn save(line: &str, project: &Project) -> Result<String> {
    let (rule, audience) = typed::parse(line)?;
    let mut receipt = shelf::save(&project.place, &rule, audience)?.receipt(&rule);
    if let Some(written) =
        Written::read(&project.place, &project.config).contradiction_of(&rule.text)
    {
        receipt += &format!("; warning: {}", compare::warning(&rule.text, &written));
    }
    Ok(receipt)
}

/// Gemini gives a hook the text of a custom command as if it had been typed, and that text may come
/// with a clone.
fn is_from_a_command(line: &str, request: &Request, project: &Project) -> bool {
    if request.agent != Agent::Gemini {
        return false;
    }
    let resources = Resources::open(
        &project.place,
        &project.config,
        project.agent,
        Some(request.open_by),
    );
    let mut texts = resources
        .all()
        .filter_map(|it| text::read(&project.place.root.join(&it.path), text::MAX_FILE).ok());
    // An argument may have been filled in after the line's first word.
    let start = line.split(' ').next().unwrap_or_default();
    texts.any(|text| text.contains(typed::TAG) && (text.contains(start) || text.contains("{")))
}
