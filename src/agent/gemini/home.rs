//! Where Gemini CLI keeps its settings, and which folders it trusts.

use std::path::{Path, PathBuf};

use crate::agent::settings;
use crate::place::Place;

pub const NAME: &str = "gemini";
pub const HOME_VAR: &str = "GEMINI_CLI_HOME";

/// The folder with the user's settings.
pub fn folder(place: &Place) -> PathBuf {
    match place.env.var(HOME_VAR) {
        Some(folder) => place.cwd.join(folder).join(".gemini"),
        None => place.env.home.join(".gemini"),
    }
}

/// Whether the working directory is marked untrusted. As in Gemini, the rule for the nearest folder
/// decides.
pub fn distrusts(place: &Place) -> bool {
    if place.env.var("GEMINI_CLI_TRUST_WORKSPACE") == Some("true") {
        return false;
    }
    let file = match place.env.var("GEMINI_CLI_TRUSTED_FOLDERS_PATH") {
        Some(file) => PathBuf::from(file),
        None => folder(place).join("trustedFolders.json"),
    };
    let rules = settings::json(&file);
    let rules = rules.as_object().into_iter().flatten();
    let nearest = rules
        .filter(|(named, level)| covers(named, level.as_str(), &place.cwd))
        .max_by_key(|(named, _)| named.len());
    nearest.is_some_and(|(_, level)| level == "DO_NOT_TRUST")
}

/// Whether the trust rule for the folder `named` applies in `cwd`.
fn covers(named: &str, level: Option<&str>, cwd: &Path) -> bool {
    let named = Path::new(named)
        .canonicalize()
        .unwrap_or_else(|_| named.into());
    match named.parent() {
        Some(parent) if level == Some("TRUST_PARENT") => cwd.starts_with(parent),
        _ => cwd.starts_with(&named),
    }
}
