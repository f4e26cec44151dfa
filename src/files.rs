//! Reading files without blocking, and writing files that only their owner can read.

use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use anyhow::{Context, Result};

/// Opens a file to read, if it is a regular one. A FIFO in its place is not waited for.
pub fn open_regular(path: &Path) -> Option<File> {
    let file = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)
        .ok()?;
    file.metadata().ok()?.is_file().then_some(file)
}

/// Creates a folder, and any missing parents, for the owner alone.
pub fn create_private(folder: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    created.with_context(|| format!("cannot create {}", folder.display()))
}

/// Replaces an owner-only file in one step, so that a reader sees the old content or the new, never
/// a part.
pub fn write_private(file: &Path, content: &[u8]) -> Result<()> {
    let folder = file.parent().unwrap_or(Path::new("."));
    create_private(folder)?;
    let write = || -> Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(content)?;
        draft.persist(file)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", file.display()))
}

/// As [`write_private`], but leaves a file that already has this content alone. Says whether it
/// wrote.
pub fn update_private(file: &Path, content: &[u8]) -> Result<bool> {
    if std::fs::read(file).is_ok_and(|old| old == content) {
        return Ok(false);
    }
    write_private(file, content).map(|()| true)
}

/// Opens an owner-only file to append to it or to lock it. It is created if it is missing.
pub fn open_private(file: &Path) -> Result<File> {
    file.parent().map(create_private).transpose()?;
    let opened = File::options()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(file);
    opened.with_context(|| format!("cannot create {}", file.display()))
}
