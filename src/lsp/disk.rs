//! The files below a server's root that have come, gone or changed. Pyright and gopls watch none
//! themselves, and would call a module that the agent has just created unresolved.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use super::languages;
use super::settings::ServerSettings;
use crate::stamp::Stamp;

/// No more files and folders than this are followed, the nearest to the root first.
const MAX_ENTRIES: usize = 30_000;
const PASSED_OVER: [&str; 5] = [
    "node_modules",
    "target",
    "__pycache__",
    "venv",
    "site-packages",
];

/// The numbers are the protocol's.
#[derive(Clone, Copy)]
pub enum FileChange {
    Created = 1,
    Changed = 2,
    Deleted = 3,
}

pub struct Disk {
    /// A folder's stamp changes when an entry is added to it, so only then is it listed again.
    folders: HashMap<PathBuf, Stamp>,
    files: HashMap<PathBuf, Stamp>,
    /// Where packages are installed. A new one matters, and the files inside it do not.
    packages: Option<PathBuf>,
}

impl Disk {
    pub fn new(root: &Path, packages: Option<PathBuf>, settings: &ServerSettings) -> Self {
        let mut disk = Self {
            folders: HashMap::new(),
            files: HashMap::new(),
            packages: packages.clone(),
        };
        disk.list(
            [root.to_owned()].into_iter().chain(packages).collect(),
            settings,
        );
        disk
    }

    /// What has happened since the last call.
    pub fn changes(&mut self, settings: &ServerSettings) -> Vec<(PathBuf, FileChange)> {
        let mut changes = Vec::new();
        self.files.retain(|file, stamp| {
            let before = std::mem::replace(stamp, Stamp::at(file));
            match stamp.digest {
                None => changes.push((file.clone(), FileChange::Deleted)),
                now if now != before.digest => changes.push((file.clone(), FileChange::Changed)),
                _ => {}
            }
            stamp.digest.is_some()
        });
        let changed = self
            .folders
            .extract_if(|folder, stamp| !stamp.is_current_at(folder));
        let changed = changed.map(|(folder, _)| folder).collect();
        changes.extend(
            self.list(changed, settings)
                .into_iter()
                .map(|file| (file, FileChange::Created)),
        );
        changes
    }

    /// Lists folders and the new ones below them, and returns the files that are new.
    fn list(&mut self, mut folders: VecDeque<PathBuf>, settings: &ServerSettings) -> Vec<PathBuf> {
        let mut new = Vec::new();
        while let Some(folder) = folders.pop_front() {
            let stamp = Stamp::at(&folder);
            let Ok(entries) = folder.read_dir() else {
                continue;
            };
            let holds_packages = self.packages.as_ref() == Some(&folder);
            self.folders.insert(folder, stamp);
            for entry in entries.flatten() {
                let (path, name) = (
                    entry.path(),
                    entry.file_name().to_string_lossy().into_owned(),
                );
                let is_full = self.files.len() + self.folders.len() + folders.len() >= MAX_ENTRIES;
                if is_full || self.files.contains_key(&path) || self.folders.contains_key(&path) {
                    continue;
                }
                if holds_packages || settings.covers_its_kind(&path) || languages::is_marker(&name)
                {
                    self.files.insert(path.clone(), Stamp::at(&path));
                    new.push(path);
                } else if entry.file_type().is_ok_and(|it| it.is_dir())
                    && !name.starts_with('.')
                    && !PASSED_OVER.contains(&&*name)
                {
                    folders.push_back(path);
                }
            }
        }
        new
    }
}
