//! The files that Codex is told not to read: by a permission profile, or by a company's policy.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{options, overrides};
use crate::agent::limits::{LimitSpec, Limits};
use crate::agent::settings::{self, strings};
use crate::place::Place;

pub const SPEC: LimitSpec = LimitSpec {
    read,
    options: &[options::CONFIG[0], options::CONFIG[1], "-p", "--profile"],
    checked_endings: |_| Vec::new(),
};

const REQUIREMENTS: &str = "/etc/codex/requirements.toml";
/// A profile may extend another. The bound guards against a loop.
const MAX_PROFILES: usize = 8;

fn read(place: &Place, limits: &mut Limits) {
    limits.consulted.push(REQUIREMENTS.into());
    let requirements = settings::toml(Path::new(REQUIREMENTS));
    for path in strings(&requirements["permissions"]["filesystem"]["deny_read"]) {
        limits.ban_path(
            &locate(path, place),
            &format!("{REQUIREMENTS} keeps it from codex"),
        );
    }

    let layers = overrides::config_layers(place, &mut limits.consulted);
    if layers
        .iter()
        .find_map(|layer| layer["project_doc_max_bytes"].as_u64())
        == Some(0)
    {
        limits.ban_instruction_files("**/*", "`project_doc_max_bytes = 0` keeps it from codex");
    }
    // Every layer's choice counts, so that a clone cannot lift the user's.
    let chosen = layers
        .iter()
        .filter_map(|layer| layer["default_permissions"].as_str());
    let mut profiles: Vec<&str> = chosen.collect();
    for _ in 0..MAX_PROFILES {
        let Some(name) = profiles.pop() else { break };
        let reason = format!("the permission profile `{name}` keeps it from codex");
        for profile in layers.iter().map(|layer| &layer["permissions"][name]) {
            profiles.extend(profile["extends"].as_str());
            for (path, access) in profile["filesystem"].as_object().into_iter().flatten() {
                add_entry(&locate(path, place), access, &reason, place, limits);
            }
        }
    }
}

/// `access` is a word, or a table of the paths below `path`.
fn add_entry(path: &Path, access: &Value, reason: &str, place: &Place, limits: &mut Limits) {
    // A folder around the project is denied only to be opened again for the workspace.
    if (access == "none" || access == "deny") && !place.root.starts_with(path) {
        limits.ban_path(path, reason);
    }
    for (inside, access) in access.as_object().into_iter().flatten() {
        add_entry(&path.join(inside), access, reason, place, limits);
    }
}

fn locate(path: &str, place: &Place) -> PathBuf {
    match (path, path.strip_prefix("~/")) {
        (":project_roots" | ":workspace_roots" | ":cwd", _) => place.cwd.clone(),
        (_, Some(rest)) => place.env.home.join(rest),
        _ => place.cwd.join(path),
    }
}
