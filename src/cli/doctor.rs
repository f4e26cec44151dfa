//! `ctxsup doctor`

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::output;
use crate::agent::{Agent, codex, install};
use crate::catalog::Catalog;
use crate::config::{Config, SelectorKind};
use crate::paths::Paths;
use crate::session::liveness;
use crate::{logfile, select, tmux};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// ctxsup works, though less well than it could.
    Warning,
    Error,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Level,
    detail: String,
    fix: Option<String>,
}

#[derive(Default)]
struct Report(Vec<Check>);

impl Report {
    fn ok(&mut self, name: &'static str, detail: impl Into<String>) {
        self.0.push(Check {
            name,
            status: Level::Ok,
            detail: detail.into(),
            fix: None,
        });
    }

    fn warn(&mut self, name: &'static str, detail: impl Into<String>, fix: impl Into<String>) {
        self.0.push(Check {
            name,
            status: Level::Warning,
            detail: detail.into(),
            fix: Some(fix.into()),
        });
    }

    /// An error's own hint is the better fix, where it has one.
    fn failure(&mut self, name: &'static str, status: Level, error: &anyhow::Error, fix: &str) {
        let message = format!("{error:#}");
        let (detail, fix) = message.split_once("\nhint: ").unwrap_or((&message, fix));
        self.0.push(Check {
            name,
            status,
            detail: detail.into(),
            fix: Some(fix.into()),
        });
    }
}

pub fn run(args: &Args, paths: &Paths) -> Result<ExitCode> {
    let mut report = Report::default();
    check_tmux(&mut report, paths);
    let config = &check_config(&mut report, paths);
    let none_installed = Agent::ALL
        .iter()
        .all(|agent| agent.command(paths, config).is_err());
    for agent in Agent::ALL {
        if let Err(error) = check_agent(&mut report, agent, paths, config) {
            report.failure(
                agent.name(),
                if none_installed {
                    Level::Error
                } else {
                    Level::Warning
                },
                &error,
                "reinstall it",
            );
        }
    }
    check_catalog(&mut report, paths, config);
    check_ranking(&mut report, paths, config);
    check_database(&mut report, paths);
    match logfile::recent_faults(paths).as_slice() {
        [] => report.ok("hooks", "no faults in the last day"),
        faults @ [.., last] => report.warn(
            "hooks",
            format!(
                "{} in the last day; the latest: {last}",
                count(faults.len(), "fault")
            ),
            format!("{} has each cause", paths.log().display()),
        ),
    }

    let ok = report.0.iter().all(|check| check.status != Level::Error);
    if args.json {
        output::json(&json!({"ok": ok, "checks": report.0}))?;
    } else {
        for Check {
            name,
            status,
            detail,
            fix,
        } in &report.0
        {
            let indent = format!("\n{:18}", "");
            let fix = fix
                .as_ref()
                .map(|fix| format!("{indent}fix: {fix}"))
                .unwrap_or_default();
            let status = json!(status);
            output::line(format!(
                "{:8} {name:8} {}{fix}",
                status.as_str().unwrap_or_default(),
                detail.replace('\n', &indent)
            ))?;
        }
    }
    Ok(if ok {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn check_tmux(report: &mut Report, paths: &Paths) {
    match tmux::check_version(paths) {
        Ok(version) => report.ok("tmux", version),
        Err(error) => return report.failure("tmux", Level::Error, &error, "reinstall tmux"),
    }
    // On the user's own server, ctxsup sets no options.
    let Some(server) = tmux::Server::around(paths) else {
        return;
    };
    if server
        .option("extended-keys")
        .is_ok_and(|value| value == "off")
    {
        let fix = "put `set -s extended-keys always` and `set -as terminal-features '*:extkeys'` in your tmux.conf";
        report.warn(
            "tmux",
            "extended-keys is off in your tmux, so Shift+Enter makes no new line",
            fix,
        );
    }
    if let Some(lag) = server
        .option("escape-time")
        .ok()
        .filter(|time| time.parse().is_ok_and(|ms: u32| ms > 50))
    {
        report.warn(
            "tmux",
            format!("Esc lags by {lag} ms in your tmux"),
            "put `set -s escape-time 10` in your tmux.conf",
        );
    }
}

fn check_config(report: &mut Report, paths: &Paths) -> Config {
    let config = Config::load(paths)
        .inspect_err(|error| report.failure("config", Level::Error, error, "correct the file"));
    let Ok(config) = config else {
        return Config::default();
    };
    let files = [paths.user_config(), paths.project_config()];
    let files: Vec<String> = files
        .iter()
        .filter(|file| file.exists())
        .map(|file| file.display().to_string())
        .collect();
    report.ok(
        "config",
        if files.is_empty() {
            "none, so the defaults apply".into()
        } else {
            files.join(", ")
        },
    );
    config
        .warnings
        .iter()
        .for_each(|warning| report.warn("config", warning, "correct or remove the key"));
    if !config.enabled {
        report.warn(
            "config",
            "ctxsup is switched off",
            "unset CTXSUP_DISABLE, and remove `enabled = false`",
        );
    }
    config
}

fn check_agent(report: &mut Report, agent: Agent, paths: &Paths, config: &Config) -> Result<()> {
    let command = agent.command(paths, config)?;
    let hookless = match agent {
        Agent::Codex => {
            codex::hook_overrides(paths, &command, &[], &std::env::current_exe()?)?.err()
        }
        Agent::Claude | Agent::Gemini => None,
    };
    let route = hookless.map_or("via hook".into(), |cause| format!("via tmux ({cause})"));
    let installed = install::installed(agent, paths);
    let installed: String = installed
        .iter()
        .map(|file| format!("; hook installed in {}", file.display()))
        .collect();
    match agent.hook_obstacle(paths, &[]) {
        Some(cause) => report.warn(
            agent.name(),
            format!("it cannot run our hook: {cause}"),
            "remove that setting",
        ),
        None => report.ok(
            agent.name(),
            format!("{}, {route}{installed}", command[0].display()),
        ),
    }
    if agent.distrusts(paths) {
        report.warn(
            agent.name(),
            "this folder is marked untrusted, so only global docs are sent",
            format!("trust it in {agent}"),
        );
    }
    Ok(())
}

fn check_catalog(report: &mut Report, paths: &Paths, config: &Config) {
    let catalog = match Catalog::open(paths, config, None, None) {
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
        paths.project.display()
    );
    match catalog.docs() {
        [] => report.warn(
            "catalog",
            found,
            "put Markdown under docs/, or name its place in `docs.roots`",
        ),
        _ => report.ok("catalog", found),
    }
    for warning in catalog.warnings().iter().take(5) {
        report.warn(
            "catalog",
            warning,
            "correct the file, or list it in `docs.exclude`",
        );
    }
}

fn check_ranking(report: &mut Report, paths: &Paths, config: &Config) {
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

fn check_database(report: &mut Report, paths: &Paths) {
    // A write, so that a DB that is locked or read-only shows.
    match liveness::open(paths)
        .and_then(|mut store| store.write(|tx| tx.check().and_then(|()| tx.sessions())))
    {
        Ok(sessions) => report.ok(
            "database",
            format!(
                "{}, {}",
                paths.database().display(),
                count(sessions.len(), "session")
            ),
        ),
        Err(error) => report.failure(
            "database",
            Level::Error,
            &error,
            "check its permissions and the free space, or move it away",
        ),
    }
}
