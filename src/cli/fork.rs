//! `ctxsup fork`

use std::process::ExitCode;

use anyhow::Result;

use super::arguments::{NewSession, Target};
use super::launch;
use crate::paths::Paths;
use crate::session::fork::{self, Request};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    new: NewSession,
}

pub fn run(args: Args, paths: &Paths) -> Result<ExitCode> {
    let (mut store, parent) = args.target.find(paths)?;
    let request = Request {
        name: args.new.name,
        worktree: args.new.worktree,
        detached: args.new.detach,
    };
    let spec = fork::spec(paths, &mut store, &parent, request)?;
    store.close_quickly();
    launch::run(spec, launch::Until::Started)
}
