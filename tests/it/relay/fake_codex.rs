//! Stands in for a Codex without hooks: the input box, the dialog and the rollout file of 0.98. It
//! is a program of its own, which `compile.rs` builds. It notes what it gets in `~/out`, each entry
//! ended by a NUL.
//!
//! | Input | Effect |
//! |---|---|
//! | a prompt with `SLOW` | the turn runs until Ctrl-X |
//! | a paste after `ASK`, or Ctrl-O | a dialog opens: Enter or `y` approves, and Esc closes it |
//! | `/new`, `/rewind`, `/size`, `/quit` | as named |
//!
//! During a `SLOW` turn, Enter approves a dialog that has not been drawn yet.

use std::fs::{self, File};
use std::io::{Read, Write, stdin, stdout};
use std::process::{Command, Stdio};

#[derive(Default)]
struct Codex {
    /// Characters, and whole pastes.
    draft: Vec<String>,
    cursor: usize,
    rollout: Option<File>,
    /// The number of prompts in this conversation.
    turns: usize,
    queued: Vec<String>,
    busy: bool,
    dialog: bool,
}

fn home(path: &str) -> String {
    format!("{}/{path}", std::env::var("HOME").unwrap())
}

fn note(name: &str, entry: &str) {
    let mut file = File::options()
        .create(true)
        .append(true)
        .open(home(&format!("out/{name}")))
        .unwrap();
    file.write_all(format!("{entry}\0").as_bytes()).unwrap();
}

