//! Building the search caches in a process of their own, at low priority, so that no prompt waits for it.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};

use crate::catalog::Catalog;
use crate::config::Config;
use crate::paths::{Paths, create_private};
use crate::{select, text};

/// Starts `ctxsup build-caches`. It holds none of the caller's streams, so an agent does not wait for it.
pub fn spawn(exe: &Path, paths: &Paths, index: Option<&Path>) -> Result<Child> {
    let mut command = Command::new(exe);
    command
        .arg("build-caches")
        .args(index)
        .current_dir(&paths.cwd)
        .process_group(0);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command.spawn().context("cannot start building the caches")
}

/// The work of that process. It leaves at once if another is at it for this project.
pub fn build(paths: &Paths, config: &Config, index: Option<&Path>) -> Result<()> {
    create_private(&paths.cache)?;
    let project = text::hash(paths.project.as_os_str().as_encoded_bytes());
    let lock = File::create(paths.cache.join(format!("build-{project:016x}.lock")))?;
    if lock.try_lock().is_err() {
        return Ok(());
    }
    rustix::process::setpriority_process(None, 19)?;
    select::build_caches(
        paths,
        config,
        &Catalog::open(paths, config, index, None)?,
        &mut |_, _| {},
    )
}
