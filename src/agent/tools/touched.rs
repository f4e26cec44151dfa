//! Collecting the files of one or more tool calls, and noticing a doc that was read whole.

use std::path::{Path, PathBuf};

use serde_json::Value;
use serde_json::value::RawValue;

use super::act::Ran;
use super::shell::{self, Access, Effect};
use crate::agent::Deed;
use crate::agent::event::{ToolCalls, TouchedFile};
use crate::text;

const MAX_FILES: usize = 256;
const MAX_DEEDS: usize = 1024;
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
    calls: ToolCalls,
}

impl<'a> Touched<'a> {
    pub fn new(cwd: Option<&'a Path>) -> Self {
        Self {
            cwd: cwd.unwrap_or(Path::new("")),
            calls: ToolCalls::default(),
        }
    }

    pub fn written(&mut self, path: Option<impl AsRef<Path>>) {
        if let Some(path) = path {
            let path = self.cwd.join(path);
            if self.calls.deeds.len() < MAX_DEEDS && path.to_str().is_some() {
                self.calls.deeds.push(Deed::Wrote(path.clone()));
            }
            self.add(path, true, None);
        }
    }

    /// `result` is what the call gave the model.
    pub fn read(&mut self, path: Option<String>, result: Option<&RawValue>) {
        if let Some(path) = path {
            self.read_from(Path::new(&path), &mut CallResult::new(result));
        }
    }

    /// Says that the calls from here on were made in `folder`.
    pub fn move_to(&mut self, folder: &'a Path) {
        self.cwd = folder;
    }

    pub fn ran(&mut self, command: Option<String>, result: Option<&RawValue>) {
        let Some(command) = command else {
            return;
        };
        let mut shown = CallResult::new(result);
        for effect in shell::effects(&command) {
            let mut file = match effect {
                Effect::File(file) => file,
                Effect::Ran(Ran { words, folder }) => {
                    let folder = folder.map(|folder| shell::join(self.cwd, &folder));
                    self.calls.deeds.push(Deed::Ran(Ran { words, folder }));
                    continue;
                }
            };
            file.path = shell::join(self.cwd, &file.path);
            if let Some(name) = file.name_if_folder
                && self.cwd.join(&file.path).is_dir()
            {
                file.path.push(name);
            }
            match file.access {
                Access::Write => self.written(Some(&file.path)),
                Access::Search if !self.cwd.join(&file.path).is_file() => {}
                Access::Read | Access::Search => self.read_from(&file.path, &mut shown),
            }
        }
    }

    pub fn finish(self) -> ToolCalls {
        self.calls
    }

    fn read_from(&mut self, path: &Path, shown: &mut CallResult) {
        let path = self.cwd.join(path);
        let hash = shown.hash_if_whole(&path);
        self.add(path, false, hash);
    }

    fn add(&mut self, path: PathBuf, is_written: bool, shown_whole: Option<u64>) {
        let files = &mut self.calls.files;
        if let Some(known) = files.iter_mut().find(|known| known.path == path) {
            known.is_written |= is_written;
            known.shown_whole = shown_whole.or(known.shown_whole);
        } else if files.len() < MAX_FILES && path.to_str().is_some() {
            files.push(TouchedFile {
                path,
                is_written,
                shown_whole,
            });
        }
    }
}

/// A call's result, which is decoded only if a doc has to be looked for in it.
struct CallResult<'a> {
    result: Option<&'a RawValue>,
    text: Option<String>,
}

impl<'a> CallResult<'a> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_keeps_its_command_and_says_which_files_it_wrote() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::create_dir(dir.path().join("db")).unwrap();
        for (command, read, written) in [
            ("cp x.sql db/", "x.sql", "db/x.sql"),
            (
                "cp -v a/x.sql y.sql db",
                "a/x.sql y.sql",
                "db/x.sql db/y.sql",
            ),
            ("cp -t db x.sql", "x.sql", "db/x.sql"),
            ("cp x.sql db/y.sql", "x.sql", "db/y.sql"),
            ("mv x.sql db", "", "x.sql db/x.sql"),
            ("sed -n 1p a; sed -i.bak s/a/b/ b", "a", "b"),
            ("sed --in-place s/a/b/ a; perl -pi -e s/a/b/ b", "", "a b"),
            ("cat a > b; echo x >> a", "", "b a"),
        ] {
            let mut touched = Touched::new(Some(dir.path()));
            touched.ran(Some(command.into()), None);
            let calls = touched.finish();
            let listed = |is_written: bool| {
                let files = calls
                    .files
                    .iter()
                    .filter(|file| file.is_written == is_written);
                let paths = files.map(|file| file.path.strip_prefix(dir.path()).unwrap());
                Vec::from_iter(paths.map(|path| path.to_str().unwrap())).join(" ")
            };
            assert_eq!([listed(false), listed(true)], [read, written], "{command}");
        }
    }
}
