//! index.json: a project's docs as a flat list, for other tools and for `hook --index`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Doc, Scope};
use crate::text;

/// Room for the most docs that a project may have.
pub const MAX_BYTES: u64 = 128 << 20;
const VERSION: u32 = 1;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    #[serde(default = "version")]
    version: u32,
    /// What the paths are relative to, itself relative to the file's folder.
    #[serde(default = "own_folder")]
    pub root: String,
    pub docs: Vec<Entry>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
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

impl Index {
    /// The index of the project's own docs, for a file in `folder`. Both folders are absolute and resolved.
    pub fn new(docs: &[Doc], project: &Path, folder: &Path) -> Self {
        let shared = project
            .components()
            .zip(folder.components())
            .take_while(|(a, b)| a == b)
            .count();
        let up = folder
            .components()
            .skip(shared)
            .map(|_| std::path::Component::ParentDir);
        let root: PathBuf = up.chain(project.components().skip(shared)).collect();
        let root = if root.as_os_str().is_empty() {
            own_folder()
        } else {
            root.to_string_lossy().into_owned()
        };
        let entry = |doc: &Doc| Entry {
            path: doc.path.clone(),
            title: Some(doc.title.clone()),
            description: Some(doc.description.clone()),
            tags: Some(doc.tags.clone()),
        };
        Self {
            version: VERSION,
            root,
            docs: docs
                .iter()
                .filter(|doc| doc.scope == Scope::Project)
                .map(entry)
                .collect(),
        }
    }

    pub fn parse(content: &str) -> Result<Self> {
        // One that was edited by hand may have comments and trailing commas.
        let relaxed = |error| {
            let value: Option<serde_json::Value> =
                jsonc_parser::parse_to_serde_value(content, &Default::default()).ok();
            value
                .and_then(|value| serde_json::from_value(value).ok())
                .ok_or(error)
        };
        let index: Self = serde_json::from_str(content).or_else(relaxed)?;
        ensure!(
            index.version == VERSION,
            "it has version {}, and this ctxsup reads version {VERSION}",
            index.version
        );
        Ok(index)
    }

    /// What would have to change in `self` to make it `current`, a line each. Order and layout do not count.
    pub fn differences(&self, current: &Self) -> Vec<String> {
        let mut listed: std::collections::BTreeMap<_, _> =
            self.docs.iter().map(|doc| (&doc.path, doc)).collect();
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

impl Entry {
    /// Lays what the index says over what the file says.
    pub(super) fn apply(self, doc: &mut Doc) {
        let line = |value: &str| text::one_line(value, 500);
        for (listed, own) in [
            (self.title, &mut doc.title),
            (self.description, &mut doc.description),
        ] {
            if let Some(listed) = listed.filter(|listed| !listed.is_empty()) {
                *own = line(&listed);
            }
        }
        if let Some(tags) = self
            .tags
            .filter(|tags| !tags.is_empty() && *tags != doc.tags)
        {
            (doc.tags, doc.tags_declared) = (tags.iter().map(|tag| line(tag)).collect(), true);
        }
    }
}
