//! Giving a new worktree what git does not check out: the ignored files that it needs, and whatever
//! the user's set-up command makes.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::list;
use crate::agent::Agent;
use crate::catalog::{self, Catalog, Role};
use crate::config::Config;
use crate::env::Env;
use crate::git::{Git, INCLUDE_FILE};
use crate::notice::{Hinted, Notice};
use crate::place::Place;

/// Copies the ignored files that `.worktreeinclude` lists from the checkout `source`. Returns a
/// warning for each that the worktree's branch does not ignore, since it could be committed there.
pub fn copy_included(env: &Env, source: &Path, worktree: &Path) -> Result<Vec<Notice>> {
    if !source.join(INCLUDE_FILE).is_file() {
        return Ok(Vec::new());
    }
    let there = Place::new(env, worktree)?;
    let mut files = Git::for_user(env, source)?.included_files()?;
    // The worktree's branch may track a file of this name, and then that one is right.
    files.retain(|file| worktree.join(file).symlink_metadata().is_err());
    files.iter().try_for_each(|file| there.check_links(file))?;
    let ignored: HashSet<PathBuf> = Git::for_user(env, worktree)?
        .ignored_among(&files)?
        .into_iter()
        .collect();
    let mut warnings = Vec::new();
    for file in files {
        let shown = file.display();
        if ignored.contains(&file) {
            copy(&source.join(&file), &worktree.join(&file))
                .with_context(|| format!("cannot copy {shown}, which {INCLUDE_FILE} lists"))?;
        } else {
            warnings.push(Notice::Warning(format!(
                "{shown} was not copied, because this branch does not ignore it"
            )));
        }
    }
    Ok(warnings)
}

/// Copies the rules and instruction files that git ignores. Those that are merely not committed yet
/// are named instead, since the agent would commit a copy.
pub fn copy_rules(
    place: &Place,
    config: &Config,
    source: &Path,
    worktree: &Path,
) -> Result<Option<Notice>> {
    let catalog = Catalog::open(place, config, None, None)
        .inspect_err(|error| log::warn!("{error:#}"))
        .ok();
    let docs = catalog
        .iter()
        .flat_map(Catalog::docs)
        .filter(|doc| doc.role == Role::Rule && !catalog::is_remembered(&doc.path));
    let loaded = Agent::ALL
        .into_iter()
        .flat_map(|agent| agent.instruction_files(place));
    let rules: BTreeSet<PathBuf> = docs.map(|doc| doc.file.clone()).chain(loaded).collect();
    let mut missing: Vec<PathBuf> = rules
        .iter()
        .filter_map(|file| Some(file.strip_prefix(source).ok()?.to_owned()))
        .collect();
    let there = Place::new(&place.env, worktree)?;
    let git = Git::for_user(&place.env, worktree)?;
    let submodules = git.submodules()?;
    missing.retain(|file| {
        worktree.join(file).symlink_metadata().is_err()
            && there.check_links(file).is_ok()
            && !submodules.iter().any(|it| file.starts_with(it))
    });

    let ignored = git.ignored_among(&missing)?;
    for file in &ignored {
        copy(&source.join(file), &worktree.join(file))
            .with_context(|| format!("cannot copy {}", file.display()))?;
    }
    missing.retain(|file| !ignored.contains(file));
    Ok((!missing.is_empty()).then(|| {
        Notice::Warning(format!(
            "these rules are not on the worktree's branch, so its agent lacks them: {}",
            list(&missing)
        ))
    }))
}

/// Git leaves them empty, and filling them may take the network and the user's login.
pub fn empty_submodules(env: &Env, worktree: &Path) -> Result<Option<Notice>> {
    let mut empty = Git::for_user(env, worktree)?.submodules()?;
    empty.retain(|folder| !worktree.join(folder).join(".git").exists());
    Ok((!empty.is_empty()).then(|| Notice::Warning(format!(
        "the worktree's submodules are empty: {}\n  `git submodule update --init` fills them, there or in `worktree.setup`", list(&empty)))))
}

/// Copies a link as a link, so that nothing is read from where it leads.
fn copy(file: &Path, target: &Path) -> io::Result<()> {
    if let Some(folder) = target.parent() {
        fs::create_dir_all(folder)?;
    }
    match file.read_link() {
        Ok(destination) => std::os::unix::fs::symlink(destination, target),
        Err(_) => fs::copy(file, target).map(drop),
    }
}

/// Runs `worktree.setup` in the worktree. Its output goes to stderr, as stdout is for results.
pub fn run_setup(
    env: &Env,
    setup: &[String],
    source: &Path,
    worktree: &Path,
    branch: &str,
) -> Result<()> {
    let Some((name, args)) = setup.split_first() else {
        return Ok(());
    };
    let program = Place::new(env, worktree)?.program(name).with_context(|| {
        Hinted::new(
            format!("worktree.setup: there is no program `{name}`"),
            format!(
                "give the program and each of its arguments as an item of the list in {}",
                env.user_config().display()
            ),
        )
    })?;
    let status = Command::new(program)
        .args(args)
        .current_dir(worktree)
        .env("PWD", worktree)
        .env("CTXSUP_BRANCH", branch)
        .env("CTXSUP_SOURCE_CHECKOUT", source)
        .stdin(Stdio::null())
        .stdout(io::stderr())
        .status()
        .with_context(|| format!("worktree.setup: cannot run `{name}`"))?;
    ensure!(
        status.success(),
        "worktree.setup failed: `{}` ended with {status}",
        setup.join(" ")
    );
    Ok(())
}
