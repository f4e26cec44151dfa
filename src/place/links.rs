//! The one check for every path that a project has a say in.
//!
//! A project comes with a clone, so someone else may have made its symlinks. Following one could
//! send a private file to the model, copy it to the log, or overwrite it.

use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail};

use super::{Place, root};

/// The system gives up on a path after about this many links too.
const MAX_LINKS: usize = 40;

impl Place {
    /// Fails if a link inside the project would take `path` out of it. Call this before reading or
    /// writing any file whose name the project provides or could have replaced. The file need not
    /// exist, and a path that the user spells out of the project passes.
    pub fn check_links(&self, path: &Path) -> Result<()> {
        // In the home folder the links are the user's own, as with dotfiles that are kept
        // elsewhere.
        if root::is_same_folder(&self.root, &self.env.home) {
            return Ok(());
        }
        let mut walk = Walk {
            project: &self.root,
            links_left: MAX_LINKS,
        };
        if walk.resolve(PathBuf::new(), &self.cwd.join(path)).is_none() {
            let shown = path.strip_prefix(&self.root).unwrap_or(path);
            bail!(
                "cannot use {}: a link leads it out of the project",
                shown.display()
            );
        }
        Ok(())
    }
}

struct Walk<'a> {
    project: &'a Path,
    links_left: usize,
}

impl Walk<'_> {
    /// Where `path` leads from the folder `place`, or `None` if one of the project's links leads
    /// out of it or in a circle. Unlike `canonicalize`, this also follows a link to a file that
    /// does not exist yet, which a write would create.
    fn resolve(&mut self, mut place: PathBuf, path: &Path) -> Option<PathBuf> {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(place.pop()),
                Component::RootDir | Component::Prefix(_) => place.push(part),
                Component::Normal(name) => match place.join(name).read_link() {
                    Ok(target) => {
                        self.links_left = self.links_left.checked_sub(1)?;
                        let is_projects_link = place.starts_with(self.project);
                        place = self.resolve(place, &target)?;
                        if is_projects_link && !place.starts_with(self.project) {
                            return None;
                        }
                    }
                    Err(_) => place.push(name),
                },
            }
        }
        Some(place)
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn only_a_link_of_the_projects_that_leaves_it_is_refused() {
        let (_dir, place) = Place::scratch();
        std::fs::create_dir(place.root.join("docs")).unwrap();
        for (link, target) in [
            ("project/inner", "docs"),
            ("project/round", "../project/docs"),
            ("project/out", ".."),
            ("project/docs/dangling", "../../missing"),
            ("project/chain", "docs/dangling"),
            ("project/circle", "circle"),
            ("own", "/etc"),
        ] {
            symlink(target, place.env.home.join(link)).unwrap();
        }
        for allowed in [
            "docs/new.md",
            "inner/a.md",
            "round/a.md",
            "../private",
            "../own/hosts",
        ] {
            assert!(place.check_links(Path::new(allowed)).is_ok(), "{allowed}");
        }
        for refused in [
            "out/private",
            "docs/dangling",
            "inner/dangling",
            "chain",
            "circle",
        ] {
            let error = place.check_links(Path::new(refused)).unwrap_err();
            assert!(error.to_string().contains(refused), "{error}");
        }
    }
}
