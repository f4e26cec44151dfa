//! Where in the project the work is: the agent's folder and the paths in the prompt.

use std::path::{Component, Path, PathBuf};

use crate::catalog::Doc;

pub struct Focus {
    project: PathBuf,
    /// The agent's folder from the project root, ending with `/`. It is empty at the root.
    pub cwd: String,
    /// The paths from the project root that the prompt's paths may mean.
    pub files: Vec<String>,
}

/// How a package's doc stands to the work.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Nearness {
    /// The doc belongs to no package, or nothing shows which package the work is in.
    #[default]
    Unknown,
    InPackage,
    InOtherPackage,
}

impl Focus {
    pub fn new(project: &Path, cwd: &Path, written: &[String]) -> Self {
        let mut focus = Self {
            project: project.to_owned(),
            cwd: from_root(project, cwd).unwrap_or_default(),
            files: Vec::new(),
        };
        if !focus.cwd.is_empty() {
            focus.cwd.push('/');
        }
        focus.files = written
            .iter()
            .flat_map(|file| focus.meanings(file))
            .collect();
        focus
    }

    /// The paths from the project root that a path in a prompt may mean. It may be written from the
    /// agent's folder or from the root, and the file need not exist yet.
    pub fn meanings(&self, file: &str) -> Vec<String> {
        let trailing_slash = if file.ends_with('/') { "/" } else { "" };
        let mut meanings = Vec::new();
        for base in [self.cwd.as_str(), ""] {
            if let Some(path) = from_root(&self.project, &self.project.join(base).join(file)) {
                meanings.push(format!("{path}{trailing_slash}"));
            }
        }
        meanings.dedup();
        meanings
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().chain([&self.cwd]).map(String::as_str)
    }

    /// Those of `packages` that the work is in.
    pub fn packages<'a>(&self, packages: &'a [String]) -> PackagesAtWork<'a> {
        let mut at_work = Vec::new();
        for package in packages {
            if self.paths().any(|path| is_inside(path, package)) {
                at_work.push(package.as_str());
            }
        }
        PackagesAtWork(at_work)
    }

    /// How near a doc is to the work: the more folders their paths share, the nearer. Of two docs
    /// that share as many, one that lies in the last shared folder is nearer than one further down.
    pub fn closeness(&self, doc: &Doc) -> (usize, bool) {
        let folders = || {
            doc.path
                .split_inclusive('/')
                .filter(|part| part.ends_with('/'))
        };
        let mut most_shared = 0;
        for path in self.paths() {
            let pairs = folders().zip(path.split_inclusive('/'));
            most_shared = most_shared.max(pairs.take_while(|(a, b)| a == b).count());
        }
        (most_shared, most_shared == folders().count())
    }
}

/// The packages that the work is in.
pub struct PackagesAtWork<'a>(Vec<&'a str>);

impl PackagesAtWork<'_> {
    pub fn nearness(&self, doc: &Doc) -> Nearness {
        match doc.folder.as_deref() {
            Some(folder) if self.0.contains(&folder) => Nearness::InPackage,
            // Work in a package may well be about one of the packages inside it.
            Some(folder)
                if !self.0.is_empty() && !self.0.iter().any(|it| is_inside(folder, it)) =>
            {
                Nearness::InOtherPackage
            }
            _ => Nearness::Unknown,
        }
    }
}

fn is_inside(path: &str, folder: &str) -> bool {
    let rest = path.strip_prefix(folder);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// `path` relative to `project`, with each `..` applied without a look at the disk.
fn from_root(project: &Path, path: &Path) -> Option<String> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    Some(plain.strip_prefix(project).ok()?.to_str()?.to_owned())
}
