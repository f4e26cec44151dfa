//! A doc as the catalog lists it, and its text once read.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::classify::signs::Signs;
use super::when::When;

/// Whether something belongs to the user or to the project. `Global` sorts first, because global
/// docs come first in every injection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Global,
    Project,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Doc {
    /// As shown and stored: relative to the project root, or absolute for a global doc.
    pub path: String,
    /// Where to read it, with symlinks resolved.
    pub file: PathBuf,
    pub scope: Scope,
    pub title: String,
    pub description: String,
    pub tags: Vec<String>,
    /// Whether the author wrote the tags. Otherwise they are derived from the title and the path,
    /// and tell the ranking nothing new.
    pub tags_declared: bool,
    /// What other docs call this one when they link to it.
    pub link_texts: Vec<String>,
    pub when: When,
    pub role: Role,
    /// The package that it belongs to, relative to the project. `None` is the whole project.
    pub folder: Option<String>,
    /// Set for a translation of another doc.
    pub translation: Option<Translation>,
    /// Set for a doc that is no longer in force.
    pub retired: Option<Retired>,
    pub signs: Signs,
    /// The hash of the file's whole decoded text.
    pub hash: u64,
    /// The estimated number of tokens in the whole body.
    pub tokens: usize,
}

impl Doc {
    /// Whether it is a rule that its tool sends only when the user names it. Such a rule is pointed
    /// to like any other. Cline's are those that the user has switched off.
    pub fn is_manual_rule(&self) -> bool {
        self.role == Role::Rule && self.when == When::NAMED && !self.path.contains(".cline")
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Translation {
    /// The ISO 639-1 code of its language, such as `de`.
    pub language: String,
    /// The path of the same page in the source language.
    pub original: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Retired {
    /// In the doc's own words, such as "superseded" or "deprecated".
    pub status: String,
    /// The path of the doc that is in force in its place.
    pub successor: Option<String>,
}

/// A document, or a whole folder of them, that is not in the catalog.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeftOut {
    pub path: String,
    /// Completes "It is left out because …".
    pub reason: String,
}

impl LeftOut {
    pub(super) fn file(path: &str, reason: &str) -> Self {
        Self {
            path: path.to_owned(),
            reason: reason.to_owned(),
        }
    }

    /// A folder's path ends with `/`.
    pub(super) fn folder(path: &str, reason: &str) -> Self {
        Self::file(&format!("{path}/"), reason)
    }
}

/// What a doc is for, which decides how readily it is sent and how it is framed.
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
