//! Codex's `-c key=value` options: reading the user's, and writing ours.

use std::ffi::OsString;

use anyhow::{Context, Result};
use serde_json::Value;

use super::home;
use super::options::{CONFIG, GRAMMAR};
use crate::agent::settings;
use crate::place::Place;

pub const INSTRUCTIONS_KEY: &str = "developer_instructions";

/// The value of a `-c` option that sets `key`.
pub fn setting(key: &str, value: &Value) -> Result<String> {
    let value =
        toml::Value::try_from(value).with_context(|| format!("cannot pass `{key}` to codex"))?;
    Ok(format!("{key}={value}"))
}

/// The keys and raw values of the user's own `-c` options.
pub fn given(args: &[OsString]) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for argument in GRAMMAR.read(args) {
        if argument.is(CONFIG)
            && let Some((key, value)) = argument.value().unwrap_or_default().split_once('=')
        {
            found.push((key.trim().to_owned(), value.trim().to_owned()));
        }
    }
    found
}

/// The user's arguments with a `-c` option for each of `ours`. Ours follow the user's last `-c`, so
/// that ours win. They cannot simply go last, because in 0.98 a `-c` after a subcommand discards
/// all those before the subcommand.
pub fn insert(args: &[OsString], ours: Vec<String>) -> Vec<OsString> {
    let arguments = GRAMMAR.read(args);
    let last_override = arguments.iter().rfind(|argument| argument.is(CONFIG));
    let (before, after) = args.split_at(last_override.map_or(0, |argument| argument.words.end));
    let mut all = before.to_vec();
    for value in ours {
        all.extend(["-c".into(), value.into()]);
    }
    all.extend_from_slice(after);
    all
}

/// The user's `developer_instructions`, which an override of ours would replace.
pub fn own_instructions(place: &Place, args: &[OsString]) -> Option<String> {
    if let Some((_, raw)) = given(args)
        .into_iter()
        .rfind(|(key, _)| key == INSTRUCTIONS_KEY)
    {
        // Codex takes a value that is not a TOML string literally.
        return Some(match raw.parse() {
            Ok(toml::Value::String(text)) => text,
            _ => raw,
        });
    }
    config_layers(place, args)
        .iter()
        .find_map(|layer| layer[INSTRUCTIONS_KEY].as_str())
        .map(str::to_owned)
}

/// The settings that Codex reads from files, the strongest first.
fn config_layers(place: &Place, args: &[OsString]) -> Vec<Value> {
    let home = home::folder(place);
    let user = settings::toml(&home.join("config.toml"));
    let mut layers = Vec::new();
    // Codex reads a project's config only once the user has trusted the project.
    if home::trust_level(place, &user) == Some("trusted") {
        for folder in place.cwd.ancestors() {
            if folder.starts_with(&place.root) {
                layers.push(settings::toml(&folder.join(".codex/config.toml")));
            }
        }
    }
    let profile = GRAMMAR.last_value(args, &["-p", "--profile"]);
    if let Some(name) = profile.as_deref().or(user["profile"].as_str()) {
        layers.push(settings::toml(&home.join(format!("{name}.config.toml"))));
        layers.push(user["profiles"][name].clone());
    }
    layers.push(user);
    layers
}
