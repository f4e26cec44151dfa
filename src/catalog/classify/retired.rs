//! Finding the docs that are no longer in force, and the doc that is in force in place of each.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;

use super::names;
use super::status::{self, Lifecycle, Mention};
use crate::catalog::doc::{Doc, Retired, Scope};

/// The longest chain of successors that is followed. It also ends a chain that is a circle.
const MAX_CHAIN: usize = 64;

struct Retirement {
    status: String,
    /// The doc that replaced it, which may be retired in its turn.
    next: Option<usize>,
}

pub fn mark(docs: &mut [Doc]) {
    let retirements = retirements(docs);
    for (&index, retirement) in &retirements {
        let successor = in_force_for(index, &retirements);
        docs[index].retired = Some(Retired {
            status: retirement.status.clone(),
            successor: successor.map(|successor| docs[successor].path.clone()),
        });
    }
}

fn retirements(docs: &[Doc]) -> BTreeMap<usize, Retirement> {
    let series = Series::new(docs);
    let mut retirements = BTreeMap::new();
    for (index, doc) in docs.iter().enumerate() {
        if let Lifecycle::Retired(status) = &doc.signs.status.stage {
            let mut successors = doc.signs.status.successors.iter();
            let next = successors.find_map(|mention| series.resolve(mention, index));
            retirements.insert(
                index,
                Retirement {
                    status: status.clone(),
                    next,
                },
            );
        }
    }
    for (index, doc) in docs.iter().enumerate() {
        if !has_taken_effect(&doc.signs.status.stage) || doc.translation.is_some() {
            continue;
        }
        for mention in &doc.signs.status.predecessors {
            if let Some(old) = series.resolve(mention, index) {
                let retirement = retirements.entry(old).or_insert(Retirement {
                    status: "superseded".into(),
                    next: None,
                });
                retirement.next.get_or_insert(index);
            }
        }
    }
    retirements
}

/// A proposal replaces nothing until it is accepted, and a rejected one never did.
fn has_taken_effect(stage: &Lifecycle) -> bool {
    match stage {
        Lifecycle::Proposed => false,
        Lifecycle::Retired(status) => {
            !["rejected", "withdrawn", "abandoned"].contains(&status.as_str())
        }
        Lifecycle::Unstated | Lifecycle::InForce | Lifecycle::Progress => true,
    }
}

fn in_force_for(retired: usize, retirements: &BTreeMap<usize, Retirement>) -> Option<usize> {
    let mut doc = retired;
    for _ in 0..MAX_CHAIN {
        match retirements.get(&doc) {
            Some(retirement) => doc = retirement.next?,
            None => return Some(doc),
        }
    }
    None
}

/// The project's docs, with the numbers that those in one folder call each other by.
struct Series<'a> {
    docs: &'a [Doc],
    /// `None` for a number that several docs of the folder have.
    numbered: FxHashMap<(&'a str, u32), Option<usize>>,
}

impl<'a> Series<'a> {
    fn new(docs: &'a [Doc]) -> Self {
        let mut numbered = FxHashMap::default();
        for (index, doc) in docs.iter().enumerate() {
            let (folder, name) = place_in_series(&doc.path);
            if let Some(number) = status::serial_number(name)
                && doc.translation.is_none()
            {
                numbered
                    .entry((folder, number))
                    .and_modify(|only| *only = None)
                    .or_insert(Some(index));
            }
        }
        Self { docs, numbered }
    }

    /// The other doc that the one at index `from` means.
    fn resolve(&self, mention: &Mention, from: usize) -> Option<usize> {
        let doc = Some(&self.docs[from]).filter(|doc| doc.scope == Scope::Project)?;
        let by_number =
            |number: u32| *self.numbered.get(&(place_in_series(&doc.path).0, number))?;
        let found = match mention {
            Mention::Number(number) => by_number(*number),
            Mention::Path(target) => {
                let target = percent_decode_str(target).decode_utf8_lossy();
                let beside = normalized(&names::join(names::split(&doc.path).0, &target));
                names::find(self.docs, &beside)
                    .or_else(|| names::find(self.docs, &normalized(&target)))
                    // A site's links have no extension.
                    .or_else(|| names::find(self.docs, &format!("{beside}.md")))
            }
        };
        found.filter(|&other| other != from)
    }
}

/// The folder of a doc's series, and its name there. A decision may be a folder with a README.
fn place_in_series(path: &str) -> (&str, &str) {
    let (folder, name) = names::split(path);
    if ["README", "index"].contains(&names::stem(name)) {
        names::split(folder)
    } else {
        (folder, name)
    }
}

fn normalized(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
