//! Where each CLI keeps its agents, commands, skills and styles, and how it invokes them.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Agent;
use super::settings::{self, one_or_many, strings};
use crate::git::Checkout;
use crate::paths::Paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Agent,
    Command,
    Skill,
    OutputStyle,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Agent, Self::Command, Self::Skill, Self::OutputStyle];

    pub fn name(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Command => "command",
            Self::Skill => "skill",
            Self::OutputStyle => "output-style",
        }
    }

    fn folder(self) -> String {
        format!("{}s", self.name())
    }
}

/// Who put a folder's resources there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    User,
    /// It came with a clone, so nothing in it may lead out of the project.
    Project,
    /// The user installed it, and the project's settings switch it on.
    ProjectPlugin,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    /// A plugin may name a single file instead.
    pub path: PathBuf,
    pub kind: Kind,
    pub origin: Origin,
    /// For [`Origin::Project`], the checkout that it belongs to, if that is not the project.
    pub checkout: Option<PathBuf>,
    /// What the CLI puts before each name, with a colon.
    pub namespace: Option<String>,
}

#[derive(Debug, Default)]
pub struct Places {
    /// Of two resources with one name, that of the earlier folder counts.
    pub folders: Vec<Folder>,
    /// The names or paths of skills that the user has switched off.
    pub disabled: Vec<String>,
    /// The files and folders that all this was read from, missing ones too.
    pub consulted: Vec<PathBuf>,
}

/// Where `agent` looks when it starts in `paths.cwd`.
pub fn places(agent: Agent, paths: &Paths) -> Places {
    let mut places = Places::default();
    let home = agent.home(paths);
    // A project in the home folder has the user's folders for its own, and they stay the user's.
    let real_home = paths
        .home
        .canonicalize()
        .unwrap_or_else(|_| paths.home.clone());
    let upward = paths
        .cwd
        .ancestors()
        .take_while(|folder| folder.starts_with(&paths.project));
    let upward: Vec<&Path> = upward.filter(|folder| *folder != real_home).collect();
    match agent {
        Agent::Claude => {
            upward.iter().for_each(|folder| {
                places.add(&folder.join(".claude"), &Kind::ALL, Origin::Project)
            });
            places.add_main_checkout(&paths.project);
            places.add(&home, &Kind::ALL, Origin::User);
            places.add_claude_plugins(paths, &home);
        }
        Agent::Gemini => {
            let kinds = [Kind::Agent, Kind::Command, Kind::Skill];
            // Gemini takes the working directory for the workspace, and does not look above it.
            let workspace = upward
                .first()
                .filter(|folder| **folder == paths.cwd)
                .map(|it| (it.join(".gemini"), Origin::Project));
            for (folder, origin) in workspace.into_iter().chain([(home.clone(), Origin::User)]) {
                places.add(&folder.with_file_name(".agents"), &[Kind::Skill], origin);
                places.add(&folder, &kinds, origin);
                let settings = places.json(folder.join("settings.json"));
                places
                    .disabled
                    .extend(strings(&settings["skills"]["disabled"]).map(str::to_owned));
            }
            places.add_gemini_extensions(paths, &home.join("extensions"), &kinds);
        }
        Agent::Codex => {
            for folder in upward
                .iter()
                .flat_map(|folder| [folder.join(".codex"), folder.join(".agents")])
            {
                places.add(&folder, &[Kind::Skill], Origin::Project);
            }
            places.add(&home, &[Kind::Skill], Origin::User);
            places.add(&paths.home.join(".agents"), &[Kind::Skill], Origin::User);
            let (path, namespace) = (home.join("prompts"), Some("prompts".into()));
            places.folders.push(Folder {
                path,
                kind: Kind::Command,
                origin: Origin::User,
                checkout: None,
                namespace,
            });
            let config = settings::toml(&home.join("config.toml"));
            places.consulted.push(home.join("config.toml"));
            let off = config["skills"]["config"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|it| it["enabled"] == false);
            places.disabled.extend(
                off.flat_map(|it| strings(&it["path"]).chain(strings(&it["name"])))
                    .map(str::to_owned),
            );
        }
    }
    places
}

impl Places {
    fn add(&mut self, parent: &Path, kinds: &[Kind], origin: Origin) {
        let folder = |&kind: &Kind| Folder {
            path: parent.join(kind.folder()),
            kind,
            origin,
            checkout: None,
            namespace: None,
        };
        self.folders.extend(kinds.iter().map(folder));
    }

    fn json(&mut self, file: PathBuf) -> Value {
        let value = settings::json(&file);
        self.consulted.push(file);
        value
    }

    /// In a linked worktree, Claude Code 2.1 takes each folder that is missing from the main checkout.
    fn add_main_checkout(&mut self, project: &Path) {
        let checkout = Checkout::around(project).filter(|checkout| checkout.top == project);
        let Some(main) = checkout.as_ref().and_then(Checkout::main_checkout) else {
            return;
        };
        for kind in Kind::ALL {
            let folder = Path::new(".claude").join(kind.folder());
            self.consulted.push(project.join(&folder));
            if !project.join(&folder).exists() {
                let (path, checkout) = (main.join(folder), Some(main.to_owned()));
                self.folders.push(Folder {
                    path,
                    kind,
                    origin: Origin::Project,
                    checkout,
                    namespace: None,
                });
            }
        }
    }

