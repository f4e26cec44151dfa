//! The repeat window, for a CLI that drops context without telling anyone.
//!
//! Such a CLI is sent a doc again whenever its transcript does not show that the model still has
//! it. The transcript lags behind, so for a few seconds a delivery counts as held regardless.

use anyhow::Result;

use crate::store::{CLOCK_SLACK_MS, Item, Tx};

const WINDOW_MS: i64 = 10_000;

pub enum RepeatWindow {
    /// A supervisor remembers its recent deliveries.
    Memory(Vec<Sent>),
    /// A lone hook has only the history to go by.
    History,
}

pub struct Sent {
    context: i64,
    at: i64,
    items: Vec<Item>,
}

impl RepeatWindow {
    pub fn note(&mut self, context: i64, at: i64, items: &[Item]) {
        if let Self::Memory(recent) = self {
            recent.retain(|earlier| earlier.at > at - WINDOW_MS);
            let items = items.to_vec();
            recent.push(Sent { context, at, items });
        }
    }

    /// Call this when the context is known to have lost its history. Sending a doc again is then
    /// no repeat, however recently it was sent.
    pub fn reset(&mut self, tx: &Tx, context: i64, now: i64) -> Result<()> {
        if let Self::Memory(recent) = self {
            recent.retain(|delivery| delivery.context != context);
        }
        tx.set_reset(context, now)
    }

    /// What the context was sent within the window, oldest first.
    pub fn recent(&self, tx: &Tx, context: i64, now: i64) -> Result<Vec<Item>> {
        let since = now - WINDOW_MS;
        let Self::Memory(recent) = self else {
            return tx.sent_between(context, since, now);
        };
        let mut items = Vec::new();
        for delivery in recent {
            if delivery.context == context
                && delivery.at > since
                && delivery.at <= now + CLOCK_SLACK_MS
            {
                items.extend_from_slice(&delivery.items);
            }
        }
        Ok(items)
    }
}
