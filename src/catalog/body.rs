//! A doc's text once it is read, and the most recently used ones.

use std::cell::RefCell;
use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use lru::LruCache;

use super::frontmatter;
use super::markup::Format;
use super::sections::{self, Section};
use crate::stamp::Stamp;
use crate::store::SectionVersion;
use crate::text;

#[derive(Debug)]
pub struct Body {
    /// As [`super::Doc::hash`], for the text that was read.
    pub hash: u64,
    /// The text without its frontmatter.
    pub text: String,
    /// The number in the file of that text's first line.
    pub first_line: usize,
    /// In order, and covering `text` without gaps.
    pub sections: Vec<Section>,
}

impl Body {
    /// Reads a doc from disk, without using any cache.
    pub fn read(file: &Path) -> Result<Self> {
        // The path had no symlink in it when the doc was admitted to the catalog. A link that has
        // appeared since may lead to a private file.
        let resolved = file
            .canonicalize()
            .with_context(|| format!("cannot read {}", file.display()))?;
        ensure!(
            resolved == file,
            "cannot read {}: it has become a link",
            file.display()
        );
        let whole = text::read(file, text::MAX_FILE)?;
        let body = frontmatter::split(&whole).1;
        Ok(Self {
            hash: text::hash(&whole),
            text: body.to_owned(),
            first_line: whole[..whole.len() - body.len()].matches('\n').count() + 1,
            sections: sections::cut(body, Format::of(file)),
        })
    }

    /// The version of each section that has any text, as the ledger records it.
    pub fn versions(&self) -> Vec<Option<SectionVersion>> {
        const MAX_HEADING_CHARS: usize = 80;
        let mut seen: HashMap<&str, usize> = HashMap::new();
        let mut versions = Vec::new();
        for section in &self.sections {
            // The blank lines around a section change with its neighbours.
            let text = self.text[section.range.clone()].trim();
            let repeats = seen.entry(section.heading()).or_default();
            versions.push((!text.is_empty()).then(|| SectionVersion {
                heading: text::one_line(section.heading(), MAX_HEADING_CHARS),
                repeat: *repeats,
                hash: Some(text::hash(text)),
            }));
            *repeats += 1;
        }
        versions
    }
}

pub struct Bodies(RefCell<LruCache<PathBuf, (Stamp, Arc<Body>)>>);

impl Bodies {
    pub fn new(capacity: usize) -> Self {
        // `LruCache::new` would reserve memory for the whole capacity, which the user may set very
        // high.
        let mut bodies = LruCache::unbounded();
        bodies.resize(NonZeroUsize::new(capacity).unwrap_or(NonZeroUsize::MIN));
        Self(bodies.into())
    }

    /// A doc's text as it is on disk now.
    pub fn get(&self, file: &Path) -> Result<Arc<Body>> {
        let meta = file.symlink_metadata();
        let meta = meta.with_context(|| format!("cannot read {}", file.display()))?;
        let mut bodies = self.0.borrow_mut();
        if let Some((stamp, body)) = bodies.get(file)
            && stamp.is_current(&meta)
        {
            return Ok(body.clone());
        }
        let (stamp, body) = (Stamp::of(&meta), Arc::new(Body::read(file)?));
        bodies.put(file.to_owned(), (stamp, body.clone()));
        Ok(body)
    }
}
