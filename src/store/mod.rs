//! The sessions DB: sessions, what each conversation holds, and the history.

mod briefings;
mod choices;
mod conversations;
mod database;
pub mod handed_over;
mod history;
mod holds;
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
pub use holds::Hold;
pub use ledger::{Claim, Holding, Proof};
pub use sessions::{PaneAddress, Session, Status};
pub use transaction::Tx;
pub use usage::DocUsage;

/// Milliseconds since 1970, the DB's unit of time.
pub fn now() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

/// A time of the DB's, as scripts are given it.
fn timestamp(at: i64) -> String {
    let at = chrono::DateTime::from_timestamp_millis(at).unwrap_or_default();
    at.to_rfc3339_opts(chrono::SecondsFormat::Millis, true)
}
