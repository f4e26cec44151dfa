//! Cache files: their names, their layout, their locks, and when they are removed.
//!
//! Every cache is disposable. A file is replaced whole and carries a checksum, so one that is
//! damaged or has another format is treated as missing. Files are read and not mapped into memory,
//! because truncating a mapped file would kill the supervisor, and the agent with it.
//!
//! In the cache folder, where `ID` is the hash of a project's path:
//!
//! | Path | Content |
//! |---|---|
//! | `projects/ID` | the project's path, so that pruning can tell when the project is gone |
//! | `catalog/ID-*`, `resources/ID-*` | one file for each combination of settings |
//! | `search/ID/` | the search index, the embeddings, and the locks for building them |

use std::ffi::OsStr;
use std::fmt::Debug;
use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::env::Env;
use crate::files::{create_private, open_regular, write_private};
use crate::place::Place;
use crate::text;

/// The folders that [`file`] accepts.
pub const CATALOG: &str = "catalog";
pub const RESOURCES: &str = "resources";
const SEARCH: &str = "search";
const PROJECTS: &str = "projects";

const PROJECT_RECORD_FORMAT: u64 = 1;
/// A cache that was neither read nor written for this long is removed.
const MAX_UNUSED: Duration = Duration::from_hours(90 * 24);

/// The file in `folder` for what this project computes from `settings`.
pub fn file(place: &Place, folder: &str, settings: &impl Debug) -> PathBuf {
    let project = register_project(place);
    let settings = text::hash(format!("{settings:?}"));
    let name = format!("{project}-{settings:016x}");
    place.env.cache.join(folder).join(name)
}

/// The folder for this project's search index and embeddings.
pub fn search_folder(place: &Place) -> PathBuf {
    place.env.cache.join(SEARCH).join(register_project(place))
}

/// Returns the project's id. The first call for a project records its path and prunes the caches,
/// since a new project or worktree is what makes them grow. Later calls only read that record.
fn register_project(place: &Place) -> String {
    let path = place.root.as_os_str().as_bytes();
    let id = format!("{:016x}", text::hash(path));
    let record = place.env.cache.join(PROJECTS).join(&id);
    // If the record cannot be written, neither can the cache itself, and that failure is logged.
    if recorded_project(&record).is_none()
        && save(&record, PROJECT_RECORD_FORMAT, &(), path).is_ok()
    {
        prune(&place.env);
    }
    id
}

fn recorded_project(record: &Path) -> Option<PathBuf> {
    let ((), path) = load(record, PROJECT_RECORD_FORMAT)?;
    Some(OsStr::from_bytes(&path).into())
}

/// A format that also changes with every release, for a cache that is quick to build again.
pub fn format_of_this_release(number: u64) -> u64 {
    text::hash(format!("{} {number}", env!("CARGO_PKG_VERSION")))
}

/// Writes `bulk` as it is, then `head`, the length of `bulk`, and a checksum that holds only for
/// this `format`. `bulk` is for large data, which [`load`] returns without decoding or copying it.
pub fn save(file: &Path, format: u64, head: &impl Serialize, bulk: &[u8]) -> Result<()> {
    let mut bytes = postcard::to_extend(head, bulk.to_vec())?;
    bytes.extend((bulk.len() as u64).to_le_bytes());
    bytes.extend(xxh3_64_with_seed(&bytes, format).to_le_bytes());
    write_private(file, &bytes)
}

/// As [`save`], but only logs a failure, because a cache that is missing costs nothing but time.
pub fn save_or_warn(file: &Path, format: u64, head: &impl Serialize, bulk: &[u8]) {
    if let Err(error) = save(file, format, head, bulk) {
        log::warn!("cannot keep the cache {}: {error:#}", file.display());
    }
}

/// The head and the bulk that [`save`] wrote, unless the file is damaged or has another format.
pub fn load<Head: DeserializeOwned>(file: &Path, format: u64) -> Option<(Head, Vec<u8>)> {
    let mut bytes = read(file)?;
    let (content, checksum) = bytes.split_last_chunk()?;
    if xxh3_64_with_seed(content, format) != u64::from_le_bytes(*checksum) {
        return None;
    }
    let (content, bulk_length) = content.split_last_chunk()?;
    let bulk_length = usize::try_from(u64::from_le_bytes(*bulk_length)).ok()?;
    let head = postcard::from_bytes(content.get(bulk_length..)?).ok()?;
    bytes.truncate(bulk_length);
    Some((head, bytes))
}

fn read(file: &Path) -> Option<Vec<u8>> {
    let mut file = open_regular(file)?;
    let length = usize::try_from(file.metadata().ok()?.len()).ok()?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length).ok()?;

    file.read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// Takes the lock called `name` in `folder`, or returns `None` if another process holds it.
pub fn try_lock(folder: &Path, name: &str) -> Result<Option<File>> {
    let file = open_lock(folder, name)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => {
            Err(error).with_context(|| format!("cannot lock {}", folder.display()))
        }
    }
}

