//! `ctxsup merge`

use anyhow::{Context, Result};

use super::{output, worktrees};
use crate::engine;
use crate::place::Place;
use crate::project::Project;
use crate::session::control::Controller;
use crate::session::worktree::{self, merge};
use crate::session::{liveness, origin};
use crate::store::worktrees::Worktree;
use crate::store::{Session, Store};

#[derive(clap::Args)]
pub struct Args {
    /// An id, a unique start of one, or a name; or the branch of a worktree whose session is gone
    session: String,
    /// Make one commit of the branch
    #[arg(long)]
    squash: bool,
    /// Leave the session, its worktree and its branch as they are
    #[arg(long)]
    keep: bool,
    /// The commit's message [default: git's; for a squash, the branch's own]
    #[arg(short, long)]
    message: Option<String>,
}

pub fn run(args: &Args, place: &Place) -> Result<()> {
    let env = &place.env;
    let mut store = liveness::open(env)?;
    let (session, worktree) = worktrees::find(&mut store, &args.session, place)?;
    let worktree =
        worktree.with_context(|| format!("{} has no worktree that ctxsup made", args.session))?;
    if let Some(session) = &session {
        match owed_steps(session, &worktree, place, &mut store) {
            Ok(steps) => steps.iter().for_each(|step| {
                output::warn(format!("{step} has not run since the code changed"))
            }),
            Err(error) => log::warn!("{error:#}"),
        }
    }
    let name = session
        .as_ref()
        .map_or(&worktree.branch, |session| &session.name);
    let merge = merge::check(env, &mut store, &worktree, name)?;
    if !args.keep {
        worktree::check_removable(env, &mut store, &worktree, session.as_ref())
            .context("nothing was merged, since the worktree could not go; --keep leaves it")?;
    }
    let (branch, base) = (&worktree.branch, merge.base);
    if merge.run(args.squash, args.message.as_deref())? {
        output::line(format!("merged {branch} into {base}"))?;
    } else {
        output::line(format!("{base} has all of {branch} already"))?;
    }
    if !args.keep {
        if let Some(session) = &session {
            Controller::new(place, &mut store, session).stop()?;
        }
        output::note(worktree::remove(
            env,
            &mut store,
            &worktree,
            session.as_ref(),
        )?);
    }
    Ok(())
}

fn owed_steps(
    session: &Session,
    worktree: &Worktree,
    place: &Place,
    store: &mut Store,
) -> Result<Vec<String>> {
    let mut theirs = origin::place(place, store, session)?;
    if !theirs.cwd.starts_with(&worktree.folder) {
        theirs = Place::new(&theirs.env, &worktree.folder)?;
    }
    match Project::load(&theirs, session.agent.parse()?, None)? {
        Some(project) if project.config.injection.steps => {
            engine::steps_owed_by(session, &project, store)
        }
        _ => Ok(Vec::new()),
    }
}
