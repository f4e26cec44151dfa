//! Where instructions come from: the command line, files and templates.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Result, bail};

use crate::text;

/// The limit on appended text, for one file and for all appends together.
pub const MAX_TEXT: usize = 1 << 20;

const BUILT_IN: [(&str, &str); 2] = [
    ("performance", include_str!("templates/performance.md")),
    ("security", include_str!("templates/security.md")),
];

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

    fn read(file: &Path) -> Result<Self> {
        let text = text::read(file, MAX_TEXT as u64)?;
        Ok(Self::new(
            file.components().collect::<PathBuf>().to_string_lossy(),
            text,
        ))
    }
}

/// Reads `TEXT`, `FILE` or `@FILE`, with relative paths starting at `folder`. An argument without `@` is a file if
/// one by that name exists.
///
/// # Errors
///
/// If `@FILE` is missing, or if the file is a folder, is not text or is larger than 1 MiB. The error names the file.
pub fn load(argument: &str, folder: &Path) -> io::Result<Source> {
    let is_there = |name: &str| !name.is_empty() && folder.join(name).symlink_metadata().is_ok();
    let file = match argument.strip_prefix('@') {
        // "@alice reviews every change" is a sentence.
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
    match text.contains(char::is_whitespace) {
        true => anchored && ends_like_a_document(text),
        false => {
            !text.contains("://") && (anchored || text.contains('/') || ends_like_a_document(text))
        }
    }
}

fn ends_like_a_document(name: &str) -> bool {
    let known = |(_, end): (&str, &str)| {
        ["md", "markdown", "mdc", "txt", "rst", "prompt"].contains(&&*end.to_lowercase())
    };
    !name.contains('\n') && name.rsplit_once('.').is_some_and(known)
}

/// The template `name` from the `project`'s `shared` folder or the first of the user's `own` that has it, or else the
/// built-in one. The former came with a clone, so a link there may lead only to a document in the project.
pub fn template(name: &str, project: &Path, shared: &PathBuf, own: &[PathBuf]) -> Result<Source> {
    let name = name.trim_start_matches('@');
    let mut known = BTreeSet::from(BUILT_IN.map(|(name, _)| name.to_owned()));
    for folder in [shared].into_iter().chain(own) {
        let mut files: Vec<_> = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|file| file.path())
            .collect();
        files.retain(|file| ends_like_a_document(&file.to_string_lossy()));
        files.sort();
        for file in files {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            if stem == name || file.file_name().is_some_and(|whole| whole == name) {
                let strays = |real: PathBuf| {
                    !real.starts_with(project) || !ends_like_a_document(&real.to_string_lossy())
                };
                if !own.contains(folder) && file.canonicalize().is_ok_and(strays) {
                    bail!(
                        "cannot use {}: it leads outside the project, or to no document",
                        file.display()
                    );
                }
                return Source::read(&file);
            }
            known.insert(stem.into_owned());
        }
    }
    match BUILT_IN.iter().find(|(built_in, _)| *built_in == name) {
        Some((_, text)) => Ok(Source::new(format!("template {name}"), *text)),
        None => bail!(
            "unknown template `{name}`; the known ones are {}",
            Vec::from_iter(known).join(", ")
        ),
    }
}
