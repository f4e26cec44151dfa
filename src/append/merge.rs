//! Joins the appends into the one block that the agent gets.

use std::ops::Range;

use super::repeat::{Duplicate, Repeat};
use super::review::review;
use super::source::Source;
use super::{markdown, outline};

const HEADING: &str = "## SESSION CONTEXT (Appended)";
const NOTE: &str =
    "**Note:** Appended instructions take precedence over base instructions in case of conflict.";

/// What [`merge`] made of the appends.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Merged {
    /// The appends in order, between a heading and a note on precedence. `None` if they add
    /// nothing to the base.
    pub block: Option<String>,
    /// The sentences that were left out.
    pub duplicates: Vec<Duplicate>,
}

impl Merged {
    /// The text of `base`, followed by the block.
    pub fn prompt(&self, base: &[Source]) -> String {
        let base = base
            .iter()
            .map(|source| source.text.as_str())
            .collect::<Vec<_>>()
            .join("\n\n");
        match &self.block {
            Some(block) if base.is_empty() => block.clone(),
            Some(block) => format!("{base}\n\n---\n{block}"),
            None => base,
        }
    }
}

/// Joins `appends` into one block. A sentence is left out only if it repeats the base or an earlier
/// append word for word, and nothing in between may have overruled it. All other text is kept byte
/// for byte.
pub fn merge(base: &[Source], appends: &[Source]) -> Merged {
    join(base, appends, review(base, appends).repeats)
}

/// Does what [`merge`] does, for a caller that has already reviewed the appends.
pub fn join(base: &[Source], appends: &[Source], repeats: Vec<Repeat>) -> Merged {
    let mut body = String::new();
    for (index, append) in appends.iter().enumerate() {
        let own_repeats = repeats.iter().filter(|repeat| repeat.append == index);
        let cuts: Vec<_> = own_repeats.map(|repeat| repeat.range.clone()).collect();
        let text = cut_out(&append.text, &cuts);
        let only_headings_remain = !cuts.is_empty() && has_only_headings(&text);
        if text.trim().is_empty() || only_headings_remain {
            continue;
        }
        if let Some((title, source)) = amended_section(&append.text, base) {
            body += &format!("_Amends the section \"{title}\" of {}:_\n\n", source.origin);
        }
        body += &text;
        body += if text.ends_with('\n') { "\n" } else { "\n\n" };
    }
    let block = (!body.is_empty()).then(|| format!("{HEADING}\n\n{body}{NOTE}\n"));
    Merged {
        block,
        duplicates: repeats.into_iter().map(|repeat| repeat.duplicate).collect(),
    }
}

fn has_only_headings(text: &str) -> bool {
    text.lines()
        .all(|line| line.trim().is_empty() || markdown::heading(line).is_some())
}

/// The heading of the base that `text` starts with, and the last source that has it.
fn amended_section<'a>(text: &str, base: &'a [Source]) -> Option<(&'a str, &'a Source)> {
    let first_line = text.trim_start().lines().next()?;
    let wanted = markdown::heading(first_line)?.title.to_lowercase();
    for source in base.iter().rev() {
        for title in outline::scan(&source.text, &mut |_| {}) {
            if title.to_lowercase() == wanted {
                return Some((title, source));
            }
        }
    }
    None
}

/// `text` without the sentences at `cuts`. A line that is left with only its bullet goes too.
fn cut_out(text: &str, cuts: &[Range<usize>]) -> String {
    let mut kept = String::new();
    let mut resume_at = 0;
    for cut in cuts {
        kept += &text[resume_at.min(cut.start)..cut.start];
        let after = text[cut.end..].trim_start_matches([' ', '\t', '\r']);
        resume_at = text.len() - after.len();
        let ends_the_line = after.is_empty() || after.starts_with('\n');
        if ends_the_line {
            let line_start = kept.rfind('\n').map_or(0, |at| at + 1);
            let (_, rest_of_line) = markdown::split_marker(&kept[line_start..]);
            if rest_of_line.is_empty() {
                kept.truncate(line_start);
                resume_at = text.len().min(resume_at + 1);
            } else {
                kept.truncate(kept.trim_end().len());
            }
        }
    }
    kept + &text[resume_at..]
}
