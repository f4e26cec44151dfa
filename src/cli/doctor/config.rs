//! Whether the config files can be read, and what in them is ignored.

use super::report::{Level, Report};
use crate::config::Config;
use crate::place::Place;

/// Returns the config for the other checks. If it cannot be read, they run with the defaults.
pub fn check(report: &mut Report, place: &Place) -> Config {
    let config = match Config::load(place) {
        Ok(config) => config,
        Err(error) => {
            report.failure("config", Level::Error, &error, "correct the file");
            return Config::default();
        }
    };
    let mut files = Vec::new();
    for file in [place.env.user_config(), place.project_config()] {
        if file.exists() {
            files.push(file.display().to_string());
        }
    }
    if files.is_empty() {
        report.ok("config", "none, so the defaults apply");
    } else {
        report.ok("config", files.join(", "));
    }
    for warning in &config.warnings {
        report.warn("config", warning, "correct or remove the key");
    }
    if !config.enabled {
        report.warn(
            "config",
            "ctxsup is switched off",
            "unset CTXSUP_DISABLE, and remove `enabled = false`",
        );
    }
    config
}
