//! `ctxsup rm`

use anyhow::{Result, ensure};

use super::arguments::{SESSION_HELP, shell_word};
use super::output;
use super::worktrees;
use crate::agent::Agent;
use crate::notice::{self, Hinted};
use crate::place::Place;
use crate::session::control::Controller;
use crate::session::{liveness, worktree};
use crate::store::{Session, Store};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = SESSION_HELP, required_unless_present = "ended")]
    session: Option<String>,
    /// Forget every session that has ended
    #[arg(long, conflicts_with_all = ["session", "force"])]
    ended: bool,
    /// Stop the session first if it is running
    #[arg(short, long)]
    force: bool,
    /// Also remove its worktree if that is clean, and its branch if that is merged. For a worktree
    /// whose session is gone, give the branch
    #[arg(long)]
    worktree: bool,
}

pub fn run(args: &Args, place: &Place) -> Result<()> {
    let mut store = liveness::open(&place.env)?;
    let Some(word) = &args.session else {
        return remove_ended(args, place, &mut store);
    };
    if args.worktree
        && let (None, Some(orphan)) = worktrees::find(&mut store, word, place)?
    {
        output::note(worktree::remove(&place.env, &mut store, &orphan, None)?);
        return Ok(());
    }
    let session = store.read(|tx| tx.find(word))?;
    if args.worktree && store.read(|tx| tx.worktree_of(&session.id))?.is_none() {
        // Another session of the same worktree may have taken it along already.
        ensure!(
            !session.resume_folder().exists(),
            Hinted::new(
                format!("{} has no worktree that ctxsup made", session.name),
                "leave --worktree out"
            )
        );
    }
    remove(args, place, &mut store, &session)
}

/// A session that cannot be removed does not keep the others from it.
fn remove_ended(args: &Args, place: &Place, store: &mut Store) -> Result<()> {
    let (mut removed, mut kept) = (0, 0);
    for session in store.read(|tx| tx.sessions())? {
        if session.is_live() {
            continue;
        }
        match remove(args, place, store, &session) {
            Ok(()) => removed += 1,
            Err(error) => {
                output::warn(format!(
                    "kept {}: {}",
                    session.name,
                    notice::describe(&error)
                ));
                kept += 1;
            }
        }
    }
    output::note(format!("ended sessions removed: {removed}"));
    ensure!(kept == 0, "ended sessions kept: {kept}");
    Ok(())
}

fn remove(args: &Args, place: &Place, store: &mut Store, session: &Session) -> Result<()> {
    let worktree = store.read(|tx| tx.worktree_of(&session.id))?;
    if session.is_live() && session.tmux.is_some() {
        let word = shell_word(&session.name);
        let hint = format!("`ctxsup stop {word}` ends it; `ctxsup rm --force {word}` does both");
        ensure!(
            args.force,
            Hinted::new(format!("{} is running", session.name), hint)
        );
        // A refusal should leave the agent at work, so this is also checked before it is stopped.
        if let Some(worktree) = worktree.as_ref().filter(|_| args.worktree) {
            worktree::check_removable(&place.env, store, worktree, Some(session))?;
        }
        Controller::new(place, store, session).stop()?;
    }
    if let Some(worktree) = &worktree {
        let (folder, branch) = (worktree.folder.display(), &worktree.branch);
        if args.worktree {
            output::note(worktree::remove(
                &place.env,
                store,
                worktree,
                Some(session),
            )?);
        } else if worktree.folder.exists() {
            output::note(format!(
                "kept the worktree {folder} and its branch {branch}; \
                 `ctxsup run {0} --worktree {1}` works there again, and `ctxsup rm {1} --worktree` removes it",
                session.agent,
                shell_word(branch)
            ));
        }
    }
    store.write(|tx| tx.remove(&session.id))?;
    if let Ok(agent) = session.agent.parse::<Agent>() {
        agent.clean_up(place, &session.id);
    }
    Ok(())
}
