//! Cache files: their names, their layout, and when they are removed.
//!
//! Every cache is disposable. A file is replaced whole and carries a checksum, so one that is
//! damaged or has another format is treated as missing. Files are read and not mapped into memory,
//! because truncating a mapped file would kill the supervisor, and the agent with it.
//!
//! A cache lies at `KIND/PROJECT-KEY`, where the last two are hashes. `projects/PROJECT` has the
//! project's path, so that pruning can tell when the project is gone.

use std::ffi::OsStr;
use std::fs;
use std::hash::{Hash, Hasher};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64_with_seed};

use crate::env::Env;
use crate::files::{open_regular, update_private, write_private};
use crate::place::Place;
use crate::text;

/// Raise the number when a cached type changes, or the way in which it is computed.
const FORMAT: &str = concat!(env!("CARGO_PKG_VERSION"), " 24");
const PROJECTS: &str = "projects";
/// A cache that was neither read nor written for this long is removed.
const MAX_UNUSED: Duration = Duration::from_hours(90 * 24);

/// One cache file. `kind` names its folder, and `key` is all that its content depends on.
#[derive(Clone)]
pub struct Cache {
    pub file: PathBuf,
    env: Env,
    root: Option<PathBuf>,
}

impl Cache {
    /// A cache that is removed once the project is gone.
    pub fn of_project(place: &Place, kind: &str, key: impl Hash) -> Self {
        let name = format!("{}-{}", name_for(&place.root), name_for(key));
        Self {
            file: place.env.cache.join(kind).join(name),
            env: place.env.clone(),
            root: Some(place.root.clone()),
        }
    }

    pub fn of_user(env: &Env, kind: &str, key: impl Hash) -> Self {
        Self {
            file: env.cache.join(kind).join(name_for(key)),
            env: env.clone(),
            root: None,
        }
    }

    /// Another cache, for something that is computed from this one's content.
    pub fn derived(&self, key: impl Hash) -> Self {
        Self {
            file: self.file.with_extension(name_for(key)),
            ..self.clone()
        }
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        self.load_with_bulk().map(|(value, _)| value)
    }

    pub fn save(&self, value: &impl Serialize) {
        self.save_with_bulk(value, &[]);
    }

    /// The cached value, or else that of `compute`, which is kept unless it failed.
    pub fn load_or<T: Serialize + DeserializeOwned>(
        &self,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match self.load() {
            Some(value) => Ok(value),
            None => compute().inspect(|value| self.save(value)),
        }
    }

    /// What [`Self::save_with_bulk`] wrote, unless the file is damaged or has another format.
    pub fn load_with_bulk<T: DeserializeOwned>(&self) -> Option<(T, Vec<u8>)> {
        let mut bytes = Vec::new();
        open_regular(&self.file)?.read_to_end(&mut bytes).ok()?;
        let (content, stored_checksum) = bytes.split_last_chunk()?;
        if checksum(content) != *stored_checksum {
            return None;
        }
        let (content, bulk_length) = content.split_last_chunk()?;
        let bulk_length = usize::try_from(u64::from_le_bytes(*bulk_length)).ok()?;
        let value = postcard::from_bytes(content.get(bulk_length..)?).ok()?;
        bytes.truncate(bulk_length);
        Some((value, bytes))
    }

    /// `bulk` is for large data, which is loaded without being decoded or copied. A failure is only
    /// logged, because a cache that is missing costs nothing but time.
    pub fn save_with_bulk(&self, value: &impl Serialize, bulk: &[u8]) {
        let write = || -> Result<()> {
            let mut bytes = postcard::to_extend(value, bulk.to_vec())?;
            bytes.extend((bulk.len() as u64).to_le_bytes());
            bytes.extend(checksum(&bytes));
            self.register_project()?;
            write_private(&self.file, &bytes)
        };
        if let Err(error) = write() {
            log::warn!("cannot keep the cache {}: {error:#}", self.file.display());
        }
    }

