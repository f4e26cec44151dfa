//! Finding the root of the project that a folder is in.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::env::Env;
use crate::git::Checkout;
use crate::process;

/// A hook may be waiting, so a git that is slower than this is taken to allow nothing.
const GIT_TIMEOUT: Duration = Duration::from_secs(1);

/// The nearest folder from `cwd` upward that holds `.ctxsup/` or `.git`.
///
/// The home folder does not count, since its marker is there for dotfiles, and would make every
/// private note a doc of every folder below. Nor does another user's folder or marker, such as one
/// planted in `/tmp`, unless the user has told git to trust it.
pub fn find<'a>(cwd: &'a Path, env: &Env) -> Option<&'a Path> {
    for folder in cwd.ancestors() {
        let owners = marker_owners(folder);
        if owners.is_empty() || is_same_folder(folder, &env.home) {
            continue;
        }
        let is_own_folder = folder.metadata().is_ok_and(|meta| is_user(meta.uid(), env));
        let is_own = is_own_folder && owners.iter().all(|&owner| is_user(owner, env));
        if is_own || git_trusts(folder, env) {
            return Some(project_in_worktree(cwd, folder).unwrap_or(folder));
        }
    }
    None
}

/// A project inside a repository may be marked by a config that is not committed, and that a
/// worktree therefore lacks.
fn project_in_worktree<'a>(cwd: &'a Path, top: &Path) -> Option<&'a Path> {
    let main = (cwd != top).then(|| Checkout::counterpart(top))??;
    let is_marked = |folder: &&Path| {
        let inside = folder.strip_prefix(top).unwrap_or(folder);
        main.join(inside).join(super::PROJECT_CONFIG).exists()
    };
    cwd.ancestors()
        .take_while(|folder| *folder != top)
        .find(is_marked)
}

/// The user ids that own the folder's markers. A link's own owner counts, not its target's.
fn marker_owners(folder: &Path) -> Vec<u32> {
    let (git, ctxsup) = (folder.join(".git"), folder.join(".ctxsup"));
    let mut owners = Vec::new();
    for (marker, counts) in [(&git, git.exists()), (&ctxsup, ctxsup.is_dir())] {
        if counts && let Ok(meta) = marker.symlink_metadata() {
            owners.push(meta.uid());
        }
    }
    owners
}

pub fn is_same_folder(one: &Path, other: &Path) -> bool {
    match (one.metadata(), other.metadata()) {
        (Ok(one), Ok(other)) => (one.dev(), one.ino()) == (other.dev(), other.ino()),
        _ => false,
    }
}

/// Whether a user id is ours. As for git, someone who runs `sudo` still owns their own files.
fn is_user(owner: u32, env: &Env) -> bool {
    let user = rustix::process::geteuid();
    let before_sudo = env.var("SUDO_UID");
    owner == user.as_raw()
        || (user.is_root() && before_sudo.is_some_and(|id| id == owner.to_string()))
}

/// Whether git's `safe.directory` covers the folder.
fn git_trusts(folder: &Path, env: &Env) -> bool {
    let mut git = Command::new("git");
    // Outside any repository, git reads only the system's and the user's own config.
    git.args(["config", "-z", "--get-all", "safe.directory"])
        .env_clear()
        .envs(env.vars())
        .env("GIT_DIR", "/dev/null")
        .current_dir("/");
    let Ok(output) = process::output_by(&mut git, b"", Instant::now() + GIT_TIMEOUT) else {
        return false;
    };
    let entries = String::from_utf8_lossy(&output.stdout);
    is_listed(folder, &env.home, entries.split_terminator('\0'))
}

fn is_listed<'a>(folder: &Path, home: &Path, entries: impl Iterator<Item = &'a str>) -> bool {
    let resolve = |entry: &str| match entry.strip_prefix("~/") {
        Some(rest) => home.join(rest).canonicalize().ok(),
        None if entry.starts_with('/') => Path::new(entry).canonicalize().ok(),
        None => None,
    };
    let mut is_listed = false;
    for entry in entries {
        match (entry, entry.strip_suffix('*')) {
            // An empty entry takes back all that came before it.
            ("", _) => is_listed = false,
            ("*", _) => is_listed = true,
            (_, Some(parent)) if parent.ends_with('/') => {
                is_listed |= resolve(parent).is_some_and(|parent| folder.starts_with(parent));
            }
            _ => is_listed |= resolve(entry).is_some_and(|listed| listed == folder),
        }
    }
    is_listed
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn scratch() -> (tempfile::TempDir, std::path::PathBuf) {
        let dir = tempfile::tempdir().unwrap();
        let home = dir.path().canonicalize().unwrap();
        fs::create_dir_all(home.join("code/app/web/src")).unwrap();
        (dir, home)
    }

    #[test]
    fn the_root_is_the_nearest_marked_folder_that_is_not_home() {
        let (_dir, home) = scratch();
        let (cwd, env) = (
            home.join("code/app/web/src"),
            Env::new([("HOME".into(), home.clone().into())]).unwrap(),
        );
        fs::create_dir(home.join(".git")).unwrap();
        fs::create_dir(home.join(".ctxsup")).unwrap();
        assert_eq!(find(&cwd, &env), None);
        fs::create_dir(home.join("code/app/.git")).unwrap();
        assert_eq!(find(&cwd, &env).unwrap(), home.join("code/app"));
        fs::create_dir(home.join("code/app/web/.ctxsup")).unwrap();
        assert_eq!(find(&cwd, &env).unwrap(), home.join("code/app/web"));
    }

    #[test]
    fn another_users_folder_counts_only_if_safe_directory_covers_it() {
        let (_dir, home) = scratch();
        let vars = [
            ("HOME", home.to_str().unwrap()),
            ("PATH", env!("PATH")),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ];
        let env = Env::new(vars.map(|(name, value)| (name.into(), value.into()))).unwrap();
        assert!(!is_user(rustix::process::geteuid().as_raw() + 1, &env));
        for (entries, is_trusted) in [
            (&[][..], false),
            (&["~/code"], false),
            (&["~/code/app"], true),
            (&["~/code/*"], true),
            (&["*"], true),
            (&["*", ""], false),
        ] {
            let lines: Vec<String> = entries
                .iter()
                .map(|it| format!("directory = {it}\n"))
                .collect();
            fs::write(
                home.join(".gitconfig"),
                format!("[safe]\n{}", lines.concat()),
            )
            .unwrap();
            assert_eq!(
                git_trusts(&home.join("code/app"), &env),
                is_trusted,
                "{entries:?}"
            );
        }
    }
}
