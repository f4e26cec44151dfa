//! Arguments that several verbs take.

use std::time::Duration;

use anyhow::{Result, bail};

use crate::env::Env;
use crate::session::liveness;
use crate::store::{Session, Store};

pub const SESSION_HELP: &str = "An id, a unique start of one, or a name";

#[derive(clap::Args)]
pub struct Target {
    #[arg(help = SESSION_HELP)]
    session: String,
}

impl Target {
    /// Opens the DB, and finds the session in it.
    pub fn find(&self, env: &Env) -> Result<(Store, Session)> {
        let mut store = liveness::open(env)?;
        let session = store.read(|tx| tx.find(&self.session))?;
        Ok((store, session))
    }
}

/// The flags of the verbs that start a new session.
#[derive(clap::Args)]
pub struct NewSession {
    /// Leave the session in the background, and print its id
    #[arg(short, long)]
    pub detach: bool,
    /// A name for the session [default: its branch's, or the agent's with a number]
    #[arg(long, value_parser = parse_name)]
    pub name: Option<String>,
    /// Work in a git worktree of this branch; either is made if it is missing
    #[arg(long, value_name = "BRANCH")]
    pub worktree: Option<String>,
}

fn parse_name(name: &str) -> Result<String> {
    if name.trim().is_empty() || name.chars().any(char::is_control) {
        bail!("a name needs some text, and no control characters");
    }
    Ok(name.to_owned())
}

/// A name as it must be typed in a shell, for a message that suggests a command.
pub fn shell_word(name: &str) -> String {
    shlex::try_quote(name).map_or_else(|_| name.to_owned(), |quoted| quoted.into_owned())
}

pub fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
