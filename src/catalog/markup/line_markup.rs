//! Reads reStructuredText and AsciiDoc, as far as headings, code, paragraphs and links go.
//!
//! Both are read line by line, so any text is accepted, and in linear time.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::reference::Reference;
use super::{Format, Heading, Layout, MAX_LEAD, MAX_TITLE, Summary};
use crate::catalog::frontmatter;
use crate::text;

const MAX_LEVEL: usize = 6;
/// People often make an underline shorter than its title, which docutils accepts from this length.
const SHORT_UNDERLINE: usize = 4;

/// A link, inline code, an image or a substitution, in either markup.
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    let marks = [
        r"(?<role>:[a-z:]+:)?`{1,2}(?<code>[^`<]*)(?:<(?<target>[^`>]*)>)?`{1,2}_*",
        r"(?:xref:|link:|(?<web>https?:))(?<address>[^ \n\[]*)\[(?<words>[^\[\]]*)\]",
        r"image:[^ \n\[]*\[[^\[\]]*\]|\|[^ \n|]+\|_*",
    ];
    Regex::new(&marks.join("|")).expect("the pattern is valid")
});

enum Kind<'a> {
    Heading {
        level: usize,
        text: &'a str,
    },
    /// An anchor, which belongs to the heading that follows it.
    Label,
    Paragraph,
    /// Text whose links count, but which does not describe the doc: a note, a table, a field.
    Aside,
    Code,
}

struct Block<'a> {
    kind: Kind<'a>,
    range: Range<usize>,
}

pub fn summarize(body: &str, format: Format) -> Summary {
    let mut summary = Summary::default();
    for block in blocks(body, format) {
        let markup = &body[block.range];
        match block.kind {
            Kind::Heading { level, text } => summary.add_heading(level, plain(text, MAX_TITLE)),
            Kind::Paragraph | Kind::Aside => {
                let has_prose = MARK.replace_all(markup, "").contains(char::is_alphabetic);
                if matches!(block.kind, Kind::Paragraph) && has_prose && summary.lead.is_none() {
                    let item = markup.trim_start_matches(['*', '-', '#', '.', ' ']);
                    summary.lead = Some(plain(item, MAX_LEAD).replace("::", ":"));
                }
                let marks = MARK.captures_iter(markup);
                summary.references.extend(marks.filter_map(reference));
            }
            Kind::Label | Kind::Code => {}
        }
    }
    summary
}

pub fn layout(body: &str, format: Format) -> Layout {
    let mut layout = Layout::default();
    let mut first_label = None;
    for block in blocks(body, format) {
        let start = first_label.take().unwrap_or(block.range.start);
        match block.kind {
            Kind::Label => first_label = Some(start),
            Kind::Heading { level, text } => layout.headings.push(Heading {
                level: level.min(MAX_LEVEL),
                text: plain(text, MAX_TITLE),
                start,
            }),
            Kind::Code => layout.code_blocks.push(block.range),
            Kind::Paragraph | Kind::Aside => {}
        }
    }
    layout
}

/// The words that a reader would see, on one line.
fn plain(markup: &str, max_chars: usize) -> String {
    let shown = MARK.replace_all(markup, |mark: &Captures| {
        let words = mark.name("code").or(mark.name("words"));
        let words = words.map_or("", |words| words.as_str());
        words.trim_matches([' ', '~', '^']).to_owned()
    });
    text::one_line(&shown.replace('*', ""), max_chars)
}

fn reference(mark: Captures) -> Option<Reference> {
    let part = |name: &str| mark.name(name).map(|found| found.as_str().trim());
    if let Some(address) = part("address") {
        return Reference::link(address, part("words")?).filter(|_| part("web").is_none());
    }
    match (part("role"), part("code")?, part("target")) {
        // Sphinx names a page without its extension.
        (Some(":doc:"), words, Some(page)) => Reference::link(&format!("{page}.rst"), words),
        (Some(":doc:"), page, None) => Reference::link(&format!("{page}.rst"), ""),
        (None, words, Some(address)) => Reference::link(address, words),
        (_, code, _) => Reference::quoted(code),
    }
}

fn blocks(body: &str, format: Format) -> Vec<Block<'_>> {
    let (offsets, lines): (Vec<usize>, Vec<&str>) = frontmatter::lines(body)
        .map(|(offset, line)| (offset, line.trim_end()))
        .unzip();
    let mut blocks = Vec::new();
    let mut heading_styles = Vec::new();
    let mut next = 0;
    while next < lines.len() {
        let rest = &lines[next..];
        if rest[0].is_empty() {
            next += 1;
            continue;
        }
        let (kind, line_count) = match underlined_heading(rest, format, &mut heading_styles) {
            Some(heading) => heading,
            None if format == Format::Rst => rst_block(rest),
            None => asciidoc_block(rest),
        };
        let end = offsets.get(next + line_count).copied();
        let range = offsets[next]..end.unwrap_or(body.len());
        blocks.push(Block { kind, range });
        next += line_count;
    }
    blocks
}

