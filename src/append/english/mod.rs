//! Rule-based reading of English instructions. It is best effort, and never changes any text: it
//! finds the conflicts that are warned about, and reasons to keep a word-for-word repeat.
//!
//! A sentence passes through these steps:
//!
//! 1. `tokenizer` splits it into words, and `dictionary` looks each one up in `lexicon`.
//! 2. `parser` groups the words into clauses, with `builder`, `verbs` and `connectives`.
//! 3. `context` applies the headings and lead-ins above the sentence to its clauses.
//! 4. `implied` adds the clauses that follow from the stated ones.
//! 5. `compare` sets two sentences against each other, with `bans`, `ordering` and `rivals`.

mod bans;
mod builder;
mod clause;
mod compare;
mod connectives;
mod context;
mod dictionary;
mod grammar;
mod implied;
mod keep;
mod lexicon;
mod ordering;
mod parser;
mod rivals;
mod slot;
mod spelling;
mod tokenizer;
mod verbs;

pub use compare::Reading;
pub use context::Context;
pub use keep::{heading_is_general, is_needed_by_next, may_overrule, original_stands_alone};
