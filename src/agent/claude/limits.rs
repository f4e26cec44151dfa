//! The files that Claude Code is told not to read, or not to load.

use std::path::Path;

use super::obstacles::{Layer, Policy};
use super::options::GRAMMAR;
use super::{home, instructions, resources};
use crate::agent::limits::{LimitSpec, Limits, settings_folders};
use crate::agent::settings::strings;
use crate::place::Place;

pub const SPEC: LimitSpec = LimitSpec {
    read,
    options: &["--settings", DISALLOWED[0], DISALLOWED[1]],
    checked_endings: resources::checked_endings,
};

const DISALLOWED: [&str; 2] = ["--disallowedTools", "--disallowed-tools"];

fn read(place: &Place, limits: &mut Limits) {
    let home = home::folder(place);
    let mut layers = Vec::new();
    limits
        .consulted
        .push(Path::new(home::MANAGED).join("managed-settings.json"));
    limits
        .consulted
        .push(Path::new(home::MANAGED).join("managed-settings.d"));
    for layer in Policy::read()
        .0
        .into_iter()
        .chain(Layer::of_flag(place, &place.env.agent_args))
    {
        limits.consulted.push(layer.origin.clone().into());
        layers.push((layer, &*place.root));
    }
    let mut files = vec![(home.join("settings.json"), &*home)];
    for (folder, base) in settings_folders(place) {
        files.push((folder.join(".claude/settings.json"), base));
        files.push((folder.join(".claude/settings.local.json"), base));
    }
    for (file, base) in files {
        layers.push((Layer::read(&file), base));
        limits.consulted.push(file);
    }

    for (layer, base) in &layers {
        add_layer(layer, base, place, limits);
    }
    for argument in GRAMMAR.read(&place.env.agent_args) {
        if argument.is(&DISALLOWED) {
            for rule in argument.values.iter().flat_map(|list| split_rules(list)) {
                add_rule(
                    rule,
                    &place.cwd,
                    "`--disallowedTools` keeps it from claude",
                    place,
                    limits,
                );
            }
        }
    }
    if instructions::choice_of_files(&home).as_deref() == Some("claude-md") {
        limits.ban_lines(
            &place.root,
            "AGENTS.md",
            "claude's `instructionFiles` option leaves it out",
        );
    }
}

fn add_layer(layer: &Layer, base: &Path, place: &Place, limits: &mut Limits) {
    let settings = &layer.settings;
    let reason = |key: &str| format!("`{key}` in {} keeps it from claude", layer.origin);
    // We cannot ask the user, so a file that needs their consent is not sent either.
    for list in ["deny", "ask"] {
        for rule in strings(&settings["permissions"][list]) {
            add_rule(
                rule,
                base,
                &reason(&format!("permissions.{list}")),
                place,
                limits,
            );
        }
    }
    for path in strings(&settings["sandbox"]["filesystem"]["denyRead"]) {
        let path = match path.strip_prefix("~/") {
            Some(rest) => place.env.home.join(rest),
            None => base.join(path),
        };
        // People deny the whole home folder to commands, and then allow the project again.
        if !place.root.starts_with(&path) {
            limits.ban_path(&path, &reason("sandbox.filesystem.denyRead"));
        }
    }
    for glob in strings(&settings["claudeMdExcludes"]) {
        limits.ban_instruction_files(glob, &reason("claudeMdExcludes"));
    }
}

/// Takes a permission rule such as `Read(./ops/**)`. `base` is where a path with one slash starts.
fn add_rule(rule: &str, base: &Path, reason: &str, place: &Place, limits: &mut Limits) {
    let pattern = match rule.trim().split_once('(') {
        Some(("Read", argument)) => argument.strip_suffix(')').unwrap_or(argument),
        None if rule.trim() == "Read" => "*",
        _ => return,
    };
    if let Some(rest) = pattern.strip_prefix("//") {
        limits.ban_path(&Path::new("/").join(rest), reason);
    } else if let Some(rest) = pattern.strip_prefix("~/") {
        limits.ban_path(&place.env.home.join(rest), reason);
    } else if let Some(rest) = pattern.strip_prefix('/') {
        // One slash is often written for an absolute path, or for the project's root.
        for start in [base, &place.root, Path::new("/")] {
            limits.ban_path(&start.join(rest), reason);
        }
    } else {
        let pattern = pattern.trim_start_matches("./");
        limits.ban_path(&place.cwd.join(pattern), reason);
        // Claude looks for the name of a file, or of one folder, at any depth.
        let line = pattern.strip_suffix("/**").unwrap_or(pattern);
        limits.ban_lines(&place.root, line, reason);
    }
}

/// A flag's rules are separated by commas or spaces, except inside parentheses.
fn split_rules(list: &str) -> impl Iterator<Item = &str> {
    let mut is_in_argument = false;
    list.split(move |c| {
        is_in_argument = c == '(' || (is_in_argument && c != ')');
        !is_in_argument && (c == ',' || c == ' ')
    })
}
