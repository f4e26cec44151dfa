//! Where Claude Code finds agents, commands, skills and output styles, those of plugins included.

use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use super::home;
use crate::agent::folders::{
    self, Folder, Origin, Places, ResourceKind, ResourceSpec, SwitchTarget, TemplateFolders,
};
use crate::agent::settings;
use crate::git::Checkout;
use crate::place::Place;

pub const SPEC: ResourceSpec = ResourceSpec {
    places,
    command_extension: "md",
    flat_kinds: &[],
    nests_skills: false,
    skill_policy: None,
    model_runs_commands: true,
    invocation,
    template_folders: Some(template_folders),
};

fn invocation(kind: ResourceKind, name: &str, filed_as: &str) -> String {
    match kind {
        ResourceKind::Command => format!("/{name}"),
        ResourceKind::Skill => format!("/{filed_as}"),
        ResourceKind::Agent | ResourceKind::OutputStyle => name.to_owned(),
    }
}

fn template_folders(place: &Place) -> TemplateFolders {
    TemplateFolders {
        project: place.root.join(".claude/prompts/templates"),
        user: home::folder(place).join("prompts/templates"),
    }
}

fn places(place: &Place) -> Places {
    let mut places = Places::default();
    let home = home::folder(place);
    for folder in folders::project_folders(place) {
        places.add(&folder.join(".claude"), &ResourceKind::ALL, Origin::Project);
    }
    add_main_checkout(&mut places, &place.root);
    places.add(&home, &ResourceKind::ALL, Origin::User);
    let layers = settings_layers(&mut places, place);
    for (id, root, origin) in enabled_plugins(&mut places, place, &layers) {
        add_plugin(&mut places, &id, &root, origin);
    }
    for (settings, _) in &layers {
        add_skill_overrides(&mut places, settings);
    }
    // No layer can allow what another denies, so these come last.
    for (settings, _) in &layers {
        for rule in settings::strings(&settings["permissions"]["deny"]) {
            add_denial(&mut places, rule);
        }
    }
    places
}

/// To Claude Code a command is a skill too, so the same settings switch both.
const SKILL_KINDS: [ResourceKind; 2] = [ResourceKind::Skill, ResourceKind::Command];

fn add_skill_overrides(places: &mut Places, settings: &Value) {
    for (name, state) in settings["skillOverrides"].as_object().into_iter().flatten() {
        let model_may_use = state != "off" && state != "user-invocable-only";
        for kind in SKILL_KINDS {
            places.switch(kind, SwitchTarget::Name(name.clone()), model_may_use);
        }
    }
}

/// Reads a permission rule such as `Agent(reviewer)`, `Skill(deploy *)` or `Skill`.
fn add_denial(places: &mut Places, rule: &str) {
    let (tool, argument) = rule.split_once('(').unwrap_or((rule, "*"));
    let kinds: &[ResourceKind] = match tool {
        "Skill" => &SKILL_KINDS,
        // Task is the tool's earlier name.
        "Agent" | "Task" => &[ResourceKind::Agent],
        _ => return,
    };
    let name = argument.trim_end_matches(')').trim_start_matches('/');
    let selector = match name.strip_suffix(":*").or(name.strip_suffix(" *")) {
        Some(prefix) => SwitchTarget::NamePrefix(prefix.into()),
        None if name == "*" => SwitchTarget::All,
        None => SwitchTarget::Name(name.into()),
    };
    for &kind in kinds {
        places.switch(kind, selector.clone(), false);
    }
}

/// When a linked worktree lacks a resource folder, Claude Code 2.1 uses that of the main checkout.
fn add_main_checkout(places: &mut Places, project: &Path) {
    let checkout = Checkout::around(project).filter(|checkout| checkout.top == project);
    let Some(main) = checkout.as_ref().and_then(Checkout::main_checkout) else {
        return;
    };
    for kind in ResourceKind::ALL {
        let folder = Path::new(".claude").join(kind.folder());
        places.consulted.push(project.join(&folder));
        if !project.join(&folder).exists() {
            places.folders.push(Folder {
                checkout: Some(main.to_owned()),
                ..Folder::new(main.join(folder), kind, Origin::Project)
            });
        }
    }
}

/// The user's settings and then the project's.
fn settings_layers(places: &mut Places, place: &Place) -> Vec<(Value, Origin)> {
    let mut layers = vec![(
        places.read_json(home::folder(place).join("settings.json")),
        Origin::User,
    )];
    let mut projects = vec![&place.root, &place.cwd];
    projects.dedup();
    for project in projects {
        for file in [".claude/settings.json", ".claude/settings.local.json"] {
            layers.push((places.read_json(project.join(file)), Origin::ProjectPlugin));
        }
    }
    layers
}

