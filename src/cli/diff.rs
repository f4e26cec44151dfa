//! `ctxsup diff`

use anyhow::Result;

use super::arguments::Target;
use crate::paths::Paths;
use crate::session::work::Work;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Show only how much each file has changed
    #[arg(long)]
    stat: bool,
}

pub fn run(args: &Args, paths: &Paths) -> Result<()> {
    let (mut store, session) = args.target.find(paths)?;
    let work = Work::of(&mut store, &session)?;
    store.close_quickly();
    work.show(paths, if args.stat { &["--stat"] } else { &[] })
}
