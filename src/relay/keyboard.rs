//! The loop that takes the pane's input to the agent. Every key goes straight on, except one that
//! submits a prompt, which goes to [`Hold`].

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::hold::Hold;
use super::input::{Input, Queue};
use super::keys::{ESC, Piece, Scanner, bracketed};
use super::shared::Relay;
use crate::agent::codex::screen::{AFTER_BURST, BURST_GAP};

/// How often to check whether the agent is ready for the prompt from the command line.
const FIRST_PROMPT_INTERVAL: Duration = Duration::from_millis(100);

pub struct Keyboard {
    input: Input,
    scanner: Scanner,
    /// While several lines are being pasted without brackets: when the last piece came.
    unbracketed_paste: Option<Instant>,
}

impl Keyboard {
    pub fn new(relay: Arc<Relay>) -> Self {
        Self {
            input: Input::new(relay),
            scanner: Scanner::default(),
            unbracketed_paste: None,
        }
    }

    /// Returns when the pane closes. `first_prompt` is a prompt and its docs that were too long for
    /// the command line, and are to be pasted once the agent is ready.
    pub fn run(mut self, mut first_prompt: Option<(String, String)>) {
        loop {
            // Input must flow while the first prompt waits, because the agent may need the
            // terminal's answer to a query, or the user's answer to a dialog, to become ready.
            while let Some((prompt, block)) = &first_prompt
                && self.input.pending.is_empty()
                && !self.input.read(Some(FIRST_PROMPT_INTERVAL))
            {
                if Hold::new(&mut self.input).submit_first_prompt(prompt, block) {
                    first_prompt = None;
                }
            }
            if self.input.pending.is_empty() && !self.input.read(None) {
                return;
            }
            self.handle_next_piece();
        }
    }

    fn handle_next_piece(&mut self) {
        let (piece, length) = self.scanner.next(&self.input.pending);
        let (bytes, queue) = self.input.take(length);
        if let Some(last_piece) = self.unbracketed_paste {
            let goes_on = last_piece.elapsed() < AFTER_BURST;
            self.unbracketed_paste = goes_on.then(Instant::now);
        }
        if let Some(queue) = queue {
            self.handle_queued(piece, &bytes, queue);
        } else if matches!(piece, Piece::Enter | Piece::Tab) && !self.is_in_unbracketed_paste() {
            Hold::new(&mut self.input).handle_key(piece, &bytes, None);
        } else {
            self.input.pass(piece, &bytes);
        }
    }

    /// Handles a piece that came while an earlier key was held.
    fn handle_queued(&mut self, piece: Piece, bytes: &[u8], queue: Queue) {
        let input = &mut self.input;
        match piece {
            // A paste always goes on whole: a dialog ignores it, but would take a part for keys.
            Piece::Report | Piece::PasteStart | Piece::Pasted | Piece::PasteEnd => {
                input.pass(piece, bytes)
            }
            // A dialog has opened in place of the input box. These keys were meant for the box and
            // would answer the dialog, so they are dropped.
            _ if input.relay.display.now().view.draft.is_none() => {}
            Piece::Enter | Piece::Tab => {
                Hold::new(input).handle_key(piece, bytes, Some(queue.since))
            }
            Piece::Text if queue.as_paste && str::from_utf8(bytes).is_ok() => {
                input.typed.note(piece, bytes, &input.relay.display.now());
                input.write(&bracketed(bytes));
            }
            _ => input.pass(piece, bytes),
        }
    }

    /// Whether the Enter or Tab just read is part of a paste without brackets. Codex recognises
    /// such a paste by its speed, and takes the key for a new line or a tab. Holding the key would
    /// make it look typed, and half of the text would be submitted.
    fn is_in_unbracketed_paste(&mut self) -> bool {
        if self.unbracketed_paste.is_some() {
            return true;
        }
        let typed = &self.input.typed;
        let follows_text =
            matches!(typed.last, Some((Piece::Text, at)) if at.elapsed() < BURST_GAP);
        let follows_burst = typed.burst.is_some_and(|at| at.elapsed() < AFTER_BURST);
        if !follows_text && !follows_burst {
            return false;
        }
        if self.input.pending.is_empty() {
            self.input.read(Some(BURST_GAP / 2));
        }
        let next_byte = self
            .input
            .pending
            .iter()
            .find(|byte| !b"\r\t".contains(byte));
        let text_follows = next_byte.is_some_and(|&byte| byte != ESC);
        self.unbracketed_paste = text_follows.then(Instant::now);
        text_follows
    }
}
