//! `ctxsup stop`

use anyhow::Result;

use super::arguments::Target;
use crate::paths::Paths;
use crate::session::control::Controller;

pub fn run(target: &Target, paths: &Paths) -> Result<()> {
    let (mut store, session) = target.find(paths)?;
    Controller::new(paths, &mut store, &session).stop()
}
