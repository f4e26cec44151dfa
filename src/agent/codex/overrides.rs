//! Codex's `-c key=value` options: reading the user's, and writing ours.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::Value;

use super::home;
use super::options::{CONFIG, GRAMMAR};
use crate::agent::settings;
use crate::git::Checkout;
use crate::place::Place;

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

/// All of Codex's settings for a session, the strongest first and the user's own file last. The
/// files that are looked at are added to `consulted`.
pub fn config_layers(place: &Place, consulted: &mut Vec<PathBuf>) -> Vec<Value> {
    let mut read = |file: PathBuf| {
        let layer = settings::toml(&file);
        consulted.push(file);
        layer
    };
    let (home, args) = (home::folder(place), &place.env.agent_args);
    let user = read(home.join("config.toml"));
    let mut layers = Vec::new();
    for (key, raw) in given(args).into_iter().rev() {
        // Codex takes a value that is not TOML literally.
        let parsed = toml::from_str(&format!("{key} = {raw}"));
        layers.extend(parsed.or_else(|_| toml::from_str(&format!("{key} = {raw:?}"))));
    }
    for folder in place
        .cwd
        .ancestors()
        .take_while(|it| it.starts_with(&place.root))
    {
        for folder in Checkout::counterpart(folder)
            .into_iter()
            .chain([folder.to_owned()])
        {
            if folder.join(".codex") != home {
                layers.push(read(folder.join(".codex/config.toml")));
            }
        }
    }
    let profile = GRAMMAR.last_value(args, &["-p", "--profile"]);
    if let Some(name) = profile.as_deref().or(user["profile"].as_str()) {
        layers.push(read(home.join(format!("{name}.config.toml"))));
        layers.push(user["profiles"][name].clone());
    }
    layers.push(user);
    layers
}
