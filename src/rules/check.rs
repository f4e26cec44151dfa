//! Finding the rules that have gone stale. It is meant for CI, so a doubt is no finding.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::Serialize;

use super::globs::DocGlobs;
use super::named_paths;
use super::prose::blocks;
use super::prose::wording::Wording;
use super::tasks::Tasks;
use crate::agent::tools::shell;
use crate::catalog::markup::Format;
use crate::catalog::{self, Catalog, Doc, Role, Scope, When, frontmatter};
use crate::git::Git;
use crate::place::Place;
use crate::text;

const GIT_TIME: Duration = Duration::from_secs(60);
const TASK_FILES: [&str; 5] = [
    "package.json",
    "Makefile",
    "GNUmakefile",
    "justfile",
    "Justfile",
];
const USUAL_SCRIPTS: [&str; 7] = [
    "build",
    "check",
    "dev",
    "format",
    "lint",
    "test",
    "typecheck",
];
/// A line with one of these words knows that its path or task is gone, or that it is made up.
const EXCUSES: &str = "never|removed|deleted|formerly|no longer|legacy|used to|renamed|moved|replaced|e g|example|your|generated|create*";

#[derive(Serialize)]
pub struct StaleReference {
    pub path: String,
    pub line: usize,
    pub problem: String,
}

pub fn findings(place: &Place, catalog: &Catalog) -> Result<Vec<StaleReference>> {
    let git = Git::new(&place.env, &place.root, Instant::now() + GIT_TIME)?;
    let mut files = git.files().context("the check needs a git repository")?;
    let folders: BTreeSet<&str> = files
        .iter()
        .filter(|path| TASK_FILES.contains(&catalog::file_name(path)))
        .map(|path| catalog::parent(path))
        .collect();
    let tasks: Vec<(String, Tasks)> = folders
        .into_iter()
        .map(|folder| (folder.to_owned(), Tasks::read(&place.root.join(folder))))
        .collect();
    files.extend(git.ignored()?);

    let mut findings = Vec::new();
    for doc in catalog.docs().iter().filter(|doc| is_checked(doc, place)) {
        let text = text::read(&doc.file, text::MAX_FILE)?;
        let mut stale = dead_globs(doc, &files);
        let missing = named_paths::missing(&place.root, doc, frontmatter::split(&text).1);
        let mut deleted = named_paths::deleted(place, doc, &missing, Instant::now() + GIT_TIME);
        // It may be spelled from a folder that the doc has named before.
        deleted.retain(|path| {
            !files
                .iter()
                .any(|file| file.contains(&format!("/{}", path.trim_start_matches("./"))))
        });
        stale.extend(
            deleted
                .into_iter()
                .map(|path| (format!("names {path}, which has been deleted"), path)),
        );
        stale.extend(missing_tasks(doc, &text, &tasks));
        for (problem, words) in stale {
            let is_meant = |line: &str| {
                line.contains(&words)
                    && !line.starts_with('>')
                    && !Wording::of(&line.replace(&words, "")).has(EXCUSES)
            };
            if let Some(index) = text.lines().position(is_meant) {
                findings.push(StaleReference {
                    path: doc.path.clone(),
                    line: index + 1,
                    problem,
                });
            }
        }
    }
    Ok(findings)
}

/// The user's global rules are for other projects too.
fn is_checked(doc: &Doc, place: &Place) -> bool {
    let is_of_project =
        doc.scope == Scope::Project || Path::new(&doc.path).starts_with(&place.env.data);
    let is_rule = doc.role == Role::Rule || doc.when.is_for_action() || !doc.when.paths.is_empty();
    is_of_project && is_rule && doc.retired.is_none() && doc.translation.is_none()
}

/// Each problem, with the words that show its line. A list of extensions may rightly have some that
/// are not in use yet, so one counts only if none matches.
fn dead_globs(doc: &Doc, files: &[String]) -> Vec<(String, String)> {
    let globs: Vec<&String> = doc
        .when
        .paths
        .iter()
        .filter(|glob| !glob.starts_with('!'))
        .collect();
    let is_dead = |glob: &&String| {
        let when = When {
            paths: vec![(*glob).clone()],
            ..When::NAMED
        };
        let alone = DocGlobs::new(&[Doc {
            when,
            ..doc.clone()
        }]);
        let leads_into = |file: &String| file.ends_with('/') && glob.starts_with(file.as_str());
        !files
            .iter()
            .any(|file| leads_into(file) || alone.docs_for(file).next().is_some())
    };
    let mut dead: Vec<&String> = globs.iter().copied().filter(is_dead).collect();
    if dead.len() < globs.len() {
        dead.retain(|glob| !glob.starts_with('*') && glob.contains('/'));
    }
    dead.into_iter()
        .map(|glob| {
            (
                format!("the glob {glob} matches no file"),
                glob.trim_start_matches('/').to_owned(),
            )
        })
        .collect()
}

/// The commands in code that name a task which no task file of the repository has.
fn missing_tasks(doc: &Doc, text: &str, tasks: &[(String, Tasks)]) -> Vec<(String, String)> {
    let parts = blocks::parts(text, Format::of(&doc.file));
    let mut scripts = doc.when.run.clone();
    for block in parts.iter().flat_map(|part| &part.blocks) {
        scripts.extend(
            block
                .prose
                .replace("``", "`")
                .split('`')
                .skip(1)
                .step_by(2)
                .map(str::to_owned),
        );
        scripts.extend(
            block
                .code_lines
                .iter()
                .map(|line| line.trim_start_matches("$ ").to_owned()),
        );
    }
    let own_folder = doc.folder.as_deref().unwrap_or_default();
    let mut missing = BTreeSet::new();
    for ran in scripts.iter().flat_map(|script| shell::commands(script)) {
        let is_plain = ran.words.iter().all(|word| {
            word.chars()
                .all(|c| c.is_alphanumeric() || ":_-".contains(c))
        });
        let is_lacked_here = tasks
            .iter()
            .any(|(folder, it)| folder == own_folder && it.lacks(&ran.words));
        // Unlike npm, the other package managers also run an installed program by its name.
        let may_be_a_program = ["bun", "pnpm", "yarn"].contains(&ran.words[0].as_str())
            && !ran
                .words
                .iter()
                .any(|it| it.contains(':') || USUAL_SCRIPTS.contains(&it.as_str()));
        if is_plain
            && !may_be_a_program
            && is_lacked_here
            && ran.folder == Some(PathBuf::new())
            && tasks.iter().all(|(_, it)| !it.has(&ran.words))
        {
            missing.insert(ran.words.join(" "));
        }
    }
    missing
        .into_iter()
        .map(|command| {
            (
                format!("`{command}` names a task that does not exist"),
                command,
            )
        })
        .collect()
}
