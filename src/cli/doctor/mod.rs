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
use crate::paths::Paths;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, paths: &Paths) -> Result<ExitCode> {
    let mut report = Report::default();
    tmux::check(&mut report, paths);
    let config = config::check(&mut report, paths);
    agents::check(&mut report, paths, &config);
    catalog::check(&mut report, paths, &config);
    selector::check(&mut report, paths, &config);
    lsp::check(&mut report, paths, &config);
    state::check(&mut report, paths);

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
