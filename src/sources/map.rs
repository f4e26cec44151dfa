//! The map: one line for each rule and guide, sent once so that the agent can choose for itself.
//!
//! An agent does not go looking for a rule that it has never heard of, and ranking often misses a
//! doc that a later turn needs. A line that names the doc costs about fifteen tokens.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::candidate::{Candidate, Form, Group, Stage};
use super::ranked::Ranked;
use super::request::Trigger;
use super::selection::Picker;
use crate::catalog::{Doc, Role, When, parent};
use crate::store::{Item, ItemKind};
use crate::text;

/// What the history calls the map. It has no hash, so a new doc does not bring a second map.
const NAME: &str = "map of rules and guides";
const HEADING: &str = "\n\nMap of the project's docs; read one before work that it covers:";
const GROUP: Group = Group {
    position: 30,
    heading: "",
};
const MAX_TITLE_CHARS: usize = 60;
/// The line that names the folders of the unlisted docs takes at most this many bytes.
const MAX_REST_BYTES: usize = 200;
const BYTES_PER_TOKEN: usize = 4;
/// When the chosen docs leave too little room, the map shrinks to these shares of its limit. With
/// less room than that, it waits for the next prompt.
const SIZES_IN_PERCENT: [usize; 3] = [100, 70, 40];

/// Whether a doc has a line in the map, if there is room for it.
fn lists(doc: &Doc) -> bool {
    matches!(doc.role, Role::Rule | Role::Guide)
        && (doc.when != When::NAMED || doc.is_manual_rule())
        && doc.translation.is_none()
        && doc.retired.is_none()
}

/// The map, if the main agent is asked for something and does not have one.
pub fn propose(picker: &Picker, ranked: &Ranked) -> Option<Candidate> {
    let (request, selection, config) = (picker.request, &picker.selection, &picker.project.config);
    // The user has asked for nothing to be guessed when their selector fails.
    let is_left_alone = selection.failure.is_some()
        && selection.decided_by.is_some()
        && !config.selector.runs_in_background();
    if config.injection.map_tokens == 0
        || matches!(request.trigger, Trigger::Task(_))
        || !ranked.assessment.prompt.has_substance()
        || request.held.has(ItemKind::Map, NAME)
        || is_left_alone
    {
        return None;
    }
    let docs = listed(picker, ranked);
    let mut per_folder = FxHashMap::default();
    for doc in &docs {
        *per_folder.entry(parent(&doc.path)).or_default() += 1;
    }
    let mut forms = Vec::new();
    for percent in SIZES_IN_PERCENT {
        let max_bytes = config
            .injection
            .map_tokens
            .saturating_mul(BYTES_PER_TOKEN * percent)
            / 100;
        forms.extend(form(&docs, per_folder.clone(), max_bytes));
    }
    Some(Candidate::new(Stage::Lines, GROUP, forms))
}

/// The docs in the order in which the map lists them: the rules, and then the guides. Within each,
/// the likeliest come first, and then those near the top of the tree.
fn listed<'a>(picker: &Picker, ranked: &Ranked<'a>) -> Vec<&'a Doc> {
    let mut listed = Vec::new();
    for (doc, rank) in ranked.docs_with_ranks() {
        // A doc that the model has, or is about to get or be pointed to, needs no line.
        if lists(doc)
            && !picker.selection.has(doc)
            && !picker.rules.always_applies(doc)
            && !picker.request.held.has(ItemKind::Doc, &doc.path)
            && picker.may_send(doc)
        {
            let depth = doc.path.bytes().filter(|&byte| byte == b'/').count();
            listed.push(((doc.role, rank, depth), doc));
        }
    }
    listed.sort_by_key(|&(order, _)| order);
    listed.into_iter().map(|(_, doc)| doc).collect()
}

/// The docs that the map in a delivery's text lists, out of `docs`.
pub fn listed_in<'a>(delivery: &str, docs: &'a [Doc]) -> Vec<&'a Doc> {
    let Some((_, map)) = delivery.rsplit_once(HEADING) else {
        return Vec::new();
    };
    let by_line: FxHashMap<String, &Doc> = docs.iter().map(|doc| (line(doc), doc)).collect();
    let lines = map.lines().skip(1);
    lines.map_while(|line| by_line.get(line).copied()).collect()
}

/// The longest map within `max_bytes`, or `None` if not even one doc fits. `per_folder` says how
/// many of the docs each folder has.
fn form(docs: &[&Doc], mut per_folder: FxHashMap<&str, usize>, max_bytes: usize) -> Option<Form> {
    let mut lines = Vec::new();
    let mut bytes = HEADING.len();
    for doc in docs {
        let line = format!("\n{}", line(doc));
        // An agent finds a guide by itself, so guides fill less than half of the room.
        let limit = if doc.role == Role::Rule {
            max_bytes
        } else {
            max_bytes * 2 / 5
        };
        if bytes + line.len() > limit {
            break;
        }
        bytes += line.len();
        lines.push(line);
    }
    // The last lines give way to the one that says where the rest are.
    let mut rest = String::new();
    if lines.len() < docs.len() {
        while bytes + MAX_REST_BYTES.min(max_bytes / 3) > max_bytes {
            bytes -= lines.pop()?.len();
        }
        for doc in &docs[..lines.len()] {
            *per_folder.get_mut(parent(&doc.path))? -= 1;
        }
        rest = rest_line(&per_folder, max_bytes - bytes);
    }
    if lines.is_empty() {
        return None;
    }
    let reason = format!("lists {} of {}", lines.len(), docs.len());
    let text = [HEADING, &lines.concat(), &rest].concat();
    Some(Form::new(&text, Item::new(ItemKind::Map, NAME, &reason)))
}

fn line(doc: &Doc) -> String {
    let mut line = format!("- {}", doc.path);
    if doc.role == Role::Rule {
        line += " (rule)";
    }
    if !is_spelled_in(&doc.title, &doc.path) {
        line += ": ";
        line += &text::one_line(&doc.title, MAX_TITLE_CHARS);
    }
    line
}

/// Whether the path holds every word of the title, which then would tell the agent nothing more.
fn is_spelled_in(title: &str, path: &str) -> bool {
    let (title, path) = (title.to_lowercase(), path.to_lowercase());
    let mut words = title.split(|c: char| !c.is_alphanumeric());
    words.all(|word| path.contains(word))
}

/// Says how many docs are not listed, and names their folders, the fullest first.
fn rest_line(per_folder: &FxHashMap<&str, usize>, max_bytes: usize) -> String {
    let mut folders = Vec::from_iter(per_folder.iter().filter(|(_, count)| **count > 0));
    folders.sort_unstable_by_key(|&(folder, count)| (Reverse(count), folder));

    const ELSEWHERE: &str = " and elsewhere";
    let mut line = format!("\n{} more in", per_folder.values().sum::<usize>());
    for (position, (folder, _)) in folders.into_iter().enumerate() {
        let folder = if folder.is_empty() { "." } else { folder };
        let named = format!("{} {folder}/", if position == 0 { "" } else { "," });
        if line.len() + named.len() + ELSEWHERE.len() > max_bytes {
            line += if position == 0 {
                " other places"
            } else {
                ELSEWHERE
            };
            break;
        }
        line += &named;
    }
    if line.len() <= max_bytes {
        line
    } else {
        String::new()
    }
}