/// The id and the folder of each plugin that is on, and who switched it on.
fn enabled_plugins(
    places: &mut Places,
    place: &Place,
    layers: &[(Value, Origin)],
) -> Vec<(String, PathBuf, Origin)> {
    let home = home::folder(place);
    let installed = places.read_json(home.join("plugins/installed_plugins.json"));
    let mut plugins = Vec::new();
    for (id, installs) in installed["plugins"].as_object().into_iter().flatten() {
        if let Some(origin) = enabled_by(id, layers)
            && let Some(root) = install_path(installs, &[&place.root, &place.cwd])
        {
            plugins.push((id.clone(), home.join(root), origin));
        }
    }
    plugins
}

/// The endings of the files for which a plugin runs a language server.
pub fn checked_endings(place: &Place) -> Vec<String> {
    let places = &mut Places::default();
    let layers = settings_layers(places, place);
    let plugins = enabled_plugins(places, place, &layers).into_iter();
    let mut plugins: Vec<_> = plugins.map(|(id, root, _)| (id, root)).collect();
    for argument in super::options::GRAMMAR.read(&place.env.agent_args) {
        if argument.is(&["--plugin-dir"]) {
            plugins.extend(
                argument
                    .value()
                    .map(|folder| (String::new(), place.cwd.join(folder))),
            );
        }
    }
    let mut endings = Vec::new();
    for (id, root) in plugins {
        let declarations = [
            settings::json(&root.join(".lsp.json")),
            settings::json(&root.join(".claude-plugin/plugin.json"))["lspServers"].clone(),
            marketplace_entry(place, &id).unwrap_or_default()["lspServers"].clone(),
        ];
        for server in declarations
            .iter()
            .filter_map(Value::as_object)
            .flat_map(|it| it.values())
        {
            let program = server["command"].as_str().unwrap_or_default();
            if program.contains('$') || place.program(program).is_some() {
                let languages = server["extensionToLanguage"].as_object();
                endings.extend(languages.into_iter().flat_map(|it| it.keys().cloned()));
            }
        }
    }
    endings
}

/// The official plugins for language servers are declared in their marketplace's list alone.
fn marketplace_entry(place: &Place, id: &str) -> Option<Value> {
    let (name, marketplace) = id.split_once('@')?;
    let folder = home::folder(place)
        .join("plugins/marketplaces")
        .join(marketplace);
    let list = settings::json(&folder.join(".claude-plugin/marketplace.json"));
    list["plugins"]
        .as_array()?
        .iter()
        .find(|entry| entry["name"] == name)
        .cloned()
}

/// Who first switched a plugin on, or `None` if it is off. The last of the settings `layers` that
/// mentions the plugin decides whether it is on.
fn enabled_by(id: &str, layers: &[(Value, Origin)]) -> Option<Origin> {
    let mut first_to_enable = None;
    let mut is_enabled = false;
    for (settings, origin) in layers {
        if let Some(enabled) = settings["enabledPlugins"][id].as_bool() {
            is_enabled = enabled;
            if enabled {
                first_to_enable.get_or_insert(*origin);
            }
        }
    }
    if is_enabled { first_to_enable } else { None }
}

/// A plugin may be installed in several versions, each for the user or for some project. The one
/// for this project is preferred, and then the user's.
fn install_path<'a>(installs: &'a Value, projects: &[&Path]) -> Option<&'a str> {
    let preference = |install: &&Value| match install["projectPath"].as_str() {
        Some(path) if projects.contains(&Path::new(path)) => 0,
        None => 1,
        Some(_) => 2,
    };
    let best = settings::one_or_many(installs)
        .iter()
        .min_by_key(preference)?;
    best["installPath"].as_str()
}

fn add_plugin(places: &mut Places, id: &str, root: &Path, origin: Origin) {
    let manifest = places.read_json(root.join(".claude-plugin/plugin.json"));
    let name = manifest["name"].as_str().or_else(|| id.split('@').next());
    for kind in ResourceKind::ALL {
        let key = match kind {
            ResourceKind::Agent => "agents",
            ResourceKind::Command => "commands",
            ResourceKind::Skill => "skills",
            ResourceKind::OutputStyle => "outputStyles",
        };
        let usual = root.join(kind.folder());
        let mut listed: Vec<PathBuf> = vec![usual.clone()];
        for named in settings::strings(&manifest[key]) {
            let path = root.join(named);
            if stays_inside(named) && !path.starts_with(&usual) {
                listed.push(path);
            }
        }
        for path in listed {
            places.folders.push(Folder {
                namespace: name.map(str::to_owned),
                ..Folder::new(path, kind, origin)
            });
        }
    }
}

fn stays_inside(path: &str) -> bool {
    Path::new(path)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
