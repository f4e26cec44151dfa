//! What a doc says about its own standing, as decision records and proposals write it.
//!
//! The forms are frontmatter keys (MADR), a "Status" section (adr-tools), and fields at the top of
//! the text, which may be a list, a table or a header block (RFCs, PEPs).

use serde::{Deserialize, Serialize};

use crate::catalog::frontmatter::Frontmatter;

/// How many lines at the top of a doc are searched. A "Status:" further down is about something
/// that the doc describes.
const HEAD_LINES: usize = 40;
const MAX_LINE: usize = 500;

const RETIRED: &[&str] = &[
    "superseded",
    "superceded",
    "replaced",
    "deprecated",
    "obsolete",
    "obsoleted",
    "outdated",
    "rejected",
    "withdrawn",
    "abandoned",
    "retired",
    "archived",
];
const PROPOSED: &[&str] = &["proposed", "draft", "deferred", "postponed"];
const PROGRESS: &[&str] = &[
    "done",
    "complete",
    "completed",
    "in progress",
    "planned",
    "planning",
    "todo",
    "pending",
    "resolved",
    "fixed",
    "ready for",
];
const SUCCESSOR_FIELDS: &[&str] = &[
    "superseded by",
    "superceded by",
    "replaced by",
    "obsoleted by",
];
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Lifecycle {
    #[default]
    Unstated,
    /// Any status that is none of the others, such as "accepted" or "final".
    InForce,
    Proposed,
    /// The state of a piece of work, such as "in progress" or "done".
    Progress,
    /// With the doc's own word for it.
    Retired(String),
}

/// How one doc names another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mention {
    Path(String),
    Number(u32),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DocStatus {
    pub stage: Lifecycle,
    pub successors: Vec<Mention>,
}

impl DocStatus {
    pub fn read(front: &Frontmatter, body: &str) -> Self {
        let mut status = Self::default();
        if let Some(value) = front.text("status") {
            status.read_value(&value);
        }
        for field in SUCCESSOR_FIELDS {
            for value in front.list(&field.replace(' ', "-")) {
                status.read_relation(&format!("{field}: {value}"));
            }
        }
        status.read_head(body);
        if !status.successors.is_empty() && !matches!(status.stage, Lifecycle::Retired(_)) {
            status.stage = Lifecycle::Retired("superseded".into());
        }
        status
    }

    fn read_head(&mut self, body: &str) {
        let mut under_status_heading = false;
        let mut in_code = false;
        let mut heading_count = 0;
        for written in body.lines().take(HEAD_LINES) {
            in_code ^= written.trim_start().starts_with("```");
            let line = undecorated(&written[..written.floor_char_boundary(MAX_LINE)]);
            if in_code || line.is_empty() {
                continue;
            }
            let is_heading = written.starts_with('#');
            heading_count += usize::from(is_heading);
            // A status field under a later heading belongs to that section's subject.
            let is_about_doc = heading_count <= 2;
            match after(line, "status") {
                Some(rest) if undecorated(rest).is_empty() => {
                    under_status_heading = is_about_doc || written.starts_with("## ")
                }
                Some(rest) if is_field_value(rest) && is_about_doc => self.read_value(rest),
                _ if is_heading => under_status_heading = false,
                _ if under_status_heading => self.read_value(line),
                _ => self.read_relation(line),
            }
        }
    }

    /// Reads the value of a status field, or a line of a status section.
    fn read_value(&mut self, value: &str) {
        let value = undecorated(value).trim_end_matches(['|', ' ']);
        // A template lists the choices.
        if value.contains(" | ") || value.is_empty() {
            return;
        }
        let first_of = |words: &[&'static str]| {
            let mut words = words.iter().copied();
            words.find(|word| after(value, word).is_some())
        };
        if let Some(word) = first_of(RETIRED).filter(|_| !is_partial(value)) {
            self.stage = Lifecycle::Retired(word.replace("superceded", "superseded"));
        } else if self.stage == Lifecycle::Unstated {
            self.stage = if first_of(PROPOSED).is_some() {
                Lifecycle::Proposed
            } else if first_of(PROGRESS).is_some() {
                Lifecycle::Progress
            } else {
                Lifecycle::InForce
            };
        }
        if !is_partial(value) {
            // The relation may follow the status, as in "Deprecated, replaced by ADR 3".
            let lower = value.to_ascii_lowercase();
            for field in SUCCESSOR_FIELDS {
                if let Some(at) = lower.find(field) {
                    self.read_relation(&value[at..]);
                }
            }
        }
    }

