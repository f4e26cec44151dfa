//! Whether the LLM selector is ready.

use super::report::Report;
use crate::agent::Agent;
use crate::config::{Config, SelectorKind};
use crate::paths::Paths;

pub fn check(report: &mut Report, paths: &Paths, config: &Config) {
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
