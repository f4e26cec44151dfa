//! A doc as the catalog lists it, and its text once read.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::classify::signs::Signs;
use super::frontmatter;
use super::markup::Format;
use super::role::Role;
use super::sections::{self, Section};
use crate::text;

/// Whether something belongs to the user or to the project. `Global` sorts first, because global
/// docs come first in every injection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Global,
    Project,
}

/// When a doc applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// When it ranks well for the prompt, or one of its globs matches.
    Ranked,
    /// From the conversation's first prompt on.
    Always,
    /// Only when one of its globs matches.
    Globs,
    /// Only when the prompt names it (`@name`, `#name` or its path), or it is pinned.
    Manual,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Doc {
    /// As shown and stored: relative to the project root, or absolute for a global doc.
    pub path: String,
    /// Where to read it, with symlinks resolved.
    pub file: PathBuf,
    pub scope: Scope,
    pub title: String,
    pub description: String,
    pub tags: Vec<String>,
    /// Whether the author wrote the tags. Otherwise they are derived from the title and the path,
    /// and tell the ranking nothing new.
    pub tags_declared: bool,
    /// What other docs call this one when they link to it.
    pub link_texts: Vec<String>,
    pub mode: Mode,
    /// The files that it applies to, relative to its `folder`.
    pub globs: Vec<String>,
    pub role: Role,
    /// The package that it belongs to, relative to the project. `None` is the whole project.
    pub folder: Option<String>,
    /// Set for a translation of another doc.
    pub translation: Option<Translation>,
    /// Set for a doc that is no longer in force.
    pub retired: Option<Retired>,
    pub signs: Signs,
    /// The hash of the file's whole decoded text.
    pub hash: u64,
    /// The estimated number of tokens in the whole body.
    pub tokens: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Translation {
    /// The ISO 639-1 code of its language, such as `de`.
    pub language: String,
    /// The path of the same page in the source language.
    pub original: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Retired {
    /// In the doc's own words, such as "superseded" or "deprecated".
    pub status: String,
    /// The path of the doc that is in force in its place.
    pub successor: Option<String>,
}

/// A document, or a whole folder of them, that is not in the catalog.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeftOut {
    pub path: String,
    /// Completes "It is left out because …".
    pub reason: String,
}

impl LeftOut {
    pub(super) fn file(path: &str, reason: &str) -> Self {
        Self {
            path: path.to_owned(),
            reason: reason.to_owned(),
        }
    }

    /// A folder's path ends with `/`.
    pub(super) fn folder(path: &str, reason: &str) -> Self {
        Self::file(&format!("{path}/"), reason)
    }
}

#[derive(Debug)]
pub struct Body {
    /// As [`Doc::hash`], for the text that was read.
    pub hash: u64,
    /// The text without its frontmatter.
    pub text: String,
    /// In order, and covering `text` without gaps.
    pub sections: Vec<Section>,
}

impl Body {
    /// Reads a doc from disk, without using any cache.
    pub fn read(doc: &Doc) -> Result<Self> {
        // The path had no symlink in it when the doc was admitted to the catalog. A link that has
        // appeared since may lead to a private file.
        let resolved = doc
            .file
            .canonicalize()
            .with_context(|| format!("cannot read {}", doc.file.display()))?;
        ensure!(
            resolved == doc.file,
            "cannot read {}: it has become a link",
            doc.file.display()
        );
        let whole = text::read(&doc.file, text::MAX_FILE)?;
        let body = frontmatter::split(&whole).1;
        Ok(Self {
            hash: text::hash(&whole),
            text: body.to_owned(),
            sections: sections::cut(body, Format::of(&doc.file)),
        })
    }
}
