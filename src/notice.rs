//! What the user is told besides results: warnings, notes, and the hint that goes with an error.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    /// The session may not behave as the user expects. An agent clears the screen as it starts, so
    /// a warning is shown again inside tmux. It may have several lines.
    Warning(String),
    /// Advice that is printed once, before the agent starts.
    Note(String),
}

impl Notice {
    pub fn is_warning(&self) -> bool {
        matches!(self, Self::Warning(_))
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Warning(text) => write!(formatter, "warning: {text}"),
            Self::Note(text) => write!(formatter, "note: {text}"),
        }
    }
}

/// An error for which we know what the user can do next. It may be the cause of an
/// [`anyhow::Error`], or any of its contexts.
#[derive(Debug)]
pub struct Hinted {
    problem: String,
    hint: String,
}

impl Hinted {
    pub fn new(problem: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            problem: problem.into(),
            hint: hint.into(),
        }
    }

    pub fn hint_in(error: &anyhow::Error) -> Option<&str> {
        error.downcast_ref::<Self>().map(|hinted| &*hinted.hint)
    }
}

impl fmt::Display for Hinted {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.problem)
    }
}

impl std::error::Error for Hinted {}

/// An error with its causes and, on a line of its own, its hint.
pub fn describe(error: &anyhow::Error) -> String {
    match Hinted::hint_in(error) {
        Some(hint) => format!("{error:#}\nhint: {hint}"),
        None => format!("{error:#}"),
    }
}
