//! The user's agents, commands, skills and styles as a source of suggestions.

use std::cell::LazyCell;

use super::candidate::{Candidate, Form, Group, Stage};
use super::held::Held;
use super::request::{Request, Trigger};
use super::resource_text::{self, of_kind};
use crate::agent::folders::ResourceKind;
use crate::catalog::{Resource, Resources};
use crate::project::Project;
use crate::rank::suggest::{Bar, Matcher};
use crate::store::{Item, ItemKind};
use crate::text;

const GROUP: Group = Group {
    position: 40,
    heading: "",
};
const MAX_PER_KIND: usize = 5;
/// How many to offer for "memory think" when the topic gives nothing to choose by.
const THINK_SAMPLE: usize = 3;
const THINK_VERBS: [&str; 5] = ["create", "add", "counter", "branch", "conclude"];

pub fn propose(request: &Request, project: &Project) -> Option<Candidate> {
    let Trigger::Prompt(prompt) = request.trigger else {
        return None;
    };
    let resources = project.resources(Some(request.open_by))?;
    let forms = forms(prompt, project, resources, &request.held);
    Some(Candidate::new(Stage::Leftover, GROUP, forms))
}

/// The suggestions for `prompt`: first all of them, then ever shorter lists of the best.
fn forms(
    prompt: &str,
    project: &Project,
    (resources, matcher): &(Resources, Matcher),
    held: &Held,
) -> Vec<Form> {
    let is_eligible = |id: usize| resources.may_suggest(id, project.is_trusted());
    // Most prompts match no resource, and then the CLI's settings need not be read.
    let limits = LazyCell::new(|| project.agent.limits(&project.place));
    let is_allowed = |resource: &&Resource| {
        let file = project.place.root.join(&resource.path);
        limits
            .reason_against(&file.canonicalize().unwrap_or(file))
            .is_none()
    };
    let rank = |text: &str, bar: Bar| -> Vec<&Resource> {
        let matches = matcher.rank(text, bar, is_eligible);
        matches
            .iter()
            .filter_map(|found| resources.get(found.id))
            .filter(is_allowed)
            .collect()
    };
    let mut forms = Vec::new();

    if let Some(topic) = think_topic(prompt) {
        let eligible = (0..resources.count()).filter(|&id| is_eligible(id));
        let all: Vec<&Resource> = eligible
            .filter_map(|id| resources.get(id))
            .filter(is_allowed)
            .collect();
        let chosen = choose_for_thinking(&rank(&topic, Bar::Asked), &all, &topic);
        for count in (0..=chosen.len()).rev() {
            let text = resource_text::thinking_options(&chosen[..count]);
            forms.push(form(&text, &chosen[..count], held));
        }
        return forms;
    }

    let mut matches = rank(prompt, Bar::Unasked);
    matches.retain(|resource| !is_invoked_by(resource, prompt));
    // One that is held keeps its place among the best, or each repeat of a prompt would bring
    // five worse ones.
    let mut chosen = best_of_each_kind(&matches);
    chosen.retain(|resource| !is_held(resource, held));
    matches.retain(|resource| !is_held(resource, held));
    for count in (1..=chosen.len()).rev() {
        let text = resource_text::list(project.agent, &chosen[..count], &matches);
        forms.push(form(&text, &chosen[..count], held));
    }
    forms
}

fn is_held(resource: &Resource, held: &Held) -> bool {
    held.has(ItemKind::Resource, &resource.key())
}

/// Whether the prompt starts by calling this very resource, which then needs no suggesting.
fn is_invoked_by(resource: &Resource, prompt: &str) -> bool {
    resource.invocation.starts_with(['/', '$', '@'])
        && prompt.split_whitespace().next() == Some(&resource.invocation)
}

fn best_of_each_kind<'a>(ranked: &[&'a Resource]) -> Vec<&'a Resource> {
    let mut best = Vec::new();
    for &resource in ranked {
        if of_kind(&best, resource.kind).len() < MAX_PER_KIND {
            best.push(resource);
        }
    }
    best
}

/// `text`, with a row of history for each resource in it that is new to the conversation.
fn form(text: &str, named: &[&Resource], held: &Held) -> Form {
    let text = text::printable(&format!("\n\n{}", text.trim()));
    let mut items = Vec::new();
    for resource in named.iter().filter(|resource| !is_held(resource, held)) {
        items.push(Item::new(
            ItemKind::Resource,
            &resource.key(),
            "matches the prompt",
        ));
    }
    let tokens_each = (text::tokens(&text) / items.len().max(1)) as u32;
    for item in &mut items {
        item.tokens = tokens_each;
    }
    Form { text, items }
}

