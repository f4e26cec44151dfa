//! Where Claude Code keeps its settings.

use std::path::PathBuf;

use crate::place::Place;

pub const NAME: &str = "claude";
pub const HOME_VAR: &str = "CLAUDE_CONFIG_DIR";

/// The folder with the user's settings.
pub fn folder(place: &Place) -> PathBuf {
    match place.env.var(HOME_VAR) {
        Some(folder) => place.cwd.join(folder),
        None => place.env.home.join(".claude"),
    }
}

/// The folder of a company's settings and instructions.
pub const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

/// Claude runs no hook until the folder is trusted, so ctxsup never acts in an untrusted one.
pub fn distrusts(_paths: &Place) -> bool {
    false
}
