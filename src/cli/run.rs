//! `ctxsup run`

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::{launch, prompt};
use crate::agent::{Agent, Route};
use crate::config::Config;
use crate::paths::Paths;
use crate::session::spec::{LaunchSpec, SessionSpec};

#[derive(clap::Args)]
pub struct Args {
    /// The CLI to run
    agent: Agent,
    /// Leave the session in the background, and print its id
    #[arg(short, long)]
    detach: bool,
    /// A name for the session [default: the agent's, with a number]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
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

fn parse_name(name: &str) -> Result<String> {
    if name.trim().is_empty() || name.chars().any(char::is_control) {
        bail!("a name needs some text, and no control characters");
    }
    Ok(name.to_owned())
}

pub fn run(mut args: Args, paths: &Paths, config: &Config) -> Result<ExitCode> {
    let mut loaded = args.prompt.load(&mut args.args, paths)?;
    let mut append = None;
    if let Some(comparison) = args.prompt.compare(&mut loaded, args.agent, paths, config) {
        if args.prompt.dry_run {
            args.prompt.print_dry_run(&loaded, &comparison)?;
            return Ok(ExitCode::SUCCESS);
        }
        args.prompt.print_details(&comparison);
        append = comparison.append().map(str::to_owned);
    }
    launch::run(LaunchSpec {
        paths: paths.clone(),
        config: config.clone(),
        agent: args.agent,
        session: SessionSpec::New {
            name: args.name,
            appends: loaded.appends,
        },
        args: args.args,
        route: args.via.route(),
        append,
        system_prompt: loaded.system_prompt.map(|source| source.text),
        notices: loaded.notices,
        detached: args.detach,
    })
}