    /// Reads a line such as "Superseded by [ADR 3](0003-jobs.md)" or "Superseded-By: 600".
    fn read_relation(&mut self, line: &str) {
        let value = SUCCESSOR_FIELDS.iter().find_map(|field| after(line, field));
        if let Some(value) = value.filter(|value| !is_partial(value)) {
            self.successors.extend(mentions(value));
        }
    }
}

/// A line without the list marks, emphasis, table bars and emoji that it starts with.
fn undecorated(line: &str) -> &str {
    line.trim_start_matches(|c: char| !c.is_alphanumeric())
        .trim_end()
}

/// What follows `phrase`, if `line` starts with those whole words. Case does not count, and a
/// hyphen or an underscore may stand for a space.
fn after<'a>(line: &'a str, phrase: &str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(phrase.len())?;
    let is_same = start.bytes().zip(phrase.bytes()).all(|(written, wanted)| {
        written.to_ascii_lowercase() == wanted || wanted == b' ' && b"-_".contains(&written)
    });
    (is_same && !rest.starts_with(char::is_alphanumeric)).then_some(rest)
}

/// Tells "Status: draft" from "Status codes are …", given what follows the first word.
fn is_field_value(rest: &str) -> bool {
    rest.trim_start_matches(['*', '_', ' '])
        .starts_with([':', '|'])
}

/// A decision that is replaced only in part is still in force.
fn is_partial(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let signs = [
        "partial", "partly", "in part", "part of", "parts of", "section",
    ];
    signs.iter().any(|sign| lower.contains(sign))
}

/// The docs that a field's value lists: links, file names, or numbers such as "ADR-0003". The list
/// ends at the first other word, so that the numbers and links of a sentence are not taken.
fn mentions(value: &str) -> Vec<Mention> {
    const FILLERS: &[&str] = &[
        "", "and", "adr", "rfc", "pep", "kep", "decision", "doc", "link", "xref",
    ];
    let mut found = Vec::new();
    let mut rest = value;
    while !rest.is_empty() {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric() && !"[./".contains(c));
        if let Some((label, target, after_link)) = leading_link(rest) {
            if target.contains("://") {
                found.extend(mentions(label));
            } else {
                let file = target.split('#').next().unwrap_or_default();
                found.push(Mention::Path(file.to_owned()));
            }
            rest = after_link;
            continue;
        }
        rest = rest.trim_start_matches('[');
        let is_in_word = |c: char| c.is_alphanumeric() || "./-_".contains(c);
        let (word, after_word) = rest.split_at(rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()));
        rest = after_word;
        let word = word.trim_end_matches(['.', '_']);
        let lower = word.to_ascii_lowercase();
        if [".md", ".mdx", ".rst", ".adoc"]
            .iter()
            .any(|end| lower.ends_with(end))
        {
            found.push(Mention::Path(word.to_owned()));
        } else if let Some(number) = serial_number(word) {
            // "Replaced by 3 cron jobs" counts things, and names no doc.
            let counts_things = found.is_empty()
                && value.trim_start().starts_with(|c: char| c.is_ascii_digit())
                && rest
                    .strip_prefix(' ')
                    .is_some_and(|next| next.starts_with(char::is_lowercase));
            if counts_things {
                break;
            }
            found.push(Mention::Number(number));
        } else if !FILLERS.contains(&lower.as_str()) {
            break;
        }
    }
    found
}

/// The label and target of the Markdown link that `text` starts with, and the text after it.
fn leading_link(text: &str) -> Option<(&str, &str, &str)> {
    let (label, rest) = text.strip_prefix('[')?.split_once(']')?;
    let (target, after_link) = rest.strip_prefix('(')?.split_once(')')?;
    Some((label, target, after_link))
}

/// The number in a name such as `0003-jobs`, `ADR-3` or `pep-0008`.
pub fn serial_number(name: &str) -> Option<u32> {
    const MAX_PREFIX: usize = "adr-".len() + 1;
    let start = name
        .find(|c: char| c.is_ascii_digit())
        .filter(|&at| at <= MAX_PREFIX)?;
    name[start..]
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}
