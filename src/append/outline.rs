//! Markdown to sentences, each with its place and with the headings and lead-in above it.
//!
//! This goes line by line rather than through a Markdown parser: people write one rule a line with no blank line or
//! full stop between, and a base file is checked in passing, without a tree several times its size.

use std::ops::Range;

use super::{Quote, Source};

pub struct Sentence<'a, 'b> {
    pub text: &'a str,
    /// Where `text` is in its source.
    pub range: Range<usize>,
    pub line: usize,
    /// The headings above it, outermost first.
    pub headings: &'b [(usize, &'a str)],
    /// The items it is nested in, or the line ending in a colon that opens its list.
    pub leads: &'b [(usize, &'a str)],
    /// The rest of its paragraph or list item.
    pub rest: &'a str,
    /// Whether it is a numbered step, is quoted or has lines nested below it, and so is more than a sentence.
    pub structural: bool,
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

/// A paragraph or list item.
struct Block {
    range: Range<usize>,
    line: usize,
    /// 0 for a paragraph at the margin; list items rank below a paragraph with the same indent.
    depth: usize,
    structural: bool,
}

#[derive(Default)]
struct Reader<'a> {
    text: &'a str,
    block: Option<Block>,
    headings: Vec<(usize, &'a str)>,
    leads: Vec<(usize, &'a str)>,
    all_headings: Vec<&'a str>,
}

/// Calls `visit` for each sentence outside code blocks, comments, tables and frontmatter. Returns the headings.
pub fn scan<'a>(text: &'a str, visit: &mut dyn FnMut(&Sentence<'a, '_>)) -> Vec<&'a str> {
    let mut reader = Reader {
        text,
        ..Reader::default()
    };
    let has_frontmatter =
        text.starts_with("---\n") && text.lines().nth(1).is_some_and(|line| line.contains(':'));
    let has_frontmatter = has_frontmatter && text[3..].contains("\n---");
    let (mut closer, mut offset): (Option<&str>, usize) = (None, 0);
    for (index, whole) in text.split_inclusive('\n').enumerate() {
        let line = whole.trim_end();
        offset += whole.len();
        let end = offset - whole.len() + line.len();
        let (marker, body) = split_marker(line);
        if let Some(mark) = closer {
            let is_fence = mark.starts_with(['`', '~', '-']) && mark != "-->";
            let closes_fence =
                body.starts_with(mark) && body.bytes().all(|byte| byte == mark.as_bytes()[0]);
            closer = closer.filter(|_| {
                if is_fence {
                    !closes_fence
                } else {
                    !line.contains(mark)
                }
            });
            continue;
        }
        let indent: usize = line
            .chars()
            .map_while(|c| [(' ', 1), ('\t', 4)].iter().find(|w| w.0 == c))
            .map(|w| w.1)
            .sum();
        let is_item = marker.contains(|c: char| c != '>' && !c.is_whitespace());
        closer = if index == 0 && has_frontmatter {
            Some("---")
        } else {
            opens(body)
        };
        let is_rule = body.bytes().all(|byte| b"-=*_ ".contains(&byte));
        let is_indented_code = indent >= 4 && !is_item && reader.block.is_none();
        if closer.is_some() || is_rule || is_indented_code || body.starts_with(['|', '<']) {
            if marker.is_empty()
                && body.starts_with(['=', '-'])
                && is_rule
                && reader.underline(body)
            {
                continue;
            }
            // A sentence right above a code block introduces it.
            let next = text[offset..].trim_start_matches('\n');
            reader.flush(
                closer.is_some() || next.starts_with(['`', '~', ' ', '\t']),
                visit,
            );
        } else if let Some((level, title)) = heading(line) {
            reader.flush(false, visit);
            reader.enter(level, title);
        } else if let Some(block) = reader
            .block
            .as_mut()
            .filter(|block| !is_item && wraps(&text[block.range.clone()], body))
        {
            block.range.end = end;
        } else {
            let depth = indent * 2 + usize::from(is_item);
            reader.flush(
                reader
                    .block
                    .as_ref()
                    .is_some_and(|block| indent > block.depth / 2),
                visit,
            );
            let structural = marker.contains(|c: char| c == '>' || c == '[' || c.is_ascii_digit());
            reader.block = Some(Block {
                range: end - body.len()..end,
                line: index + 1,
                depth,
                structural,
            });
        }
    }
    reader.flush(false, visit);
    reader.all_headings
}

impl<'a> Reader<'a> {
    fn enter(&mut self, level: usize, title: &'a str) {
        self.headings.retain(|&(outer, _)| outer < level);
        self.headings.push((level, title));
        self.all_headings.push(title);
        self.leads.clear();
    }

    /// Takes the open paragraph for a heading, if it can be one that `line` underlines.
    fn underline(&mut self, line: &str) -> bool {
        let text = self.text;
        let is_title = |block: &mut Block| {
            block.depth == 0 && !text[block.range.clone()].contains(['.', '\n'])
        };
        let Some(block) = self.block.take_if(is_title) else {
            return false;
        };
        self.enter(
            if line.starts_with('=') { 1 } else { 2 },
            &text[block.range],
        );
        true
    }

