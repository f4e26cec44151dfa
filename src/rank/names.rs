//! Finds the docs that a prompt names: by path, by file name or by number.

use super::focus::Focus;
use super::references::{Numbered, References};
use crate::catalog::{Catalog, Doc, file_name};
use crate::text;

/// The docs that the prompt names, by their position in the catalog.
#[derive(Default)]
pub struct Named {
    pub sure: Vec<usize>,
    /// Docs that fit a name equally well, and those whose path is only in a paste.
    pub maybe: Vec<usize>,
}

impl Named {
    /// A whole path names any doc. A shorter name fits only those that are `in_the_running`.
    pub fn find(
        catalog: &Catalog,
        references: &References,
        focus: &Focus,
        in_the_running: impl Fn(usize) -> bool,
    ) -> Self {
        let docs = catalog.docs();
        let mut named = Self::default();
        // A path is tried from the agent's folder first. Only a global doc's path is absolute.
        let by_path = |file: &String| {
            let mut meanings = focus.meanings(file).into_iter().chain([file.clone()]);
            meanings.find_map(|path| catalog.find(&path))
        };
        // A long prompt has dozens of names, so each doc's path is taken apart only once.
        let mut file_names = Vec::new();
        if !references.names.is_empty() {
            file_names.extend(docs.iter().map(|doc| file_name(called_by(doc))));
        }
        for name in &references.names {
            if let Some(doc) = by_path(name).filter(|_| name.contains('/')) {
                named.sure.push(doc);
                continue;
            }
            let start = file_name(name);
            let mut fitting = Vec::new();
            for (doc, own_name) in file_names.iter().enumerate() {
                if starts_with(own_name, start) && has_name(&docs[doc], name) && in_the_running(doc)
                {
                    fitting.push(doc);
                }
            }
            named.add_nearest(fitting, docs, focus);
        }
        for file in &references.files {
            if !references.names.contains(file) {
                named.maybe.extend(by_path(file));
            }
        }
        if !references.numbered.is_empty() {
            let has_digit = |doc: &usize| docs[*doc].path.bytes().any(|byte| byte.is_ascii_digit());
            let with_digits: Vec<usize> = (0..docs.len()).filter(has_digit).collect();
            for numbered in &references.numbered {
                let mut fitting = with_digits.clone();
                fitting.retain(|&doc| has_number(&docs[doc], numbered) && in_the_running(doc));
                named.add_nearest(fitting, docs, focus);
            }
        }
        named
    }

    fn add_nearest(&mut self, mut candidates: Vec<usize>, docs: &[Doc], focus: &Focus) {
        let closeness = |doc: &usize| focus.closeness(&docs[*doc]);
        let nearest = candidates.iter().map(closeness).max();
        candidates.retain(|doc| Some(closeness(doc)) == nearest);
        match candidates[..] {
            [doc] => self.sure.push(doc),
            _ => self.maybe.extend(candidates),
        }
    }
}

/// The case of ASCII letters is ignored.
fn starts_with(text: &str, start: &str) -> bool {
    let own_start = text.as_bytes().get(..start.len());
    own_start.is_some_and(|it| it.eq_ignore_ascii_case(start.as_bytes()))
}

/// The path that a doc is called by. Cursor lets a rule be a folder with a RULE.md in it.
fn called_by(doc: &Doc) -> &str {
    doc.path.strip_suffix("/RULE.md").unwrap_or(&doc.path)
}

/// Whether `name` is the end of the doc's path, with or without its extensions.
fn has_name(doc: &Doc, name: &str) -> bool {
    let path = called_by(doc);
    let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
    let dots = path[name_start..].match_indices('.');
    let mut ends = dots.map(|(dot, _)| name_start + dot).chain([path.len()]);
    ends.any(|end| {
        let Some(start) = end.checked_sub(name.len()) else {
            return false;
        };
        let path = path.as_bytes();
        path[start..end].eq_ignore_ascii_case(name.as_bytes())
            && (start == 0 || path[start - 1] == b'/')
    })
}

/// Whether the doc's file or folder has this number, and its path or title says what kind of thing
/// it is: "task 27" is `tasks/027-login.md`, `TASK-27.md` or `tasks/027-login/plan.md`.
fn has_number(doc: &Doc, numbered: &Numbered) -> bool {
    let mut parts = doc.path.rsplit('/').take(2);
    if !parts.any(|part| number_in(part, &numbered.kind) == Some(numbered.number)) {
        return false;
    }
    // What follows the number in a name is the doc's subject, and not its kind.
    let is_digit = |c: char| c.is_ascii_digit();
    let parts = doc
        .path
        .split('/')
        .chain(doc.title.contains(is_digit).then_some(&*doc.title));
    let kind = kind_of(&numbered.kind);
    parts
        .flat_map(|part| part.split(is_digit).next())
        .flat_map(|part| part.split(|c: char| !c.is_alphabetic()))
        .any(|word| kind_of(&word.to_lowercase()) == kind)
}

/// The number that a file's or folder's name starts with, perhaps after `kind`. A date is none.
fn number_in(name: &str, kind: &str) -> Option<u32> {
    let rest = match name.split_at_checked(kind.len()) {
        Some((start, rest)) if start.eq_ignore_ascii_case(kind) => {
            rest.trim_start_matches(['-', '_', ' '])
        }
        _ => name,
    };
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let goes_on = after.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
    if goes_on && after.starts_with(['-', '.']) {
        return None;
    }
    rest[..rest.len() - after.len()].parse().ok()
}

/// One spelling for a kind of doc. ADR is short for "architecture decision record".
fn kind_of(word: &str) -> String {
    match word {
        "adr" | "adrs" => text::stem("decision"),
        _ => text::stem(word),
    }
}
