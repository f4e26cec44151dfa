//! A record of everything that a search looked at on disk.
//!
//! A search asks the snapshot instead of the file system. Afterwards, the snapshot can tell with
//! one `lstat` per entry whether the same search would now end differently, and which folders a
//! watcher must cover to know that sooner. A repeated search gets unchanged entries, parsed files
//! included, from memory.

use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io;
use std::path::{Component, Path, PathBuf};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{candidate, packages};
use crate::stamp::Stamp;
use crate::text;

/// A path that passes more symlinks than this is taken for a loop. Linux has the same limit.
const MAX_LINKS: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EntryType {
    Folder,
    /// Anything but a folder. That includes FIFOs and devices, for which a read fails with the
    /// reason.
    File,
}

/// A file's parsed content, or why there is none.
pub type Parsed<T> = Result<T, String>;

#[derive(Clone, Serialize, Deserialize)]
enum Recorded<T> {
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
    recorded: Recorded<T>,
    #[serde(skip)]
    used: bool,
}

/// `T` is what a file is parsed into. The keys are resolved paths, in which only the last component
/// can be a symlink.
#[derive(Clone, Serialize, Deserialize)]
pub struct FsSnapshot<T> {
    entries: FxHashMap<PathBuf, Entry<T>>,
}

impl<T> Default for FsSnapshot<T> {
    fn default() -> Self {
        Self {
            entries: FxHashMap::default(),
        }
    }
}

impl<T> FsSnapshot<T> {
    fn record(&mut self, path: &Path) -> &mut Recorded<T> {
        let entry = self.entries.entry(path.to_owned()).or_insert_with(|| {
            let recorded = match fs::symlink_metadata(path) {
                Ok(meta) if meta.is_symlink() => {
                    fs::read_link(path).map_or(Recorded::Missing, Recorded::Link)
                }
                Ok(meta) if meta.is_dir() => Recorded::Folder(None),
                Ok(meta) => Recorded::File(Stamp::of(&meta), None),
                Err(_) => Recorded::Missing,
            };
            Entry {
                recorded,
                used: true,
            }
        });
        entry.used = true;
        &mut entry.recorded
    }

    /// Where `path` leads from the resolved folder `base`, if anywhere.
    pub fn resolve(&mut self, base: &Path, path: impl AsRef<Path>) -> Option<(PathBuf, EntryType)> {
        let path = path.as_ref();
        self.follow(
            base.to_owned(),
            path.strip_prefix(base).unwrap_or(path),
            &mut 0,
        )
    }

