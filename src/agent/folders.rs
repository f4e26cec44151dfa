//! The folders in which a CLI keeps its resources: agents, commands, skills and output styles.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::settings;
use crate::place::Place;

/// How a CLI stores and invokes its resources.
pub struct ResourceSpec {
    /// Where the CLI looks when it starts in `place.cwd`.
    pub places: fn(&Place) -> Places,
    /// The extension of a command's file. Every other resource is Markdown.
    pub command_extension: &'static str,
    /// Among agents, commands and styles, the kinds for which the CLI does not look into
    /// subfolders.
    pub flat_kinds: &'static [ResourceKind],
    /// Whether the CLI finds a skill whose folder lies in a subfolder.
    pub nests_skills: bool,
    /// The file beside a skill in which `allow_implicit_invocation: false` keeps the model from
    /// choosing it.
    pub skill_policy: Option<&'static str>,
    /// Whether the model can run a command, or only the user can.
    pub model_runs_commands: bool,
    /// What to type for a resource. `name` is the name that it declares, and `filed_as` is the name
    /// of its file or folder.
    pub invocation: fn(ResourceKind, name: &str, filed_as: &str) -> String,
    /// Where users of the CLI keep templates for `--append-template`.
    pub template_folders: Option<fn(&Place) -> TemplateFolders>,
}

impl ResourceSpec {
    /// The extension of a resource's file.
    pub fn extension(&self, kind: ResourceKind) -> &'static str {
        if kind == ResourceKind::Command {
            self.command_extension
        } else {
            "md"
        }
    }

    /// Whether the CLI looks into subfolders for agents, commands or styles.
    pub fn nests(&self, kind: ResourceKind) -> bool {
        !self.flat_kinds.contains(&kind)
    }

    /// Whether the model can put a resource to use, or only the user can.
    pub fn model_can_use(&self, kind: ResourceKind) -> bool {
        match kind {
            ResourceKind::Agent | ResourceKind::Skill => true,
            ResourceKind::Command => self.model_runs_commands,
            ResourceKind::OutputStyle => false,
        }
    }
}

pub struct TemplateFolders {
    pub project: PathBuf,
    pub user: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ResourceKind {
    Agent,
    Command,
    Skill,
    OutputStyle,
}

impl ResourceKind {
    pub const ALL: [Self; 4] = [Self::Agent, Self::Command, Self::Skill, Self::OutputStyle];

    pub fn name(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Command => "command",
            Self::Skill => "skill",
            Self::OutputStyle => "output-style",
        }
    }

    pub(super) fn folder(self) -> String {
        format!("{}s", self.name())
    }
}

/// Who put a folder's resources there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    User,
    /// It came with a clone, so nothing in it may lead out of the project.
    Project,
    /// The user installed it, and the project's settings switch it on.
    ProjectPlugin,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Folder {
    /// A plugin may name a single file instead.
    pub path: PathBuf,
    pub kind: ResourceKind,
    pub origin: Origin,
    /// For [`Origin::Project`], the checkout that it belongs to, if that is not the project.
    pub checkout: Option<PathBuf>,
    /// What the CLI puts before each name, with a colon.
    pub namespace: Option<String>,
}

/// A setting of the CLI that turns resources of one kind on or off.
#[derive(Clone, Debug)]
pub struct Switch {
    pub kind: ResourceKind,
    pub selector: SwitchTarget,
    pub is_on: bool,
}

#[derive(Clone, Debug)]
pub enum SwitchTarget {
    All,
    Name(String),
    NamePrefix(String),
    /// The resource's file, or a folder above it.
    Path(PathBuf),
}

#[derive(Debug, Default)]
pub struct Places {
    /// If two resources have the same name, the one in the earlier folder counts.
    pub folders: Vec<Folder>,
    /// Of the switches that fit a resource, the last one decides.
    pub switches: Vec<Switch>,
    /// The files and folders that were read to work this out, including those that are missing.
    pub consulted: Vec<PathBuf>,
}

impl Folder {
    pub(super) fn new(path: PathBuf, kind: ResourceKind, origin: Origin) -> Self {
        Self {
            path,
            kind,
            origin,
            checkout: None,
            namespace: None,
        }
    }
}

impl Places {
    /// Adds the usual subfolder of `parent` for each of `kinds`.
    pub(super) fn add(&mut self, parent: &Path, kinds: &[ResourceKind], origin: Origin) {
        for &kind in kinds {
            self.folders
                .push(Folder::new(parent.join(kind.folder()), kind, origin));
        }
    }

    pub(super) fn switch(&mut self, kind: ResourceKind, selector: SwitchTarget, is_on: bool) {
        self.switches.push(Switch {
            kind,
            selector,
            is_on,
        });
    }

    /// Reads a settings file, and notes that the result depends on it.
    pub(super) fn read_json(&mut self, file: PathBuf) -> Value {
        let value = settings::json(&file);
        self.consulted.push(file);
        value
    }
}

/// The folders from the working directory up to the project's root. The home folder is left out: if
/// the project is the home folder, the resources there still count as the user's.
pub(super) fn project_folders(place: &Place) -> Vec<&Path> {
    let real_home = place
        .env
        .home
        .canonicalize()
        .unwrap_or_else(|_| place.env.home.clone());
    place
        .cwd
        .ancestors()
        .take_while(|folder| folder.starts_with(&place.root))
        .filter(|folder| *folder != real_home)
        .collect()
}
