//! Remembering what an installed CLI said about itself, since asking it takes up to a second.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::files::write_private;

/// The answer in `cache`, or else that of `find`, which is kept there unless it failed.
pub fn remembered<T: Serialize + DeserializeOwned>(
    cache: &Path,
    find: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if let Some(answer) = std::fs::read(cache)
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
    {
        return Ok(answer);
    }
    let answer = find()?;
    write_private(cache, json!(answer).to_string().as_bytes())
        .unwrap_or_else(|error| log::warn!("{error:#}"));
    Ok(answer)
}

/// Text that changes when the file does. npm gives every file the same mtime, so an upgrade is
/// noticed by the inode and the ctime.
pub fn stamp(file: impl AsRef<Path>) -> Option<String> {
    let meta = file.as_ref().metadata().ok()?;
    let parts = (meta.ino(), meta.len(), meta.ctime(), meta.ctime_nsec());
    Some(format!("{parts:?}"))
}
