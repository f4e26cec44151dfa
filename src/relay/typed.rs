//! What the user has typed and pasted. The screen is the authority on a draft; this fills in what it does not show.

use std::collections::VecDeque;
use std::time::Instant;

use super::display::Shown;
use super::keys::{PASTE_END, Piece};
use crate::agent::codex_screen::{self, BURST_GAP, Draft, MAX_PROMPT_CHARS};

const MAX_BYTES: usize = 4 * MAX_PROMPT_CHARS;
const MAX_PASTES: usize = 16;

#[derive(Default)]
pub struct Typed {
    /// The last key or paste, and when it went to the agent.
    pub last: Option<(Piece, Instant)>,
    /// When characters last came as if pasted without brackets.
    pub burst: Option<Instant>,
    /// The keys since the box was empty that were not text, and so may have moved the cursor.
    pub other_keys: usize,
    /// All text since the box was empty, with no regard to editing.
    text: Vec<u8>,
    /// Where the last run of typing, or the last paste, starts in `text`.
    run: usize,
    emptied: u64,
    /// Ours too, newest first: history can bring one back.
    pastes: VecDeque<String>,
}

impl Typed {
    pub fn note(&mut self, piece: Piece, bytes: &[u8], shown: &Shown) {
        let now = Instant::now();
        if std::mem::replace(&mut self.emptied, shown.emptied) != shown.emptied {
            // A paste that is still arriving is not part of what was emptied.
            let kept = if matches!(piece, Piece::Pasted | Piece::PasteEnd) {
                self.run
            } else {
                self.text.len()
            };
            self.text.drain(..kept);
            (self.run, self.other_keys) = (0, 0);
        }
        let typing_since = self
            .last
            .filter(|(last, _)| *last == Piece::Text)
            .map(|(_, at)| at);
        if piece == Piece::PasteStart || piece == Piece::Text && typing_since.is_none() {
            self.run = self.text.len();
        }
        if matches!(piece, Piece::Text | Piece::Pasted | Piece::PasteEnd)
            && self.text.len() < MAX_BYTES
        {
            self.text.extend_from_slice(bytes);
        }
        match piece {
            Piece::Report => return,
            Piece::Text
                if bytes.len() > 1 || typing_since.is_some_and(|at| now - at < BURST_GAP) =>
            {
                self.burst = Some(now)
            }
            Piece::PasteEnd => {
                if self.text[self.run..].ends_with(PASTE_END) {
                    self.text.truncate(self.text.len() - PASTE_END.len());
                }
                self.remember(self.last_run());
            }
            Piece::Text | Piece::PasteStart | Piece::Pasted => {}
            Piece::Enter | Piece::Tab | Piece::Suspend | Piece::Key => self.other_keys += 1,
        }
        self.last = Some((piece, now));
    }

    pub fn remember(&mut self, paste: String) {
        self.pastes.truncate(MAX_PASTES - 1);
        self.pastes.push_front(paste);
    }

    pub fn last_run(&self) -> String {
        String::from_utf8_lossy(&self.text[self.run..]).into_owned()
    }

    /// The draft has no more lines than this, unless it was recalled or made in an editor.
    pub fn most_lines(&self) -> usize {
        self.text
            .iter()
            .filter(|byte| matches!(byte, b'\n' | b'\r'))
            .count()
            + self.other_keys
            + 1
    }

    /// The draft with its long pastes; `None` if its start, which could make it a command, is not known.
    pub fn prompt(&self, draft: &Draft, shown: &Shown) -> Option<String> {
        let pasted = |length| {
            self.pastes
                .iter()
                .map(String::as_str)
                .find(|p| codex_screen::has_length(p, length))
        };
        let visible = codex_screen::expand(&draft.text, pasted)?;
        if !draft.scrolled {
            return Some(visible);
        }
        // What was not typed here came from history or an editor.
        let typed = String::from_utf8_lossy(&self.text).replace('\r', "\n");
        let ink = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count();
        (!shown.was_command && ink(&typed) >= ink(&visible)).then_some(typed)
    }
}
