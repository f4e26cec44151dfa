//! The files of a repository, as git lists them.
//!
//! Listing starts git several times, so the result is cached, and is made anew only when a folder's
//! names or git's settings have changed.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{candidate, packages, secrets};
use crate::cache::Cache;
use crate::git::{Checkout, Git};
use crate::place::Place;

/// How long git may take when no prompt is waiting.
pub const GIT_TIMEOUT: Duration = Duration::from_secs(30);
/// The attributes with which a repository tells GitHub that a file is not its own work.
const ATTRIBUTES: [&str; 2] = ["linguist-vendored", "linguist-generated"];

#[derive(Serialize, Deserialize)]
pub struct Tree {
    /// Every file that git does not ignore, relative to the project, sorted.
    pub files: Vec<String>,
    /// What git ignores, sorted. A folder ends with `/`, and stands for all that is in it.
    pub ignored: Vec<String>,
    /// The documents that have one of the [`ATTRIBUTES`], each with that attribute.
    pub marked: Vec<(String, String)>,
    /// The documents that a filter such as git-crypt keeps encrypted, sorted.
    pub encrypted: Vec<String>,
    pub branch: Option<String>,
    /// The files, apart from those in the project's folders, that decide what git ignores.
    pub settings_files: Vec<PathBuf>,
    /// When the listing began. It may lack a file that is newer.
    pub started: SystemTime,
}

/// The checkout whose files are searched for docs. The home folder is never searched, even if it is
/// a repository of dotfiles.
pub fn checkout(place: &Place) -> Option<Checkout> {
    let top = place.root.ancestors().find(|it| it.join(".git").exists())?;
    if !place.is_marked || place.env.home.canonicalize().is_ok_and(|home| home == top) {
        return None;
    }
    // A `.git` file that leads nowhere still marks the top of somebody's project.
    Some(Checkout::around(top).unwrap_or_else(|| Checkout {
        top: top.to_owned(),
        git_dir: top.join(".git"),
        common_dir: top.join(".git"),
    }))
}

pub fn cache(place: &Place) -> Cache {
    Cache::of_project(place, "catalog", "tree")
}

/// Asks git again, and replaces the cached tree if it lacks a doc or has one too many. Returns
/// whether it did.
pub fn renew_cache(place: &Place, checkout: &Checkout) -> Result<bool> {
    let (cache, tree) = (cache(place), Tree::list(place, checkout, None)?);
    let differs = cache
        .load::<Tree>()
        .is_none_or(|old| !old.has_same_docs(&tree));
    if differs {
        cache.save(&tree);
    }
    Ok(differs)
}

impl Tree {
    pub fn list(place: &Place, checkout: &Checkout, deadline: Option<Instant>) -> Result<Self> {
        let started = SystemTime::now();
        let deadline = deadline.unwrap_or_else(|| Instant::now() + GIT_TIMEOUT);
        let git = Git::new(&place.env, &place.root, deadline)?;
        let mut files = git.files()?;
        files.sort_unstable();
        files.dedup();
        ensure!(
            !files.is_empty() || checkout.top == place.root,
            "the repository around the project ignores all of it"
        );
        let mut documents: Vec<&str> = files.iter().map(String::as_str).collect();
        documents.retain(|path| candidate::is_document(candidate::file_name(path)));
        let mut ignored = git.ignored()?;
        ignored.sort_unstable();
        let mut settings_files = usual_settings_files(place, checkout);
        for file in git.settings_files()? {
            settings_files.push(match file.strip_prefix("~") {
                Ok(in_home) => place.env.home.join(in_home),
                Err(_) => checkout.top.join(file),
            });
        }
        let (mut marked, mut encrypted) = (Vec::new(), Vec::new());
        for [file, attribute, value] in
            git.attributes(&documents, &[ATTRIBUTES[0], ATTRIBUTES[1], "filter"])?
        {
            if attribute == "filter" && secrets::is_encrypting_filter(&value) {
                encrypted.push(file);
            } else if attribute != "filter" && (value == "set" || value == "true") {
                marked.push((file, attribute));
            }
        }
        Ok(Self {
            marked,
            encrypted,
            ignored,
            branch: git.branch()?,
            files,
            settings_files,
            started,
        })
    }

    pub fn has(&self, file: &str) -> bool {
        self.files
            .binary_search_by(|it| it.as_str().cmp(file))
            .is_ok()
    }

    /// Whether git listed this very folder as ignored.
    pub fn ignores_folder(&self, folder: &str) -> bool {
        self.ignored.binary_search(&format!("{folder}/")).is_ok()
    }

    pub fn documents(&self) -> impl Iterator<Item = &str> {
        let files = self.files.iter().map(String::as_str);
        files.filter(|path| candidate::is_document(candidate::file_name(path)))
    }

    /// Whether both would give the same docs. Most new files are source code, which changes
    /// nothing.
    fn has_same_docs(&self, other: &Self) -> bool {
        let matters = |path: &&String| {
            let name = candidate::file_name(path);
            candidate::is_document(name) || packages::is_manifest(name)
        };
        self.files
            .iter()
            .filter(matters)
            .eq(other.files.iter().filter(matters))
            && self.marked == other.marked
            && self.encrypted == other.encrypted
            && self.ignored == other.ignored
    }
}

/// Git reads these if they exist, so it matters when one appears.
fn usual_settings_files(place: &Place, checkout: &Checkout) -> Vec<PathBuf> {
    let mut files = vec![
        checkout.common_dir.join("config"),
        checkout.common_dir.join("info/exclude"),
        place.env.home.join(".gitconfig"),
        place.env.config.with_file_name("git/config"),
        place.env.config.with_file_name("git/ignore"),
    ];
    for folder in place.root.ancestors().skip(1) {
        if folder.starts_with(&checkout.top) {
            files.push(folder.join(".gitignore"));
        }
    }
    files
}
