//! Starting a session from a [`LaunchSpec`]: check that it can run, record it, work out the agent's
//! command line, and hand all of it to a supervisor in a new pane.

use std::ffi::OsString;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::handover::{self, Launched};
use super::leftovers;
use super::spec::{LaunchSpec, Parent, SessionSpec};
use super::{attach, liveness, program, work};
use crate::agent::{Agent, Launch};
use crate::config::SelectorKind;
use crate::git::Checkout;
use crate::notice::Hinted;
use crate::notice::Notice;
use crate::notice::describe;
use crate::paths::update_private;
use crate::process::Process;
use crate::store::worktrees::FirstLaunch;
use crate::store::{Session, Status, Store, Tx};
use crate::tmux;
use crate::wire::EXIT_TIMEOUT;
use crate::wire::Handover;

/// An append that has been given to more sessions than this probably belongs in a file.
const MAX_LAUNCHES_WITHOUT_ADVICE: usize = 5;

/// Starts the agent, and returns once it runs. This process moves into the session's folder.
///
/// `show_notice` is called for each notice before the pane opens, since the pane may take the
/// user's screen. A new session that cannot be started is forgotten again.
pub fn launch(mut spec: LaunchSpec, show_notice: &dyn Fn(&Notice)) -> Result<Launched> {
    let worktree = spec.worktree.take();
    let paths = &spec.paths;
    // tmux starts a pane in the folder of the client that asks for it.
    std::env::set_current_dir(&paths.cwd)?;
    let command = check_requirements(&spec)?;

    let mut store = liveness::open(paths)?;
    let session = reserve(&spec, &mut store)?;
    let launched = start(&spec, &mut store, &session, command, show_notice);
    if launched.is_err() {
        spec.agent.clean_up(paths, &session.id);
        if matches!(spec.session, SessionSpec::New { .. }) {
            store.write(|tx| tx.remove(&session.id))?;
        }
    } else if let Some(worktree) = worktree {
        worktree.keep();
    }
    // The agent is starting by now, so this does not delay it.
    if let Err(error) = leftovers::remove(paths, &mut store) {
        log::warn!("cannot remove the files of ended sessions: {error:#}");
    }
    store.close_quickly();
    launched
}

/// Fails for what would make the launch fail anyway, before time is spent on a worktree.
pub fn check_before_worktree(spec: &LaunchSpec) -> Result<()> {
    check_requirements(spec)?;
    if let SessionSpec::New {
        name: Some(name), ..
    } = &spec.session
    {
        let mut store = liveness::open(&spec.paths)?;
        store.read(|tx| check_not_running(tx, None, name))?;
        store.close_quickly();
    }
    Ok(())
}

fn check_not_running(tx: &Tx, id: Option<&str>, name: &str) -> Result<()> {
    for live in tx.live_sessions()? {
        if Some(live.id.as_str()) == id || live.name == name {
            bail!(Hinted::new(
                format!("a session called {0} is running", live.name),
                format!("`ctxsup attach {0}` shows it", live.name)
            ));
        }
    }
    Ok(())
}

/// Checks that the agent can be run, and returns its command. If both tmux and the agent are
/// missing, the error names both.
fn check_requirements(spec: &LaunchSpec) -> Result<Vec<OsString>> {
    spec.agent.check_route(spec.route)?;
    let tmux = tmux::program(&spec.paths);
    let command = spec.config.agents.command(spec.agent, &spec.paths);
    if let (Err(no_tmux), Err(no_agent)) = (&tmux, &command) {
        bail!("{}\nerror: {}", describe(no_tmux), describe(no_agent));
    }
    tmux?;
    let command = command?;
    if !spec.detached {
        attach::check_terminal(&spec.paths)?;
    }
    Ok(command)
}

/// Records the session as being started by this process, so that no other command starts it too.
fn reserve(spec: &LaunchSpec, store: &mut Store) -> Result<Session> {
    match &spec.session {
        SessionSpec::New {
            name,
            appends,
            parent,
        } => {
            let name = name.clone().unwrap_or_default();
            let session = Session {
                options: spec.agent.lasting_options(&spec.args),
                via: spec.route.map(|route| route.name().into()),
                system_prompt: spec.system_prompt.clone(),
                ..Session::new(spec.agent.name(), name, &spec.paths.cwd)
            };
            let mut origins_and_texts = Vec::new();
            for append in appends {
                origins_and_texts.push((append.origin.clone(), append.text.clone()));
            }
            let first_launch = first_launch(spec, parent.as_ref());
            save_as_starting(store, session, |tx, id| {
                if let Some(parent) = parent {
                    tx.copy_steering(&parent.session, id)?;
                }
                tx.save_first_launch(id, &first_launch)?;
                tx.save_appends(id, &origins_and_texts)
            })
        }
        SessionSpec::Stored(stored) => {
            let session = save_as_starting(store, Session::clone(stored), |_, _| Ok(()))?;
            wait_for_last_supervisor(stored);
            spec.agent.clean_up(&spec.paths, &session.id);
            Ok(session)
        }
    }
}

fn first_launch(spec: &LaunchSpec, parent: Option<&Parent>) -> FirstLaunch {
    let paths = &spec.paths;
    let account_var = spec.agent.spec().home_var;
    let account = paths
        .env()
        .find(|(name, value)| *name == account_var && !value.is_empty());
    let checkout = Checkout::around(&paths.cwd).map(|checkout| checkout.top);
    FirstLaunch {
        folder: paths.cwd.clone(),
        account: account.map(|(_, folder)| paths.cwd.join(folder)),
        start_commit: checkout.as_ref().and_then(|top| work::head(paths, top)),
        checkout,
        forked_from: parent.map(|parent| parent.conversation.clone()),
    }
}

