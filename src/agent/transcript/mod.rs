//! Following a CLI's transcript to learn which of our deliveries its model still holds.
//!
//! Each delivery's text carries its id. A [`Trace`] reads only what was added since its last look, and keeps no more
//! than the ids that are live, so a late turn of a long session costs what an early one does.

mod claude;
pub(super) mod codex;
mod gemini;

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::Agent;
use crate::paths::open_regular;

/// What stands before a delivery's id in its text.
pub const MARKER: &str = "ctxsup:";
pub const ID_DIGITS: usize = 12;

/// A longer row is a tool's output or an image, and is passed over.
const MAX_ROW: u64 = 32 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    file: PathBuf,
    inode: u64,
    offset: u64,
    /// Whether the file has shown rows of a conversation in a format that we know.
    recognised: bool,
    marks: Vec<Mark>,
    /// Claude: the newest row of the chain.
    leaf: String,
    /// Codex: how many prompts the history holds.
    prompts: u64,
    /// The deliveries that left the conversation during this look.
    #[serde(skip)]
    lost: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Mark {
    delivery: String,
    /// The id of the row that holds it.
    row: String,
    /// Where that row is: a byte offset or, for Codex, a count of prompts.
    at: u64,
    /// A compaction was announced that the transcript has yet to show.
    doubted: bool,
}

/// What a transcript shows.
#[derive(Debug, Default, PartialEq)]
pub struct Evidence {
    pub live: Vec<String>,
    /// Seen since the last look, and gone again.
    pub lost: Vec<String>,
}

impl Trace {
    /// Reads on. `None` means that the file proves nothing: it is missing, foreign, or was not read in time.
    pub fn follow(&mut self, agent: Agent, path: &Path, deadline: Instant) -> Option<Evidence> {
        let meta = open_regular(path)?.metadata().ok()?;
        if self.file != path || self.inode != meta.ino() || self.offset > meta.len() {
            *self = Self {
                file: path.to_owned(),
                inode: meta.ino(),
                ..Self::default()
            };
        }
        let mut in_time = true;
        self.offset = rows(path, self.offset..meta.len(), |row, at| {
            in_time = Instant::now() < deadline;
            if !in_time {
                return ControlFlow::Break(());
            }
            self.apply(agent, row, at);
            ControlFlow::Continue(())
        })?;
        let live = self
            .marks
            .iter()
            .filter(|mark| !mark.doubted)
            .map(|mark| mark.delivery.clone())
            .collect();
        let lost = std::mem::take(&mut self.lost);
        (in_time && self.recognised).then_some(Evidence { live, lost })
    }

    /// After a compaction, nothing counts as live until the transcript shows that it was kept.
    pub fn doubt(&mut self) {
        self.marks.iter_mut().for_each(|mark| mark.doubted = true);
    }

    pub(crate) fn apply(&mut self, agent: Agent, row: &[u8], at: u64) {
        // A row in a shape that we do not know proves nothing.
        let _ = match agent {
            Agent::Claude => claude::apply(self, row, at),
            Agent::Gemini => gemini::apply(self, row, at),
            Agent::Codex => codex::apply(self, row),
        };
    }

    /// Notes the deliveries in `text`.
    fn mark(&mut self, text: &str, row: &str, at: u64) {
        for delivery in deliveries(text) {
            self.marks.retain(|mark| mark.delivery != delivery);
            self.lost.retain(|lost| lost != delivery);
            self.marks.push(Mark {
                delivery: delivery.to_owned(),
                row: row.to_owned(),
                at,
                doubted: false,
            });
        }
    }

    fn keep(&mut self, stays: impl Fn(&Mark) -> bool) {
        self.lost.extend(
            self.marks
                .extract_if(.., |mark| !stays(mark))
                .map(|mark| mark.delivery),
        );
    }

