//! Reads AsciiDoc, with the page references of Antora.

use super::blocks::{Block, Inline, Lines, span, without_bullet};
use super::reference::Reference;

const ADMONITIONS: [&str; 5] = ["NOTE", "TIP", "IMPORTANT", "WARNING", "CAUTION"];
const LINK_MACROS: [&str; 5] = ["xref:", "link:", "http:", "https:", "mailto:"];
/// The macros whose text is shown, but which lead to no doc.
const TEXT_MACROS: [&str; 4] = ["javadoc:", "kbd:", "btn:", "pass:"];
const HIDDEN_MACROS: [&str; 4] = ["image:", "icon:", "footnote:", "anchor:"];
/// The underlines of the older two-line headings, from the top level down.
const UNDERLINES: [char; 4] = ['=', '-', '~', '^'];

struct Scanner<'a> {
    lines: Lines<'a>,
    blocks: Vec<Block<'a>>,
    /// The line that will close the outermost note, example, sidebar or quotation that is open.
    container: Option<&'a str>,
    /// Whether a line such as `[NOTE]` or `[source]` says that the next block is no prose.
    next_is_aside: bool,
}

pub fn blocks(body: &str) -> Vec<Block<'_>> {
    let mut scanner = Scanner {
        lines: Lines::new(body),
        blocks: Vec::new(),
        container: None,
        next_is_aside: false,
    };
    while !scanner.lines.is_done() {
        scanner.read_block();
    }
    scanner.blocks
}

impl<'a> Scanner<'a> {
    fn read_block(&mut self) {
        let line = self.lines.peek(0);
        let start = self.lines.offset();
        self.lines.skip(1);
        if is_delimiter(line) {
            self.read_delimited(line, start);
            self.next_is_aside = false;
        } else if line.is_empty() || line.starts_with("//") || is_block_title(line) {
            // These say nothing about the doc.
        } else if is_attribute_list(line) {
            let style = line[1..].split([',', ']']).next().unwrap_or_default();
            self.next_is_aside |= ADMONITIONS.contains(&style) || style == "source";
            self.blocks.push(Block::Label(start));
        } else if let Some((name, value)) = attribute_entry(line) {
            self.read_attribute(name, value);
        } else if let Some((name, target)) = block_macro(line) {
            if name == "include" {
                let included = Reference::import(&antora_path(target));
                self.blocks.extend(included.map(Block::Reference));
            }
        } else if !self.read_heading(line, start) {
            self.read_paragraph(line, start);
        }
    }

    fn read_delimited(&mut self, delimiter: &'a str, start: usize) {
        let is_fence = delimiter.starts_with("```");
        if !is_fence && (delimiter == "--" || delimiter.starts_with(['=', '*', '_'])) {
            if self.container == Some(delimiter) {
                self.container = None;
            } else if self.container.is_none() && (delimiter != "--" || self.next_is_aside) {
                self.container = Some(delimiter);
            }
            return;
        }
        let closer = if is_fence { "```" } else { delimiter };
        let content = self.lines.take_while(|line| line != closer);
        self.lines.skip(1);
        if delimiter.starts_with('|') {
            self.blocks.push(Block::Aside(content));
        } else {
            self.blocks.push(Block::Code(start..self.lines.offset()));
        }
    }

    fn read_attribute(&mut self, name: &str, value: &'a str) {
        if name == "description" {
            self.blocks
                .push(Block::Description(value.trim_end_matches('\\').trim()));
        }
        let mut row = value;
        while row.ends_with(" \\") {
            row = self.lines.peek(0);
            self.lines.skip(1);
        }
    }

    /// `line` has been read already.
    fn read_heading(&mut self, line: &'a str, start: usize) -> bool {
        let (level, text) = if let Some(heading) = marked_heading(line) {
            heading
        } else if self.container.is_none()
            && let Some(level) = underlined_level(line, self.lines.peek(0))
        {
            self.lines.skip(1);
            (level, line)
        } else {
            return false;
        };
        self.blocks.push(Block::Heading { level, text, start });
        self.container = None;
        self.next_is_aside = false;
        // The author and the revision stand right below the doc's title. A sentence there is prose.
        let below = self.lines.peek(0);
        if level == 1 && below.starts_with(char::is_alphanumeric) && !below.ends_with(['.', ':']) {
            self.next_is_aside = block_macro(below).is_none();
        }
        true
    }

    fn read_paragraph(&mut self, first_line: &str, start: usize) {
        self.lines.take_while(|line| {
            let starts_block = is_delimiter(line)
                || is_attribute_list(line)
                || line.starts_with("//")
                || line.starts_with("* ")
                || attribute_entry(line).is_some()
                || block_macro(line).is_some();
            !line.is_empty() && !starts_block
        });
        let text = self.lines.since(start);
        let is_note = text
            .split_once(": ")
            .is_some_and(|(label, _)| ADMONITIONS.contains(&label));
        let is_literal = first_line.starts_with([' ', '\t']);
        if self.next_is_aside || self.container.is_some() || is_note || is_literal {
            self.blocks.push(Block::Aside(text));
        } else {
            self.blocks.push(Block::Paragraph(without_bullet(text)));
        }
        self.next_is_aside = false;
    }
}

fn is_run_of(line: &str, mark: char) -> bool {
    line.chars().all(|c| c == mark)
}

fn is_delimiter(line: &str) -> bool {
    line == "--"
        || line.starts_with("```")
        || line.starts_with("|===")
        || (line.len() >= 4 && "-.+/=*_".chars().any(|mark| is_run_of(line, mark)))
}

fn is_block_title(line: &str) -> bool {
    line.strip_prefix('.')
        .is_some_and(|rest| !rest.starts_with([' ', '.']))
}

