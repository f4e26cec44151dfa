//! Recognises the pieces of Markdown in a line or a paragraph: headings, list markers, code fences
//! and the ends of sentences.

/// A line at least this long was probably wrapped by an editor, so the next line continues it.
const WRAPPED_LINE_LENGTH: usize = 68;

#[derive(Clone, Copy, PartialEq)]
pub struct HeadingLine<'a> {
    pub level: usize,
    pub title: &'a str,
}

impl HeadingLine<'_> {
    /// Whether it is a top-level heading of several words, which names the project or the file
    /// rather than a part that the rules below it are about.
    pub fn is_document_title(&self) -> bool {
        self.level == 1 && self.title.contains(' ')
    }
}

/// The `#` heading on this line.
pub fn heading(line: &str) -> Option<HeadingLine<'_>> {
    let line = line.trim_start();
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    if !(1..=6).contains(&level) || !title.starts_with(char::is_whitespace) {
        return None;
    }
    Some(HeadingLine {
        level,
        title: title.trim_end_matches(" #").trim(),
    })
}

/// Splits a line into its marker (indent, quote marks, bullet or number, check box) and its text.
pub fn split_marker(line: &str) -> (&str, &str) {
    let mut body = line.trim_start_matches([' ', '\t', '>']);
    let after_digits = body.trim_start_matches(|c: char| c.is_ascii_digit());
    let after_bullet = if after_digits.len() < body.len() {
        after_digits.strip_prefix(['.', ')'])
    } else {
        body.strip_prefix(['-', '*', '+', '•'])
    };
    if let Some(item) = after_bullet
        && (item.is_empty() || item.starts_with(char::is_whitespace))
    {
        let item = item.trim_start();
        body = item
            .strip_prefix("[ ] ")
            .or(item.strip_prefix("[x] "))
            .unwrap_or(item);
    }
    line.split_at(line.len() - body.len())
}

/// The width of a line's indent, with a tab as four spaces.
pub fn indent(line: &str) -> usize {
    let mut width = 0;
    for c in line.chars() {
        match c {
            ' ' => width += 1,
            '\t' => width += 4,
            _ => break,
        }
    }
    width
}

pub fn has_frontmatter(text: &str) -> bool {
    text.starts_with("---\n")
        && text.lines().nth(1).is_some_and(|line| line.contains(':'))
        && text[3..].contains("\n---")
}

/// What ends a stretch of lines that holds no instructions.
#[derive(Clone, Copy)]
pub enum Closer<'a> {
    /// A line of at least these backticks, tildes or dashes, and nothing else.
    Fence(&'a str),
    /// A line that contains this text.
    Tag(&'static str),
}

impl<'a> Closer<'a> {
    /// The closer of the code block, comment or example that starts with `body`, if one does.
    pub fn opened_by(body: &'a str) -> Option<Self> {
        for mark in ['`', '~'] {
            let info = body.trim_start_matches(mark);
            let fence = &body[..body.len() - info.len()];
            if fence.len() >= 3 && !info.contains("```") {
                return Some(Self::Fence(fence));
            }
        }
        for (open, close) in [
            ("<!--", "-->"),
            ("<pre", "</pre>"),
            ("<code", "</code>"),
            ("<example", "</example"),
        ] {
            if body.starts_with(open) && !body.contains(close) {
                return Some(Self::Tag(close));
            }
        }
        None
    }

    pub fn is_on(self, line: &str) -> bool {
        match self {
            Self::Fence(fence) => {
                let (_, body) = split_marker(line);
                body.starts_with(fence) && body.chars().all(|c| fence.starts_with(c))
            }
            Self::Tag(tag) => line.contains(tag),
        }
    }
}

/// Whether `text` introduces what follows: it ends in a colon, or is a short label in bold.
pub fn is_lead(text: &str) -> bool {
    let is_bold_label =
        text.starts_with("**") && text.ends_with("**") && text.split(' ').count() <= 3;
    is_bold_label || text.trim_end_matches(['*', '_']).ends_with(':')
}

/// Whether the line `next` continues the text above it, rather than being a rule of its own.
pub fn continues(above: &str, next: &str) -> bool {
    const NEVER_LAST: &str =
        "a an the and or of in on to for with by from at as is are use not than";
    const RULE_OPENERS: &str = "never always don't do no avoid prefer use keep";
    let line = above.rsplit('\n').next().unwrap_or_default();
    let last_word = line.rsplit(' ').next().unwrap_or_default();
    let next_word = next.split(' ').next().unwrap_or_default();
    let is_unfinished = line.ends_with([',', ';', '(', '-', '—'])
        || NEVER_LAST.split(' ').any(|word| word == last_word);
    let opens_a_rule = !next.starts_with(char::is_lowercase)
        || RULE_OPENERS.split(' ').any(|word| word == next_word);
    !is_lead(line) && (is_unfinished || line.len() >= WRAPPED_LINE_LENGTH || !opens_a_rule)
}

/// The length of the first sentence. A full stop in code or in parentheses does not end it.
pub fn sentence_length(text: &str) -> usize {
    // A dot after one of these belongs to an abbreviation, an ellipsis or a command.
    const NOT_AN_END: [&str; 7] = ["e.g", "i.e", " vs", "etc", " cf", "..", " "];
    let mut in_code = false;
    let mut open_parentheses = 0usize;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'`' => in_code = !in_code,
            b'(' if !in_code => open_parentheses += 1,
            b')' if !in_code => open_parentheses = open_parentheses.saturating_sub(1),
            b'.' | b'!' | b'?' if !in_code && open_parentheses == 0 => {
                let after = text[at + 1..].trim_start_matches(['*', '_', '"', '\'']);
                if after.starts_with(|c: char| c.is_ascii_whitespace())
                    && !NOT_AN_END.iter().any(|end| text[..at].ends_with(end))
                {
                    return text.len() - after.len();
                }
            }
            _ => {}
        }
    }
    text.len()
}
