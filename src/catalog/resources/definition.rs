//! Parses the file of one resource.

use serde::{Deserialize, Serialize};

use crate::catalog::frontmatter;
use crate::catalog::markup::{self, Format};
use crate::text;

const MAX_NAME: usize = 100;
const MAX_DESCRIPTION: usize = 1024;
const MAX_KEYWORDS: usize = 64;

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

/// Parses a Markdown resource. It fails, with the reason, only for a file that a person could not
/// make sense of either.
pub fn parse_markdown(content: &str) -> Result<Definition, String> {
    let (front, body) = frontmatter::split(content);
    let declared = front
        .text("description")
        .or_else(|| front.text("when_to_use"));
    if content.trim().is_empty() {
        return Err("it is empty".into());
    }
    if declared.is_none() && front.unclosed {
        return Err("its frontmatter is never closed".into());
    }
    if declared.as_deref().is_some_and(is_cut_short) {
        return Err("its description opens a bracket or quote and never closes it".into());
    }
    let is_standard = declared.is_some();
    let declared = declared.or_else(|| description_in(body));
    let described = declared.is_some();
    let description = declared.or_else(|| {
        let summary = markup::summarize(body, Format::Markdown);
        summary.lead.or(summary.title)
    });
    let listed = [front.list("keywords"), front.list("tags")].concat();
    Ok(Definition {
        is_standard,
        name: front
            .text("name")
            .filter(|name| !is_cut_short(name))
            .map(|name| text::one_line(&name, MAX_NAME)),
        description: text::one_line(&description.unwrap_or_default(), MAX_DESCRIPTION),
        described,
        keywords: keywords(listed.iter().map(String::as_str)),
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

/// Whether a value was evidently cut off: it opens a bracket or quote, has at most three words, and
/// never closes it.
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
