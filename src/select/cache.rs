//! The search caches: where they lie, their format number, and the lock on building them.

use std::fs::{File, OpenOptions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::paths::{Paths, create_private};
use crate::{cache as cachefile, text};

/// Raise it with any change to what is cached: terms, passages, chunks or layout.
const FORMAT: u64 = 3;

/// The folder for this project's caches.
pub fn folder(paths: &Paths) -> PathBuf {
    paths.cache.join(format!(
        "search/{:016x}",
        text::hash(paths.project.as_os_str().as_bytes())
    ))
}

pub fn save(file: &Path, head: &impl Serialize, bulk: &[u8]) -> Result<()> {
    cachefile::save(file, FORMAT, head, bulk)
}

pub fn load<Head: DeserializeOwned>(file: &Path) -> Option<(Head, Vec<u8>)> {
    cachefile::load(file, FORMAT)
}

/// Changes whenever the file is replaced.
pub type Stamp = Option<[i64; 4]>;

pub fn stamp(file: &Path) -> Stamp {
    let meta = file.metadata().ok()?;
    Some([
        meta.ino() as i64,
        meta.len() as i64,
        meta.mtime(),
        meta.mtime_nsec(),
    ])
}

/// Waits until no other process holds the folder's lock, and holds it until the result is dropped.
pub fn lock(folder: &Path) -> Result<File> {
    create_private(folder)?;
    let path = folder.join("lock");
    let locked = OpenOptions::new()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(&path)
        .and_then(|file| {
            file.lock()?;
            Ok(file)
        });
    locked.with_context(|| format!("cannot lock {}", path.display()))
}
