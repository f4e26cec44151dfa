//! The search of one folder for resources.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::Instant;

use rustc_hash::FxHashSet;

use super::definition::{self, Definition};
use super::resource::{Resource, Scanned, Skipped};
use crate::agent::Agent;
use crate::agent::folders::{Folder, Origin, ResourceKind};
use crate::catalog::candidate;
use crate::catalog::doc::Scope;
use crate::catalog::snapshot::{self, EntryType, FsSnapshot};
use crate::text;

/// Documentation that people keep beside their resources.
const NOT_RESOURCES: [&str; 7] = [
    "README",
    "CONTRIBUTING",
    "LICENSE",
    "CHANGELOG",
    "CLAUDE",
    "AGENTS",
    "GEMINI",
];

const MAX_POLICY_BRACKETS: usize = 500;

/// What all scans share.
#[derive(Hash)]
pub struct ScanSettings {
    pub agent: Agent,
    pub project: PathBuf,
    pub max_files: usize,
}

/// One search of one folder. In its methods, `subpath` is the path of an entry from that folder,
/// before symlinks are resolved. It is empty for the folder itself.
pub struct FolderScan<'a> {
    pub settings: &'a ScanSettings,
    pub folder: &'a Folder,
    pub snapshot: &'a mut FsSnapshot<Definition>,
    pub deadline: Instant,
    pub found: Vec<Scanned>,
}

