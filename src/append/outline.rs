//! Splits Markdown into sentences, each with its place and with the headings and lead-ins above it.
//!
//! This goes line by line rather than through a Markdown parser, for two reasons. People write one
//! rule a line, with no blank line or full stop between, which a parser reads as one paragraph. And
//! a large base file can be checked without building a tree several times its size.

use std::ops::Range;

use super::markdown::{self, Closer, HeadingLine, is_lead, split_marker};
use super::source::{Quote, Source};

/// How many bytes of the text after a sentence are handed on with it.
const FOLLOWING_LENGTH: usize = 200;

pub struct Sentence<'a, 'b> {
    pub text: &'a str,
    /// Where `text` is in its source.
    pub range: Range<usize>,
    pub line: usize,
    /// The headings above it, outermost first.
    pub headings: &'b [HeadingLine<'a>],
    pub leads: &'b [Lead<'a>],
    /// The start of the text after it, unless that is another list item.
    pub following: &'a str,
    /// It is in a numbered item, a check box item or a block quote.
    pub is_step_or_quote: bool,
    /// It ends in a colon, or has nested lines or a code block below it.
    pub introduces_more: bool,
}

impl Sentence<'_, '_> {
    pub fn quote(&self, source: &Source) -> Quote {
        let text = self.text.split_whitespace().collect::<Vec<_>>().join(" ");
        Quote {
            origin: source.origin.clone(),
            line: self.line,
            text,
        }
    }
}

/// A list item that a sentence is nested in, or a line such as "Never:" that opens its list.
#[derive(Clone, Copy, PartialEq)]
pub struct Lead<'a> {
    depth: Depth,
    pub text: &'a str,
}

/// How deeply a block is nested. A list item is deeper than a paragraph with the same indent.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Depth {
    indent: usize,
    is_item: bool,
}

/// The depth of a paragraph that is not indented.
const MARGIN: Depth = Depth {
    indent: 0,
    is_item: false,
};

/// A paragraph or list item.
struct Block {
    range: Range<usize>,
    line: usize,
    depth: Depth,
    is_step_or_quote: bool,
}

struct Reader<'a, 'v> {
    text: &'a str,
    visit: &'v mut dyn FnMut(&Sentence<'a, '_>),
    /// The block that the next line may continue.
    block: Option<Block>,
    /// Set inside a code block, a comment or the frontmatter.
    skip_until: Option<Closer<'a>>,
    headings: Vec<HeadingLine<'a>>,
    leads: Vec<Lead<'a>>,
    all_titles: Vec<&'a str>,
}

/// Calls `visit` for each sentence outside code blocks, comments, tables and frontmatter. Returns
/// the titles of all headings.
pub fn scan<'a>(text: &'a str, visit: &mut dyn FnMut(&Sentence<'a, '_>)) -> Vec<&'a str> {
    let mut reader = Reader {
        text,
        visit,
        block: None,
        skip_until: None,
        headings: Vec::new(),
        leads: Vec::new(),
        all_titles: Vec::new(),
    };
    let mut start = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        if index == 0 && markdown::has_frontmatter(text) {
            reader.skip_until = Some(Closer::Fence("---"));
        } else {
            reader.read_line(start..start + line.len(), index + 1);
        }
        start += line.len();
    }
    reader.end_block(false);
    reader.all_titles
}

