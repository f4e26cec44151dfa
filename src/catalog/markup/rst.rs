//! Reads reStructuredText, with the directives and roles of Sphinx.

use super::blocks::{Block, Inline, Lines, span, without_bullet};
use super::reference::Reference;

/// The directives whose content is not reStructuredText.
const CODE_DIRECTIVES: [&str; 10] = [
    "code",
    "code-block",
    "doctest",
    "graphviz",
    "math",
    "parsed-literal",
    "raw",
    "sourcecode",
    "testcode",
    "testoutput",
];
/// People often make an underline shorter than its title, which docutils accepts from this length.
const SHORT_UNDERLINE: usize = 4;

/// How a heading is marked. The order in which the styles first appear gives their levels.
#[derive(PartialEq)]
struct Style {
    mark: char,
    has_overline: bool,
}

struct Scanner<'a> {
    lines: Lines<'a>,
    blocks: Vec<Block<'a>>,
    styles: Vec<Style>,
    /// The indent of the outermost directive whose content is being read.
    directive_indent: Option<usize>,
}

pub fn blocks(body: &str) -> Vec<Block<'_>> {
    let mut scanner = Scanner {
        lines: Lines::new(body),
        blocks: Vec::new(),
        styles: Vec::new(),
        directive_indent: None,
    };
    while !scanner.lines.is_done() {
        scanner.read_block();
    }
    scanner.blocks
}

impl<'a> Scanner<'a> {
    fn read_block(&mut self) {
        let line = self.lines.peek(0);
        if line.is_empty() {
            return self.lines.skip(1);
        }
        self.directive_indent
            .take_if(|outer| indent(line) <= *outer);
        let words = line.trim_start();
        if words == ".." || words.starts_with(".. ") {
            self.read_explicit_markup(indent(line), words[2..].trim_start());
        } else if !self.read_heading() {
            self.read_paragraph();
        }
    }

    fn read_heading(&mut self) -> bool {
        let has_overline = adornment(self.lines.peek(0)).is_some();
        let title_line = usize::from(has_overline);
        let text = self.lines.peek(title_line);
        let underline = self.lines.peek(title_line + 1);
        let Some(mark) = adornment(underline) else {
            return false;
        };
        let is_long_enough = underline.len() >= text.trim().chars().count().min(SHORT_UNDERLINE);
        let is_placed_right = if has_overline {
            self.lines.peek(0).starts_with(mark)
        } else {
            indent(text) == 0
        };
        if text.is_empty() || !is_long_enough || !is_placed_right {
            return false;
        }
        let style = Style { mark, has_overline };
        let known = self.styles.iter().position(|known| *known == style);
        let level = known.unwrap_or(self.styles.len()) + 1;
        if known.is_none() {
            self.styles.push(style);
        }
        let start = self.lines.offset();
        self.blocks.push(Block::Heading { level, text, start });
        self.lines.skip(title_line + 2);
        true
    }

    /// Reads a directive, a link target or a comment. `words` follow its two dots.
    fn read_explicit_markup(&mut self, own_indent: usize, words: &'a str) {
        let start = self.lines.offset();
        self.lines.skip(1);
        let is_content = |line: &str| line.is_empty() || indent(line) > own_indent;
        if let Some(target) = words.strip_prefix('_') {
            match target.split_once(": ") {
                Some((name, url)) => {
                    self.refer(Reference::link(url.trim(), name.trim_matches('`')))
                }
                None => self.blocks.push(Block::Label(start)),
            }
            self.lines.take_while(is_content);
            return;
        }
        let Some((name, argument)) = words.split_once("::") else {
            // Two dots alone, with a blank line after them, are a comment that has no content.
            if !words.is_empty() || !self.lines.peek(0).is_empty() {
                self.lines.take_while(is_content);
            }
            return;
        };
        match name.trim() {
            "include" | "literalinclude" | "mdinclude" => {
                self.refer(Reference::import(argument.trim()));
                self.lines.take_while(is_content);
            }
            "toctree" => {
                for entry in self.lines.take_while(is_content).lines().map(str::trim) {
                    if !entry.is_empty() && !entry.starts_with(':') && !entry.contains('*') {
                        self.refer(page_link(entry));
                    }
                }
            }
            "meta" => {
                let fields = self.lines.take_while(is_content);
                if let Some((_, rest)) = fields.split_once(":description:") {
                    let mut rows = rest.split_inclusive('\n');
                    let first = rows.next().unwrap_or_default();
                    let more = rows.take_while(|row| !row.trim_start().starts_with(':'));
                    let length = first.len() + more.map(str::len).sum::<usize>();
                    self.blocks.push(Block::Description(rest[..length].trim()));
                }
            }
            name if CODE_DIRECTIVES.contains(&name) => {
                self.lines.take_while(is_content);
                self.blocks.push(Block::Code(start..self.lines.offset()));
            }
            _ => {
                self.blocks.push(Block::Aside(argument));
                self.directive_indent.get_or_insert(own_indent);
            }
        }
    }

