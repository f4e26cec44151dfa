//! The repeat window, for a CLI that forgets silently: within it, nothing is sent a second time.

use anyhow::Result;

use super::Delivery;
use crate::store::{Item, Tx};

const WINDOW_MS: i64 = 10_000;

pub enum Window {
    /// A supervisor remembers its recent offers.
    Memory(Vec<Delivery>),
    /// A lone hook has only the history to go by.
    History,
}

impl Window {
    pub fn note(&mut self, offer: &Delivery) {
        if let Self::Memory(recent) = self {
            recent.retain(|earlier| earlier.at > offer.at - WINDOW_MS);
            recent.push(offer.clone());
        }
    }

    /// The conversation has lost its context in plain sight, so sending it again is no repeat.
    pub fn reset(&mut self, tx: &Tx, conversation: i64, now: i64) -> Result<()> {
        if let Self::Memory(recent) = self {
            recent.retain(|offer| offer.conversation != conversation);
        }
        tx.set_reset(conversation, now)
    }

    pub fn recent(&self, tx: &Tx, conversation: i64, now: i64) -> Result<Vec<Item>> {
        let Self::Memory(recent) = self else {
            return tx.sent_since(conversation, now - WINDOW_MS);
        };
        let within = recent
            .iter()
            .filter(|offer| offer.conversation == conversation && offer.at > now - WINDOW_MS);
        Ok(within.flat_map(|offer| offer.items.clone()).collect())
    }
}