    fn flush(&mut self, has_children: bool, visit: &mut dyn FnMut(&Sentence<'a, '_>)) {
        let Some(block) = self.block.take() else {
            return;
        };
        let text = &self.text[block.range.clone()];
        // "When releasing:" also governs plain lines right below it.
        let is_plain_lead = |lead: &str| block.depth == 0 && is_lead(lead) && !is_lead(text);
        let governs = self
            .leads
            .first()
            .is_some_and(|&(depth, lead)| depth == 0 && is_plain_lead(lead))
            && !self.text[..block.range.start].ends_with("\n\n");
        self.leads
            .retain(|&(depth, _)| depth < block.depth || (governs && depth == 0));
        let (mut rest, mut line, mut last) = (text, block.line, text);
        while !rest.is_empty() {
            let (sentence, after) = rest.split_at(sentence_end(rest));
            let (start, next) = (block.range.end - rest.len(), after.trim_start());
            let structural = block.structural || has_children || is_lead(sentence);
            let (range, headings, leads) =
                (start..start + sentence.len(), &self.headings, &self.leads);
            let following = if next.is_empty() {
                self.text[block.range.end..].trim_start()
            } else {
                next
            };
            let following = &following[..following.floor_char_boundary(200)];
            let following = following
                .lines()
                .next()
                .filter(|line| !next.is_empty() || split_marker(line).0.is_empty());
            visit(&Sentence {
                text: sentence,
                range,
                line,
                headings,
                leads,
                rest: following.unwrap_or(""),
                structural,
            });
            line += rest[..rest.len() - next.len()].matches('\n').count();
            (rest, last) = (next, sentence);
        }
        if is_lead(last) || block.depth % 2 == 1 {
            self.leads.push((block.depth, last));
        }
    }
}

fn is_lead(text: &str) -> bool {
    let is_bold_label =
        text.starts_with("**") && text.ends_with("**") && text.split(' ').nth(3).is_none();
    is_bold_label || text.trim_end_matches(['*', '_']).ends_with(':')
}

/// The level and title of a `#` heading.
pub fn heading(line: &str) -> Option<(usize, &str)> {
    let line = line.trim_start();
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    ((1..=6).contains(&level) && title.starts_with(char::is_whitespace))
        .then(|| (level, title.trim_end_matches(" #").trim()))
}

/// A line's indent, quote marks, bullet or number and check box, and then its text.
pub fn split_marker(line: &str) -> (&str, &str) {
    let mut body = line.trim_start_matches([' ', '\t', '>']);
    let numbered = body.trim_start_matches(|c: char| c.is_ascii_digit());
    let bare = if numbered.len() < body.len() {
        numbered.strip_prefix(['.', ')'])
    } else {
        body.strip_prefix(['-', '*', '+', '•'])
    };
    if let Some(bare) = bare.filter(|bare| bare.is_empty() || bare.starts_with(char::is_whitespace))
    {
        body = bare.trim_start();
        body = ["[ ] ", "[x] "]
            .iter()
            .find_map(|check| body.strip_prefix(check))
            .unwrap_or(body);
    }
    line.split_at(line.len() - body.len())
}

/// The mark that closes the code block or comment that starts on this line.
fn opens(body: &str) -> Option<&str> {
    for mark in ['`', '~'] {
        let (fence, info) = body.split_at(body.len() - body.trim_start_matches(mark).len());
        if fence.len() >= 3 && !info.contains("```") {
            return Some(fence);
        }
    }
    let pairs = [
        ("<!--", "-->"),
        ("<pre", "</pre>"),
        ("<code", "</code>"),
        ("<example", "</example"),
    ];
    pairs
        .iter()
        .find(|(open, close)| body.starts_with(open) && !body.contains(close))
        .map(|&(_, close)| close)
}

/// Whether `next` goes on with the text above it, rather than being a rule on a line of its own.
fn wraps(above: &str, next: &str) -> bool {
    let line = above.rsplit('\n').next().unwrap_or_default();
    let among = |word: Option<&str>, list: &str| {
        word.is_some_and(|word| list.split(' ').any(|known| known == word))
    };
    let dangles = line.ends_with([',', ';', '(', '-', '—'])
        || among(
            line.rsplit(' ').next(),
            "a an the and or of in on to for with by from at as is are use not than",
        );
    let opens_a_rule = !next.starts_with(char::is_lowercase)
        || among(
            next.split(' ').next(),
            "never always don't do no avoid prefer use keep",
        );
    !is_lead(line) && (dangles || line.len() >= 68 || !opens_a_rule)
}

fn sentence_end(text: &str) -> usize {
    let bytes = text.as_bytes();
    let (mut in_code, mut depth) = (false, 0usize);
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'`' => in_code = !in_code,
            b'(' if !in_code => depth += 1,
            b')' if !in_code => depth = depth.saturating_sub(1),
            b'.' | b'!' | b'?' if !in_code && depth == 0 => {
                let end = at
                    + 1
                    + bytes[at + 1..]
                        .iter()
                        .take_while(|byte| b"*_\"'".contains(byte))
                        .count();
                let is_short_form = || {
                    ["e.g", "i.e", " vs", "etc", " cf", "..", " "]
                        .iter()
                        .any(|s| text[..at].ends_with(s))
                };
                if bytes.get(end).is_some_and(u8::is_ascii_whitespace) && !is_short_form() {
                    return end;
                }
            }
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sentences(text: &str) -> Vec<String> {
        let mut found = Vec::new();
        scan(text, &mut |sentence| {
            assert_eq!(&text[sentence.range.clone()], sentence.text);
            let above = sentence
                .headings
                .iter()
                .chain(sentence.leads)
                .map(|(_, text)| format!("{text} > "));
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
