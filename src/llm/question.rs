//! What a model is asked, whichever way it is reached, and how it can refuse.

use std::fmt;

use crate::store::selector_calls::CallFailure;

pub struct Question {
    /// What to do. It holds nothing of the user's, so it may stand in an argument list.
    pub instruction: &'static str,
    pub text: String,
    /// If there are any, the answer is a list of some of these.
    pub options: Vec<String>,
    /// The tokens that the answer needs, if `selector.max_tokens` may be too few.
    pub least_answer_tokens: u32,
}

/// An HTTP status in place of an answer. The server's own message is left out, because servers
/// quote the key and the request in it.
#[derive(Debug)]
pub struct ErrorStatus {
    /// The server's host, or the CLI's name.
    pub from: String,
    pub status: u16,
}

impl ErrorStatus {
    fn refusal(&self) -> Option<&'static str> {
        match self.status {
            401 | 403 => Some("the login or key is not accepted"),
            402 | 429 => Some("a quota or rate limit is reached"),
            _ => None,
        }
    }
}

impl fmt::Display for ErrorStatus {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} answered {}", self.from, self.status)?;
        match self.refusal() {
            Some(meaning) => write!(out, ": {meaning}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for ErrorStatus {}

/// Logs why a call failed, and returns that in the form that the DB keeps.
pub fn failure_of(error: &anyhow::Error) -> CallFailure {
    log::error!("the LLM selector failed: {error:#}");
    let status = error.downcast_ref::<ErrorStatus>();
    CallFailure {
        text: format!("{error:#}"),
        is_refusal: status.and_then(ErrorStatus::refusal).is_some(),
    }
}
