//! The engine's answer to a trigger.

use crate::store::Item;

/// Text that has been claimed for a context. Whoever gets one must confirm it once the text has
/// been handed over, or release it if that failed.
#[derive(Clone, Debug)]
pub struct Delivery {
    /// The id stands in the text too, so the CLI's transcript shows whether the model still has it.
    pub id: String,
    pub text: String,
    /// One line for the user that says what was sent, unless they have switched it off.
    pub receipt: Option<String>,
    pub items: Vec<Item>,
    /// The DB's row for the context that it was claimed for.
    pub(super) context: i64,
    pub(super) claimed_at: i64,
}
