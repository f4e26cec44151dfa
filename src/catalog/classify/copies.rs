//! Keeping one copy of a rule that stands in several tools' files.
//!
//! A copy goes only in favour of one that applies whenever it would. The files that a CLI may load
//! by itself all stay in the catalog, since which of them counts depends on the CLI.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::names;
use super::overrides::Overrides;
use crate::catalog::When;
use crate::catalog::candidate;
use crate::catalog::doc::Role;
use crate::catalog::doc::{Doc, LeftOut, Scope};
use crate::catalog::when;

/// How many copies of one text each further copy is compared with, so that thousands of copies with
/// different globs do not take quadratic time.
const MAX_COMPARED: usize = 16;

/// A doc that says nothing which `kept` does not. Both are indexes of docs.
pub struct Copy {
    pub redundant: usize,
    pub kept: usize,
}

pub(super) fn remove(docs: &mut Vec<Doc>, overrides: &Overrides) -> Vec<LeftOut> {
    let mut left_out = Vec::new();
    let mut is_removed = vec![false; docs.len()];
    let mut mentioned = FxHashSet::default();
    for doc in docs.iter() {
        mentioned.extend(doc.translation.as_ref().map(|it| &it.original));
        mentioned.extend(doc.retired.as_ref().and_then(|it| it.successor.as_ref()));
    }
    for copy in find(docs, |index| &docs[index].when) {
        let doc = &docs[copy.redundant];
        let must_stay = may_be_loaded_by_a_cli(doc)
            || mentioned.contains(&doc.path)
            || overrides.includes(&doc.path);
        if !must_stay {
            is_removed[copy.redundant] = true;
            left_out.push(LeftOut {
                path: doc.path.clone(),
                reason: format!("it is a copy of {}", docs[copy.kept].path),
            });
        }
    }
    let mut is_removed = is_removed.into_iter();
    docs.retain(|_| is_removed.next() != Some(true));
    left_out
}

/// The project's rules that another rule makes needless, in the order of `docs`. `when_of` says
/// when the doc at an index is sent.
pub fn find<'a>(docs: &[Doc], when_of: impl Fn(usize) -> &'a When) -> Vec<Copy> {
    let mut groups: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (index, doc) in docs.iter().enumerate() {
        if doc.role == Role::Rule
            && doc.scope == Scope::Project
            && doc.translation.is_none()
            && let Some(wording) = doc.signs.wording
        {
            groups
                .entry((wording, &doc.folder))
                .or_default()
                .push(index);
        }
    }
    let mut copies = Vec::new();
    for mut group in groups.into_values().filter(|group| group.len() > 1) {
        group.sort_by_key(|&index| preference(&docs[index], when_of(index)));
        let mut all_kept: Vec<usize> = Vec::new();
        for index in group {
            let covers = |&kept: &usize| match (when_of(kept), when_of(index)) {
                // Such a rule is called by its name, so the copy that stays must have the same.
                (wider, when) if *when == When::NAMED && !wider.always => {
                    names::stem(&docs[kept].path) == names::stem(&docs[index].path)
                }
                (wider, when) => wider.covers(when),
            };
            match all_kept.iter().copied().take(MAX_COMPARED).find(covers) {
                Some(kept) => copies.push(Copy {
                    redundant: index,
                    kept,
                }),
                None => all_kept.push(index),
            }
        }
    }
    copies.sort_by_key(|copy| copy.redundant);
    copies
}

/// Sorts the copy that loses least first.
fn preference(doc: &Doc, when: &When) -> impl Ord + use<> {
    Reverse((
        when.always,
        when.if_relevant,
        when.paths.len(),
        may_be_loaded_by_a_cli(doc),
        when::place_of(&doc.path).is_some(),
        doc.description.len(),
    ))
}

fn may_be_loaded_by_a_cli(doc: &Doc) -> bool {
    candidate::is_instruction_file(&doc.path) || doc.path.contains(".claude/rules/")
}
