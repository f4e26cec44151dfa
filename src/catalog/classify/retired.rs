//! Finding the docs that say that they are no longer in force, and the successor that each names.

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;

use super::names;
use super::status::{self, Lifecycle, Mention};
use crate::catalog::candidate;
use crate::catalog::doc::{Doc, Retired, Scope};

pub fn mark(docs: &mut [Doc]) {
    let series = Series::new(docs);
    let is_in_force = |doc: &&Doc| !matches!(doc.signs.status.stage, Lifecycle::Retired(_));
    let mut found = Vec::new();
    for (index, doc) in docs.iter().enumerate() {
        if let Lifecycle::Retired(status) = doc.signs.status.stage.clone() {
            let mut mentions = doc.signs.status.successors.iter();
            let named = mentions.find_map(|mention| series.resolve(mention, index));
            let successor = named.map(|next| &docs[next]).filter(is_in_force);
            let successor = successor.map(|doc| doc.path.clone());
            found.push((index, Retired { status, successor }));
        }
    }
    for (index, retired) in found {
        docs[index].retired = Some(retired);
    }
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
                let beside = normalized(&candidate::join(names::split(&doc.path).0, &target));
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
