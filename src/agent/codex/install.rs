//! Where `ctxsup install` puts the hook for Codex, and the records in the user's config without
//! which Codex would not run it.

use std::path::PathBuf;

use anyhow::Result;
use toml_edit::{DocumentMut, TableLike};

use super::{home, trust};
use crate::agent::hook_edit::handlers::{self, Handler};
use crate::agent::hook_edit::toml;
use crate::agent::hook_edit::{HookEdit, InstallScope, InstallSpec};
use crate::place::Place;

pub const SPEC: InstallSpec = InstallSpec {
    settings_file,
    format: toml::FORMAT,
    update_trust: Some(update_trust),
};

fn settings_file(scope: InstallScope, place: &Place) -> PathBuf {
    if scope == InstallScope::Project {
        return place.root.join(".codex/config.toml");
    }
    let mut folder = home::folder(place);
    if place.env.var(home::HOME_VAR).is_some() {
        // Codex 0.177 keys its trust on this path, and resolves symlinks in it only if it came from
        // the variable.
        folder = folder.canonicalize().unwrap_or(folder);
    }
    folder.join("config.toml")
}

fn update_trust(user_settings: &str, edit: &HookEdit) -> Result<String> {
    let before = toml::parse(user_settings)?;
    let mut document: DocumentMut = user_settings.parse()?;
    let hooks = toml::child(document.as_table_mut(), "hooks")?;
    let records = toml::child(hooks, "state")?;
    update_records(records, edit)?;
    if records.is_empty() {
        hooks.remove("state");
    }
    let after = toml::print(&document, user_settings);
    // If the records were already right, the file keeps its exact bytes.
    if toml::parse(&after)? == before {
        return Ok(user_settings.to_owned());
    }
    Ok(after)
}

fn update_records(records: &mut dyn TableLike, edit: &HookEdit) -> Result<()> {
    let key = |handler: &Handler| {
        trust::key(edit.file, handler.event, handler.group_index, handler.index)
    };
    let (old_ours, old_theirs) = handlers::partition(edit.before, edit.is_ours);
    let (new_ours, new_theirs) = handlers::partition(edit.after, edit.is_ours);
    if edit.before != edit.after {
        for handler in &old_ours {
            records.remove(&key(handler));
        }
    }

    // A key holds a position, and the user's own hooks move up when ours is taken out from before
    // them. All their records are removed first, so that none overwrites another.
    let mut moved = Vec::new();
    for (old, new) in old_theirs.iter().zip(&new_theirs) {
        if key(old) != key(new)
            && let Some(record) = records.remove(&key(old))
        {
            moved.push((key(new), record));
        }
    }
    for (new_key, record) in moved {
        records.insert(&new_key, record);
    }

    for handler in &new_ours {
        let hash = trust::trusted_hash(handler.event, handler.group);
        toml::child(records, &key(handler))?.insert("trusted_hash", toml_edit::value(hash));
    }
    Ok(())
}
