//! Where `ctxsup install` puts the hook for Gemini CLI.

use std::path::PathBuf;

use super::home;
use crate::agent::hook_edit::json;
use crate::agent::hook_edit::spec::{InstallScope, InstallSpec};
use crate::place::Place;

pub const SPEC: InstallSpec = InstallSpec {
    settings_file,
    format: json::FORMAT,
    update_trust: None,
};

fn settings_file(scope: InstallScope, place: &Place) -> PathBuf {
    match scope {
        InstallScope::User => home::folder(place).join("settings.json"),
        InstallScope::Project => place.root.join(".gemini/settings.json"),
    }
}
