//! `ctxsup attach`

use anyhow::Result;

use super::arguments::Target;
use crate::paths::Paths;
use crate::session::{attach, liveness};
use crate::store::Session;

pub fn run(target: &Target, paths: &Paths) -> Result<()> {
    let (_, session) = target.find(paths)?;
    show(paths, &session)
}

pub fn show(paths: &Paths, session: &Session) -> Result<()> {
    let pane = liveness::live_pane(paths, session)?;
    attach::check_terminal(paths)?;
    attach::show(paths, &pane)
}
