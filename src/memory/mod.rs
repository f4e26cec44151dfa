//! The rules that the user says once, and that then hold for every agent.
//!
//! `rule` is one such rule, and `shelf` keeps each as a Markdown file, where the catalog finds it.
//! `typed` reads `#remember` in a prompt, and `compare` sets a rule against the written ones. For
//! `ctxsup learn`, `history` reads past prompts and `proposals` has a model find rules in them.

pub mod compare;
pub mod history;
pub mod proposals;
mod rule;
pub mod shelf;
pub mod typed;

pub use rule::{Audience, Rule};
