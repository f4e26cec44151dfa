//! Notes that a delivery has reached the agent, for when the DB cannot be told at once.
//!
//! A hook confirms a delivery after printing it. That fails if the DB is locked, or if the
//! supervisor is killed at that moment. So the hook first leaves an empty file named after the
//! delivery, which needs no lock, and whoever uses the DB next confirms what it finds there.

use std::fs;
use std::path::{Path, PathBuf};

use crate::files::create_private;

fn folder(database: &Path) -> PathBuf {
    database.with_file_name("handed-over")
}

/// Without the note, only the transcript can still show that the delivery arrived, so a failure is
/// logged and no more.
pub fn note(database: &Path, delivery: &str) {
    let folder = folder(database);
    let noted = create_private(&folder).and_then(|()| Ok(fs::File::create(folder.join(delivery))?));
    if let Err(error) = noted {
        log::warn!("cannot note a delivery in {}: {error:#}", folder.display());
    }
}

pub(super) fn list(database: &Path) -> Vec<String> {
    let files = folder(database).read_dir().into_iter().flatten().flatten();
    files
        .filter_map(|file| file.file_name().into_string().ok())
        .collect()
}

pub(super) fn remove(database: &Path, delivery: &str) {
    // Another process may have confirmed it too, and a pasted delivery has no note.
    let _ = fs::remove_file(folder(database).join(delivery));
}
