//! Where Claude Code keeps its settings.

use std::path::PathBuf;

use crate::paths::Paths;

pub const NAME: &str = "claude";
pub const HOME_VAR: &str = "CLAUDE_CONFIG_DIR";

/// The folder with the user's settings.
pub fn folder(paths: &Paths) -> PathBuf {
    match paths.var(HOME_VAR) {
        Some(folder) => paths.cwd.join(folder),
        None => paths.home.join(".claude"),
    }
}

/// The folder of a company's settings and instructions.
pub const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

/// Claude runs no hook until the folder is trusted, so ctxsup never acts in an untrusted one.
pub fn distrusts(_paths: &Paths) -> bool {
    false
}
