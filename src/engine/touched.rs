//! The name that the docs' globs know a touched file by.

use std::path::{Path, PathBuf};

use crate::git::Checkout;

/// The path of `file` from the root of `project`, or `None` if it lies outside. A file in another
/// worktree of the repository counts as the same file of the project.
pub fn project_path(project: &Path, file: &Path) -> Option<String> {
    let real = real_path(file)?;
    let inside = in_other_worktree(project, &real)
        .or_else(|| real.strip_prefix(project).ok())
        // A link in the project may lead out of it.
        .or_else(|| file.strip_prefix(project).ok().filter(|_| !climbs(file)))?;
    Some(inside.to_str()?.to_owned()).filter(|path| !path.is_empty())
}

/// Resolves links and `..` as far as the path exists.
fn real_path(file: &Path) -> Option<PathBuf> {
    for existing in file.ancestors() {
        if let Ok(mut real) = existing.canonicalize() {
            let rest = file
                .strip_prefix(existing)
                .ok()
                .filter(|rest| !climbs(rest))?;
            real.extend(rest);
            return Some(real);
        }
    }
    None
}

fn climbs(path: &Path) -> bool {
    path.iter().any(|part| part == "..")
}

fn in_other_worktree<'a>(project: &Path, file: &'a Path) -> Option<&'a Path> {
    let theirs = Checkout::around(file.parent()?).filter(|checkout| checkout.top != project)?;
    let ours = Checkout::around(project).filter(|ours| ours.common_dir == theirs.common_dir)?;
    let their_project = theirs.top.join(project.strip_prefix(&ours.top).ok()?);
    file.strip_prefix(their_project).ok()
}