impl FolderScan<'_> {
    /// Returns whether it ended in time.
    pub fn run(&mut self) -> bool {
        let mut entered = FxHashSet::default();
        let mut files = 0;
        let checkout = self
            .folder
            .checkout
            .as_ref()
            .unwrap_or(&self.settings.project);
        // Each entry holds a resolved folder, a name in that folder, and the name's subpath.
        let mut queue = VecDeque::from([(
            self.settings.project.clone(),
            self.folder.path.clone(),
            PathBuf::new(),
        )]);
        while let Some((base, name, subpath)) = queue.pop_front() {
            if Instant::now() >= self.deadline {
                return false;
            }
            let has_resource_extension = self.has_resource_extension(&subpath);
            match self.snapshot.resolve(&base, &name) {
                None if has_resource_extension && !subpath.as_os_str().is_empty() => {
                    self.skip(&subpath, "it is a link that leads nowhere")
                }
                None => {}
                Some((_, EntryType::File)) if !has_resource_extension => {}
                Some((path, _))
                    if self.folder.origin == Origin::Project && !path.starts_with(checkout) =>
                {
                    self.skip(&subpath, "it leads outside the project");
                }
                Some((path, _)) if path.iter().any(|part| part == ".git") => {
                    self.skip(&subpath, "it leads into .git")
                }
                Some((_, EntryType::File)) if files == self.settings.max_files => {
                    self.skip(
                        Path::new(""),
                        &format!("it holds more than {files} files (`discovery.max_files`); the rest are left out"),
                    );
                    break;
                }
                Some((file, EntryType::File)) => {
                    files += 1;
                    match self.resource(&file, &base, &subpath) {
                        Ok(resource) => self.found.push(Ok(resource)),
                        Err(reason) => self.skip(&subpath, &reason),
                    }
                }
                Some((folder, EntryType::Folder)) if !entered.insert(folder.clone()) => {}
                Some((folder, EntryType::Folder)) => {
                    let names = self.entries(&folder, &subpath).into_iter();
                    queue
                        .extend(names.map(|name| {
                            (folder.clone(), PathBuf::from(&name), subpath.join(name))
                        }));
                }
            }
        }
        true
    }

    /// The names in a folder that are worth a look.
    fn entries(&mut self, folder: &Path, subpath: &Path) -> Vec<String> {
        let is_top = subpath.as_os_str().is_empty();
        if !is_top && !self.settings.agent.resources().nests(self.folder.kind) {
            self.skip(
                subpath,
                &format!("{} does not look into subfolders here", self.settings.agent),
            );
            return Vec::new();
        }
        let mut names = match self.snapshot.list(folder) {
            Ok(names) => names,
            Err(reason) => {
                self.skip(subpath, &reason);
                return Vec::new();
            }
        };
        names.retain(|name| !candidate::is_passed_over(name));
        if self.folder.kind == ResourceKind::Skill {
            // The other files in a skill's folder are that skill's material, and not skills
            // themselves.
            match names
                .iter()
                .find(|name| name.eq_ignore_ascii_case("skill.md"))
            {
                Some(skill) => return vec![skill.clone()],
                None => names.retain(|name| !candidate::is_document(name)),
            }
            if names.is_empty() && subpath.components().count() == 1 {
                self.skip(subpath, "it has no SKILL.md");
            }
        }
        names
    }

    fn has_resource_extension(&self, subpath: &Path) -> bool {
        let path = if subpath.as_os_str().is_empty() {
            &self.folder.path
        } else {
            subpath
        };
        path.extension().is_some_and(|it| {
            it.eq_ignore_ascii_case(self.settings.agent.resources().extension(self.folder.kind))
        })
    }

    fn display_path(&self, subpath: &Path) -> String {
        let path: PathBuf = self.folder.path.join(subpath).components().collect();
        let inside = path
            .strip_prefix(&self.settings.project)
            .ok()
            .filter(|_| self.folder.origin == Origin::Project);
        inside.unwrap_or(&path).to_string_lossy().into_owned()
    }

    fn skip(&mut self, subpath: &Path, reason: &str) {
        let path = self.display_path(subpath);
        self.found.push(Err(Skipped {
            path,
            reason: reason.to_owned(),
        }));
    }

    fn definition(&mut self, file: &Path) -> Result<Definition, String> {
        if let Some(known) = self.snapshot.parsed(file) {
            return known.clone();
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let parsed = match self.settings.agent.resources().extension(self.folder.kind) {
            "toml" if name.to_lowercase().ends_with(".toml") => {
                snapshot::read(file).and_then(|it| definition::parse_toml(&it))
            }
            "md" if candidate::is_document(&name) => {
                snapshot::read(file).and_then(|it| definition::parse_markdown(&it))
            }
            _ => Err("it links to a file of another type".into()),
        };
        self.snapshot.keep(file, parsed.clone());
        parsed
    }

    /// The resource in `file`, which is listed in the resolved folder `parent`.
    fn resource(&mut self, file: &Path, parent: &Path, subpath: &Path) -> Result<Resource, String> {
        let (agent, kind) = (self.settings.agent, self.folder.kind);
        let Definition {
            is_standard,
            name,
            description,
            described,
            keywords,
            manual,
        } = self.definition(file)?;
        let path = self.display_path(subpath);
        let stem = Path::new(&path)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        if NOT_RESOURCES.contains(&&*stem) || (stem.eq_ignore_ascii_case("readme") && !described) {
            return Err("it is documentation".into());
        }
        if kind == ResourceKind::Agent && !described {
            return Err("it has no description".into());
        }
        let filed_as = self.name_from_path(Path::new(&path), subpath);
        let name = match name {
            Some(declared) if kind != ResourceKind::Command => declared,
            _ => filed_as.clone(),
        };
        let name = self.with_namespace(&(self.subfolder_prefix(subpath) + &name));
        let invocation =
            (agent.resources().invocation)(kind, &name, &self.with_namespace(&filed_as));
        let manual = manual || (kind == ResourceKind::Skill && self.is_explicit_only(parent));
        let unlisted = match kind {
            ResourceKind::Agent => !is_standard,
            ResourceKind::Skill => {
                subpath.components().count() > 2 && !agent.resources().nests_skills
            }
            ResourceKind::Command | ResourceKind::OutputStyle => false,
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

    /// The name that a resource has by its place: a skill's folder, a command's subpath with
    /// colons, or else the file's stem.
    fn name_from_path(&self, path: &Path, subpath: &Path) -> String {
        let name = match self.folder.kind {
            ResourceKind::Command if !subpath.as_os_str().is_empty() => {
                return subpath
                    .with_extension("")
                    .to_string_lossy()
                    .replace('/', ":");
            }
            ResourceKind::Skill => path.parent().and_then(Path::file_name),
            _ => path.file_stem(),
        };
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A plugin's agents, unlike the user's own, have their subfolders in their names.
    fn subfolder_prefix(&self, subpath: &Path) -> String {
        let mut prefix = String::new();
        if self.folder.kind == ResourceKind::Agent
            && self.folder.namespace.is_some()
            && let Some(subfolders) = subpath.parent()
        {
            for subfolder in subfolders {
                prefix.push_str(&subfolder.to_string_lossy());
                prefix.push(':');
            }
        }
        prefix
    }

    fn with_namespace(&self, name: &str) -> String {
        let name = name.trim_start_matches(['/', '$']);
        let full_name = match &self.folder.namespace {
            Some(namespace) => format!("{namespace}:{name}"),
            None => name.to_owned(),
        };
        text::one_line(&full_name, usize::MAX)
    }

    /// Whether a policy file in the skill's folder forbids the model to choose the skill by itself.
    fn is_explicit_only(&mut self, skill: &Path) -> bool {
        let Some(policy_file) = self.settings.agent.resources().skill_policy else {
            return false;
        };
        let Some(Ok(content)) = self.snapshot.text(skill, policy_file, text::MAX_FILE) else {
            return false;
        };
        // The YAML parser takes quadratic time on nested brackets.
        if content.matches(['[', '{']).count() > MAX_POLICY_BRACKETS {
            return false;
        }
        yaml_serde::from_str::<serde_json::Value>(&content)
            .is_ok_and(|yaml| yaml["policy"]["allow_implicit_invocation"] == false)
    }
}
