//! What a CLI's own settings keep from its model. Whatever they forbid, we must not send either.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::bytes::Regex;
use serde_json::Value;

use super::settings;
use crate::git::Checkout;
use crate::place::Place;

pub struct LimitSpec {
    /// Reads the settings that forbid files, those in `place.env.agent_args` included.
    pub read: fn(&Place, &mut Limits),
    /// The options that `read` looks at.
    pub options: &'static [&'static str],
    /// The endings, such as `.py`, of the files whose errors the CLI reports by itself.
    pub checked_endings: fn(&Place) -> Vec<String>,
}

#[derive(Default)]
pub struct Limits {
    bans: Vec<Ban>,
    /// The files and folders that were read to work this out, including those that are missing.
    pub consulted: Vec<PathBuf>,
}

struct Ban {
    files: Files,
    /// Completes "It is left out because …".
    reason: String,
}

enum Files {
    Patterns(Gitignore),
    /// The instruction files and rule files whose absolute path matches.
    Instructions(globset::GlobMatcher),
    /// Those for which the arguments of a call to read them, as JSON, match.
    Calls(Regex),
}

impl Limits {
    /// Why the model must not be told of `file`, which is a real and absolute path.
    pub fn reason_against(&self, file: &Path) -> Option<&str> {
        let ban = self.bans.iter().find(|ban| ban.files.contain(file))?;
        Some(&ban.reason)
    }

    /// Reads a settings file, and notes that the result depends on it.
    pub(super) fn read_json(&mut self, file: &Path) -> Value {
        self.consulted.push(file.to_owned());
        settings::json(file)
    }

    /// Forbids what the lines of a .gitignore in `folder` would ignore.
    pub(super) fn ban_lines(&mut self, folder: &Path, lines: &str, reason: &str) {
        let mut builder = GitignoreBuilder::new(folder);
        for line in lines.lines() {
            if let Err(error) = builder.add_line(None, line) {
                log::warn!("{reason}, but: {error}");
            }
        }
        match builder.build() {
            Ok(patterns) => self.bans.push(Ban {
                files: Files::Patterns(patterns),
                reason: reason.to_owned(),
            }),
            Err(_) => self.ban_lines(folder, "*", reason),
        }
    }

    /// Forbids an absolute path or glob, and all below it. Docs are known by their real paths, so
    /// the links in its plain start are resolved.
    pub(super) fn ban_path(&mut self, glob: &Path, reason: &str) {
        for plain in glob.ancestors().filter(|it| it.is_absolute()) {
            if let (Ok(real), Ok(rest)) = (plain.canonicalize(), glob.strip_prefix(plain)) {
                let (folder, rest) = match (real.parent(), real.file_name()) {
                    (Some(above), Some(name)) if rest.as_os_str().is_empty() => {
                        (above, globset::escape(&name.to_string_lossy()))
                    }
                    _ => (&*real, rest.to_string_lossy().into_owned()),
                };
                return self.ban_lines(folder, &format!("/{rest}"), reason);
            }
        }
    }

    /// Forbids loading the matching instruction files and rule files. Other docs are not meant.
    pub(super) fn ban_instruction_files(&mut self, glob: &str, reason: &str) {
        if let Ok(glob) = globset::Glob::new(glob) {
            self.bans.push(Ban {
                files: Files::Instructions(glob.compile_matcher()),
                reason: reason.to_owned(),
            });
        }
    }

    pub(super) fn ban_calls(&mut self, arguments: Regex, reason: &str) {
        self.bans.push(Ban {
            files: Files::Calls(arguments),
            reason: reason.to_owned(),
        });
    }
}

impl Files {
    fn contain(&self, file: &Path) -> bool {
        match self {
            Self::Patterns(patterns) => file.strip_prefix(patterns.path()).is_ok_and(|inside| {
                patterns
                    .matched_path_or_any_parents(inside, false)
                    .is_ignore()
            }),
            Self::Instructions(glob) => {
                let is_named_so = [
                    "AGENTS.md",
                    "AGENTS.override.md",
                    "CLAUDE.md",
                    "CLAUDE.local.md",
                    "GEMINI.md",
                ]
                .iter()
                .any(|name| file.ends_with(name));
                let is_rule_file = file.ancestors().any(|folder| folder.ends_with("rules"));
                (is_named_so || is_rule_file) && glob.is_match(file)
            }
            Self::Calls(arguments) => {
                // The model may spell the path from any folder above the file.
                let mut spellings = file
                    .ancestors()
                    .filter_map(|above| file.strip_prefix(above).ok())
                    .chain([file]);
                spellings.any(|path| {
                    let call = serde_json::json!({"file_path": path.to_string_lossy()});
                    arguments.is_match(call.to_string().as_bytes())
                })
            }
        }
    }
}

/// Each folder whose settings count for a session, with the folder that their patterns start from.
/// A worktree lacks the settings that are not committed, so the main checkout's count there too.
pub(super) fn settings_folders(place: &Place) -> Vec<(PathBuf, &Path)> {
    let mut folders = Vec::new();
    for folder in [&place.cwd, &place.root] {
        folders.push((folder.clone(), folder.as_path()));
        folders.extend(Checkout::counterpart(folder).map(|main| (main, folder.as_path())));
        if place.cwd == place.root {
            break;
        }
    }
    folders
}
