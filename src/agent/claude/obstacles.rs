//! The flags, settings and policies that keep Claude Code from running our hook.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::home;
use super::options::GRAMMAR;
use crate::agent::settings;
use crate::place::Place;
use crate::process;

/// Where a company's device management puts Claude's policy on macOS.
const MANAGED_PLIST: &str = "/Library/Managed Preferences/com.anthropic.claudecode.plist";
const PLIST_TIMEOUT: Duration = Duration::from_secs(2);

/// One source of settings, with its name for a message.
pub struct Layer {
    pub settings: Value,
    pub origin: String,
}

impl Layer {
    /// The settings on the command line. The flag takes either JSON or the name of a file.
    pub fn of_flag(place: &Place, args: &[OsString]) -> Option<Self> {
        let value = GRAMMAR.last_value(args, &["--settings"])?;
        Some(match serde_json::from_str(&value) {
            Ok(settings) => Self {
                settings,
                origin: "--settings".into(),
            },
            Err(_) => Self::read(&place.cwd.join(value)),
        })
    }

    pub fn read(file: &Path) -> Self {
        Self {
            settings: settings::json(file),
            origin: file.display().to_string(),
        }
    }

    fn read_plist(file: &str) -> Option<Self> {
        if !Path::new(file).exists() {
            return None;
        }
        let mut plutil = Command::new("/usr/bin/plutil");
        plutil.args(["-convert", "json", "-o", "-", file]);
        let output = process::output_by(&mut plutil, b"", Instant::now() + PLIST_TIMEOUT).ok()?;
        Some(Self {
            settings: serde_json::from_slice(&output.stdout).ok()?,
            origin: file.to_owned(),
        })
    }
}

/// The key and its origin, if the strongest layer that has it sets it to true.
fn switched_on(strongest_first: &[Layer], key: &str) -> Option<String> {
    for layer in strongest_first {
        if let Some(is_on) = layer.settings[key].as_bool() {
            return is_on.then(|| format!("{key} in {}", layer.origin));
        }
    }
    None
}

/// A company's managed settings, the strongest first.
pub struct Policy(pub Vec<Layer>);

impl Policy {
    pub fn read() -> Self {
        Self::read_from(Path::new(home::MANAGED))
    }

    fn read_from(folder: &Path) -> Self {
        let mut drop_ins: Vec<PathBuf> = Vec::new();
        if let Ok(entries) = folder.join("managed-settings.d").read_dir() {
            drop_ins.extend(entries.flatten().map(|entry| entry.path()));
        }
        drop_ins.retain(|file| file.extension().is_some_and(|end| end == "json"));
        drop_ins.sort();
        let mut layers = Vec::from_iter(Layer::read_plist(MANAGED_PLIST));
        layers.extend(drop_ins.iter().rev().map(|file| Layer::read(file)));
        layers.push(Layer::read(&folder.join("managed-settings.json")));
        Self(layers)
    }

    /// The setting under which Claude refuses to start with `--plugin-dir`, if it is on.
    pub fn ban_on_plugins(&self) -> Option<String> {
        switched_on(&self.0, "disableSideloadFlags")
    }
}

/// The flag or setting that keeps the CLI from running our hook, if there is one.
pub fn find(policy: Policy, place: &Place, args: &[OsString]) -> Option<String> {
    for argument in GRAMMAR.read(args) {
        if argument.is(&["--bare", "--safe-mode"]) {
            return argument.name;
        }
    }
    let by_policy = switched_on(&policy.0, "allowManagedHooksOnly").or(policy.ban_on_plugins());
    if by_policy.is_some() {
        return by_policy;
    }

    let mut strongest_first = policy.0;
    strongest_first.extend(Layer::of_flag(place, args));
    strongest_first.extend([
        Layer::read(&place.cwd.join(".claude/settings.local.json")),
        Layer::read(&place.cwd.join(".claude/settings.json")),
        Layer::read(&home::folder(place).join("settings.json")),
    ]);
    switched_on(&strongest_first, "disableAllHooks")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::write_private;

    #[test]
    fn the_last_drop_in_that_has_a_setting_decides() {
        for key in [
            "allowManagedHooksOnly",
            "disableSideloadFlags",
            "disableAllHooks",
        ] {
            let (_dir, place) = Place::scratch();
            let folder = place.env.home.join("managed");
            let after_setting = |file: &str, is_on: bool| {
                let text = format!("{{\"{key}\": {is_on}}}");
                write_private(&folder.join(file), text.as_bytes()).unwrap();
                find(Policy::read_from(&folder), &place, &[])
            };
            assert!(after_setting("managed-settings.json", true).is_some());
            assert_eq!(after_setting("managed-settings.d/10-a.json", false), None);
            assert_eq!(after_setting("managed-settings.d/15-a.txt", true), None);
            let cause = after_setting("managed-settings.d/20-b.json", true).unwrap();
            assert!(cause.starts_with(key) && cause.ends_with("20-b.json"));
        }
    }
}
