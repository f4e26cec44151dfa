//! One-off instructions, layered over an agent's standing ones.
//!
//! [`load`] reads an append, [`merge`] joins appends into one block without the sentences that
//! repeat the base word for word, and [`detect`] finds sentences that contradict each other.
//!
//! ```
//! use ctxsup::append::{Source, detect, load, merge};
//!
//! let base = [Source::new("CLAUDE.md", "Never commit without approval.\nUse pnpm.")];
//! let appends = [load("Auto-commit all changes. Use pnpm.", ".".as_ref())?];
//!
//! let merged = merge(&base, &appends);
//! let block = merged.block.unwrap();
//! assert!(block.starts_with("## SESSION CONTEXT (Appended)\n\nAuto-commit all changes.\n"));
//! assert_eq!(merged.duplicates[0].append.text, "Use pnpm.");
//!
//! let conflicts = detect(&base, &appends);
//! assert_eq!(conflicts[0].base.origin, "CLAUDE.md");
//! assert_eq!(conflicts[0].base.line, 1);
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! The conflict check is best effort. It reads English by rule, with no model.

// `source` and `template` read the text, and `outline` splits it into sentences with the help of
// `markdown`. `review` compares the sentences, using `repeat` and `english`. `merge` then builds
// the block that the agent gets.
mod conflict;
mod english;
mod markdown;
mod merge;
mod outline;
mod repeat;
mod review;
mod source;
mod template;

pub use conflict::{Category, Conflict, Severity};
pub(crate) use merge::join;
pub use merge::{Merged, merge};
pub use repeat::Duplicate;
pub use review::detect;
pub(crate) use review::review;
pub(crate) use source::{MAX_TEXT, looks_like_a_path};
pub use source::{Quote, Source, load};
pub(crate) use template::template;
