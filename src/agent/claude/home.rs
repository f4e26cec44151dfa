//! Where Claude Code keeps its settings, and which version of it is installed.

use std::path::{Path, PathBuf};

use crate::agent::settings;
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
pub fn distrusts(_place: &Place) -> bool {
    false
}

pub type Version = [u32; 3];

/// The version of the `claude` on PATH, if the way it was installed shows that. A hook asks this,
/// so the program is not started.
pub fn installed_version(place: &Place) -> Option<Version> {
    let program = place.program(NAME)?.canonicalize().ok()?;
    // npm puts the program at the top of its package, or one folder down.
    for folder in program.ancestors().skip(1).take(2) {
        let package = settings::json(&folder.join("package.json"));
        let name = package["name"].as_str().unwrap_or_default();
        if name.starts_with("@anthropic-ai/claude-code") {
            return parse(package["version"].as_str()?);
        }
    }
    // The native installer names the file after the version, and Homebrew its folder.
    let version_in_name = |path: &Path| parse(path.file_name()?.to_str()?);
    program.ancestors().take(2).find_map(version_in_name)
}

fn parse(text: &str) -> Option<Version> {
    let numbers: Result<Vec<u32>, _> = text.split('.').map(str::parse).collect();
    numbers.ok()?.try_into().ok()
}
