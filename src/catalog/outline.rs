//! What the catalog keeps of one doc's text: how it describes itself, and what it refers to.

use std::path::{Path, PathBuf};

use pulldown_cmark::{
    Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, TextMergeWithOffset,
};
use serde::{Deserialize, Serialize};

use super::rules::Declared;
use super::{Doc, Scope, frontmatter};
use crate::text;

const MAX_TITLE: usize = 120;
const MAX_LEAD: usize = 200;
const MAX_DESCRIPTION: usize = 500;
const MAX_TAGS: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outline {
    pub title: Option<String>,
    pub description: String,
    pub tags: Vec<String>,
    pub rule: Declared,
    pub references: Vec<Reference>,
    pub hash: u64,
    pub tokens: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// A path with `/` separators. It starts with one if it is meant from the project root.
    pub target: String,
    /// Empty for an import.
    pub text: String,
}

pub fn parse(whole: &str) -> Outline {
    let (front, body) = frontmatter::split(whole);
    let scan = scan(body);
    let declared = |keys: &[&str], max| {
        keys.iter()
            .find_map(|key| front.text(key))
            .map(|it| text::one_line(&it, max))
    };
    let mut tags = Vec::new();
    for tag in front
        .list("tags")
        .iter()
        .chain(&front.list("keywords"))
        .take(MAX_TAGS)
    {
        let tag = text::one_line(tag, MAX_TITLE);
        if !tags.contains(&tag) {
            tags.push(tag);
        }
    }
    Outline {
        title: declared(&["title"], MAX_TITLE)
            .or(scan.title)
            .or_else(|| declared(&["name"], MAX_TITLE)),
        description: declared(&["description", "summary"], MAX_DESCRIPTION)
            .or(scan.lead)
            .unwrap_or_default(),
        tags,
        rule: Declared::from(&front),
        references: scan.references,
        hash: text::hash(whole),
        tokens: text::tokens(body),
    }
}

impl Outline {
    /// The doc at `path`, which was reached by way of `via`. What it does not declare is derived from its name.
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
        Doc {
            tags: if tags_declared {
                self.tags.clone()
            } else {
                derived_tags(&[&stem, &title, &folder])
            },
            tags_declared,
            title,
            description: self.description.clone(),
            link_texts: Vec::new(),
            mode: self.rule.mode(via),
            globs: self.rule.globs.clone(),
            hash: self.hash,
            tokens: self.tokens,
            path,
            file,
            scope,
        }
    }
}

