//! The files that Gemini CLI is told not to read: by its ignore files, and by its policies.

use std::path::Path;

use regex::bytes::RegexBuilder;

use super::home;
use super::options::GRAMMAR;
use crate::agent::limits::{LimitSpec, Limits, settings_folders};
use crate::agent::settings::{self, strings};
use crate::place::Place;
use crate::text;

pub const SPEC: LimitSpec = LimitSpec {
    read,
    options: POLICY_OPTIONS,
    checked_endings: |_| Vec::new(),
};

const POLICY_OPTIONS: &[&str] = &["--policy", "--admin-policy"];

fn read(place: &Place, limits: &mut Limits) {
    let home = home::folder(place);
    let system = super::obstacles::system_settings(place);
    let mut layers = vec![
        limits.read_json(&home.join("settings.json")),
        limits.read_json(&system),
    ];
    let mut policies = vec![home.join("policies"), system.with_file_name("policies")];
    let folders = settings_folders(place);
    for (folder, _) in &folders {
        layers.push(limits.read_json(&folder.join(".gemini/settings.json")));
        policies.push(folder.join(".gemini/policies"));
    }

    let mut ignore_files = Vec::new();
    // Only the user's own settings can lift a ban.
    if layers[0]["context"]["fileFiltering"]["respectGeminiIgnore"] != false {
        ignore_files.push(".geminiignore");
    }
    for layer in &layers {
        ignore_files.extend(strings(
            &layer["context"]["fileFiltering"]["customIgnoreFilePaths"],
        ));
        policies.extend(strings(&layer["policyPaths"]).map(|path| place.cwd.join(path)));
    }
    for name in ignore_files {
        for (folder, base) in &folders {
            let file = folder.join(name);
            if let Ok(lines) = text::read(&file, text::MAX_FILE) {
                limits.ban_lines(base, &lines, &format!("{name} keeps it from gemini"));
            }
            limits.consulted.push(file);
        }
    }

    for argument in GRAMMAR.read(&place.env.agent_args) {
        if argument.is(POLICY_OPTIONS) {
            let paths = argument.values.iter().flat_map(|list| list.split(','));
            policies.extend(paths.map(|path| place.cwd.join(path)));
        }
    }
    for path in policies {
        let in_folder = path.read_dir().into_iter().flatten().flatten();
        for file in in_folder.map(|entry| entry.path()).chain([path.clone()]) {
            add_policy(&file, place, limits);
            limits.consulted.push(file);
        }
    }
}

fn add_policy(file: &Path, place: &Place, limits: &mut Limits) {
    let policy = settings::toml(file);
    let reason = format!("the policy {} keeps it from gemini", file.display());
    for rule in settings::one_or_many(&policy["rule"]) {
        let is_about_reading = strings(&rule["toolName"]).any(|tool| tool == "read_file");
        let pattern = rule["argsPattern"].as_str();
        // A rule for every tool and every argument is a default that other rules make exceptions to.
        let is_about_all_tools =
            pattern.is_some() && (rule["toolName"].is_null() || rule["toolName"] == "*");
        if rule["decision"] == "allow"
            || !rule["mcpName"].is_null()
            || !(is_about_reading || is_about_all_tools)
        {
            continue;
        }
        match pattern.map(|pattern| RegexBuilder::new(pattern).unicode(false).build()) {
            Some(Ok(arguments)) => limits.ban_calls(arguments, &reason),
            // With a pattern that we cannot read, there is no telling which files are meant.
            None | Some(Err(_)) => limits.ban_lines(&place.root, "*", &reason),
        }
    }
}
