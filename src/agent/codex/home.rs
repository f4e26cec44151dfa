//! Where Codex keeps its settings, and which folders it trusts.

use std::path::PathBuf;

use serde_json::Value;

use crate::agent::settings;
use crate::paths::Paths;

pub const NAME: &str = "codex";
pub const HOME_VAR: &str = "CODEX_HOME";

/// The folder with the user's settings.
pub fn folder(paths: &Paths) -> PathBuf {
    match paths.var(HOME_VAR) {
        Some(folder) => paths.cwd.join(folder),
        None => paths.home.join(".codex"),
    }
}

/// How far the user's `config` trusts the working directory. The nearest folder with a rule
/// decides.
pub fn trust_level<'a>(paths: &Paths, config: &'a Value) -> Option<&'a str> {
    paths
        .cwd
        .ancestors()
        .find_map(|folder| config["projects"][folder.to_str()?]["trust_level"].as_str())
}

pub fn distrusts(paths: &Paths) -> bool {
    let config = settings::toml(&folder(paths).join("config.toml"));
    trust_level(paths, &config) == Some("untrusted")
}
