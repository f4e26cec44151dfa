//! Judging the docs that were found: each one's role, and which of several copies counts.

pub mod signs;

use super::doc::{Doc, LeftOut};
use crate::config::Config;

/// `docs` are sorted by scope and path, and stay so. `files` lists every file of the project, or
/// those that are known, relative to its root.
pub fn apply(_docs: &mut Vec<Doc>, _files: &[String], _config: &Config) -> Vec<LeftOut> {
    Vec::new()
}
