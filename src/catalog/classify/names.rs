//! Taking a doc's path apart, into folders, file name and words.

use crate::catalog::candidate::{file_name, parent};
use crate::catalog::doc::{Doc, Scope};

/// The folder, which is empty at the top of the project, and the last part of a path.
pub fn split(path: &str) -> (&str, &str) {
    (parent(path), file_name(path))
}

/// A path's file name without its extension.
pub fn stem(path: &str) -> &str {
    let name = split(path).1;
    match name.rsplit_once('.') {
        Some((stem, _)) if !stem.is_empty() => stem,
        _ => name,
    }
}

/// Each folder of a path from the top down, as the path above it (with its final slash), its name,
/// and the path below it.
pub fn folders(path: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    path.match_indices('/').map(|(end, _)| {
        let start = path[..end].rfind('/').map_or(0, |slash| slash + 1);
        (&path[..start], &path[start..end], &path[end + 1..])
    })
}

/// A name as words in lower case, so that `STYLE_GUIDE` and `style-guide` are the same.
pub struct Words(String);

impl Words {
    pub fn of(name: &str) -> Self {
        let mut words = String::with_capacity(name.len());
        for word in name.split(|c: char| !c.is_alphanumeric()) {
            if !word.is_empty() && !words.is_empty() {
                words.push(' ');
            }
            words.push_str(word);
        }
        words.make_ascii_lowercase();
        Self(words)
    }

    pub fn is(&self, phrases: &[&str]) -> bool {
        phrases.contains(&self.0.as_str())
    }

    pub fn ends_with(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| {
            let before = self.0.strip_suffix(phrase);
            before.is_some_and(|before| before.is_empty() || before.ends_with(' '))
        })
    }

    pub fn starts_with(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| starts_with(&self.0, phrase))
    }

    pub fn has(&self, phrases: &[&str]) -> bool {
        let mut rest = self.0.as_str();
        loop {
            if phrases.iter().any(|phrase| starts_with(rest, phrase)) {
                return true;
            }
            match rest.split_once(' ') {
                Some((_, next)) => rest = next,
                None => return false,
            }
        }
    }

    /// Whether it names a stage of some work, as `phase-2` and `WEEK5` do.
    pub fn has_stage(&self) -> bool {
        ["phase", "week", "sprint", "milestone"]
            .iter()
            .any(|stage| {
                let after = self
                    .0
                    .split_once(stage)
                    .map_or("", |(_, after)| after.trim_start());
                after.starts_with(|c: char| c.is_ascii_digit())
            })
    }

    /// Whether it holds a date such as `2025-03-14` or `20250314`.
    pub fn has_date(&self) -> bool {
        let is_number = |word: &str, digits: usize| {
            word.len() == digits && word.bytes().all(|byte| byte.is_ascii_digit())
        };
        let mut words = self.0.split(' ').peekable();
        while let Some(word) = words.next() {
            let month_follows = words.peek().is_some_and(|next| is_number(next, 2));
            if word.starts_with("20") && (is_number(word, 8) || is_number(word, 4) && month_follows)
            {
                return true;
            }
        }
        false
    }
}

fn starts_with(words: &str, phrase: &str) -> bool {
    let after = words.strip_prefix(phrase);
    after.is_some_and(|after| after.is_empty() || after.starts_with(' '))
}

/// Whether a folder's name says that it holds documentation.
pub fn is_docs_folder(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "doc",
        "docs",
        "documentation",
        "website",
        "site",
        "www",
        "book",
        "manual",
        "guide",
    ];
    Words::of(name).has(NAMES)
}

/// The index of the project's doc at `path`, in docs that are sorted by scope and path.
pub fn find(docs: &[Doc], path: &str) -> Option<usize> {
    docs.binary_search_by(|doc| (doc.scope, doc.path.as_str()).cmp(&(Scope::Project, path)))
        .ok()
}
