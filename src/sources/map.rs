//! The map: one line for each rule and guide, sent once so that the agent can choose for itself.
//!
//! An agent does not go looking for a rule that it has never heard of, and ranking often misses a
//! doc that a later turn needs. A line that names the doc costs about fifteen tokens.

use std::collections::{BTreeMap, HashMap};

use super::candidate::{Candidate, Form, Group, Stage};
use crate::catalog::{Doc, Mode, Role};
use crate::store::{Item, ItemKind};
use crate::text;

/// What the history calls the map. It has no hash, so a new doc does not bring a second map.
pub const NAME: &str = "map of rules and guides";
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
pub fn lists(doc: &Doc) -> bool {
    matches!(doc.role, Role::Rule | Role::Guide)
        && doc.mode != Mode::Manual
        && doc.translation.is_none()
        && doc.retired.is_none()
}

/// Sorts docs, given by their index in `catalog`, into the order in which the map lists them. Where
/// the prompt gives no hint, rules come first, and then docs near the top of the tree.
pub fn sort(listed: &mut [usize], catalog: &[Doc], likeliest: &[usize]) {
    let ranks: HashMap<usize, usize> = likeliest.iter().copied().zip(0..).collect();
    listed.sort_by_cached_key(|index| {
        let doc = &catalog[*index];
        let rank = ranks.get(index).copied().unwrap_or(usize::MAX);
        (rank, doc.role, doc.path.matches('/').count())
    });
}

pub fn candidate(docs: &[&Doc], max_tokens: usize) -> Candidate {
    let mut forms = Vec::new();
    for percent in SIZES_IN_PERCENT {
        let max_bytes = max_tokens.saturating_mul(BYTES_PER_TOKEN * percent) / 100;
        forms.extend(form(docs, max_bytes));
    }
    Candidate::new(Stage::Lines, GROUP, forms)
}

/// The docs that the map in a delivery's text lists, out of `docs`.
pub fn listed_in<'a>(delivery: &str, docs: &'a [Doc]) -> Vec<&'a Doc> {
    let Some((_, map)) = delivery.rsplit_once(HEADING) else {
        return Vec::new();
    };
    let by_line: HashMap<String, &Doc> = docs.iter().map(|doc| (line(doc), doc)).collect();
    let lines = map.lines().skip(1);
    lines.map_while(|line| by_line.get(line).copied()).collect()
}

/// The longest map within `max_bytes`, or `None` if not even one doc fits.
fn form(docs: &[&Doc], max_bytes: usize) -> Option<Form> {
    let mut lines = Vec::new();
    let mut bytes = HEADING.len();
    for doc in docs {
        let line = format!("\n{}", line(doc));
        if bytes + line.len() > max_bytes {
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
        rest = rest_line(&docs[lines.len()..], max_bytes - bytes);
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
fn rest_line(rest: &[&Doc], max_bytes: usize) -> String {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for doc in rest {
        let folder = doc.path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        *counts.entry(folder).or_default() += 1;
    }
    let mut folders: Vec<(&str, usize)> = counts.into_iter().collect();
    folders.sort_by_key(|&(_, count)| std::cmp::Reverse(count));

    const ELSEWHERE: &str = " and elsewhere";
    let mut line = format!("\n{} more in", rest.len());
    for (position, (folder, _)) in folders.into_iter().enumerate() {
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