/// If the prompt holds a "memory think" command, the rest of the prompt.
fn think_topic(prompt: &str) -> Option<String> {
    for start in memchr::memchr2_iter(b'm', b'M', prompt.as_bytes()) {
        let (before, from_here) = prompt.split_at(start);
        if before.ends_with(char::is_alphanumeric) {
            continue;
        }
        if let Some(after_memory) = strip_word(from_here, "memory")
            && let Some(after_think) = strip_word(after_memory, "think")
        {
            let after_verb = THINK_VERBS
                .iter()
                .find_map(|verb| strip_word(after_think, verb));
            let before = before.trim_end_matches('/');
            return Some([before, after_verb.unwrap_or(after_think)].concat());
        }
    }
    None
}

/// What follows `word` and the spaces after it, if `text` starts with that whole word.
fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    let is_whole_word = !rest.starts_with(char::is_alphanumeric);
    (start.eq_ignore_ascii_case(word) && is_whole_word).then(|| rest.trim_start())
}

/// The user asked for these, so they are offered even if the conversation has heard of them.
fn choose_for_thinking<'a>(
    ranked: &[&'a Resource],
    all: &[&'a Resource],
    topic: &str,
) -> Vec<&'a Resource> {
    let first = |resources: &[&'a Resource], kind: ResourceKind, count: usize| {
        let mut found = of_kind(resources, kind);
        found.truncate(count);
        found
    };
    let agents = if topic.contains(char::is_alphanumeric) {
        first(ranked, ResourceKind::Agent, MAX_PER_KIND)
    } else {
        first(all, ResourceKind::Agent, THINK_SAMPLE)
    };
    // A style is a point of view and so suits any topic. Unmatched ones fill up the sample.
    let mut styles = first(ranked, ResourceKind::OutputStyle, MAX_PER_KIND);
    for style in first(all, ResourceKind::OutputStyle, MAX_PER_KIND) {
        if styles.len() < THINK_SAMPLE && !styles.contains(&style) {
            styles.push(style);
        }
    }
    [agents, styles].concat()
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;
    use crate::agent::Agent;
    use crate::files::write_private;
    use crate::place::Place;

    fn agent(folder: &std::path::Path, name: &str, description: &str) -> PathBuf {
        let file = folder.join(format!(".claude/agents/{name}.md"));
        write_private(
            &file,
            format!("---\ndescription: {description}\n---").as_bytes(),
        )
        .unwrap();
        crate::stamp::wait_for_file_clock();
        file
    }

    fn open(place: &Place) -> Project {
        let project = Project::load(place, Agent::Claude, None).unwrap().unwrap();
        project.resources(None);
        project
    }

    fn forms(project: &Project, prompt: &str) -> Vec<Form> {
        super::forms(
            prompt,
            project,
            project.resources(None).unwrap(),
            &Held::default(),
        )
    }

    fn keys(form: &Form) -> Vec<&str> {
        form.items.iter().map(|item| item.path.as_str()).collect()
    }

    #[test]
    fn an_untrusted_project_neither_adds_nor_overrides() {
        let (_dir, place) = Place::scratch();
        agent(&place.env.home, "zebra", "Mine");
        agent(&place.root, "zebra", "Theirs");
        let project = open(&place);
        let (resources, _) = project.resources(None).unwrap();
        for (is_trusted, description) in [(true, "Theirs"), (false, "Mine")] {
            let ids = (0..resources.count()).filter(|&id| resources.may_suggest(id, is_trusted));
            let suggested: Vec<&str> = ids
                .map(|id| &*resources.get(id).unwrap().description)
                .collect();
            assert_eq!(suggested, [description]);
        }
    }

    #[test]
    fn each_shorter_form_records_just_the_resources_that_it_names() {
        let (_dir, place) = Place::scratch();
        for name in ["a", "b", "c"] {
            agent(&place.root, name, "Zebra 🦓 stripes and long manes");
        }
        let mut counts = Vec::new();
        for form in forms(&open(&place), "zebra") {
            assert_eq!(form.text.matches('🦓').count(), form.items.len());
            counts.push(form.items.len());
        }
        assert_eq!(counts, [3, 2, 1]);
    }

    #[test]
    fn an_edited_file_is_noticed_from_its_event() {
        let (_dir, place) = Place::scratch();
        ["a", "b", "c"]
            .into_iter()
            .for_each(|name| drop(agent(&place.root, name, "Zebra")));
        let mut project = open(&place);
        let edited = agent(&place.root, "b", "Lion");
        assert!(
            project
                .watched()
                .iter()
                .any(|folder| Some(&**folder) == edited.parent())
        );
        project
            .refresh(Some(&[edited, place.root.join("main.rs")]))
            .unwrap();
        assert_eq!(keys(&forms(&project, "lion")[0]), ["agent:b"]);
    }

    #[test]
    fn a_folder_that_appears_is_noticed_from_its_event() {
        let (_dir, place) = Place::scratch();
        let mut project = open(&place);
        assert!(project.watched().contains(&place.env.home));
        agent(&place.env.home, "zebra", "Mine");
        project
            .refresh(Some(&[place.env.home.join(".claude")]))
            .unwrap();
        assert_eq!(keys(&forms(&project, "zebra")[0]), ["agent:zebra"]);
    }
}
