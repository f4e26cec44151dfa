//! Which version of Claude Code is installed. A hook asks this, so the program is not started.

use std::path::Path;

use super::home;
use crate::agent::settings;
use crate::place::Place;

pub type Version = [u32; 3];

/// The version of the `claude` on PATH, if the way it was installed shows that.
pub fn installed(place: &Place) -> Option<Version> {
    let program = place.program(home::NAME)?.canonicalize().ok()?;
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
