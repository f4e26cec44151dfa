//! The least that a hook must know to let a call go on at once.
//!
//! It is written whenever the rules are read, and never checked against the docs. A prompt or an
//! earlier call has always just read them.

use std::cell::LazyCell;

use serde::{Deserialize, Serialize};

use super::Rules;
use super::typed::Typed;
use crate::agent::tools::{Act, Action, Ran};
use crate::agent::{Agent, Deed, ToolCalls};
use crate::cache::Cache;
use crate::env::Env;
use crate::place::Place;

const KIND: &str = "watchlist";

#[derive(Serialize, Deserialize)]
pub struct Watchlist {
    /// A step's run is noted when it starts, since a CLI may report its end only after the commit
    /// beside it, or never.
    steps: Vec<Typed>,
    commands: Vec<String>,
    governs_commits: bool,
    governs_new_files: bool,
}

impl Watchlist {
    pub fn save(place: &Place, agent: Agent, rules: &Rules) {
        let actions = &rules.actions;
        // A subagent has yet to get the rules that always apply.
        let has_standing = !rules.always().is_empty();
        let watchlist = Self {
            steps: actions
                .steps
                .iter()
                .flat_map(|step| step.forms.clone())
                .collect(),
            commands: actions
                .docs
                .iter()
                .flat_map(|doc| doc.when.commands.clone())
                .collect(),
            governs_commits: has_standing
                || actions.govern(Action::Commit)
                || actions.govern(Action::Pr),
            governs_new_files: has_standing
                || !rules.by_path.is_empty()
                || actions.govern(Action::Test)
                || actions.govern(Action::Edit),
        };
        cache(place, agent).save(&watchlist);
    }

    /// Has every project's next call look at the rules themselves, since they have just changed.
    pub fn forget_all(env: &Env) {
        // There may be none yet.
        let _ = std::fs::remove_dir_all(env.cache.join(KIND));
    }

    /// False if no rule can be about this call, which is about to run.
    pub fn may_concern(place: &Place, agent: Agent, call: &ToolCalls) -> bool {
        let watchlist = LazyCell::new(|| cache(place, agent).load::<Self>());
        call.deeds.iter().any(|deed| match deed {
            Deed::Wrote(file) => {
                !file.exists() && watchlist.as_ref().is_none_or(|it| it.governs_new_files)
            }
            Deed::Ran(ran) => watchlist.as_ref().is_none_or(|it| it.has(ran)),
        })
    }

    fn has(&self, ran: &Ran) -> bool {
        let typed = Typed::of(&ran.words);
        (self.governs_commits
            && matches!(ran.act(), Some(Act::Commit | Act::Push | Act::PullRequest)))
            || self.steps.iter().any(|form| typed.includes(form))
            || self.commands.iter().any(|start| starts_with(ran, start))
    }
}

/// Whether a command is one that a rule's `commands` names, whatever options it has in between.
pub fn starts_with(ran: &Ran, start: &str) -> bool {
    let mut words = ran.words.iter();
    let mut wanted = start.split_whitespace();
    wanted
        .next()
        .map(|path| path.rsplit('/').next().unwrap_or(path))
        == words.next().map(String::as_str)
        && wanted.all(|word| {
            words
                .find(|it| *it == word || !it.starts_with('-'))
                .is_some_and(|it| it == word)
        })
}

fn cache(place: &Place, agent: Agent) -> Cache {
    Cache::of_project(place, KIND, agent)
}
