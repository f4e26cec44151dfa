//! `ctxsup doctor`. Each group of checks has a file of its own, and adds its findings to a report.

mod agents;
mod lsp;
mod machine;
mod project;
mod report;

use std::process::ExitCode;

use anyhow::Result;

use self::report::Report;
use crate::agent::Agent;
use crate::place::Place;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Put one small question to the selector's model, as a session of this agent would
    #[arg(long, value_name = "AGENT", num_args = 0..=1, default_missing_value = "claude")]
    call: Option<Agent>,
}

pub fn run(args: &Args, place: &Place) -> Result<ExitCode> {
    let mut report = Report::default();
    machine::check_tmux(&mut report, &place.env);
    let config = project::check_config(&mut report, place);
    agents::check(&mut report, place, &config);
    project::check_catalog(&mut report, place, &config);
    project::check_selector(&mut report, &place.env, &config);
    if let Some(agent) = args.call {
        project::call_selector(&mut report, place, &config, agent);
    }
    lsp::check(&mut report, place, &config);
    machine::check_state(&mut report, &place.env);

    if args.json {
        report.print_json()?;
    } else {
        report.print()?;
    }
    Ok(if report.passed() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
