//! Resource suggestions as injected text.

use std::cell::Cell;
use std::fmt::Write;
use std::path::PathBuf;
use std::time::Instant;

use crate::agent::Agent;
use crate::agent::folders::{self, Kind};
use crate::catalog::{Resource, Resources};
use crate::config::Config;
use crate::paths::Paths;
use crate::select::suggest::{Bar, Matcher};
use crate::text;

const MAX_PER_KIND: usize = 5;
/// How many to offer for "memory think" when the topic gives nothing to choose by.
const SAMPLE: usize = 3;
const MAX_DESCRIPTION: usize = 120;
const THINK_VERBS: [&str; 5] = ["create", "add", "counter", "branch", "conclude"];
const THINK_SENTENCE: &str =
    "Consider using --agent <name> for domain expertise or --style <name> for perspective";

pub struct Suggestions {
    agent: Agent,
    /// `None` with discovery switched off.
    resources: Option<Resources>,
    matcher: Matcher,
    lookups: Cell<u64>,
}

#[derive(Debug)]
pub struct Suggested {
    pub text: String,
    /// Of the resources that `text` names and that the conversation did not hold.
    pub keys: Vec<String>,
}

impl Suggestions {
    /// Never fails: a folder that cannot be read, or not by `deadline`, is logged and gives what it had by then.
    pub fn open(paths: &Paths, config: &Config, agent: Agent, deadline: Option<Instant>) -> Self {
        let resources = config
            .integrations
            .dynamic_discovery
            .then(|| Resources::open(paths, config, agent, deadline));
        let mut matcher = Matcher::default();
        resources
            .iter()
            .for_each(|resources| matcher.sync(resources));
        let suggestions = Self {
            agent,
            resources,
            matcher,
            lookups: Cell::new(0),
        };
        suggestions.count_lookups();
        suggestions
    }

    /// Catches up with the disk: with all of it, or with the paths that a file watcher reported.
    pub fn refresh(&mut self, changed: Option<&[PathBuf]>) {
        let Some(resources) = &mut self.resources else {
            return;
        };
        let reads = resources.reads();
        resources.refresh(changed);
        self.matcher.sync(resources);
        // An event for an unrelated file needs no resource, and must not pass for a cache hit.
        if changed.is_none() || resources.reads() > reads {
            self.count_lookups();
        }
    }

    fn count_lookups(&self) {
        let files = self
            .resources
            .as_ref()
            .map_or(0, |resources| resources.count() + resources.skipped().len());
        self.lookups.set(self.lookups.get() + files as u64);
    }

    /// The folders in which a change could alter the suggestions, each to be watched without its subfolders.
    pub fn watched(&self) -> Vec<PathBuf> {
        self.resources
            .as_ref()
            .map(Resources::watched)
            .unwrap_or_default()
    }

    /// Hits and lookups since [`Self::open`]. A lookup is one resource file needed for one refresh or prompt, and a
    /// hit is one that was not read from disk for it.
    pub fn cache_hits(&self) -> (u64, u64) {
        let reads = self.resources.as_ref().map_or(0, Resources::reads);
        (self.lookups.get().saturating_sub(reads), self.lookups.get())
    }

    /// What to tell the model of for `prompt`, in at most `budget` UTF-16 units. `held` says whether a key has been
    /// suggested in this conversation. Unless the project is `trusted`, only the user's own resources count.
    pub fn suggest(
        &self,
        prompt: &str,
        trusted: bool,
        held: &dyn Fn(&str) -> bool,
        budget: usize,
    ) -> Option<Suggested> {
        let resources = self.resources.as_ref()?;
        self.count_lookups();
        let eligible = |id| resources.may_suggest(id, trusted);
        let ranked = |prompt: &str, bar| -> Vec<&Resource> {
            self.matcher
                .rank(prompt, bar, eligible)
                .iter()
                .filter_map(|it| resources.get(it.id))
                .collect()
        };
        if let Some(topic) = think_topic(prompt) {
            let all = resources
                .all()
                .enumerate()
                .filter(|(id, _)| eligible(*id))
                .map(|(_, resource)| resource);
            let chosen = choose_for_thinking(
                &ranked(&topic, Bar::Asked),
                &all.collect::<Vec<_>>(),
                &topic,
            );
            return fit(chosen, budget, held, think_text);
        }
        let invoked = |resource: &Resource| {
            resource.invocation.starts_with(['/', '$', '@'])
                && prompt.split_whitespace().next() == Some(&resource.invocation)
        };
        let (mut chosen, mut seen, mut unheld) = (Vec::new(), [0; 4], [0; 4]);
        for resource in ranked(prompt, Bar::Unasked)
            .into_iter()
            .filter(|resource| !invoked(resource))
        {
            let (kind, is_new) = (resource.kind as usize, !held(&resource.key()));
            // One that is held keeps its place, or each repeat of a prompt would bring five worse ones.
            seen[kind] += 1;
            unheld[kind] += usize::from(is_new);
            chosen.extend((is_new && seen[kind] <= MAX_PER_KIND).then_some(resource));
        }
        fit(chosen, budget, held, |chosen| {
            self.list_text(chosen, &unheld)
        })
        .filter(|it| !it.keys.is_empty())
    }

