//! Named appends, from the project, from the user's folders or built in.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::source::{Source, ends_like_a_document};

const BUILT_IN: [(&str, &str); 2] = [
    ("performance", include_str!("templates/performance.md")),
    ("security", include_str!("templates/security.md")),
];

/// Finds the template `name`: in the `project`'s `shared` folder, then in the user's `own` folders,
/// then among the built-in ones.
pub fn template(name: &str, project: &Path, shared: &[PathBuf], own: &[PathBuf]) -> Result<Source> {
    let name = name.trim_start_matches('@');
    let mut known = BTreeSet::from(BUILT_IN.map(|(name, _)| name.to_owned()));
    for folder in shared.iter().chain(own) {
        for file in documents_in(folder) {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            if stem == name || file.file_name().is_some_and(|whole| whole == name) {
                if !own.contains(folder) {
                    check_link_target(&file, project)?;
                }
                return Source::read(&file);
            }
            known.insert(stem.into_owned());
        }
    }
    match BUILT_IN.iter().find(|(built_in, _)| *built_in == name) {
        Some((_, text)) => Ok(Source::new(format!("template {name}"), *text)),
        None => bail!(
            "unknown template `{name}`; the known ones are {}",
            Vec::from_iter(known).join(", ")
        ),
    }
}

/// The documents in a folder, sorted by name. A folder that cannot be read has none.
fn documents_in(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| ends_like_a_document(&file.to_string_lossy()));
    files.sort();
    files
}

/// A project's templates come with a clone, so someone else may have written them. A link among
/// them must not make ctxsup send a private file, such as `.env` or one in the home folder.
fn check_link_target(file: &Path, project: &Path) -> Result<()> {
    if let Ok(target) = file.canonicalize()
        && !(target.starts_with(project) && ends_like_a_document(&target.to_string_lossy()))
    {
        bail!(
            "cannot use {}: it leads outside the project, or to no document",
            file.display()
        );
    }
    Ok(())
}
