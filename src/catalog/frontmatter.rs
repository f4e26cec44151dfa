//! Frontmatter as people write it.
//!
//! Much real frontmatter is not valid YAML (`description: Use when: x`, `globs: *.ts`, tabs), and a
//! YAML parser misreads some that is (`Fixes issue #12`). So the block is cut into keys by line,
//! and each value is parsed by itself when it is asked for. A bad value then does not affect the
//! others.

#[derive(Debug, Default)]
pub struct Frontmatter<'a> {
    /// Each key with everything from its colon to the next key.
    entries: Vec<(&'a str, &'a str)>,
    /// The block was opened and never closed. Its first lines are read as keys, and also stay in
    /// the body.
    pub unclosed: bool,
}

/// The frontmatter, which is empty if there is none, and the text after it.
pub fn split(text: &str) -> (Frontmatter<'_>, &str) {
    let none = (Frontmatter::default(), text);
    let Some((fence, rest)) = text.trim_start().split_once('\n') else {
        return none;
    };
    let (closers, separator): (&[&str], _) = match fence.trim_end() {
        "---" => (&["---", "..."], ':'),
        "+++" => (&["+++"], '='),
        _ => return none,
    };
    let closes = |line: &str| closers.contains(&line.trim_end());
    let starts_with_key = rest
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with('#'))
        .is_some_and(|line| key(line, separator).is_some());
    let is_empty_block = rest.trim_start().lines().next().is_some_and(closes);
    if !starts_with_key && !is_empty_block {
        // The dashes are a horizontal rule.
        return none;
    }

    let closing_line = lines(rest).find(|(_, line)| closes(line));
    let (block, body) = match closing_line {
        Some((at, line)) => (
            &rest[..at],
            rest[at + line.len()..].trim_start_matches('\n'),
        ),
        None => {
            let first_paragraph = rest.trim_start_matches('\n').split("\n\n").next();
            (first_paragraph.unwrap_or_default(), text)
        }
    };
    let front = Frontmatter {
        entries: entries(block, separator),
        unclosed: closing_line.is_none(),
    };
    (front, body)
}

/// Each line with its offset. The line includes its line end.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next_offset = 0;
    text.split_inclusive('\n').map(move |line| {
        let offset = next_offset;
        next_offset += line.len();
        (offset, line)
    })
}

/// The key that `line` starts with, and the offset of its value.
fn key(line: &str, separator: char) -> Option<(&str, usize)> {
    let (written, value) = line.split_once(separator)?;
    let name = written.trim_end().trim_matches(['"', '\'']);
    let is_word = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "_-.".contains(c));
    (is_word && !value.starts_with("//")).then_some((name, written.len() + 1))
}

/// Cuts a block into its top-level keys and their raw values. A key is top-level if it is indented
/// no further than the first one.
fn entries(block: &str, separator: char) -> Vec<(&str, &str)> {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let first_key_line = block
        .lines()
        .find(|line| key(line.trim_start(), separator).is_some());
    let top_indent = first_key_line.map_or(0, indent);
    let mut entries = Vec::new();
    // The last key that was seen, and the offset of its value.
    let mut open = None;
    for (offset, line) in lines(block) {
        let indent = indent(line);
        if indent <= top_indent
            && let Some((name, value_offset)) = key(&line[indent..], separator)
        {
            if let Some((previous, start)) = open {
                entries.push((previous, &block[start..offset]));
            }
            open = Some((name, offset + indent + value_offset));
        }
    }
    if let Some((last, start)) = open {
        entries.push((last, &block[start..]));
    }
    entries
}

