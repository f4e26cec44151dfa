//! Cache files. They are disposable: one that is missing, damaged or from another release is simply
//! not there.

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::paths::Paths;
use crate::{cache as cachefile, text};

/// Raise it when a cached type, or the way that one is derived from a file, changes.
const FORMAT: u32 = 3;
const MAX_AGE: Duration = Duration::from_hours(90 * 24);

/// The cache file for whatever is computed from `settings`.
pub fn file(paths: &Paths, folder: &str, settings: &impl Debug) -> PathBuf {
    paths
        .cache
        .join(folder)
        .join(format!("{:016x}", text::hash(format!("{settings:?}"))))
}

pub fn load<T: DeserializeOwned>(file: &Path) -> Option<T> {
    cachefile::load(file, format()).map(|(value, _)| value)
}

/// A cache that cannot be written only costs time, so that is logged and nothing more.
pub fn save(file: &Path, value: &impl Serialize) {
    if !file.exists() {
        file.parent().into_iter().for_each(prune);
    }
    if let Err(error) = cachefile::save(file, format(), value, &[]) {
        log::warn!("cannot keep the cache {}: {error:#}", file.display());
    }
}

/// Projects and worktrees come and go, and each leaves a file.
fn prune(folder: &Path) {
    for file in folder.read_dir().into_iter().flatten().flatten() {
        let age = file
            .metadata()
            .ok()
            .and_then(|meta| meta.modified().ok()?.elapsed().ok());
        if age.is_some_and(|age| age > MAX_AGE) {
            let _ = std::fs::remove_file(file.path());
        }
    }
}

fn format() -> u64 {
    text::hash(format!("{} {FORMAT}", env!("CARGO_PKG_VERSION")))
}
