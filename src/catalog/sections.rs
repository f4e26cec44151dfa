//! Cuts a doc's body into sections, each small enough to be injected with others.

use std::ops::Range;

use super::frontmatter::lines;
use super::markup::{self, Format, Layout};

const MAX_BYTES: usize = 4000;

/// The text from one heading to the next. A long stretch is cut into several, so that each fits an
/// injection.
#[derive(Clone, Debug)]
pub struct Section {
    /// The headings above it and its own, joined by ` > `.
    pub trail: String,
    pub range: Range<usize>,
}

impl Section {
    /// Its own heading, which is empty for the text above the first.
    pub fn heading(&self) -> &str {
        self.trail.rsplit(" > ").next().unwrap_or_default()
    }
}

/// The sections of `body`, in order and covering it without gaps.
pub fn cut(body: &str, format: Format) -> Vec<Section> {
    let layout = markup::layout(body, format);
    let by_heading = split_at_headings(body, &layout);
    let mut sections = Vec::with_capacity(by_heading.len());
    for Section { trail, range } in by_heading {
        let mut start = range.start;
        while start < range.end {
            let end = if range.end - start <= MAX_BYTES {
                range.end
            } else {
                start + best_length(body, start, &layout.code_blocks)
            };
            sections.push(Section {
                trail: trail.clone(),
                range: start..end,
            });
            start = end;
        }
    }
    sections
}

/// A section for each heading, however long it is.
fn split_at_headings(body: &str, layout: &Layout) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut current = Section {
        trail: String::new(),
        range: 0..body.len(),
    };
    let mut trail: Vec<(usize, &str)> = Vec::new();
    let text_start = body.len() - body.trim_start().len();
    for heading in &layout.headings {
        trail.retain(|(above, _)| *above < heading.level);
        trail.push((heading.level, &heading.text));
        // Blank lines above the first heading belong to that heading's section.
        if heading.start > text_start {
            let start = body.floor_char_boundary(heading.start);
            sections.push(Section {
                trail: current.trail,
                range: current.range.start..start,
            });
            current.range.start = start;
        }
        let names: Vec<&str> = trail.iter().map(|(_, name)| *name).collect();
        current.trail = names.join(" > ");
    }
    sections.push(current);
    sections
}

/// A line end at which a long section could be cut. The greatest is the best: the fields are
/// compared in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cut {
    outside_code: bool,
    past_half: bool,
    ends_paragraph: bool,
    length: usize,
}

/// How many bytes from `start` to put in one section. Without a usable line end, it is cut at a
/// space, or else at the size limit.
fn best_length(body: &str, start: usize, code_blocks: &[Range<usize>]) -> usize {
    let window = &body[start..body.floor_char_boundary(start + MAX_BYTES)];
    let mut best = None;
    for (offset, line) in lines(window) {
        let length = offset + line.len();
        // A cut near the start would leave a heading on its own.
        if line.ends_with('\n') && length > MAX_BYTES / 20 {
            best = best.max(Some(Cut {
                outside_code: !is_inside(code_blocks, start + length),
                past_half: length > MAX_BYTES / 2,
                ends_paragraph: line.trim().is_empty(),
                length,
            }));
        }
    }
    match best {
        Some(cut) => cut.length,
        None => window.rfind(' ').map_or(window.len(), |space| space + 1),
    }
}

fn is_inside(sorted_ranges: &[Range<usize>], offset: usize) -> bool {
    let next = sorted_ranges.partition_point(|range| range.end <= offset);
    sorted_ranges
        .get(next)
        .is_some_and(|range| range.start < offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_section_carries_the_headings_above_it() {
        let sections = cut(
            "Intro\n# A\n## B\n```\n# code\n```\n> # quoted\n\n### C\nD\n-\ntext",
            Format::Markdown,
        );
        let trails: Vec<&str> = sections
            .iter()
            .map(|section| section.trail.as_str())
            .collect();
        assert_eq!(trails, ["", "A", "A > B", "A > B > C", "A > D"]);
    }

    #[test]
    fn a_long_section_is_cut_before_a_code_block_and_not_in_it() {
        let code = format!("```\n{}```\n", "let x = 1;\n\n".repeat(200));
        let body = format!("# A\n\n{}{code}", "Some words.\n\n".repeat(200));
        let sections = cut(&body, Format::Markdown);
        assert_eq!(
            (
                sections.len(),
                &body[sections[1].range.clone()],
                sections[1].trail.as_str()
            ),
            (2, code.as_str(), "A")
        );
    }

    #[test]
    fn sections_are_small_and_cover_any_text() {
        for body in [
            "語".repeat(5000),
            "word ".repeat(3000),
            format!("```\n{}", "x\n".repeat(9000)),
            "\n".repeat(9000),
            String::new(),
        ] {
            let parts: Vec<&str> = cut(&body, Format::Markdown)
                .into_iter()
                .map(|section| &body[section.range])
                .collect();
            assert!(
                parts
                    .iter()
                    .all(|part| (1..=MAX_BYTES).contains(&part.len()))
            );
            assert_eq!(parts.concat(), body);
        }
    }
}