    /// A new project or worktree is what makes the caches grow, so that is when they are pruned.
    fn register_project(&self) -> Result<()> {
        if let Some(root) = &self.root {
            let record = self.env.cache.join(PROJECTS).join(name_for(root));
            if update_private(&record, root.as_os_str().as_bytes())? {
                prune(&self.env);
            }
        }
        Ok(())
    }
}

/// Only a type whose order is fixed implements [`Hash`], so the name is the same in every process.
fn name_for(key: impl Hash) -> String {
    let mut hasher = Xxh3Default::new();
    key.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

fn checksum(content: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(content, text::hash(FORMAT)).to_le_bytes()
}

/// Removes the caches of projects whose folder is gone, and those that have long been unused.
/// Failures are ignored, because the next pruning tries again.
pub fn prune(env: &Env) {
    let records = env.cache.join(PROJECTS);
    let mut gone = Vec::new();
    for record in entries(&records) {
        let root = fs::read(&record).unwrap_or_default();
        // A folder that cannot be examined, for lack of permission for example, may still exist.
        if matches!(Path::new(OsStr::from_bytes(&root)).try_exists(), Ok(false)) {
            gone.push(file_name(&record).to_owned());
        }
    }
    for kind in entries(&env.cache) {
        for file in entries(&kind) {
            let is_orphan = gone.iter().any(|id| file_name(&file).starts_with(id));
            if is_orphan || (kind != records && is_unused(&file)) {
                let _ = fs::remove_file(&file);
            }
        }
    }
}

fn is_unused(file: &Path) -> bool {
    let is_old = |time: std::io::Result<SystemTime>| {
        time.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MAX_UNUSED))
    };
    file.symlink_metadata()
        .is_ok_and(|meta| is_old(meta.modified()) && is_old(meta.accessed()))
}

/// A link in the cache folder is not followed, so nothing outside it is ever removed.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = folder.read_dir().into_iter().flatten().flatten();
    listing
        .map(|entry| entry.path())
        .filter(|path| !path.is_symlink())
        .collect()
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flipped_byte_or_lost_tail_reads_as_absent() {
        let (_dir, place) = Place::scratch();
        let cache = Cache::of_project(&place, "kind", 1);
        cache.save_with_bulk(&7u32, b"bulk");
        assert_eq!(cache.load_with_bulk(), Some((7u32, b"bulk".to_vec())));
        let good = fs::read(&cache.file).unwrap();
        for at in 0..good.len() {
            let mut flipped = good.clone();
            flipped[at] ^= 1;
            for bad in [&flipped, &good[..at]] {
                fs::write(&cache.file, bad).unwrap();
                assert_eq!(cache.load::<u32>(), None);
            }
        }
    }

    fn cached_project(env: &Env, name: &str) -> Cache {
        let root = env.home.join(name);
        fs::create_dir_all(&root).unwrap();
        let cache = Cache::of_project(&Place::new(env, &root).unwrap(), "kind", 1);
        cache.save(&());
        cache
    }

    #[test]
    fn a_new_project_prunes_the_caches_of_deleted_ones_and_a_known_project_does_not() {
        let (_dir, Place { env, .. }) = Place::scratch();
        let [kept, deleted] = ["kept", "deleted"].map(|name| cached_project(&env, name));
        fs::remove_dir(env.home.join("deleted")).unwrap();
        kept.save(&());
        assert!(deleted.file.exists());

        cached_project(&env, "new");
        assert!(kept.file.exists() && !deleted.file.exists());
        assert_eq!(entries(&env.cache.join(PROJECTS)).len(), 2);
    }

    #[test]
    fn an_old_cache_is_pruned_unless_it_was_read_lately() {
        let (_dir, Place { env, .. }) = Place::scratch();
        let [unused, read] = ["unused", "read"].map(|name| cached_project(&env, name));
        let now = SystemTime::now();
        let long_ago = now - 2 * MAX_UNUSED;
        for (cache, accessed) in [(&unused, long_ago), (&read, now)] {
            let times = fs::FileTimes::new()
                .set_modified(long_ago)
                .set_accessed(accessed);
            fs::File::open(&cache.file)
                .unwrap()
                .set_times(times)
                .unwrap();
        }
        prune(&env);
        assert!(read.file.exists() && !unused.file.exists());
    }
}
