//! Cuts a doc's body into sections, each small enough to be injected with others.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::Section;
use super::frontmatter::lines;
use crate::text;

const MAX_BYTES: usize = 4000;
const MAX_HEADING: usize = 120;

/// The sections of `body`: in order, and covering it without gaps.
pub fn cut(body: &str) -> Vec<Section> {
    let mut starts = vec![(0, String::new())];
    let mut code = Vec::new();
    let mut trail: Vec<(HeadingLevel, String)> = Vec::new();
    let mut heading: Option<String> = None;
    let mut depth = 0_usize;
    for (event, range) in Parser::new_ext(body, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Start(tag) => {
                match tag {
                    // One inside a list or a quotation is part of that.
                    Tag::Heading { .. } if depth == 0 => heading = Some(String::new()),
                    Tag::CodeBlock(_) => code.push(range),
                    _ => {}
                }
                depth += 1;
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                if let TagEnd::Heading(level) = tag
                    && let Some(words) = heading.take()
                {
                    trail.retain(|(above, _)| *above < level);
                    trail.push((level, text::one_line(&words, MAX_HEADING)));
                    let names: Vec<&str> = trail.iter().map(|(_, name)| name.as_str()).collect();
                    let is_first = starts.len() == 1
                        && starts[0].1.is_empty()
                        && body[..range.start].trim().is_empty();
                    match is_first {
                        true => starts[0].1 = names.join(" > "),
                        false => starts.push((range.start, names.join(" > "))),
                    }
                }
            }
            Event::Text(words) | Event::Code(words) => heading
                .iter_mut()
                .for_each(|heading| heading.push_str(&words)),
            Event::SoftBreak => heading.iter_mut().for_each(|heading| heading.push(' ')),
            _ => {}
        }
    }
    let ends = starts
        .iter()
        .skip(1)
        .map(|(start, _)| *start)
        .chain([body.len()]);
    let mut sections = Vec::with_capacity(starts.len());
    for ((start, trail), end) in starts.iter().zip(ends) {
        let mut start = *start;
        while start < end {
            let stop = if end - start <= MAX_BYTES {
                end
            } else {
                best_cut(body, start, &code)
            };
            sections.push(Section {
                trail: trail.clone(),
                range: start..stop,
            });
            start = stop;
        }
    }
    sections
}

/// Where to end a section that starts at `start`: at a paragraph's end, else a line's, outside code if possible.
fn best_cut(body: &str, start: usize, code: &[Range<usize>]) -> usize {
    let window = &body[start..body.floor_char_boundary(start + MAX_BYTES)];
    let in_code = |at: usize| {
        code.get(code.partition_point(|block| block.end <= at))
            .is_some_and(|it| it.start < at)
    };
    let line_ends = lines(window)
        .filter(|(_, line)| line.ends_with('\n'))
        .map(|(at, line)| (at + line.len(), line));
    // A cut near the start would leave a heading on its own.
    let rank = |&(end, line): &(usize, &str)| {
        (
            !in_code(start + end),
            end > MAX_BYTES / 2,
            line.trim().is_empty(),
            end,
        )
    };
    let best = line_ends
        .filter(|(end, _)| *end > MAX_BYTES / 20)
        .max_by_key(rank)
        .map(|(end, _)| end);
    start
        + best
            .or_else(|| window.rfind(' ').map(|space| space + 1))
            .unwrap_or(window.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_section_carries_the_headings_above_it() {
        let sections = cut("Intro\n# A\n## B\n```\n# code\n```\n> # quoted\n\n### C\nD\n-\ntext");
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
        let sections = cut(&body);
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
            let parts: Vec<&str> = cut(&body)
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
