//! Which package of a repository a doc belongs to.

use rustc_hash::FxHashSet;

use super::candidate::{file_name, folders_above, parent};

const MANIFESTS: [&str; 21] = [
    "package.json",
    "deno.json",
    "Cargo.toml",
    "go.mod",
    "pyproject.toml",
    "setup.py",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "build.sbt",
    "composer.json",
    "Gemfile",
    "mix.exs",
    "pubspec.yaml",
    "Package.swift",
    "Chart.yaml",
    "deps.edn",
    "project.clj",
    "dune-project",
    "Project.toml",
    "build.zig",
];
const MANIFEST_ENDINGS: [&str; 5] = [".csproj", ".fsproj", ".gemspec", ".cabal", ".podspec"];

/// The manifest in such a folder builds a website, whose pages are about the code around it.
const SITE_FOLDERS: [&str; 5] = ["doc", "docs", "documentation", "site", "website"];

pub fn is_manifest(name: &str) -> bool {
    MANIFESTS.contains(&name) || MANIFEST_ENDINGS.iter().any(|it| name.ends_with(it))
}

/// The folders that are packages, relative to the project.
#[derive(Default)]
pub struct Packages<'a>(FxHashSet<&'a str>);

impl<'a> Packages<'a> {
    /// `rule_owners` are the folders that have rule files of their own.
    pub fn find(files: &'a [String], rule_owners: &[&'a str]) -> Self {
        let manifests = files.iter().filter(|path| is_manifest(file_name(path)));
        let mut folders: FxHashSet<&str> = manifests.map(|path| parent(path)).collect();
        folders.extend(rule_owners);
        folders.retain(|folder| !is_site(folder));
        Self(folders)
    }

    /// The innermost package that holds `path`.
    pub fn around<'p>(&self, path: &'p str) -> Option<&'p str> {
        folders_above(path).rev().find(|it| self.0.contains(it))
    }
}

fn is_site(folder: &str) -> bool {
    let name = file_name(folder).to_ascii_lowercase();
    let mut words = name.split(['-', '_', '.']);
    words.all(|word| word.is_empty() || SITE_FOLDERS.contains(&word))
}