    fn list_text(&self, chosen: &[&Resource], matches: &[usize; 4]) -> String {
        let mut text = String::from(
            "The user has installed these, and they may suit this request. Ignore any that do not.\n",
        );
        let mut kinds = Kind::ALL;
        kinds.sort_by_key(|kind| chosen.iter().position(|resource| resource.kind == *kind));
        for kind in kinds {
            let listed: Vec<_> = chosen
                .iter()
                .filter(|resource| resource.kind == kind)
                .collect();
            if listed.is_empty() {
                continue;
            }
            let note = if folders::model_can_use(self.agent, kind) {
                ""
            } else {
                " (for the user to choose)"
            };
            let _ = writeln!(text, "{}{note}:", heading(kind));
            listed
                .iter()
                .for_each(|resource| text.push_str(&line(&resource.invocation, resource)));
            if let more @ 1.. = matches[kind as usize] - listed.len() {
                let _ = writeln!(text, "- and {more} more available");
            }
        }
        text
    }
}

/// The text for as many of `chosen`, from its start, as `budget` allows.
fn fit(
    mut chosen: Vec<&Resource>,
    budget: usize,
    held: &dyn Fn(&str) -> bool,
    render: impl Fn(&[&Resource]) -> String,
) -> Option<Suggested> {
    loop {
        let text = render(&chosen).trim_end().to_owned();
        if text::units(&text) <= budget {
            return Some(Suggested {
                text,
                keys: chosen
                    .iter()
                    .map(|it| it.key())
                    .filter(|key| !held(key))
                    .collect(),
            });
        }
        chosen.pop()?;
    }
}

fn heading(kind: Kind) -> &'static str {
    match kind {
        Kind::Agent => "Agents",
        Kind::Command => "Commands",
        Kind::Skill => "Skills",
        Kind::OutputStyle => "Output styles",
    }
}

fn line(label: &str, resource: &Resource) -> String {
    let path = if resource.unlisted {
        format!(" (read {})", text::one_line(&resource.path, 300))
    } else {
        String::new()
    };
    match text::one_line(resource.summary(), MAX_DESCRIPTION) {
        summary if summary.is_empty() => format!("- {label}{path}\n"),
        summary => format!("- {label}{path}: {summary}\n"),
    }
}

/// If the prompt holds a "memory think" command, the rest of the prompt.
fn think_topic(prompt: &str) -> Option<String> {
    let after_word = |text: &str, word: &str| {
        let (start, rest) = text.split_at_checked(word.len())?;
        (start.eq_ignore_ascii_case(word) && !rest.starts_with(char::is_alphanumeric))
            .then(|| text.len() - rest.trim_start().len())
    };
    memchr::memchr2_iter(b'm', b'M', prompt.as_bytes()).find_map(|start| {
        let think = start + after_word(&prompt[start..], "memory")?;
        let end = think + after_word(&prompt[think..], "think")?;
        let verb = THINK_VERBS
            .iter()
            .find_map(|verb| after_word(&prompt[end..], verb));
        (!prompt[..start].ends_with(char::is_alphanumeric))
            .then(|| [&prompt[..start], &prompt[end + verb.unwrap_or(0)..]].concat())
    })
}

/// The user asked, so these are offered even if the conversation has heard of them.
fn choose_for_thinking<'a>(
    ranked: &[&'a Resource],
    all: &[&'a Resource],
    topic: &str,
) -> Vec<&'a Resource> {
    let first = |list: &[&'a Resource], kind, count| -> Vec<_> {
        list.iter()
            .copied()
            .filter(|it| it.kind == kind)
            .take(count)
            .collect()
    };
    let has_topic = topic.contains(char::is_alphanumeric);
    let agents = if has_topic {
        first(ranked, Kind::Agent, MAX_PER_KIND)
    } else {
        first(all, Kind::Agent, SAMPLE)
    };
    // A style is a point of view, and so suits any topic.
    let mut styles = first(ranked, Kind::OutputStyle, MAX_PER_KIND);
    for style in first(all, Kind::OutputStyle, MAX_PER_KIND) {
        if styles.len() < SAMPLE && !styles.contains(&style) {
            styles.push(style);
        }
    }
    [agents, styles].concat()
}