impl<'a> Reader<'a, '_> {
    fn read_line(&mut self, range: Range<usize>, number: usize) {
        let text = self.text;
        let line = text[range.clone()].trim_end();
        if let Some(closer) = self.skip_until {
            if closer.is_on(line) {
                self.skip_until = None;
            }
            return;
        }
        let end = range.start + line.len();
        let (marker, body) = split_marker(line);
        let indent = markdown::indent(line);
        let is_item = marker.contains(|c: char| c != '>' && !c.is_whitespace());
        let is_blank_or_rule = body.bytes().all(|byte| b"-=*_ ".contains(&byte));
        let is_underline = is_blank_or_rule && marker.is_empty() && body.starts_with(['=', '-']);
        let is_indented_code = indent >= 4 && !is_item && self.block.is_none();
        let is_table_or_html = body.starts_with(['|', '<']);
        self.skip_until = Closer::opened_by(body);

        if is_underline && let Some(title) = self.take_block_as_title() {
            let level = if body.starts_with('=') { 1 } else { 2 };
            self.enter_section(HeadingLine { level, title });
        } else if self.skip_until.is_some()
            || is_blank_or_rule
            || is_indented_code
            || is_table_or_html
        {
            // A sentence right above a code block introduces it.
            let next = text[range.end..].trim_start_matches('\n');
            self.end_block(self.skip_until.is_some() || next.starts_with(['`', '~', ' ', '\t']));
        } else if let Some(heading) = markdown::heading(line) {
            self.end_block(false);
            self.enter_section(heading);
        } else if let Some(block) = &mut self.block
            && !is_item
            && markdown::continues(&text[block.range.clone()], body)
        {
            block.range.end = end;
        } else {
            let is_nested = self
                .block
                .as_ref()
                .is_some_and(|block| indent > block.depth.indent);
            self.end_block(is_nested);
            self.block = Some(Block {
                range: end - body.len()..end,
                line: number,
                depth: Depth { indent, is_item },
                is_step_or_quote: marker
                    .contains(|c: char| c == '>' || c == '[' || c.is_ascii_digit()),
            });
        }
    }

    fn enter_section(&mut self, heading: HeadingLine<'a>) {
        self.headings.retain(|outer| outer.level < heading.level);
        self.headings.push(heading);
        self.all_titles.push(heading.title);
        self.leads.clear();
    }

    /// Takes the open block if it can be an underlined heading: one line without a full stop.
    fn take_block_as_title(&mut self) -> Option<&'a str> {
        let block = self.block.as_ref()?;
        let title = &self.text[block.range.clone()];
        if block.depth != MARGIN || title.contains(['.', '\n']) {
            return None;
        }
        self.block = None;
        Some(title)
    }

    /// Visits the sentences of the open block, if there is one.
    fn end_block(&mut self, has_children: bool) {
        let Some(block) = self.block.take() else {
            return;
        };
        self.drop_finished_leads(&block);
        let mut rest = &self.text[block.range.clone()];
        let mut line = block.line;
        let mut last_sentence = rest;
        while !rest.is_empty() {
            let (text, after) = rest.split_at(markdown::sentence_length(rest));
            let after = after.trim_start();
            let start = block.range.end - rest.len();
            let following = self.following(after, &block);
            (self.visit)(&Sentence {
                text,
                range: start..start + text.len(),
                line,
                headings: &self.headings,
                leads: &self.leads,
                following,
                is_step_or_quote: block.is_step_or_quote,
                introduces_more: has_children || is_lead(text),
            });
            line += rest[..rest.len() - after.len()].matches('\n').count();
            last_sentence = text;
            rest = after;
        }
        if is_lead(last_sentence) || block.depth.is_item {
            self.leads.push(Lead {
                depth: block.depth,
                text: last_sentence,
            });
        }
    }

    /// Forgets the lead-ins that do not apply to `block`.
    fn drop_finished_leads(&mut self, block: &Block) {
        // "When releasing:" applies not only to a list, but also to plain lines right below it.
        let is_plain_line_below = block.depth == MARGIN
            && !is_lead(&self.text[block.range.clone()])
            && !self.text[..block.range.start].ends_with("\n\n");
        self.leads
            .retain(|lead| lead.depth < block.depth || is_plain_line_below && lead.depth == MARGIN);
    }

    /// The line that follows a sentence, given what is left of the sentence's block.
    fn following(&self, rest_of_block: &'a str, block: &Block) -> &'a str {
        if !rest_of_block.is_empty() {
            return start_of_first_line(rest_of_block);
        }
        let next_line = start_of_first_line(self.text[block.range.end..].trim_start());
        let (marker, _) = split_marker(next_line);
        if marker.is_empty() { next_line } else { "" }
    }
}

fn start_of_first_line(text: &str) -> &str {
    let start = &text[..text.floor_char_boundary(FOLLOWING_LENGTH)];
    start.lines().next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sentences(text: &str) -> Vec<String> {
        let mut found = Vec::new();
        scan(text, &mut |sentence| {
            assert_eq!(&text[sentence.range.clone()], sentence.text);
            let titles = sentence.headings.iter().map(|heading| heading.title);
            let leads = sentence.leads.iter().map(|lead| lead.text);
            let above = titles.chain(leads).map(|text| format!("{text} > "));
            found.push(format!(
                "{} {}{}",
                sentence.line,
                above.collect::<String>(),
                sentence.text
            ));
        });
        found
    }

    #[test]
    fn rules_are_split_at_full_stops_bullets_and_unwrapped_line_ends() {
        let text = "Use `a. b`, e.g. here. Run it in\nDocker\nNo tabs\n\n# Git\nNever:\n- rebase\n  - on main\n\nPull.";
        let wanted = [
            "1 Use `a. b`, e.g. here.",
            "1 Run it in\nDocker",
            "3 No tabs",
            "6 Git > Never:",
            "7 Git > Never: > rebase",
            "8 Git > Never: > rebase > on main",
            "10 Git > Pull.",
        ];
        assert_eq!(sentences(text), wanted);
    }

    #[test]
    fn code_comments_tables_and_frontmatter_hold_no_sentences() {
        let text = "---\na: b\n---\n````\n```\nNo.\n````\n<!--\nNo.\n-->\n| No. |\n\n    No.\n\n- ~~~\n  No.\n  ~~~\nYes.";
        assert_eq!(sentences(text), ["18 Yes."]);
    }
}
