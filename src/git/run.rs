//! Running git in a repository that may have come from anyone.
//!
//! A repository's own config can name programs, which git would start with the user's rights: a
//! file system monitor, hooks, filters, and the transport for fetching a missing object. [`Git`]
//! switches all of them off. It also takes no lock that git can do without, so it never makes the
//! user's own git command fail. Only [`Git::for_user`] behaves like the user's own git.

use std::ffi::{OsStr, OsString};
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use crate::env::Env;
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

/// Runs git commands in one folder.
pub struct Git<'a> {
    env: &'a Env,
    program: PathBuf,
    folder: &'a Path,
    /// A command is killed if it still runs by then. `None` for commands that the user asked for.
    deadline: Option<Instant>,
    options: Vec<String>,
    /// An index to use in place of the checkout's own.
    index: Option<PathBuf>,
}

impl<'a> Git<'a> {
    /// Fails if git is not installed.
    pub fn new(env: &'a Env, folder: &'a Path, deadline: Instant) -> Result<Self> {
        Ok(Self {
            deadline: Some(deadline),
            options: SAFE_OPTIONS.map(str::to_owned).into(),
            ..Self::for_user(env, folder)?
        })
    }

    /// For what the user asked for, such as a new worktree. The repository's filters and hooks run,
    /// as Git LFS needs them to, and a command takes as long as it takes.
    pub fn for_user(env: &'a Env, folder: &'a Path) -> Result<Self> {
        let program = env.installed("git").context("git is not on PATH")?;
        Ok(Self {
            env,
            program,
            folder,
            deadline: None,
            options: vec!["--no-optional-locks".to_owned()],
            index: None,
        })
    }

    pub(super) fn use_index(&mut self, index: PathBuf) {
        self.index = Some(index);
        // A split index would leave a part of itself in the repository.
        self.options
            .extend(["-c", "core.splitIndex=false"].map(str::to_owned));
    }

    /// Starts a command on this process's terminal. Its output goes to standard error.
    pub fn start(&self, args: &[&str]) -> Result<std::process::Child> {
        self.command()
            .args(args)
            .stdout(std::io::stderr())
            .spawn()
            .context("cannot run git")
    }

    /// Runs a command on this process's own terminal and output.
    pub(super) fn show(&self, args: &[&str]) -> Result<()> {
        let name = args.first().unwrap_or(&"");
        let status = self.command().args(args).status();
        let status = status.with_context(|| format!("git {name}"))?;
        // The reader, such as `head` or a pager, may have all that it wants before the end.
        let is_fine = status.success() || status.signal() == Some(libc::SIGPIPE);
        ensure!(is_fine, "git {name} ended with {status}");
        Ok(())
    }

    /// Also switches off every filter and merge driver. A command that reads or writes the content of working files,
    /// such as `status` or `diff`, needs this. `diff` needs `--no-ext-diff --no-textconv` as well.
    pub fn without_filters(mut self) -> Result<Self> {
        let keys = self.search(
            &[
                "config",
                "-z",
                "--name-only",
                "--get-regexp",
                r"^filter\.|^merge\..*\.driver$",
            ],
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
        command.args(args);
        let output = match self.deadline {
            Some(deadline) => process::output_by(&mut command, input, deadline),
            None => output_in_foreground(&mut command, input),
        };
        let output = output.with_context(|| format!("git {name}"))?;
        if !is_fine(&output.status) {
            let message = String::from_utf8_lossy(&output.stderr);
            // The user's own command may fail in a hook or a filter, which git names last.
            let shown = match self.deadline {
                Some(_) => message.lines().next(),
                None => Some(message.trim_end()).filter(|all| !all.is_empty()),
            };
            bail!("git {name}: {}", shown.unwrap_or("failed"));
        }
        Ok(output.stdout)
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        let is_foreign = |name: &OsString| FOREIGN_VARIABLES.iter().any(|it| name == it);
        command
            .env_clear()
            .envs(self.env.vars().filter(|(name, _)| !is_foreign(name)));
        if self.deadline.is_some() {
            command
                .env("GIT_NO_LAZY_FETCH", "1")
                .env("GIT_ALLOW_PROTOCOL", "")
                .env("GIT_TERMINAL_PROMPT", "0");
        }
        if let Some(index) = &self.index {
            command.env("GIT_INDEX_FILE", index);
        }
        // With a broken `.git`, git would go on upward and answer for another repository.
        let top = self.folder.ancestors().find(|it| it.join(".git").exists());
        if let Some(above) = top.and_then(Path::parent) {
            command.env("GIT_CEILING_DIRECTORIES", above);
        }
        command.args(&self.options).current_dir(self.folder);
        command
    }
}

/// Runs a command in this process's group, so that it can ask for a password and Ctrl-C reaches it.
fn output_in_foreground(command: &mut Command, input: &[u8]) -> Result<Output> {
    if !input.is_empty() {
        // Unlike a pipe, a file cannot fill up while the command's output is still unread.
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        file.rewind()?;
        command.stdin(file);
    }
    Ok(command.output()?)
}

/// The parts of what git prints with `-z`, as they are.
pub(super) fn raw_fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|&byte| byte == 0)
        .filter(|field| !field.is_empty())
}

pub(super) fn as_path(field: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(field))
}
