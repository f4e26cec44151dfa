//! Where Codex finds skills and commands. It calls its commands prompts.

use super::home;
use crate::agent::folders::{
    self, Folder, Origin, Places, ResourceKind, ResourceSpec, SwitchTarget,
};
use crate::agent::settings::{self, strings};
use crate::place::Place;

pub const SPEC: ResourceSpec = ResourceSpec {
    places,
    command_extension: "md",
    flat_kinds: &[ResourceKind::Command],
    nests_skills: true,
    skill_policy: Some("agents/openai.yaml"),
    model_runs_commands: false,
    invocation,
    template_folders: None,
};

fn invocation(kind: ResourceKind, name: &str, _filed_as: &str) -> String {
    match kind {
        ResourceKind::Command => format!("/{name}"),
        ResourceKind::Skill => format!("${name}"),
        ResourceKind::Agent | ResourceKind::OutputStyle => name.to_owned(),
    }
}

pub fn places(place: &Place) -> Places {
    let mut places = Places::default();
    let home = home::folder(place);
    let skills = &[ResourceKind::Skill];
    for folder in folders::project_folders(place) {
        places.add(&folder.join(".codex"), skills, Origin::Project);
        places.add(&folder.join(".agents"), skills, Origin::Project);
    }
    places.add(&home, skills, Origin::User);
    places.add(&place.env.home.join(".agents"), skills, Origin::User);
    places.folders.push(Folder {
        namespace: Some("prompts".into()),
        ..Folder::new(home.join("prompts"), ResourceKind::Command, Origin::User)
    });

    let config = settings::toml(&home.join("config.toml"));
    places.consulted.push(home.join("config.toml"));
    for skill in config["skills"]["config"].as_array().into_iter().flatten() {
        let is_on = skill["enabled"] != false;
        for name in strings(&skill["name"]) {
            places.switch(ResourceKind::Skill, SwitchTarget::Name(name.into()), is_on);
        }
        for written in strings(&skill["path"]).filter(|path| !path.is_empty()) {
            let path = match written.strip_prefix("~/") {
                Some(below_home) => place.env.home.join(below_home),
                None => home.join(written),
            };
            places.switch(ResourceKind::Skill, SwitchTarget::Path(path), is_on);
        }
    }
    places
}
