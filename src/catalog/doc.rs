//! A doc as the catalog lists it, and its text once read.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{frontmatter, sections};
use crate::text;

/// Global sorts first, which is the order of every injection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    /// Whether the author wrote the tags. Derived ones add nothing to the text they came from.
    pub tags_declared: bool,
    /// What other docs call this one when they link to it.
    pub link_texts: Vec<String>,
    pub mode: Mode,
    pub globs: Vec<String>,
    /// Of the file's whole decoded text.
    pub hash: u64,
    /// The estimated cost of the whole body.
    pub tokens: usize,
}

#[derive(Debug)]
pub struct Body {
    /// As [`Doc::hash`], for the text that was read.
    pub hash: u64,
    /// Without frontmatter.
    pub text: String,
    /// In order, and covering `text` without gaps.
    pub sections: Vec<Section>,
}

/// The text from one heading to the next. A long stretch is cut into several, so that each fits an injection.
#[derive(Clone, Debug)]
pub struct Section {
    /// The headings above it and its own, joined by ` > `.
    pub trail: String,
    pub range: Range<usize>,
}

impl Body {
    /// Reads a doc from disk, past any cache.
    pub fn read(doc: &Doc) -> Result<Self> {
        // `file` had no symlink in it when it was judged a candidate. One that has appeared since may lead anywhere.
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
            sections: sections::cut(body),
        })
    }
}
