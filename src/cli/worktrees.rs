//! `ctxsup worktrees`, and finding a worktree whose session is gone.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::{output, sessions};
use crate::env::Env;
use crate::git::Checkout;
use crate::place::Place;
use crate::session::liveness;
use crate::session::worktree::survey::{self, BranchState};
use crate::store::worktrees::Worktree;
use crate::store::{Session, Store, Tx};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let listed = liveness::open(env)?.read(with_sessions)?;
    let survey = survey::of(
        env,
        &Vec::from_iter(listed.iter().map(|(worktree, _)| worktree.clone())),
    );
    let mut objects = Vec::new();
    let mut rows = vec![
        ["BRANCH", "BASE", "COMMITS", "SESSIONS", "FOLDER"]
            .map(String::from)
            .to_vec(),
    ];
    for (
        Worktree {
            branch,
            base_branch,
            folder,
            ..
        },
        names,
    ) in &listed
    {
        let state = survey.get(folder);
        let mut object = sessions::branch_json(state);
        (object["branch"], object["base"]) = (json!(branch), json!(base_branch));
        (object["folder"], object["sessions"]) = (json!(folder.to_string_lossy()), json!(names));
        objects.push(object);
        let names = if names.is_empty() {
            "none".into()
        } else {
            names.join(", ")
        };
        let position = state.map(BranchState::position).unwrap_or_default();
        rows.push(vec![
            branch.clone(),
            base_branch.clone().unwrap_or_default(),
            position,
            names,
            folder.display().to_string(),
        ]);
    }
    if args.json {
        output::json(&objects)
    } else {
        output::table(&rows)
    }
}

/// Each worktree that is on the disk, with the names of its sessions.
pub fn with_sessions(tx: &Tx) -> Result<Vec<(Worktree, Vec<String>)>> {
    let mut listed = Vec::new();
    for worktree in tx.worktrees()?.into_iter().filter(|it| it.folder.exists()) {
        let names = tx.sessions_in(&worktree.folder)?;
        listed.push((worktree, names));
    }
    Ok(listed)
}

/// The session that `word` names, with its worktree. Failing that, the worktree of that branch.
pub fn find(
    store: &mut Store,
    word: &str,
    place: &Place,
) -> Result<(Option<Session>, Option<Worktree>)> {
    let no_session = match store.read(|tx| tx.find(word)) {
        Ok(session) => {
            let worktree = store.read(|tx| tx.worktree_of(&session.id))?;
            return Ok((Some(session), worktree));
        }
        Err(error) => error,
    };
    let repository_of = |folder: &Path| Checkout::around(folder).map(|it| it.common_dir);
    let here = repository_of(&place.cwd);
    let mut worktrees = store.read(|tx| tx.worktrees())?.into_iter();
    let found = worktrees
        .find(|it| it.branch == word && here.is_some() && repository_of(&it.folder) == here);
    Ok((None, Some(found.ok_or(no_session)?)))
}
