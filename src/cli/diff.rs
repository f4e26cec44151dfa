//! `ctxsup diff`

use anyhow::Result;

use super::arguments::Target;
use crate::env::Env;
use crate::session::work::Work;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Show only how much each file has changed
    #[arg(long)]
    stat: bool,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let (mut store, session) = args.target.find(env)?;
    let work = Work::of(&mut store, &session)?;
    store.close_quickly();
    work.show(env, if args.stat { &["--stat"] } else { &[] })
}
