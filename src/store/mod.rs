//! The sessions DB: sessions, what each conversation holds, and the history.

mod briefings;
mod choices;
mod conversations;
mod database;
pub mod handed_over;
mod history;
mod ledger;
mod open;
mod schema;
pub mod selector_calls;
mod sessions;
mod transaction;
mod usage;
pub mod worktrees;

pub use choices::Steering;
pub use conversations::Conversation;
pub use database::Store;
pub use history::{Injection, Item, ItemKind, Occasion, SectionVersion};
pub use ledger::{Claim, Holding, Proof};
pub use sessions::{PaneAddress, Session, Status};
pub use transaction::Tx;
pub use usage::DocUsage;

/// Milliseconds since 1970, the DB's unit of time.
pub fn now() -> i64 {
    chrono::Utc::now().timestamp_millis()
}
