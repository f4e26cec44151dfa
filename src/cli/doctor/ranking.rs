//! Whether the embedding model and the LLM selector are ready.

use super::report::Report;
use crate::agent::Agent;
use crate::config::{Config, SelectorKind};
use crate::paths::Paths;
use crate::select;

pub fn check(report: &mut Report, paths: &Paths, config: &Config) {
    check_model(report, paths, config);
    check_selector(report, paths, config);
}

fn check_model(report: &mut Report, paths: &Paths, config: &Config) {
    if !config.model.enabled {
        return report.ok("model", "switched off; docs are matched by their words");
    }
    match select::try_model(paths, config) {
        Some(Ok(())) => report.ok("model", "present; docs are matched by meaning too"),
        Some(Err(error)) => report.warn(
            "model",
            format!("it does not work, so docs are matched by their words alone: {error:#}"),
            "remove its folder, and run `ctxsup model pull`",
        ),
        None => report.warn(
            "model",
            "absent; docs are matched by their words alone",
            "run `ctxsup model pull`",
        ),
    }
}

fn check_selector(report: &mut Report, paths: &Paths, config: &Config) {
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
        SelectorKind::OpenAi if paths.var(&selector.api_key_env).is_some() => {
            report.ok("selector", &selector.model)
        }
        SelectorKind::OpenAi => report.warn(
            "selector",
            format!("{} is not set", selector.api_key_env),
            "set it, if the server wants a key",
        ),
    }
}
