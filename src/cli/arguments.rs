//! Arguments that several verbs take.

use std::time::Duration;

use anyhow::Result;

use crate::paths::Paths;
use crate::session::liveness;
use crate::store::{Session, Store};

#[derive(clap::Args)]
pub struct Target {
    /// An id, a unique start of one, or a name
    session: String,
}

impl Target {
    /// Opens the DB, and finds the session in it.
    pub fn find(&self, paths: &Paths) -> Result<(Store, Session)> {
        let mut store = liveness::open(paths)?;
        let session = store.read(|tx| tx.find(&self.session))?;
        Ok((store, session))
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