/// The heading that `lines` start with, and how many lines it has. A style is a mark, with or
/// without an overline, and the order in which the `styles` first appear gives their levels.
fn underlined_heading<'a>(
    lines: &[&'a str],
    format: Format,
    styles: &mut Vec<(char, bool)>,
) -> Option<(Kind<'a>, usize)> {
    let has_overline = format == Format::Rst && repeated_mark(lines[0]).is_some();
    let title_line = usize::from(has_overline);
    let (text, underline) = (*lines.get(title_line)?, lines.get(title_line + 1)?);
    let style = (repeated_mark(underline)?, has_overline);
    let width = text.trim().chars().count();
    let fits = match format {
        Format::Rst => underline.len() >= width.min(SHORT_UNDERLINE),
        // In AsciiDoc, a line of any other length opens a block.
        _ => underline.len().abs_diff(width) <= 1 && text.starts_with(char::is_alphanumeric),
    };
    if !fits || text.is_empty() || (!has_overline && is_indented(text)) {
        return None;
    }
    if !styles.contains(&style) {
        styles.push(style);
    }
    let level = styles.iter().position(|known| *known == style)? + 1;
    Some((Kind::Heading { level, text }, title_line + 2))
}

/// The block that `lines` start with, and how many lines it has.
fn rst_block<'a>(lines: &[&'a str]) -> (Kind<'a>, usize) {
    let first = lines[0];
    if first.starts_with("..") || is_indented(first) {
        let kind = if is_indented(first) || first.contains("code") {
            Kind::Code
        } else if first.starts_with(".. _") {
            Kind::Label
        } else {
            Kind::Aside
        };
        let is_content = |line: &str| line.is_empty() || is_indented(line);
        return (kind, length(lines, is_content));
    }
    let is_field = first.starts_with(':') && !first.contains(":`");
    let is_prose = !is_field && !first.starts_with(['+', '=', '>']);
    let kind = if is_prose {
        Kind::Paragraph
    } else {
        Kind::Aside
    };
    (kind, length(lines, |line| !line.is_empty()))
}

/// The block that `lines` start with, and how many lines it has.
fn asciidoc_block<'a>(lines: &[&'a str]) -> (Kind<'a>, usize) {
    let first = lines[0];
    let is_delimiter = |line: &str| line.len() >= 3 && repeated_mark(line).is_some();
    if is_delimiter(first) {
        let is_code = first.starts_with(['-', '.', '/', '`']);
        let kind = if is_code { Kind::Code } else { Kind::Aside };
        return (kind, length(lines, |line| line != first) + 1);
    }
    if let Some((marks, text)) = first.split_once(' ')
        && repeated_mark(marks) == Some('=')
    {
        let (level, text) = (marks.len(), text.trim_end_matches('='));
        return (Kind::Heading { level, text }, 1);
    }
    if first.starts_with('[') && first.ends_with(']') {
        return (Kind::Label, 1);
    }
    let is_macro = first.contains("::") && first.ends_with(']');
    let is_caption = first.starts_with('.') && !first.starts_with(". ");
    if is_macro || is_caption || first.starts_with([':', '/', '|']) {
        return (Kind::Aside, 1);
    }
    let is_note = ["NOTE:", "TIP:", "IMPORTANT:", "WARNING:", "CAUTION:"]
        .iter()
        .any(|label| first.starts_with(label));
    let is_byline = first.ends_with('>') && first.contains('@');
    let kind = if is_note || is_byline {
        Kind::Aside
    } else {
        Kind::Paragraph
    };
    let goes_on = |line: &str| !line.is_empty() && !is_delimiter(line);
    (kind, length(lines, goes_on))
}

/// The number of lines in a block that has the first of `lines`, and each next one that `belongs`.
fn length(lines: &[&str], belongs: impl Fn(&str) -> bool) -> usize {
    1 + lines[1..].iter().take_while(|line| belongs(line)).count()
}

fn is_indented(line: &str) -> bool {
    line.starts_with([' ', '\t'])
}

/// The punctuation mark of which a line consists, as an underline or a delimiter does.
fn repeated_mark(line: &str) -> Option<char> {
    let mark = line.chars().next().filter(char::is_ascii_punctuation)?;
    (line != "::" && line != ".." && line.chars().all(|c| c == mark)).then_some(mark)
}
