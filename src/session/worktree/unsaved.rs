//! Finding the work in a worktree that `git status` does not show: ignored files that someone
//! wrote, and what lies in submodules and other repositories inside it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::env::Env;
use crate::git::{Checkout, Git};

/// The file in a worktree's git folder whose time says when the worktree was ready. What is older
/// was copied or made by its set-up.
pub const READY_MARKER: &str = "ctxsup-ready";

/// Folders that a build, a package manager or a test run makes. So does any with a CACHEDIR.TAG.
const MADE_FOLDERS: [&str; 44] = [
    ".angular",
    ".astro",
    ".build",
    ".cache",
    ".dart_tool",
    ".direnv",
    ".docusaurus",
    ".eggs",
    ".gradle",
    ".hypothesis",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".nx",
    ".nyc_output",
    ".output",
    ".parcel-cache",
    ".pnpm-store",
    ".pytest_cache",
    ".ruff_cache",
    ".stack-work",
    ".svelte-kit",
    ".terraform",
    ".tox",
    ".turbo",
    ".venv",
    ".vite",
    ".yarn",
    ".zig-cache",
    "Pods",
    "__pycache__",
    "_build",
    "_site",
    "build",
    "coverage",
    "dist",
    "htmlcov",
    "node_modules",
    "obj",
    "out",
    "target",
    "vendor",
    "zig-out",
];

/// How the names of such files and folders end.
const MADE_ENDINGS: [&str; 24] = [
    ".DS_Store",
    ".a",
    ".class",
    ".coverage",
    ".dll",
    ".dylib",
    ".egg-info",
    ".eslintcache",
    ".exe",
    ".jar",
    ".lock",
    ".log",
    ".o",
    ".pyc",
    ".so",
    ".tsbuildinfo",
    ".wasm",
    "-lock.json",
    "-lock.yaml",
    "next-env.d.ts",
    "cmake-build-debug",
    ".min.js",
    ".js.map",
    "/.husky/_",
];

/// A clone is looked for this many levels down in a folder that is otherwise disposable.
const CLONE_DEPTH: usize = 3;

/// What would be lost with the checkout around `git`, each with a few words on why.
pub fn find(env: &Env, checkout: &Checkout) -> Result<Vec<String>> {
    let marker = checkout.git_dir.join(READY_MARKER).metadata();
    let mut search = Search {
        env,
        top: &checkout.top,
        main: checkout.main_checkout(),
        ready_at: marker.map_or((0, 0), |meta| (meta.mtime(), meta.mtime_nsec())),
        found: Vec::new(),
    };
    search.checkout(&checkout.top)?;
    search.submodule_repositories(&checkout.git_dir.join("modules"))?;
    Ok(search.found)
}

struct Search<'a> {
    env: &'a Env,
    top: &'a Path,
    main: Option<&'a Path>,
    /// Seconds and nanoseconds.
    ready_at: (i64, i64),
    found: Vec<String>,
}

impl Search<'_> {
    fn checkout(&mut self, folder: &Path) -> Result<()> {
        let git = Git::for_user(self.env, folder)?;
        for ignored in git.ignored_entries()? {
            self.entry(
                &folder.join(ignored).components().collect::<PathBuf>(),
                None,
            )?;
        }
        for submodule in git.submodules()?.iter().map(|path| folder.join(path)) {
            if submodule.join(".git").exists() {
                self.repository(&submodule)?;
            } else if submodule
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_some())
            {
                self.report(&submodule, "files in a submodule's empty folder");
            }
        }
        Ok(())
    }

    /// Inside a disposable folder, `levels_left` says how much further to look for a clone.
    fn entry(&mut self, path: &Path, levels_left: Option<usize>) -> Result<()> {
        let meta = path
            .symlink_metadata()
            .with_context(|| format!("cannot look at {}", path.display()))?;
        let levels_left = levels_left.or(is_made(path, meta.is_dir()).then_some(CLONE_DEPTH));
        if meta.is_dir() && path.join(".git").exists() {
            self.repository(path)?;
        } else if meta.is_dir() && levels_left != Some(0) {
            for entry in path
                .read_dir()
                .with_context(|| format!("cannot look into {}", path.display()))?
            {
                self.entry(&entry?.path(), levels_left.map(|levels| levels - 1))?;
            }
        } else if meta.is_file()
            && levels_left.is_none()
            && (meta.ctime(), meta.ctime_nsec()) > self.ready_at
            && !self.is_reproducible(path)
        {
            self.report(path, "ignored");
        }
        Ok(())
    }

    /// Whether a file is empty, a compiled program, or the same as in the main checkout.
    fn is_reproducible(&self, file: &Path) -> bool {
        const PROGRAM_STARTS: [&[u8]; 2] = [b"\x7fELF", b"\xcf\xfa\xed\xfe"];
        const MAX_COMPARED_BYTES: u64 = 256 << 20;
        let is_small = file
            .metadata()
            .is_ok_and(|meta| meta.len() <= MAX_COMPARED_BYTES);
        let Some(content) = is_small.then(|| fs::read(file).ok()).flatten() else {
            return false;
        };
        let original = self
            .main
            .zip(file.strip_prefix(self.top).ok())
            .map(|(main, inside)| main.join(inside));
        content.is_empty()
            || PROGRAM_STARTS
                .iter()
                .any(|start| content.starts_with(start))
            || original.is_some_and(|original| {
                original.is_file() && fs::read(original).is_ok_and(|it| it == content)
            })
    }

    fn repository(&mut self, folder: &Path) -> Result<()> {
        let git = Git::for_user(self.env, folder)?;
        if !git.uncommitted_files()?.is_empty() {
            self.report(folder, "a repository with uncommitted changes");
        } else if git.has_unpushed_commits()? {
            self.report(folder, "a repository with commits that no remote has");
        }
        self.checkout(folder)
    }

    /// Git keeps a submodule's commits with the worktree, even after `git submodule deinit`.
    fn submodule_repositories(&mut self, folder: &Path) -> Result<()> {
        if !folder.join("HEAD").is_file() {
            for entry in folder.read_dir().into_iter().flatten() {
                self.submodule_repositories(&entry?.path())?;
            }
        } else if Git::for_user(self.env, folder)?.has_unpushed_commits()? {
            let name = folder.file_name().unwrap_or_default();
            self.report(
                Path::new(name),
                "a submodule with commits that no remote has",
            );
        }
        Ok(())
    }

    fn report(&mut self, path: &Path, why: &str) {
        let shown = path.strip_prefix(self.top).unwrap_or(path);
        self.found.push(format!("{} ({why})", shown.display()));
    }
}

fn is_made(path: &Path, is_folder: bool) -> bool {
    let is_marked = || {
        ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"]
            .iter()
            .any(|name| path.join(name).exists())
    };
    let written = path.to_string_lossy();
    MADE_ENDINGS.iter().any(|ending| written.ends_with(ending))
        || (is_folder && (MADE_FOLDERS.iter().any(|name| path.ends_with(name)) || is_marked()))
}
