//! `ctxsup run`

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::output;
use super::prompt::{self, Prepared};
use crate::agent::{Agent, Launch, Route};
use crate::config::Config;
use crate::paths::{Paths, update_private};
use crate::session::launch::{self, Exit, Plan};
use crate::session::{attach, liveness};
use crate::store::{Session, Store};
use crate::{select, tmux};

#[derive(clap::Args)]
pub struct Args {
    /// The CLI to run
    agent: Agent,
    /// Leave the session in the background, and print its id
    #[arg(short, long)]
    detach: bool,
    /// A name for the session [default: the agent's, with a number]
    #[arg(long, value_parser = name)]
    name: Option<String>,
    /// How docs reach the model
    #[arg(long, value_enum, default_value_t)]
    via: Via,
    #[command(flatten)]
    prompt: prompt::Flags,
    /// Passed to the agent as they are
    #[arg(last = true, value_name = "AGENT ARGS")]
    args: Vec<OsString>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Via {
    /// The CLI's hook where it has one, else tmux
    #[default]
    Auto,
    /// The CLI's hook, or an error
    Hook,
    /// Pasted after the prompt, through tmux (codex only)
    Tmux,
}

fn name(name: &str) -> Result<String> {
    if name.trim().is_empty() || name.chars().any(char::is_control) {
        bail!("a name needs some text, and no control characters");
    }
    Ok(name.to_owned())
}

pub fn run(mut args: Args, paths: &Paths, config: &Config) -> Result<ExitCode> {
    let restored = match &args.prompt.session_restore {
        Some(earlier) => liveness::open(paths)?.read(|tx| tx.appends(&tx.find(earlier)?.id))?,
        None => Vec::new(),
    };
    if let Some(earlier) = args
        .prompt
        .session_restore
        .as_ref()
        .filter(|_| restored.is_empty())
    {
        output::warn(format!(
            "session {earlier} has no appended instructions to restore"
        ));
    }
    let mut prepared = prompt::prepare(
        &args.prompt,
        args.agent,
        &mut args.args,
        restored,
        paths,
        config,
    )?;
    if args.prompt.dry_run {
        return prepared
            .preview(args.prompt.json)
            .map(|()| ExitCode::SUCCESS);
    }
    let via = match args.via {
        Via::Auto => None,
        Via::Hook => Some(Route::Hook),
        Via::Tmux => Some(Route::Tmux),
    };
    args.agent.check_route(via)?;
    let command = requirements(args.agent, args.detach, paths, config)?;

    let mut store = liveness::open(paths)?;
    let mut session = Session {
        options: args.agent.lasting_options(&args.args),
        via: via.map(|via| via.name().into()),
        system_prompt: prepared.system_prompt.clone(),
        ..Session::new(args.agent.name(), args.name.unwrap_or_default(), &paths.cwd)
    };
    launch::reserve(&mut store, &mut session, &prepared.appends)?;
    for (origin, text) in &prepared.appends {
        prepared.notices.extend(prompt::reuse_notice(
            args.agent,
            origin,
            store.read(|tx| tx.launches_with(text))?,
        ));
    }
    prepared.notices.extend(model_notice(paths, config));
    let start = Start {
        agent: args.agent,
        session,
        command,
        args: args.args,
        prepared,
        detached: args.detach,
    };
    start.go(paths, store, true)
}

/// Checks that the agent can be run, and returns its command. All that is missing is named at once.
pub fn requirements(
    agent: Agent,
    detached: bool,
    paths: &Paths,
    config: &Config,
) -> Result<Vec<OsString>> {
    let command = match (tmux::program(paths), agent.command(paths, config)) {
        (Err(tmux), Err(agent)) => bail!("{tmux}\nerror: {agent}"),
        (tmux, command) => tmux.and(command)?,
    };
    if !detached {
        attach::check_terminal(paths)?;
    }
    Ok(command)
}

/// Said once: ranking is better with the model.
fn model_notice(paths: &Paths, config: &Config) -> Option<String> {
    let lacking = config.enabled && config.model.enabled && !select::model_present(paths, config);
    (lacking && update_private(&paths.state.join("model-mentioned"), b"").unwrap_or(false)).then(|| {
        "note: docs are matched by their words; after `ctxsup model pull` they are matched by meaning too".to_owned()
    })
}

/// A reserved session, new or resumed, with all that its launch needs.
pub struct Start {
    pub agent: Agent,
    pub session: Session,
    pub command: Vec<OsString>,
    pub args: Vec<OsString>,
    pub prepared: Prepared,
    pub detached: bool,
}

impl Start {
    /// A session that `is_new` is forgotten again if it cannot be started.
    pub fn go(self, paths: &Paths, store: Store, is_new: bool) -> Result<ExitCode> {
        let (agent, id, detached) = (self.agent, self.session.id.clone(), self.detached);
        let mut store = launch::name_conversation(paths, store, agent, &self.session, &self.args)?;
        let launched = self
            .plan(paths)
            .and_then(|plan| launch::start(paths, &mut store, plan));
        if launched.is_err() {
            agent.clean_up(paths, &id);
            if is_new {
                store.write(|tx| tx.remove(&id))?;
            }
        }
        store.close_quickly();
        let mut launched = launched?;
        let name = launched.session.name.clone();

        let exit = if detached {
            launched.early_exit()?
        } else {
            attach::follow(paths, &mut launched)?
        };
        match exit {
            Some(Exit { code, output }) if detached && code != 0 => {
                bail!(
                    "{agent} ended at once with status {code}{}{output}",
                    if output.is_empty() { "" } else { ":\n" }
                )
            }
            Some(Exit { output, .. }) if detached => output::note(output),
            Some(Exit { code: 0, output }) if !output.is_empty() => output::line(output)?,
            Some(Exit { code: 0, .. }) => {}
            Some(Exit { code, output }) => {
                output::note(
                    format!("{output}\nctxsup: {agent} ended with status {code}").trim_start(),
                );
                return Ok(ExitCode::from(code as u8));
            }
            None if detached => {}
            None => output::note(format!(
                "{name} keeps running; `ctxsup attach {name}` returns to it"
            )),
        }
        if detached {
            output::line(id)?;
        }
        Ok(ExitCode::SUCCESS)
    }

    fn plan(self, paths: &Paths) -> Result<Plan> {
        let Self {
            agent,
            session,
            command,
            args,
            prepared,
            detached,
        } = self;
        let invocation = agent.invocation(&Launch {
            paths,
            session: &session.id,
            exe: &std::env::current_exe()?,
            command: &command,
            args: &args,
            via: [Route::Hook, Route::Tmux]
                .into_iter()
                .find(|route| session.via.as_deref() == Some(route.name())),
            block: prepared.block.as_deref(),
            system_prompt: prepared.system_prompt.as_deref(),
        })?;
        let mut notices = [prepared.notices, invocation.notices.clone()].concat();
        notices.iter().for_each(output::note);
        // A conflict's two sentences follow its warning, indented.
        notices.retain(|notice| notice.starts_with("warning") || notice.starts_with(' '));
        Ok(Plan {
            agent,
            session,
            command,
            invocation,
            warnings: notices,
            detached,
        })
    }
}
