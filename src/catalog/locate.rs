//! From a reference in a doc to the file that it means.

use std::path::{Component, Path, PathBuf};

use super::candidate;
use super::doc::Scope;

/// The paths that a reference in a doc in `folder` may mean, the likeliest first.
///
/// Documentation tools count from a folder of their own, and people from their package, so each
/// folder up to the project root is tried. A link with no extension is completed as sites do.
pub fn guesses(project: &Path, folder: &Path, target: &str, scope: Scope) -> Vec<PathBuf> {
    let path = target.trim_matches('/');
    let name = candidate::file_name(path);
    let endings: &[&str] = match Path::new(name).extension() {
        _ if candidate::is_document(name) => &[""],
        None => &[".md", "/README.md", "/index.md"],
        Some(_) => return Vec::new(),
    };
    let is_absolute = target.starts_with('/');
    let mut bases: Vec<&Path> = match scope {
        Scope::Global if is_absolute => Vec::new(),
        Scope::Global => vec![folder],
        Scope::Project => folder
            .ancestors()
            .take_while(|it| it.starts_with(project))
            .collect(),
    };
    if is_absolute {
        bases.reverse();
    }
    let mut guesses = Vec::new();
    for base in bases {
        for ending in endings {
            let guess = join(base, format!("{path}{ending}").trim_start_matches('/'));
            if scope == Scope::Global || guess.starts_with(project) {
                guesses.push(guess);
            }
        }
    }
    guesses
}

/// Takes `..` as a browser does, without looking at the disk.
fn join(base: &Path, path: &str) -> PathBuf {
    let mut joined = base.to_owned();
    for part in Path::new(path).components() {
        match part {
            Component::ParentDir => drop(joined.pop()),
            Component::Normal(name) => joined.push(name),
            _ => {}
        }
    }
    joined
}
