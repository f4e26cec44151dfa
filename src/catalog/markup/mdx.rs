//! Turns MDX into Markdown in which every line has the same offset.

use super::reference::Reference;

pub struct Plain {
    pub markdown: String,
    /// The docs that are imported as components.
    pub imports: Vec<Reference>,
}

/// What the line before has left open.
#[derive(Clone, Copy)]
enum Open<'a> {
    Nothing,
    /// A code block, with the marks that opened it.
    Fence(&'a str),
    /// An `import` or `export`, with the number of its open brackets.
    Module(isize),
    Jsx(Jsx),
}

/// A tag, or an expression in braces, whose end has not been reached.
#[derive(Clone, Copy, Default)]
struct Jsx {
    is_tag: bool,
    braces: usize,
    quote: Option<char>,
}

/// Blanks imports, exports, expressions, tags at the start of a line and `:::` marks. MDX has no
/// indented code, and text inside tags is often indented, so each line's indent moves to its end.
pub fn without_code(body: &str) -> Plain {
    let mut markdown = String::with_capacity(body.len());
    let mut imports = Vec::new();
    let mut open = Open::Nothing;
    let mut follows_text = false;
    let mut follows_blank = true;
    for whole_line in body.split_inclusive('\n') {
        let line = whole_line.trim_end_matches('\n');
        // A bracket that is never closed must not hide the rest of the doc.
        if follows_blank && line.starts_with("## ") && !matches!(open, Open::Fence(_)) {
            open = Open::Nothing;
        }
        let starts_module = line.starts_with("import ") || line.starts_with("export ");
        if starts_module && !follows_text && matches!(open, Open::Nothing) {
            open = Open::Module(0);
        }
        if matches!(open, Open::Module(_)) {
            imports.extend(line.split(['"', '\'']).nth(1).and_then(imported_doc));
        }
        let kept = keep_text(line.trim(), &mut open);
        markdown.push_str(kept);
        markdown.extend(std::iter::repeat_n(' ', line.len() - kept.len()));
        markdown.push_str(&whole_line[line.len()..]);
        follows_text = !kept.is_empty() && !kept.starts_with('#');
        follows_blank = line.trim().is_empty();
    }
    Plain { markdown, imports }
}

/// Docusaurus writes a path from the site's root as `@site/path`.
fn imported_doc(path: &str) -> Option<Reference> {
    Reference::import(path.strip_prefix("@site").unwrap_or(path))
}

/// The part of a trimmed line that is Markdown.
fn keep_text<'a>(line: &'a str, open: &mut Open<'a>) -> &'a str {
    let mut rest = line;
    loop {
        match *open {
            Open::Fence(marks) => {
                if rest.starts_with(marks) && fence_marks(rest) == Some(rest) {
                    *open = Open::Nothing;
                }
                return rest;
            }
            Open::Module(brackets) => {
                let opened = rest.matches(['{', '(', '[']).count().cast_signed();
                let closed = rest.matches(['}', ')', ']']).count().cast_signed();
                *open = if rest.is_empty() && brackets <= 0 {
                    Open::Nothing
                } else {
                    Open::Module(brackets + opened - closed)
                };
                return "";
            }
            Open::Jsx(mut jsx) => {
                let Some(after) = jsx.skip(rest) else {
                    let is_abandoned = line.is_empty() && jsx.braces == 0;
                    *open = if is_abandoned {
                        Open::Nothing
                    } else {
                        Open::Jsx(jsx)
                    };
                    return "";
                };
                *open = Open::Nothing;
                rest = after.trim_start();
            }
            Open::Nothing if starts_tag(rest) || rest.starts_with('{') => {
                *open = Open::Jsx(Jsx {
                    is_tag: rest.starts_with('<'),
                    ..Jsx::default()
                });
            }
            Open::Nothing if rest.starts_with(":::") => return "",
            Open::Nothing => {
                if let Some(marks) = fence_marks(rest) {
                    *open = Open::Fence(marks);
                }
                return rest;
            }
        }
    }
}

fn starts_tag(text: &str) -> bool {
    text.strip_prefix('<')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic() || "/>".contains(c)))
}

/// The backticks or tildes with which a line opens or closes a code block.
fn fence_marks(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|c| "`~".contains(*c))?;
    let info = line.trim_start_matches(mark);
    let marks = &line[..line.len() - info.len()];
    (marks.len() >= 3 && !info.contains('`')).then_some(marks)
}

impl Jsx {
    /// Reads on in `text`, and returns what follows the end, if the end is in it.
    fn skip<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        for (at, c) in text.char_indices() {
            match c {
                _ if self.quote == Some(c) => self.quote = None,
                _ if self.quote.is_some() => {}
                // Inside braces, a quote is as likely to be an apostrophe in a comment.
                '"' | '\'' if self.braces == 0 => self.quote = Some(c),
                '{' => self.braces += 1,
                '}' => {
                    self.braces = self.braces.saturating_sub(1);
                    if self.braces == 0 && !self.is_tag {
                        return Some(&text[at + 1..]);
                    }
                }
                '>' if self.braces == 0 => return Some(&text[at + 1..]),
                _ => {}
            }
        }
        None
    }
}
