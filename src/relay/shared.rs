//! What the relay's threads share.

use std::sync::{Mutex, MutexGuard};

use super::conversation::Conversation;
use super::display::Display;
use super::terminal::Terminal;
use crate::parallel::lock;
use crate::paths::Paths;
use crate::tmux::Pane;

pub struct Relay {
    pub paths: Paths,
    pub pane: Pane,
    pub terminal: Terminal,
    pub display: Display,
    pub conversation: Mutex<Conversation>,
}

impl Relay {
    pub fn conversation(&self) -> MutexGuard<'_, Conversation> {
        lock(&self.conversation)
    }
}
