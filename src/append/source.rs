//! Where instructions come from: the command line and files.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::text;

/// The limit on appended text, for one file and for all appends together.
pub const MAX_TEXT: usize = 1 << 20;

/// Instructions in Markdown or plain text, and where they came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// A file's path, or a label such as `command line`.
    pub origin: String,
    pub text: String,
}

/// One sentence of a [`Source`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Quote {
    pub origin: String,
    /// The line on which it starts, counted from 1.
    pub line: usize,
    pub text: String,
}

impl Source {
    /// The origin of text that was given as an argument.
    pub(crate) const INLINE: &str = "command line";

    pub fn new(origin: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            origin: origin.into(),
            text: text.into(),
        }
    }

    pub(super) fn read(file: &Path) -> Result<Self> {
        let text = text::read(file, MAX_TEXT as u64)?;
        Ok(Self::new(
            file.components().collect::<PathBuf>().to_string_lossy(),
            text,
        ))
    }
}

/// Reads `TEXT`, `FILE` or `@FILE`, with relative paths starting at `folder`. An argument without
/// `@` is a file if one by that name exists.
///
/// # Errors
///
/// If `@FILE` is missing, or if the file is a folder, is not text or is larger than 1 MiB. The
/// error names the file.
pub fn load(argument: &str, folder: &Path) -> io::Result<Source> {
    let is_there = |name: &str| !name.is_empty() && folder.join(name).symlink_metadata().is_ok();
    let file = match argument.strip_prefix('@') {
        // Text after `@` need not be a file name: "@alice reviews every change" is a sentence.
        Some(name)
            if is_there(name)
                || !name.contains(char::is_whitespace)
                || ends_like_a_document(name) =>
        {
            name
        }
        _ if is_there(argument) => argument,
        _ => return Ok(Source::new(Source::INLINE, argument)),
    };
    Source::read(&folder.join(file)).map_err(|error| {
        let kind = error
            .downcast_ref::<io::Error>()
            .map_or(io::ErrorKind::InvalidData, io::Error::kind);
        io::Error::new(kind, format!("{error:#}"))
    })
}

/// Whether text was more likely meant as the name of a file.
pub fn looks_like_a_path(text: &str) -> bool {
    let anchored = ["/", "./", "../", "~/"]
        .iter()
        .any(|start| text.starts_with(start));
    if text.contains(char::is_whitespace) {
        anchored && ends_like_a_document(text)
    } else {
        !text.contains("://") && (anchored || text.contains('/') || ends_like_a_document(text))
    }
}

pub fn ends_like_a_document(name: &str) -> bool {
    const EXTENSIONS: [&str; 6] = ["md", "markdown", "mdc", "txt", "rst", "prompt"];
    let Some((_, extension)) = name.rsplit_once('.') else {
        return false;
    };
    !name.contains('\n') && EXTENSIONS.contains(&extension.to_lowercase().as_str())
}
