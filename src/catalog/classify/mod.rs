//! Judging the docs that were found: each one's role, and which of several copies counts.
//!
//! `signs` (with `status` and `wording`) is what is kept of a doc's text when it is read. The other
//! files are the steps of [`apply`], which runs at every change of the catalog and reads no file.

mod copies;
mod names;
mod overrides;
mod retired;
mod roles;
pub mod signs;
mod sites;
mod status;
#[cfg(test)]
mod tests;
mod translations;
mod versions;
mod wording;

pub use copies::find as find_copies;
pub use wording::Texts;

use super::doc::{Doc, LeftOut};
use crate::config::Config;

/// `docs` are sorted by scope and path, and stay so. `files` lists every file of the project, or
/// those that are known, relative to its root.
pub fn apply(docs: &mut Vec<Doc>, files: &[String], config: &Config) -> Vec<LeftOut> {
    let overrides = overrides::Overrides::new(config);
    for stated in &config.docs.rules {
        for doc in docs
            .iter_mut()
            .filter(|doc| doc.path == stated.path.trim_start_matches("./"))
        {
            doc.when
                .state(&stated.before, &stated.commands, &stated.run);
        }
    }
    let mut left_out = versions::remove_old(docs, &overrides);
    translations::mark(docs);
    retired::mark(docs);
    roles::assign(docs, &sites::Sites::find(files), &overrides);
    left_out.extend(copies::remove(docs, &overrides));
    left_out
}

/// One warning for each `role:` in frontmatter and each glob in `docs.roles` that cannot be used.
pub fn warnings(docs: &[Doc], config: &Config) -> Vec<String> {
    let mut warnings = overrides::Overrides::new(config).warnings;
    for stated in &config.docs.rules {
        if docs
            .iter()
            .all(|doc| doc.path != stated.path.trim_start_matches("./"))
        {
            warnings.push(format!(
                "`docs.rules` names {}, which is no doc",
                stated.path
            ));
        }
    }
    for doc in docs {
        if let Some(Err(written)) = &doc.signs.declared_role {
            warnings.push(format!(
                "{}: `role: {written}` is ignored: a role is rule, guide, manual or record",
                doc.path
            ));
        }
    }
    warnings
}
