//! `ctxsup run`

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::arguments::NewSession;
use super::launch::{self, Until};
use super::{consent, prompt};
use crate::agent::{Agent, Route};
use crate::config::Config;
use crate::place::Place;
use crate::session::launch::check_before_worktree;
use crate::session::plan::{LaunchPlan, SessionSpec};
use crate::session::worktree;

#[derive(clap::Args)]
pub struct Args {
    /// The CLI to run
    agent: Agent,
    /// A first prompt, which the agent submits once it has started
    #[arg(value_name = "PROMPT")]
    first_prompt: Option<String>,
    #[command(flatten)]
    new: NewSession,
    /// How docs reach the model
    #[arg(long, value_enum, default_value_t)]
    via: RouteChoice,
    #[command(flatten)]
    prompt: prompt::Flags,
    /// Passed to the agent as they are
    #[arg(last = true, value_name = "AGENT ARGS")]
    args: Vec<OsString>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum RouteChoice {
    /// The CLI's hook where it has one, else tmux
    #[default]
    Auto,
    /// The CLI's hook, or an error
    Hook,
    /// Pasted after the prompt, through tmux (codex only)
    Tmux,
}

impl RouteChoice {
    fn route(self) -> Option<Route> {
        match self {
            Self::Auto => None,
            Self::Hook => Some(Route::Hook),
            Self::Tmux => Some(Route::Tmux),
        }
    }
}

pub fn run(mut args: Args, place: &Place, config: &Config) -> Result<ExitCode> {
    let mut loaded = args.prompt.load(&mut args.args, place)?;
    let config = &if args.prompt.dry_run {
        config.clone()
    } else {
        consent::ask_once(place, config)?
    };
    let mut until = Until::Started;
    if let Some(prompt) = &args.first_prompt {
        ensure!(!prompt.trim().is_empty(), "the prompt is empty");
        (args.agent.spec().launch.add_prompt)(&mut args.args, prompt);
        until = Until::PromptTaken;
    }
    let mut plan = LaunchPlan {
        place: place.clone(),
        config: config.clone(),
        agent: args.agent,
        session: SessionSpec::New {
            name: args.new.name,
            appends: loaded.appends.clone(),
            parent: None,
        },
        args: args.args,
        route: args.via.route(),
        append: None,
        system_prompt: loaded.system_prompt.as_ref().map(|it| it.text.clone()),
        notices: Vec::new(),
        detached: args.new.detach,
        worktree: None,
    };
    if let Some(branch) = args.new.worktree.filter(|_| !args.prompt.dry_run) {
        check_before_worktree(&plan)?;
        plan.move_into(worktree::prepare(place, config, &branch)?)?;
    }
    plan.place.env.agent_args = [
        config
            .agents
            .configured(plan.agent)
            .iter()
            .map(OsString::from)
            .collect(),
        plan.args.clone(),
    ]
    .concat()
    .into();
    // This comes after the worktree, whose instruction files are those that the agent will load.
    if let Some(comparison) =
        args.prompt
            .compare(&mut loaded, plan.agent, &plan.place, &plan.config)
    {
        if args.prompt.dry_run {
            args.prompt.print_dry_run(&loaded, &comparison)?;
            return Ok(ExitCode::SUCCESS);
        }
        args.prompt.print_details(&comparison);
        plan.append = comparison.append().map(str::to_owned);
    }
    plan.notices.extend(loaded.notices);
    launch::run(plan, until)
}
