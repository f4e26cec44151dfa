//! Telling whether a file has changed, without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::text;

/// One state of a file or folder.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stamp {
    /// `None` if there was no such file. Two states with the same digest are the same, provided
    /// that the file is only ever replaced and not edited in place.
    pub digest: Option<u64>,
    /// A second edit within one tick of the file system's clock leaves a file's times unchanged. So
    /// a stamp that was taken within that tick never counts as current.
    is_settled: bool,
}

impl Stamp {
    pub fn of(meta: &Metadata) -> Self {
        let age = SystemTime::now().duration_since(changed_at(meta));
        Self {
            digest: Some(digest(meta)),
            is_settled: age.unwrap_or_else(|ahead| ahead.duration()) > tick(meta),
        }
    }

    /// The state of what `path` leads to, which may be nothing.
    pub fn at(path: impl AsRef<Path>) -> Self {
        let missing = Self {
            digest: None,
            is_settled: true,
        };
        path.as_ref()
            .metadata()
            .map_or(missing, |meta| Self::of(&meta))
    }

    pub fn is_current(self, meta: &Metadata) -> bool {
        self.is_settled && self.digest == Some(digest(meta))
    }

    pub fn is_current_at(self, path: &Path) -> bool {
        self.is_settled && self.digest == path.metadata().ok().as_ref().map(digest)
    }
}

/// Whether a file or folder exists and may have changed at `time` or later.
pub fn has_changed_since(path: &Path, time: SystemTime) -> bool {
    path.symlink_metadata()
        .is_ok_and(|meta| changed_at(&meta) + tick(&meta) >= time)
}

/// The mtime alone would not do: npm gives every file the same one, and editors can keep it.
fn digest(meta: &Metadata) -> u64 {
    let fields = [
        meta.mtime().cast_unsigned(),
        meta.mtime_nsec().cast_unsigned(),
        meta.ctime().cast_unsigned(),
        meta.ctime_nsec().cast_unsigned(),
        meta.len(),
        meta.ino(),
    ];
    text::hash(fields.map(u64::to_le_bytes).as_flattened())
}

fn changed_at(meta: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(meta.ctime().unsigned_abs(), meta.ctime_nsec() as u32)
}

/// The steps in which a file's times advance. A time in whole seconds indicates a file system whose
/// tick is up to two seconds.
fn tick(meta: &Metadata) -> Duration {
    Duration::from_millis(if meta.ctime_nsec() == 0 { 2000 } else { 20 })
}

/// Waits until the stamps of the files written so far can be trusted. Stamps go by ctime, which a
/// test cannot set, so this polls the stamp of a file that is newer than all of them.
#[cfg(test)]
pub fn wait_for_file_clock() {
    let newest = tempfile::tempfile().unwrap().metadata().unwrap();
    while !Stamp::of(&newest).is_settled {
        std::thread::sleep(Duration::from_millis(1));
    }
}
