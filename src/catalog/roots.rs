//! Where the search for a project's docs starts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobMatcher};

use super::repository::Repository;
use super::snapshot::FsSnapshot;
use super::{candidate, rules};
use crate::config::Config;
use crate::paths::Paths;

/// Files and folders at the top of the project, in any case and with any document extension.
const TOP_LEVEL: [&str; 7] = [
    "readme",
    "contributing",
    "claude",
    "agents",
    "gemini",
    "docs",
    "doc",
];
const NESTED: [&str; 3] = [
    ".claude/CLAUDE.md",
    ".github/CONTRIBUTING.md",
    ".github/README.md",
];
const MEMORY: &str = ".claude/memory";
pub const SPEC_FOLDERS: [&str; 3] = ["specs", ".specify/specs", ".specify"];

/// Every setting that affects which docs there are. The name of a catalog's cache file is a hash of
/// it.
#[derive(Debug)]
pub struct Plan {
    pub project: PathBuf,
    pub home: PathBuf,
    pub global: PathBuf,
    pub index: Option<PathBuf>,
    pub exclude: Vec<String>,
    roots: Option<Vec<String>>,
    memory: bool,
    spec: bool,
}

pub struct Root {
    /// A file or a folder, relative to the project root.
    pub path: String,
    /// Which of the folder's files count.
    pub glob: Option<GlobMatcher>,
    /// Whether the user named it in `docs.roots`. If so, a missing root gets a warning.
    pub named: bool,
}

impl Plan {
    pub fn new(paths: &Paths, config: &Config, index: Option<&Path>) -> Self {
        Self {
            project: paths.project.clone(),
            home: paths.home.clone(),
            global: paths.global_docs(),
            index: index.map(|file| paths.cwd.join(file)),
            exclude: config.docs.exclude.clone(),
            roots: config.docs.roots.clone(),
            memory: config.integrations.memory,
            spec: config.integrations.spec,
        }
    }

    pub fn roots<T>(&self, snapshot: &mut FsSnapshot<T>) -> Result<Vec<Root>> {
        let mut implied = if self.roots.is_none() {
            self.defaults(snapshot)
        } else {
            Vec::new()
        };
        implied.extend(self.memory.then(|| MEMORY.to_owned()));
        if self.spec {
            implied.extend(self.spec_folders(snapshot));
        }
        let named = self.roots.iter().flatten().map(|root| self.named(root));
        named
            .chain(implied.into_iter().map(|path| {
                Ok(Root {
                    path,
                    glob: None,
                    named: false,
                })
            }))
            .collect()
    }

    fn named(&self, root: &str) -> Result<Root> {
        let root = root.replace('\\', "/");
        let root = Path::new(&root)
            .strip_prefix(&self.project)
            .ok()
            .and_then(Path::to_str)
            .unwrap_or(&root);
        let root = root.trim_start_matches("./");
        let Some(special) = root
            .find(['*', '?', '[', '{'])
            .filter(|_| !self.project.join(root).exists())
        else {
            return Ok(Root {
                path: root.to_owned(),
                glob: None,
                named: true,
            });
        };
        let glob = GlobBuilder::new(root).literal_separator(true).build();
        let glob = glob
            .with_context(|| format!("invalid pattern `{root}` in `docs.roots`"))?
            .compile_matcher();
        let folder = root[..special]
            .rsplit_once('/')
            .map_or("", |(folder, _)| folder);
        Ok(Root {
            path: folder.to_owned(),
            glob: Some(glob),
            named: true,
        })
    }

    fn defaults<T>(&self, snapshot: &mut FsSnapshot<T>) -> Vec<String> {
        let mut roots = snapshot.list(&self.project).unwrap_or_default();
        roots.retain(|name| {
            let name = name.to_lowercase();
            match name.rsplit_once('.') {
                Some((stem, _)) => TOP_LEVEL.contains(&stem) && candidate::is_document(&name),
                None => candidate::is_document(&name) || name == "docs" || name == "doc",
            }
        });
        roots.extend(
            NESTED
                .into_iter()
                .chain(rules::PLACES.map(|(place, _)| place))
                .map(str::to_owned),
        );
        roots
    }

    /// Spec Kit keeps a feature's documents in a folder named as its branch is, such as
    /// `specs/004-photo-albums`.
    fn spec_folders<T>(&self, snapshot: &mut FsSnapshot<T>) -> Vec<String> {
        let mut features = Vec::new();
        for parent in SPEC_FOLDERS {
            if let Some((folder, _)) = snapshot.resolve(&self.project, parent) {
                features.extend(
                    snapshot
                        .list(&folder)
                        .unwrap_or_default()
                        .into_iter()
                        .map(|name| (parent, name)),
                );
            }
        }
        features.retain(|(parent, name)| *parent != ".specify" || number(name).is_some());
        let Some(repository) = Repository::around(&self.project).filter(|_| !features.is_empty())
        else {
            return Vec::new();
        };
        // Resolving HEAD records it in the snapshot, so that a change of branch is noticed.
        snapshot.resolve(&self.project, repository.head_file());
        let Some(branch) = repository.branch() else {
            return Vec::new();
        };
        let feature = branch.rsplit('/').next().unwrap_or(&branch);
        // Several branches may work on one feature, and then share only its number.
        let exact = features.iter().any(|(_, name)| name == feature);
        features.retain(|(_, name)| {
            name == feature || (!exact && number(name).is_some_and(|n| Some(n) == number(feature)))
        });
        features
            .into_iter()
            .map(|(parent, name)| format!("{parent}/{name}"))
            .collect()
    }
}

fn number(feature: &str) -> Option<&str> {
    feature
        .split_once('-')
        .map(|(number, _)| number)
        .filter(|it| it.len() >= 3 && it.bytes().all(|b| b.is_ascii_digit()))
}
