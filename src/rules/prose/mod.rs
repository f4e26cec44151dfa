//! Reading from ordinary prose when a rule applies, with no config and no model.
//!
//! `sources` says which docs speak to a contributor. `blocks` cuts one into paragraphs and list
//! items, and `topics` says which actions each is about. `passages` keeps the best of them,
//! `required` finds the commands that they require, and `read_first` the docs that they name.

pub mod blocks;
pub mod passages;
pub mod read_first;
pub mod required;
pub mod sources;
#[cfg(test)]
mod tests;
mod topics;
pub mod wording;
