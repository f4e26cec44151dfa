//! A doc as the texts that are embedded: a card that says what it is, then its prose in pieces of a few sentences.

use pulldown_cmark::{Event, Options, Parser, TagEnd};

use super::passages;
use crate::catalog::{Body, Doc};

/// Paragraphs are joined up to this many bytes, and one that is longer by a third is cut.
const CHUNK_BYTES: usize = 600;
const MIN_CHUNK_BYTES: usize = 100;
/// This much of a doc is embedded, plus a third of its length, up to the maximum.
const ALWAYS_BYTES: usize = 1200;
const MAX_BYTES: usize = 6000;
const MAX_CHUNKS: usize = 64;

pub struct Chunk {
    /// Into [`Body::sections`].
    pub section: u32,
    pub text: String,
}

pub fn card(doc: &Doc) -> String {
    let (folders, name) = passages::place(doc);
    let place = format!("{folders} {name}").replace(['-', '_', '/'], " ");
    let tags = if doc.tags_declared {
        doc.tags.join(", ")
    } else {
        String::new()
    };
    format!(
        "{}. {}. {} {tags}",
        doc.title,
        place.trim(),
        doc.description
    )
}

/// Each starts with the title and its heading. Of a long doc only the opening of each section is taken: that ranks as
/// well as all of it in half the time, and the lexical index has every word.
pub fn cut(doc: &Doc, body: &Body) -> Vec<Chunk> {
    let mut all: Vec<(usize, usize, String)> = Vec::new();
    for (number, section) in body.sections.iter().enumerate() {
        let pieces = pieces(&body.text[section.range.clone()]);
        all.extend(
            pieces
                .into_iter()
                .enumerate()
                .map(|(nth, piece)| (nth, number, piece)),
        );
    }
    all.sort_unstable();
    let total: usize = all.iter().map(|(.., piece)| piece.len()).sum();
    let budget = (ALWAYS_BYTES + total / 3).min(MAX_BYTES);
    let mut each = usize::MAX;
    if total > budget {
        let openings = all.partition_point(|(nth, ..)| *nth == 0);
        all.truncate(openings.max(2 * budget / CHUNK_BYTES));
        all = all
            .iter()
            .step_by(all.len().div_ceil(MAX_CHUNKS))
            .cloned()
            .collect();
        each = (budget / all.len()).max(MIN_CHUNK_BYTES);
    }
    let chunk = |(_, number, piece): &(usize, usize, String)| {
        let heading = body.sections[*number]
            .trail
            .rsplit(" > ")
            .next()
            .filter(|it| !it.is_empty() && **it != doc.title);
        let heading = heading.map_or(String::new(), |heading| format!(" > {heading}"));
        Chunk {
            section: *number as u32,
            text: format!("{}{heading}: {}", doc.title, opening(piece, each)),
        }
    };
    all.iter().map(chunk).collect()
}

fn pieces(markdown: &str) -> Vec<String> {
    let mut pieces: Vec<String> = Vec::new();
    for paragraph in paragraphs(markdown) {
        let mut rest = paragraph.as_str();
        match pieces.last_mut() {
            Some(last) if last.len() + rest.len() <= CHUNK_BYTES => last.extend([" ", rest]),
            _ => {
                while rest.len() > CHUNK_BYTES * 4 / 3 {
                    let piece = opening(rest, CHUNK_BYTES);
                    pieces.push(piece.to_owned());
                    rest = rest[piece.len()..].trim_start();
                }
                pieces.push(rest.to_owned());
            }
        }
    }
    pieces
}

/// The whole words in the first `bytes` of `text`.
fn opening(text: &str, bytes: usize) -> &str {
    let head = &text[..text.floor_char_boundary(bytes)];
    head.rsplit_once(' ')
        .filter(|_| head.len() < text.len())
        .map_or(head, |(words, _)| words)
}

/// The words of each paragraph, list item, table row and code block, without markup, headings or addresses.
fn paragraphs(markdown: &str) -> Vec<String> {
    let (mut paragraphs, mut current) = (Vec::new(), String::new());
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(words) | Event::Code(words) => current.push_str(&words),
            Event::Html(html) => current.extend(
                html.split('<')
                    .map(|part| part.split_once('>').map_or(part, |it| it.1)),
            ),
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::TableCell) => {
                current.push(' ')
            }
            Event::End(TagEnd::Heading(_)) => current.clear(),
            Event::Start(pulldown_cmark::Tag::List(_))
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
                paragraphs.extend((!words.is_empty()).then(|| words.join(" ")));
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
