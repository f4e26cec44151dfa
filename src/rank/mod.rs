//! Ranks the docs and the resources by how well they match a prompt's words.
//!
//! [`Ranker`] parses the `prompt`, finds the docs that it `names`, and scores the others by their
//! words (`lexical`, over the `index`). `ranking` weighs these and other `signals`, and decides how
//! high a doc must score. `suggest` matches the user's agents, commands and skills with the same
//! terms and synonyms.

mod bm25;
mod focus;
mod index;
mod inverted;
mod language;
mod lexical;
mod names;
mod passages;
pub mod paste;
pub mod prompt;
mod ranker;
mod ranking;
pub mod references;
mod signals;
pub mod suggest;
mod synonyms;
pub mod terms;
mod topic;
mod trace;
mod versions;
mod words;

pub use focus::Nearness;
pub use ranker::{Assessment, Query, Ranker};
pub use ranking::{Doubt, Scored};
