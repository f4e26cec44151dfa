//! The user's agents, commands, skills and styles as a source of suggestions.

use std::path::PathBuf;
use std::time::Instant;

use super::candidate::{Candidate, Form, Group, Stage};
use super::held::Held;
use super::request::{Proposal, Request, Source, Trigger};
use super::resource_text::{self, of_kind};
use crate::agent::Agent;
use crate::agent::folders::ResourceKind;
use crate::catalog::{Resource, Resources};
use crate::config::Config;
use crate::place::Place;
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

pub struct ResourceSource {
    agent: Agent,
    /// `None` with discovery switched off.
    resources: Option<Resources>,
    matcher: Matcher,
}

impl ResourceSource {
    /// This never fails. A folder that cannot be read, or not by `deadline`, is logged and gives
    /// what had been found in it by then.
    pub fn open(place: &Place, config: &Config, agent: Agent, deadline: Option<Instant>) -> Self {
        let mut source = Self {
            agent,
            resources: None,
            matcher: Matcher::default(),
        };
        if config.integrations.dynamic_discovery {
            let resources = Resources::open(place, config, agent, deadline);
            source.matcher.sync(&resources);
            source.resources = Some(resources);
        }
        source
    }

    /// Catches up with the disk: with all of it, or with the paths that a file watcher reported.
    pub fn refresh(&mut self, changed: Option<&[PathBuf]>) {
        let Some(resources) = &mut self.resources else {
            return;
        };
        resources.refresh(changed);
        self.matcher.sync(resources);
    }

    /// The folders in which a change could alter the suggestions, each to be watched without its
    /// subfolders.
    pub fn watched(&self) -> Vec<PathBuf> {
        self.resources
            .as_ref()
            .map(Resources::watched)
            .unwrap_or_default()
    }

    /// The suggestions for `prompt`: first all of them, then ever shorter lists of the best.
    fn forms(&self, prompt: &str, is_trusted: bool, held: &Held) -> Vec<Form> {
        let Some(resources) = &self.resources else {
            return Vec::new();
        };
        let is_eligible = |id: usize| resources.may_suggest(id, is_trusted);
        let rank = |text: &str, bar: Bar| -> Vec<&Resource> {
            let matches = self.matcher.rank(text, bar, is_eligible);
            matches
                .iter()
                .filter_map(|found| resources.get(found.id))
                .collect()
        };
        let mut forms = Vec::new();

        if let Some(topic) = think_topic(prompt) {
            let eligible = (0..resources.count()).filter(|&id| is_eligible(id));
            let all: Vec<&Resource> = eligible.filter_map(|id| resources.get(id)).collect();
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
            let text = resource_text::list(self.agent, &chosen[..count], &matches);
            forms.push(form(&text, &chosen[..count], held));
        }
        forms
    }
}

impl Source for ResourceSource {
    fn propose(&mut self, request: &Request) -> Proposal {
        let Trigger::Prompt(prompt) = request.trigger else {
            return Proposal::default();
        };
        let forms = self.forms(prompt, request.project_is_trusted, request.held);
        vec![Candidate::new(Stage::Leftover, GROUP, forms)].into()
    }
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
    use super::*;
    use crate::files::write_private;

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

    fn open(place: &Place) -> ResourceSource {
        ResourceSource::open(place, &Config::default(), Agent::Claude, None)
    }

    fn forms(source: &ResourceSource, prompt: &str, trusted: bool) -> Vec<Form> {
        source.forms(prompt, trusted, &Held::default())
    }

    fn keys(form: &Form) -> Vec<&str> {
        form.items.iter().map(|item| item.path.as_str()).collect()
    }

    #[test]
    fn an_untrusted_project_neither_adds_nor_overrides() {
        let (_dir, place) = Place::scratch();
        agent(&place.env.home, "zebra", "Mine");
        agent(&place.root, "zebra", "Theirs");
        for (trusted, line) in [
            (true, "Agents:\n- zebra: Theirs"),
            (false, "Agents:\n- zebra: Mine"),
        ] {
            let best = &forms(&open(&place), "zebra", trusted)[0];
            assert!(best.text.ends_with(line), "{best:?}");
            assert_eq!(keys(best), ["agent:zebra"]);
        }
    }

    #[test]
    fn each_shorter_form_records_just_the_resources_that_it_names() {
        let (_dir, place) = Place::scratch();
        for name in ["a", "b", "c"] {
            agent(&place.root, name, "Zebra 🦓 stripes and long manes");
        }
        let mut counts = Vec::new();
        for form in forms(&open(&place), "zebra", true) {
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
        let mut source = open(&place);
        let edited = agent(&place.root, "b", "Lion");
        assert!(
            source
                .watched()
                .iter()
                .any(|folder| Some(&**folder) == edited.parent())
        );
        source.refresh(Some(&[edited, place.root.join("main.rs")]));
        assert_eq!(keys(&forms(&source, "lion", true)[0]), ["agent:b"]);
    }

    #[test]
    fn a_folder_that_appears_is_noticed_from_its_event() {
        let (_dir, place) = Place::scratch();
        let mut source = open(&place);
        assert!(source.watched().contains(&place.env.home));
        agent(&place.env.home, "zebra", "Mine");
        source.refresh(Some(&[place.env.home.join(".claude")]));
        assert_eq!(keys(&forms(&source, "zebra", true)[0]), ["agent:zebra"]);
    }
}
