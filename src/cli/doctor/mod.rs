//! `ctxsup doctor`. Each group of checks has a file of its own, and adds its findings to a report.

mod agents;
mod lsp;
mod machine;
mod project;
mod report;

use std::process::ExitCode;

use anyhow::Result;

use self::report::Report;
use crate::place::Place;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, place: &Place) -> Result<ExitCode> {
    let mut report = Report::default();
    machine::check_tmux(&mut report, &place.env);
    let config = project::check_config(&mut report, place);
    agents::check(&mut report, place, &config);
    project::check_catalog(&mut report, place, &config);
    project::check_selector(&mut report, &place.env, &config);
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
