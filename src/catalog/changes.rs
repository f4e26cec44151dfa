//! The files that differ from the last commit, as far as file times and sizes tell.
//!
//! This runs before every prompt, so it opens no file but the index, and looks only where a doc's
//! glob could match.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustc_hash::FxHashSet;
use rustix::fs::AtFlags;

use super::docs::Catalog;
use super::globs::Sieve;
use super::ignored::Ignored;
use super::repository::Repository;
use super::snapshot::FsSnapshot;
use super::tracked;
use crate::config::Config;
use crate::paths::Paths;
use crate::text;

const MAX_FILES: usize = 5000;
const MAX_FOLDERS: usize = 1000;
const MAX_CHANGED: usize = 200;

/// Edited, staged, deleted and new files that some doc's glob may match, relative to the project.
pub fn changed_files(paths: &Paths, config: &Config, catalog: &Catalog) -> Vec<String> {
    if !config.integrations.git {
        return Vec::new();
    }
    let sieve = Sieve::new(catalog.docs());
    if sieve.is_empty() {
        return Vec::new();
    }
    let mut changed = compare(&paths.project, &sieve).unwrap_or_default();
    changed.truncate(MAX_CHANGED);
    changed.sort_unstable();
    changed.dedup();
    changed
}

fn compare(project: &Path, sieve: &Sieve) -> Option<Vec<String>> {
    let repository = Repository::around(project)?;
    let inside = project.strip_prefix(repository.top()).ok()?.join("");
    let base = fs::File::open(project).ok()?;
    let since = repository.last_move();
    let (mut changed, mut touched, mut staged) = (Vec::new(), Vec::new(), Vec::new());
    let mut known = Known::default();
    let (mut checked, mut last_folder) = (0, Vec::new());
    let any_staged = tracked::parse(&repository.index()?, |entry| {
        let Some(path) = entry.path.strip_prefix(inside.as_os_str().as_bytes()) else {
            return;
        };
        let folder = &path[..memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1)];
        if folder != last_folder {
            folder.clone_into(&mut last_folder);
            known.add_folder(folder, sieve);
        }
        if !sieve.passes(path) {
            return;
        }
        known.paths.insert(text::hash(path));
        if !entry.is_checked_out || checked == MAX_FILES {
            return;
        }
        checked += 1;
        // The index keeps the low 32 bits of each number, and some builds of git keep no
        // nanoseconds.
        let (seconds, nanos) = entry.mtime;
        let list = match rustix::fs::statat(&base, path, AtFlags::SYMLINK_NOFOLLOW) {
            Err(_) => &mut changed,
            // Git writes a size of 0 for a file that it means to look at again.
            Ok(now) if entry.size != 0 && now.st_size as u32 != entry.size => &mut changed,
            Ok(now)
                if now.st_mtime as u32 != seconds
                    || ![0, now.st_mtime_nsec as u32].contains(&nanos) =>
            {
                &mut touched
            }
            Ok(_) if (i64::from(seconds), i64::from(nanos)) > since => &mut staged,
            Ok(_) => return,
        };
        list.push(String::from_utf8_lossy(path).into_owned());
    })?;
    // A new time alone is weak evidence. When most files have one, the tree was just cloned, copied
    // or restored.
    for weak in [touched].into_iter().chain(any_staged.then_some(staged)) {
        if weak.len() <= (checked / 2).max(3) {
            changed.extend(weak);
        }
    }
    changed.extend(known.newcomers(project, sieve, since));
    Some(changed)
}

/// The tracked files and folders that pass the sieve.
#[derive(Default)]
struct Known {
    /// Hashes of files and folders.
    paths: FxHashSet<u64>,
    folders: Vec<Vec<u8>>,
}

impl Known {
    fn add_folder(&mut self, folder: &[u8], sieve: &Sieve) {
        for folder in memchr::memrchr_iter(b'/', folder).map(|slash| &folder[..=slash]) {
            if !self.paths.insert(text::hash(folder)) {
                break;
            }
            if self.folders.len() < MAX_FOLDERS && sieve.enters(folder) {
                self.folders.push(folder.to_owned());
            }
        }
    }

