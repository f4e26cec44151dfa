//! A scratch HOME with a git project in it, and ctxsup run there with a cleared environment.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const CTXSUP: &str = env!("CARGO_BIN_EXE_ctxsup");

pub struct Sandbox {
    _dir: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    pub env: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let dir = tempfile::Builder::new().prefix("cs").tempdir().unwrap();
        let home = dir.path().canonicalize().unwrap();
        let project = home.join("project");
        for folder in ["project", "bin", "tmp"] {
            fs::create_dir_all(home.join(folder)).unwrap();
        }
        if let Some(tmux) = tmux() {
            std::os::unix::fs::symlink(tmux, home.join("bin/tmux")).unwrap();
        }
        let inside = |path: &str| home.join(path).display().to_string();
        let env = [
            ("HOME", home.display().to_string()),
            ("PATH", format!("{}:/usr/bin:/bin", inside("bin"))),
            ("TMPDIR", inside("tmp")),
            ("TMUX_TMPDIR", inside("tmp")),
            ("LANG", "C.UTF-8".into()),
            ("TERM", "xterm-256color".into()),
            ("SHELL", "/bin/sh".into()),
        ];
        let sandbox = Self {
            _dir: dir,
            project,
            env: env.map(|(name, value)| (name.to_owned(), value)).into(),
            home,
        };
        sandbox.git(&["init", "--quiet", "--initial-branch=main"]);
        sandbox
    }

    /// What a git command in the project prints. It must succeed.
    pub fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
        let outcome = finish(self.command("git").args(identity).args(args), b"");
        assert_eq!(outcome.code, 0, "git {args:?}: {outcome:#?}");
        outcome.stdout
    }

    /// Commits every file, so that none counts as changed.
    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "work"]);
    }

    /// A path in the project or, for `~/...`, in the home folder.
    pub fn path(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/")
            .map_or_else(|| self.project.join(path), |rest| self.home.join(rest))
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let file = self.path(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, content).unwrap();
        file
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.env)
            .current_dir(&self.project);
        command
    }

    pub fn run(&self, args: &[&str]) -> Outcome {
        finish(self.command(CTXSUP).args(args), b"")
    }

    /// The stdout of a command that must succeed.
    pub fn ok(&self, args: &[&str]) -> String {
        let outcome = self.run(args);
        assert_eq!(outcome.code, 0, "ctxsup {args:?}: {outcome:#?}");
        outcome.stdout
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }
}

impl Drop for Sandbox {
    /// Ends every tmux server that the test started, and so the agents and supervisors in them.
    fn drop(&mut self) {
        for folder in entries(&self.home.join("tmp")) {
            if !folder.file_name().to_string_lossy().starts_with("tmux-") {
                continue;
            }
            for socket in entries(&folder.path()) {
                let mut tmux = self.command("tmux");
                // The server may have ended by itself.
                let _ = tmux
                    .arg("-S")
                    .arg(socket.path())
                    .arg("kill-server")
                    .output();
            }
        }
    }
}

/// The entries of a folder; none if it cannot be read.
fn entries(folder: &Path) -> Vec<fs::DirEntry> {
    match fs::read_dir(folder) {
        Ok(entries) => entries.flatten().collect(),
        Err(_) => Vec::new(),
    }
}

/// The user's tmux, wherever it is installed.
pub fn tmux() -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join("tmux"))
        .find(|file| file.is_file())
}

/// Runs a command to its end with `stdin` as its input.
pub fn finish(command: &mut Command, stdin: &[u8]) -> Outcome {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command may rightly end without reading its input.
    let _ = child.stdin.take().unwrap().write_all(stdin);
    let output = child.wait_with_output().unwrap();
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Outcome {
        code: output.status.code().unwrap_or(-1),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

/// Polls until `probe` has an answer.
#[track_caller]
pub fn until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(30);
    loop {
        if let Some(answer) = probe() {
            return answer;
        }
        assert!(Instant::now() < deadline, "timed out waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
