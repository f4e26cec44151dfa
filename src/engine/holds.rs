//! Holding a call once, where it would go ahead without its rule or with a step owed.
//!
//! A hold costs the user a model's round trip. So only what is awkward to redo is held, the next
//! such call always goes through, and in any doubt the call goes on.

use std::cell::RefCell;

use anyhow::Result;

use super::claim::Delivery;
use super::progress::{Gate, OpenHold, Progress};
use super::{signs, tool_calls};
use crate::agent::tools::{Act, Action, Ran};
use crate::agent::{Deed, ToolCalls};
use crate::git::Checkout;
use crate::logfile::log_error;
use crate::place::identity;
use crate::project::Project;
use crate::rules::step::Step;
use crate::rules::{Rules, files, git_hooks, watchlist};
use crate::sources::{Outlook, Request};
use crate::store::{Session, Store};

/// What a call is about to do that could be held.
#[derive(Default)]
pub struct Intent {
    pub gates: Vec<Gate>,
    pub new_files: Vec<String>,
    pub outlook: Outlook,
    /// The position of the first such command among the call's deeds.
    first_command: Option<usize>,
}

/// `None` if the call is to go on, whatever the model lacks.
pub fn consider(
    call: &ToolCalls,
    request: &Request,
    project: &Project,
    store: &mut Store,
) -> Result<Option<Intent>> {
    let rules = project.rules(Some(request.open_by))?;
    let mut intent = intent(call, request, rules);
    let subagent = &request.event.context.subagent;
    // What the same call does first counts, though it is stored only if the call goes on.
    let first = &call.deeds[..intent.first_command.unwrap_or(0)];
    let mut progress = Progress::update(store, request, |_| {})?;
    signs::note(first, request, rules, &mut progress);
    let own: Vec<&OpenHold> = progress
        .holds
        .iter()
        .filter(|hold| hold.subagent == *subagent)
        .collect();
    // With our hook both installed and passed at launch, one call runs it twice.
    if own
        .iter()
        .any(|hold| hold.call == call.id && !call.id.is_empty())
    {
        return Ok(None);
    }
    let is_repeat = own
        .iter()
        .any(|hold| hold.gates.iter().any(|gate| intent.gates.contains(gate)));
    if is_repeat || intent.gates.is_empty() || !project.config.injection.hold {
        let_through(call, &intent.gates, request, rules, store)?;
        return Ok(None);
    }

    let held_before = own
        .iter()
        .filter(|hold| hold.is_of_this_turn)
        .flat_map(|hold| &hold.gates);
    let mut held_before = held_before.filter(|gate| **gate >= Gate::Commit);
    intent.outlook.waits_for_another =
        held_before.any(|held| intent.gates.iter().all(|gate| gate > held));
    intent.outlook.files.extend(progress.changed_files());
    if project.config.injection.steps {
        intent.outlook.steps = owed_steps(&intent, &progress, request, project, rules);
    }
    Ok(Some(intent))
}

fn intent(call: &ToolCalls, request: &Request, rules: &Rules) -> Intent {
    let mut intent = Intent::default();
    let outlook = &mut intent.outlook;
    for (position, deed) in call.deeds.iter().enumerate() {
        match deed {
            Deed::Wrote(file) => {
                let path = tool_calls::project_path(&request.place.root, &request.cwd.join(file));
                if let Some(path) =
                    path.filter(|path| !files::is_scratch(path) && !request.cwd.join(file).exists())
                {
                    intent.gates.push(Gate::NewFile);
                    outlook
                        .actions
                        .extend(files::is_test(&path).then_some(Action::Test));
                    intent.new_files.push(path);
                }
            }
            Deed::Ran(ran) => {
                let is_named = |start: &String| watchlist::starts_with(ran, start);
                let (gate, action) = match ran.act() {
                    Some(Act::Commit) => (Gate::Commit, Some(Action::Commit)),
                    Some(Act::Push) => (Gate::Push, Some(Action::Pr)),
                    Some(Act::PullRequest) => (Gate::PullRequest, Some(Action::Pr)),
                    _ if rules
                        .actions
                        .docs
                        .iter()
                        .flat_map(|doc| &doc.when.commands)
                        .any(is_named) =>
                    {
                        (Gate::Command, None)
                    }
                    _ => continue,
                };
                if let Some(folder) = folder_in_project(ran, request) {
                    intent.gates.push(gate);
                    intent.first_command.get_or_insert(position);
                    outlook.actions.extend(action);
                    outlook.commands.push(ran.clone());
                    outlook.files.push(folder);
                }
            }
        }
    }
    outlook.files.extend(intent.new_files.clone());
    outlook.is_at_work = true;
    intent
}

/// Where a command runs, from the project's root. `None` if that may be another repository.
fn folder_in_project(ran: &Ran, request: &Request) -> Option<String> {
    let folder = request.cwd.join(ran.folder.as_ref()?).canonicalize().ok()?;
    let root = &request.place.root;
    let inside = folder
        .strip_prefix(root)
        .ok()
        .map(|it| it.to_string_lossy().into_owned());
    match Checkout::around(root) {
        Some(ours) => (Checkout::around(&folder)?.common_dir == ours.common_dir)
            .then(|| inside.unwrap_or_default()),
        None => inside,
    }
}

