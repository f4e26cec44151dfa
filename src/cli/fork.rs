//! `ctxsup fork`

use std::process::ExitCode;

use anyhow::Result;

use super::arguments::{NewSession, Target};
use super::launch;
use crate::place::Place;
use crate::session::fork::{self, ForkOptions};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    new: NewSession,
}

pub fn run(args: Args, place: &Place) -> Result<ExitCode> {
    let (mut store, parent) = args.target.find(&place.env)?;
    let request = ForkOptions {
        name: args.new.name,
        worktree: args.new.worktree,
        detached: args.new.detach,
    };
    let spec = fork::spec(place, &mut store, &parent, request)?;
    store.close_quickly();
    launch::run(spec, launch::Until::Started)
}
