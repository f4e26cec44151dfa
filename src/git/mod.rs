//! Repositories: which one a folder belongs to, and what git says about it.

mod checkout;
mod queries;
mod run;

pub use checkout::Checkout;
pub use run::Git;
