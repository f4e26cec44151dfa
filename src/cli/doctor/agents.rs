//! Whether each CLI is installed, and by which route docs would reach it.

use std::ffi::OsString;

use anyhow::Result;

use super::report::{Level, Report};
use crate::agent::launch::HookSupport;
use crate::agent::{Agent, install};
use crate::config::Config;
use crate::place::Place;
use crate::session::program;

pub fn check(report: &mut Report, place: &Place, config: &Config) {
    let commands = Agent::ALL.map(|agent| config.agents.command(agent, place));
    // One CLI is enough to work with, so a problem is an error only if none is installed.
    let level = if commands.iter().any(Result::is_ok) {
        Level::Warning
    } else {
        Level::Error
    };
    for (agent, command) in Agent::ALL.into_iter().zip(commands) {
        match command {
            Ok(command) => {
                if let Err(error) = check_installed(report, agent, &command, place) {
                    report.failure(agent.name(), level, &error, "reinstall it");
                }
            }
            Err(missing) => report.failure(agent.name(), level, &missing, "install it"),
        }
    }
}

fn check_installed(
    report: &mut Report,
    agent: Agent,
    command: &[OsString],
    place: &Place,
) -> Result<()> {
    let name = agent.name();
    let program = command[0].display();
    let mut installed = String::new();
    for file in install::installed(agent, place) {
        installed += &format!("; hook installed in {}", file.display());
    }
    match agent.hook_support(place, command, &program::lasting_path(place)?)? {
        HookSupport::Works => report.ok(name, format!("{program}, via hook{installed}")),
        HookSupport::FallsBackToTmux(cause) => {
            report.ok(name, format!("{program}, via tmux ({cause}){installed}"))
        }
        HookSupport::Blocked(cause) => report.warn(
            name,
            format!("it cannot run our hook: {cause}"),
            "undo that; if it is your company's policy, ask its administrator",
        ),
    }
    if agent.distrusts(place) {
        report.warn(
            name,
            "this folder is marked untrusted, so only global docs are sent",
            format!("trust it in {agent}"),
        );
    }
    Ok(())
}
