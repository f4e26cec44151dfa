//! What the relay adds to a key, and how long it holds Enter. A fake Codex runs in a bare pane and
//! behind the relay, and each measurement is from a tmux client's key to the frame that shows its
//! effect.

#[path = "../../tests/it/relay/compile.rs"]
mod compile;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::timing::percentile;

const KEYS: usize = 401;
const PROMPTS: usize = 21;

/// A tmux client in control mode.
struct Client {
    process: Child,
    output: BufReader<ChildStdout>,
    turns: usize,
}

impl Client {
    fn start(mut tmux: Command) -> Self {
        let mut process = tmux
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            output: BufReader::new(process.stdout.take().unwrap()),
            process,
            turns: 0,
        }
    }

    /// Milliseconds from sending `keys` until the pane draws `effect`.
    fn time(&mut self, keys: &str, effect: &str) -> f64 {
        let (start, mut line) = (Instant::now(), Vec::new());
        self.process
            .stdin
            .as_ref()
            .unwrap()
            .write_all(format!("send-keys {keys}\n").as_bytes())
            .unwrap();
        while !(line.starts_with(b"%output") && String::from_utf8_lossy(&line).contains(effect)) {
            line.clear();
            assert!(self.output.read_until(b'\n', &mut line).unwrap() > 0);
        }
        start.elapsed().as_secs_f64() * 1e3
    }

    /// Times one typed letter, and erases it again. Control mode prints ESC as `\033`, and the
    /// fake Codex draws `ESC 7` after the text of its input box.
    fn key(&mut self) -> f64 {
        let time = self.time("x", " x\\0337");
        self.time("C-u", " \\0337");
        time
    }

    fn enter(&mut self, prompt: &str) -> f64 {
        self.time(&format!("-l '{prompt}'"), prompt);
        sleep(Duration::from_millis(400));
        self.turns += 1;
        self.time("Enter", &format!("turn {}\\015", self.turns))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self
            .process
            .stdin
            .as_ref()
            .unwrap()
            .write_all(b"kill-server\n");
        let _ = self.process.wait();
    }
}

/// A made-up word that is different for each number below 216.
fn topic(number: usize) -> String {
    let parts = ["zor", "vek", "qua", "plo", "jun", "mab"];
    format!(
        "{}{}{}ix",
        parts[number % 6],
        parts[number / 6 % 6],
        parts[number / 36 % 6]
    )
}

fn command(program: &str, home: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(program);
    let path = format!("{}/bin:{}", home.display(), std::env::var("PATH").unwrap());
    command
        .env_clear()
        .envs([("HOME", home), ("TMUX_TMPDIR", home)])
        .env("PATH", path)
        .env("LANG", "C.UTF-8");
    command.current_dir(home.join("project")).args(args);
    command
}

pub fn run() {
    let scratch = tempfile::tempdir().unwrap();
    let home = scratch.path();
    for folder in ["bin", "project/.git", "project/docs"] {
        fs::create_dir_all(home.join(folder)).unwrap();
    }
    for topic in (0..200).map(topic) {
        let doc = format!(
            "# The {topic} procedure\n\n{}",
            format!("Keep {topic} in order.\n").repeat(150)
        );
        fs::write(home.join(format!("project/docs/{topic}.md")), doc).unwrap();
    }
    std::os::unix::fs::symlink(&*compile::FAKE_CODEX, home.join("bin/codex")).unwrap();
    assert!(
        command(env!("CARGO_BIN_EXE_ctxsup"), home, &["run", "codex", "-d"])
            .output()
            .unwrap()
            .status
            .success()
    );
    let bare = command(
        "tmux",
        home,
        &[
            "-uC",
            "-L",
            "bare",
            "-f",
            "/dev/null",
            "new-session",
            "-x120",
            "-y39",
            "codex",
        ],
    );
    let mut clients = [
        bare,
        command("tmux", home, &["-uC", "-L", "ctxsup", "attach"]),
    ]
    .map(Client::start);
    sleep(Duration::from_secs(2));

    println!(
        "| The relay, median | Bare pane (baseline) | Behind the relay | Added |\n|---|---|---|---|"
    );
    let mut row = |what: &str, runs: usize, measure: &dyn Fn(&mut Client, usize) -> f64| {
        let mut bare = Vec::new();
        let mut relayed = Vec::new();
        for run in 0..runs {
            bare.push(measure(&mut clients[0], run));
            relayed.push(measure(&mut clients[1], run));
        }
        let bare = percentile(bare, 50);
        let relayed = percentile(relayed, 50);
        println!(
            "| {what} | {bare:.2} ms | {relayed:.2} ms | {:+.2} ms |",
            relayed - bare
        );
    };
    row("a key, until it is drawn", KEYS, &|client, _| client.key());
    row(
        "Enter after a pause, with nothing to add",
        PROMPTS,
        &|client, run| client.enter(&format!("thanks {run}")),
    );
    let asking =
        |client: &mut Client, run| client.enter(&format!("change the {} procedure", topic(run)));
    row("Enter with a 4 KB doc, of 200", PROMPTS, &asking);
    println!();
    assert_eq!(
        fs::read_to_string(home.join("out/prompts"))
            .unwrap()
            .matches("[ctxsup:")
            .count(),
        PROMPTS
    );
}
