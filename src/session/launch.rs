//! Starting a session from a [`LaunchPlan`]: check that it can run, record it, work out the agent's
//! command line, and hand all of it to a supervisor in a new pane.

use std::ffi::OsString;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::handover::{self, Launched};
use super::plan::{LaunchPlan, Parent, SessionSpec};
use super::worktree::Prepared;
use super::{attach, leftovers, liveness, program, work};
use crate::agent::{Agent, Launch};
use crate::git::Checkout;
use crate::notice::{Hinted, Notice, describe};
use crate::process::Process;
use crate::store::worktrees::FirstLaunch;
use crate::store::{Session, Status, Store, Tx};
use crate::tmux;
use crate::wire::{EXIT_TIMEOUT, Handover};

/// An append that has been given to more sessions than this probably belongs in a file.
const MAX_LAUNCHES_WITHOUT_ADVICE: usize = 5;

/// Starts the agent, and returns once it runs. This process moves into the session's folder.
///
/// `show_notice` is called for each notice before the pane opens, since the pane may take the
/// user's screen. A new session that cannot be started is forgotten again.
pub fn launch(mut plan: LaunchPlan, show_notice: &dyn Fn(&Notice)) -> Result<Launched> {
    let worktree = plan.worktree.take();
    let place = &plan.place;
    // tmux starts a pane in the folder of the client that asks for it.
    std::env::set_current_dir(&place.cwd)?;
    let command = check_requirements(&plan)?;

    let mut store = liveness::open(&place.env)?;
    let session = reserve(&plan, worktree.as_ref().map(Prepared::branch), &mut store)?;
    let launched = start(&plan, &mut store, &session, command, show_notice);
    if launched.is_err() {
        plan.agent.clean_up(place, &session.id);
        if matches!(plan.session, SessionSpec::New { .. }) {
            store.write(|tx| tx.remove(&session.id))?;
        }
    } else if let Some(worktree) = worktree {
        worktree.keep();
    }
    // The agent is starting by now, so this does not delay it.
    if let Err(error) = leftovers::remove(place, &mut store) {
        log::warn!("cannot remove the files of ended sessions: {error:#}");
    }
    store.close_quickly();
    launched
}

