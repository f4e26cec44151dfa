//! What the repository's installed git hooks run, so that no step is asked for which git is about
//! to run anyway.

use std::path::Path;

use anyhow::Result;

use super::typed::Typed;
use crate::env::{Env, is_executable};
use crate::git::Git;
use crate::text;

/// The commands of these hooks, such as `pre-commit`, for the checkout around `folder`.
pub fn commands(env: &Env, folder: &Path, hooks: &[&str]) -> Result<Vec<Typed>> {
    // This reads the config and starts nothing, and the safe settings would hide the hooks' folder.
    let output = Git::for_user(env, folder)?.output(&["rev-parse", "--git-path", "hooks"])?;
    let hooks_folder = folder.join(String::from_utf8_lossy(&output).trim_end());
    let mut commands = Vec::new();
    for name in hooks {
        let hook = hooks_folder.join(name);
        if !is_executable(&hook) {
            continue;
        }
        let mut script = text::read(&hook, text::MAX_FILE).unwrap_or_default();
        // Husky's own hook only starts the file of the same name in the folder above.
        if hooks_folder.ends_with(".husky/_") {
            script =
                text::read(&hooks_folder.with_file_name(name), text::MAX_FILE).unwrap_or_default();
        }
        for (sign, runs) in [
            ("pre_commit", "pre-commit run".to_owned()),
            ("prek", "pre-commit run".to_owned()),
            ("lefthook", format!("lefthook run {name}")),
            ("overcommit", "overcommit".to_owned()),
            ("hk run", "hk check fix".to_owned()),
        ] {
            if script.contains(sign) {
                commands.extend(Typed::all_in(&runs));
            }
        }
        commands.extend(Typed::all_in(&script));
    }
    Ok(commands)
}
