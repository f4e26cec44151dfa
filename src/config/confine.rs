//! The limits on a project's config. It comes with a clone, so it may not name a server, a command
//! or a file outside the project.

use std::path::{Component, Path};

use toml::{Table, Value};

/// The tables that only the user's config may have.
const USER_ONLY: [&str; 5] = ["selector", "agents", "notify", "worktree", "lsp"];

/// Removes what a project's config may not set, with a warning for each.
pub fn confine(table: &mut Table, warn: &mut impl FnMut(String)) {
    for key in USER_ONLY {
        if table.remove(key).is_some() {
            warn(format!(
                "`{key}` is ignored: it belongs in the user's config"
            ));
        }
    }
    for key in ["roots", "include"] {
        let Some(Value::Array(places)) = table.get_mut("docs").and_then(|docs| docs.get_mut(key))
        else {
            continue;
        };
        places.retain(|place| {
            let outside = place.as_str().is_some_and(leaves_its_folder);
            if outside {
                warn(format!(
                    "{place} in `docs.{key}` is ignored: it is outside the project"
                ));
            }
            !outside
        });
    }
}

fn leaves_its_folder(path: &str) -> bool {
    if path.starts_with("~/") {
        return true;
    }
    let mut depth = 0;
    for part in Path::new(path).components() {
        match part {
            Component::Normal(_) => depth += 1,
            Component::CurDir => {}
            Component::ParentDir if depth > 0 => depth -= 1,
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => return true,
        }
    }
    false
}