fn is_attribute_list(line: &str) -> bool {
    line.starts_with('[') && line.ends_with(']')
}

/// The name and the value of a line such as `:toc: left`.
fn attribute_entry(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.strip_prefix(':')?.split_once(':')?;
    (!name.is_empty() && !name.contains(' ')).then_some((name, value))
}

/// The name and the target of a line such as `include::a.adoc[]`.
fn block_macro(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.strip_suffix(']')?.split_once("::")?;
    let (target, _) = rest.split_once('[')?;
    let is_macro = name.chars().all(|c| c.is_ascii_alphanumeric()) && !target.starts_with(' ');
    is_macro.then_some((name, target))
}

/// The level and the text of a line such as `== Settings`.
fn marked_heading(line: &str) -> Option<(usize, &str)> {
    let (marks, text) = line.split_once([' ', '\t'])?;
    let is_heading =
        (1..=6).contains(&marks.len()) && (is_run_of(marks, '=') || is_run_of(marks, '#'));
    is_heading.then(|| {
        (
            marks.len(),
            text.strip_suffix(marks)
                .filter(|it| it.ends_with(' '))
                .unwrap_or(text),
        )
    })
}

/// An underline is as long as its title, give or take one. Any other starts a block.
fn underlined_level(title: &str, underline: &str) -> Option<usize> {
    let fits = underline.len() >= 3 && underline.len().abs_diff(title.chars().count()) <= 1;
    if !fits || !title.starts_with(char::is_alphanumeric) || title.ends_with([':', '.']) {
        return None;
    }
    let position = UNDERLINES
        .iter()
        .position(|&mark| is_run_of(underline, mark))?;
    Some(position + 1)
}

/// Turns Antora's `module:page.adoc` and `partial$a.adoc` into the folders that they stand for.
fn antora_path(target: &str) -> String {
    let (module, resource) = match target.split_once(':') {
        Some((module, resource)) if !resource.starts_with("//") => (Some(module), resource),
        _ => (None, target),
    };
    match (module, resource.split_once('$')) {
        (Some(module), Some((family, file))) => format!("{module}/{family}s/{file}"),
        (Some(module), None) => format!("{module}/pages/{resource}"),
        (None, Some((family, file))) => format!("{family}s/{file}"),
        (None, None) => resource.to_owned(),
    }
}

/// A cross reference leads to another doc if it has an extension or a `#`. Otherwise it names an
/// anchor in its own doc.
fn cross_reference(target: &str, words: &str) -> Option<Reference> {
    let page = target.split('#').next()?;
    if page.ends_with(".adoc") {
        Reference::link(&antora_path(page), words)
    } else if !page.is_empty() && page != target {
        Reference::link(&antora_path(&format!("{page}.adoc")), words)
    } else {
        None
    }
}

pub fn inline(markup: &str) -> Inline {
    let mut plain = Inline::default();
    let mut rest = markup;
    while !rest.is_empty() {
        let mut after_mark = None;
        if plain.is_at_word_start() || rest.starts_with("[[") {
            after_mark = read_macro(rest, &mut plain).or_else(|| read_mark(rest, &mut plain));
        }
        rest = after_mark.unwrap_or_else(|| plain.take_char(rest));
    }
    plain
}

/// Reads the `name:target[text]` that `text` starts with, if any, and returns what follows it.
fn read_macro<'a>(text: &'a str, plain: &mut Inline) -> Option<&'a str> {
    let mut names = LINK_MACROS.iter().chain(&TEXT_MACROS).chain(&HIDDEN_MACROS);
    // A link's address is often an attribute, as in `{site}/guide[the guide]`.
    let name = *names
        .find(|name| text.starts_with(**name))
        .or(text.starts_with('{').then_some(&"{"))?;
    let (target, _) = span(text, name, "[")?;
    if target.contains(char::is_whitespace) {
        return None;
    }
    let (words, after) = span(&text[name.len() + target.len()..], "[", "]")?;
    if HIDDEN_MACROS.contains(&name) {
        return Some(after);
    }
    // A link around an image is a badge, and the image's own bracket has ended `words`.
    if words.starts_with("image:") {
        return Some(after.strip_prefix(']').unwrap_or(after));
    }
    let words = words.trim_end_matches('^').replace('`', "");
    match name {
        "xref:" => plain.references.extend(cross_reference(target, &words)),
        "link:" => plain.references.extend(Reference::link(target, &words)),
        _ => {}
    }
    plain.text.push_str(if words.is_empty() {
        target.trim_start_matches('/')
    } else {
        &words
    });
    Some(after)
}

/// Reads the code, anchor, cross reference or emphasis that `text` starts with, if any.
fn read_mark<'a>(text: &'a str, plain: &mut Inline) -> Option<&'a str> {
    if let Some((code, after)) = span(text, "``", "``").or_else(|| span(text, "`", "`")) {
        plain.add_code(span(code, "+", "+").map_or(code, |(literal, _)| literal));
        return Some(after);
    }
    if let Some((_, after)) = span(text, "[[", "]]") {
        return Some(after);
    }
    if let Some((inside, after)) = span(text, "<<", ">>") {
        let (target, words) = inside.split_once(',').unwrap_or((inside, ""));
        plain.references.extend(cross_reference(target, words));
        plain.text.push_str(if words.is_empty() {
            target
        } else {
            words.trim()
        });
        return Some(after);
    }
    let (words, after) = ["**", "*", "_"]
        .iter()
        .find_map(|mark| span(text, mark, mark))?;
    if words.is_empty() || words.trim() != words || after.starts_with(char::is_alphanumeric) {
        return None;
    }
    plain.has_prose = true;
    plain.text.push_str(words);
    Some(after)
}
