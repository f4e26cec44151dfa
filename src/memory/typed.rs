//! Finding the lines with `#remember` that the user typed, and not pasted.
//!
//! A saved rule steers every later session, so text from a web page or a log must not become one.
//! No CLI marks a short paste, and only Claude marks a long one, so the prompt's shape decides too.

use anyhow::Result;
use anyhow::anyhow;

use super::rule::{Audience, Rule};
use crate::rank::paste;

pub const TAG: &str = "#remember";
/// A prompt with more than this probably has a paste in it.
const MAX_TYPED_LINES: usize = 6;
const MAX_TYPED_BYTES: usize = 800;

pub enum Line<'a> {
    /// What follows the tag.
    Typed(&'a str),
    /// It may be a part of a paste, so the user is asked to type it alone.
    InDoubt,
}

/// `marks_pastes` says that the CLI has made the tags in a long paste harmless.
pub fn lines(prompt: &str, marks_pastes: bool) -> Vec<Line<'_>> {
    if memchr::memmem::find(prompt.as_bytes(), TAG.as_bytes()).is_none() {
        return Vec::new();
    }
    let lines: Vec<&str> = prompt
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    let others = || lines.iter().filter(|line| after_tag(line).is_none());
    let is_short = others().count() <= MAX_TYPED_LINES
        && others().map(|line| line.len()).sum::<usize>() <= MAX_TYPED_BYTES;
    let opening = lines
        .iter()
        .take_while(|line| after_tag(line).is_some())
        .count();
    let (mut found, mut is_fenced, mut has_introduced_a_paste) = (Vec::new(), false, false);
    for (number, line) in lines.iter().enumerate() {
        is_fenced ^= line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
        let Some(rest) = after_tag(line).filter(|_| !is_fenced) else {
            has_introduced_a_paste |= line.trim_end().ends_with(':')
                || line.starts_with(['#', '>'])
                || paste::looks_pasted(line);
            continue;
        };
        let ends_a_marked_prompt = marks_pastes && !is_short && number + 1 == lines.len();
        let is_typed =
            number < opening || ends_a_marked_prompt || (is_short && !has_introduced_a_paste);
        found.push(if is_typed {
            Line::Typed(rest)
        } else {
            Line::InDoubt
        });
    }
    found
}

fn after_tag(line: &str) -> Option<&str> {
    let rest = line.strip_prefix(TAG)?;
    (rest.is_empty() || rest.starts_with([' ', '\t', ':']))
        .then(|| rest.trim_start_matches(':').trim())
}

/// Reads what follows the tag. Options count only before the text, which may well speak of some.
pub fn parse(mut rest: &str) -> Result<(Rule, Audience)> {
    let (mut rule, mut audience) = (Rule::default(), Audience::Own);
    loop {
        let (option, after) = next_word(rest);
        let (value, after_value) = next_word(after);
        match option {
            "--shared" => audience = Audience::Shared,
            "--global" => audience = Audience::Global,
            "--paths" => rule.paths.push(value.to_owned()),
            "--run" => rule.run.push(value.to_owned()),
            "--before" => rule.before.push(
                clap::ValueEnum::from_str(value, true)
                    .map_err(|_| anyhow!("`{value}` is no action"))?,
            ),
            _ => break,
        }
        rest = if ["--shared", "--global"].contains(&option) {
            after
        } else {
            after_value
        };
    }
    rule.text = rest.trim().to_owned();
    Ok((rule, audience))
}

/// A word or a quoted phrase, and what follows it. A shell's rules would trip over an apostrophe.
fn next_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let quoted = ['"', '\'', '`']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.split_once(quote));
    quoted.or(text.split_once(' ')).unwrap_or((text, ""))
}
