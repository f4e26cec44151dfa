//! Where the search for a project's docs starts.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobMatcher};

use super::candidate;
use super::snapshot::FsSnapshot;
use super::spec_kit::Variables;
use super::tree::{self, Tree};
use crate::cache::Cache;
use crate::config::Config;
use crate::git::Checkout;
use crate::place::Place;

/// Files at the top of the project, in any case and with any document extension.
const TOP_LEVEL: [&str; 5] = ["readme", "contributing", "claude", "agents", "gemini"];
const TOP_LEVEL_FOLDERS: [&str; 2] = ["docs", "doc"];
const NESTED: [&str; 3] = [
    ".claude/CLAUDE.md",
    ".github/CONTRIBUTING.md",
    ".github/README.md",
];
const IN_EACH_REPOSITORY: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "CONTRIBUTING.md"];
pub const MEMORY: &str = ".claude/memory";

/// Every setting that affects which docs there are. The name of a catalog's cache file is a hash of
/// it.
#[derive(Hash)]
pub struct Plan {
    pub project: PathBuf,
    pub home: PathBuf,
    pub global: PathBuf,
    pub index: Option<PathBuf>,
    /// `None` in the home folder and outside a repository.
    pub checkout: Option<Checkout>,
    pub docs: crate::config::Docs,
    pub memory: bool,
    pub spec: bool,
    pub spec_variables: Variables,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Provenance {
    /// A place where docs usually are. It need not exist.
    Convention,
    Roots,
    /// A project's `docs.include`. It counts even if it looks like a changelog.
    ProjectInclude,
    /// The user's. It also counts if git ignores it, or keeps it encrypted.
    Include,
}

impl Provenance {
    fn key(self) -> &'static str {
        if matches!(self, Self::Include | Self::ProjectInclude) {
            "docs.include"
        } else {
            "docs.roots"
        }
    }
}

pub struct Root {
    /// A file or a folder, relative to the project root.
    pub path: String,
    /// Which of the folder's files count.
    pub glob: Option<GlobMatcher>,
    pub origin: Provenance,
}

impl Root {
    pub fn conventional(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            glob: None,
            origin: Provenance::Convention,
        }
    }
}

impl Plan {
    pub fn new(place: &Place, config: &Config, index: Option<&Path>) -> Self {
        Self {
            project: place.root.clone(),
            home: place.env.home.clone(),
            global: place.env.global_docs(),
            index: index.map(|file| place.cwd.join(file)),
            checkout: tree::checkout(place),
            docs: config.docs.clone(),
            memory: config.integrations.memory,
            spec: config.integrations.spec,
            spec_variables: Variables::read(&place.env),
        }
    }

    pub fn cache(&self, place: &Place) -> Cache {
        Cache::of_project(place, "catalog", self)
    }

    /// Whether every document of the repository is a candidate.
    pub fn takes_whole_tree(&self) -> bool {
        self.checkout.is_some() && self.docs.roots.is_none() && self.index.is_none()
    }

    /// The places that are searched whatever git lists. `rule_owners` are the folders below the
    /// project that may have rules of their own. Without git's list of the whole tree, the usual
    /// places for docs stand in for it.
    pub fn roots<T>(
        &self,
        snapshot: &mut FsSnapshot<T>,
        rule_owners: &[&str],
        has_whole_tree: bool,
    ) -> Result<Vec<Root>> {
        let mut roots = Vec::new();
        for root in self.docs.roots.iter().flatten() {
            roots.push(self.named(root, Provenance::Roots)?);
        }
        if self.docs.roots.is_none() {
            for owner in [""].iter().chain(rule_owners) {
                let places = candidate::rule_places().map(|place| candidate::join(owner, place));
                roots.extend(places.map(Root::conventional));
            }
            if !has_whole_tree {
                roots.extend(self.top_level(snapshot).into_iter().map(Root::conventional));
                roots.extend(NESTED.map(Root::conventional));
                for owner in rule_owners {
                    let names = IN_EACH_REPOSITORY.iter().chain(&NESTED[..2]);
                    roots
                        .extend(names.map(|name| Root::conventional(candidate::join(owner, name))));
                }
            }
        }
        roots.extend(self.memory.then(|| Root::conventional(MEMORY)));
        for root in &self.docs.project_include {
            roots.push(self.named(root, Provenance::ProjectInclude)?);
        }
        for root in &self.docs.include {
            roots.push(self.named(root, Provenance::Include)?);
        }
        Ok(roots)
    }

    fn named(&self, root: &str, origin: Provenance) -> Result<Root> {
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
                origin,
            });
        };
        let glob = GlobBuilder::new(root).literal_separator(true).build();
        let glob = glob
            .with_context(|| format!("invalid pattern `{root}` in `{}`", origin.key()))?
            .compile_matcher();
        let folder = root[..special]
            .rsplit_once('/')
            .map_or("", |(folder, _)| folder);
        Ok(Root {
            path: folder.to_owned(),
            glob: Some(glob),
            origin,
        })
    }

    fn top_level<T>(&self, snapshot: &mut FsSnapshot<T>) -> Vec<String> {
        let mut names = snapshot.list(&self.project).unwrap_or_default();
        names.retain(|name| {
            let name = name.to_lowercase();
            let stem = name
                .rsplit_once('.')
                .map_or(name.as_str(), |(stem, _)| stem);
            TOP_LEVEL_FOLDERS.contains(&stem)
                || (TOP_LEVEL.contains(&stem) && candidate::is_document(&name))
        });
        names
    }
}

/// The folders below the project that have one of the places where tools keep rules. Git may list
/// such a place by its files, or as ignored, or as a part of an ignored folder such as `.cursor`.
pub fn rule_owners<'a>(tree: &'a Tree, project: &Path) -> Vec<&'a str> {
    let mut owners = Vec::new();
    for path in &tree.files {
        if path.contains("/.") {
            owners.extend(candidate::rule_owner(path));
        }
    }
    for path in &tree.ignored {
        let path = path.trim_end_matches('/');
        let folder = candidate::parent(path);
        let has_place = |place| project.join(folder).join(place).exists();
        if let Some(owner) = candidate::rule_owner(path) {
            owners.push(owner);
        } else if candidate::file_name(path).starts_with('.')
            && candidate::rule_places().any(has_place)
        {
            owners.push(folder);
        }
    }
    owners.retain(|owner| !owner.is_empty());
    owners.sort_unstable();
    owners.dedup();
    owners
}

/// The repositories in a plain folder, such as one in which a user keeps a product's parts.
pub fn repositories_below<T>(plan: &Plan, snapshot: &mut FsSnapshot<T>) -> Vec<String> {
    const MAX_FOLDERS: usize = 100;
    if plan.checkout.is_some() || plan.project == plan.home {
        return Vec::new();
    }
    let mut names = snapshot.list(&plan.project).unwrap_or_default();
    names.retain(|name| !candidate::is_passed_over(name));
    names.truncate(MAX_FOLDERS);
    names.retain(|name| {
        snapshot
            .resolve(&plan.project, format!("{name}/.git"))
            .is_some()
    });
    names
}
