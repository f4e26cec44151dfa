//! What is reported when two sentences contradict each other.

use std::fmt;

use super::source::Quote;

/// An appended sentence that contradicts an earlier one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// The earlier sentence, from the base or from another append.
    pub base: Quote,
    pub append: Quote,
    pub category: Category,
    pub severity: Severity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Category {
    /// One sentence forbids what the other asks for.
    Directive,
    /// They choose different tools, styles or values.
    Preference,
    /// They state different things about the project.
    Fact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// A preference is overridden, which is often the point of an append.
    Info,
    /// A directive is overridden, or a fact denied.
    Warn,
}

impl fmt::Display for Category {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Directive => "directive",
            Self::Preference => "preference",
            Self::Fact => "fact",
        })
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(if *self == Self::Info { "info" } else { "warn" })
    }
}

impl Conflict {
    pub(crate) fn new(base: Quote, append: Quote, category: Category) -> Self {
        let severity = if category == Category::Preference {
            Severity::Info
        } else {
            Severity::Warn
        };
        Self {
            base,
            append,
            category,
            severity,
        }
    }
}
