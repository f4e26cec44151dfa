//! Repositories: which one a folder belongs to, what git says about it, and its worktrees.

mod branches;
mod checkout;
mod diff;
mod queries;
mod run;
mod worktrees;

pub use branches::ANY_CHANGE;
pub use checkout::Checkout;
pub use diff::DiffSize;
pub use run::Git;
pub use worktrees::{INCLUDE_FILE, ListedCheckout, branch_ref};
