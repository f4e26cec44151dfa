//! Where `ctxsup install` puts the hook for Claude Code.

use std::path::PathBuf;

use super::home;
use crate::agent::hook_edit::json;
use crate::agent::hook_edit::spec::{InstallSpec, Scope};
use crate::paths::Paths;

pub const SPEC: InstallSpec = InstallSpec {
    settings_file,
    format: json::FORMAT,
    update_trust: None,
};

fn settings_file(scope: Scope, paths: &Paths) -> PathBuf {
    match scope {
        Scope::User => home::folder(paths).join("settings.json"),
        Scope::Project => paths.project.join(".claude/settings.json"),
    }
}
