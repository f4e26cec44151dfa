//! Cutting a doc into the smallest pieces that stand alone: paragraphs and list items, each with
//! the code that follows it.

use std::ops::Range;

use crate::catalog::markup::{self, Format};

/// The text under one heading.
pub struct Part {
    /// The headings above it and its own, without the doc's title.
    pub headings: Vec<String>,
    pub blocks: Vec<Block>,
}

#[derive(Default)]
pub struct Block {
    /// In bytes.
    pub range: Range<usize>,
    /// Where its first code block starts, or else its end.
    pub prose_end: usize,
    pub prose: String,
    pub code_lines: Vec<String>,
    pub is_list_item: bool,
    /// The index of the paragraph that introduces its list.
    pub lead: Option<usize>,
}

pub fn parts(text: &str, format: Format) -> Vec<Part> {
    let layout = markup::layout(text, format);
    let top_level = layout.headings.first().map_or(0, |first| first.level);
    let has_title = layout
        .headings
        .iter()
        .skip(1)
        .all(|heading| heading.level > top_level);
    let mut headings = layout.headings.iter().enumerate().peekable();
    let mut code = layout.code_blocks.iter().peekable();
    let mut trail: Vec<(usize, String)> = Vec::new();
    let mut cutter = Cutter::default();
    let mut parts = Vec::new();
    let mut end = 0;
    let mut is_in_heading = false;
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        if let Some((number, heading)) = headings.next_if(|(_, heading)| heading.start < end) {
            parts.push(std::mem::take(&mut cutter).finish(&trail));
            trail.retain(|(level, _)| *level < heading.level);
            if number > 0 || !has_title {
                trail.push((heading.level, heading.text.clone()));
            }
            // A title between two rules follows on the next line.
            is_in_heading = is_rule(line);
        } else if !std::mem::take(&mut is_in_heading) {
            while code.next_if(|range| range.end <= start).is_some() {}
            cutter.add(
                line,
                start..end,
                code.peek().is_some_and(|range| range.start < end),
            );
        }
    }
    parts.push(cutter.finish(&trail));
    parts.retain(|part| !part.blocks.is_empty());
    parts
}

#[derive(Default)]
struct Cutter {
    blocks: Vec<Block>,
    follows_gap: bool,
    /// Whether indented lines are code, as after `::` in reStructuredText.
    expects_literal: bool,
}

impl Cutter {
    fn add(&mut self, line: &str, range: Range<usize>, is_code: bool) {
        let text = line.trim();
        let is_link_target =
            (text.starts_with('[') && text.contains("]: ")) || text.starts_with(".. _");
        if text.is_empty() || (!is_code && (is_rule(text) || is_link_target)) {
            self.follows_gap = true;
            return;
        }
        let is_indented = line.starts_with("  ") || line.starts_with('\t');
        let opens_literal = text.starts_with(".. code")
            || text.starts_with(".. sourcecode")
            || text.starts_with("[source");
        let is_code = is_code
            || opens_literal
            || (self.expects_literal && is_indented && !is_list_item(text));
        self.expects_literal =
            opens_literal || text.ends_with("::") || (self.expects_literal && is_indented);
        let is_item = !is_code && is_list_item(text);
        let last = self.blocks.last();
        let goes_on = last.is_some_and(|last| {
            is_code
                || (is_indented && (last.is_list_item || !is_item))
                || (!is_item && !self.follows_gap)
        });
        if !goes_on {
            let lead = match last {
                Some(last) if last.is_list_item => last.lead,
                Some(last) => last
                    .prose
                    .trim_end()
                    .trim_end_matches(['*', '_'])
                    .ends_with(':')
                    .then(|| self.blocks.len() - 1),
                None => None,
            };
            self.blocks.push(Block {
                range: range.clone(),
                prose_end: range.start,
                is_list_item: is_item,
                lead: lead.filter(|_| is_item),
                ..Block::default()
            });
        }
        let Some(block) = self.blocks.last_mut() else {
            return;
        };
        block.range.end = range.end;
        if is_code {
            block.code_lines.push(text.to_owned());
        } else {
            if block.code_lines.is_empty() {
                block.prose_end = range.end;
            }
            block
                .prose
                .extend([if self.follows_gap { "\n" } else { "" }, line]);
        }
        self.follows_gap = false;
    }

    fn finish(self, trail: &[(usize, String)]) -> Part {
        Part {
            headings: trail.iter().map(|(_, text)| text.clone()).collect(),
            blocks: self.blocks,
        }
    }
}

pub fn is_list_item(line: &str) -> bool {
    let marker = line.split([' ', '\t']).next().unwrap_or_default();
    let is_number = marker
        .strip_suffix(['.', ')'])
        .is_some_and(|it| it.is_empty() || it == "#" || it.parse::<u8>().is_ok());
    marker.len() < line.len() && (is_number || ["-", "*", "+", "•"].contains(&marker))
}

/// A line of one repeated sign, which underlines a heading or divides the page.
fn is_rule(line: &str) -> bool {
    let line = line.trim();
    line.len() >= 3
        && "=-~^*_#+\""
            .chars()
            .any(|sign| line.chars().all(|c| c == sign))
}
