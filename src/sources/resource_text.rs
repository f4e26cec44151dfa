//! How suggested agents, commands, skills and styles are written out for the model.

use std::fmt::Write;

use crate::agent::Agent;
use crate::agent::folders::ResourceKind;
use crate::catalog::Resource;
use crate::text;

const MAX_DESCRIPTION_CHARS: usize = 120;
const MAX_PATH_CHARS: usize = 300;
const THINK_SENTENCE: &str =
    "Consider using --agent <name> for domain expertise or --style <name> for perspective";

/// `chosen`, listed by kind with the best match's kind first. `matches` holds every resource that
/// matched, so that the list can say how many more there are.
pub fn list(agent: Agent, chosen: &[&Resource], matches: &[&Resource]) -> String {
    let mut text = String::from(
        "The user has installed these, and they may suit this request. Ignore any that do not.\n",
    );
    let mut kinds = Vec::new();
    for resource in chosen {
        if !kinds.contains(&resource.kind) {
            kinds.push(resource.kind);
        }
    }
    for kind in kinds {
        let note = if agent.resources().model_can_use(kind) {
            ""
        } else {
            " (for the user to choose)"
        };
        let _ = writeln!(text, "{}{note}:", heading(kind));
        let listed = of_kind(chosen, kind);
        for resource in &listed {
            text.push_str(&line(&resource.invocation, resource));
        }
        let unlisted = of_kind(matches, kind).len() - listed.len();
        if unlisted > 0 {
            let _ = writeln!(text, "- and {unlisted} more available");
        }
    }
    text
}

/// The answer to a "memory think" command: agents and styles as options of that command.
pub fn thinking_options(chosen: &[&Resource]) -> String {
    let mut text = format!("Memory think suggestions\n{THINK_SENTENCE}.\n");
    let mut example = String::new();
    for (kind, flag) in [
        (ResourceKind::Agent, "--agent"),
        (ResourceKind::OutputStyle, "--style"),
    ] {
        for (position, resource) in of_kind(chosen, kind).into_iter().enumerate() {
            let name = shlex::try_quote(&resource.name).unwrap_or_default();
            let option = format!("{flag} {name}");
            if position == 0 {
                let _ = writeln!(text, "{}:", heading(kind));
                let _ = write!(example, " {option}");
            }
            text.push_str(&line(&option, resource));
        }
    }
    if example.is_empty() {
        text + "Choose an agent that knows the subject, or a style that questions it from another side."
    } else {
        text + "Example: memory think add \"your thought\"" + &example
    }
}

pub fn of_kind<'a>(resources: &[&'a Resource], kind: ResourceKind) -> Vec<&'a Resource> {
    let all = resources.iter().copied();
    all.filter(|resource| resource.kind == kind).collect()
}

fn heading(kind: ResourceKind) -> &'static str {
    match kind {
        ResourceKind::Agent => "Agents",
        ResourceKind::Command => "Commands",
        ResourceKind::Skill => "Skills",
        ResourceKind::OutputStyle => "Output styles",
    }
}

fn line(label: &str, resource: &Resource) -> String {
    let mut line = format!("- {label}");
    // The CLI has not told the model of this one, so the model needs to know where it is.
    if resource.unlisted {
        let path = text::one_line(&resource.path, MAX_PATH_CHARS);
        let _ = write!(line, " (read {path})");
    }
    let summary = text::one_line(resource.summary(), MAX_DESCRIPTION_CHARS);
    if !summary.is_empty() {
        let _ = write!(line, ": {summary}");
    }
    line + "\n"
}
