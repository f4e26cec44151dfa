//! Where Codex keeps its settings, and which folders it trusts.

use std::path::PathBuf;

use serde_json::Value;

use crate::agent::settings;
use crate::place::Place;

pub const NAME: &str = "codex";
pub const HOME_VAR: &str = "CODEX_HOME";

/// The folder with the user's settings.
pub fn folder(place: &Place) -> PathBuf {
    match place.env.var(HOME_VAR) {
        Some(folder) => place.cwd.join(folder),
        None => place.env.home.join(".codex"),
    }
}

/// How far the user's `config` trusts the working directory. The nearest folder with a rule
/// decides.
pub fn trust_level<'a>(place: &Place, config: &'a Value) -> Option<&'a str> {
    place
        .cwd
        .ancestors()
        .find_map(|folder| config["projects"][folder.to_str()?]["trust_level"].as_str())
}

pub fn distrusts(place: &Place) -> bool {
    let config = settings::toml(&folder(place).join("config.toml"));
    trust_level(place, &config) == Some("untrusted")
}
