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
    let mut projects = vec![place.root.as_path(), place.cwd.as_path()];
    projects.dedup();
    let mut layers = vec![(places.read_json(home.join("settings.json")), Origin::User)];
    for project in &projects {
        for file in [".claude/settings.json", ".claude/settings.local.json"] {
            layers.push((places.read_json(project.join(file)), Origin::ProjectPlugin));
        }
    }
    add_plugins(&mut places, &projects, &home, &layers);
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

fn add_plugins(places: &mut Places, projects: &[&Path], home: &Path, layers: &[(Value, Origin)]) {
    let installed = places.read_json(home.join("plugins/installed_plugins.json"));
    let Some(installed) = installed["plugins"].as_object() else {
        return;
    };
    for (id, installs) in installed {
        if let Some(origin) = enabled_by(id, layers)
            && let Some(root) = install_path(installs, projects)
        {
            add_plugin(places, id, &home.join(root), origin);
        }
    }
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
