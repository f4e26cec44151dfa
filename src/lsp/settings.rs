//! One `[lsp.NAME]` table, checked and ready for use.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use globset::{Glob, GlobSet, GlobSetBuilder};

use crate::config::ServerTable;
use crate::place::Place;

#[derive(Clone)]
pub struct ServerSettings {
    pub name: String,
    /// The program and its arguments. It is never empty.
    pub command: Vec<String>,
    files: GlobSet,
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
        })
    }

    /// Whether the server is to be shown the file with this path from the project's root.
    pub fn covers(&self, path: &str) -> bool {
        let name = Path::new(path).file_name().unwrap_or_default();
        self.files.is_match(path) || self.files.is_match(name)
    }

    pub fn program(&self, place: &Place) -> Result<PathBuf> {
        let name = &self.command[0];
        place
            .program(name)
            .with_context(|| format!("{name} is not installed, or not on PATH"))
    }
}