impl Frontmatter<'_> {
    /// Keys match without regard to case, `-` and `_`, so `always_apply` is `alwaysApply`.
    fn raw(&self, name: &str) -> Option<&str> {
        fn letters(key: &str) -> impl Iterator<Item = u8> {
            key.bytes()
                .filter(|byte| !b"-_".contains(byte))
                .map(|byte| byte.to_ascii_lowercase())
        }
        self.entries
            .iter()
            .find(|(key, _)| letters(key).eq(letters(name)))
            .map(|(_, value)| value.trim())
    }

    /// A value as one line of text, unless it is absent or empty.
    pub fn text(&self, name: &str) -> Option<String> {
        let text = scalar(self.raw(name)?);
        (!text.is_empty()).then_some(text)
    }

    /// A value that is a single word, in lower case.
    pub fn word(&self, name: &str) -> Option<String> {
        let value = scalar(uncommented(self.raw(name)?));
        value.split(' ').next().map(str::to_lowercase)
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        match self.word(name)?.as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }

    /// A list of commands, or a single one. Unlike in [`Self::list`], their commas and quotes stay.
    pub fn commands(&self, name: &str) -> Vec<String> {
        let raw = self.raw(name).unwrap_or_default();
        if raw.starts_with('[') {
            return serde_json::from_str(raw).unwrap_or_else(|_| self.list(name));
        }
        let rows = raw.lines().map(str::trim).filter(|row| !is_block_mark(row));
        let commands = rows.map(|row| scalar(uncommented(row.strip_prefix("- ").unwrap_or(row))));
        commands.filter(|command| !command.is_empty()).collect()
    }

    /// A block list, a flow list, or text with commas.
    pub fn list(&self, name: &str) -> Vec<String> {
        let mut rows = Vec::new();
        for line in self.raw(name).unwrap_or_default().lines() {
            let row = uncommented(line.trim());
            if !row.is_empty() && !is_block_mark(row) {
                rows.push(row.strip_prefix('-').map_or(row, str::trim_start));
            }
        }
        let joined = rows.join(",");
        let inner = joined
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
            .unwrap_or(&joined);
        let mut items = Vec::new();
        for item in split_at_commas(inner) {
            let item = item
                .trim()
                .trim_matches(['"', '\'', '“', '”', '‘', '’'])
                .trim();
            if !["", "null", "~"].contains(&item) {
                items.push(item.to_owned());
            }
        }
        items
    }
}

