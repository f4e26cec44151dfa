//! `ctxsup stop`

use anyhow::Result;

use super::Target;
use crate::paths::Paths;
use crate::session::control::Follower;

pub fn run(target: &Target, paths: &Paths) -> Result<()> {
    let (mut store, session) = target.find(paths)?;
    Follower::new(paths, &mut store, &session).stop()
}