    /// The offset of the row before `end` whose `field` is `id`. It looks behind the newest mark first, since most
    /// references are to a recent row.
    fn locate(&self, field: &str, id: &str, mut end: u64) -> Option<u64> {
        let needle = memmem::Finder::new(id);
        let is_it = |row: &[u8]| {
            serde_json::from_slice(row).is_ok_and(|row: serde_json::Value| row[field] == id)
        };
        for start in self.marks.iter().rev().map(|mark| mark.at).chain([0]) {
            let mut found = None;
            rows(&self.file, start..end, |row, at| {
                found = (needle.find(row).is_some() && is_it(row)).then_some(at);
                if found.is_some() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            });
            if found.is_some() {
                return found;
            }
            end = end.min(start);
        }
        None
    }
}

/// The ids of the deliveries that `text` holds.
pub fn deliveries(text: &str) -> impl Iterator<Item = &str> {
    let after = memmem::find_iter(text.as_bytes(), MARKER).map(|at| at + MARKER.len());
    after
        .filter_map(|at| text.get(at..at + ID_DIGITS))
        .filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// Gives `visit` each whole line in `range` with its offset, and returns the offset of the first line not taken.
fn rows(
    path: &Path,
    range: Range<u64>,
    mut visit: impl FnMut(&[u8], u64) -> ControlFlow<()>,
) -> Option<u64> {
    let mut at = range.start;
    if range.is_empty() {
        return Some(at);
    }
    let mut file = open_regular(path)?;
    file.seek(SeekFrom::Start(at)).ok()?;
    let mut reader = BufReader::with_capacity(64 << 10, file.take(range.end - at));
    let mut row = Vec::new();
    loop {
        row.clear();
        let read = reader
            .by_ref()
            .take(MAX_ROW)
            .read_until(b'\n', &mut row)
            .ok()? as u64;
        // A line without its end is still being written.
        if read < MAX_ROW && (!row.ends_with(b"\n") || visit(&row, at).is_break()) {
            return Some(at);
        }
        at += read;
    }
}

#[cfg(test)]
mod script {
    use std::io::Write;
    use std::time::Duration;

    use super::*;

    /// A transcript that a test adds rows to, with a trace that is stored between looks as the engine stores it.
    pub struct Script {
        agent: Agent,
        pub dir: tempfile::TempDir,
        pub file: PathBuf,
        pub trace: Trace,
    }

    impl Script {
        pub fn new(agent: Agent) -> Self {
            let dir = tempfile::tempdir().unwrap();
            let file = dir.path().join("2026/01/01/rollout-first.jsonl");
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            Self {
                agent,
                dir,
                file,
                trace: Trace::default(),
            }
        }

        pub fn write(&mut self, text: &str) -> Option<Evidence> {
            std::fs::File::options()
                .append(true)
                .create(true)
                .open(&self.file)
                .unwrap()
                .write_all(text.as_bytes())
                .unwrap();
            let evidence = self.trace.follow(
                self.agent,
                &self.file,
                Instant::now() + Duration::from_secs(600),
            );
            self.trace =
                serde_json::from_value(serde_json::to_value(&self.trace).unwrap()).unwrap();
            evidence
        }

        /// Adds rows, and returns the numbers of the live deliveries.
        pub fn add(&mut self, rows: &[serde_json::Value]) -> Vec<u32> {
            let text: String = rows.iter().map(|row| format!("{row}\n")).collect();
            self.write(&text)
                .unwrap()
                .live
                .iter()
                .map(|id| id.parse().unwrap())
                .collect()
        }
    }

    pub fn delivery(number: u32) -> String {
        format!("[{MARKER}{number:012}] some docs")
    }

    #[test]
    fn a_foreign_file_proves_nothing_and_half_a_row_waits() {
        let mut script = Script::new(Agent::Gemini);
        assert_eq!(script.write("not json\n{\"other\": 1}\n"), None);
        let row =
            serde_json::json!({"id": "a", "type": "user", "content": [{"text": delivery(1)}]})
                .to_string();
        assert_eq!(script.write(&row[..20]), None);
        assert_eq!(
            script.write(&format!("{}\n", &row[20..])).unwrap().live,
            ["000000000001"]
        );
    }
}
