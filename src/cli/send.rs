//! `ctxsup send`

use std::time::Duration;

use anyhow::{Result, ensure};

use super::arguments::{Target, parse_seconds};
use super::output;
use crate::place::Place;
use crate::session::control::Controller;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// The prompt, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Give up if the agent cannot take a prompt within this time
    #[arg(long, value_name = "SECS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
}

pub fn run(args: &Args, place: &Place) -> Result<()> {
    let text = text::printable(&output::text_or_stdin(&args.text)?);
    ensure!(!text.trim().is_empty(), "there is nothing to send");
    let (mut store, session) = args.target.find(&place.env)?;
    let explain =
        |obstacle: &str| output::note(format!("waiting for {}: {obstacle}", session.name));
    Controller::new(place, &mut store, &session).send(text.trim_end(), args.timeout, &explain)
}
