//! `ctxsup resume`

use std::process::ExitCode;

use anyhow::{Context, Result};

use super::arguments::Target;
use super::{attach, launch, output};
use crate::place::Place;
use crate::session::{liveness, resume};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Leave the session in the background, and print its id
    #[arg(short, long)]
    detach: bool,
}

pub fn run(args: Args, place: &Place) -> Result<ExitCode> {
    let (mut store, session) = args.target.find(&place.env)?;
    if let Some(live) = resume::already_open(&mut store, &session)? {
        liveness::pane(&place.env, &live).context("the conversation is still open")?;
        if args.detach {
            output::line(&live.id)?
        } else {
            attach::show(&place.env, &live)?
        }
        return Ok(ExitCode::SUCCESS);
    }

    let spec = resume::spec(place, &mut store, session, args.detach)?;
    store.close_quickly();
    launch::run(spec, launch::Until::Started)
}
