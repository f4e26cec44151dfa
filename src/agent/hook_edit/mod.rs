//! Adding our hook to a CLI's settings file and taking it out, without disturbing anything else.

pub mod change;
pub mod handlers;
pub mod json;
pub mod toml;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use self::handlers::{HookEntry, IsOurs};
use crate::place::Place;

/// What `ctxsup install` must know about a CLI's settings.
pub struct InstallSpec {
    /// The settings file that holds the CLI's hooks.
    pub settings_file: fn(InstallScope, &Place) -> PathBuf,
    pub format: SettingsSyntax,
    /// For a CLI that runs only the hooks that the user's settings record as trusted: takes the
    /// text of those settings, and returns it with the records brought in line with an edit.
    pub update_trust: Option<fn(user_settings: &str, &HookEdit) -> Result<String>>,
}

/// Whose settings are changed.
#[derive(Clone, Copy, PartialEq)]
pub enum InstallScope {
    User,
    Project,
}

/// The syntax of a settings file.
pub struct SettingsSyntax {
    /// Reads a file just to look at it. One that is missing or broken reads as null.
    pub read: fn(&Path) -> Value,
    /// Parses text that is about to be edited, where a mistake in it must be reported.
    pub parse: fn(&str) -> Result<Value>,
    /// Returns the text with the given groups in place of our hooks.
    pub edit: fn(&str, &[HookEntry], IsOurs) -> Result<String>,
}

/// What an install or uninstall does to the hooks in one settings file.
pub struct HookEdit<'a> {
    pub file: &'a Path,
    pub before: &'a Value,
    pub after: &'a Value,
    pub is_ours: IsOurs,
}
