//! A body as a list of blocks, which is what the line scanners make of it.

use std::ops::Range;

use super::reference::Reference;
use super::structure::{Heading, Layout, MAX_LEAD, MAX_TITLE, Summary};
use crate::catalog::frontmatter;
use crate::text;

const MAX_LEVEL: usize = 6;
/// How far an inline mark's end is looked for. The bound keeps a text of unclosed marks linear.
const MAX_SPAN: usize = 400;

pub enum Block<'a> {
    Heading {
        level: usize,
        text: &'a str,
        start: usize,
    },
    /// An anchor at this offset, which belongs to the heading that follows it.
    Label(usize),
    Paragraph(&'a str),
    /// Text whose links count, but which does not describe the doc: a note, a table, a byline.
    Aside(&'a str),
    /// The description that the doc declares for search engines.
    Description(&'a str),
    Code(Range<usize>),
    Reference(Reference),
}

/// A block's text without its inline markup.
#[derive(Default)]
pub struct Inline {
    pub text: String,
    /// Whether it has words outside links and code.
    pub has_prose: bool,
    pub references: Vec<Reference>,
}

impl Inline {
    /// Moves the first character of `rest` to the text, and returns what is left.
    pub fn take_char<'a>(&mut self, rest: &'a str) -> &'a str {
        let mut chars = rest.chars();
        if let Some(c) = chars.next() {
            self.has_prose |= c.is_alphabetic();
            self.text.push(c);
        }
        chars.as_str()
    }

    pub fn add_code(&mut self, code: &str) {
        self.references.extend(Reference::quoted(code));
        self.text.push_str(code);
    }

    pub fn is_at_word_start(&self) -> bool {
        !self.text.ends_with(char::is_alphanumeric)
    }
}

/// For a text that starts with `open`, what lies between that and `close`, and what follows.
pub fn span<'a>(text: &'a str, open: &str, close: &str) -> Option<(&'a str, &'a str)> {
    let rest = text.strip_prefix(open)?;
    let near = &rest[..rest.floor_char_boundary(MAX_SPAN)];
    let end = memchr::memmem::find(near.as_bytes(), close.as_bytes())?;
    Some((&rest[..end], &rest[end + close.len()..]))
}

/// A list item without its bullet or number.
pub fn without_bullet(paragraph: &str) -> &str {
    match paragraph.split_once(' ') {
        Some((mark, rest))
            if mark
                .chars()
                .all(|c| "*-+#.".contains(c) || c.is_ascii_digit())
                && !mark.ends_with(|c: char| c.is_ascii_digit()) =>
        {
            rest
        }
        _ => paragraph,
    }
}

/// A body's lines, and the place that a scanner has reached in them.
pub struct Lines<'a> {
    body: &'a str,
    /// Each line's offset, and its text without the white space at its end.
    lines: Vec<(usize, &'a str)>,
    next: usize,
}

impl<'a> Lines<'a> {
    pub fn new(body: &'a str) -> Self {
        let lines = frontmatter::lines(body).map(|(offset, line)| (offset, line.trim_end()));
        Self {
            body,
            lines: lines.collect(),
            next: 0,
        }
    }

    pub fn is_done(&self) -> bool {
        self.next >= self.lines.len()
    }

    /// The line that is `ahead` lines after the next one. Past the end, lines are empty.
    pub fn peek(&self, ahead: usize) -> &'a str {
        self.lines.get(self.next + ahead).map_or("", |line| line.1)
    }

    pub fn offset(&self) -> usize {
        self.lines
            .get(self.next)
            .map_or(self.body.len(), |line| line.0)
    }

    pub fn skip(&mut self, count: usize) {
        self.next += count;
    }

    /// Moves past the lines that `belongs` accepts, and returns their text.
    pub fn take_while(&mut self, belongs: impl Fn(&str) -> bool) -> &'a str {
        let start = self.offset();
        while !self.is_done() && belongs(self.peek(0)) {
            self.next += 1;
        }
        self.since(start)
    }

    /// The text from `start` up to the next line.
    pub fn since(&self, start: usize) -> &'a str {
        self.body[start..self.offset()].trim()
    }
}

pub fn summarize(blocks: &[Block], inline: fn(&str) -> Inline) -> Summary {
    let mut summary = Summary::default();
    let mut declared = None;
    for block in blocks {
        match block {
            Block::Heading { level, text, .. } => {
                summary.add_heading(*level, text::one_line(&inline(text).text, MAX_TITLE));
            }
            Block::Paragraph(markup) => {
                let plain = inline(markup);
                if summary.lead.is_none() && plain.has_prose {
                    summary.lead = Some(text::one_line(&plain.text, MAX_LEAD));
                }
                summary.references.extend(plain.references);
            }
            Block::Aside(markup) => summary.references.extend(inline(markup).references),
            Block::Description(words) if !words.is_empty() => {
                declared.get_or_insert_with(|| text::one_line(words, MAX_LEAD));
            }
            Block::Reference(reference) => summary.references.push(reference.clone()),
            Block::Description(_) | Block::Label(_) | Block::Code(_) => {}
        }
    }
    summary.lead = declared.or(summary.lead);
    summary
}

pub fn layout(blocks: &[Block], inline: fn(&str) -> Inline) -> Layout {
    let mut layout = Layout::default();
    let mut first_label = None;
    for block in blocks {
        match block {
            Block::Label(start) => {
                first_label.get_or_insert(*start);
                continue;
            }
            Block::Heading { level, text, start } => layout.headings.push(Heading {
                level: MAX_LEVEL.min(*level),
                text: text::one_line(&inline(text).text, MAX_TITLE),
                start: first_label.unwrap_or(*start),
            }),
            Block::Code(range) => layout.code_blocks.push(range.clone()),
            _ => {}
        }
        first_label = None;
    }
    layout
}
