//! The paths that a doc names, and which of them the repository once had and has no more. An
//! example's made-up path was never there, so only git's history can tell the two apart.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::agent::tools::shell;
use crate::cache::Cache;
use crate::catalog::{self, Doc};
use crate::git::{Checkout, Git};
use crate::place::Place;
use crate::stamp::Stamp;

const MAX_PATHS: usize = 200;

/// The paths in `text` that lead to nothing, as it spells them.
pub fn missing(root: &Path, doc: &Doc, text: &str) -> Vec<String> {
    let words = text.split(|c: char| c.is_whitespace() || "`'\"()[],;|#".contains(c));
    let mut paths: Vec<&str> = words.filter_map(as_path).collect();
    paths.sort_unstable();
    paths.dedup();
    paths.truncate(MAX_PATHS);
    paths.retain(|path| {
        meanings(doc, path)
            .iter()
            .all(|it| root.join(it).symlink_metadata().is_err())
    });
    paths.into_iter().map(str::to_owned).collect()
}

/// A bare name is not taken for a path, since it may mean a file in any folder.
fn as_path(word: &str) -> Option<&str> {
    let word = word
        .trim_start_matches(['@', '*'])
        .trim_end_matches(['.', ':', '*']);
    let path = word.split_once(':').map_or(word, |(path, _line)| path);
    let (folder, name) = path.rsplit_once('/')?;
    let is_plain = path
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-".contains(c));
    let is_more_than_two_words =
        name.contains('.') || folder.contains('/') || word != path || name.is_empty();
    (is_plain
        && is_more_than_two_words
        && !path.starts_with('/')
        && folder.contains(char::is_alphabetic))
    .then_some(path)
}

/// What `path` may mean from the project's root: it starts there, or at the doc's folder or package.
fn meanings(doc: &Doc, path: &str) -> Vec<PathBuf> {
    let bases = [
        "",
        catalog::parent(&doc.path),
        doc.folder.as_deref().unwrap_or_default(),
    ];
    let mut meanings = Vec::from(
        bases.map(|base| shell::join(Path::new(base), Path::new(path.trim_start_matches("./")))),
    );
    meanings.retain(|it| !it.starts_with("..") && it.file_name().is_some());
    meanings
}

/// Those of the `missing` paths that a commit has deleted. It is empty if git cannot tell by `deadline`.
pub fn deleted(place: &Place, doc: &Doc, missing: &[String], deadline: Instant) -> Vec<String> {
    let Some(checkout) = Checkout::around(&place.root).filter(|_| !missing.is_empty()) else {
        return Vec::new();
    };
    // The answers hold until HEAD moves, which its log shows.
    let head_log = checkout.git_dir.join("logs/HEAD");
    let cache = Cache::of_project(place, "deleted", ());
    let kept = cache
        .load::<(Stamp, BTreeMap<PathBuf, bool>)>()
        .filter(|(stamp, _)| stamp.is_current_at(&head_log));
    let mut was_deleted = kept.map(|(_, answers)| answers).unwrap_or_default();

    let mut unknown: Vec<PathBuf> = missing
        .iter()
        .flat_map(|path| meanings(doc, path))
        .collect();
    unknown.retain(|path| !was_deleted.contains_key(path));
    if !unknown.is_empty() {
        let answer =
            Git::new(&place.env, &place.root, deadline).and_then(|git| git.deleted_files(&unknown));
        let files = answer
            .inspect_err(|error| log::info!("{error:#}"))
            .unwrap_or_default();
        for path in unknown {
            let is_among_them = files.iter().any(|file| file.starts_with(&path));
            was_deleted.insert(path, is_among_them);
        }
        cache.save(&(Stamp::at(&head_log), &was_deleted));
    }
    let is_deleted = |path: &&String| meanings(doc, path).iter().any(|it| was_deleted[it]);
    missing.iter().filter(is_deleted).cloned().collect()
}
