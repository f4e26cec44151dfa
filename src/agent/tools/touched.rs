//! Collecting the files of one or more tool calls, and noticing a doc that was read whole.

use std::path::{Path, PathBuf};

use serde_json::Value;
use serde_json::value::RawValue;

use super::shell::{self, Access};
use crate::agent::event::{ToolCalls, TouchedFile};
use crate::text;

const MAX_FILES: usize = 256;
/// No CLI shows a model more of one file than this.
const MAX_SHOWN_BYTES: u64 = 256 << 10;
/// The extensions of the files that are compared with a call's result. Whether such a file is one
/// of the project's docs is decided later.
const PROSE: [&str; 8] = [
    "md", "mdx", "mdc", "markdown", "txt", "rst", "adoc", "asciidoc",
];

/// Each method takes its argument as the payload has it, and does nothing if that is missing.
pub struct Touched<'a> {
    /// The folder from which the calls spell their paths.
    cwd: &'a Path,
    files: Vec<TouchedFile>,
}

impl<'a> Touched<'a> {
    pub fn new(cwd: Option<&'a Path>) -> Self {
        Self {
            cwd: cwd.unwrap_or(Path::new("")),
            files: Vec::new(),
        }
    }

    pub fn written(&mut self, path: Option<impl AsRef<Path>>) {
        if let Some(path) = path {
            self.add(self.cwd.join(path), None);
        }
    }

    /// `result` is what the call gave the model.
    pub fn read(&mut self, path: Option<String>, result: Option<&RawValue>) {
        if let Some(path) = path {
            self.read_from(Path::new(&path), &mut Shown::new(result));
        }
    }

    pub fn ran(&mut self, command: Option<String>, result: Option<&RawValue>) {
        let mut shown = Shown::new(result);
        for file in shell::files(&command.unwrap_or_default()) {
            match file.access {
                Access::Write => self.written(Some(&file.path)),
                Access::Search if !self.cwd.join(&file.path).is_file() => {}
                Access::Read | Access::Search => self.read_from(&file.path, &mut shown),
            }
        }
    }

    pub fn finish(self) -> ToolCalls {
        ToolCalls {
            files: self.files,
            ..ToolCalls::default()
        }
    }

    fn read_from(&mut self, path: &Path, shown: &mut Shown) {
        let path = self.cwd.join(path);
        let hash = shown.hash_if_whole(&path);
        self.add(path, hash);
    }

    fn add(&mut self, path: PathBuf, shown_whole: Option<u64>) {
        if let Some(known) = self.files.iter_mut().find(|known| known.path == path) {
            known.shown_whole = shown_whole.or(known.shown_whole);
        } else if self.files.len() < MAX_FILES && path.to_str().is_some() {
            self.files.push(TouchedFile { path, shown_whole });
        }
    }
}

/// A call's result, which is decoded only if a doc has to be looked for in it.
struct Shown<'a> {
    result: Option<&'a RawValue>,
    text: Option<String>,
}

impl<'a> Shown<'a> {
    fn new(result: Option<&'a RawValue>) -> Self {
        Self { result, text: None }
    }

    /// The hash of a file's text, if all its lines stand in the result. The call's arguments could
    /// not show that: the call may have failed, or a pipe or the CLI may have cut its output.
    fn hash_if_whole(&mut self, file: &Path) -> Option<u64> {
        let result = self.result?.get();
        let extension = file.extension().unwrap_or_default();
        let is_prose = extension.is_empty()
            || PROSE
                .iter()
                .any(|prose| extension.eq_ignore_ascii_case(prose));
        if !is_prose || result.len() as u64 > 2 * MAX_SHOWN_BYTES {
            return None;
        }
        let whole = text::read(file, MAX_SHOWN_BYTES).ok()?;
        let mut rest = self.text.get_or_insert_with(|| text_of(result)).as_str();
        for line in whole.lines().map(str::trim) {
            rest = rest.split_once(line)?.1;
        }
        Some(text::hash(&whole))
    }
}

/// All the strings in a result, whatever its shape.
fn text_of(result: &str) -> String {
    fn collect(value: &Value, text: &mut String) {
        match value {
            Value::String(string) => text.extend([string, "\n"]),
            Value::Array(items) => items.iter().for_each(|item| collect(item, text)),
            Value::Object(fields) => fields.values().for_each(|field| collect(field, text)),
            _ => {}
        }
    }
    let mut text = String::new();
    collect(&serde_json::from_str(result).unwrap_or_default(), &mut text);
    text
}
