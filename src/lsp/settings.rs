//! One `[lsp.NAME]` table, checked and ready for use.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use globset::{Glob, GlobSet, GlobSetBuilder};
use serde_json::Value;

use crate::config::ServerTable;
use crate::place::Place;

#[derive(Clone)]
pub struct ServerSettings {
    pub name: String,
    /// The program and its arguments. It is never empty.
    pub command: Vec<String>,
    files: GlobSet,
    /// The extensions that its globs end with.
    extensions: Vec<String>,
    /// What it gets when it asks for its settings, and what it is started with.
    pub settings: Value,
    pub initialization_options: Value,
}

impl ServerSettings {
    pub fn new(name: &str, table: &ServerTable) -> Result<Self> {
        ensure!(!table.command.is_empty(), "`lsp.{name}.command` is empty");
        ensure!(!table.files.is_empty(), "`lsp.{name}.files` is empty");
        let mut files = GlobSetBuilder::new();
        for glob in &table.files {
            files.add(Glob::new(glob).with_context(|| format!("`lsp.{name}.files`"))?);
        }
        Ok(Self {
            name: name.to_owned(),
            command: table.command.clone(),
            files: files.build()?,
            extensions: table
                .files
                .iter()
                .filter_map(|glob| Some(glob.rsplit_once('.')?.1))
                .flat_map(|it| it.split(['{', ',', '}']))
                .map(str::to_owned)
                .collect(),
            settings: table.settings.clone(),
            initialization_options: table.initialization_options.clone(),
        })
    }

    /// Whether the server is to be shown the file with this path from the project's root.
    pub fn covers(&self, path: &str) -> bool {
        let name = Path::new(path).file_name().unwrap_or_default();
        self.files.is_match(path) || self.files.is_match(name)
    }

    /// Whether a file is in the server's language, wherever it lies.
    pub fn covers_its_kind(&self, file: &Path) -> bool {
        file.extension()
            .is_some_and(|own| self.extensions.iter().any(|it| own == &**it))
    }

    pub fn program(&self, place: &Place) -> Result<PathBuf> {
        let name = &self.command[0];
        place
            .program(name)
            .with_context(|| format!("{name} is not installed, or not on PATH"))
    }
}
