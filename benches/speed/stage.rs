//! A scratch home with a project, a stand-in agent to supervise, and a stopwatch for whole processes.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::corpus::Corpus;

const CTXSUP: &str = env!("CARGO_BIN_EXE_ctxsup");

/// It says that it has started, and what a hook needs to reach its supervisor.
const AGENT: &str = "#!/bin/sh\necho \"$PPID $CTXSUP_SOCKET\" > \"$HOME/started\"\nexec cat\n";

pub struct Stage {
    home: tempfile::TempDir,
    /// The supervisor's process and socket, once there is one.
    supervisor: Option<(u32, String)>,
}

impl Stage {
    pub fn new(corpus: &Corpus, docs: usize) -> Self {
        let stage = Self {
            home: tempfile::tempdir().unwrap(),
            supervisor: None,
        };
        stage.write("project/.git/HEAD", "ref: refs/heads/main\n");
        (0..docs).for_each(|n| {
            drop(stage.write(
                &format!("project/docs/part-{}/page-{n}.md", n / 50),
                &corpus.doc(n),
            ))
        });
        fs::set_permissions(
            stage.write("bin/claude", AGENT),
            PermissionsExt::from_mode(0o755),
        )
        .unwrap();
        assert!(
            Command::new("mkfifo")
                .arg(stage.path("started"))
                .status()
                .unwrap()
                .success()
        );
        stage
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
            .env("TMUX_TMPDIR", self.path(""));
        command
            .envs(
                self.supervisor
                    .iter()
                    .map(|(_, socket)| ("CTXSUP_SOCKET", socket)),
            )
            .current_dir(self.path("project"));
        command
    }

    pub fn ctxsup(&self, args: &[&str]) -> Command {
        let mut command = self.command(CTXSUP);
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
        time(&mut self.ctxsup(&["index", "--output", "-"]), "");
        self
    }

    /// The time from `command` to the agent's first step, and what it said.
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
        self.supervisor = said
            .trim()
            .split_once(' ')
            .map(|(pid, socket)| (pid.parse().unwrap(), socket.to_owned()));
        self.hook("SessionStart", "warm", json!({"source": "startup"}));
        // As long as an agent takes to start, and a user to type.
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

    /// A whole turn, of which the prompt's hook is timed.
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

    /// The supervisor's resident megabytes, and the milliseconds of CPU that it uses in three idle seconds.
    pub fn at_rest(&self) -> Option<(f64, f64)> {
        let folder = format!("/proc/{}", self.supervisor.as_ref()?.0);
        let cpu = || -> f64 {
            let threads = fs::read_dir(format!("{folder}/task"))
                .into_iter()
                .flatten()
                .flatten();
            let stats = threads
                .filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
            stats
                .filter_map(|stat| stat.split(' ').next()?.parse::<f64>().ok())
                .sum::<f64>()
                / 1e6
        };
        std::thread::sleep(Duration::from_secs(2));
        let before = cpu();
        std::thread::sleep(Duration::from_secs(3));
        let status = fs::read_to_string(format!("{folder}/status")).ok()?;
        let kilobytes: f64 = status
            .split("VmRSS:")
            .nth(1)?
            .split_whitespace()
            .next()?
            .parse()
            .ok()?;
        Some((kilobytes / 1024.0, cpu() - before))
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

pub struct Run {
    pub ms: f64,
    pub stdout: String,
}

/// Runs a process from start to exit.
pub fn time(command: &mut Command, stdin: &str) -> Run {
    let start = Instant::now();
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(stdin.as_bytes())
        .unwrap();
    let mut stdout = String::new();
    child
        .stdout
        .take()
        .unwrap()
        .read_to_string(&mut stdout)
        .unwrap();
    assert!(child.wait().unwrap().success(), "{command:?} failed");
    Run {
        ms: start.elapsed().as_secs_f64() * 1e3,
        stdout,
    }
}

/// Peak resident megabytes, by way of `time`: a child of this large process would be charged with our memory.
pub fn peak_memory(stage: &Stage, command: &Command, stdin: &str) -> Option<f64> {
    let (program, report) = (
        Some(Path::new("/usr/bin/time")).filter(|program| program.exists())?,
        stage.path("peak"),
    );
    let mut timed = stage.command(program);
    time(
        timed
            .args(["-f", "%M", "-o"])
            .arg(&report)
            .arg(command.get_program())
            .args(command.get_args()),
        stdin,
    );
    fs::read_to_string(report)
        .ok()?
        .trim()
        .parse::<f64>()
        .ok()
        .map(|kilobytes| kilobytes / 1024.0)
}

pub fn percentile(runs: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut times: Vec<f64> = runs.into_iter().collect();
    times.sort_by(f64::total_cmp);
    times[(times.len() - 1) * percent / 100]
}

pub fn median(runs: &[Run]) -> f64 {
    percentile(runs.iter().map(|run| run.ms), 50)
}

/// Runs each case once a round, so that all meet the same noise.
pub fn interleave<const N: usize>(
    rounds: usize,
    cases: [&dyn Fn(usize) -> Run; N],
) -> [Vec<Run>; N] {
    let mut runs = [const { Vec::new() }; N];
    for round in 0..rounds {
        for (case, runs) in cases.iter().zip(&mut runs) {
            runs.push(case(round));
        }
    }
    runs
}