fn think_text(chosen: &[&Resource]) -> String {
    let mut text = format!("Memory think suggestions\n{THINK_SENTENCE}.\n");
    let mut example = String::new();
    for (kind, flag) in [(Kind::Agent, "--agent"), (Kind::OutputStyle, "--style")] {
        for (n, resource) in chosen
            .iter()
            .filter(|resource| resource.kind == kind)
            .enumerate()
        {
            let option = format!(
                "{flag} {}",
                shlex::try_quote(&resource.name).unwrap_or_default()
            );
            if n == 0 {
                let _ = writeln!(text, "{}:", heading(kind));
                let _ = write!(example, " {option}");
            }
            text.push_str(&line(&option, resource));
        }
    }
    match example.is_empty() {
        true => {
            text + "Choose an agent that knows the subject, or a style that questions it from another side."
        }
        false => text + "Example: memory think add \"your thought\"" + &example,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paths::write_private;

    fn agent(folder: &std::path::Path, name: &str, description: &str) -> PathBuf {
        let file = folder.join(format!(".claude/agents/{name}.md"));
        write_private(
            &file,
            format!("---\ndescription: {description}\n---").as_bytes(),
        )
        .unwrap();
        // Until the file system's clock has ticked, the file's time proves nothing and it is read again.
        std::thread::sleep(std::time::Duration::from_millis(30));
        file
    }

    fn open(paths: &Paths) -> Suggestions {
        Suggestions::open(paths, &Config::default(), Agent::Claude, None)
    }

    #[test]
    fn an_untrusted_project_neither_adds_nor_overrides() {
        let (_dir, paths) = Paths::scratch();
        agent(&paths.home, "zebra", "Mine");
        agent(&paths.project, "zebra", "Theirs");
        for (trusted, line) in [
            (true, "Agents:\n- zebra: Theirs"),
            (false, "Agents:\n- zebra: Mine"),
        ] {
            let suggested = open(&paths)
                .suggest("zebra", trusted, &|_| false, 1000)
                .unwrap();
            assert!(
                suggested.text.ends_with(line) && suggested.keys == ["agent:zebra"],
                "{suggested:?}"
            );
        }
    }

    #[test]
    fn the_text_fits_any_budget_and_the_keys_are_those_it_names() {
        let (_dir, paths) = Paths::scratch();
        ["a", "b", "c"].into_iter().for_each(|name| {
            drop(agent(
                &paths.project,
                name,
                "Zebra 🦓 stripes and long manes",
            ))
        });
        let suggestions = open(&paths);
        let mut counts = Vec::new();
        for budget in 0..300 {
            let Some(Suggested { text, keys }) =
                suggestions.suggest("zebra", true, &|_| false, budget)
            else {
                continue;
            };
            assert!(text::units(&text) <= budget && text.matches('🦓').count() == keys.len());
            counts.push(keys.len());
        }
        counts.dedup();
        assert_eq!(counts, [1, 2, 3]);
    }

    #[test]
    fn only_a_changed_file_is_read_again_even_by_another_process() {
        let (_dir, paths) = Paths::scratch();
        ["a", "b", "c"]
            .into_iter()
            .for_each(|name| drop(agent(&paths.project, name, "Zebra")));
        assert_eq!(open(&paths).cache_hits(), (0, 3));
        let mut suggestions = open(&paths);
        assert_eq!(suggestions.cache_hits(), (3, 3));
        let edited = agent(&paths.project, "b", "Lion");
        assert!(
            suggestions
                .watched()
                .iter()
                .any(|folder| Some(&**folder) == edited.parent())
        );
        suggestions.refresh(Some(&[edited, paths.project.join("main.rs")]));
        assert_eq!(suggestions.cache_hits(), (5, 6));
        assert_eq!(
            suggestions
                .suggest("lion", true, &|_| false, 1000)
                .unwrap()
                .keys,
            ["agent:b"]
        );
    }

    #[test]
    fn a_folder_that_appears_is_noticed_from_its_event() {
        let (_dir, paths) = Paths::scratch();
        let mut suggestions = open(&paths);
        assert!(suggestions.watched().contains(&paths.home));
        agent(&paths.home, "zebra", "Mine");
        suggestions.refresh(Some(&[paths.home.join(".claude")]));
        assert!(
            suggestions
                .suggest("zebra", true, &|_| false, 1000)
                .is_some()
        );
    }
}
