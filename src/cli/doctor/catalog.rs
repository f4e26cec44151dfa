//! Whether the project has docs, and whether they can be read.

use super::report::{Level, Report, count};
use crate::catalog::Catalog;
use crate::config::Config;
use crate::place::Place;

const MAX_WARNINGS: usize = 5;

pub fn check(report: &mut Report, place: &Place, config: &Config) {
    let catalog = match Catalog::open(place, config, None, None) {
        Ok(catalog) => catalog,
        Err(error) => {
            return report.failure(
                "catalog",
                Level::Error,
                &error,
                "set `docs.roots` in .ctxsup/config.toml",
            );
        }
    };
    let found = format!(
        "{} for {}",
        count(catalog.docs().len(), "doc"),
        place.root.display()
    );
    match catalog.docs() {
        [] => report.warn(
            "catalog",
            found,
            "`ctxsup docs` shows what was left out, and the setting that adds it",
        ),
        _ => report.ok("catalog", format!("{found}; `ctxsup docs` lists them")),
    }
    if let Some(cause) = catalog.git_failure() {
        report.warn(
            "catalog",
            format!("only README, docs/ and the like were searched, since git failed: {cause}"),
            "make `git status` work here",
        );
    }
    for warning in catalog.warnings().iter().take(MAX_WARNINGS) {
        report.warn(
            "catalog",
            warning,
            "correct the file, or list it in `docs.exclude`",
        );
    }
}
