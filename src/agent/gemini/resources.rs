//! Where Gemini CLI finds agents, commands and skills, those of extensions included.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::home;
use crate::agent::folders::{self, Origin, Places, ResourceKind, ResourceSpec, SwitchTarget};
use crate::agent::settings::strings;
use crate::place::Place;

pub const SPEC: ResourceSpec = ResourceSpec {
    places,
    command_extension: "toml",
    flat_kinds: &[ResourceKind::Agent],
    nests_skills: false,
    skill_policy: None,
    model_runs_commands: false,
    invocation,
    template_folders: None,
};

const KINDS: [ResourceKind; 3] = [
    ResourceKind::Agent,
    ResourceKind::Command,
    ResourceKind::Skill,
];

fn invocation(kind: ResourceKind, name: &str, _filed_as: &str) -> String {
    match kind {
        ResourceKind::Command => format!("/{name}"),
        ResourceKind::Agent => format!("@{name}"),
        ResourceKind::Skill | ResourceKind::OutputStyle => name.to_owned(),
    }
}

fn places(place: &Place) -> Places {
    let mut places = Places::default();
    let home = home::folder(place);
    let mut layers = vec![places.read_json(home.join("settings.json"))];
    // Gemini takes the working directory for the workspace, and does not look above it.
    if folders::project_folders(place).contains(&place.cwd.as_path()) {
        let workspace = place.cwd.join(".gemini");
        add_settings_folder(&mut places, &workspace, Origin::Project);
        layers.push(places.read_json(workspace.join("settings.json")));
    }
    add_settings_folder(&mut places, &home, Origin::User);
    add_extensions(&mut places, &home.join("extensions"), &place.cwd);
    add_switches(&mut places, &layers);
    places
}

/// Adds a `.gemini` folder, and the `.agents` folder beside it.
fn add_settings_folder(places: &mut Places, folder: &Path, origin: Origin) {
    let shared = folder.with_file_name(".agents");
    places.add(&shared, &[ResourceKind::Skill], origin);
    places.add(folder, &KINDS, origin);
}

/// A later layer of settings overrides an earlier one, but their lists of skills add up.
fn add_switches(places: &mut Places, layers: &[Value]) {
    for settings in layers {
        for name in strings(&settings["skills"]["disabled"]) {
            places.switch(ResourceKind::Skill, SwitchTarget::Name(name.into()), false);
        }
        for (name, agent) in settings["agents"]["overrides"]
            .as_object()
            .into_iter()
            .flatten()
        {
            if let Some(is_on) = agent["enabled"].as_bool() {
                places.switch(ResourceKind::Agent, SwitchTarget::Name(name.clone()), is_on);
            }
        }
    }
    for (kind, key) in [
        (ResourceKind::Skill, "/skills/enabled"),
        (ResourceKind::Agent, "/experimental/enableAgents"),
    ] {
        let last_set = layers
            .iter()
            .rev()
            .find_map(|it| it.pointer(key)?.as_bool());
        if last_set == Some(false) {
            places.switch(kind, SwitchTarget::All, false);
        }
    }
}

fn add_extensions(places: &mut Places, folder: &Path, cwd: &Path) {
    places.consulted.push(folder.to_owned());
    let enablement = places.read_json(folder.join("extension-enablement.json"));
    let entries = folder.read_dir().into_iter().flatten();
    let mut roots: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    roots.sort();
    for mut root in roots {
        let install = places.read_json(root.join(".gemini-extension-install.json"));
        if install["type"] == "link"
            && let Some(source) = install["source"].as_str()
        {
            root = source.into();
        }
        let manifest = places.read_json(root.join("gemini-extension.json"));
        if let Some(name) = manifest["name"].as_str()
            && is_enabled(&enablement[name]["overrides"], cwd)
        {
            places.add(&root, &KINDS, Origin::User);
        }
    }
}

/// Whether an extension's rules leave it on in `cwd`. A rule is `/a/` for one folder or `/a/*` for
/// everything below it, and a leading `!` switches the extension off. The last matching rule wins.
fn is_enabled(rules: &Value, cwd: &Path) -> bool {
    let mut enabled = true;
    for rule in strings(rules) {
        let folder = rule.trim_start_matches('!');
        let matches = match folder.strip_suffix('*') {
            Some(parent) => cwd.starts_with(parent),
            None => cwd == Path::new(folder),
        };
        if matches {
            enabled = !rule.starts_with('!');
        }
    }
    enabled
}
