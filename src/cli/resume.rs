//! `ctxsup resume`

use std::process::ExitCode;

use anyhow::{Context, Result};

use super::run::{Start, requirements};
use super::{attach, output, prompt};
use crate::agent::Agent;
use crate::config::Config;
use crate::paths::Paths;
use crate::relay::PROVISIONAL;
use crate::session::{launch, liveness};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: super::Target,
    /// Leave the session in the background, and print its id
    #[arg(short, long)]
    detach: bool,
}

pub fn run(args: Args, paths: &Paths) -> Result<ExitCode> {
    let (mut store, mut session) = args.target.find(paths)?;
    // The conversation may have been reopened by other means.
    let same = |other: &crate::store::Session| {
        other.id == session.id
            || other.agent == session.agent
                && other.conversation.is_some()
                && other.conversation == session.conversation
    };
    if let Some(live) = store.read(|tx| tx.live_sessions())?.into_iter().find(same) {
        liveness::pane(paths, &live).context("the conversation is still open")?;
        if args.detach {
            output::line(&live.id)?
        } else {
            attach::show(paths, &live)?
        }
        return Ok(ExitCode::SUCCESS);
    }

    let agent: Agent = session.agent.parse()?;
    let paths = &paths.at(session.cwd.as_ref())?;
    std::env::set_current_dir(&paths.cwd)?;
    let config = &Config::load(paths)?;
    let command = requirements(agent, args.detach, paths, config)?;
    let appends = store.read(|tx| tx.appends(&session.id))?;
    let mut prepared = prompt::prepare(
        &prompt::Flags::default(),
        agent,
        &mut Vec::new(),
        appends,
        paths,
        config,
    )?;
    // The user has been told of these, or asked not to be.
    (prepared.system_prompt, prepared.notices) = (session.system_prompt.clone(), Vec::new());

    // A CLI saves nothing of a conversation that has had no prompt, and refuses to reopen it.
    let saved = match &session.conversation {
        Some(id) if !id.starts_with(PROVISIONAL) => store
            .read(|tx| tx.has_history(agent.name(), id))?
            .then_some(id),
        _ => None,
    };
    if saved.is_none() {
        output::note(format!(
            "note: {} has no saved conversation, so it starts a new one",
            session.name
        ));
    }
    let agent_args = saved
        .into_iter()
        .flat_map(|id| agent.resume_args(id))
        .chain(session.options.clone())
        .collect();
    launch::reserve(&mut store, &mut session, &[])?;
    agent.clean_up(paths, &session.id);
    Start {
        agent,
        session,
        command,
        args: agent_args,
        prepared,
        detached: args.detach,
    }
    .go(paths, store, false)
}
