//! Spec Kit's features, each a folder such as `specs/004-photo-albums`, and which one is current.

use std::path::Path;

use super::candidate::file_name;
use super::snapshot::{EntryType, FsSnapshot};
use crate::env::Env;
use crate::text;

pub const SPEC_FOLDERS: [&str; 3] = ["specs", ".specify/specs", ".specify"];
const FEATURE_FILE: &str = ".specify/feature.json";

/// The environment variables with which a user chooses the feature.
#[derive(Hash)]
pub struct Variables {
    directory: Option<String>,
    name: Option<String>,
}

impl Variables {
    pub fn read(env: &Env) -> Self {
        Self {
            directory: env.var("SPECIFY_FEATURE_DIRECTORY").map(str::to_owned),
            name: env.var("SPECIFY_FEATURE").map(str::to_owned),
        }
    }
}

/// Folders, relative to the project.
#[derive(Default)]
pub struct Features {
    pub current: Vec<String>,
    pub others: Vec<String>,
    /// Whether another branch could have another current feature.
    pub depends_on_branch: bool,
}

impl Features {
    pub fn find<T>(
        snapshot: &mut FsSnapshot<T>,
        project: &Path,
        variables: &Variables,
        branch: Option<&str>,
    ) -> Self {
        let folders = spec_folders(snapshot, project);
        let chosen = chosen_folder(snapshot, project, variables);
        let depends_on_branch = chosen.is_none() && !folders.is_empty();
        let current = match (chosen, variables.name.as_deref().or(branch)) {
            (Some(folder), _) => vec![folder],
            (None, Some(branch)) => of_branch(&folders, file_name(branch)),
            (None, None) => Vec::new(),
        };
        // Many projects have a `specs` folder of their own, which holds ordinary docs.
        let uses_spec_kit = snapshot.resolve(project, ".specify").is_some();
        let mut others = folders;
        others.retain(|folder| {
            !current.contains(folder)
                && number(file_name(folder)).is_some()
                && (uses_spec_kit
                    || snapshot
                        .resolve(project, format!("{folder}/spec.md"))
                        .is_some())
        });
        Self {
            current,
            others,
            depends_on_branch,
        }
    }

    pub fn is_other(&self, path: &str) -> bool {
        self.others
            .iter()
            .any(|folder| Path::new(path).starts_with(folder))
    }

    /// The feature that `path` lies in.
    pub fn around(&self, path: &str) -> Option<&String> {
        let mut features = self.current.iter().chain(&self.others);
        features.find(|folder| Path::new(path).starts_with(folder))
    }
}

fn spec_folders<T>(snapshot: &mut FsSnapshot<T>, project: &Path) -> Vec<String> {
    let mut folders = Vec::new();
    for parent in SPEC_FOLDERS {
        let Some((resolved, _)) = snapshot.resolve(project, parent) else {
            continue;
        };
        for name in snapshot.list(&resolved).unwrap_or_default() {
            let is_folder = matches!(
                snapshot.resolve(&resolved, &name),
                Some((_, EntryType::Folder))
            );
            if is_folder && (parent != ".specify" || number(&name).is_some()) {
                folders.push(format!("{parent}/{name}"));
            }
        }
    }
    folders
}

/// The folder that the variable or `feature.json` names, if it exists inside the project.
fn chosen_folder<T>(
    snapshot: &mut FsSnapshot<T>,
    project: &Path,
    variables: &Variables,
) -> Option<String> {
    let named = variables.directory.clone().or_else(|| {
        let content = snapshot.text(project, FEATURE_FILE, text::MAX_FILE)?.ok()?;
        let settings: serde_json::Value = serde_json::from_str(&content).ok()?;
        settings["feature_directory"].as_str().map(str::to_owned)
    })?;
    let (folder, _) = snapshot.resolve(project, named.replace('\\', "/"))?;
    let inside = folder.strip_prefix(project).ok()?.to_str()?;
    (!inside.is_empty()).then(|| inside.to_owned())
}

/// Several branches may work on one feature, and then share only its number.
fn of_branch(folders: &[String], branch: &str) -> Vec<String> {
    let has_exact = folders.iter().any(|folder| file_name(folder) == branch);
    let mut matching = folders.to_vec();
    matching.retain(|folder| match number(file_name(folder)) {
        Some(own) if !has_exact => Some(own) == number(branch),
        _ => file_name(folder) == branch,
    });
    matching
}

/// What a feature's name starts with: a number such as `004`, or a time such as `20260319-143022`.
fn number(feature: &str) -> Option<&str> {
    let is_number = |part: &str| part.len() >= 3 && part.bytes().all(|it| it.is_ascii_digit());
    let (first, rest) = feature.split_once('-')?;
    let second = rest.split('-').next()?;
    if first.len() == 8 && second.len() == 6 && is_number(first) && is_number(second) {
        return Some(&feature[..first.len() + 1 + second.len()]);
    }
    is_number(first).then_some(first)
}