    fn add_claude_plugins(&mut self, paths: &Paths, home: &Path) {
        let installed = self.json(home.join("plugins/installed_plugins.json"));
        let Some(installed) = installed["plugins"].as_object() else {
            return;
        };
        let mut layers = vec![(self.json(home.join("settings.json")), Origin::User)];
        let mut projects = vec![&paths.project, &paths.cwd];
        projects.dedup();
        for project in &projects {
            for file in [".claude/settings.json", ".claude/settings.local.json"] {
                layers.push((self.json(project.join(file)), Origin::ProjectPlugin));
            }
        }
        for (id, installs) in installed {
            let votes: Vec<_> = layers
                .iter()
                .filter_map(|(it, origin)| Some((it["enabledPlugins"][id].as_bool()?, *origin)))
                .collect();
            let (Some((true, _)), Some(&(_, origin))) =
                (votes.last(), votes.iter().find(|(on, _)| *on))
            else {
                continue;
            };
            // One plugin may be installed in several versions, each for the user or for some project.
            let fit = |install: &&Value| match install["projectPath"].as_str() {
                Some(path) if projects.iter().any(|project| *project == Path::new(path)) => 0,
                None => 1,
                Some(_) => 2,
            };
            if let Some(root) = one_or_many(installs)
                .iter()
                .min_by_key(fit)
                .and_then(|it| it["installPath"].as_str())
            {
                self.add_claude_plugin(id, &home.join(root), origin);
            }
        }
    }

    fn add_claude_plugin(&mut self, id: &str, root: &Path, origin: Origin) {
        let manifest = self.json(root.join(".claude-plugin/plugin.json"));
        let name = manifest["name"].as_str().or_else(|| id.split('@').next());
        for (kind, key) in
            Kind::ALL
                .into_iter()
                .zip(["agents", "commands", "skills", "outputStyles"])
        {
            let stays_inside = |path: &&str| {
                Path::new(path)
                    .components()
                    .all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
            };
            let mut named: Vec<PathBuf> = strings(&manifest[key])
                .filter(stays_inside)
                .map(|it| root.join(it))
                .collect();
            let usual = root.join(kind.folder());
            named.retain(|path| !path.starts_with(&usual));
            let folder = |path| Folder {
                path,
                kind,
                origin,
                checkout: None,
                namespace: name.map(str::to_owned),
            };
            self.folders
                .extend([usual].into_iter().chain(named).map(folder));
        }
    }

    fn add_gemini_extensions(&mut self, paths: &Paths, folder: &Path, kinds: &[Kind]) {
        self.consulted.push(folder.to_owned());
        let switches = self.json(folder.join("extension-enablement.json"));
        let mut roots: Vec<PathBuf> = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| it.path())
            .collect();
        roots.sort();
        for root in roots {
            let install = self.json(root.join(".gemini-extension-install.json"));
            let root = install["source"]
                .as_str()
                .filter(|_| install["type"] == "link")
                .map_or(root, PathBuf::from);
            let manifest = self.json(root.join("gemini-extension.json"));
            let Some(name) = manifest["name"].as_str() else {
                continue;
            };
            // Rules read `/a/`, or `/a/*` for all below it, with `!` in front to switch off. The last that fits counts.
            let verdicts = strings(&switches[name]["overrides"]).filter_map(|rule| {
                let place = rule.trim_start_matches('!');
                let fits = place
                    .strip_suffix('*')
                    .map_or(paths.cwd == Path::new(place), |it| {
                        paths.cwd.starts_with(it)
                    });
                fits.then_some(place == rule)
            });
            if verdicts.last().unwrap_or(true) {
                self.add(&root, kinds, Origin::User);
            }
        }
    }
}

/// The extension of a resource's file.
pub fn extension(agent: Agent, kind: Kind) -> &'static str {
    if (agent, kind) == (Agent::Gemini, Kind::Command) {
        "toml"
    } else {
        "md"
    }
}

/// Whether the CLI looks into subfolders for agents, commands or styles.
pub fn nests(agent: Agent, kind: Kind) -> bool {
    !matches!(
        (agent, kind),
        (Agent::Gemini, Kind::Agent) | (Agent::Codex, Kind::Command)
    )
}

/// Whether the CLI finds a skill whose folder lies in a subfolder.
pub fn nests_skills(agent: Agent) -> bool {
    agent == Agent::Codex
}

/// The file beside a skill in which `allow_implicit_invocation: false` keeps the model from choosing it.
pub fn skill_policy(agent: Agent) -> Option<&'static str> {
    (agent == Agent::Codex).then_some("agents/openai.yaml")
}

/// What to type for a resource. `name` is the one that it declares, and `filed_as` that of its file or folder.
pub fn invocation(agent: Agent, kind: Kind, name: &str, filed_as: &str) -> String {
    match (agent, kind) {
        (_, Kind::Command) => format!("/{name}"),
        (Agent::Claude, Kind::Skill) => format!("/{filed_as}"),
        (Agent::Codex, Kind::Skill) => format!("${name}"),
        (Agent::Gemini, Kind::Agent) => format!("@{name}"),
        _ => name.to_owned(),
    }
}

/// Whether the model can put a resource to use, or only the user can.
pub fn model_can_use(agent: Agent, kind: Kind) -> bool {
    match kind {
        Kind::Agent | Kind::Skill => true,
        Kind::Command => agent == Agent::Claude,
        Kind::OutputStyle => false,
    }
}
