//! index.json: a project's docs as a flat list, for other tools and for `hook --index`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::doc::{Doc, Scope};
use crate::text;

/// The size limit, which is large enough for the most docs that a project may have.
pub const MAX_BYTES: u64 = 128 << 20;
const MAX_FIELD_CHARS: usize = 500;
const VERSION: u32 = 1;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct IndexFile {
    #[serde(default = "version")]
    version: u32,
    /// What the paths are relative to, itself relative to the file's folder.
    #[serde(default = "own_folder")]
    pub root: String,
    pub docs: Vec<IndexEntry>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct IndexEntry {
    pub path: String,
    title: Option<String>,
    description: Option<String>,
    tags: Option<Vec<String>>,
}

fn version() -> u32 {
    VERSION
}

fn own_folder() -> String {
    ".".into()
}

/// The path from one absolute folder to another, such as `..`.
fn relative_path(from: &Path, to: &Path) -> String {
    let pairs = from.components().zip(to.components());
    let shared = pairs.take_while(|(a, b)| a == b).count();
    let mut path = PathBuf::new();
    for _ in from.components().skip(shared) {
        path.push("..");
    }
    path.extend(to.components().skip(shared));
    if path.as_os_str().is_empty() {
        own_folder()
    } else {
        path.to_string_lossy().into_owned()
    }
}

/// Parses JSON with comments and trailing commas, which an index that was edited by hand may have.
fn parse_relaxed(content: &str) -> Option<IndexFile> {
    let value: serde_json::Value =
        jsonc_parser::parse_to_serde_value(content, &Default::default()).ok()?;
    serde_json::from_value(value).ok()
}

impl IndexFile {
    /// The index of the project's own docs, for a file in `folder`. Both folders are absolute and
    /// resolved.
    pub fn new(docs: &[Doc], project: &Path, folder: &Path) -> Self {
        let entry = |doc: &Doc| IndexEntry {
            path: doc.path.clone(),
            title: Some(doc.title.clone()),
            description: Some(doc.description.clone()),
            tags: Some(doc.tags.clone()),
        };
        Self {
            version: VERSION,
            root: relative_path(folder, project),
            docs: docs
                .iter()
                .filter(|doc| doc.scope == Scope::Project)
                .map(entry)
                .collect(),
        }
    }

    pub fn parse(content: &str) -> Result<Self> {
        let index: Self = match serde_json::from_str(content) {
            Ok(index) => index,
            Err(error) => parse_relaxed(content).ok_or(error)?,
        };
        ensure!(
            index.version == VERSION,
            "it has version {}, and this ctxsup reads version {VERSION}",
            index.version
        );
        Ok(index)
    }

    /// What would have to change in `self` to make it `current`, a line each. Order and layout do
    /// not count.
    pub fn differences(&self, current: &Self) -> Vec<String> {
        let mut listed: BTreeMap<_, _> = self.docs.iter().map(|doc| (&doc.path, doc)).collect();
        let mut lines = Vec::new();
        if Path::new(&self.root) != Path::new(&current.root) {
            lines.push(format!("root: {}", current.root));
        }
        for doc in &current.docs {
            match listed.remove(&doc.path) {
                None => lines.push(format!("added: {}", doc.path)),
                Some(old) if old != doc => lines.push(format!("changed: {}", doc.path)),
                Some(_) => {}
            }
        }
        lines.extend(listed.keys().map(|path| format!("removed: {path}")));
        lines
    }
}

impl IndexEntry {
    /// Replaces the doc's title, description and tags with those that this entry has.
    pub(super) fn apply(self, doc: &mut Doc) {
        let one_line = |value: &str| text::one_line(value, MAX_FIELD_CHARS);
        if let Some(title) = self.title
            && !title.is_empty()
        {
            doc.title = one_line(&title);
        }
        if let Some(description) = self.description
            && !description.is_empty()
        {
            doc.description = one_line(&description);
        }
        // Tags that equal the doc's own were written by `ctxsup index`, and may be derived ones.
        if let Some(tags) = self.tags
            && !tags.is_empty()
            && tags != doc.tags
        {
            doc.tags = tags.iter().map(|tag| one_line(tag)).collect();
            doc.tags_declared = true;
        }
    }
}
