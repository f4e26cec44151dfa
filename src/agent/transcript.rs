//! Following a CLI's transcript to learn which of our deliveries its model still holds.
//!
//! Each delivery's text carries its id. A [`Trace`] reads only what was added since its last look,
//! and keeps no more than the ids that are live, so a late turn of a long session costs what an
//! early one does.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::files::open_regular;

/// What stands before a delivery's id in its text.
pub const MARKER: &str = "ctxsup:";
/// How the last line of a delivery starts.
pub const END_MARKER: &str = "[end of ctxsup";
pub const ID_DIGITS: usize = 12;

/// A longer row is a tool's output or an image, and is passed over.
const MAX_ROW: u64 = 32 << 20;

/// Updates a trace with one row of a transcript, given the row's byte offset.
pub type ApplyRow = fn(&mut Trace, row: &[u8], at: u64) -> serde_json::Result<()>;

/// How a CLI's transcript is read.
pub struct TranscriptSpec {
    pub apply_row: ApplyRow,
    /// Marks a delivery as held by the tool result that the transcript is about to get.
    pub mark_next_result: fn(&mut Trace, delivery: &str),
    /// Whether the CLI drops context without any event, so that only its transcript can show that
    /// it still holds a doc.
    pub forgets_silently: bool,
}

/// How far a transcript has been read, and which deliveries it holds. This is stored as JSON in the
/// sessions DB.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    pub(super) file: PathBuf,
    inode: u64,
    pub(super) offset: u64,
    /// Whether the file has shown rows of a conversation in a format that we know.
    pub(super) recognised: bool,
    pub(super) marks: Vec<Mark>,
    /// For a transcript whose rows form a chain, as in Claude: the id of the newest row.
    pub(super) leaf: String,
    /// For a transcript that rewinds by a number of prompts, as in Codex: how many it holds.
    pub(super) prompts: u64,
    /// For Gemini: the id of the row with the project's instructions, and whether it was removed.
    pub(super) instructions_row: String,
    pub(super) has_lost_instructions: bool,
    /// The deliveries that left the conversation during this look.
    #[serde(skip)]
    lost: Vec<String>,
}

/// Where a delivery stands in the transcript.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Mark {
    pub(super) delivery: String,
    /// The id of the row that holds it.
    pub(super) row: String,
    /// Where that row is: a byte offset or, for Codex, a count of prompts.
    pub(super) at: u64,
    /// A compaction was announced that the transcript has yet to show.
    pub(super) doubted: bool,
}

/// What a transcript shows.
#[derive(Debug, Default, PartialEq)]
pub struct Evidence {
    pub live: Vec<String>,
    /// The deliveries that have left the conversation since the last look.
    pub lost: Vec<String>,
    /// Whether the instructions that the CLI gave the model at the start have left it too.
    pub has_lost_instructions: bool,
}

impl Trace {
    /// Reads the rows that were added since the last call. `None` means that the file proves
    /// nothing: it is missing, foreign, or was not read in time.
    pub(super) fn read_on(
        &mut self,
        apply_row: ApplyRow,
        path: &Path,
        deadline: Instant,
    ) -> Option<Evidence> {
        // A CLI may write the file only after its first prompt's hook, and `sessions` wants it then.
        if self.file.as_os_str().is_empty() {
            path.clone_into(&mut self.file);
        }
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
            // A row in a shape that we do not know is skipped.
            let _ = apply_row(self, row, at);
            ControlFlow::Continue(())
        })?;
        let live = self
            .marks
            .iter()
            .filter(|mark| !mark.doubted)
            .map(|mark| mark.delivery.clone())
            .collect();
        let lost = std::mem::take(&mut self.lost);
        (in_time && self.recognised).then_some(Evidence {
            live,
            lost,
            has_lost_instructions: self.has_lost_instructions,
        })
    }

    /// After a compaction, nothing counts as live until the transcript shows that it was kept.
    pub fn doubt(&mut self) {
        self.marks.iter_mut().for_each(|mark| mark.doubted = true);
    }

    /// Records each delivery in `text` as held by the row with the id `row`.
    pub(super) fn mark(&mut self, text: &str, row: &str, at: u64) {
        for delivery in deliveries(text) {
            self.mark_one(delivery, row, at);
        }
    }

    pub(super) fn mark_one(&mut self, delivery: &str, row: &str, at: u64) {
        self.marks.retain(|mark| mark.delivery != delivery);
        self.lost.retain(|lost| lost != delivery);
        self.marks.push(Mark {
            delivery: delivery.to_owned(),
            row: row.to_owned(),
            at,
            doubted: false,
        });
    }

    /// Counts every delivery as lost whose mark `stays` rejects.
    pub(super) fn keep(&mut self, stays: impl Fn(&Mark) -> bool) {
        self.lost.extend(
            self.marks
                .extract_if(.., |mark| !stays(mark))
                .map(|mark| mark.delivery),
        );
    }

    /// The offset of the row before `end` whose `field` is `id`. It searches the rows after the
    /// newest mark first, since most references are to a recent row.
    pub(super) fn locate(&self, field: &str, id: &str, mut end: u64) -> Option<u64> {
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

/// Gives `visit` each whole line in `range` with its offset, and returns the offset of the first
/// line not taken.
pub(super) fn rows(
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
pub(super) mod script {
    use std::io::Write;
    use std::time::Duration;

    use super::*;

    /// A transcript that a test adds rows to, with a trace that is stored between looks as the
    /// engine stores it.
    pub struct Script {
        apply_row: ApplyRow,
        pub dir: tempfile::TempDir,
        pub file: PathBuf,
        pub trace: Trace,
    }

    impl Script {
        pub fn new(apply_row: ApplyRow) -> Self {
            let dir = tempfile::tempdir().unwrap();
            let file = dir.path().join("2026/01/01/rollout-first.jsonl");
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            Self {
                apply_row,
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
            let evidence = self.trace.read_on(
                self.apply_row,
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
}
