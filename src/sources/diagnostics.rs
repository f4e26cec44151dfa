//! The errors that the user's language servers find, as a source.

use super::request::{Proposal, Request, Source};
use crate::agent::Agent;
use crate::paths::Paths;

pub struct DiagnosticSource {}

impl DiagnosticSource {
    /// `None` if the user has named no server.
    pub fn new(_paths: &Paths, _agent: Agent, _session: &str) -> Option<Self> {
        None
    }
}

impl Source for DiagnosticSource {
    fn propose(&mut self, _request: &Request) -> Proposal {
        Proposal::default()
    }
}