    fn read_paragraph(&mut self) {
        let start = self.lines.offset();
        let first_line = self.lines.peek(0);
        self.lines.skip(1);
        let is_nested = self.directive_indent.is_some();
        self.lines.take_while(|line| {
            let leaves_directive = is_nested && indent(line) == 0;
            !line.is_empty() && !line.trim_start().starts_with(".. ") && !leaves_directive
        });
        let text = self.lines.since(start);
        if text.starts_with(">>>") {
            self.blocks.push(Block::Code(start..self.lines.offset()));
        } else if is_nested || is_field(text) || is_table(first_line.trim_start()) {
            self.blocks.push(Block::Aside(text));
        } else {
            // A paragraph that ends in two colons is shown with one.
            let shown = text.strip_suffix(':').filter(|rest| rest.ends_with(':'));
            self.blocks
                .push(Block::Paragraph(without_bullet(shown.unwrap_or(text))));
        }
        if text.ends_with("::") {
            self.read_literal_block(indent(first_line));
        }
    }

    fn read_literal_block(&mut self, paragraph_indent: usize) {
        self.lines.take_while(str::is_empty);
        let start = self.lines.offset();
        let code_indent = indent(self.lines.peek(0));
        if code_indent > paragraph_indent {
            self.lines
                .take_while(|line| line.is_empty() || indent(line) >= code_indent);
            self.blocks.push(Block::Code(start..self.lines.offset()));
        }
    }

    fn refer(&mut self, reference: Option<Reference>) {
        self.blocks.extend(reference.map(Block::Reference));
    }
}

fn indent(line: &str) -> usize {
    const TAB_WIDTH: usize = 8;
    let leading = line.chars().take_while(|c| c.is_whitespace());
    leading.map(|c| if c == '\t' { TAB_WIDTH } else { 1 }).sum()
}

/// The punctuation mark of which a line consists, if it is an underline or an overline.
fn adornment(line: &str) -> Option<char> {
    let mark = line.chars().next().filter(char::is_ascii_punctuation)?;
    (line != "::" && line != ".." && line.chars().all(|c| c == mark)).then_some(mark)
}

/// Whether a paragraph starts as `:Author: Ann` does, and not with a role such as :doc:`a`.
fn is_field(text: &str) -> bool {
    span(text, ":", ":")
        .is_some_and(|(_, after)| after.is_empty() || after.starts_with([' ', '\t', '\n']))
}

fn is_table(line: &str) -> bool {
    line.starts_with("+-") || line.starts_with("==")
}

/// Splits `text <target>`. A target alone has no text.
fn text_and_target(words: &str) -> (&str, &str) {
    match words
        .strip_suffix('>')
        .and_then(|rest| rest.rsplit_once('<'))
    {
        Some((text, target)) => (text.trim_end(), target),
        None => ("", words),
    }
}

/// Sphinx names a page without its extension.
fn page_link(words: &str) -> Option<Reference> {
    let (text, page) = text_and_target(words);
    if page.ends_with(".rst") || page.ends_with(".md") {
        Reference::link(page, text)
    } else {
        Reference::link(&format!("{page}.rst"), text)
    }
}

pub fn inline(markup: &str) -> Inline {
    let mut plain = Inline::default();
    let mut rest = markup;
    while !rest.is_empty() {
        let after_mark = if rest.starts_with(['`', ':', '*', '|']) && plain.is_at_word_start() {
            read_mark(rest, &mut plain)
        } else {
            // The underscore of `Python_` makes the word a link.
            let ends_word =
                |after: &&str| !after.starts_with(|c: char| c.is_alphanumeric() || c == '_');
            let is_in_word = !plain.is_at_word_start();
            rest.strip_prefix('_')
                .filter(|after| is_in_word && ends_word(after))
        };
        rest = after_mark.unwrap_or_else(|| plain.take_char(rest));
    }
    plain
}

/// Reads the inline markup that `text` starts with, if any, and returns what follows it.
fn read_mark<'a>(text: &'a str, plain: &mut Inline) -> Option<&'a str> {
    if let Some((code, after)) = span(text, "``", "``") {
        plain.add_code(code);
        return Some(after);
    }
    if let Some((role, _)) = span(text, ":", ":`")
        && !role.contains(char::is_whitespace)
        && let Some((words, after)) = span(&text[role.len() + 2..], "`", "`")
    {
        let (shown, target) = text_and_target(words);
        match role {
            "doc" => plain.references.extend(page_link(words)),
            "download" | "file" => plain.references.extend(Reference::quoted(target)),
            _ => {}
        }
        plain.text.push_str(if shown.is_empty() {
            target.trim_start_matches(['~', '!'])
        } else {
            shown
        });
        return Some(after);
    }
    if let Some((words, after)) = span(text, "`", "`") {
        match text_and_target(words) {
            (shown, url) if url != words && after.starts_with('_') => {
                plain.references.extend(Reference::link(url, shown));
                plain
                    .text
                    .push_str(if shown.is_empty() { url } else { shown });
            }
            _ => plain.add_code(words),
        }
        return Some(after.trim_start_matches('_'));
    }
    let (words, after) = ["**", "*", "|"]
        .iter()
        .find_map(|mark| span(text, mark, mark))?;
    if words.is_empty() || words.trim() != words {
        return None;
    }
    // A substitution is a badge or a name, so a row of them alone is not prose.
    plain.has_prose |= text.starts_with('*');
    plain.text.push_str(words);
    Some(after.trim_start_matches('_'))
}
