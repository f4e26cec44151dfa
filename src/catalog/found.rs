//! The files that a crawl has admitted so far, and those that it has turned down.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::candidate;
use super::doc::{LeftOut, Scope};
use super::gate::{self, Gate};
use super::index::IndexEntry;
use super::junk::{self, JunkText};
use super::outline::Outline;
use super::roots::Provenance;
use super::secrets::{self, Secret};
use super::snapshot::FsSnapshot;

pub const MAX_DOCS: usize = 100_000;
pub const OUTSIDE: &str = "it is outside the project";
const NO_DOCUMENT: &str = "it is not a Markdown or text document";

#[derive(Debug)]
pub struct TooManyDocs;

impl fmt::Display for TooManyDocs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("there are more than 100,000 docs: name fewer in `docs.roots`")
    }
}

impl std::error::Error for TooManyDocs {}

/// What the snapshot keeps of a document.
#[derive(Clone, Serialize, Deserialize)]
pub struct Content {
    pub outline: Outline,
    pub junk: Option<JunkText>,
    pub secret: Option<Secret>,
}

/// A file that may be injected.
pub struct Found {
    /// The path by which it was first reached, which may run through symlinks.
    pub via: String,
    pub file: PathBuf,
    pub scope: Scope,
    /// Nothing speaks for it but that it lies in the repository, so its text may speak against it.
    pub is_unasked: bool,
    /// The user's own config names this very file, so it counts even if it holds a secret.
    pub is_vouched_for: bool,
    pub link_texts: Vec<String>,
    pub listed: Option<IndexEntry>,
}

/// A file's index in [`Findings::found`], or the reason why it was refused.
pub type Admission = Result<usize, &'static str>;

pub struct Findings<'a> {
    pub project: &'a Path,
    pub snapshot: &'a mut FsSnapshot<Content>,
    pub gate: Gate<'a>,
    pub found: Vec<Found>,
    pub by_file: FxHashMap<PathBuf, usize>,
    pub left_out: Vec<LeftOut>,
    pub warnings: Vec<String>,
}

impl Findings<'_> {
    /// Leaves out a file that the user would expect to count.
    pub fn skip(&mut self, path: &str, cause: &str) {
        self.warnings.push(format!("skipped {path}: {cause}"));
        self.left_out.push(LeftOut::file(path, cause));
    }

    /// Adds a resolved file if it may be a doc. Every doc passes these checks.
    pub fn add(
        &mut self,
        via: &str,
        mut file: PathBuf,
        scope: Scope,
        origin: Provenance,
    ) -> Result<Admission, TooManyDocs> {
        if let Some(&known) = self.by_file.get(&file) {
            return Ok(Ok(known));
        }
        let name = file.file_name().and_then(|name| name.to_str());
        if !name.is_some_and(candidate::is_document) {
            return Ok(Err(NO_DOCUMENT));
        }
        if scope == Scope::Project {
            if !file.starts_with(self.project) {
                return Ok(Err(OUTSIDE));
            }
            let path = self
                .gate
                .spelled_as_on_disk(self.snapshot, &self.relative(&file));
            if path != self.relative(&file)
                && let Some((respelled, _)) = self.snapshot.resolve(self.project, &path)
            {
                file = respelled;
                if let Some(&known) = self.by_file.get(&file) {
                    return Ok(Ok(known));
                }
            }
            if let Some(reason) = self.refusal(&path, origin) {
                self.left_out.push(LeftOut::file(&path, reason));
                return Ok(Err(reason));
            }
        }
        if self.found.len() == MAX_DOCS {
            return Err(TooManyDocs);
        }
        self.by_file.insert(file.clone(), self.found.len());
        self.found.push(Found {
            via: via.to_owned(),
            file,
            scope,
            is_unasked: false,
            is_vouched_for: false,
            link_texts: Vec::new(),
            listed: None,
        });
        Ok(Ok(self.found.len() - 1))
    }

    fn refusal(&mut self, path: &str, origin: Provenance) -> Option<&'static str> {
        if self.gate.excludes(path, false) {
            Some(gate::EXCLUDED)
        } else if origin == Provenance::Include {
            None
        } else if self.gate.is_encrypted(path) {
            Some(secrets::ENCRYPTED)
        } else if origin != Provenance::ProjectInclude
            && candidate::is_changelog(Path::new(path))
            && candidate::rule_owner(path).is_none()
        {
            Some(junk::CHANGELOG)
        } else if self.gate.git_ignores(self.snapshot, path, false) {
            Some(gate::IGNORED)
        } else {
            None
        }
    }

    pub fn relative(&self, file: &Path) -> String {
        let inside = file.strip_prefix(self.project).unwrap_or(file);
        inside.to_string_lossy().into_owned()
    }
}
