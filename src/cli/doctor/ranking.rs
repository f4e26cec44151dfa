//! Whether the embedding model and the LLM selector are ready.

use super::report::Report;
use crate::config::{Config, SelectorKind};
use crate::paths::Paths;
use crate::select;

pub fn check(report: &mut Report, paths: &Paths, config: &Config) {
    match (config.model.enabled, select::model_present(paths, config)) {
        (false, _) => report.ok("model", "switched off; docs are matched by their words"),
        (true, true) => report.ok("model", "present; docs are matched by meaning too"),
        (true, false) => report.warn(
            "model",
            "absent; docs are matched by their words alone",
            "run `ctxsup model pull`",
        ),
    }
    let selector = &config.selector;
    if selector.kind == SelectorKind::OpenAi {
        match paths.var(&selector.api_key_env) {
            Some(_) => report.ok("selector", &selector.model),
            None => report.warn(
                "selector",
                format!("{} is not set", selector.api_key_env),
                "set it, if the server wants a key",
            ),
        }
    }
}
