//! `ctxsup wait`

use std::time::Duration;

use anyhow::{Result, bail};

use super::arguments::{Target, parse_seconds};
use super::output;
use crate::paths::Paths;
use crate::session::control::Controller;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Fail if the agent is still at work after this time
    #[arg(long, value_name = "SECS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
}

pub fn run(args: &Args, paths: &Paths) -> Result<()> {
    let (mut store, session) = args.target.find(paths)?;
    let mut controller = Controller::new(paths, &mut store, &session);
    let Some(current) = controller.wait(args.timeout)? else {
        bail!("timed out: {} is still at work", session.name);
    };
    output::line(current.status.name())
}
