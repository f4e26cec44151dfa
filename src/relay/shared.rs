//! What the relay's threads share, and where they send the events that they work out.

use std::sync::mpsc::Receiver;
use std::sync::{Mutex, MutexGuard};

use super::display::Display;
use super::terminal::Terminal;
use super::tracker::Tracker;
use crate::agent::Event;
use crate::engine::Delivery;
use crate::parallel::lock;
use crate::place::Place;
use crate::tmux::Pane;

pub struct Relay {
    pub place: Place,
    pub pane: Pane,
    pub terminal: Terminal,
    pub display: Display,
    pub conversation: Mutex<Tracker>,
}

impl Relay {
    pub fn conversation(&self) -> MutexGuard<'_, Tracker> {
        lock(&self.conversation)
    }
}

/// The supervisor implements this by passing each call on to the engine. No method blocks.
pub trait EventSink: Send {
    /// Reports an event that has no answer.
    fn report(&self, event: Event);

    /// Reports a prompt. The channel gives its delivery, or closes if there is none. A delivery
    /// that nobody waits for any more is released.
    fn ask(&self, event: Event) -> Receiver<Delivery>;

    /// Gives up a delivery, unless the transcript has already confirmed it.
    fn release(&self, delivery: Delivery);
}
