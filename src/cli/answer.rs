//! `ctxsup answer`

use anyhow::Result;

use super::arguments::Target;
use super::output;
use crate::env::Env;
use crate::session::glance;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// The number of one of the dialog's choices
    #[arg(value_parser = clap::value_parser!(u8).range(1..=9))]
    choice: u8,
    /// Answer only if this is still the question, as `sessions --json` gave it
    #[arg(long, value_name = "TEXT")]
    question: Option<String>,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let (_, session) = args.target.find(env)?;
    let choice = glance::answer(env, &session, args.choice, args.question.as_deref())?;
    output::note(format!("answered {}: {choice}", session.name));
    Ok(())
}
