//! Chooses the docs and the resources that a prompt needs.
//!
//! [`Ranker`] parses the `prompt`, and takes the docs that it `names` and those whose `triggers`
//! fire. It scores the other docs by their words (`lexical`, over the `index`). `ranking` weighs
//! these and other `signals`, and decides how high a doc must score. `suggest` matches the user's
//! agents, commands and skills with the same terms and synonyms.

mod bm25;
mod explanation;
mod focus;
mod gather;
mod index;
mod inverted;
mod language;
mod lexical;
mod names;
mod passages;
mod paste;
pub mod prompt;
mod ranker;
mod ranking;
pub mod references;
mod request;
mod selection;
mod signals;
mod situation;
pub mod suggest;
mod synonyms;
pub mod terms;
mod topic;
mod trace;
mod triggers;
mod versions;
mod words;

pub use explanation::Explanation;
pub use ranker::Ranker;
pub use request::{Pick, Query};
pub use selection::Selection;
