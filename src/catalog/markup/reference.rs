//! What a doc's links, imports and quoted paths lead to.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::format::is_document;
use crate::text;

const MAX_LINK_TEXT: usize = 120;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference {
    /// A path with `/` separators. It starts with one if it is meant from the project root.
    pub target: String,
    /// The text of the link. An import or a quoted path has none.
    pub text: String,
}

impl Reference {
    /// A link, unless it leads to a web page or within its own doc.
    pub(super) fn link(url: &str, words: &str) -> Option<Self> {
        Some(Self {
            target: local_path(url)?,
            text: text::one_line(words, MAX_LINK_TEXT),
        })
    }

    /// An import or an include, if what it names is a document.
    pub(super) fn import(path: &str) -> Option<Self> {
        let reference = Self::link(path, "")?;
        let name = reference.target.rsplit('/').next()?;
        is_document(name).then_some(reference)
    }

    /// Inline code that is the path of one document, perhaps with a line number. A command, a glob
    /// or a placeholder is not.
    pub(super) fn quoted(code: &str) -> Option<Self> {
        let is_path = code.contains('.')
            && !code.starts_with(['@', '~'])
            && !code.contains(|c: char| c.is_whitespace() || "*<>[]{}$=".contains(c));
        if !is_path {
            return None;
        }
        match code.rsplit_once(':') {
            Some((path, line)) if line.starts_with(|c: char| c.is_ascii_digit()) => {
                Self::import(path)
            }
            _ => Self::import(code),
        }
    }
}

/// The path that a link names, unless it leads to a web page or within its own doc.
fn local_path(url: &str) -> Option<String> {
    let mut path = url.split(['#', '?']).next()?.replace('\\', "/");
    // Cursor's editor writes its links as `mdc:path/from/the/root`.
    if let Some(from_root) = path.strip_prefix("mdc:") {
        path = format!("/{from_root}");
    }
    let is_remote = path.starts_with("//") || path.split('/').next()?.contains(':');
    let path = percent_decoded(&path).into_owned();
    (!is_remote && !path.is_empty() && !path.contains('\0')).then_some(path)
}

/// Decodes `%20` and the like. A URL that does not decode to UTF-8 is left as it is.
fn percent_decoded(url: &str) -> Cow<'_, str> {
    percent_decode_str(url)
        .decode_utf8()
        .unwrap_or(Cow::Borrowed(url))
}
