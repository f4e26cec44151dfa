//! What the catalog keeps of one doc's text: how it describes itself, and what it refers to.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::classify::signs::Signs;
use super::doc::Role;
use super::doc::{Doc, Scope};
use super::frontmatter;
pub use super::markup::Reference;
use super::markup::{self, Format};
use super::when::{self, DeclaredRule};
use crate::text;

const MAX_TITLE: usize = 120;
const MAX_DESCRIPTION: usize = 500;
const MAX_TAGS: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outline {
    pub title: Option<String>,
    pub description: String,
    pub tags: Vec<String>,
    pub rule: DeclaredRule,
    pub signs: Signs,
    pub references: Vec<Reference>,
    pub hash: u64,
    pub tokens: usize,
}

pub fn parse(whole: &str, format: Format) -> Outline {
    let (front, body) = frontmatter::split(whole);
    let summary = markup::summarize(body, format);
    let declared = |keys: &[&str], max| {
        keys.iter()
            .find_map(|key| front.text(key))
            .map(|it| text::one_line(&it, max))
    };
    let mut tags = Vec::new();
    let listed = [front.list("tags"), front.list("keywords")].concat();
    for tag in listed.iter().take(MAX_TAGS) {
        let tag = text::one_line(tag, MAX_TITLE);
        if !tags.contains(&tag) {
            tags.push(tag);
        }
    }
    Outline {
        title: declared(&["title"], MAX_TITLE)
            .or(summary.title)
            .or_else(|| declared(&["name"], MAX_TITLE)),
        description: declared(&["description", "summary"], MAX_DESCRIPTION)
            .or(summary.lead)
            .unwrap_or_default(),
        tags,
        rule: DeclaredRule::from(&front),
        signs: Signs::read(&front, body),
        references: summary.references,
        hash: text::hash(whole),
        tokens: text::tokens(body),
    }
}

impl Outline {
    /// The doc at `path`, which was reached by way of `via`. What it does not declare is derived
    /// from its name.
    pub fn doc(&self, path: String, file: PathBuf, scope: Scope, via: &str) -> Doc {
        let stem = Path::new(&path)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let title = self
            .title
            .clone()
            .unwrap_or_else(|| stem.replace(['-', '_'], " "));
        let folder = Path::new(&path)
            .parent()
            .and_then(Path::file_name)
            .unwrap_or_default()
            .to_string_lossy();
        let tags_declared = !self.tags.is_empty();
        let mut doc = Doc {
            tags: if tags_declared {
                self.tags.clone()
            } else {
                derived_tags(&[&stem, &title, &folder])
            },
            tags_declared,
            title,
            description: self.description.clone(),
            link_texts: Vec::new(),
            when: self.rule.when(via),
            role: Role::default(),
            folder: None,
            translation: None,
            retired: None,
            signs: self.signs.clone(),
            hash: self.hash,
            tokens: self.tokens,
            path,
            file,
            scope,
        };
        if scope == Scope::Project {
            when::confine_to_own_folder(&mut doc, via);
        }
        doc
    }
}

fn derived_tags(names: &[&str]) -> Vec<String> {
    const FILLER: [&str; 24] = [
        "about", "an", "and", "are", "at", "by", "doc", "docs", "for", "from", "how", "in", "is",
        "it", "of", "on", "or", "our", "the", "to", "we", "what", "with", "your",
    ];
    let mut tags = Vec::new();
    let words = names
        .iter()
        .flat_map(|name| name.split(|c: char| !c.is_alphanumeric()));
    for word in words.map(str::to_lowercase) {
        if word.len() > 1
            && word.contains(char::is_alphabetic)
            && !FILLER.contains(&word.as_str())
            && !tags.contains(&word)
        {
            tags.push(word);
        }
    }
    tags
}

#[cfg(test)]
mod tests {
    use super::*;

    fn targets(text: &str) -> Vec<String> {
        parse(text, Format::Markdown)
            .references
            .into_iter()
            .map(|reference| reference.target)
            .collect()
    }

    #[test]
    fn links_and_imports_of_every_style_are_references() {
        let text = "[a](a.md#top) [b][r] [c](<c d.md> \"t\") [e](e%20f.md?raw) [g](..\\..\\g.md) [h](mdc:h.md)\n\
                    See @docs/my_i_j.md, (@k.md) #[[file:l.md]]\n\n| [m](m.md) |\n|-|\n\n[r]: sub\\b.md";
        let expected = [
            "a.md",
            "sub/b.md",
            "c d.md",
            "e f.md",
            "../../g.md",
            "/h.md",
            "docs/my_i_j.md",
            "k.md",
            "l.md",
            "m.md",
        ];
        assert_eq!(targets(text), expected);
    }

    #[test]
    fn code_images_web_pages_and_people_are_not() {
        let text = "`@a.md` `[b](b.md)` ![c](c.md) [d](https://x.org/d.md) [e](//x.org/e.md) [f](#f) [g](a%00.md) \
                    <me@x.md> me@y.md @octocat\n\n```\n[h](h.md) @i.md\n```";
        assert_eq!(targets(text), [""; 0]);
    }

    #[test]
    fn a_path_in_backticks_is_a_reference_but_a_command_or_a_glob_is_not() {
        let text = "`guides/a.md` `b.rst:12` [`c.md`](d.md) `cat e.md` `*.md` `<name>.md` `f.rs`";
        assert_eq!(targets(text), ["guides/a.md", "b.rst", "d.md"]);
    }

    #[test]
    fn the_title_and_lead_are_found_past_badges_and_code() {
        let outline = parse(
            "```sh\n# not this\n```\n\n# The `db` *layer*\n\n[![ci](a.svg)](b) | [Site](c)\n\nKeeps [rows](r.md)\nsafe.\n\nMore.",
            Format::Markdown,
        );
        assert_eq!(
            (
                outline.title.unwrap().as_str(),
                outline.description.as_str()
            ),
            ("The db layer", "Keeps rows safe.")
        );
    }
}
