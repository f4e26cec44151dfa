//! Gathers the evidence for each doc that may be ranked.

use super::focus::PackagesAtWork;
use super::lexical::Match;
use super::ranking::DocFacts;
use super::versions::Versions;
use crate::catalog::{Doc, Mode};

/// Instruction files at the project's root that each address one CLI. They cover the whole project
/// and so match most prompts, but tell little to a CLI that has loaded its own.
const FILES_OF_ONE_CLI: [&str; 2] = ["CLAUDE.md", "GEMINI.md"];

/// Each list has one value for each doc of the catalog.
pub struct Scores<'a> {
    pub words: &'a [Match],
    pub subject: &'a [Match],
}

pub fn evidence(
    docs: &[Doc],
    scores: &Scores,
    versions: &Versions,
    packages: &PackagesAtWork,
    is_eligible: &dyn Fn(&Doc) -> bool,
) -> Vec<DocFacts> {
    let is_for_one_cli = |doc: &Doc| FILES_OF_ONE_CLI.contains(&doc.path.as_str());
    let has_own_file = docs
        .iter()
        .any(|doc| is_for_one_cli(doc) && !is_eligible(doc));
    let mut all = Vec::new();
    for (number, doc) in docs.iter().enumerate() {
        if has_own_file && is_for_one_cli(doc) {
            continue;
        }
        if doc.mode == Mode::Ranked && versions.is_current(number) && is_eligible(doc) {
            all.push(DocFacts {
                doc: number,
                role: doc.role,
                nearness: packages.nearness(doc),
                words: scores.words[number],
                subject: scores.subject[number].text,
            });
        }
    }
    // A successor often says only what has changed, so it also answers to the retired doc's words.
    for (&retired, successor) in &versions.successors {
        let Ok(position) = all.binary_search_by_key(successor, |evidence| evidence.doc) else {
            continue;
        };
        let heir = &mut all[position];
        if scores.words[retired].text > heir.words.text {
            heir.words = scores.words[retired];
        }
    }
    all
}
