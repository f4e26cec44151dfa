//! `ctxsup remember` and `ctxsup forget`

use anyhow::Result;

use super::output;
use crate::agent::tools::Action;
use crate::config::Config;
use crate::memory::compare::{self, Written};
use crate::memory::{Audience, Rule, shelf};
use crate::place::Place;

#[derive(clap::Args)]
pub struct Args {
    /// The rule, in your own words; - reads it from standard input
    text: String,
    /// Only for the files that match, from the project's root
    #[arg(long, value_name = "GLOB")]
    paths: Vec<String>,
    /// Only before this action
    #[arg(long, value_enum, value_name = "ACTION")]
    before: Vec<Action>,
    /// A command that must have run by then [default action: commit]
    #[arg(long, value_name = "COMMAND")]
    run: Vec<String>,
    /// Write it to .ctxsup/rules/, for the team
    #[arg(long, conflicts_with = "global")]
    shared: bool,
    /// Let it hold in all your projects
    #[arg(long)]
    global: bool,
}

#[derive(clap::Args)]
pub struct ForgetArgs {
    /// A remembered rule's id, or a unique start of one
    rule: String,
}

pub fn run(args: Args, place: &Place, config: &Config) -> Result<()> {
    let audience = match (args.shared, args.global) {
        (true, _) => Audience::Shared,
        (_, true) => Audience::Global,
        _ => Audience::Own,
    };
    let rule = Rule {
        text: output::text_or_stdin(&args.text)?,
        paths: args.paths,
        before: args.before,
        run: args.run,
    };
    let saved = shelf::save(place, &rule, audience)?;
    output::note(format!(
        "{}\nit is in {}",
        saved.receipt(&rule),
        saved.file.display()
    ));
    if let Some(written) = Written::read(place, config).contradiction_of(&rule.text) {
        output::warn(compare::warning(&rule.text, &written));
    }
    output::line(saved.id)
}

pub fn forget(args: &ForgetArgs, place: &Place) -> Result<()> {
    let forgotten = shelf::forget(place, &args.rule)?;
    output::note(format!(
        "forgot \"{forgotten}\"; a conversation that was sent it keeps it"
    ));
    Ok(())
}
