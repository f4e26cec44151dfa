//! What a doc is for, which decides how readily it is sent and how it is framed.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// How to work in this repository: rule files, AGENTS.md, CONTRIBUTING, style guides.
    Rule,
    /// How this code works, for contributors: architecture, decisions in force, a package's README.
    #[default]
    Guide,
    /// For the product's own users: a docs website, tutorials, an API reference.
    Manual,
    /// What was planned or done: plans, task lists, reports, retired decisions.
    Record,
}

impl Role {
    /// The role that `name` stands for, in any case.
    pub(super) fn named(name: &str) -> Option<Self> {
        let all = [Self::Rule, Self::Guide, Self::Manual, Self::Record];
        all.into_iter()
            .find(|role| role.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Rule => "rule",
            Self::Guide => "guide",
            Self::Manual => "manual",
            Self::Record => "record",
        }
    }
}