/// Fails for what would make the launch fail anyway, before time is spent on a worktree.
pub fn check_before_worktree(plan: &LaunchPlan) -> Result<()> {
    check_requirements(plan)?;
    if let SessionSpec::New {
        name: Some(name), ..
    } = &plan.session
    {
        let mut store = liveness::open(&plan.place.env)?;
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
fn check_requirements(plan: &LaunchPlan) -> Result<Vec<OsString>> {
    plan.agent.check_route(plan.route)?;
    let tmux = tmux::program(&plan.place.env);
    let command = plan.config.agents.command(plan.agent, &plan.place);
    if let (Err(no_tmux), Err(no_agent)) = (&tmux, &command) {
        bail!("{}\nerror: {}", describe(no_tmux), describe(no_agent));
    }
    tmux?;
    let command = command?;
    if !plan.detached {
        attach::check_terminal(&plan.place.env)?;
    }
    Ok(command)
}

/// Records the session as being started by this process, so that no other command starts it too.
fn reserve(plan: &LaunchPlan, branch: Option<&str>, store: &mut Store) -> Result<Session> {
    match &plan.session {
        SessionSpec::New {
            name,
            appends,
            parent,
        } => {
            let name = name.clone().unwrap_or_default();
            let session = Session {
                options: plan.agent.lasting_options(&plan.args),
                via: plan.route.map(|route| route.name().into()),
                system_prompt: plan.system_prompt.clone(),
                ..Session::new(plan.agent.name(), name, &plan.place.cwd)
            };
            let mut origins_and_texts = Vec::new();
            for append in appends {
                origins_and_texts.push((append.origin.clone(), append.text.clone()));
            }
            let first_launch = first_launch(plan, parent.as_ref());
            save_as_starting(store, session, branch, |tx, id| {
                if let Some(parent) = parent {
                    tx.copy_steering(&parent.session, id)?;
                }
                tx.save_first_launch(id, &first_launch)?;
                tx.save_appends(id, &origins_and_texts)
            })
        }
        SessionSpec::Stored(stored) => {
            let session = save_as_starting(store, Session::clone(stored), None, |_, _| Ok(()))?;
            wait_for_last_supervisor(stored);
            plan.agent.clean_up(&plan.place, &session.id);
            Ok(session)
        }
    }
}

fn first_launch(plan: &LaunchPlan, parent: Option<&Parent>) -> FirstLaunch {
    let place = &plan.place;
    let account_var = plan.agent.spec().home_var;
    let account = place
        .env
        .vars()
        .find(|(name, value)| *name == account_var && !value.is_empty());
    let checkout = Checkout::around(&place.cwd).map(|checkout| checkout.top);
    FirstLaunch {
        folder: place.cwd.clone(),
        account: account.map(|(_, folder)| place.cwd.join(folder)),
        start_commit: checkout
            .as_ref()
            .and_then(|top| work::head(&place.env, top)),
        checkout,
        forked_from: parent.map(|parent| parent.conversation.clone()),
    }
}

/// A session without a name is called after `branch`, or else its agent. `save_details` gets the session's id, and runs in the same transaction.
fn save_as_starting(
    store: &mut Store,
    mut session: Session,
    branch: Option<&str>,
    save_details: impl Fn(&Tx, &str) -> Result<()>,
) -> Result<Session> {
    session.process = Some(Process::identify(std::process::id()));
    session.status = Status::Starting;
    session.exit_code = None;
    session.tmux = None;
    let needs_name = session.name.is_empty();
    store.write(|tx| {
        if needs_name {
            session.name = match branch {
                Some(branch) => tx.name_like(branch)?,
                None => tx.free_name(&session.agent)?,
            };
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
    plan: &LaunchPlan,
    store: &mut Store,
    session: &Session,
    command: Vec<OsString>,
    show_notice: &dyn Fn(&Notice),
) -> Result<Launched> {
    let place = &plan.place;
    let mut notices = plan.notices.clone();
    notices.extend(advice(plan, store)?);
    name_conversation(plan, store, session)?;

    let exe = program::lasting_path(place)?;
    let invocation = plan.agent.prepare_launch(&Launch {
        place,
        session: &session.id,
        exe: &exe,
        command: &command,
        args: &plan.args,
        route: plan.route,
        append: plan.append.as_deref(),

        system_prompt: plan.system_prompt.as_deref(),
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
    for (name, value) in place.env.vars() {
        env.push((name.clone(), value.clone()));
    }
    // The shell's record of the folder is wrong for a session that runs somewhere else.
    let shells_folder = place
        .env
        .var("PWD")
        .and_then(|it| std::fs::canonicalize(it).ok());
    if shells_folder.is_some_and(|folder| folder != place.cwd) {
        env.push(("PWD".into(), place.cwd.clone().into()));
    }
    env.extend(invocation.env);

    let handover = Handover {
        session: session.clone(),
        agent: plan.agent,
        exe,
        argv: [command, invocation.args].concat(),
        env,
        cwd: place.cwd.clone().into(),
        route: invocation.route,
        deferred_append: invocation.deferred_append,
        warnings,
    };
    handover::start(&place.env, store, handover, plan.detached)
}

/// If the agent's arguments reopen or fork a conversation that the ledger knows, makes it the
/// session's current one. A fork inherits that conversation's ledger, and the fork's own payload
/// does not name its parent.
fn name_conversation(plan: &LaunchPlan, store: &mut Store, session: &Session) -> Result<()> {
    let named = match &plan.session {
        SessionSpec::New {
            parent: Some(parent),
            ..
        } => Some(parent.conversation.clone()),
        _ => plan.agent.named_conversation(&plan.args),
    };
    let Some(conversation) = named else {
        return Ok(());
    };
    let agent = plan.agent.name();
    store.write(|tx| {
        if tx.conversation(agent, &conversation)?.is_some() {
            tx.enter(&session.id, agent, &conversation)?;
        }
        Ok(())
    })
}

/// Suggestions for the user's set-up. Only a session from `run` gets them.
fn advice(plan: &LaunchPlan, store: &mut Store) -> Result<Vec<Notice>> {
    let mut notices = Vec::new();
    if let SessionSpec::New {
        appends,
        parent: None,
        ..
    } = &plan.session
    {
        for append in appends {
            let launches = store.read(|tx| tx.launches_with(&append.text))?;
            notices.extend(reuse_advice(plan.agent, &append.origin, launches));
        }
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
