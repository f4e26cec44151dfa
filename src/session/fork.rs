//! Starting a new session from another's conversation.

use anyhow::{Context, Result};

use super::appends;
use super::launch::check_before_worktree;
use super::plan::{LaunchPlan, Parent, SessionSpec};
use super::{origin, resume, worktree};
use crate::agent::Agent;
use crate::append::Source;
use crate::config::Config;
use crate::git::Git;
use crate::notice::Hinted;
use crate::notice::Notice;
use crate::place::Place;
use crate::sources::appends::MOVE_OPENING;
use crate::store::{Session, Store};

pub struct ForkOptions {
    pub name: Option<String>,
    /// The branch of the worktree to fork into. With `None`, the fork shares its parent's folder.
    pub worktree: Option<String>,
    pub detached: bool,
}

/// The launch of a fork, with its parent's options, route and instructions. A worktree that the
/// request names is made here.
pub fn spec(
    place: &Place,
    store: &mut Store,
    parent: &Session,
    request: ForkOptions,
) -> Result<LaunchPlan> {
    let agent: Agent = parent.agent.parse()?;
    let conversation = match resume::saved_conversation(store, parent)? {
        Some(own) => Some(own.to_owned()),
        None => resume::forked_from(store, parent)?,
    };
    let conversation = conversation.with_context(|| {
        let name = &parent.name;
        Hinted::new(
            format!("{name} has no conversation to fork yet"),
            "send it a prompt first",
        )
    })?;
    let parents_place = origin::place(place, store, parent)?;
    let mut plan = LaunchPlan {
        config: Config::load(&parents_place)?,
        place: parents_place.clone(),
        agent,
        session: SessionSpec::New {
            name: request.name,
            appends: appends::from_stored(store.read(|tx| tx.appends(&parent.id))?),
            parent: Some(Parent {
                session: parent.id.clone(),
                conversation: conversation.clone(),
            }),
        },
        args: Vec::new(),
        route: resume::requested_route(parent),
        append: None,
        system_prompt: parent.system_prompt.clone(),
        notices: Vec::new(),
        detached: request.detached,
        worktree: None,
    };
    if let Some(branch) = &request.worktree {
        check_before_worktree(&plan)?;
        plan.move_into(worktree::prepare(&plan.place, &plan.config, branch)?)?;
    }
    plan.args = resume::fork_args(store, parent, &conversation, &plan.place)?;
    plan.append = resume::merged_append(store, parent, agent, &plan.place)?;
    if plan.place.cwd != parents_place.cwd {
        tell_of_move(&mut plan, parent, &parents_place)?;
    }
    Ok(plan)
}

/// The conversation is full of paths in the parent's folder, which the agent must not go on
/// editing. And the user may expect the parent's uncommitted work to come along.
fn tell_of_move(plan: &mut LaunchPlan, parent: &Session, parents_place: &Place) -> Result<()> {
    let (old, new) = (parents_place.cwd.display(), plan.place.cwd.display());
    let told = format!(
        "{MOVE_OPENING} {old} to the git worktree {new}. Work in the new folder, \
         also on files that earlier messages name by their old path. Changes that were not \
         committed did not come along."
    );
    // It is stored like any append, because the old paths are still there after a resume.
    if let SessionSpec::New { appends: own, .. } = &mut plan.session {
        own.retain(|append| append.origin != appends::MOVE_NOTICE);
        own.push(Source::new(appends::MOVE_NOTICE, told));
        plan.append = resume::merged(own, plan.agent, &plan.place);
    }
    let git = Git::for_user(&parents_place.env, &parents_place.cwd)?;
    if !git.uncommitted_files()?.is_empty() {
        plan.notices.push(Notice::Note(format!(
            "the uncommitted changes of {} stay in {old}; the fork does not have them",
            parent.name
        )));
    }
    Ok(())
}