fn open_lock(folder: &Path, name: &str) -> Result<File> {
    create_private(folder)?;
    let path = folder.join(name);
    let mut options = File::options();
    options.append(true).create(true).mode(0o600);
    options
        .open(&path)
        .with_context(|| format!("cannot lock {}", path.display()))
}

/// Removes the caches of projects whose folder is gone, and those that have long been unused.
/// Failures are ignored, because the next pruning tries again.
pub fn prune(env: &Env) {
    let mut gone_ids = Vec::new();
    for record in entries(&env.cache.join(PROJECTS)) {
        // A folder that cannot be examined, for lack of permission for example, may still exist.
        let project = recorded_project(&record);
        if project.is_some_and(|project| matches!(project.try_exists(), Ok(false))) {
            gone_ids.push(file_name(&record).to_owned());
        }
    }
    for folder in [CATALOG, RESOURCES, SEARCH] {
        for cache in entries(&env.cache.join(folder)) {
            let is_orphan = gone_ids.iter().any(|id| file_name(&cache).starts_with(id));
            if is_orphan || is_unused(&cache) {
                let _ = fs::remove_file(&cache).or_else(|_| fs::remove_dir_all(&cache));
            }
        }
    }
    for id in gone_ids {
        let _ = fs::remove_file(env.cache.join(PROJECTS).join(id));
    }
}

/// Whether a file, or a folder and every file in it, was last used over [`MAX_UNUSED`] ago.
fn is_unused(cache: &Path) -> bool {
    let is_old = |time: std::io::Result<std::time::SystemTime>| {
        time.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MAX_UNUSED))
    };
    let Ok(metadata) = cache.symlink_metadata() else {
        return false;
    };
    if !is_old(metadata.modified()) {
        return false;
    }
    if metadata.is_dir() {
        // The folder's own access time tells nothing, since listing it here updates that time.
        entries(cache).iter().all(|file| is_unused(file))
    } else {
        is_old(metadata.accessed())
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let Ok(listing) = folder.read_dir() else {
        return Vec::new();
    };
    listing.flatten().map(|entry| entry.path()).collect()
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flipped_byte_or_lost_tail_reads_as_absent() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("cache");
        save(&file, 1, &7u32, b"bulk").unwrap();
        assert_eq!(load(&file, 1), Some((7u32, b"bulk".to_vec())));
        assert_eq!(load::<u32>(&file, 2), None);
        let good = std::fs::read(&file).unwrap();
        for at in 0..good.len() {
            let mut flipped = good.clone();
            flipped[at] ^= 1;
            for bad in [&flipped, &good[..at]] {
                std::fs::write(&file, bad).unwrap();
                assert_eq!(load::<u32>(&file, 1), None);
            }
        }
    }

    /// Creates a project under `home` with one cache file of each kind, and returns those files.
    fn cached_project(home: &Path, name: &str) -> (Place, [PathBuf; 3]) {
        let project = home.join(name);
        fs::create_dir_all(project.join(".git")).unwrap();
        let place = Place::new(
            &crate::env::Env::new([("HOME".into(), home.into())]).unwrap(),
            &project,
        )
        .unwrap();
        let files = [
            file(&place, CATALOG, &1),
            file(&place, RESOURCES, &1),
            search_folder(&place).join("index"),
        ];
        for file in &files {
            save(file, 1, &(), b"").unwrap();
        }
        (place, files)
    }

    #[test]
    fn a_new_project_prunes_the_caches_of_deleted_ones_and_a_known_project_does_not() {
        let home = tempfile::tempdir().unwrap();
        let (kept, kept_files) = cached_project(home.path(), "kept");
        let (deleted, deleted_files) = cached_project(home.path(), "deleted");
        fs::remove_dir_all(&deleted.root).unwrap();

        search_folder(&kept);
        assert!(deleted_files.iter().all(|file| file.exists()));

        cached_project(home.path(), "new");
        assert!(kept_files.iter().all(|file| file.exists()));
        for folder in [CATALOG, RESOURCES, SEARCH, PROJECTS] {
            assert_eq!(entries(&kept.env.cache.join(folder)).len(), 2, "{folder}");
        }
    }

    #[test]
    fn an_old_cache_is_pruned_unless_it_was_read_lately() {
        let home = tempfile::tempdir().unwrap();
        let (place, unused_files) = cached_project(home.path(), "unused");
        let (_, read_files) = cached_project(home.path(), "read");
        let now = std::time::SystemTime::now();
        let long_ago = now - 2 * MAX_UNUSED;
        for (files, accessed) in [(&unused_files, long_ago), (&read_files, now)] {
            let times = fs::FileTimes::new()
                .set_modified(long_ago)
                .set_accessed(accessed);
            for file in files {
                for path in [file, file.parent().unwrap()] {
                    File::open(path).unwrap().set_times(times).unwrap();
                }
            }
        }
        prune(&place.env);
        assert!(unused_files.iter().all(|file| !file.exists()));
        assert!(read_files.iter().all(|file| file.exists()));
    }
}
