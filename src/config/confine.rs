//! The limits on a project's config. It comes with a clone, so it can only narrow what the user
//! allows: it names no server, command or file outside the project, and undoes nothing.

use std::path::{Component, Path};

use toml::{Table, Value};

/// The tables that only the user's config may have.
const USER_ONLY: [&str; 5] = ["selector", "agents", "notify", "worktree", "lsp"];

/// Removes what a project's config may not set over the settings `outer`, with a warning for each.
pub fn confine(table: &mut Table, outer: &Table, warn: &mut impl FnMut(String)) {
    for key in USER_ONLY {
        if table.remove(key).is_some() {
            warn(format!(
                "`{key}` is ignored: it belongs in the user's config"
            ));
        }
    }
    remove_widening(table, outer, "", warn);
    for section in ["injection", "integrations"] {
        if let (Some(Value::Table(own)), Some(Value::Table(outer))) =
            (table.get_mut(section), outer.get(section))
        {
            remove_widening(own, outer, &format!("{section}."), warn);
        }
    }
    let outer_roots = outer
        .get("docs")
        .and_then(|docs| docs.get("roots")?.as_array());
    for key in ["roots", "include"] {
        let Some(Value::Array(places)) = table.get_mut("docs").and_then(|docs| docs.get_mut(key))
        else {
            continue;
        };
        places.retain(|place| {
            let fault = match place.as_str() {
                Some(path) if leaves_its_folder(path) => "it is outside the project",
                Some(path) if outer_roots.is_some_and(|roots| !lies_in(path, roots)) => {
                    "it is outside your own `docs.roots`"
                }
                _ => return true,
            };
            warn(format!("{place} in `docs.{key}` is ignored: {fault}"));
            false
        });
    }
}

/// Removes each key that switches on what `outer` switches off, or raises a limit that it sets.
fn remove_widening(table: &mut Table, outer: &Table, section: &str, warn: &mut impl FnMut(String)) {
    table.retain(|key, value| {
        let widens = match (outer.get(key), &*value) {
            (Some(Value::Boolean(false)), Value::Boolean(true)) => true,
            (Some(Value::Integer(limit)), Value::Integer(wanted)) => wanted > limit,
            _ => false,
        };
        if widens {
            warn(format!(
                "`{section}{key}` is ignored: a project can only narrow your own setting"
            ));
        }
        !widens
    });
}

fn lies_in(path: &str, roots: &[Value]) -> bool {
    let path = Path::new(path.trim_start_matches("./"));
    let mut roots = roots.iter().filter_map(Value::as_str);
    !path.iter().any(|part| part == "..")
        && roots.any(|root| root == "." || path.starts_with(root.trim_start_matches("./")))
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
