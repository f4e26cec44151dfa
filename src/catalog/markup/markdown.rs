//! Reads Markdown.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd, TextMergeWithOffset};

use super::reference::Reference;
use super::{Heading, Layout, MAX_LEAD, MAX_TITLE, Summary};
use crate::text;

/// A link whose end the parser has not reached yet.
struct OpenLink {
    url: String,
    /// Where its text starts in the current block.
    text_start: usize,
}

pub fn summarize(body: &str) -> Summary {
    let mut summary = Summary::default();
    // The text so far of the current heading, paragraph, list item or table cell.
    let mut block = String::new();
    let mut has_prose = false;
    let mut link: Option<OpenLink> = None;
    // How many code blocks and images the parser is inside. Their text does not count.
    let mut hidden = 0_usize;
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
                    url: link_url(link_type, &dest_url, &body[range]).to_owned(),
                    text_start: block.len(),
                });
            }
            Event::End(TagEnd::Link) => {
                if let Some(OpenLink { url, text_start }) = link.take() {
                    let words = block.get(text_start..).unwrap_or_default();
                    summary.references.extend(Reference::link(&url, words));
                }
            }
            Event::Text(words) => {
                summary.references.extend(imports(&words));
                has_prose |= summary.lead.is_none() && link.is_none() && is_prose(&words);
                block.push_str(&words);
            }
            Event::Code(code) => {
                if link.is_none() {
                    summary.references.extend(Reference::quoted(&code));
                }
                block.push_str(&code);
            }
            Event::SoftBreak | Event::HardBreak => block.push(' '),
            Event::End(
                end @ (TagEnd::Heading(_) | TagEnd::Paragraph | TagEnd::Item | TagEnd::TableCell),
            ) => {
                match end {
                    TagEnd::Heading(level) => {
                        summary.add_heading(level as usize, heading_text(&block))
                    }
                    TagEnd::Paragraph | TagEnd::Item if has_prose && !is_directive(&block) => {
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

/// Where a link leads, or nothing for a mail address. `markup` is the whole link as it is written.
fn link_url<'a>(link_type: LinkType, parsed_url: &'a str, markup: &'a str) -> &'a str {
    if link_type == LinkType::Email {
        return "";
    }
    // Markdown takes the backslashes of `..\..\a.md` for escapes, so such a URL is used as written.
    if link_type == LinkType::Inline
        && let Some((_, rest)) = markup.rsplit_once("](")
        && let Some(written_url) = rest.strip_suffix(')')
        && written_url.contains("..\\")
    {
        return written_url;
    }
    parsed_url
}

/// Whether text may be a lead. The separators in a row of badges and imports may not.
fn is_prose(words: &str) -> bool {
    !words.starts_with('@') && words.chars().any(char::is_alphabetic)
}

/// Whether a paragraph is a callout, a template tag or code for a site generator. Such sites have
/// them in `.md` files too.
fn is_directive(paragraph: &str) -> bool {
    const MARKS: [&str; 9] = [
        "[!",
        ":::",
        "!!! ",
        "??? ",
        "///",
        "{{",
        "{%",
        "--8<--",
        "export const ",
    ];
    MARKS.iter().any(|mark| paragraph.starts_with(mark))
        || (paragraph.starts_with("import ") && paragraph.contains(" from "))
}

/// A heading without the `{#anchor}` that site generators allow at its end.
fn heading_text(words: &str) -> String {
    let mut words = words.trim_end();
    if let Some(unclosed) = words.strip_suffix('}')
        && let Some((before, inside)) = unclosed.rsplit_once('{')
        && inside.trim_start().starts_with(['#', '/', ':'])
    {
        words = before;
    }
    text::one_line(words, MAX_TITLE)
}

/// The docs that a text imports, as `@docs/a.md` in the agent CLIs or `#[[file:docs/a.md]]` in
/// Kiro.
fn imports(words: &str) -> impl Iterator<Item = Reference> {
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
        Reference::import(path)
    })
}

pub fn layout(body: &str) -> Layout {
    let mut layout = Layout::default();
    let mut open_heading: Option<String> = None;
    let mut depth = 0_usize;
    for (event, range) in Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                match tag {
                    // A heading inside a list or a quotation does not start a section.
                    Tag::Heading { .. } if depth == 0 => open_heading = Some(String::new()),
                    Tag::CodeBlock(_) => layout.code_blocks.push(range),
                    _ => {}
                }
                depth += 1;
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                if let TagEnd::Heading(level) = tag
                    && let Some(words) = open_heading.take()
                {
                    layout.headings.push(Heading {
                        level: level as usize,
                        text: heading_text(&words),
                        start: range.start,
                    });
                }
            }
            Event::Text(words) | Event::Code(words) => {
                if let Some(heading) = &mut open_heading {
                    heading.push_str(&words);
                }
            }
            Event::SoftBreak => {
                if let Some(heading) = &mut open_heading {
                    heading.push(' ');
                }
            }
            _ => {}
        }
    }
    layout
}
