//! Whether the language servers that are set work, and which others could be set.

use anyhow::Result;

use super::report::{Level, Report};
use crate::agent::Agent;
use crate::config::{Config, ServerTable};
use crate::lsp::{self, KNOWN_SERVERS, KnownServer, ServerSettings, faults};
use crate::place::Place;

const NAME: &str = "lsp";

pub fn check(report: &mut Report, place: &Place, config: &Config) {
    if !config.integrations.lsp {
        return report.ok(NAME, "switched off by `integrations.lsp`");
    }
    for (name, table) in &config.lsp {
        if let Err(error) = check_server(report, name, table, place) {
            let file = place.env.user_config();
            let fix = format!("correct or remove `[lsp.{name}]` in {}", file.display());
            report.problem(NAME, Level::Warning, format!("{name}: {error:#}"), fix);
        }
    }
    suggest(report, place, config);
}

fn check_server(report: &mut Report, name: &str, table: &ServerTable, place: &Place) -> Result<()> {
    let mut settings = ServerSettings::new(name, table)?;
    let program = settings.program(place)?;
    let last_fault = faults::last(&place.env, &settings);
    let is_projects = place.is_marked && program.starts_with(&place.root);
    let outcome = if let Some(agent) = Agent::ALL.iter().find(|it| it.distrusts(place)) {
        format!("was not tried, because {agent} does not trust this folder")
    } else if is_projects {
        "was not tried, because it is a program of this project's".into()
    } else {
        // It is tried in another folder, from which a relative path would lead nowhere.
        settings.command[0] = program.to_string_lossy().into_owned();
        lsp::probe(&settings, place)?;
        "starts".into()
    };
    let detail = format!("{name}: {} {outcome}", program.display());
    match last_fault {
        None => report.ok(NAME, detail),
        Some(fault) => report.warn(
            NAME,
            format!("{detail}, but it last failed {fault}"),
            "update or reconfigure the server; this clears when it next works in a session",
        ),
    }
    Ok(())
}

/// A program of the project's own is never tried.
fn starts(known: &KnownServer, place: &Place) -> bool {
    let words = |list: &[&str]| list.iter().map(|&word| word.to_owned()).collect();
    let table = ServerTable {
        command: words(known.command),
        files: words(known.files),
        ..ServerTable::default()
    };
    let program = place.program(known.command[0]);
    program.is_some_and(|it| !place.is_marked || !it.starts_with(&place.root))
        && ServerSettings::new(known.name, &table)
            .is_ok_and(|settings| lsp::probe(&settings, place).is_ok())
}

/// Prints the lines for each server that starts, and whose files have none yet.
fn suggest(report: &mut Report, place: &Place, config: &Config) {
    let mut taken: Vec<&str> = config.lsp.keys().map(String::as_str).collect();
    for known in &KNOWN_SERVERS {
        let program = known.command[0];
        let mut globs = config.lsp.values().flat_map(|table| &table.files);
        let is_served = globs.any(|glob| glob.ends_with(known.files[0]));
        if is_served || taken.contains(&known.name) || !starts(known, place) {
            continue;
        }
        taken.push(known.name);
        let detail = format!(
            "{program} is on PATH. For its errors to reach the agent, add to {}:\n\
             [lsp.{}]\ncommand = {:?}\nfiles = {:?}",
            place.env.user_config().display(),
            known.name,
            known.command,
            known.files,
        );
        report.ok(NAME, detail);
    }
}
