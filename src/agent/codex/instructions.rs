//! The instruction files that Codex loads by itself: at most one from each folder.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::home;
use crate::agent::instructions::{self, Collector, InstructionSpec};
use crate::agent::settings;
use crate::place::Place;

pub const SPEC: InstructionSpec = InstructionSpec {
    file_name: "AGENTS.md",
    read,
    // Codex reads its instruction files once, at the start.
    read_nested: |_, _| Vec::new(),
    loads_rule_on_touch: |_, _| false,
    imports,
};

/// What Codex reads of all project files together, unless `project_doc_max_bytes` says otherwise.
const DEFAULT_MAX_BYTES: u64 = 32 << 10;

fn read(place: &Place) -> Vec<(PathBuf, String)> {
    let home = home::folder(place);
    let mut found = Collector {
        files: Vec::new(),
        excluded: Vec::new(),
        imports,
        max_import_depth: 0,
        tilde: None,
    };
    let mut names = vec!["AGENTS.override.md", SPEC.file_name];
    for name in &names {
        if let Some((path, text)) = found.open(&home.join(name))
            && !text.trim().is_empty()
        {
            found.files.push((path, text));
            break;
        }
    }

    let project_config = settings::toml(&place.root.join(".codex/config.toml"));
    let user_config = settings::toml(&home.join("config.toml"));
    let setting = |key: &str| project_config.get(key).unwrap_or(&user_config[key]);
    names.extend(settings::strings(setting("project_doc_fallback_filenames")));
    let root = project_root(&place.cwd, setting("project_root_markers"));
    let max_bytes = setting("project_doc_max_bytes").as_u64();
    let mut room = max_bytes.unwrap_or(DEFAULT_MAX_BYTES) as usize;
    for folder in instructions::down_to(&place.cwd, Some(root)) {
        let mut candidates = names.iter().map(|name| folder.join(name));
        if room > 0
            && let Some(file) = candidates.find(|file| file.is_file())
            && let Some((path, mut text)) = found.open(&file)
        {
            text.truncate(text.floor_char_boundary(room));
            room -= text.len();
            found.files.push((path, text));
        }
    }
    found.files
}

/// The nearest folder from `cwd` upward that holds one of the configured markers, or else `cwd`.
fn project_root<'a>(cwd: &'a Path, configured: &Value) -> &'a Path {
    let markers = if configured.is_array() {
        settings::strings(configured).collect()
    } else {
        vec![".git"]
    };
    for folder in cwd.ancestors() {
        if markers.iter().any(|marker| folder.join(marker).exists()) {
            return folder;
        }
    }
    cwd
}

/// Codex has no imports.
fn imports(_text: &str) -> Vec<String> {
    Vec::new()
}
