//! The checks of the project's settings and docs.

use std::time::Instant;

use super::report::{Level, Report};
use crate::agent::Agent;
use crate::catalog::Catalog;
use crate::cli::output::count;
use crate::config::{Config, SelectorKind};
use crate::env::Env;
use crate::llm::{Consultation, Model};
use crate::place::Place;

/// Whether the config files can be read, and what in them is ignored.
///
/// Returns the config for the other checks. If it cannot be read, they run with the defaults.
pub fn check_config(report: &mut Report, place: &Place) -> Config {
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

const MAX_WARNINGS: usize = 5;

/// Whether the project has docs, and whether they can be read.
pub fn check_catalog(report: &mut Report, place: &Place, config: &Config) {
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

/// Whether the LLM selector is ready.
pub fn check_selector(report: &mut Report, env: &Env, config: &Config) {
    let selector = &config.selector;
    match selector.kind {
        SelectorKind::Local => report.ok(
            "selector",
            "local; with `selector.kind = \"agent\"`, your agent's own model chooses the docs",
        ),
        SelectorKind::Agent => {
            let models = Agent::ALL
                .map(|agent| format!("{} for {agent}", config.agents.selector_model(agent)));
            report.ok("selector", models.join(", "));
        }
        SelectorKind::OpenAi if env.var(&selector.api_key_env).is_some() => {
            report.ok("selector", &selector.model)
        }
        SelectorKind::OpenAi => report.warn(
            "selector",
            format!("{} is not set", selector.api_key_env),
            "set it, if the server wants a key",
        ),
    }
}

/// Whether the model answers. It is sent nothing of the project.
pub fn call_selector(report: &mut Report, place: &Place, config: &Config, agent: Agent) {
    let (model, started) = (Model::new(place, config, agent), Instant::now());
    match Consultation::trial().ask(&model) {
        Ok(_) => report.ok(
            "selector",
            format!(
                "{} answered in {:.1} s",
                model.name(),
                started.elapsed().as_secs_f32()
            ),
        ),
        Err(error) => report.failure(
            "selector",
            Level::Error,
            &error,
            &format!("check that {agent} works here, and the settings in `[selector]`"),
        ),
    }
}
