//! Whether the language servers that are set work, and which others could be set.

use super::report::Report;
use crate::config::Config;
use crate::paths::Paths;

pub fn check(_report: &mut Report, _paths: &Paths, _config: &Config) {}
