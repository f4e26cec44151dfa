//! `ctxsup doctor`. Each group of checks has a file of its own, and adds its findings to a report.

mod agents;
mod catalog;
mod config;
mod lsp;
mod report;
mod selector;
mod state;
mod tmux;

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
    tmux::check(&mut report, &place.env);
    let config = config::check(&mut report, place);
    agents::check(&mut report, place, &config);
    catalog::check(&mut report, place, &config);
    selector::check(&mut report, &place.env, &config);
    lsp::check(&mut report, place, &config);
    state::check(&mut report, &place.env);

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
