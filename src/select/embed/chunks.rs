//! Cuts a doc into the texts that are embedded: a summary, then its prose in pieces of a few
//! sentences.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::catalog::{Body, Doc};
use crate::select::passages;

/// Short paragraphs are joined up to this length, and very long ones are cut to it.
const CHUNK_BYTES: usize = 600;
const MAX_UNCUT_PARAGRAPH_BYTES: usize = CHUNK_BYTES * 4 / 3;
const MIN_CHUNK_BYTES: usize = 100;
/// The budget for a doc's embedded text is this base plus a third of its length, up to the maximum.
const BASE_BUDGET_BYTES: usize = 1200;
const MAX_BUDGET_BYTES: usize = 6000;
const MAX_CHUNKS: usize = 64;

pub struct Chunk {
    /// The position in [`Body::sections`] of the section that the text is from.
    pub section: u32,
    pub text: String,
}

/// Part of a section's prose. Pieces sort by their fields in order, so that the opening pieces of
/// all sections come before any section's second piece.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Piece {
    position_in_section: usize,
    section: usize,
    text: String,
}

/// Says what the doc is: its title, its path in words, its description and its declared tags.
pub fn summary(doc: &Doc) -> String {
    let (folders, name) = passages::folders_and_name(doc);
    let path = format!("{folders} {name}").replace(['-', '_', '/'], " ");
    let tags = if doc.tags_declared {
        doc.tags.join(", ")
    } else {
        String::new()
    };
    format!("{}. {}. {} {tags}", doc.title, path.trim(), doc.description)
}

/// The chunks of a doc's text. Each starts with the doc's title and its section's heading.
///
/// A long doc contributes only the opening of each section. That ranks as well as the whole text
/// does, in half the time, and the word index still covers every word.
pub fn cut(doc: &Doc, body: &Body) -> Vec<Chunk> {
    let mut pieces = Vec::new();
    for (number, section) in body.sections.iter().enumerate() {
        let texts = split_prose(&body.text[section.range.clone()]);
        for (position_in_section, text) in texts.into_iter().enumerate() {
            pieces.push(Piece {
                position_in_section,
                section: number,
                text,
            });
        }
    }
    pieces.sort_unstable();

    let mut chunks = Vec::new();
    for piece in fit_to_budget(pieces) {
        let trail = &body.sections[piece.section].trail;
        let heading = trail.rsplit(" > ").next().unwrap_or_default();
        let text = if heading.is_empty() || heading == doc.title {
            format!("{}: {}", doc.title, piece.text)
        } else {
            format!("{} > {heading}: {}", doc.title, piece.text)
        };
        chunks.push(Chunk {
            section: piece.section as u32,
            text,
        });
    }
    chunks
}

/// Drops and shortens the sorted `pieces` of a doc that is too long to embed whole.
fn fit_to_budget(mut pieces: Vec<Piece>) -> Vec<Piece> {
    let total: usize = pieces.iter().map(|piece| piece.text.len()).sum();
    let budget = (BASE_BUDGET_BYTES + total / 3).min(MAX_BUDGET_BYTES);
    if total <= budget {
        return pieces;
    }
    // A doc with few sections keeps later pieces too, as many as fit at half the usual length.
    let openings = pieces.partition_point(|piece| piece.position_in_section == 0);
    pieces.truncate(openings.max(2 * budget / CHUNK_BYTES));
    // A doc with very many sections is sampled evenly.
    let step = pieces.len().div_ceil(MAX_CHUNKS);
    let mut kept: Vec<Piece> = pieces.into_iter().step_by(step).collect();
    let bytes_each = (budget / kept.len()).max(MIN_CHUNK_BYTES);
    for piece in &mut kept {
        let length = opening(&piece.text, bytes_each).len();
        piece.text.truncate(length);
    }
    kept
}

/// The prose of `markdown`, in pieces of about [`CHUNK_BYTES`].
fn split_prose(markdown: &str) -> Vec<String> {
    let mut pieces: Vec<String> = Vec::new();
    for paragraph in paragraphs(markdown) {
        if let Some(last) = pieces.last_mut()
            && last.len() + paragraph.len() <= CHUNK_BYTES
        {
            last.push(' ');
            last.push_str(&paragraph);
            continue;
        }
        let mut rest = paragraph.as_str();
        while rest.len() > MAX_UNCUT_PARAGRAPH_BYTES {
            let piece = opening(rest, CHUNK_BYTES);
            pieces.push(piece.to_owned());
            rest = rest[piece.len()..].trim_start();
        }
        pieces.push(rest.to_owned());
    }
    pieces
}

/// The whole words in the first `bytes` of `text`.
fn opening(text: &str, bytes: usize) -> &str {
    if text.len() <= bytes {
        return text;
    }
    let head = &text[..text.floor_char_boundary(bytes)];
    head.rsplit_once(' ').map_or(head, |(words, _)| words)
}

/// The words of each paragraph, list item, table row and code block, without markup, headings or
/// URLs.
fn paragraphs(markdown: &str) -> Vec<String> {
    let (mut paragraphs, mut current) = (Vec::new(), String::new());
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(words) | Event::Code(words) => current.push_str(&words),
            Event::Html(html) => {
                // Only the text between the tags is kept.
                for part in html.split('<') {
                    current.push_str(part.split_once('>').map_or(part, |(_tag, text)| text));
                }
            }
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::TableCell) => {
                current.push(' ')
            }
            Event::End(TagEnd::Heading(_)) => current.clear(),
            Event::Start(Tag::List(_))
            | Event::End(
                TagEnd::Paragraph
                | TagEnd::Item
                | TagEnd::CodeBlock
                | TagEnd::HtmlBlock
                | TagEnd::TableRow
                | TagEnd::TableHead,
            ) => {
                let words: Vec<&str> = current
                    .split_whitespace()
                    .filter(|word| !word.contains("://"))
                    .collect();
                if !words.is_empty() {
                    paragraphs.push(words.join(" "));
                }
                current.clear();
            }
            _ => {}
        }
    }
    paragraphs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_headings_and_addresses_are_dropped() {
        let markdown = "## Head\nSee [the *guide*](a.md) at https://x.io\nnow.\n\n- `one`\n  - two\n\n<p>three</p>\n";
        assert_eq!(
            paragraphs(markdown),
            ["See the guide at now.", "one", "two", "three"]
        );
    }
}
