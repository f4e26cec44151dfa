//! What the catalog keeps of one doc's text: how it describes itself, and what it refers to.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use pulldown_cmark::{
    Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd, TextMergeWithOffset,
};
use serde::{Deserialize, Serialize};

use super::classify::signs::Signs;
use super::doc::{Doc, Scope};
use super::markup::Format;
use super::role::Role;
use super::rules::{self, DeclaredRule};
use super::{candidate, frontmatter};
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
    pub rule: DeclaredRule,
    pub signs: Signs,
    pub references: Vec<Reference>,
    pub hash: u64,
    pub tokens: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// A path with `/` separators. It starts with one if it is meant from the project root.
    pub target: String,
    /// The text of the link. An import has none.
    pub text: String,
}

pub fn parse(whole: &str, _format: Format) -> Outline {
    let (front, body) = frontmatter::split(whole);
    let summary = summarize(body);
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
            mode: self.rule.mode(via),
            globs: self.rule.globs.clone(),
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
            rules::confine_to_own_folder(&mut doc, via);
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

/// What a Markdown body says about itself, apart from any frontmatter.
#[derive(Default)]
pub(super) struct BodySummary {
    pub title: Option<String>,
    /// The first paragraph or list item that holds prose.
    pub lead: Option<String>,
    references: Vec<Reference>,
}

/// A link whose end the parser has not reached yet.
struct OpenLink {
    /// `None` if it does not lead to a local file.
    target: Option<String>,
    /// Where its text starts in the current block.
    text_start: usize,
}

pub(super) fn summarize(body: &str) -> BodySummary {
    let mut summary = BodySummary::default();
    // The text so far of the current heading, paragraph, list item or table cell.
    let mut block = String::new();
    let mut has_prose = false;
    let mut link: Option<OpenLink> = None;
    // How many code blocks and images the parser is inside. Their text does not count.
    let mut hidden = 0_usize;
    let mut headings = 0;
    let events = Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter();
    for (event, range) in TextMergeWithOffset::new(events) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Image { .. }) => hidden += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::Image) => hidden = hidden.saturating_sub(1),
            _ if hidden > 0 => {}
            Event::Start(Tag::Link {
                link_type,
                dest_url,
                ..
            }) => {
                link = Some(OpenLink {
                    target: link_target(link_type, &dest_url, &body[range]),
                    text_start: block.len(),
                });
            }
            Event::End(TagEnd::Link) => {
                if let Some(OpenLink {
                    target: Some(target),
                    text_start,
                }) = link.take()
                {
                    let text =
                        text::one_line(block.get(text_start..).unwrap_or_default(), MAX_TITLE);
                    summary.references.push(Reference { target, text });
                }
            }
            Event::Text(words) => {
                for target in imports(&words) {
                    summary.references.push(Reference {
                        target,
                        text: String::new(),
                    });
                }
                has_prose |= summary.lead.is_none() && link.is_none() && is_prose(&words);
                block.push_str(&words);
            }
            Event::Code(code) => block.push_str(&code),
            Event::SoftBreak | Event::HardBreak => block.push(' '),
            Event::End(
                end @ (TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item | TagEnd::TableCell),
            ) => {
                match end {
                    TagEnd::Heading(level) => {
                        let opens_the_doc = headings == 0 && summary.lead.is_none();
                        if summary.title.is_none() && (level == HeadingLevel::H1 || opens_the_doc) {
                            summary.title = Some(text::one_line(&block, MAX_TITLE))
                                .filter(|title| !title.is_empty());
                        }
                        headings += 1;
                    }
                    TagEnd::Paragraph | TagEnd::Item if has_prose => {
                        summary.lead = Some(text::one_line(&block, MAX_LEAD))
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
    summary
}

/// The local path that a link leads to. `markup` is the whole link as it is written.
fn link_target(link_type: LinkType, parsed_url: &str, markup: &str) -> Option<String> {
    if link_type == LinkType::Email {
        return None;
    }
    // Markdown takes the backslashes of `..\..\a.md` for escapes, so such a URL is used as written.
    if link_type == LinkType::Inline
        && let Some((_, rest)) = markup.rsplit_once("](")
        && let Some(written_url) = rest.strip_suffix(')')
        && written_url.contains("..\\")
    {
        return local_path(written_url);
    }
    local_path(parsed_url)
}

/// Whether text may be a lead. The separators in a row of badges, imports, MDX code and callout
/// marks may not.
fn is_prose(words: &str) -> bool {
    let is_markup = ["@", "[!", ":::"]
        .iter()
        .any(|mark| words.starts_with(mark))
        || (words.starts_with("import ") && words.contains(" from "));
    !is_markup && words.chars().any(char::is_alphabetic)
}

/// The docs that a text imports, as `@docs/a.md` in the agent CLIs or `#[[file:docs/a.md]]` in
/// Kiro.
fn imports(words: &str) -> impl Iterator<Item = String> {
    // Most text has neither mark, and need not be split into words.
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
            .filter(|path| candidate::is_document(path.rsplit('/').next().unwrap_or(path)))
    })
}

/// The path that a link names, unless it leads to a web page or within its own doc.
fn local_path(url: &str) -> Option<String> {
    let mut path = url.split(['#', '?']).next()?.replace('\\', "/");
    // Cursor's editor writes its links as `mdc:path/from/the/root`.
    if let Some(from_root) = path.strip_prefix("mdc:") {
        path = format!("/{from_root}");
    }
    let is_remote = path.starts_with("//") || path.split('/').next()?.contains(':');
    let path = percent_decoded(&path).into_owned();
    (!is_remote && !path.is_empty() && !path.contains('\0')).then_some(path)
}

/// Decodes `%20` and the like. A URL that does not decode to UTF-8 is left as it is.
fn percent_decoded(url: &str) -> Cow<'_, str> {
    percent_decode_str(url)
        .decode_utf8()
        .unwrap_or(Cow::Borrowed(url))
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
