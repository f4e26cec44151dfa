//! `ctxsup wait`

use std::time::Duration;

use anyhow::{Context, Result};

use super::{Target, output, seconds};
use crate::paths::Paths;
use crate::session::control::Follower;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Fail if the agent is still at work after this time
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    timeout: Option<Duration>,
}

pub fn run(args: &Args, paths: &Paths) -> Result<()> {
    let (mut store, session) = args.target.find(paths)?;
    let rested = Follower::new(paths, &mut store, &session).wait(args.timeout)?;
    output::line(
        rested
            .with_context(|| format!("timed out: {} is still at work", session.name))?
            .status
            .name(),
    )
}
