//! Building the search caches in a process of their own, at low priority, so that no prompt waits
//! for it.

use std::path::Path;
use std::process::Child;

use anyhow::{Context, Result};

use crate::catalog::Catalog;
use crate::config::Config;
use crate::paths::Paths;
use crate::{cache, process, select};

const LOWEST_PRIORITY: i32 = 19;

/// Starts `ctxsup build-caches`.
pub fn spawn(exe: &Path, paths: &Paths, index: Option<&Path>) -> Result<Child> {
    process::in_background(exe, &paths.cwd)
        .arg("build-caches")
        .args(index)
        .spawn()
        .context("cannot start building the caches")
}

/// The work of that process. It returns at once if another process is building for this project.
pub fn build(paths: &Paths, config: &Config, index: Option<&Path>) -> Result<()> {
    let folder = cache::search_folder(paths);
    while let Some(lock) = cache::try_lock(&folder, "builder.lock")? {
        rustix::process::setpriority_process(None, LOWEST_PRIORITY)?;
        let mut catalog = Catalog::open(paths, config, index, None)?;
        let built_for = catalog.generation();
        select::build_caches(paths, &catalog)?;

        // A builder that was started for docs added meanwhile has found the lock taken and ended,
        // so those docs are left to us. The lock is released before we look for them, so that any
        // doc that we do not see gets a builder of its own.
        drop(lock);
        catalog.refresh(None)?;
        if catalog.generation() == built_for {
            break;
        }
    }
    Ok(())
}
