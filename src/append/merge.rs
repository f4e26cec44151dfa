//! Appends to one block, without the instructions that are already in force.

use std::ops::Range;

use super::review::{Repeat, review};
use super::{Quote, Source, outline};

const HEADING: &str = "## SESSION CONTEXT (Appended)";
const NOTE: &str =
    "**Note:** Appended instructions take precedence over base instructions in case of conflict.";

/// What [`merge`] made of the appends.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Merged {
    /// The appends in order, between a heading and a note on precedence. `None` if they add nothing to the base.
    pub block: Option<String>,
    /// The sentences that were left out.
    pub duplicates: Vec<Duplicate>,
}

/// An appended sentence that only repeats an earlier one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Duplicate {
    /// The earlier sentence, from the base or from another append.
    pub base: Quote,
    pub append: Quote,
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

/// Joins `appends` into one block. A sentence is left out if the base or an earlier append says just the same and
/// nothing in between may have overruled it; all other text is kept byte for byte.
pub fn merge(base: &[Source], appends: &[Source]) -> Merged {
    join(base, appends, review(base, appends).repeats)
}

pub fn join(base: &[Source], appends: &[Source], repeats: Vec<Repeat>) -> Merged {
    let mut body = String::new();
    for (index, append) in appends.iter().enumerate() {
        let cuts: Vec<_> = repeats
            .iter()
            .filter(|repeat| repeat.source == index)
            .map(|r| r.range.clone())
            .collect();
        let text = without(&append.text, &cuts);
        let is_bare = |line: &str| {
            line.trim().is_empty() || (!cuts.is_empty() && outline::heading(line).is_some())
        };
        if text.lines().all(is_bare) {
            continue;
        }
        if let Some((title, source)) = amended(&append.text, base) {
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

/// The heading of the base that `text` starts with.
fn amended<'a>(text: &str, base: &'a [Source]) -> Option<(&'a str, &'a Source)> {
    let (_, title) = outline::heading(text.trim_start().lines().next()?)?;
    let title = title.to_lowercase();
    base.iter().rev().find_map(|source| {
        let headings = outline::scan(&source.text, &mut |_| {});
        Some((
            headings
                .into_iter()
                .find(|heading| heading.to_lowercase() == title)?,
            source,
        ))
    })
}

/// `text` without the sentences at `cuts`, nor the bullets and line ends that they alone needed.
fn without(text: &str, cuts: &[Range<usize>]) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for cut in cuts {
        kept += &text[from.min(cut.start)..cut.start];
        let after = text[cut.end..].trim_start_matches([' ', '\t', '\r']);
        from = text.len() - after.len();
        if after.is_empty() || after.starts_with('\n') {
            let line = kept.rfind('\n').map_or(0, |at| at + 1);
            if outline::split_marker(&kept[line..]).1.is_empty() {
                kept.truncate(line);
                from = text.len().min(from + 1);
            } else {
                kept.truncate(kept.trim_end().len());
            }
        }
    }
    kept + &text[from..]
}
