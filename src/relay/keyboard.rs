//! The pane's input on its way to the agent. Every key goes straight on, except one that submits a prompt.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::Relay;
use super::keys::{PASTE_END, PASTE_START, Piece, Scanner};
use super::typed::Typed;
use crate::agent::codex_screen::{AFTER_BURST, BURST_GAP, Draft};

/// How long tmux may be silent before a paste that it has accepted is given up.
const PASTE_PATIENCE: Duration = Duration::from_secs(3);

pub struct Keyboard {
    pub(super) relay: Arc<Relay>,
    pub(super) typed: Typed,
    /// A draft that was submitted, if the agent had not reacted when we stopped waiting.
    pub(super) submitted: Option<Draft>,
    scanner: Scanner,
    /// Read, and not yet passed on.
    pending: Vec<u8>,
    queue: Option<Queue>,
    /// During a burst with line ends in it: when its last piece came.
    flood: Option<Instant>,
}

/// The keys that came while one was held.
#[derive(Clone, Copy)]
struct Queue {
    /// How much of `pending` they are.
    length: usize,
    since: Instant,
    /// Whether their text goes on as a paste, which no dialog takes for an answer.
    as_paste: bool,
}

impl Keyboard {
    pub fn new(relay: Arc<Relay>) -> Self {
        let (typed, scanner) = (Typed::default(), Scanner::default());
        Self {
            relay,
            typed,
            submitted: None,
            scanner,
            pending: Vec::new(),
            queue: None,
            flood: None,
        }
    }

    /// Returns when the pane closes. `first` is a prompt and its block that were too long for the command line.
    pub fn run(mut self, mut first: Option<(String, String)>) {
        loop {
            // Keys must flow meanwhile: the terminal's answers, and the user's to a dialog.
            while self.pending.is_empty()
                && first.is_some()
                && !self.read(Some(Duration::from_millis(100)))
            {
                first.take_if(|(prompt, block)| self.submit(prompt, block));
            }
            if self.pending.is_empty() && !self.read(None) {
                return;
            }
            let (piece, length) = self.scanner.next(&self.pending);
            let bytes: Vec<u8> = self.pending.drain(..length).collect();
            self.flood = self
                .flood
                .filter(|at| at.elapsed() < AFTER_BURST)
                .map(|_| Instant::now());
            let queue = self.queue.take();
            self.queue = queue.filter(|queue| queue.length > length).map(|q| Queue {
                length: q.length - length,
                ..q
            });
            match queue {
                Some(queue) => self.take_queued(piece, &bytes, queue),
                None if matches!(piece, Piece::Enter | Piece::Tab) && !self.is_in_flood() => {
                    self.hold(piece, &bytes, None)
                }
                None => self.pass(piece, &bytes),
            }
        }
    }

    fn take_queued(&mut self, piece: Piece, bytes: &[u8], queue: Queue) {
        match piece {
            // A dialog ignores a paste, and would take half of one for keys.
            Piece::Report | Piece::PasteStart | Piece::Pasted | Piece::PasteEnd => {
                self.pass(piece, bytes)
            }
            // These were meant for the input box, and would answer the dialog that has opened in its place.
            _ if self.relay.display.now().view.draft.is_none() => {}
            Piece::Enter | Piece::Tab => self.hold(piece, bytes, Some(queue.since)),
            Piece::Text if queue.as_paste && str::from_utf8(bytes).is_ok() => {
                self.typed.note(piece, bytes, &self.relay.display.now());
                self.write(&[PASTE_START, bytes, PASTE_END].concat());
            }
            _ => self.pass(piece, bytes),
        }
    }

    /// Whether the key just read is part of a paste without brackets, where Codex takes it for a new line or a tab.
    /// Holding it would end the burst, and submit half of the text.
    fn is_in_flood(&mut self) -> bool {
        let follows_text = self
            .typed
            .last
            .is_some_and(|(last, at)| last == Piece::Text && at.elapsed() < BURST_GAP);
        if self.flood.is_none()
            && (follows_text
                || self
                    .typed
                    .burst
                    .is_some_and(|at| at.elapsed() < AFTER_BURST))
        {
            if self.pending.is_empty() {
                self.read(Some(BURST_GAP / 2));
            }
            let text_follows = self
                .pending
                .iter()
                .find(|byte| !b"\r\t".contains(byte))
                .is_some_and(|&byte| byte != 0x1b);
            self.flood = text_follows.then(Instant::now);
        }
        self.flood.is_some()
    }

    pub(super) fn pass(&mut self, piece: Piece, bytes: &[u8]) {
        // Before the write, so that the key's time is earlier than its echo's.
        self.typed.note(piece, bytes, &self.relay.display.now());
        self.write(bytes);
        match piece {
            Piece::Enter | Piece::Tab => self.relay.conversation().entered(),
            // The agent leads a session of its own, where the system discards the signal that it sends itself.
            Piece::Suspend => drop(self.relay.pane.suspend_clients()),
            _ => {}
        }
    }

    pub(super) fn write(&self, bytes: &[u8]) {
        // The agent may have ended.
        let _ = (&self.relay.terminal.master).write_all(bytes);
    }

    /// Ends a hold that began at `since`: all that has come in by now was typed without sight of its outcome.
    pub(super) fn queue_pending(&mut self, since: Instant, turn_runs: bool) {
        self.read(Some(Duration::ZERO));
        // 0.98 loses typed text that a paste follows at once.
        let as_paste = turn_runs || memchr::memmem::find(&self.pending, PASTE_START).is_some();
        self.queue = Some(Queue {
            length: self.pending.len(),
            since,
            as_paste,
        })
        .filter(|queue| queue.length > 0);
    }

    /// Has tmux paste `text` into the pane, and returns it as it came in, taken out from among the user's keys.
    pub(super) fn fetch_paste(&mut self, text: &str) -> Option<Vec<u8>> {
        let mut searched = self.pending.len();
        self.relay
            .pane
            .paste(text)
            .inspect_err(|error| log::error!("cannot paste: {error:#}"))
            .ok()?;
        // tmux writes a buffer in one piece, even into the middle of a paste of the user's.
        let paste = [PASTE_START, text.as_bytes(), PASTE_END].concat();
        while self.read(Some(PASTE_PATIENCE)) {
            if let Some(at) = memchr::memmem::find(&self.pending[searched..], &paste) {
                self.pending
                    .drain(searched + at..searched + at + paste.len());
                return Some(paste);
            }
            searched = searched.max(self.pending.len().saturating_sub(paste.len()));
        }
        log::error!("tmux took a paste, and it did not reach the pane");
        None
    }

    /// Adds to `pending`, and says whether anything came.
    fn read(&mut self, patience: Option<Duration>) -> bool {
        let (stdin, mut buffer) = (io::stdin(), [0; 16 << 10]);
        if let Some(patience) = patience.and_then(|patience| Timespec::try_from(patience).ok()) {
            let ready = rustix::io::retry_on_intr(|| {
                poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&patience))
            });
            if ready.unwrap_or(0) == 0 {
                return false;
            }
        }
        let length =
            rustix::io::retry_on_intr(|| rustix::io::read(&stdin, &mut buffer)).unwrap_or(0);
        self.pending.extend_from_slice(&buffer[..length]);
        length > 0
    }
}
