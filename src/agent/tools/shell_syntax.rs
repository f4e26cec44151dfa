//! Cutting a shell script into its simple commands, in one pass.
//!
//! `shlex` removes the quotes from a word, but knows nothing of operators or here-documents. Those
//! are found here. A script with a syntax error gives the commands that could be made out.

#[derive(Debug, PartialEq)]
pub enum ScriptPart<'a> {
    Command(Command<'a>),
    /// A parenthesis. A change of directory between the two ends with the second.
    SubshellStart,
    SubshellEnd,
}

#[derive(Debug, Default, PartialEq)]
pub struct Command<'a> {
    /// The program and its arguments, without quotes.
    pub words: Vec<String>,
    /// The files after `<`.
    pub inputs: Vec<String>,
    /// The files after `>` and `>>`.
    pub outputs: Vec<String>,
    pub here_documents: Vec<&'a str>,
}

/// What the next word is for.
#[derive(Clone, Copy, Default)]
enum Expect {
    #[default]
    Argument,
    Input,
    Output,
    Delimiter,
    /// A file descriptor after `>&`, or the text after `<<<`.
    Ignored,
}

#[derive(Default)]
struct Splitter<'a> {
    pieces: Vec<ScriptPart<'a>>,
    current: Command<'a>,
    expect: Expect,
    /// The here-documents that begin on the next line: each one's delimiter, and its command's
    /// position in `pieces`.
    awaited: Vec<(String, usize)>,
}

pub fn split(script: &str) -> Vec<ScriptPart<'_>> {
    let mut splitter = Splitter::default();
    let mut rest = script;
    while !rest.is_empty() {
        rest = splitter.step(rest);
    }
    splitter.end_command();
    splitter.pieces
}

impl<'a> Splitter<'a> {
    /// Takes one word or operator off the front of `rest`, and returns what is left.
    fn step(&mut self, rest: &'a str) -> &'a str {
        const REDIRECTIONS: [(&str, Expect); 9] = [
            ("<<<", Expect::Ignored),
            ("<<-", Expect::Delimiter),
            ("<<", Expect::Delimiter),
            ("<&", Expect::Ignored),
            (">&", Expect::Ignored),
            (">|", Expect::Output),
            ("&>", Expect::Output),
            (">", Expect::Output),
            ("<", Expect::Input),
        ];
        for (operator, expect) in REDIRECTIONS {
            if let Some(after) = rest.strip_prefix(operator) {
                self.expect = expect;
                return after;
            }
        }
        if let Some(after) = rest.strip_prefix("\\\n") {
            return after;
        }
        match rest.as_bytes()[0] {
            b' ' | b'\t' | b'\r' => {}
            b'#' => return &rest[rest.find('\n').unwrap_or(rest.len())..],
            b';' | b'&' | b'|' | b'`' => self.end_command(),
            b'(' => self.add_bracket(ScriptPart::SubshellStart),
            b')' => self.add_bracket(ScriptPart::SubshellEnd),
            b'\n' => {
                self.end_command();
                return self.take_here_documents(&rest[1..]);
            }
            _ => {
                let (word, after) = rest.split_at(word_length(rest));
                let is_descriptor =
                    after.starts_with(['<', '>']) && word.bytes().all(|b| b.is_ascii_digit());
                if !is_descriptor {
                    self.add_word(word);
                }
                return after;
            }
        }
        &rest[1..]
    }

    fn add_word(&mut self, quoted: &str) {
        let word = shlex::Shlex::new(quoted).next().unwrap_or_default();
        match std::mem::take(&mut self.expect) {
            Expect::Argument => self.current.words.push(word),
            Expect::Input => self.current.inputs.push(word),
            Expect::Output => self.current.outputs.push(word),
            Expect::Delimiter => self.awaited.push((word, self.pieces.len())),
            Expect::Ignored => {}
        }
    }

    fn add_bracket(&mut self, bracket: ScriptPart<'a>) {
        self.end_command();
        self.pieces.push(bracket);
    }

    fn end_command(&mut self) {
        self.expect = Expect::Argument;
        if self.current != Command::default() {
            self.pieces
                .push(ScriptPart::Command(std::mem::take(&mut self.current)));
        }
    }

    fn take_here_documents(&mut self, mut rest: &'a str) -> &'a str {
        for (delimiter, position) in std::mem::take(&mut self.awaited) {
            let (mut length, mut closing_length) = (0, 0);
            for line in rest.split_inclusive('\n') {
                if line.trim() == delimiter {
                    closing_length = line.len();
                    break;
                }
                length += line.len();
            }
            if let Some(ScriptPart::Command(command)) = self.pieces.get_mut(position) {
                command.here_documents.push(&rest[..length]);
            }
            rest = &rest[length + closing_length..];
        }
        rest
    }
}

/// The length of `text` through the delimiter that closes the here-document which it opens.
fn here_document_length(text: &str) -> usize {
    let mut lines = text.split_inclusive('\n');
    let opening = lines.next().unwrap_or_default();
    let delimiter = opening
        .rsplit('<')
        .next()
        .unwrap_or_default()
        .trim_matches(['-', '\'', '"', ' ', '\n']);
    let mut length = opening.len();
    for line in lines {
        if line.trim_start().starts_with(delimiter) {
            return length + line.find(delimiter).unwrap_or(0) + delimiter.len();
        }
        length += line.len();
    }
    length
}

/// The length in bytes of the word at the start of `text`, with its quotes.
fn word_length(text: &str) -> usize {
    let mut open_quote = None;
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match (open_quote, c) {
            // Agents write a commit's message so, and the quotes in it do not pair up.
            (Some('"'), '$') if text[at..].starts_with("$(cat <<") => {
                let end = at + here_document_length(&text[at..]);
                while chars.offset() < end {
                    chars.next();
                }
            }
            (None | Some('"'), '\\') => drop(chars.next()),
            (Some(quote), _) if c == quote => open_quote = None,
            (Some(_), _) => {}
            (None, '\'' | '"') => open_quote = Some(c),
            (None, _) if " \t\r\n;&|<>()`".contains(c) => return at,
            (None, _) => {}
        }
    }
    text.len()
}
