//! Building the search caches in a process of their own, at low priority, so that no prompt waits
//! for it.

use std::path::Path;
use std::process::Child;

use anyhow::{Context, Result};

use crate::catalog::Catalog;
use crate::config::Config;
use crate::place::Place;
use crate::{cache, process, rank};

const LOWEST_PRIORITY: i32 = 19;

/// Starts `ctxsup build-caches`.
pub fn spawn(exe: &Path, place: &Place, index: Option<&Path>) -> Result<Child> {
    process::in_background(exe, &place.cwd)
        .arg("build-caches")
        .args(index)
        .spawn()
        .context("cannot start building the caches")
}

/// The work of that process. It returns at once if another process is building for this project.
pub fn build(place: &Place, config: &Config, index: Option<&Path>) -> Result<()> {
    let folder = cache::search_folder(place);
    while let Some(lock) = cache::try_lock(&folder, "builder.lock")? {
        rustix::process::setpriority_process(None, LOWEST_PRIORITY)?;
        let mut catalog = Catalog::open(place, config, index, None)?;
        let built_for = catalog.generation();
        rank::build_caches(place, &catalog)?;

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
