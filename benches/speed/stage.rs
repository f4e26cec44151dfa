//! A scratch home with a project in it, and a stand-in agent to supervise.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::corpus::{self, Corpus};
use crate::timing::{Run, time};

pub const CTXSUP: &str = env!("CARGO_BIN_EXE_ctxsup");

/// The stand-in agent. It writes its supervisor's process id and socket to the FIFO `~/started`,
/// and then waits.
const AGENT: &str = "#!/bin/sh\necho \"$PPID $CTXSUP_SOCKET\" > \"$HOME/started\"\nexec cat\n";

pub struct Stage {
    binary: PathBuf,
    home: tempfile::TempDir,
    supervisor: Option<Supervisor>,
}

struct Supervisor {
    pid: u32,
    socket: String,
}

/// What a supervisor costs while nothing happens.
pub struct IdleCost {
    pub megabytes: f64,
    /// The CPU time that it uses in three seconds.
    pub cpu_ms: f64,
}

impl Stage {
    /// A project with this many docs, for the binary that Cargo has just built.
    pub fn new(corpus: &Corpus, docs: usize) -> Self {
        Self::for_binary(Path::new(CTXSUP), corpus, docs)
    }

    pub fn for_binary(binary: &Path, corpus: &Corpus, docs: usize) -> Self {
        let stage = Self {
            binary: binary.to_owned(),
            home: tempfile::tempdir().unwrap(),
            supervisor: None,
        };
        stage.write("project/.git/HEAD", "ref: refs/heads/main\n");
        for number in 0..docs {
            let path = format!("project/docs/part-{}/page-{number}.md", number / 50);
            stage.write(&path, &corpus.doc(number));
        }
        let agent = stage.write("bin/claude", AGENT);
        fs::set_permissions(agent, PermissionsExt::from_mode(0o755)).unwrap();
        time(Command::new("mkfifo").arg(stage.path("started")), "");
        stage
    }

    /// Copies the files of `folder` into the project.
    pub fn with_files_of(self, folder: &Path) -> Self {
        for file in corpus::files(folder) {
            let copy = self
                .path("project")
                .join(file.strip_prefix(folder).unwrap());
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(copy, fs::read(file).unwrap()).unwrap();
        }
        self
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.home.path().join(path)
    }

    pub fn write(&self, path: &str, text: &str) -> PathBuf {
        let file = self.path(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, text).unwrap();
        file
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let path = format!(
            "{}:{}",
            self.path("bin").display(),
            std::env::var("PATH").unwrap()
        );
        command
            .env_clear()
            .env("PATH", path)
            .env("HOME", self.path(""))
            .env("TMUX_TMPDIR", self.path(""))
            .current_dir(self.path("project"));
        if let Some(supervisor) = &self.supervisor {
            command.env("CTXSUP_SOCKET", &supervisor.socket);
        }
        command
    }

    pub fn ctxsup(&self, args: &[&str]) -> Command {
        let mut command = self.command(&self.binary);
        command.args(args);
        command
    }

    /// Downloads the default model into this home.
    pub fn with_model(self) -> Self {
        let for_the_network = |name: &str| {
            name.starts_with("HF_")
                || name.starts_with("SSL_")
                || name.to_uppercase().ends_with("_PROXY")
        };
        time(
            self.ctxsup(&["model", "pull"])
                .envs(std::env::vars().filter(|(name, _)| for_the_network(name))),
            "",
        );
        self
    }

    pub fn indexed(self) -> Self {
        time(&mut self.ctxsup(&["index", "--output", "/dev/null"]), "");
        self
    }

    /// Runs a command that starts the stand-in agent. Returns the milliseconds until the agent
    /// wrote to `~/started`, and what it wrote.
    pub fn start(&self, command: &mut Command) -> (f64, String) {
        let start = Instant::now();
        let mut child = command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let said = fs::read_to_string(self.path("started")).unwrap();
        let elapsed = start.elapsed();
        assert!(child.wait().unwrap().success());
        (elapsed.as_secs_f64() * 1e3, said)
    }

    pub fn supervised(mut self) -> Self {
        let (_, said) = self.start(&mut self.ctxsup(&["run", "claude", "-d"]));
        let (pid, socket) = said.trim().split_once(' ').unwrap();
        self.supervisor = Some(Supervisor {
            pid: pid.parse().unwrap(),
            socket: socket.to_owned(),
        });
        self.hook("SessionStart", "warm", json!({"source": "startup"}));
        // The supervisor loads the project while a real agent starts and its user types. This
        // pause stands for that time.
        std::thread::sleep(Duration::from_secs(3));
        self
    }

    pub fn hook(&self, event: &str, conversation: &str, mut fields: Value) -> Run {
        fields["hook_event_name"] = event.into();
        fields["session_id"] = conversation.into();
        fields["cwd"] = json!(self.path("project"));
        fields["transcript_path"] = json!(self.path(&format!("{conversation}.jsonl")));
        time(&mut self.ctxsup(&["hook", "claude"]), &fields.to_string())
    }

    /// Calls the hooks of a whole turn, and returns the run of the prompt's hook.
    pub fn turn(&self, conversation: &str, number: usize, prompt: &str) -> Run {
        let run = self.hook(
            "UserPromptSubmit",
            conversation,
            json!({"prompt_id": number.to_string(), "prompt": prompt}),
        );
        self.hook(
            "Stop",
            conversation,
            json!({"prompt_id": number.to_string()}),
        );
        run
    }

    /// `None` without a supervisor, or without Linux's `/proc`.
    pub fn idle_supervisor(&self) -> Option<IdleCost> {
        let process = PathBuf::from(format!("/proc/{}", self.supervisor.as_ref()?.pid));
        // This lets it finish the work that the last prompt left for the background.
        std::thread::sleep(Duration::from_secs(2));
        let before = cpu_ms(&process)?;
        std::thread::sleep(Duration::from_secs(3));
        let status = fs::read_to_string(process.join("status")).ok()?;
        let (_, after_label) = status.split_once("VmRSS:")?;
        Some(IdleCost {
            megabytes: first_number(after_label)? / 1024.0,
            cpu_ms: cpu_ms(&process)? - before,
        })
    }

    /// The peak resident megabytes of a command, or `None` without GNU `time`. We cannot measure
    /// it directly: a child of this large process would be charged with our memory.
    pub fn peak_memory(&self, command: &Command, stdin: &str) -> Option<f64> {
        let gnu_time = Path::new("/usr/bin/time");
        if !gnu_time.exists() {
            return None;
        }
        let report = self.path("peak");
        let mut timed = self.command(gnu_time);
        timed.args(["-f", "%M", "-o"]).arg(&report);
        timed.arg(command.get_program()).args(command.get_args());
        time(&mut timed, stdin);
        let kilobytes = first_number(&fs::read_to_string(report).ok()?)?;
        Some(kilobytes / 1024.0)
    }

    pub fn stop(&self) {
        let _ = self
            .command("tmux")
            .args(["-L", "ctxsup", "kill-server"])
            .output();
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The CPU time that the threads of a process have used, given its folder in `/proc`.
fn cpu_ms(process: &Path) -> Option<f64> {
    let mut nanoseconds = 0.0;
    for thread in fs::read_dir(process.join("task")).ok()?.flatten() {
        // A thread may have ended since it was listed.
        if let Ok(stat) = fs::read_to_string(thread.path().join("schedstat")) {
            nanoseconds += first_number(&stat)?;
        }
    }
    Some(nanoseconds / 1e6)
}

fn first_number(text: &str) -> Option<f64> {
    text.split_whitespace().next()?.parse().ok()
}
