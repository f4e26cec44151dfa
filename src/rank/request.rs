//! What the selector is asked, and how its answer refers to a doc.

use std::path::Path;
use std::time::Instant;

use crate::catalog::Doc;

pub struct Query<'a> {
    pub prompt: &'a str,
    /// The folder that the agent is in, from which the prompt may spell its paths.
    pub cwd: &'a Path,
    /// The `Selection::terms` of the conversation's last prompt that had any.
    pub previous: &'a [String],
    /// The files that git reports as changed, relative to the project.
    pub changed_files: &'a [String],
    /// Whether a doc may be selected or pointed to at all.
    pub eligible: &'a dyn Fn(&Doc) -> bool,
    pub deadline: Instant,
    /// Whether to record why each doc was taken or left.
    pub explain: bool,
}

/// A doc that was selected or is pointed to.
#[derive(Clone, Debug)]
pub struct Pick {
    /// The doc's position in `Catalog::docs`.
    pub doc: usize,
    pub score: f32,
    /// Why it was picked, in words for the user. It may be empty for a pointer.
    pub reason: String,
}
