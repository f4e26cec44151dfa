//! `ctxsup capture`

use anyhow::Result;

use crate::paths::Paths;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args, _paths: &Paths) -> Result<()> {
    Ok(())
}
