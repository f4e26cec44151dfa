//! Flags and printing, a file per verb.

mod answer;
mod arguments;
mod attach;
mod capture;
mod completions;
mod consent;
mod diff;
mod discover;
mod docs;
mod doctor;
mod eval;
mod fork;
#[cfg(test)]
mod generated_test;
mod hook;
mod index;
mod install;
mod launch;
mod learn;
mod merge;
mod output;
mod prompt;
mod remember;
mod resume;
mod rm;
mod rules;
mod run;
mod select;
mod send;
mod sessions;
mod steer;
mod stop;
mod top;
mod wait;
mod worktrees;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::catalog::changes;
use crate::config::Config;
use crate::env::Env;
use crate::jobs::Job;
use crate::place::Place;
use crate::session::worktree::rollback;
use crate::{logfile, notice, supervisor};

/// Run Claude Code, Gemini CLI or Codex in tmux, and give it each of the project's rules when it
/// applies, once
#[derive(Parser)]
#[command(name = "ctxsup", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run an agent in a managed tmux pane
    Run(run::Args),
    /// List the sessions, or show what one was given, when and why
    #[command(visible_alias = "ls")]
    Sessions(sessions::Args),
    /// Watch, answer and merge the sessions; Enter attaches
    Top,
    /// Show a running session in this terminal
    Attach(attach::Args),
    /// Reopen a session's conversation, with its appends and its ledger
    Resume(resume::Args),
    /// Start a new session from another's conversation
    Fork(fork::Args),
    /// Show a session's work since it branched, new files included
    Diff(diff::Args),
    /// Merge a session's branch into the one that it came from, and clean up
    Merge(merge::Args),
    /// List the worktrees that ctxsup made, also those whose session is gone
    Worktrees(worktrees::Args),
    /// End a session's agent
    Stop(stop::Args),
    /// Forget a session and its history
    Rm(rm::Args),
    /// Submit a prompt, once the agent can take one
    Send(send::Args),
    /// Pick a choice in the dialog that a session waits in
    Answer(answer::Args),
    /// Wait until the turn ends or the agent needs you, and print its status
    Wait(wait::Args),
    /// Print the last reply of a session's agent
    Capture(capture::Args),
    /// Send docs with the next prompt of a session, or of all in the repository
    Pin(steer::Args),
    /// Keep docs or a step out of a session, or of all in the repository
    Mute(steer::Args),
    /// Show what a prompt would be given in a new conversation
    Select(select::Args),
    /// Show the project's docs by role, and what was left out and why
    Docs(docs::Args),
    /// List each rule and step, with when it applies and the line that says so
    Rules(rules::Args),
    /// Save a rule that then holds for every agent and session
    Remember(remember::Args),
    /// Remove a remembered rule
    Forget(remember::ForgetArgs),
    /// Have a model propose rules from what you typed in past conversations
    Learn(learn::Args),
    /// List the project's docs in index.json, and build the search caches
    Index(index::Args),
    /// Score doc selection against a file of labelled prompts
    Eval(eval::Args),
    /// List your agents, commands, skills and output styles
    Discover(discover::Args),
    /// Add the hook to an agent's settings, for use without `run`
    Install(install::Args),
    /// Take the hook out of an agent's settings
    Uninstall(install::Args),
    /// Check tmux, the agents, the config, the docs and the DB, and say how to mend what is wrong
    Doctor(doctor::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// Answer an agent's hook: the payload on stdin, the reply on stdout
    Hook(hook::Args),
}

/// The commands that ctxsup runs for itself. They are no part of the interface.
#[derive(Parser)]
enum Internal {
    Supervise {
        #[arg(long)]
        kept: bool,
        handover: PathBuf,
    },
    Job,
    SessionNames,
    GuardMerge,
}

