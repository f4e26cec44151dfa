//! The places that context comes from.
//!
//! A [`Source`] looks at a [`Request`] and proposes [`Candidate`]s, which are ready-made pieces of
//! text. It may read files and rank, because no DB transaction is open while it runs. It does not
//! decide what is sent: the engine's packer fits all sources' candidates into one budget.

mod appends;
mod candidate;
mod cli_view;
mod diagnostics;
mod doc_text;
mod docs;
mod held;
mod map;
mod model_choice;
mod request;
mod resource_text;
mod resources;
mod scopes;
mod unsent_doc;

pub use appends::AppendSource;
#[cfg(test)]
pub use candidate::Excerpt;
pub use candidate::{Candidate, Excerpts, Form, Group, Stage};
pub use cli_view::CliView;
pub use diagnostics::DiagnosticSource;
pub use docs::DocSource;
pub use held::Held;
pub use map::listed_in as docs_in_map;
pub use request::{Call, Proposal, Request, Source, Trigger};
pub use resources::ResourceSource;
pub use scopes::ScopeSource;