/// `save_details` gets the session's id, and runs in the same transaction.
fn save_as_starting(
    store: &mut Store,
    mut session: Session,
    save_details: impl Fn(&Tx, &str) -> Result<()>,
) -> Result<Session> {
    session.process = Some(Process::identify(std::process::id()));
    session.status = Status::Starting;
    session.exit_code = None;
    session.tmux = None;
    let needs_name = session.name.is_empty();
    store.write(|tx| {
        if needs_name {
            session.name = tx.free_name(&session.agent)?;
        }
        check_not_running(tx, Some(&session.id), &session.name)?;
        tx.save(&session)?;
        save_details(tx, &session.id)
    })?;
    Ok(session)
}

/// A supervisor removes its session's files as it ends, so the next launch must not write its own
/// before then.
fn wait_for_last_supervisor(stored: &Session) {
    let was_supervised = stored.route.is_some();
    let Some(keeper) = &stored.process else {
        return;
    };
    let deadline = Instant::now() + EXIT_TIMEOUT * 2;
    while was_supervised && keeper.is_alive() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn start(
    spec: &LaunchSpec,
    store: &mut Store,
    session: &Session,
    command: Vec<OsString>,
    show_notice: &dyn Fn(&Notice),
) -> Result<Launched> {
    let paths = &spec.paths;
    let mut notices = spec.notices.clone();
    notices.extend(advice(spec, store)?);
    name_conversation(spec, store, session)?;

    let exe = program::lasting_path(paths)?;
    let invocation = spec.agent.prepare_launch(&Launch {
        paths,
        session: &session.id,
        exe: &exe,
        command: &command,
        args: &spec.args,
        route: spec.route,
        append: spec.append.as_deref(),
        is_append_new: matches!(spec.session, SessionSpec::New { parent: None, .. }),
        system_prompt: spec.system_prompt.as_deref(),
    })?;
    notices.extend(invocation.notices.iter().cloned());

    let mut warnings = Vec::new();
    for notice in &notices {
        show_notice(notice);
        if notice.is_warning() {
            warnings.extend(notice.to_string().lines().map(str::to_owned));
        }
    }
    let mut env = Vec::new();
    for (name, value) in paths.env() {
        env.push((name.clone(), value.clone()));
    }
    // The shell's record of the folder is wrong for a session that runs somewhere else.
    let shells_folder = paths
        .var("PWD")
        .and_then(|it| std::fs::canonicalize(it).ok());
    if shells_folder.is_some_and(|folder| folder != paths.cwd) {
        env.push(("PWD".into(), paths.cwd.clone().into()));
    }
    env.extend(invocation.env);

    let handover = Handover {
        session: session.clone(),
        agent: spec.agent,
        exe,
        argv: [command, invocation.args].concat(),
        env,
        cwd: paths.cwd.clone().into(),
        route: invocation.route,
        deferred_append: invocation.deferred_append,
        warnings,
    };
    handover::start(paths, store, handover, spec.detached)
}

/// If the agent's arguments reopen or fork a conversation that the ledger knows, makes it the
/// session's current one. A fork inherits that conversation's ledger, and the fork's own payload
/// does not name its parent.
fn name_conversation(spec: &LaunchSpec, store: &mut Store, session: &Session) -> Result<()> {
    let named = match &spec.session {
        SessionSpec::New {
            parent: Some(parent),
            ..
        } => Some(parent.conversation.clone()),
        _ => spec.agent.named_conversation(&spec.args),
    };
    let Some(conversation) = named else {
        return Ok(());
    };
    let agent = spec.agent.name();
    store.write(|tx| {
        if tx.conversation(agent, &conversation)?.is_some() {
            tx.enter(&session.id, agent, &conversation)?;
        }
        Ok(())
    })
}

/// Suggestions for the user's set-up. Only a session from `run` gets them.
fn advice(spec: &LaunchSpec, store: &mut Store) -> Result<Vec<Notice>> {
    let mut notices = Vec::new();
    if let SessionSpec::New {
        appends,
        parent: None,
        ..
    } = &spec.session
    {
        for append in appends {
            let launches = store.read(|tx| tx.launches_with(&append.text))?;
            notices.extend(reuse_advice(spec.agent, &append.origin, launches));
        }
        notices.extend(selector_advice(spec));
    }
    Ok(notices)
}

/// Suggests the agent's instruction file for an append that has been given to many sessions.
fn reuse_advice(agent: Agent, origin: &str, launches: usize) -> Option<Notice> {
    if launches <= MAX_LAUNCHES_WITHOUT_ADVICE {
        return None;
    }
    let file = agent.instruction_file_name();
    Some(Notice::Note(format!(
        "the same append ({origin}) in {launches} launches. Consider adding to {file}"
    )))
}

/// Says once that the agent's own model can choose the docs.
fn selector_advice(spec: &LaunchSpec) -> Option<Notice> {
    let LaunchSpec { paths, config, .. } = spec;
    if !config.enabled || config.selector.kind != SelectorKind::Local {
        return None;
    }
    let marker = paths.state.join("selector-mentioned");
    let is_first_time = update_private(&marker, b"").unwrap_or(false);
    let text = format!(
        "your agent's own model can choose the docs, in the background and on your account: set \
         `selector.kind = \"agent\"` in {}",
        paths.user_config().display()
    );
    is_first_time.then_some(Notice::Note(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sixth_launch_suggests_the_agents_own_file() {
        let advice = |agent, launches| reuse_advice(agent, "a.md", launches).unwrap().to_string();
        assert_eq!(reuse_advice(Agent::Claude, "a.md", 5), None);
        assert!(advice(Agent::Claude, 6).contains("Consider adding to CLAUDE.md"));
        assert!(advice(Agent::Codex, 7).contains("Consider adding to AGENTS.md"));
    }
}
