//! A name for a repository that is the same in all its worktrees, and stays when it is moved. What
//! the user keeps for a repository outside its checkout is filed under this name.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Place;
use crate::env::Env;
use crate::git::Checkout;
use crate::text;

/// It lies in git's own folder, which no clone or commit carries.
const NAME_FILE: &str = "ctxsup-id";
const MAX_NAME_BYTES: u64 = 256;

/// The file that has the name. A project outside git has none, and goes by its path.
pub fn file(place: &Place) -> Option<PathBuf> {
    Some(Checkout::around(&place.root)?.common_dir.join(NAME_FILE))
}

/// `None` if the repository has not been given one yet.
pub fn name(place: &Place) -> Option<String> {
    let Some(checkout) = Checkout::around(&place.root) else {
        return Some(format!(
            "{}-{:016x}",
            plain(&place.root),
            text::hash(place.root.as_os_str().as_encoded_bytes())
        ));
    };
    let written = text::read(&checkout.common_dir.join(NAME_FILE), MAX_NAME_BYTES).ok()?;
    let name = plain(Path::new(written.trim()));
    // One repository may hold several projects.
    let inside = place.root.strip_prefix(&checkout.top).ok()?.as_os_str();
    Some(if inside.is_empty() {
        name
    } else {
        format!("{name}-{:016x}", text::hash(inside.as_encoded_bytes()))
    })
}

/// The name, which is given now if there is none.
pub fn give_name(place: &Place) -> Result<String> {
    if let Some(checkout) = Checkout::around(&place.root).filter(|_| name(place).is_none()) {
        let file = checkout.common_dir.join(NAME_FILE);
        let write = || -> io::Result<()> {
            let mut draft = tempfile::NamedTempFile::new_in(&checkout.common_dir)?;
            let top = checkout.main_checkout().unwrap_or(&checkout.top);
            writeln!(draft, "{}-{}", plain(top), text::random_id(12))?;
            match draft.persist_noclobber(&file) {
                // Another process may have been first, and then its name counts.
                Err(failure) if failure.error.kind() != io::ErrorKind::AlreadyExists => {
                    Err(failure.error)
                }
                _ => Ok(()),
            }
        };
        write().with_context(|| format!("cannot write {}", file.display()))?;
    }
    name(place).with_context(|| format!("cannot read {NAME_FILE} in the repository's git folder"))
}

/// The folder of the rules that only this user has for the repository called `name`.
pub fn own_rules(env: &Env, name: &str) -> PathBuf {
    env.data.join("rules").join(name)
}

/// The last part of a path, with only what is safe in a file's name.
fn plain(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.chars()
        .filter(|c| c.is_ascii_alphanumeric() || *c == '-')
        .take(80)
        .collect()
}