/// Splits at each comma outside braces, so `*.{js,jsx}` stays whole. Quotes do not protect a comma,
/// because Copilot's `applyTo: "*.ts,*.tsx"` is two globs.
fn split_at_commas(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    list.split(move |c| {
        match c {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    })
}

fn uncommented(line: &str) -> &str {
    if line.starts_with("# ") {
        return "";
    }
    line.split(" # ").next().unwrap_or(line).trim_end()
}

/// Whether a line only announces a YAML block scalar, as `|` and `>-` do.
fn is_block_mark(line: &str) -> bool {
    line.strip_prefix(['|', '>'])
        .is_some_and(|rest| rest.chars().all(|c| "+-".contains(c) || c.is_ascii_digit()))
}

/// A raw value as one line, without its comment lines, block mark and quotes.
fn scalar(raw: &str) -> String {
    let (first, rest) = raw.split_once('\n').unwrap_or((raw, ""));
    let raw = if first.starts_with("# ") || is_block_mark(uncommented(first.trim_end())) {
        rest
    } else {
        raw
    };
    let mut rows = Vec::new();
    for (index, row) in raw.lines().enumerate() {
        if index == 0 || !row.starts_with('#') {
            rows.push(row.trim());
        }
    }
    let line = rows.join(" ");
    let line = line.trim();
    let mut text = match line.chars().next() {
        Some(quote @ ('"' | '\'')) => unquoted(line, quote)
            .unwrap_or_else(|| line[1..].strip_suffix(quote).unwrap_or(line).to_owned()),
        _ if ["~", "null"].contains(&line) => String::new(),
        _ => line.to_owned(),
    };
    // Claude's own agent generator writes `\n` into unquoted descriptions.
    if text.contains("\\n\\n") || text.contains("\\n<") {
        text = text.replace("\\n", " ");
    }
    crate::text::one_line(&text, usize::MAX)
}

/// The value of a line that is one quoted YAML string, perhaps with a comment after it. Nothing
/// else is given to the YAML parser, which takes quadratic time on nested brackets.
fn unquoted(line: &str, quote: char) -> Option<String> {
    let mut chars = line.char_indices().skip(1).peekable();
    let end = loop {
        let (at, c) = chars.next()?;
        if c == '\\' && quote == '"' {
            chars.next();
        } else if c == quote {
            let is_doubled = quote == '\'' && chars.next_if(|(_, next)| *next == quote).is_some();
            if !is_doubled {
                break at + 1;
            }
        }
    };
    let (string, after) = line.split_at(end);
    if !after.is_empty() && !after.trim_start().starts_with('#') {
        return None;
    }
    yaml_serde::from_str(string).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn front(block: &str) -> Frontmatter<'_> {
        split(block).0
    }

    #[test]
    fn a_description_is_read_however_it_is_written() {
        for (written, meant) in [
            ("description: Use when: a, b", "Use when: a, b"),
            ("Description :\tFixes issue #12 ", "Fixes issue #12"),
            ("description: \"Say \\\"hi\\\"\" # why", "Say \"hi\""),
            ("description: 'It''s'", "It's"),
            ("description: 'It's fine'", "It's fine"),
            ("description: \"Lean\" means small", "\"Lean\" means small"),
            ("description: >-\n  one\n  two", "one two"),
            (
                "description: |\n  one\n  ---\n  name: two",
                "one --- name: two",
            ),
            ("description:\n  one\n# remark\n  two", "one two"),
            (
                "description: see\nhttps://example.com/a",
                "see https://example.com/a",
            ),
            (
                "hint: [a] [b]\nmeta:\n  description: inner\ndescription: [WIP] outer",
                "[WIP] outer",
            ),
            ("description: A.\\n\\n<example>\\nB", "A. <example> B"),
            ("description: Reads C:\\new", "Reads C:\\new"),
            ("  name: x\n  description: indented", "indented"),
        ] {
            let text = format!("\n--- \n{written}\n---\t\n\nBody");
            assert_eq!(
                front(&text).text("description").as_deref(),
                Some(meant),
                "{written}"
            );
            assert_eq!(split(&text).1, "Body");
        }
    }

    #[test]
    fn a_list_is_read_however_it_is_written() {
        for written in [
            " *.ts, src/*.{js,jsx}",
            " \"*.ts,src/*.{js,jsx}\" # web",
            " ['*.ts', \"src/*.{js,jsx}\",]",
            " [\n  *.ts,\n  src/*.{js,jsx}\n]",
            "\n- *.ts\n- 'src/*.{js,jsx}'",
            "\n\t- \"*.ts\" # typed\n  # old\n\t- src/*.{js,jsx}",
            " “*.ts”, ‘src/*.{js,jsx}’",
        ] {
            assert_eq!(
                front(&format!("---\nglobs:{written}\nx: y\n---")).list("globs"),
                ["*.ts", "src/*.{js,jsx}"],
                "{written}"
            );
        }
    }

    #[test]
    fn brackets_after_a_quoted_value_are_not_parsed_as_yaml() {
        // The YAML parser would need many minutes for this.
        let value = format!("\"a\": {}", "[".repeat(500_000));
        let text = format!("---\ndescription: {value}\n---\n");
        assert_eq!(front(&text).text("description"), Some(value));
    }

    #[test]
    fn a_comment_alone_is_no_value() {
        let front =
            front("---\ndescription: # Empty\nglobs: # Empty\nalways_apply: True # on\n---\n");
        assert_eq!(
            (
                front.text("description"),
                front.list("globs").len(),
                front.flag("alwaysApply")
            ),
            (None, 0, Some(true))
        );
    }

    #[test]
    fn horizontal_rules_and_unclosed_blocks_stay_in_the_body() {
        for text in [
            "---\nJust some words.\n---\nMore",
            "---\n# Heading\n---\n",
            "Text\n---\na: b\n---\n",
            "---\ntitle: x\n\nBody",
        ] {
            assert_eq!(split(text).1, text);
        }
        assert_eq!(split("---\n---\nBody").1, "Body");
    }

    #[test]
    fn toml_frontmatter_is_read_too() {
        let front = front("+++\ntitle = \"A = b\"\ntags = [\"x\", \"y\"]\n+++\n");
        assert_eq!(
            (front.text("title").unwrap(), front.list("tags")),
            ("A = b".into(), vec!["x".into(), "y".into()])
        );
    }
}
