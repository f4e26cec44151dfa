//! A path to this program that a running session can go on calling after an upgrade.
//!
//! Homebrew, Nix and mise keep each release in a folder of its own, and remove the old one.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::env::Env;
use crate::files::create_private;
use crate::place::Place;

pub fn lasting_path(place: &Place) -> Result<PathBuf> {
    let real = std::env::current_exe().and_then(|exe| exe.canonicalize());
    let real = real.context("cannot find ctxsup's own program")?;
    if let Some(link) = link_to(&real, place) {
        return Ok(link);
    }
    if !is_in_release_folder(&real) {
        return Ok(real);
    }
    Ok(keep_copy(&real, &place.env).unwrap_or_else(|error| {
        log::warn!("cannot keep a copy of {}: {error:#}", real.display());
        real
    }))
}

/// The link that the user ran, or one on `PATH`. An upgrade points it at the new release.
fn link_to(real: &Path, place: &Place) -> Option<PathBuf> {
    let mut candidates = Vec::from_iter(std::env::args_os().next().map(PathBuf::from));
    for folder in std::env::split_paths(place.env.var("PATH").unwrap_or_default()) {
        candidates.push(folder.join("ctxsup"));
    }
    candidates.into_iter().find(|candidate| {
        candidate.is_absolute()
            && candidate != real
            && !is_in_release_folder(candidate)
            && candidate.canonicalize().is_ok_and(|target| target == real)
    })
}

fn is_in_release_folder(program: &Path) -> bool {
    let path = program.to_string_lossy();
    path.contains(env!("CARGO_PKG_VERSION"))
}

/// Keeps one copy in the state folder, which the next release replaces when it starts a session.
fn keep_copy(real: &Path, env: &Env) -> Result<PathBuf> {
    let folder = env.state.join("bin");
    let copy = folder.join("ctxsup");
    let wanted = real.metadata()?;
    if let Ok(kept) = copy.metadata()
        && kept.len() == wanted.len()
        && kept.modified()? == wanted.modified()?
    {
        return Ok(copy);
    }
    create_private(&folder)?;
    let draft = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path();
    fs::copy(real, &draft)?;
    fs::File::open(&draft)?.set_modified(wanted.modified()?)?;
    draft.persist(&copy)?;
    Ok(copy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_copy_outlives_its_release_and_follows_the_next() {
        let (_dir, place) = Place::scratch();
        let program = place
            .env
            .home
            .join(concat!("ctxsup-", env!("CARGO_PKG_VERSION")));
        assert!(is_in_release_folder(&program));
        for content in ["old", "newer"] {
            fs::write(&program, content).unwrap();
            let copy = keep_copy(&program, &place.env).unwrap();
            fs::remove_file(&program).unwrap();
            assert_eq!(fs::read_to_string(copy).unwrap(), content);
        }
    }
}