fn owed_steps(
    intent: &Intent,
    progress: &Progress,
    request: &Request,
    project: &Project,
    rules: &Rules,
) -> Vec<Step> {
    let Outlook {
        actions, commands, ..
    } = &intent.outlook;
    let mut owed: Vec<Step> = Vec::new();
    for step in &rules.actions.steps {
        let doc = &rules.actions.docs[step.doc];
        let is_due = step.before.iter().any(|action| actions.contains(action))
            || (step.is_stated && intent.outlook.has_command(&doc.when.commands));
        let is_muted = request
            .steering
            .muted
            .iter()
            .any(|muted| *muted == step.command || *muted == doc.path);
        let is_listed = owed
            .iter()
            .any(|known| known.forms.first().is_some_and(|form| step.is_run_by(form)));
        if is_due
            && !is_muted
            && !is_listed
            && progress.owes(step, &rules.actions)
            && project.may_tell_of(rules, doc)
        {
            owed.push(step.clone());
        }
    }
    if !owed.is_empty()
        && !commands.iter().any(Ran::skips_hooks)
        && Checkout::around(&request.cwd).is_some()
    {
        // By the time of a push, the hook for commits has run too.
        let hooks: &[&str] = if actions.contains(&Action::Pr) {
            &["pre-commit", "pre-push"]
        } else {
            &["pre-commit"]
        };
        match log_error(git_hooks::commands(&request.place.env, &request.cwd, hooks)) {
            Some(run_by_git) => {
                owed.retain(|step| !run_by_git.iter().any(|typed| step.is_run_by(typed)))
            }
            None => owed.clear(),
        }
    }
    owed
}

/// Notes the steps that a call runs, and closes the holds that it is the repeat of.
pub fn let_through(
    call: &ToolCalls,
    gates: &[Gate],
    request: &Request,
    rules: &Rules,
    store: &mut Store,
) -> Result<()> {
    let closed = RefCell::new(Vec::new());
    Progress::update(store, request, |progress| {
        for deed in &call.deeds {
            if let Deed::Ran(ran) = deed {
                progress.note_run(&ran.words, &rules.actions);
            }
        }
        let is_repeated = |hold: &mut OpenHold| {
            hold.subagent == request.event.context.subagent
                && hold.gates.iter().any(|gate| gates.contains(gate))
        };
        let repeated: Vec<OpenHold> = progress.holds.extract_if(.., is_repeated).collect();
        for command in repeated.iter().flat_map(|hold| &hold.steps) {
            progress.pass_over(command, gates);
        }
        closed.replace(repeated);
    })?;
    for hold in closed.into_inner() {
        store.write(|tx| tx.set_followed(&hold.delivery, hold.steps.is_empty()))?;
    }
    Ok(())
}

/// Records that `delivery` holds the call.
pub fn open(
    call: &ToolCalls,
    gates: &[Gate],
    delivery: &Delivery,
    request: &Request,
    store: &mut Store,
) -> Result<()> {
    let hold = OpenHold {
        delivery: delivery.id.clone(),
        subagent: request.event.context.subagent.clone(),
        call: call.id.clone(),
        gates: gates.to_vec(),
        steps: request
            .outlook
            .steps
            .iter()
            .map(|step| step.command.clone())
            .collect(),
        is_of_this_turn: true,
    };
    Progress::update(store, request, |progress| progress.holds.push(hold.clone()))?;
    let action = match gates.iter().find(|gate| **gate != Gate::NewFile) {
        Some(Gate::Commit) => "commit",
        Some(Gate::Push | Gate::PullRequest) => "pr",
        Some(_) => "command",
        None if request.outlook.actions.contains(&Action::Test) => "test",
        None => "edit",
    };
    store.write(|tx| tx.add_hold(&delivery.id, action))
}

/// The steps for a commit or a pull request that have not run since the session last changed code,
/// each with the place that requires it. One that the agent has passed over counts too.
pub fn steps_owed_by(
    session: &Session,
    project: &Project,
    store: &mut Store,
) -> Result<Vec<String>> {
    let (place, rules) = (&project.place, &project.rules(None)?.actions);
    let conversation = session.conversation.as_deref().unwrap_or_default();
    let progress = store.read(|tx| Progress::load(tx, &session.agent, conversation))?;
    let muted = store
        .read(|tx| tx.steering_within(&session.id, identity::name(place).as_deref()))?
        .muted;
    let run_by_git = git_hooks::commands(&place.env, &place.cwd, &["pre-commit"])?;
    let mut owed: Vec<&Step> = Vec::new();
    for step in &rules.steps {
        let is_due = step
            .before
            .iter()
            .any(|action| [Action::Commit, Action::Pr].contains(action));
        let is_listed = owed.iter().any(|known| known.command == step.command);
        if is_due
            && !is_listed
            && progress.lacks(step, rules)
            && !muted.contains(&step.command)
            && !run_by_git.iter().any(|it| step.is_run_by(it))
        {
            owed.push(step);
        }
    }
    Ok(owed
        .iter()
        .map(|step| {
            format!(
                "`{}` ({}:{})",
                step.command, rules.docs[step.doc].path, step.line
            )
        })
        .collect())
}
