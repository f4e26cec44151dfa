//! Whether the LLM selector is ready.

use super::report::Report;
use crate::agent::Agent;
use crate::config::{Config, SelectorKind};
use crate::env::Env;

pub fn check(report: &mut Report, env: &Env, config: &Config) {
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
