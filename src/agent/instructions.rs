//! Collecting the instruction files that a CLI loads by itself, with the files that they import.

use std::collections::HashSet;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Parser};

use crate::place::Place;
use crate::text;

/// Instruction files, each with its real path and its text.
pub type Files = Vec<(PathBuf, String)>;

/// Which instruction files a CLI loads.
pub struct InstructionSpec {
    /// The file in which users keep a project's standing instructions.
    pub file_name: &'static str,
    /// The files that the CLI loads when it starts in `place.cwd`.
    pub read: fn(&Place) -> Files,
    /// The files that it adds when the agent first touches a file in a folder below `place.cwd`.
    pub read_nested: fn(&Place, &Path) -> Files,
    /// Whether it loads a rule, given by its real path, when the agent touches a matching file.
    pub loads_rule_on_touch: fn(&Place, &Path) -> bool,
    /// The targets of the imports in a file's text.
    pub imports: fn(&str) -> Vec<String>,
}

/// Says whether a file, given by its real path, may be imported.
pub(super) type MayImport<'a> = &'a dyn Fn(&Path) -> bool;

/// The files found so far, and the CLI's rules for following imports.
pub(super) struct Collector<'a> {
    pub files: Files,
    /// Files that match one of these are skipped.
    pub excluded: Vec<globset::GlobMatcher>,
    pub imports: fn(&str) -> Vec<String>,
    /// The length of the longest chain of imports that the CLI follows.
    pub max_import_depth: usize,
    /// What `~/` stands for in an import, if the CLI expands it.
    pub tilde: Option<&'a Path>,
}

impl Collector<'_> {
    /// The real path and text of a file that has not been seen yet.
    pub fn open(&self, file: &Path) -> Option<(PathBuf, String)> {
        // Most candidates do not exist, and one `stat` is cheaper than resolving each part of the
        // path.
        fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
        let path = file.canonicalize().ok()?;
        let excluded = self
            .excluded
            .iter()
            .any(|glob| glob.is_match(file) || glob.is_match(&path));
        if excluded || self.files.iter().any(|(seen, _)| *seen == path) {
            return None;
        }
        let text = text::read(&path, text::MAX_FILE)
            .inspect_err(|error| log::warn!("{error:#}"))
            .ok()?;
        Some((path, text))
    }

    /// Adds a file and what it imports. Returns whether the file was added.
    pub fn add(&mut self, file: &Path, may_import: MayImport) -> bool {
        let Some((path, text)) = self.open(file) else {
            return false;
        };
        self.keep(path, text, may_import, 0);
        true
    }

    /// Adds a file that has been read, and what it imports. `depth` imports have led to it.
    pub fn keep(&mut self, path: PathBuf, text: String, may_import: MayImport, depth: usize) {
        let targets = if depth < self.max_import_depth {
            (self.imports)(&text)
        } else {
            Vec::new()
        };
        let folder = path.parent().unwrap_or(&path).to_owned();
        self.files.push((path, text));
        for target in targets {
            let file = match (target.strip_prefix("~/"), self.tilde) {
                (Some(rest), Some(home)) => home.join(rest),
                _ => folder.join(&target),
            };
            if let Some((path, text)) = self.open(&file)
                && may_import(&path)
            {
                self.keep(path, text, may_import, depth + 1);
            }
        }
    }
}

/// The words in Markdown `text` that follow an `@`, which is how Claude and Gemini write an import.
/// The `@` must open the text or follow a character that `may_precede` accepts. It must not lie in
/// an element that `hides_imports` accepts, given the element and its source text.
pub(super) fn words_after_at_signs(
    text: &str,
    may_precede: fn(char) -> bool,
    hides_imports: fn(&Event, &str) -> bool,
) -> Vec<&str> {
    let mut signs: Vec<usize> = memchr::memchr_iter(b'@', text.as_bytes()).collect();
    signs.retain(|&at| text[..at].chars().next_back().is_none_or(may_precede));
    if signs.is_empty() {
        return Vec::new();
    }
    let mut hidden: Vec<Range<usize>> = Vec::new();
    for (event, range) in Parser::new(text).into_offset_iter() {
        if hides_imports(&event, &text[range.clone()]) {
            hidden.push(range);
        }
    }
    let mut words = Vec::new();
    let mut seen = HashSet::new();
    for (position, &at) in signs.iter().enumerate() {
        let next_hidden = hidden.get(hidden.partition_point(|range| range.end <= at));
        if next_hidden.is_none_or(|range| range.start > at) {
            // A word ends at the next import at the latest. Otherwise a long line of them would be
            // read again from each one on, in time and memory that grow with its square.
            let end = signs.get(position + 1).copied().unwrap_or(text.len());
            let word = first_word(&text[at + 1..end]);
            if seen.insert(word) {
                words.push(word);
            }
        }
    }
    words
}

/// The text up to the first white space. A space after a backslash does not end the word.
fn first_word(text: &str) -> &str {
    for (at, c) in text.char_indices() {
        let is_escaped = c == ' ' && text[..at].ends_with('\\');
        if c.is_whitespace() && !is_escaped {
            return &text[..at];
        }
    }
    text
}

/// The folders from `top` (or the file system's root) down to `folder`.
pub(super) fn down_to<'a>(folder: &'a Path, top: Option<&Path>) -> Vec<&'a Path> {
    let mut folders: Vec<_> = folder
        .ancestors()
        .take_while(|up| top.is_none_or(|top| up.starts_with(top)))
        .collect();
    folders.reverse();
    folders
}
