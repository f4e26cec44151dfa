//! The flags and settings that keep Gemini CLI from running our hook.

use std::ffi::OsString;
use std::path::PathBuf;

use serde_json::Value;

use super::home;
use super::options::GRAMMAR;
use crate::agent::settings;
use crate::env::Env;
use crate::place::Place;

/// The settings of a company, which override all others.
const SYSTEM_SETTINGS: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/GeminiCli/settings.json"
} else {
    "/etc/gemini-cli/settings.json"
};

pub fn system_settings(place: &Place) -> PathBuf {
    place
        .env
        .var("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        .unwrap_or(SYSTEM_SETTINGS)
        .into()
}

/// The flag or setting that keeps the CLI from running our hook, if there is one.
pub fn find(place: &Place, args: &[OsString]) -> Option<String> {
    let listed = listed_extensions(args);
    if listed.is_empty() && is_extension_disabled(place) {
        return Some("our extension is disabled: run `gemini extensions enable ctxsup`".into());
    }
    if !listed.is_empty() && !listed.iter().any(|name| name == "ctxsup") {
        return Some("the list of extensions lacks it: add `-e ctxsup`".into());
    }

    let strongest_first = [
        system_settings(place),
        place.cwd.join(".gemini/settings.json"),
        home::folder(place).join("settings.json"),
    ];
    let layers = strongest_first.map(|file| (settings::json(&file), file));
    for (key, blocks) in SWITCHES {
        let pointer = format!("/{}", key.replace('.', "/"));
        for (layer, file) in &layers {
            match layer.pointer(&pointer) {
                Some(value) if blocks(value) => {
                    return Some(format!("{key} in {}", file.display()));
                }
                Some(_) => break,
                None => {}
            }
        }
    }
    container(&place.env, args, &layers)
}

/// Says whether a setting's value keeps our hook from running.
type BlocksHook = fn(&Value) -> bool;

/// The settings that can keep our hook from running.
const SWITCHES: [(&str, BlocksHook); 4] = [
    ("hooksConfig.enabled", is_false),
    ("hooksConfig.disabled", lists_ctxsup),
    ("admin.extensions.enabled", is_false),
    ("security.allowedExtensions", lists_anything),
];

fn is_false(value: &Value) -> bool {
    value == false
}

fn lists_ctxsup(value: &Value) -> bool {
    value
        .as_array()
        .is_some_and(|names| names.contains(&"ctxsup".into()))
}

fn lists_anything(value: &Value) -> bool {
    value.as_array().is_some_and(|items| !items.is_empty())
}

/// The extensions that the command line lists. If it lists any, Gemini loads those and no others.
fn listed_extensions(args: &[OsString]) -> Vec<String> {
    let mut names = Vec::new();
    for argument in GRAMMAR.read(args) {
        if argument.is(&["-e", "--extensions"])
            && let Some(list) = argument.value()
        {
            names.extend(list.split(',').map(|name| name.trim().to_lowercase()));
        }
    }
    names
}

/// Whether `gemini extensions disable` covers the working directory. Each rule is a folder, with a
/// `!` before it to disable and a `*` after it to include its subfolders. The last match decides.
fn is_extension_disabled(place: &Place) -> bool {
    let file = home::folder(place).join("extensions/extension-enablement.json");
    let enablement = settings::json(&file);
    let mut is_disabled = false;
    for rule in settings::strings(&enablement["ctxsup"]["overrides"]) {
        let pattern = rule.trim_start_matches('!');
        let folder = PathBuf::from(pattern.trim_end_matches('*'));
        let folder = folder.canonicalize().unwrap_or(folder);
        if place.cwd == folder || (pattern.ends_with('*') && place.cwd.starts_with(&folder)) {
            is_disabled = rule.starts_with('!');
        }
    }
    is_disabled
}

/// What makes Gemini run in a container, which has neither our program nor our variables.
fn container(env: &Env, args: &[OsString], layers: &[(Value, PathBuf)]) -> Option<String> {
    let flag = GRAMMAR
        .read(args)
        .into_iter()
        .rfind(|it| it.is(&["-s", "--sandbox"]));
    let (choice, origin) = if let Some(value) = env.var("GEMINI_SANDBOX") {
        (value.trim().to_lowercase(), "GEMINI_SANDBOX".to_owned())
    } else if let Some(flag) = flag {
        (
            flag.value().unwrap_or("true").to_owned(),
            "--sandbox".to_owned(),
        )
    } else {
        let (layer, file) = layers
            .iter()
            .find(|(it, _)| !it["tools"]["sandbox"].is_null())?;
        let choice = match &layer["tools"]["sandbox"] {
            Value::String(command) => command.clone(),
            table if table["enabled"] == true => table["command"].as_str().unwrap_or("true").into(),
            other => (other == true).to_string(),
        };
        (choice, format!("tools.sandbox in {}", file.display()))
    };
    let is_container = match choice.as_str() {
        "" | "0" | "false" | "sandbox-exec" => false,
        // On macOS the default is `sandbox-exec`, which keeps the environment and the files.
        "1" | "true" => !cfg!(target_os = "macos"),
        _ => true,
    };
    is_container.then(|| format!("it runs in a container, because of {origin}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::files::write_private;

    fn write(place: &Place, name: &str, content: Value) {
        write_private(
            &home::folder(place).join(name),
            content.to_string().as_bytes(),
        )
        .unwrap();
    }

    #[test]
    fn the_last_rule_for_the_folder_says_whether_the_extension_is_disabled() {
        let (_dir, place) = Place::scratch();
        let (home, project) = (place.env.home.display(), place.cwd.display());
        for (rules, is_disabled) in [
            (json!([format!("!{home}/*")]), true),
            (json!([format!("!{home}/")]), false),
            (json!([format!("!{home}/*"), format!("{project}/*")]), false),
        ] {
            let enablement = json!({"ctxsup": {"overrides": rules}});
            write(&place, "extensions/extension-enablement.json", enablement);
            assert_eq!(find(&place, &[]).is_some(), is_disabled, "{rules}");
            assert_eq!(find(&place, &["-e".into(), "ctxsup".into()]), None);
        }
    }

    #[test]
    fn a_container_is_an_obstacle_unless_the_flag_switches_it_off() {
        let (_dir, place) = Place::scratch();
        for (sandbox, is_container) in [
            (json!("docker"), true),
            (json!({"enabled": true, "command": "podman"}), true),
            (json!({"enabled": false, "command": "podman"}), false),
            (json!("sandbox-exec"), false),
            (json!(false), false),
        ] {
            write(
                &place,
                "settings.json",
                json!({"tools": {"sandbox": sandbox}}),
            );
            assert_eq!(find(&place, &[]).is_some(), is_container, "{sandbox}");
            assert_eq!(find(&place, &["--sandbox=false".into()]), None);
        }
    }
}
