//! A stopwatch for whole processes.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Run {
    pub ms: f64,
    pub stdout: String,
}

/// Times a process from its start to its exit. It must succeed.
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

pub fn percentile(runs: &[Run], percent: usize) -> f64 {
    let mut times: Vec<f64> = runs.iter().map(|run| run.ms).collect();
    times.sort_by(f64::total_cmp);
    times[(times.len() - 1) * percent / 100]
}
