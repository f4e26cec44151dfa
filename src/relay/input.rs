//! The two ends of the keyboard's path: reading the pane's input, and writing to the agent.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::keys::{PASTE_START, Piece, bracketed};
use super::shared::Relay;
use super::typed::Typed;
use crate::agent::codex::screen::Draft;

/// How long to wait for more input from tmux before giving up a paste that it has accepted.
const TMUX_PASTE_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Input {
    pub relay: Arc<Relay>,
    pub typed: Typed,
    /// Bytes that have been read from the pane, and not yet passed on.
    pub pending: Vec<u8>,
    /// A draft that was submitted, if the agent had not reacted when we stopped waiting.
    pub submitted: Option<Draft>,
    queue: Option<Queue>,
}

/// The keys that came while one was held. They are at the start of [`Input::pending`].
#[derive(Clone, Copy)]
pub struct Queue {
    /// Their length in bytes.
    length: usize,
    /// When the hold began.
    pub since: Instant,
    /// Whether their text goes on as a paste, which no dialog takes for an answer.
    pub as_paste: bool,
}

impl Input {
    pub fn new(relay: Arc<Relay>) -> Self {
        Self {
            relay,
            typed: Typed::default(),
            pending: Vec::new(),
            submitted: None,
            queue: None,
        }
    }

    /// Adds what the pane has to `pending`, and says whether anything came within `timeout`. With
    /// no timeout, it returns false only when the pane has closed.
    pub fn read(&mut self, timeout: Option<Duration>) -> bool {
        let stdin = io::stdin();
        if let Some(timeout) = timeout
            && let Ok(timeout) = Timespec::try_from(timeout)
        {
            let ready = rustix::io::retry_on_intr(|| {
                poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&timeout))
            });
            if ready.unwrap_or(0) == 0 {
                return false;
            }
        }
        let mut buffer = [0; 16 << 10];
        let length =
            rustix::io::retry_on_intr(|| rustix::io::read(&stdin, &mut buffer)).unwrap_or(0);
        self.pending.extend_from_slice(&buffer[..length]);
        length > 0
    }

    /// Removes the first `length` pending bytes. Returns them, and their queue if they are in one.
    pub fn take(&mut self, length: usize) -> (Vec<u8>, Option<Queue>) {
        let queue = self.queue.take();
        if let Some(queue) = queue
            && queue.length > length
        {
            self.queue = Some(Queue {
                length: queue.length - length,
                ..queue
            });
        }
        (self.pending.drain(..length).collect(), queue)
    }

    /// Gives a key to the agent, and keeps track of it.
    pub fn pass(&mut self, piece: Piece, bytes: &[u8]) {
        // The key is noted before it is written, so that its time is earlier than its echo's.
        self.typed.note(piece, bytes, &self.relay.display.now());
        self.write(bytes);
        match piece {
            Piece::Enter | Piece::Tab => self.relay.conversation().entered(),
            // The agent cannot suspend itself: it leads a terminal session of its own, where the
            // system discards that signal. So we return the user to their shell ourselves.
            Piece::Suspend => drop(self.relay.pane.suspend_clients()),
            _ => {}
        }
    }

    /// Gives bytes to the agent, without counting them as typed.
    pub fn write(&self, bytes: &[u8]) {
        // This fails only if the agent has ended.
        let _ = (&self.relay.terminal.master).write_all(bytes);
    }

    /// Ends a hold that began at `since`. All input that has come by now is marked as queued,
    /// because the user typed it without seeing what the held key did.
    pub fn queue_pending(&mut self, since: Instant, turn_runs: bool) {
        self.read(Some(Duration::ZERO));
        // Codex 0.98 loses typed text if a paste follows it at once, so that text is pasted too.
        let as_paste = turn_runs || memchr::memmem::find(&self.pending, PASTE_START).is_some();
        let length = self.pending.len();
        self.queue = (length > 0).then_some(Queue {
            length,
            since,
            as_paste,
        });
    }

    /// Has tmux paste `text` into the pane. Returns the paste as it arrives, after taking it out
    /// from among the user's keys.
    pub fn fetch_paste(&mut self, text: &str) -> Option<Vec<u8>> {
        let mut searched = self.pending.len();
        if let Err(error) = self.relay.pane.paste(text) {
            log::error!("cannot paste: {error:#}");
            return None;
        }
        // tmux writes a buffer in one piece, even into the middle of a paste of the user's.
        let paste = bracketed(text.as_bytes());
        while self.read(Some(TMUX_PASTE_TIMEOUT)) {
            if let Some(offset) = memchr::memmem::find(&self.pending[searched..], &paste) {
                let start = searched + offset;
                self.pending.drain(start..start + paste.len());
                return Some(paste);
            }
            searched = searched.max(self.pending.len().saturating_sub(paste.len()));
        }
        log::error!("tmux took a paste, and it did not reach the pane");
        None
    }
}
