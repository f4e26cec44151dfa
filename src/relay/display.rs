//! A copy of the agent's screen, kept from its output. Asking tmux would take a process for each look, and could
//! catch a frame half drawn.

use std::num::NonZeroU16;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::agent::codex_screen::{self, Draft, View};
use crate::parallel::lock;

pub struct Display {
    parser: Mutex<vt100::Parser<Frames>>,
    shown: Mutex<Shown>,
    changed: Condvar,
}

/// The last whole frame, and what led up to it.
#[derive(Clone)]
pub struct Shown {
    pub view: View,
    /// Counts the frames that differed from the one before.
    pub serial: u64,
    pub draft_changed: Instant,
    /// How often the input box has come to be empty.
    pub emptied: u64,
    /// Whether the draft has looked like a command since then. Its start may have scrolled out of sight.
    pub was_command: bool,
}

/// Follows synchronised updates, in which Codex wraps each frame.
#[derive(Default)]
struct Frames {
    drawing: bool,
    finished: Option<View>,
}

impl vt100::Callbacks for Frames {
    fn unhandled_csi(
        &mut self,
        screen: &mut vt100::Screen,
        sign: Option<u8>,
        _: Option<u8>,
        modes: &[&[u16]],
        end: char,
    ) {
        if sign == Some(b'?') && modes == [[2026]] && matches!(end, 'h' | 'l') {
            self.drawing = end == 'h';
            if !self.drawing {
                self.finished = Some(codex_screen::read(screen));
            }
        }
    }
}

impl Display {
    pub fn new(rows: u16, columns: u16) -> Self {
        let shown = Shown {
            view: View::default(),
            serial: 0,
            draft_changed: Instant::now(),
            emptied: 0,
            was_command: false,
        };
        let parser =
            vt100::Parser::new_with_callbacks(side(rows), side(columns), 0, Frames::default());
        Self {
            parser: Mutex::new(parser),
            shown: Mutex::new(shown),
            changed: Condvar::new(),
        }
    }

    pub fn resize(&self, rows: u16, columns: u16) {
        lock(&self.parser)
            .screen_mut()
            .set_size(side(rows), side(columns));
    }

    pub fn draw(&self, output: &[u8]) {
        let mut parser = lock(&self.parser);
        let read = catch_unwind(AssertUnwindSafe(|| {
            parser.process(output);
            let finished = parser.callbacks_mut().finished.take();
            let ends_frame = output.ends_with(b"\x1b[?2026l");
            if parser.callbacks().drawing || ends_frame {
                finished
            } else {
                Some(codex_screen::read(parser.screen()))
            }
        }));
        // The agent's output must flow whatever the model makes of it. With a blank one, keys just go through.
        let view = read.unwrap_or_else(|_| {
            let (rows, columns) = parser.screen().size();
            *parser = vt100::Parser::new_with_callbacks(rows, columns, 0, Frames::default());
            Some(View::default())
        });
        drop(parser);

        let mut shown = lock(&self.shown);
        if let Some(view) = view {
            shown.serial += u64::from(view != shown.view);
            if view.draft != shown.view.draft {
                shown.draft_changed = Instant::now();
                shown.was_command |= view
                    .draft
                    .as_ref()
                    .is_some_and(|draft| codex_screen::is_command(&draft.text));
                if view.draft.as_ref().is_some_and(Draft::is_empty) {
                    (shown.emptied, shown.was_command) = (shown.emptied + 1, false);
                }
            }
            shown.view = view;
        }
        drop(shown);
        self.changed.notify_all();
    }

    pub fn now(&self) -> Shown {
        lock(&self.shown).clone()
    }

    /// The screen once `holds` is true of it, or when `patience` has run out.
    pub fn when(&self, patience: Duration, holds: impl Fn(&Shown) -> bool) -> Shown {
        let waited = self
            .changed
            .wait_timeout_while(lock(&self.shown), patience, |shown| !holds(shown));
        waited.unwrap_or_else(PoisonError::into_inner).0.clone()
    }
}

/// vt100 cannot wrap a wide character in a screen of one cell.
fn side(cells: u16) -> NonZeroU16 {
    NonZeroU16::MIN.saturating_add(cells.max(2) - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_that_is_drawn_again_leaves_the_screen_still() {
        let display = Display::new(10, 40);
        let serials = ["a", "a", "b"].map(|reply| {
            display.draw(format!("\x1b[H{reply}\r\n\x1b[1m›\x1b[0m ").as_bytes());
            display.now().serial
        });
        assert_eq!(serials, [1, 1, 2]);
    }

    #[test]
    fn a_frame_counts_only_once_it_is_whole() {
        let display = Display::new(10, 40);
        let draft = || display.now().view.draft.map(|draft| draft.text);
        display.draw("\x1b[?2026h\x1b[1m›\x1b[0m one\x1b[?2026l\x1b[?2026h\x1b[?25l tw".as_bytes());
        assert_eq!(draft().as_deref(), Some("one"));
        display.draw(b"o\x1b[?25h\x1b[?20");
        assert_eq!(draft().as_deref(), Some("one"));
        display.draw(b"26l");
        assert_eq!(draft().as_deref(), Some("one two"));
    }
}
