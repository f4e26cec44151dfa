//! Seeing an action come, so that its rules can be sent before it and no call has to be held.

use anyhow::Result;

use super::progress::Progress;
use super::tool_calls;
use crate::agent::tools::{Act, Action};
use crate::agent::{Deed, Route, ToolCalls};
use crate::catalog;
use crate::project::Project;
use crate::rules::asked::Asked;
use crate::rules::{Rules, files};
use crate::sources::{Outlook, Request, Trigger};
use crate::store::Store;

const MAX_REQUEST_BYTES: usize = 600;

/// Notes what a prompt asks for or what tool calls have done, and says what that leads to.
pub fn read(
    request: &Request,
    project: &Project,
    route: Route,
    store: &mut Store,
) -> Result<Outlook> {
    match (request.trigger, request.event.calls()) {
        (_, Some(calls)) => after_calls(calls, request, project, store),
        (Trigger::Prompt(text) | Trigger::Task(text), None) => {
            let Asked {
                mut actions,
                wants_change,
            } = Asked::in_prompt(&project.with_command_text(text, request.open_by));
            let is_users = request.event.context.subagent.is_none();
            let progress = Progress::update(store, request, |it| {
                if is_users {
                    it.begin_turn(wants_change)
                }
            })?;
            // What a long plan or a pasted log speaks of is far off, and a tool call will show it coming.
            if route == Route::Hook && text.len() > MAX_REQUEST_BYTES {
                actions.clear();
            }
            // Without hooks there is no later chance.
            actions.extend(
                (route == Route::Tmux && wants_change && text.split_whitespace().count() > 3)
                    .then_some(Action::Edit),
            );
            // A task often quotes more than it asks, and a subagent is held like anyone else.
            actions.retain(|action| is_users || *action == Action::Review);
            Ok(Outlook {
                actions,
                files: progress.changed_files(),
                ..Outlook::default()
            })
        }
        _ => Ok(Outlook::default()),
    }
}

/// Notes writes and the runs of steps, in order.
pub fn note(deeds: &[Deed], request: &Request, rules: &Rules, progress: &mut Progress) {
    for deed in deeds {
        match deed {
            Deed::Wrote(file) => {
                if let Some(path) =
                    tool_calls::project_path(&request.place.root, &request.cwd.join(file))
                {
                    progress.note_write(&path);
                }
            }
            Deed::Ran(ran) => progress.note_run(&ran.words, &rules.actions),
        }
    }
}

fn after_calls(
    calls: &ToolCalls,
    request: &Request,
    project: &Project,
    store: &mut Store,
) -> Result<Outlook> {
    let rules = project.rules(Some(request.open_by))?;
    let progress = Progress::update(store, request, |it| note(&calls.deeds, request, rules, it))?;
    let mut outlook = Outlook {
        files: [progress.changed_files(), request.files.clone()].concat(),
        ..Outlook::default()
    };
    let has_changes = !progress.changed_files().is_empty();
    for deed in &calls.deeds {
        let Deed::Ran(ran) = deed else { continue };
        outlook.commands.push(ran.clone());
        outlook.actions.extend_from_slice(match ran.act() {
            Some(Act::Prepare) if has_changes || ran.words.iter().any(|word| word == "add") => {
                &[Action::Commit]
            }
            Some(Act::Commit) => &[Action::Commit, Action::Pr],
            Some(Act::Push | Act::PullRequest) => &[Action::Pr],
            Some(Act::Branch) => &[Action::Branch],
            Some(Act::Dependency) => &[Action::Dependency],
            Some(Act::Review) => &[Action::Review],
            Some(Act::Prepare) | None => &[],
        });
    }
    // Reading is a sign of a change only if the user has asked for one, and most subagents only read.
    let is_about_to_change = progress.wants_change && request.event.context.subagent.is_none();
    for file in &calls.files {
        let Some(path) =
            tool_calls::project_path(&request.place.root, &request.cwd.join(&file.path))
        else {
            continue;
        };
        outlook.is_at_work |= file.is_written;
        if file.is_written || is_about_to_change {
            outlook
                .actions
                .extend(files::is_code(&path).then_some(Action::Edit));
            outlook
                .actions
                .extend(files::is_test(&path).then_some(Action::Test));
            outlook.actions.extend(
                catalog::is_manifest(catalog::file_name(&path)).then_some(Action::Dependency),
            );
        }
        // Nothing else comes before a new branch or dependency, and their rules are short.
        if file.is_written && files::is_code(&path) {
            outlook.actions.extend([Action::Branch, Action::Dependency]);
        }
    }
    outlook.is_at_work |= outlook
        .actions
        .iter()
        .any(|action| *action != Action::Review);
    Ok(outlook)
}