fn stty(args: &[&str]) -> String {
    String::from_utf8(
        Command::new("stty")
            .args(args)
            .stdin(Stdio::inherit())
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap()
}

impl Codex {
    fn open(&mut self, id: &str) {
        let path = home(&format!("out/rollout-{id}.jsonl"));
        self.rollout = Some(
            File::options()
                .create(true)
                .append(true)
                .open(path)
                .unwrap(),
        );
        self.record("session_meta", &format!(r#""id":"{id}","source":"cli""#));
    }

    fn record(&self, kind: &str, fields: &str) {
        let row = format!("{{\"type\":\"{kind}\",\"payload\":{{{fields}}}}}\n");
        self.rollout
            .as_ref()
            .unwrap()
            .write_all(row.as_bytes())
            .unwrap();
    }

    fn message(&self, role: &str, text: &str) {
        let escape = |c: char| {
            if c < ' ' || "\"\\".contains(c) {
                format!("\\u{:04x}", c as u32)
            } else {
                c.into()
            }
        };
        let text: String = text.chars().map(escape).collect();
        self.record(
            "response_item",
            &format!(r#""type":"message","role":"{role}","content":[{{"text":"{text}"}}]"#),
        );
    }

    fn prompt(&mut self, text: &str) {
        if self.rollout.is_none() {
            self.open(&format!(
                "{:036x}",
                std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos()
            ));
        }
        self.message("user", text);
        self.record("event_msg", r#""type":"user_message""#);
        note("prompts", text);
        (self.turns, self.busy) = (self.turns + 1, true);
        if !text.contains("SLOW") {
            self.finish();
        }
    }

    fn finish(&mut self) {
        self.message("assistant", "done");
        self.record("event_msg", r#""type":"token_count""#);
        self.busy = false;
        if let Some(next) = self.queued.pop() {
            self.prompt(&next);
        }
    }

    fn submit(&mut self) {
        let text = std::mem::take(&mut self.draft).concat();
        self.cursor = 0;
        match text.as_str() {
            "" => {}
            "/new" => (self.rollout, self.turns) = (None, 0),
            "/rewind" => self.record("event_msg", r#""type":"thread_rolled_back","num_turns":1"#),
            "/size" => note("sizes", stty(&["size"]).trim()),
            "/quit" => {
                (0..5000).for_each(|line| print!("farewell {line}\r\n"));
                std::process::exit(7);
            }
            _ if text.starts_with(['/', '!']) => note("commands", &text),
            _ if self.busy => self.queued.push(text),
            _ => self.prompt(&text),
        }
    }

    fn key(&mut self, key: &str) {
        let pasted = key
            .strip_prefix("\x1b[200~")
            .and_then(|rest| rest.strip_suffix("\x1b[201~"));
        match key {
            "\r" | "y" if self.dialog => note("approvals", key),
            "\x1b" => self.dialog = false,
            _ if self.dialog => {}
            "\r" if self.busy => note("approvals", key),
            "\r" | "\x1b[13u" => self.submit(),
            "\t" if self.busy => self.submit(),
            "\x0f" => self.dialog = true,
            "\x18" => self.finish(),
            "\x15" => (self.draft, self.cursor) = (Vec::new(), 0),
            "\x1b[D" => self.cursor = self.cursor.saturating_sub(1),
            "\x05" => {
                self.cursor += self.draft[self.cursor..]
                    .iter()
                    .skip(1)
                    .take_while(|c| *c != "\n")
                    .count()
                    + 1
            }
            _ if pasted.is_some() || key == "\n" || !key.starts_with(char::is_control) => {
                self.dialog = pasted.is_some() && self.draft.concat().ends_with("ASK");
                self.draft.insert(self.cursor, pasted.unwrap_or(key).into());
                self.cursor += 1;
            }
            _ => {}
        }
        self.cursor = self.cursor.min(self.draft.len());
    }

    fn draw(&self) {
        let show = |parts: &[String]| -> String {
            let label = |part: &String| match part.chars().count() {
                length @ 300.. => format!("[Pasted Content {length} chars]"),
                _ => part.replace('\n', "\r\n  "),
            };
            parts.iter().map(label).collect()
        };
        let history = if self.turns > 0 {
            format!("\x1b[2m› \x1b[0mturn {}", self.turns)
        } else {
            String::new()
        };
        let status = if self.busy {
            "• Working (1s • esc to interrupt)"
        } else {
            ""
        };
        let (before, after) = (
            show(&self.draft[..self.cursor]),
            show(&self.draft[self.cursor..]),
        );
        let footer = if before.ends_with("@file") {
            "docs/file.md"
        } else {
            "\x1b[2m100% context left\x1b[0m"
        };
        let focus = match self.dialog {
            true => "› 1. Yes, proceed (y)\r\n  2. No\x1b[?25l".into(),
            false => {
                format!("\x1b[1m›\x1b[0m {before}\x1b7{after}\r\n\r\n  {footer}\x1b8\x1b[?25h")
            }
        };
        let frame = format!(
            "\x1b[?2026h\x1b[H\x1b[J│ >_ OpenAI Codex\r\n{history}\r\n{status}\r\n\r\n{focus}\x1b[?2026l"
        );
        let mut screen = stdout().lock();
        screen
            .write_all(frame.as_bytes())
            .and_then(|()| screen.flush())
            .unwrap();
    }
}

/// The length of the first key or paste, or `None` if only a part of it has arrived.
fn first_key(input: &[u8]) -> Option<usize> {
    match input {
        _ if input.starts_with(b"\x1b[200~") => input
            .windows(6)
            .position(|end| end == b"\x1b[201~")
            .map(|at| at + 6),
        [0x1b, b'[', rest @ ..] => rest.iter().position(|&byte| byte >= 0x40).map(|at| at + 3),
        _ => {
            // The leading ones of a UTF-8 character's first byte give its length; ASCII has none.
            let length = (input.first()?.leading_ones() as usize).max(1);
            (length <= input.len()).then_some(length)
        }
    }
}

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if args.iter().any(|arg| arg == "--help" || arg == "features") {
        return;
    }
    fs::create_dir_all(home("out")).unwrap();
    args.iter().for_each(|arg| note("args", arg));
    std::env::vars().for_each(|(name, value)| note("env", &format!("{name}={value}")));
    note("modes", &stty(&["-a"]));
    stty(&["raw", "-echo"]);
    let mut codex = Codex::default();
    match &args[..] {
        [resume, id] if resume == "resume" => codex.open(id),
        [prompt] => codex.prompt(prompt),
        _ => {}
    }
    let (mut input, mut buffer) = (Vec::new(), [0; 1 << 16]);
    loop {
        codex.draw();
        let Ok(length @ 1..) = stdin().read(&mut buffer) else {
            return;
        };
        input.extend_from_slice(&buffer[..length]);
        while let Some(length) = first_key(&input) {
            let key = String::from_utf8_lossy(input.drain(..length).as_slice()).into_owned();
            codex.key(&key);
            note("keys", &key);
        }
    }
}
