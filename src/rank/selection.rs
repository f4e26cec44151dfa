//! The selector's answer for one prompt.

use super::explanation::Explanation;
use super::prompt::Term;
use super::request::Pick;

#[derive(Debug, Default)]
pub struct Selection {
    /// The docs that apply by rule, then the ranked ones from the best down, then those whose globs
    /// match a changed file.
    pub docs: Vec<Pick>,
    /// Those of `docs` that only the ranking speaks for. A model may choose in their place.
    pub ranked: Vec<usize>,
    /// Docs that are only mentioned, so that the agent can read them if it needs to.
    pub pointers: Vec<Pick>,
    /// Whether the prompt asks for anything. "Thanks" and "go on" do not.
    pub has_substance: bool,
    /// The eligible docs from the likeliest down, whether or not they were picked. A doc that is
    /// missing here is less likely than all that are listed.
    pub likeliest: Vec<usize>,
    /// The conversation's subject from now on, or nothing if it stays as it was: a few sorted words
    /// of the first request and of this one. They are safe to store, because all occur in the docs.
    pub terms: Vec<String>,
    /// Why the configured selector gave no answer.
    pub failure: Option<String>,
    pub explanation: Option<Explanation>,
    /// The prompt's terms, kept for choosing the sections of a long doc.
    pub(super) query: Vec<Term>,
}

impl Selection {
    /// Whether the doc is already selected or pointed to.
    pub(super) fn has(&self, doc: usize) -> bool {
        let mut picks = self.docs.iter().chain(&self.pointers);
        picks.any(|pick| pick.doc == doc)
    }
}
