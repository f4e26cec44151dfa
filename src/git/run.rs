//! Running git in a repository that may have come from anyone.
//!
//! A repository's own config can name programs, which git would start with the user's rights: a
//! file system monitor, hooks, filters, and the transport for fetching a missing object. [`Git`]
//! switches all of them off. It also takes no lock that git can do without, so it never makes the
//! user's own git command fail.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::paths::Paths;
use crate::process;

const SAFE_OPTIONS: [&str; 6] = [
    "--no-pager",
    "--no-optional-locks",
    "-c",
    "core.fsmonitor=",
    "-c",
    "core.hooksPath=/dev/null",
];

/// Set in the environment of a git hook or alias, where they would lead git to another repository
/// or change the meaning of a path.
const FOREIGN_VARIABLES: [&str; 12] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_CONFIG",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// Runs git commands in one folder. Each is killed if it is still running at the deadline.
pub struct Git<'a> {
    paths: &'a Paths,
    program: PathBuf,
    folder: &'a Path,
    deadline: Instant,
    options: Vec<String>,
}

impl<'a> Git<'a> {
    /// Fails if git is not installed.
    pub fn new(paths: &'a Paths, folder: &'a Path, deadline: Instant) -> Result<Self> {
        // A relative entry in PATH would find a program called git in the repository itself.
        let program = std::env::split_paths(paths.var("PATH").unwrap_or_default())
            .filter(|folder| folder.is_absolute())
            .find_map(|folder| paths.program(folder.join("git").to_str()?))
            .context("git is not on PATH")?;
        Ok(Self {
            paths,
            program,
            folder,
            deadline,
            options: SAFE_OPTIONS.map(str::to_owned).into(),
        })
    }

    /// Also switches off every filter. A command that reads or writes the content of working files,
    /// such as `status` or `diff`, needs this. `diff` needs `--no-ext-diff --no-textconv` as well.
    pub fn without_filters(mut self) -> Result<Self> {
        let keys = self.search(
            &["config", "-z", "--name-only", "--get-regexp", r"^filter\."],
            b"",
        )?;
        let keys = String::from_utf8(keys).context("a git filter's name is not UTF-8")?;
        for key in keys.split_terminator('\0') {
            // `-c` takes the first `=` for the end of the key.
            ensure!(!key.contains('='), "cannot switch off git's `{key}`");
            self.options.extend(["-c".to_owned(), format!("{key}=")]);
        }
        Ok(self)
    }

    /// What the command prints. If it fails, the error has git's own message.
    pub fn output(&self, args: &[&str]) -> Result<Vec<u8>> {
        self.run(args, b"", ExitStatus::success)
    }

    /// As [`Self::output`], with `input` on standard input, for a command that exits with 1 when it
    /// finds nothing.
    pub fn search(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        self.run(args, input, |status| matches!(status.code(), Some(0 | 1)))
    }

    fn run(
        &self,
        args: &[&str],
        input: &[u8],
        is_fine: fn(&ExitStatus) -> bool,
    ) -> Result<Vec<u8>> {
        let name = args.first().unwrap_or(&"");
        let mut command = self.command();
        let output = process::output_by(command.args(args), input, self.deadline)
            .with_context(|| format!("git {name}"))?;
        if !is_fine(&output.status) {
            let message = String::from_utf8_lossy(&output.stderr);
            bail!("git {name}: {}", message.lines().next().unwrap_or("failed"));
        }
        Ok(output.stdout)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        let is_foreign = |name: &OsString| FOREIGN_VARIABLES.iter().any(|it| name == it);
        command
            .env_clear()
            .envs(self.paths.env().filter(|(name, _)| !is_foreign(name)))
            .env("GIT_NO_LAZY_FETCH", "1")
            .env("GIT_ALLOW_PROTOCOL", "")
            .env("GIT_TERMINAL_PROMPT", "0");
        // With a broken `.git`, git would go on upward and answer for another repository.
        let top = self.folder.ancestors().find(|it| it.join(".git").exists());
        if let Some(above) = top.and_then(Path::parent) {
            command.env("GIT_CEILING_DIRECTORIES", above);
        }
        command.args(&self.options).current_dir(self.folder);
        command
    }
}
