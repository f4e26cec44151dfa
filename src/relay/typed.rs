//! What the user has typed and pasted. A draft is read from the screen; this record fills in what
//! the screen does not show, such as the text behind a long paste's label.

use std::collections::VecDeque;
use std::time::Instant;

use super::display::Drawn;
use super::keys::{PASTE_END, Piece};
use crate::agent::codex::screen::{self as codex_screen, BURST_GAP, Draft, MAX_PROMPT_CHARS};

const MAX_BYTES: usize = 4 * MAX_PROMPT_CHARS;
const MAX_PASTES: usize = 16;

#[derive(Default)]
pub struct Typed {
    /// The last key or paste, and when it went to the agent.
    pub last: Option<(Piece, Instant)>,
    /// When characters last came faster than anyone types, as in a paste without brackets.
    pub burst: Option<Instant>,
    /// How many keys since the box was empty were not text, and so may have moved the cursor.
    pub other_keys: usize,
    /// All text since the box was empty, with no regard to editing.
    text: Vec<u8>,
    /// Where the last run of typing, or the last paste, starts in `text`.
    run_start: usize,
    /// [`Drawn::emptied`] as it was at the last key.
    emptied: u64,
    /// The latest pastes, newest first. Ours are among them, because history can bring one back.
    pastes: VecDeque<String>,
}

impl Typed {
    /// Records a piece that is about to go to the agent.
    pub fn note(&mut self, piece: Piece, bytes: &[u8], shown: &Drawn) {
        let now = Instant::now();
        if self.emptied != shown.emptied {
            self.emptied = shown.emptied;
            self.forget_draft(piece);
        }
        let previous_text = match self.last {
            Some((Piece::Text, at)) => Some(at),
            _ => None,
        };
        let starts_typing = piece == Piece::Text && previous_text.is_none();
        if starts_typing || piece == Piece::PasteStart {
            self.run_start = self.text.len();
        }
        let is_text = matches!(piece, Piece::Text | Piece::Pasted | Piece::PasteEnd);
        if is_text && self.text.len() < MAX_BYTES {
            self.text.extend_from_slice(bytes);
        }
        match piece {
            Piece::Report => return,
            Piece::Text => {
                if bytes.len() > 1 || previous_text.is_some_and(|at| now - at < BURST_GAP) {
                    self.burst = Some(now);
                }
            }
            Piece::PasteEnd => {
                if self.text[self.run_start..].ends_with(PASTE_END) {
                    self.text.truncate(self.text.len() - PASTE_END.len());
                }
                self.remember_paste(self.last_run());
            }
            Piece::PasteStart | Piece::Pasted => {}
            Piece::Enter | Piece::Tab | Piece::Suspend | Piece::Key => self.other_keys += 1,
        }
        self.last = Some((piece, now));
    }

    /// Starts again, because the input box has been emptied since the last key.
    fn forget_draft(&mut self, next: Piece) {
        if matches!(next, Piece::Pasted | Piece::PasteEnd) {
            // A paste that is still arriving belongs to the next draft, so it is kept.
            self.text.drain(..self.run_start);
        } else {
            self.text.clear();
        }
        self.run_start = 0;
        self.other_keys = 0;
    }

    pub fn remember_paste(&mut self, paste: String) {
        self.pastes.truncate(MAX_PASTES - 1);
        self.pastes.push_front(paste);
    }

    /// The last run of typing, or the last paste.
    pub fn last_run(&self) -> String {
        String::from_utf8_lossy(&self.text[self.run_start..]).into_owned()
    }

    /// The draft has no more lines than this, unless it was recalled or made in an editor.
    pub fn most_lines(&self) -> usize {
        let line_ends = self
            .text
            .iter()
            .filter(|byte| matches!(byte, b'\n' | b'\r'))
            .count();
        // Any other key may have been one that adds a line, such as Shift+Enter.
        line_ends + self.other_keys + 1
    }

    /// The whole text of the draft, with each long paste in place of its label. Returns `None` if
    /// the draft's start is not known, because it could then be a command.
    pub fn prompt(&self, draft: &Draft, shown: &Drawn) -> Option<String> {
        let paste_of_length = |length| {
            let mut pastes = self.pastes.iter().map(String::as_str);
            pastes.find(|paste| codex_screen::has_length(paste, length))
        };
        let visible = codex_screen::expand(&draft.text, paste_of_length)?;
        if !draft.scrolled {
            return Some(visible);
        }
        // The start is out of sight, so the typed text stands in for the draft. If less was typed
        // than the screen shows, the rest came from history or an editor, and is not known.
        let typed = String::from_utf8_lossy(&self.text).replace('\r', "\n");
        if shown.was_command || count_non_blank(&typed) < count_non_blank(&visible) {
            return None;
        }
        Some(typed)
    }
}

fn count_non_blank(text: &str) -> usize {
    text.chars().filter(|c| !c.is_whitespace()).count()
}