    /// Finds the untracked files that appeared after `since`. A folder is listed only if it has
    /// changed since then itself.
    fn newcomers(mut self, project: &Path, sieve: &Sieve, since: (i64, i64)) -> Vec<String> {
        let is_recent = |path: &Path| {
            fs::symlink_metadata(path).is_ok_and(|meta| (meta.ctime(), meta.ctime_nsec()) >= since)
        };
        let (mut snapshot, mut ignored) = (FsSnapshot::<()>::default(), None);
        let mut found = Vec::new();
        self.folders.push(Vec::new());
        for _ in 0..2 * MAX_FOLDERS {
            let Some(folder) = self.folders.pop().filter(|_| found.len() < MAX_CHANGED) else {
                break;
            };
            let place = project.join(OsStr::from_bytes(&folder));
            let entries = is_recent(&place)
                .then(|| fs::read_dir(&place).ok())
                .flatten();
            for entry in entries.into_iter().flatten().flatten().take(MAX_FILES) {
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                let path = [
                    &folder[..],
                    entry.file_name().as_bytes(),
                    if is_folder { b"/" } else { b"" },
                ]
                .concat();
                let matters = if is_folder {
                    sieve.enters(&path) && path != b".git/"
                } else {
                    sieve.passes(&path)
                };
                if !matters || self.paths.contains(&text::hash(&path)) || !is_recent(&entry.path())
                {
                    continue;
                }
                let Ok(ignored) =
                    ignored.get_or_insert_with(|| Ignored::new(&mut snapshot, project, &[]))
                else {
                    continue;
                };
                match is_folder {
                    _ if ignored.by_pattern(&mut snapshot, &entry.path(), is_folder) => {}
                    true if entry.path().join(".git").exists() => {}
                    true => self.folders.push(path),
                    false => found.push(String::from_utf8_lossy(&path).into_owned()),
                }
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::tests::{open, wait_for_file_clock, write};

    fn run_git(paths: &Paths, args: &str) {
        let mut git = std::process::Command::new("git");
        git.env_clear()
            .env("HOME", &paths.home)
            .env("PATH", std::env::var_os("PATH").unwrap())
            .current_dir(&paths.cwd);
        let output = git
            .args(["-c", "user.name=t", "-c", "user.email=t@example.com"])
            .args(args.split(' '))
            .output()
            .unwrap();
        assert!(output.status.success(), "git {args}: {output:?}");
        wait_for_file_clock();
    }

    fn repository(init: &str) -> (tempfile::TempDir, Paths) {
        let (dir, paths) = Paths::scratch();
        write(
            &paths,
            "docs/sql.md",
            "---\nglobs: db/**/*.{sql,ddl}, *.rs\n---\nRules",
        );
        write(&paths, ".gitignore", "gen/");
        for file in [
            "db/a.sql", "db/b.sql", "db/c.sql", "db/d.ddl", "src/e.rs", "f.sql",
        ] {
            write(&paths, file, "one");
        }
        wait_for_file_clock();
        [init, "add .", "commit -m first"]
            .into_iter()
            .for_each(|args| run_git(&paths, args));
        (dir, paths)
    }

    fn changed(paths: &Paths) -> Vec<String> {
        changed_files(paths, &Config::default(), &open(paths))
    }

    #[test]
    fn edited_staged_deleted_and_new_files_are_changed_until_the_commit() {
        for (init, version) in [("init", 2), ("init", 4), ("init --object-format=sha256", 3)] {
            let (_dir, paths) = repository(init);
            run_git(&paths, &format!("update-index --index-version {version}"));
            assert_eq!(changed(&paths), [""; 0]);
            for (file, text) in [
                ("db/a.sql", "longer"),
                ("db/b.sql", "two"),
                ("src/e.rs", "staged"),
                ("db/new/g.sql", ""),
                ("gen/h.rs", ""),
                ("f.sql", "no glob"),
            ] {
                write(&paths, file, text);
            }
            fs::remove_file(paths.project.join("db/d.ddl")).unwrap();
            wait_for_file_clock();
            run_git(&paths, "add src");
            assert_eq!(
                changed(&paths),
                [
                    "db/a.sql",
                    "db/b.sql",
                    "db/d.ddl",
                    "db/new/g.sql",
                    "src/e.rs"
                ],
                "{init} {version}"
            );
            let mut off = Config::default();
            off.integrations.git = false;
            assert_eq!(changed_files(&paths, &off, &open(&paths)), [""; 0]);
            ["add .", "commit -m second"]
                .into_iter()
                .for_each(|args| run_git(&paths, args));
            assert_eq!(changed(&paths), [""; 0]);
        }
    }

    #[test]
    fn a_linked_worktree_has_its_own_branch_and_changes() {
        let (_dir, main) = repository("init -b main");
        run_git(&main, "worktree add -b feature/x ../tree");
        let tree = main.at(&main.home.join("tree/db")).unwrap();
        write(&tree, "db/c.sql", "edited");
        assert_eq!(
            (changed(&tree), changed(&main).len()),
            (vec!["db/c.sql".to_owned()], 0)
        );
        assert_eq!(
            Repository::around(&tree.project).unwrap().branch().unwrap(),
            "feature/x"
        );
    }

    #[test]
    fn a_tree_that_was_only_copied_has_no_changes() {
        let (_dir, paths) = repository("init");
        for file in ["db/a.sql", "db/b.sql", "db/c.sql", "db/d.ddl", "src/e.rs"] {
            write(&paths, file, "one");
        }
        assert_eq!(changed(&paths), [""; 0]);
    }

    #[test]
    fn a_tracked_doc_counts_although_a_pattern_covers_it() {
        let (_dir, paths) = repository("init");
        write(&paths, ".gitignore", "docs/");
        write(&paths, "docs/private.md", "Mine");
        assert_eq!(
            open(&paths)
                .docs()
                .iter()
                .map(|doc| doc.path.as_str())
                .collect::<Vec<_>>(),
            ["docs/sql.md"]
        );
    }

    #[test]
    fn no_part_of_an_index_causes_a_panic() {
        let (_dir, paths) = repository("init");
        let index = fs::read(paths.project.join(".git/index")).unwrap();
        for end in 0..index.len() {
            let mut entries = 0;
            tracked::parse(&[&index[..end], &[0xff; 3]].concat(), |_| entries += 1);
            assert!(entries <= 8);
        }
    }
}
