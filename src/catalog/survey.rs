//! A memory of everything that a search looked at on disk.
//!
//! A search asks the survey instead of the file system. Afterwards, the survey can tell with one `lstat` per entry
//! whether the same search would now end differently, and which folders a watcher must cover to know that sooner.
//! A repeated search gets unchanged entries, parsed files included, from memory.

use std::ffi::OsString;
use std::fs::{self, FileType, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::candidate;
use crate::text;

/// As in the kernel: past this many symlinks, a path is taken for a loop.
const MAX_LINKS: u32 = 40;

/// Stands for one state of a file or folder.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stamp(Option<u64>);

impl Stamp {
    pub fn of(meta: &Metadata) -> Self {
        // File times advance in ticks, and a second edit in the tick of the first leaves no trace. So a stamp taken
        // that early vouches for nothing. Whole seconds give away a file system with a coarse clock.
        let tick = Duration::from_millis(if meta.ctime_nsec() == 0 { 2000 } else { 20 });
        let changed = Duration::new(meta.ctime().unsigned_abs(), meta.ctime_nsec() as u32);
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        Self((now.abs_diff(changed) > tick).then(|| Self::digest(meta)))
    }

    pub fn holds(self, meta: &Metadata) -> bool {
        self.0 == Some(Self::digest(meta))
    }

    fn digest(meta: &Metadata) -> u64 {
        let times = [
            meta.mtime(),
            meta.mtime_nsec(),
            meta.ctime(),
            meta.ctime_nsec(),
        ]
        .map(i64::cast_unsigned);
        let fields = [
            times[0],
            times[1],
            times[2],
            times[3],
            meta.len(),
            meta.ino(),
        ];
        text::hash(fields.map(u64::to_le_bytes).as_flattened())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Folder,
    /// Anything else, FIFOs and devices too: reading one fails with the reason.
    File,
}

/// A file's parsed content, or why there is none.
pub type Parsed<T> = Result<T, String>;

#[derive(Clone, Serialize, Deserialize)]
enum Seen<T> {
    Missing,
    Link(PathBuf),
    Folder(Option<Listing>),
    File(Stamp, Option<Parsed<T>>),
}

#[derive(Clone, Serialize, Deserialize)]
struct Listing {
    stamp: Stamp,
    names: Result<Vec<String>, String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Entry<T> {
    seen: Seen<T>,
    #[serde(skip)]
    used: bool,
}

/// `T` is what a file is parsed into. No key has a symlink before its last component.
#[derive(Clone, Serialize, Deserialize)]
pub struct Survey<T> {
    entries: FxHashMap<PathBuf, Entry<T>>,
}

impl<T> Default for Survey<T> {
    fn default() -> Self {
        Self {
            entries: FxHashMap::default(),
        }
    }
}

impl<T> Survey<T> {
    fn look(&mut self, path: &Path) -> &mut Seen<T> {
        let entry = self.entries.entry(path.to_owned()).or_insert_with(|| {
            let seen = match fs::symlink_metadata(path) {
                Ok(meta) if meta.is_symlink() => {
                    fs::read_link(path).map_or(Seen::Missing, Seen::Link)
                }
                Ok(meta) if meta.is_dir() => Seen::Folder(None),
                Ok(meta) => Seen::File(Stamp::of(&meta), None),
                Err(_) => Seen::Missing,
            };
            Entry { seen, used: true }
        });
        entry.used = true;
        &mut entry.seen
    }

    /// Where `path` leads from the resolved folder `base`, if anywhere.
    pub fn resolve(&mut self, base: &Path, path: impl AsRef<Path>) -> Option<(PathBuf, Kind)> {
        let path = path.as_ref();
        self.follow(
            base.to_owned(),
            path.strip_prefix(base).unwrap_or(path),
            &mut 0,
        )
    }

    fn follow(&mut self, mut at: PathBuf, path: &Path, links: &mut u32) -> Option<(PathBuf, Kind)> {
        let mut kind = Kind::Folder;
        for part in path.components() {
            match part {
                _ if kind == Kind::File => return None,
                Component::CurDir => {}
                Component::ParentDir => drop(at.pop()),
                Component::RootDir | Component::Prefix(_) => at.push(part),
                Component::Normal(name) => {
                    at.push(name);
                    match self.look(&at) {
                        Seen::Missing => return None,
                        Seen::Folder(_) => {}
                        Seen::File(..) => kind = Kind::File,
                        Seen::Link(_) if *links == MAX_LINKS => return None,
                        Seen::Link(target) => {
                            let target = target.clone();
                            *links += 1;
                            at.pop();
                            (at, kind) = self.follow(at, &target, links)?;
                        }
                    }
                }
            }
        }
        Some((at, kind))
    }

    /// The sorted names in a resolved folder that may be, or lead to, a doc or a resource.
    pub fn list(&mut self, folder: &Path) -> Result<Vec<String>, String> {
        match self.look(folder) {
            Seen::Folder(listing) => listing
                .get_or_insert_with(|| Listing::read(folder))
                .names
                .clone(),
            _ => Ok(Vec::new()),
        }
    }

    /// The text of a settings file or the like, which is read anew by each search. `None` if there is no such file.
    pub fn text(
        &mut self,
        base: &Path,
        path: impl AsRef<Path>,
        limit: u64,
    ) -> Option<Result<String>> {
        self.resolve(base, path)
            .map(|(file, _)| text::read(&file, limit))
    }

    pub fn parsed(&self, file: &Path) -> Option<&Parsed<T>> {
        match &self.entries.get(file)?.seen {
            Seen::File(_, parsed) => parsed.as_ref(),
            _ => None,
        }
    }

    /// Keeps what was made of a resolved file, until it changes.
    pub fn keep(&mut self, file: &Path, parsed: Parsed<T>) {
        if let Seen::File(_, slot) = self.look(file) {
            *slot = Some(parsed);
        }
    }

    /// Ends a search: forgets what it did not ask for.
    pub fn sweep(&mut self) {
        self.entries
            .retain(|_, entry| std::mem::take(&mut entry.used));
    }

    /// Forgets what is no longer true, and says whether there was any. With `changed`, only those paths are checked.
    pub fn expire(&mut self, changed: Option<&[PathBuf]>) -> bool {
        let before = self.entries.len();
        let Some(changed) = changed else {
            self.entries.retain(|path, entry| entry.seen.holds(path));
            return self.entries.len() < before;
        };
        let mut folders = rustc_hash::FxHashSet::default();
        for path in changed {
            match self.entries.get_mut(path).map(|entry| &mut entry.seen) {
                // It may have been swapped for another, with no event for anything inside.
                Some(Seen::Folder(_)) => drop(folders.insert(path.as_path())),
                seen => {
                    if seen.is_some_and(|seen| !seen.holds(path)) {
                        self.entries.remove(path);
                    }
                }
            }
            if let Some(folder) = path.parent()
                && let Some(Entry {
                    seen: Seen::Folder(Some(listing)),
                    ..
                }) = self.entries.get(folder)
                && !listing.agrees_on(path)
            {
                self.entries.remove(folder);
            }
        }
        if !folders.is_empty() {
            self.entries.retain(|path, entry| {
                !path.ancestors().any(|it| folders.contains(it)) || entry.seen.holds(path)
            });
        }
        self.entries.len() < before
    }

    /// The folders in which a change could expire an entry, without those that merely lead down to `anchors`.
    pub fn folders(&self, anchors: &[&Path]) -> Vec<PathBuf> {
        let mut folders = rustc_hash::FxHashSet::default();
        for (path, entry) in &self.entries {
            if matches!(entry.seen, Seen::Folder(Some(_))) {
                folders.insert(path.as_path());
            }
            if !anchors.iter().any(|anchor| anchor.starts_with(path)) {
                folders.extend(path.parent());
            }
        }
        let mut folders: Vec<PathBuf> = folders.into_iter().map(Path::to_owned).collect();
        folders.sort();
        folders
    }
}

impl<T> Seen<T> {
    fn holds(&mut self, path: &Path) -> bool {
        let Ok(meta) = fs::symlink_metadata(path) else {
            return matches!(self, Self::Missing);
        };
        match self {
            Self::Missing => false,
            Self::Link(target) => fs::read_link(path).is_ok_and(|now| now == *target),
            Self::File(stamp, _) => stamp.holds(&meta),
            Self::Folder(None) => meta.is_dir(),
            Self::Folder(Some(listing)) if listing.stamp.holds(&meta) => true,
            // Most changes to a folder are source files and editors' scratch files.
            Self::Folder(Some(listing)) => {
                let before = std::mem::replace(listing, Listing::read(path));
                meta.is_dir() && before.names == listing.names
            }
        }
    }
}

impl Listing {
    fn read(folder: &Path) -> Self {
        let stamp = fs::symlink_metadata(folder).map_or(Stamp(None), |meta| Stamp::of(&meta));
        let names = fs::read_dir(folder)
            .map_err(|error| error.to_string())
            .map(|entries| {
                let wanted = entries
                    .flatten()
                    .filter_map(|entry| wanted(entry.file_name(), entry.file_type().ok()?));
                let mut names: Vec<String> = wanted.collect();
                names.sort_unstable();
                names
            });
        Self { stamp, names }
    }

    fn agrees_on(&self, path: &Path) -> bool {
        let (Ok(names), Some(name)) = (&self.names, path.file_name()) else {
            return false;
        };
        let now = fs::symlink_metadata(path)
            .ok()
            .and_then(|meta| wanted(name.to_owned(), meta.file_type()));
        now.is_some()
            == names
                .binary_search_by(|known| known.as_str().cmp(&name.to_string_lossy()))
                .is_ok()
    }
}

/// A name that is not UTF-8 is listed in a form that resolves to nothing, so that the search can report it.
fn wanted(name: OsString, kind: FileType) -> Option<String> {
    let name = name
        .into_string()
        .unwrap_or_else(|name| name.to_string_lossy().into_owned());
    (kind.is_dir() || kind.is_symlink() || candidate::is_document(&name) || name.ends_with(".toml"))
        .then_some(name)
}

/// Reads a file for [`Survey::keep`].
pub fn read(file: &Path) -> Parsed<String> {
    text::read(file, text::MAX_FILE).map_err(|error| error.root_cause().to_string())
}
