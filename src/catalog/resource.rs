//! An agent, command, skill or output style, and what its file says about it.

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Scope, frontmatter, outline};
use crate::agent::folders::Kind;
use crate::text;

const MAX_NAME: usize = 100;
const MAX_DESCRIPTION: usize = 1024;
const MAX_KEYWORDS: usize = 64;
/// How much of a description stands in for keywords.
const KEYWORD_CHARS: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub kind: Kind,
    /// With its plugin or folder prefix, and with no `/` or `$` in front.
    pub name: String,
    /// What to type for it in its CLI.
    pub invocation: String,
    pub description: String,
    /// Whether the author wrote the description as such. Otherwise it is the first paragraph.
    pub described: bool,
    /// Those that the author declared.
    pub keywords: Vec<String>,
    /// Relative to the project root, or absolute outside it.
    pub path: String,
    pub scope: Scope,
    /// Its author keeps the model from choosing it.
    pub manual: bool,
    /// The CLI itself does not load it from where it lies or as it is written, so the model needs its path.
    pub unlisted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

impl Resource {
    /// Equal for two resources of which one overrides the other, as in `agent:react-specialist`.
    pub fn key(&self) -> String {
        let name = self.name.to_lowercase().replace(['_', ' '], "-");
        format!("{}:{}", self.kind.name(), name.trim_end_matches(".md"))
    }

    /// The text that stands in for keywords where the author declared none.
    pub fn keyword_text(&self) -> &str {
        let summary = if self.described && self.keywords.is_empty() {
            self.summary()
        } else {
            ""
        };
        summary
            .char_indices()
            .nth(KEYWORD_CHARS)
            .map_or(summary, |(end, _)| &summary[..end])
    }

    /// The description without the sample dialogues that Claude's agent generator adds, which are about anything.
    pub fn summary(&self) -> &str {
        let before = self
            .description
            .split("<example")
            .next()
            .filter(|before| !before.is_empty());
        before
            .unwrap_or(&self.description)
            .trim_end()
            .trim_end_matches("Examples:")
            .trim_end()
    }

    /// Whether the file starts with a byte order mark, which makes some releases of the CLIs pass it over.
    pub fn has_byte_order_mark(&self, project: &Path) -> bool {
        let mut start = [0; 3];
        let read = std::fs::File::open(project.join(&self.path))
            .and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && encoding_rs::Encoding::for_bom(&start).is_some()
    }
}

/// What a resource's file says, whichever folder it lies in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// Whether the description is in the frontmatter, where the CLIs look for it.
    pub is_standard: bool,
    pub name: Option<String>,
    pub description: String,
    pub described: bool,
    pub keywords: Vec<String>,
    pub manual: bool,
}

/// Reads a Markdown resource. The error is why a person could not make sense of it either.
pub fn parse_markdown(content: &str) -> Result<Definition, String> {
    let (front, body) = frontmatter::split(content);
    let declared = front
        .text("description")
        .or_else(|| front.text("when_to_use"));
    match &declared {
        _ if content.trim().is_empty() => return Err("it is empty".into()),
        None if front.unclosed => return Err("its frontmatter is never closed".into()),
        Some(text) if is_cut_short(text) => {
            return Err("its description opens a bracket or quote and never closes it".into());
        }
        _ => {}
    }
    let is_standard = declared.is_some();
    let declared = declared.or_else(|| description_in(body));
    let described = declared.is_some();
    let description = declared.or_else(|| {
        let scan = outline::scan(body);
        scan.lead.or(scan.title)
    });
    Ok(Definition {
        is_standard,
        name: front
            .text("name")
            .filter(|name| !is_cut_short(name))
            .map(|name| text::one_line(&name, MAX_NAME)),
        description: text::one_line(&description.unwrap_or_default(), MAX_DESCRIPTION),
        described,
        keywords: keywords(
            front
                .list("keywords")
                .iter()
                .chain(&front.list("tags"))
                .map(String::as_str),
        ),
        manual: front.flag("disable-model-invocation") == Some(true),
    })
}

/// The paragraph under a `Description` heading at the top of a file that has no such key.
fn description_in(body: &str) -> Option<String> {
    let is_heading = |line: &str| {
        line.starts_with('#')
            && line
                .trim_matches(['#', ' ', ':', '\n'])
                .eq_ignore_ascii_case("description")
    };
    let (at, line) = frontmatter::lines(body)
        .take(10)
        .find(|(_, line)| is_heading(line))?;
    let paragraph = body[at + line.len()..].trim_start().split("\n\n").next()?;
    (!paragraph.is_empty() && !paragraph.starts_with('#')).then(|| paragraph.to_owned())
}

/// A word or two after an opening bracket or quote, and then nothing.
fn is_cut_short(value: &str) -> bool {
    let is_open = |&(open, close): &(char, char)| {
        value
            .strip_prefix(open)
            .is_some_and(|rest| !rest.contains(close))
    };
    [('[', ']'), ('{', '}'), ('"', '"')].iter().any(is_open) && value.split(' ').count() < 4
}

/// Reads a Gemini command.
pub fn parse_toml(content: &str) -> Result<Definition, String> {
    let table: toml::Table = content.parse().map_err(|error: toml::de::Error| {
        format!("it is not TOML: {}", text::one_line(error.message(), 200))
    })?;
    let field = |key: &str| {
        table
            .get(key)?
            .as_str()
            .filter(|value| !value.trim().is_empty())
    };
    let description = field("description")
        .or(field("prompt"))
        .ok_or("it has no `prompt`")?;
    let listed = ["keywords", "tags"]
        .into_iter()
        .filter_map(|key| table.get(key)?.as_array())
        .flatten();
    Ok(Definition {
        description: text::one_line(description, MAX_DESCRIPTION),
        described: field("description").is_some(),
        keywords: keywords(listed.filter_map(toml::Value::as_str)),
        ..Definition::default()
    })
}

fn keywords<'a>(listed: impl Iterator<Item = &'a str>) -> Vec<String> {
    listed
        .take(MAX_KEYWORDS)
        .map(|keyword| text::one_line(keyword, MAX_NAME).to_lowercase())
        .collect()
}
