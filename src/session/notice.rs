//! What a launch has to tell the user, short of an error.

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
    /// Reads one of [`crate::agent::Invocation::notices`], which give their kind as a prefix.
    pub fn from_line(line: &str) -> Self {
        match line.strip_prefix("warning: ") {
            Some(text) => Self::Warning(text.to_owned()),
            None => Self::Note(line.strip_prefix("note: ").unwrap_or(line).to_owned()),
        }
    }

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
