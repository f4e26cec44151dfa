//! A copy of the agent's screen, built from its output. Asking tmux instead would start a process
//! for each look, and could catch a frame half drawn.

use std::num::NonZeroU16;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::agent::codex::screen::{self as codex_screen, View};
use crate::parallel::lock;

pub struct Display {
    parser: Mutex<vt100::Parser<Frames>>,
    shown: Mutex<Drawn>,
    changed: Condvar,
}

/// The last whole frame, and what led up to it.
#[derive(Clone)]
pub struct Drawn {
    pub view: View,
    /// Counts the frames that differed from the one before.
    pub serial: u64,
    pub draft_changed: Instant,
    /// How many times the input box has become empty.
    pub emptied: u64,
    /// Whether the draft has looked like a command since the box was last empty. This is
    /// remembered because the draft's start may scroll out of sight.
    pub was_command: bool,
}

/// Codex wraps each frame in a synchronised update, which sets and resets this terminal mode.
const SYNCHRONISED_UPDATE: u16 = 2026;
const FRAME_END: &[u8] = b"\x1b[?2026l";

/// Notes where frames begin and end, and reads the screen at the end of each.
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
        if sign == Some(b'?') && modes == [[SYNCHRONISED_UPDATE]] && matches!(end, 'h' | 'l') {
            self.drawing = end == 'h';
            if !self.drawing {
                self.finished = Some(codex_screen::read(screen));
            }
        }
    }
}

impl Display {
    pub fn new(rows: u16, columns: u16) -> Self {
        let shown = Drawn {
            view: View::default(),
            serial: 0,
            draft_changed: Instant::now(),
            emptied: 0,
            was_command: false,
        };
        let parser = vt100::Parser::new_with_callbacks(
            at_least_two(rows),
            at_least_two(columns),
            0,
            Frames::default(),
        );
        Self {
            parser: Mutex::new(parser),
            shown: Mutex::new(shown),
            changed: Condvar::new(),
        }
    }

    pub fn resize(&self, rows: u16, columns: u16) {
        lock(&self.parser)
            .screen_mut()
            .set_size(at_least_two(rows), at_least_two(columns));
    }

    /// Applies the agent's output to the copy, and wakes those who wait in [`Display::when`].
    pub fn draw(&self, output: &[u8]) {
        if let Some(view) = self.parse(output) {
            lock(&self.shown).update(view);
        }
        self.changed.notify_all();
    }

    /// The newest whole frame in `output`, or `None` if it finishes none.
    fn parse(&self, output: &[u8]) -> Option<View> {
        let mut parser = lock(&self.parser);
        let parsed = catch_unwind(AssertUnwindSafe(|| {
            parser.process(output);
            let finished = parser.callbacks_mut().finished.take();
            if parser.callbacks().drawing || output.ends_with(FRAME_END) {
                finished
            } else {
                Some(codex_screen::read(parser.screen()))
            }
        }));
        // A panic in the parser must not stop the agent's output. The copy starts again blank, and
        // until it shows an input box, keys go straight through.
        parsed.unwrap_or_else(|_| {
            let (rows, columns) = parser.screen().size();
            *parser = vt100::Parser::new_with_callbacks(rows, columns, 0, Frames::default());
            Some(View::default())
        })
    }

    pub fn now(&self) -> Drawn {
        lock(&self.shown).clone()
    }

    /// Waits until the screen meets `condition` or `timeout` has passed, and returns the screen.
    pub fn when(&self, timeout: Duration, condition: impl Fn(&Drawn) -> bool) -> Drawn {
        let waited = self
            .changed
            .wait_timeout_while(lock(&self.shown), timeout, |shown| !condition(shown));
        waited.unwrap_or_else(PoisonError::into_inner).0.clone()
    }
}

impl Drawn {
    fn update(&mut self, view: View) {
        if view != self.view {
            self.serial += 1;
        }
        if view.draft != self.view.draft {
            self.draft_changed = Instant::now();
            match &view.draft {
                Some(draft) if draft.is_empty() => {
                    self.emptied += 1;
                    self.was_command = false;
                }
                Some(draft) if codex_screen::is_command(&draft.text) => self.was_command = true,
                _ => {}
            }
        }
        self.view = view;
    }
}

/// A height or width for vt100, which cannot wrap a wide character in a screen of one cell.
fn at_least_two(cells: u16) -> NonZeroU16 {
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