/// Runs the command line of this process, and returns its exit status. Call it before any other
/// thread is started.
pub fn main() -> ExitCode {
    let verb = std::env::args_os().nth(1).unwrap_or_default();
    let outcome = match verb.to_str() {
        // The hook reads its own flags, because it must exit 0 even if they are wrong.
        Some("hook") => {
            hook::main();
            Ok(ExitCode::SUCCESS)
        }
        Some("supervise" | "job" | "session-names" | "guard-merge") => {
            internal(Internal::parse()).map(|()| ExitCode::SUCCESS)
        }
        _ => dispatch(Cli::parse().command),
    };
    match outcome {
        Ok(code) => code,
        // The reader, such as `head`, has all that it wants.
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format!("error: {}", notice::describe(&error)));
            ExitCode::FAILURE
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn internal(command: Internal) -> Result<()> {
    match command {
        Internal::Supervise {
            kept: false,
            handover,
        } => supervisor::keeper::keep(&handover),
        Internal::Supervise {
            kept: true,
            handover,
        } => supervisor::pane::supervise(&handover),
        Internal::SessionNames => completions::print_session_names(&Env::current()?),
        Internal::GuardMerge => rollback::guard(&Env::current()?, io::stdin().lock()),
        Internal::Job => {
            let env = &Env::current()?;
            logfile::install(env);
            logfile::log_panics();
            let ran = Place::current(env).and_then(|place| Job::run(&place, io::stdin().lock()));
            ran.inspect_err(|error| log::error!("{error:#}"))
        }
    }
}

impl Command {
    /// Whether it works on sessions alone, and so also in a folder that has been deleted.
    fn needs_no_project(&self) -> bool {
        matches!(
            self,
            Self::Sessions(_)
                | Self::Top
                | Self::Attach(_)
                | Self::Stop(_)
                | Self::Rm(_)
                | Self::Send(_)
                | Self::Wait(_)
                | Self::Capture(_)
                | Self::Resume(_)
                | Self::Fork(_)
                | Self::Diff(_)
                | Self::Merge(_)
                | Self::Worktrees(_)
                | Self::Answer(_)
                | Self::Pin(_)
                | Self::Mute(_)
        )
    }
}

fn dispatch(command: Command) -> Result<ExitCode> {
    let env = &Env::current()?;
    let place = &match Place::current(env) {
        Err(_) if command.needs_no_project() => Place::new(env, "/".as_ref())?,
        place => place?,
    };
    logfile::install(env);
    // Only the verbs that need the config load it, so that a broken one does not keep the user from
    // listing, attaching to or stopping their sessions.
    let config =
        || Config::load(place).inspect(|config| config.warnings.iter().for_each(output::warn));
    match command {
        Command::Run(args) => return run::run(args, place, &config()?),
        Command::Resume(args) => return resume::run(args, place),
        Command::Fork(args) => return fork::run(args, place),
        Command::Doctor(args) => return doctor::run(&args, place),
        Command::Top => top::run(place),
        Command::Sessions(args) => sessions::run(&args, env),
        Command::Attach(args) => attach::run(&args, env),
        Command::Diff(args) => diff::run(&args, env),
        Command::Merge(args) => merge::run(&args, place),
        Command::Worktrees(args) => worktrees::run(&args, env),
        Command::Answer(args) => answer::run(&args, env),
        Command::Stop(args) => stop::run(&args, place),
        Command::Rm(args) => rm::run(&args, place),
        Command::Send(args) => send::run(&args, place),
        Command::Wait(args) => wait::run(&args, env),
        Command::Capture(args) => capture::run(&args, env),
        Command::Pin(args) => steer::run(&args, true, place),
        Command::Mute(args) => steer::run(&args, false, place),
        Command::Select(args) => {
            if let Err(error) = changes::renew_if_old(place) {
                output::warn(format!("cannot tell which files have changed: {error:#}"));
            }
            select::run(args, place, &config()?)
        }
        Command::Remember(args) => remember::run(args, place, &config()?),
        Command::Forget(args) => remember::forget(&args, place),
        Command::Learn(args) => learn::run(&args, place, &config()?),
        Command::Docs(args) => docs::run(&args, place, &config()?),
        Command::Rules(args) => rules::run(&args, place, &config()?),
        Command::Index(args) => index::run(args, place, &config()?),
        Command::Eval(args) => eval::run(args, place, &config()?),
        Command::Discover(args) => discover::run(args, place, &config()?),
        Command::Install(args) => install::run(args, place, &config()?),
        Command::Uninstall(args) => install::undo(args, place, &config()?),
        Command::Completions(args) => completions::run(args, Cli::command()),
        Command::Hook(_) => anyhow::bail!("`hook` must be the first argument"),
    }
    .map(|()| ExitCode::SUCCESS)
}