    fn follow(
        &mut self,
        mut at: PathBuf,
        path: &Path,
        links: &mut u32,
    ) -> Option<(PathBuf, EntryType)> {
        let mut kind = EntryType::Folder;
        for part in path.components() {
            match part {
                _ if kind == EntryType::File => return None,
                Component::CurDir => {}
                Component::ParentDir => drop(at.pop()),
                Component::RootDir | Component::Prefix(_) => at.push(part),
                Component::Normal(name) => {
                    at.push(name);
                    match self.record(&at) {
                        Recorded::Missing => return None,
                        Recorded::Folder(_) => {}
                        Recorded::File(..) => kind = EntryType::File,
                        Recorded::Link(_) if *links == MAX_LINKS => return None,
                        Recorded::Link(target) => {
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

    /// The sorted names in a resolved folder that may be, or lead to, a doc or a resource, or that
    /// affect which docs there are.
    pub fn list(&mut self, folder: &Path) -> Result<Vec<String>, String> {
        match self.record(folder) {
            Recorded::Folder(listing) => listing
                .get_or_insert_with(|| Listing::read(folder))
                .names
                .clone(),
            _ => Ok(Vec::new()),
        }
    }

    /// The name under which a resolved folder lists `written`, if that differs from it in case.
    pub fn respelled(&mut self, folder: &Path, written: &str) -> Option<String> {
        let Recorded::Folder(listing) = self.record(folder) else {
            return None;
        };
        let listing = listing.get_or_insert_with(|| Listing::read(folder));
        let names = listing.names.as_ref().ok()?;
        if names
            .binary_search_by(|name| name.as_str().cmp(written))
            .is_ok()
        {
            return None;
        }
        let written = written.to_lowercase();
        names
            .iter()
            .find(|name| name.to_lowercase() == written)
            .cloned()
    }

    /// The text of a settings file or the like, which is read anew by each search. `None` if there
    /// is no such file.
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
        match &self.entries.get(file)?.recorded {
            Recorded::File(_, parsed) => parsed.as_ref(),
            _ => None,
        }
    }

    /// Keeps what was made of a resolved file, until it changes.
    pub fn keep(&mut self, file: &Path, parsed: Parsed<T>) {
        if let Recorded::File(_, slot) = self.record(file) {
            *slot = Some(parsed);
        }
    }

    /// Ends a search, by dropping the entries that it did not ask for.
    pub fn forget_unused(&mut self) {
        self.entries
            .retain(|_, entry| std::mem::take(&mut entry.used));
    }

    /// Forgets what is no longer true, and says whether there was any. With `changed`, only those
    /// paths are checked.
    pub fn expire(&mut self, changed: Option<&[PathBuf]>) -> bool {
        !self.take_expired(changed).is_empty()
    }

    /// As [`Self::expire`], but returns the paths that were forgotten.
    pub fn take_expired(&mut self, changed: Option<&[PathBuf]>) -> Vec<PathBuf> {
        let Some(changed) = changed else {
            return self.expire_where(|_| true);
        };
        let mut expired = Vec::new();
        let mut changed_folders = FxHashSet::default();
        for path in changed {
            if let Some(entry) = self.entries.get_mut(path) {
                if matches!(entry.recorded, Recorded::Folder(_)) {
                    changed_folders.insert(path.as_path());
                } else if !entry.recorded.is_current(path) {
                    self.entries.remove(path);
                    expired.push(path.clone());
                }
            }
            expired.extend(self.expire_parent_listing(path));
        }
        // A folder may have been replaced by another, with no event for the files inside. So
        // everything under a changed folder is checked.
        if !changed_folders.is_empty() {
            expired.extend(self.expire_where(|path| {
                path.ancestors()
                    .any(|above| changed_folders.contains(above))
            }));
        }
        expired
    }

    fn expire_where(&mut self, may_have_changed: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.entries
            .extract_if(|path, entry| may_have_changed(path) && !entry.recorded.is_current(path))
            .map(|(path, _)| path)
            .collect()
    }

    /// Forgets the listing of the folder around `path`, if `path` has appeared in it or left it,
    /// and then returns that folder.
    fn expire_parent_listing(&mut self, path: &Path) -> Option<PathBuf> {
        let folder = path.parent()?;
        match &self.entries.get(folder)?.recorded {
            Recorded::Folder(Some(listing)) if !listing.is_current_for(path) => {
                self.entries.remove_entry(folder).map(|(folder, _)| folder)
            }
            _ => None,
        }
    }

    /// Keeps only what tells when a document is added or removed, which is quick to check.
    pub fn forget_documents(&mut self) {
        self.entries.retain(|path, entry| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            !matches!(entry.recorded, Recorded::File(..)) || !candidate::is_document(&name)
        });
    }

    /// The folders that a watcher must cover to see every change that could expire an entry. Those
    /// that only lead down to one of the `anchors` are left out.
    pub fn folders(&self, anchors: &[&Path]) -> Vec<PathBuf> {
        let mut folders = FxHashSet::default();
        for (path, entry) in &self.entries {
            if matches!(entry.recorded, Recorded::Folder(Some(_))) {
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

impl<T> Recorded<T> {
    fn is_current(&mut self, path: &Path) -> bool {
        let Ok(meta) = fs::symlink_metadata(path) else {
            return matches!(self, Self::Missing);
        };
        match self {
            Self::Missing => false,
            Self::Link(target) => fs::read_link(path).is_ok_and(|now| now == *target),
            Self::File(stamp, _) => stamp.is_current(&meta),
            Self::Folder(None) => meta.is_dir(),
            Self::Folder(Some(listing)) if listing.stamp.is_current(&meta) => true,
            // Most changes to a folder concern source files and scratch files, which are not
            // listed. So the folder is listed again, and counts as changed only if the names
            // differ.
            Self::Folder(Some(listing)) => {
                let before = std::mem::replace(listing, Listing::read(path));
                meta.is_dir() && before.names == listing.names
            }
        }
    }
}

impl Listing {
    fn read(folder: &Path) -> Self {
        let stamp = Stamp::at(folder);
        let names = listed_names(folder).map_err(|error| error.to_string());
        Self { stamp, names }
    }

    /// Whether the listing is right about the presence or absence of this one entry.
    fn is_current_for(&self, path: &Path) -> bool {
        let (Ok(names), Some(name)) = (&self.names, path.file_name()) else {
            return false;
        };
        let should_be_listed = fs::symlink_metadata(path)
            .is_ok_and(|meta| listed_name(name.to_owned(), meta.file_type()).is_some());
        let is_listed = names
            .binary_search(&name.to_string_lossy().into_owned())
            .is_ok();
        is_listed == should_be_listed
    }
}

fn listed_names(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)?.flatten() {
        if let Ok(file_type) = entry.file_type() {
            names.extend(listed_name(entry.file_name(), file_type));
        }
    }
    names.sort_unstable();
    Ok(names)
}

/// The name under which an entry is listed, if it may be or lead to a doc or a resource. A name
/// that is not UTF-8 is listed in a form that resolves to nothing, so that the search can report
/// it.
fn listed_name(name: OsString, kind: FileType) -> Option<String> {
    let name = name
        .into_string()
        .unwrap_or_else(|name| name.to_string_lossy().into_owned());
    let matters = kind.is_dir()
        || kind.is_symlink()
        || candidate::is_document(&name)
        || name.ends_with(".toml")
        || name == ".git"
        || candidate::GIT_SETTINGS.contains(&name.as_str())
        || packages::is_manifest(&name);
    matters.then_some(name)
}

/// Reads a file for [`FsSnapshot::keep`].
pub fn read(file: &Path) -> Parsed<String> {
    text::read(file, text::MAX_FILE).map_err(|error| error.root_cause().to_string())
}
