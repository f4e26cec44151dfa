//! Frontmatter as people write it.
//!
//! One public resource file in eight is not valid YAML (`description: Use when: x`, `globs: *.ts`, tabs), and valid
//! YAML misreads others (`Fixes issue #12`). So the block is cut into keys by line, and each value is read by
//! itself, when asked for: a bad one costs no other.

#[derive(Debug, Default)]
pub struct Frontmatter<'a> {
    /// Each key with everything from its colon to the next key.
    entries: Vec<(&'a str, &'a str)>,
    /// The block was opened and never closed. Its first lines are read as keys, and also stay in the body.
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
    let first = rest
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with('#'));
    // Otherwise the dashes are a horizontal rule.
    if !first.is_some_and(|line| {
        key(line, separator).is_some()
            || (closes(line) && closes(rest.trim_start().lines().next().unwrap_or_default()))
    }) {
        return none;
    }
    match lines(rest).find(|(_, line)| closes(line)) {
        Some((at, line)) => {
            let entries = entries(&rest[..at], separator);
            (
                Frontmatter {
                    entries,
                    unclosed: false,
                },
                rest[at + line.len()..].trim_start_matches('\n'),
            )
        }
        None => {
            let block = rest
                .trim_start_matches('\n')
                .split("\n\n")
                .next()
                .unwrap_or_default();
            (
                Frontmatter {
                    entries: entries(block, separator),
                    unclosed: true,
                },
                text,
            )
        }
    }
}

/// Lines with their offsets and their line ends.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |at, line| {
        Some((std::mem::replace(at, *at + line.len()), line))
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

fn entries(block: &str, separator: char) -> Vec<(&str, &str)> {
    let margin = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let top = block
        .lines()
        .find(|line| key(line.trim_start(), separator).is_some())
        .map_or(0, margin);
    let starts: Vec<_> = lines(block)
        .filter(|(_, line)| margin(line) <= top)
        .filter_map(|(at, line)| {
            let (name, value) = key(&line[margin(line)..], separator)?;
            Some((name, at, at + margin(line) + value))
        })
        .collect();
    let ends = starts
        .iter()
        .skip(1)
        .map(|&(_, at, _)| at)
        .chain([block.len()]);
    starts
        .iter()
        .zip(ends)
        .map(|(&(name, _, value), end)| (name, &block[value..end]))
        .collect()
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
        Some(
            scalar(uncommented(self.raw(name)?))
                .split(' ')
                .next()?
                .to_lowercase(),
        )
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        match self.word(name)?.as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }

    /// A block list, a flow list, or text with commas.
    pub fn list(&self, name: &str) -> Vec<String> {
        let raw = self.raw(name).unwrap_or_default();
        let rows = raw
            .lines()
            .map(|row| uncommented(row.trim()))
            .filter(|row| !row.is_empty() && !is_block_mark(row));
        let rows: Vec<&str> = rows
            .map(|row| row.strip_prefix('-').map_or(row, str::trim_start))
            .collect();
        let joined = rows.join(",");
        let inner = joined
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
            .unwrap_or(&joined);
        // Quotes do not protect a comma: Copilot's `applyTo: "*.ts,*.tsx"` is two globs. Braces do.
        let mut depth = 0_usize;
        let items = inner.split(|c| {
            match c {
                '{' => depth += 1,
                '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            c == ',' && depth == 0
        });
        let items = items.map(|item| {
            item.trim()
                .trim_matches(['"', '\'', '“', '”', '‘', '’'])
                .trim()
        });
        items
            .filter(|item| !["", "null", "~"].contains(item))
            .map(str::to_owned)
            .collect()
    }
}

fn uncommented(line: &str) -> &str {
    match line.starts_with("# ") {
        true => "",
        false => line.split(" # ").next().unwrap_or(line).trim_end(),
    }
}

/// `|`, `>-` and the like.
fn is_block_mark(line: &str) -> bool {
    line.strip_prefix(['|', '>'])
        .is_some_and(|rest| rest.chars().all(|c| "+-".contains(c) || c.is_ascii_digit()))
}

fn scalar(raw: &str) -> String {
    let (first, rest) = raw.split_once('\n').unwrap_or((raw, ""));
    let raw = if first.starts_with("# ") || is_block_mark(uncommented(first.trim_end())) {
        rest
    } else {
        raw
    };
    let rows: Vec<&str> = raw
        .lines()
        .enumerate()
        .filter(|(n, row)| *n == 0 || !row.starts_with('#'))
        .map(|(_, row)| row.trim())
        .collect();
    let line = rows.join(" ");
    let line = line.trim();
    let text = match line.chars().next() {
        Some(quote @ ('"' | '\'')) => yaml_serde::from_str::<String>(line)
            .unwrap_or_else(|_| line[1..].strip_suffix(quote).unwrap_or(line).to_owned()),
        _ if ["~", "null"].contains(&line) => String::new(),
        _ => line.to_owned(),
    };
    // Claude's own agent generator writes `\n` into unquoted descriptions.
    let has_escapes = text.contains("\\n\\n") || text.contains("\\n<");
    crate::text::one_line(
        &if has_escapes {
            text.replace("\\n", " ")
        } else {
            text
        },
        usize::MAX,
    )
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
