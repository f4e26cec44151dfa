//! The search of one folder for resources.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::Instant;

use rustc_hash::FxHashSet;

use super::resource::{self, Definition, Resource, Skipped};
use super::survey::{self, Survey};
use super::{Scope, candidate};
use crate::agent::Agent;
use crate::agent::folders::{self, Folder, Kind, Origin};
use crate::text;

/// Files that people keep beside their resources, and that nobody wants as one.
const NOT_RESOURCES: [&str; 7] = [
    "README",
    "CONTRIBUTING",
    "LICENSE",
    "CHANGELOG",
    "CLAUDE",
    "AGENTS",
    "GEMINI",
];

/// What all scans share.
#[derive(Clone, Debug)]
pub struct Settings {
    pub agent: Agent,
    pub project: PathBuf,
    pub max_files: usize,
}

pub struct Scan<'a> {
    pub settings: &'a Settings,
    pub folder: &'a Folder,
    pub survey: &'a mut Survey<Definition>,
    pub deadline: Instant,
    /// Told of each file as soon as it is judged, so that what was found survives a later hang.
    pub report: &'a mut dyn FnMut(Result<Resource, Skipped>),
    /// How many files were read from disk.
    pub reads: u64,
}

impl Scan<'_> {
    /// Returns whether it ended in time.
    pub fn run(&mut self) -> bool {
        let mut entered = FxHashSet::default();
        let mut files = 0;
        let checkout = self
            .folder
            .checkout
            .as_ref()
            .unwrap_or(&self.settings.project);
        // Each entry is a resolved folder, a name in it, and the way there from the folder being searched.
        let mut queue = VecDeque::from([(
            self.settings.project.clone(),
            self.folder.path.clone(),
            PathBuf::new(),
        )]);
        while let Some((base, name, way)) = queue.pop_front() {
            if Instant::now() >= self.deadline {
                return false;
            }
            let is_wanted = self.is_wanted(&way);
            match self.survey.resolve(&base, &name) {
                None if is_wanted && !way.as_os_str().is_empty() => {
                    self.skip(&way, "it is a link that leads nowhere")
                }
                None => {}
                Some((_, survey::Kind::File)) if !is_wanted => {}
                Some((path, _))
                    if self.folder.origin == Origin::Project && !path.starts_with(checkout) =>
                {
                    self.skip(&way, "it leads outside the project");
                }
                Some((path, _)) if path.iter().any(|part| part == ".git") => {
                    self.skip(&way, "it leads into .git")
                }
                Some((_, survey::Kind::File)) if files == self.settings.max_files => {
                    self.skip(
                        Path::new(""),
                        &format!("it holds more than {files} files (`discovery.max_files`); the rest are left out"),
                    );
                    break;
                }
                Some((file, survey::Kind::File)) => {
                    files += 1;
                    match self.resource(&file, &base, &way) {
                        Ok(resource) => (self.report)(Ok(resource)),
                        Err(reason) => self.skip(&way, &reason),
                    }
                }
                Some((folder, survey::Kind::Folder)) if !entered.insert(folder.clone()) => {}
                Some((folder, survey::Kind::Folder)) => {
                    let names = self.entries(&folder, &way).into_iter();
                    queue.extend(
                        names.map(|name| (folder.clone(), PathBuf::from(&name), way.join(name))),
                    );
                }
            }
        }
        true
    }

    /// The names in a folder that are worth a look.
    fn entries(&mut self, folder: &Path, way: &Path) -> Vec<String> {
        let is_top = way.as_os_str().is_empty();
        if !is_top && !folders::nests(self.settings.agent, self.folder.kind) {
            self.skip(
                way,
                &format!("{} does not look into subfolders here", self.settings.agent),
            );
            return Vec::new();
        }
        let mut names = match self.survey.list(folder) {
            Ok(names) => names,
            Err(reason) => {
                self.skip(way, &reason);
                return Vec::new();
            }
        };
        names.retain(|name| !candidate::is_passed_over(name));
        if self.folder.kind == Kind::Skill {
            // The rest of a skill's folder is its own material.
            match names
                .iter()
                .find(|name| name.eq_ignore_ascii_case("skill.md"))
            {
                Some(skill) => return vec![skill.clone()],
                None => names.retain(|name| !candidate::is_document(name)),
            }
            if names.is_empty() && way.components().count() == 1 {
                self.skip(way, "it has no SKILL.md");
            }
        }
        names
    }

    fn is_wanted(&self, way: &Path) -> bool {
        let path = if way.as_os_str().is_empty() {
            &self.folder.path
        } else {
            way
        };
        path.extension().is_some_and(|it| {
            it.eq_ignore_ascii_case(folders::extension(self.settings.agent, self.folder.kind))
        })
    }

    fn shown(&self, way: &Path) -> String {
        let path: PathBuf = self.folder.path.join(way).components().collect();
        let inside = path
            .strip_prefix(&self.settings.project)
            .ok()
            .filter(|_| self.folder.origin == Origin::Project);
        inside.unwrap_or(&path).to_string_lossy().into_owned()
    }

    fn skip(&mut self, way: &Path, reason: &str) {
        let path = self.shown(way);
        (self.report)(Err(Skipped {
            path,
            reason: reason.to_owned(),
        }));
    }

    fn definition(&mut self, file: &Path) -> Result<Definition, String> {
        if let Some(known) = self.survey.parsed(file) {
            return known.clone();
        }
        self.reads += 1;
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let parsed = match folders::extension(self.settings.agent, self.folder.kind) {
            "toml" if name.to_lowercase().ends_with(".toml") => {
                survey::read(file).and_then(|it| resource::parse_toml(&it))
            }
            "md" if candidate::is_document(&name) => {
                survey::read(file).and_then(|it| resource::parse_markdown(&it))
            }
            _ => Err("it links to a file of another type".into()),
        };
        self.survey.keep(file, parsed.clone());
        parsed
    }

    /// The resource in `file`, which is listed in the resolved folder `parent`.
    fn resource(&mut self, file: &Path, parent: &Path, way: &Path) -> Result<Resource, String> {
        let (agent, kind) = (self.settings.agent, self.folder.kind);
        let Definition {
            is_standard,
            name,
            description,
            described,
            keywords,
            manual,
        } = self.definition(file)?;
        let path = self.shown(way);
        let stem = Path::new(&path)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        if NOT_RESOURCES.contains(&&*stem) || (stem.eq_ignore_ascii_case("readme") && !described) {
            return Err("it is documentation".into());
        }
        if kind == Kind::Agent && !described {
            return Err("it has no description".into());
        }
        let filed_as = match kind {
            Kind::Skill => Path::new(&path)
                .parent()
                .and_then(Path::file_name)
                .unwrap_or_default()
                .to_string_lossy(),
            Kind::Command if !way.as_os_str().is_empty() => way
                .with_extension("")
                .to_string_lossy()
                .replace('/', ":")
                .into(),
            _ => stem,
        };
        let qualified = |name: &str| {
            let namespace = self
                .folder
                .namespace
                .as_ref()
                .map(|namespace| format!("{namespace}:"))
                .unwrap_or_default();
            text::one_line(
                &format!("{namespace}{}", name.trim_start_matches(['/', '$'])),
                usize::MAX,
            )
        };
        let name = name
            .as_deref()
            .filter(|_| kind != Kind::Command)
            .unwrap_or(&filed_as);
        // A plugin's agents, unlike the user's own, are called by their subfolder too.
        let subfolder = way
            .parent()
            .filter(|_| kind == Kind::Agent && self.folder.namespace.is_some());
        let prefix: String = subfolder
            .into_iter()
            .flatten()
            .map(|part| format!("{}:", part.display()))
            .collect();
        let name = qualified(&(prefix + name));
        let invocation = folders::invocation(agent, kind, &name, &qualified(&filed_as));
        let manual = manual || (kind == Kind::Skill && self.is_explicit_only(parent));
        let unlisted = match kind {
            Kind::Agent => !is_standard,
            Kind::Skill => way.components().count() > 2 && !folders::nests_skills(agent),
            Kind::Command | Kind::OutputStyle => false,
        };
        let scope = if self.folder.origin == Origin::User {
            Scope::Global
        } else {
            Scope::Project
        };
        Ok(Resource {
            kind,
            name,
            invocation,
            description,
            described,
            keywords,
            path,
            scope,
            manual,
            unlisted,
        })
    }

    fn is_explicit_only(&mut self, skill: &Path) -> bool {
        let policy = folders::skill_policy(self.settings.agent)
            .and_then(|it| self.survey.text(skill, it, text::MAX_FILE)?.ok());
        let policy = policy.and_then(|text| yaml_serde::from_str::<serde_json::Value>(&text).ok());
        policy.is_some_and(|it| it["policy"]["allow_implicit_invocation"] == false)
    }
}
