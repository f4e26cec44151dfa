//! Keeping pasted docs from calling up a skill or a plugin.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::{home, resources};
use crate::agent::folders::ResourceKind;
use crate::place::Place;
use crate::text;

/// These bound the search of one folder for skills.
const MAX_DEPTH: usize = 7;
const MAX_ENTRIES: usize = 20_000;

/// The names by which a prompt can call up a skill, Codex's own and those of plugins included.
pub fn skill_names(place: &Place) -> Vec<String> {
    let mut folders: Vec<PathBuf> = Vec::new();
    for folder in resources::places(place).folders {
        if folder.kind == ResourceKind::Skill {
            folders.push(folder.path);
        }
    }
    folders.push(home::folder(place).join("plugins/cache"));

    let mut names = Vec::new();
    for folder in folders {
        let walk = ignore::WalkBuilder::new(folder)
            .standard_filters(false)
            .follow_links(true)
            .max_depth(Some(MAX_DEPTH))
            .build();
        for entry in walk.take(MAX_ENTRIES).flatten() {
            if entry.file_name() == "SKILL.md" {
                names.extend(declared_name(entry.path()));
                names.extend(folder_name(entry.path()));
            }
        }
    }
    names
}

fn declared_name(skill: &Path) -> Option<String> {
    let text = text::read(skill, text::MAX_FILE).ok()?;
    let name = text.lines().find_map(|line| line.strip_prefix("name:"))?;
    Some(name.trim().trim_matches(['"', '\'']).to_owned())
}

fn folder_name(skill: &Path) -> Option<String> {
    Some(skill.parent()?.file_name()?.to_str()?.to_owned())
}

/// Codex loads a skill for `$name` or a link `[$name](…)` anywhere in a prompt, and a plugin for
/// `[@name](plugin:…)`. This replaces the sign in each such mention with its full-width form. Other
/// `$` and `@` signs stay, since docs are full of shell variables.
pub fn without_mentions(text: &str, skills: &dyn Fn() -> Vec<String>) -> String {
    let skills = LazyCell::new(skills);
    let names_a_skill = |name: &str| {
        name.split(':')
            .any(|part| skills.iter().any(|skill| skill == part))
    };
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let mention = match c {
            '$' | '@' => mention_at(text, at),
            _ => None,
        };
        safe.push(match mention {
            Some(Mention { name, link }) if c == '$' && (link.is_some() || names_a_skill(name)) => {
                '＄'
            }
            Some(Mention {
                link: Some(link), ..
            }) if c == '@' && link.starts_with("plugin:") => '＠',
            _ => c,
        });
    }
    safe
}

struct Mention<'a> {
    name: &'a str,
    /// If the mention is the label of a link: the text from the link's target on.
    link: Option<&'a str>,
}

/// The mention that opens with the sign at byte `at`, if a name follows the sign.
fn mention_at(text: &str, at: usize) -> Option<Mention<'_>> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | ':');
    let after = &text[at + 1..];
    let (name, rest) = after.split_at(after.find(|c| !in_name(c)).unwrap_or(after.len()));
    if name.is_empty() {
        return None;
    }
    let link = match rest.strip_prefix(']') {
        Some(rest) if text[..at].ends_with('[') => rest.trim_start().strip_prefix('('),
        _ => None,
    };
    Some(Mention { name, link })
}