fn derived_tags(names: &[&str]) -> Vec<String> {
    const FILLER: [&str; 24] = [
        "about", "an", "and", "are", "at", "by", "doc", "docs", "for", "from", "how", "in", "is",
        "it", "of", "on", "or", "our", "the", "to", "we", "what", "with", "your",
    ];
    let mut tags = Vec::new();
    for word in names
        .iter()
        .flat_map(|name| name.split(|c: char| !c.is_alphanumeric()))
        .map(str::to_lowercase)
    {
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

#[derive(Default)]
pub(super) struct Scan {
    pub title: Option<String>,
    /// The first stretch of prose.
    pub lead: Option<String>,
    references: Vec<Reference>,
}

pub(super) fn scan(body: &str) -> Scan {
    let mut scan = Scan::default();
    let mut block = String::new();
    // The open link's target, and where its text starts in `block`.
    let mut link: Option<(Option<String>, usize)> = None;
    let (mut hidden, mut has_prose, mut headings) = (0_usize, false, 0);
    for (event, range) in
        TextMergeWithOffset::new(Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter())
    {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Image { .. }) => hidden += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::Image) => hidden = hidden.saturating_sub(1),
            _ if hidden > 0 => {}
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                ..
            }) => {
                // Markdown takes the backslashes of `..\..\a.md` for escapes.
                let written = body[range]
                    .rsplit_once("](")
                    .and_then(|(_, rest)| rest.strip_suffix(')'));
                let windows =
                    written.filter(|url| link_type == LinkType::Inline && url.contains("..\\"));
                let url = windows.unwrap_or(&dest_url);
                link = Some((
                    (link_type != LinkType::Email)
                        .then(|| local_path(url))
                        .flatten(),
                    block.len(),
                ));
            }
            Event::End(TagEnd::Link) => {
                if let Some((Some(target), start)) = link.take() {
                    let text = text::one_line(block.get(start..).unwrap_or_default(), MAX_TITLE);
                    scan.references.push(Reference { target, text });
                }
            }
            Event::Text(words) => {
                scan.references
                    .extend(imports(&words).map(|target| Reference {
                        target,
                        text: String::new(),
                    }));
                has_prose |= scan.lead.is_none() && link.is_none() && is_prose(&words);
                block.push_str(&words);
            }
            Event::Code(code) => block.push_str(&code),
            Event::SoftBreak | Event::HardBreak => block.push(' '),
            Event::End(
                end @ (TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item | TagEnd::TableCell),
            ) => {
                match end {
                    TagEnd::Heading(level) => {
                        let opens_the_doc = headings == 0 && scan.lead.is_none();
                        if scan.title.is_none() && (level == HeadingLevel::H1 || opens_the_doc) {
                            scan.title = Some(text::one_line(&block, MAX_TITLE))
                                .filter(|title| !title.is_empty());
                        }
                        headings += 1;
                    }
                    TagEnd::Paragraph | TagEnd::Item if has_prose => {
                        scan.lead = Some(text::one_line(&block, MAX_LEAD))
                    }
                    _ => {}
                }
                block.clear();
                has_prose = false;
            }
            Event::Start(Tag::List(_)) => block.push(' '),
            _ => {}
        }
    }
    scan
}

/// Not so for the separators in a row of badges, nor for imports, MDX code and callout marks.
fn is_prose(words: &str) -> bool {
    let is_markup = ["@", "[!", ":::"]
        .iter()
        .any(|mark| words.starts_with(mark))
        || (words.starts_with("import ") && words.contains(" from "));
    !is_markup && words.chars().any(char::is_alphabetic)
}

/// `@docs/a.md`, as the agent CLIs write it, and Kiro's `#[[file:docs/a.md]]`.
fn imports(words: &str) -> impl Iterator<Item = String> {
    let words = if memchr::memchr2(b'@', b'#', words.as_bytes()).is_some() {
        words
    } else {
        ""
    };
    words.split_whitespace().filter_map(|word| {
        let word = word
            .trim_start_matches(['(', '"', '\''])
            .trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '"', '\'']);
        let path = word
            .strip_prefix('@')
            .or_else(|| word.strip_prefix("#[[file:")?.strip_suffix("]]"))?;
        local_path(path)
            .filter(|path| super::candidate::is_document(path.rsplit('/').next().unwrap_or(path)))
    })
}

/// The path that a link names, unless it leads to a web page or within its own doc.
fn local_path(url: &str) -> Option<String> {
    let path = url.split(['#', '?']).next()?.replace('\\', "/");
    // Cursor's editor writes its links as `mdc:path/from/the/root`.
    let path = path
        .strip_prefix("mdc:")
        .map_or(path.clone(), |rest| format!("/{rest}"));
    let is_remote = path.starts_with("//") || path.split('/').next()?.contains(':');
    let path = percent_decoded(&path);
    (!is_remote && !path.is_empty() && !path.contains('\0')).then_some(path)
}

fn percent_decoded(url: &str) -> String {
    let mut parts = url.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        match part
            .split_at_checked(2)
            .and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)))
        {
            Some((byte, rest)) => bytes.extend([byte].into_iter().chain(rest.bytes())),
            None => bytes.extend([b'%'].into_iter().chain(part.bytes())),
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| url.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn targets(text: &str) -> Vec<String> {
        parse(text)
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
    fn the_title_and_lead_are_found_past_badges_and_code() {
        let outline = parse(
            "```sh\n# not this\n```\n\n# The `db` *layer*\n\n[![ci](a.svg)](b) | [Site](c)\n\nKeeps [rows](r.md)\nsafe.\n\nMore.",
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
