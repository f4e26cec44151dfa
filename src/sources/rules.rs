//! The docs that apply without being ranked: because their globs match a file, or always.

use anyhow::Result;

use super::ranked::Ranked;
use super::request::Trigger;
use super::selection::{Cause, Pick, Picker};
use crate::catalog::{self, Doc, changes};
use crate::rank::Assessment;
use crate::store::{ItemKind, Store};

/// No glob picks a file by this name, so one that matches it covers the whole of its folder.
const ANY_FILE: &str = "\u{1}";

/// How the reasons start that the history gives.
const FOR_A_FILE: &str = "applies to";
const ALWAYS: &str = "always applies";
/// The most that one turn's tool calls bring of such rules. The first arrives whatever its length.
const TOKENS_PER_TURN: usize = 5000;

/// The docs for the paths and the bare file names in a prompt.
pub fn add_for_prompt(picker: &mut Picker, assessment: &Assessment) {
    // A task names many files that its subagent never opens, and it gets their rules if it does.
    if matches!(picker.request.trigger, Trigger::Task(_)) {
        return;
    }
    add_for_files(picker, &assessment.focus.files, Cause::Needed, |file| {
        format!("applies to {file}")
    });
    let names = assessment.prompt.references.names.iter();
    for name in names.filter(|name| name.contains('.') && !name.contains('/')) {
        let (docs, globs) = picker.rules.by_path();
        for index in globs.docs_for_name(name) {
            picker.add(&docs[index], Cause::Needed, &format!("applies to {name}"));
        }
    }
}

/// The docs that apply to all of the agent's folder, or to a file that has changed.
pub fn add_for_surroundings(picker: &mut Picker, ranked: &Ranked) {
    let Assessment { prompt, focus, .. } = &ranked.assessment;
    if !prompt.has_substance() {
        return;
    }
    if !focus.cwd.is_empty() {
        let reason = |_: &str| format!("applies to {}, where the agent works", focus.cwd);
        add_for_files(
            picker,
            &[format!("{}{ANY_FILE}", focus.cwd)],
            Cause::Needed,
            reason,
        );
    }
    // A subagent has a task of its own, and gets a file's docs when it touches that file.
    if !matches!(picker.request.trigger, Trigger::Task(_)) {
        let project = picker.project;
        let changed =
            changes::changed_files(&project.place, &project.config, &ranked.library.catalog);
        add_for_files(picker, &changed, Cause::Needed, |file| {
            format!("applies to {file}, which has changed")
        });
    }
}

pub fn add_for_touched_files(picker: &mut Picker) {
    let files = &picker.request.files;
    add_for_files(picker, files, Cause::Touched, |file| {
        format!("{FOR_A_FILE} {file}")
    });
}

/// Past the turn's budget, a rule for a file or one that always applies is only named. A file's
/// rule that has begun to arrive goes on, since the agent may be about to change that file.
pub fn keep_to_the_turns_budget(picker: &mut Picker, store: &mut Store) -> Result<()> {
    let request = picker.request;
    let counts = |reason: &str| reason.starts_with(FOR_A_FILE) || reason == ALWAYS;
    let may_wait = |pick: &Pick| {
        counts(&pick.reason)
            && (pick.cause == Cause::Always || !request.held.has(ItemKind::Doc, &pick.doc.path))
    };
    if request.trigger != Trigger::ToolCall || !picker.selection.docs.iter().any(may_wait) {
        return Ok(());
    }
    let turn_began = request.context.prompt.map_or(0, |(_, at)| at);
    let mut sent = store.read(|tx| tx.sent_between(request.context.id, turn_began, request.now))?;
    sent.retain(|item| item.kind == ItemKind::Doc && counts(&item.reason));
    let mut spent: usize = sent.iter().map(|item| item.tokens as usize).sum();
    let tokens_per_reply = picker.project.config.budget() / 4;
    let is_over_budget = |pick: &mut Pick| {
        // A rule that always applies gets only the room that is left in one reply.
        let is_standing = pick.cause == Cause::Always;
        let cost = if is_standing {
            pick.doc.tokens.min(tokens_per_reply)
        } else {
            pick.doc.tokens
        };
        let is_over = may_wait(pick) && spent > 0 && spent + cost > TOKENS_PER_TURN;
        spent += if may_wait(pick) && !is_over && !is_standing {
            cost
        } else {
            0
        };
        is_over
    };
    let left_over = picker.selection.docs.extract_if(.., is_over_budget);
    picker.selection.pointers.extend(left_over);
    Ok(())
}

pub fn add_briefed(picker: &mut Picker) -> Result<()> {
    for path in &picker.request.briefed {
        let catalog = &picker
            .project
            .library(Some(picker.request.open_by))?
            .catalog;
        if let Some(index) = catalog.find(path) {
            picker.add(&catalog.docs()[index], Cause::Needed, "needed for its task");
        }
    }
    Ok(())
}

/// Each doc is picked for the first of `files` that it applies to, and the shortest doc first.
fn add_for_files(
    picker: &mut Picker,
    files: &[String],
    cause: Cause,
    reason: impl Fn(&str) -> String,
) {
    if files.is_empty() {
        return;
    }
    let (docs, globs) = picker.rules.by_path();
    let mut applying = Vec::new();
    for file in files {
        applying.extend(globs.docs_for(file).map(|index| (index, file)));
    }
    applying.sort_by_key(|&(index, _)| index);
    applying.dedup_by_key(|&mut (index, _)| index);
    for (index, file) in applying {
        picker.add(&docs[index], cause, &reason(file));
    }
}

/// The user's own corrections are short, and get room before anything else.
pub fn add_remembered(picker: &mut Picker) {
    for doc in standing(picker).filter(|doc| catalog::is_remembered(&doc.path)) {
        if !picker.is_held_whole(doc) && picker.request.trigger != Trigger::Hold {
            picker.add(doc, Cause::Touched, "remembered");
        }
    }
}

/// What does not fit is proposed again next time, so a long rule arrives part by part.
pub fn add_always(picker: &mut Picker) {
    for doc in standing(picker) {
        if !picker.is_held_whole(doc) {
            picker.add(doc, Cause::Always, ALWAYS);
        }
    }
}

/// Most subagents only read, and a rule for how to work would cost each of them its tokens.
fn standing<'a>(picker: &Picker<'a>) -> std::slice::Iter<'a, Doc> {
    let only_reads =
        picker.request.event.context.subagent.is_some() && !picker.request.outlook.is_at_work;
    if only_reads {
        &[]
    } else {
        picker.rules.always()
    }
    .iter()
}

/// A call is held only for a rule of which the model has seen nothing. One that always applies
/// has had its turn with the prompt, unless this is a subagent.
pub fn keep_what_is_worth_a_hold(picker: &mut Picker) {
    let request = picker.request;
    picker.selection.docs.retain(|pick| {
        !request.held.has(ItemKind::Doc, &pick.doc.path)
            && (pick.cause != Cause::Always || request.event.context.subagent.is_some())
    });
}

/// Drops each doc that the CLI will load by itself as soon as the agent touches a file that it
/// applies to. The model would otherwise get it twice.
pub fn leave_some_to_the_cli(picker: &mut Picker) {
    let (rules, project) = (picker.rules, picker.project);
    let is_left_to_the_cli = |pick: &Pick| {
        pick.cause != Cause::Pinned
            && !pick.doc.when.paths.is_empty()
            && rules.loads_on_touch(project.agent, &project.place, &pick.doc)
    };
    picker
        .selection
        .docs
        .retain(|pick| !is_left_to_the_cli(pick));
}
