//! Where the relay sends the events that it works out.

use std::sync::mpsc::Receiver;

use crate::agent::Event;
use crate::engine::Delivery;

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
