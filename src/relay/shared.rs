//! What the relay's threads share.

use std::sync::{Mutex, MutexGuard};

use super::display::Display;
use super::terminal::Terminal;
use super::tracker::Tracker;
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
