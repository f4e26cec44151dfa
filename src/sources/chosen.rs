//! The docs that a language model chooses, in place of the ranking's own thresholds.
//!
//! A prompt either waits for the answer, or starts a job and is pointed to the ranked docs
//! meanwhile. A job leaves its answer in the DB, where the conversation's next trigger finds it.

use std::cmp::Reverse;
use std::collections::HashSet;

use anyhow::Result;

use super::ranked::Ranked;
use super::request::{SAME_PROMPT_MS, Trigger};
use super::selection::{Cause, Pick, Picker};
use crate::catalog::{Catalog, Doc, Role};
use crate::config::{OnFailure, SelectorKind};
use crate::jobs::Job;
use crate::llm::background::Errand;
use crate::llm::{Consultation, Earlier, Model, Offered, failure_of};
use crate::rank::Assessment;
use crate::rules::prose::wording::Wording;
use crate::store::selector_calls::NewCall;
use crate::store::{self, Store};

/// The reason that the history gives for such a doc.
const CHOSEN: &str = "chosen by the LLM selector";
/// So many docs are offered by their rank alone, before the rules and then the guides.
const LIKELIEST: usize = 48;
/// A shorter word is part of too many paths to tell anything.
const MIN_PATH_WORD_BYTES: usize = 4;

pub fn add(picker: &mut Picker, ranked: Option<&Ranked>, store: &mut Store) -> Result<()> {
    let settings = &picker.project.config.selector;
    if settings.runs_in_background() {
        add_waiting_choice(picker, store)?;
    }
    let (Some(ranked), Some(text)) = (ranked, picker.request.trigger.text()) else {
        return Ok(());
    };
    if !is_to_be_asked(picker, ranked, store)? {
        return Ok(());
    }
    let offered = offered(picker, ranked);
    if offered.is_empty() {
        return Ok(());
    }
    let consultation = Consultation::new(
        &picker
            .project
            .with_command_text(text, picker.request.open_by),
        earlier(picker),
        offered,
    );
    let recorded = if settings.runs_in_background() && picker.request.rehearsal.is_none() {
        ask_in_background(picker, consultation, store)
    } else {
        ask_and_wait(picker, &ranked.library.catalog, &consultation, store)
    };
    // A call that cannot be recorded must not cost the prompt its other docs.
    recorded.unwrap_or_else(|error| log::error!("{error:#}"));
    Ok(())
}

/// A choice waits for a trigger whose reply has room for all of it.
fn add_waiting_choice(picker: &mut Picker, store: &mut Store) -> Result<()> {
    let (request, project) = (picker.request, picker.project);
    if request.room_in_result() >= project.config.budget()
        && let Some(choice) = store.read(|tx| tx.waiting_choice(request.context.id))?
    {
        let catalog = &project.library(Some(request.open_by))?.catalog;
        add_paths(picker, catalog, &choice.paths);
        picker.selection.choice = Some(choice);
    }
    Ok(())
}

fn is_to_be_asked(picker: &Picker, ranked: &Ranked, store: &mut Store) -> Result<bool> {
    let (request, settings) = (picker.request, &picker.project.config.selector);
    let prompt = &ranked.assessment.prompt;
    // The model is shown the earlier prompts, which say what is approved.
    let starts_the_work = !request.context.terms.is_empty()
        && Wording::of(&prompt.request).starts_with("yes|go ahead|do it|proceed");
    if settings.kind == SelectorKind::Local || !(prompt.has_substance() || starts_the_work) {
        return Ok(false);
    }
    let project = picker.project;
    if let Err(error) = Model::new(&project.place, &project.config, project.agent).check_provider()
    {
        log::warn!("{error:#}");
        return Ok(false);
    }
    if !settings.runs_in_background() {
        return Ok(true);
    }
    // A plan or a subagent's task has no use for an answer that comes later.
    Ok(matches!(request.trigger, Trigger::Prompt(_))
        && !store.read(|tx| tx.is_selector_paused(new_call(picker).asked, request.now))?)
}

fn ask_in_background(
    picker: &mut Picker,
    consultation: Consultation,
    store: &mut Store,
) -> Result<()> {
    let mut fallback = set_ranking_aside(picker);
    if picker.project.config.selector.on_failure != OnFailure::Local {
        fallback.clear();
    }
    let row = new_call(picker);
    let started = store.write(|tx| {
        // With our hook both installed and passed at launch, one prompt runs it twice.
        if tx.has_called(&row, row.at - SAME_PROMPT_MS)? {
            return Ok(None);
        }
        tx.start_call(&row).map(Some)
    })?;
    let Some(call) = started else {
        return Ok(());
    };
    let errand = Errand {
        call,

        agent: picker.request.agent,
        consultation,
        fallback: fallback.clone(),
    };
    if let Err(error) = Job::Choose(errand).start(&picker.request.place, || {}) {
        let failure = failure_of(&error);
        store.write(|tx| tx.end_call(call, store::now(), Some(&failure), &fallback))?;
    }
    Ok(())
}

fn ask_and_wait(
    picker: &mut Picker,
    catalog: &Catalog,
    consultation: &Consultation,
    store: &mut Store,
) -> Result<()> {
    let (project, settings) = (picker.project, &picker.project.config.selector);
    let mut model = Model::new(&project.place, &project.config, project.agent);
    if !settings.runs_in_background() {
        model = model.hurried(picker.request.deadline);
    }
    let answer = consultation.ask(&model);
    if answer.is_ok() || settings.on_failure != OnFailure::Local {
        set_ranking_aside(picker);
        picker.selection.decided_by = Some(model.name());
    }
    match &answer {
        Ok(paths) => add_paths(picker, catalog, paths),
        Err(error) => {
            picker.selection.failure = Some(format!("the LLM selector failed: {error:#}"))
        }
    }
    let (row, failure) = (new_call(picker), answer.as_ref().err().map(failure_of));
    store.write(|tx| tx.end_call(tx.start_call(&row)?, store::now(), failure.as_ref(), &[]))
}

fn new_call<'a>(picker: &Picker<'a>) -> NewCall<'a> {
    let request = picker.request;
    NewCall {
        session: &request.context.session,
        conversation: request.context.id,
        prompt: request.event.fingerprint(),
        asked: match picker.project.config.selector.kind {
            SelectorKind::OpenAi => "openai",
            _ => request.agent.name(),
        },
        at: request.now,
    }
}

/// Picks the first `injection.max_docs` of a model's choice, and points to the rest.
fn add_paths(picker: &mut Picker, catalog: &Catalog, paths: &[String]) {
    let known = paths.iter().filter_map(|path| catalog.find(path));
    let mut docs: Vec<&Doc> = known.map(|index| &catalog.docs()[index]).collect();
    docs.retain(|doc| is_open(picker, doc));
    for (position, doc) in docs.into_iter().enumerate() {
        if position < picker.project.config.injection.max_docs {
            picker.add(doc, Cause::Needed, CHOSEN);
        } else {
            let pointers = &mut picker.selection.pointers;
            pointers.retain(|pointer| pointer.doc.path != doc.path);
            pointers.insert(0, Pick::new(doc, Cause::Needed, CHOSEN));
        }
    }
}

/// Whether there is anything to decide about a doc.
fn is_open(picker: &Picker, doc: &Doc) -> bool {
    picker.may_send(doc) && !picker.rules.always_applies(doc) && !picker.is_held_whole(doc)
}

/// The likeliest docs that are not sent anyway. Where few have anything in common with the prompt,
/// the others fill the list, since seeing past the words is what a model is for.
fn offered<'a>(picker: &Picker, ranked: &Ranked<'a>) -> Vec<Offered> {
    let docs = ranked.docs();
    let Assessment { named, ranking, .. } = &ranked.assessment;
    let likeliest = named
        .maybe
        .iter()
        .copied()
        .chain(ranking.likeliest().take(LIKELIEST))
        .map(|index| &docs[index]);
    let others = by_promise(picker, ranked);
    let mut seen = HashSet::new();
    let is_to_be_offered = |doc: &&'a Doc| {
        let is_sent_anyway = |pick: &Pick| pick.doc.path == doc.path && pick.cause != Cause::Ranked;
        (doc.when.if_relevant || doc.is_manual_rule())
            && seen.insert(&doc.path)
            && !picker.selection.docs.iter().any(is_sent_anyway)
            && is_open(picker, doc)
    };

    Offered::list(likeliest.chain(others).filter(is_to_be_offered))
}

/// The current docs in the order in which they fill the list: rules first, and then by how many of
/// the conversation's words their paths have. Ranking knows a doc's file name but not its folders,
/// which often say what it is about.
fn by_promise<'a>(picker: &Picker, ranked: &Ranked<'a>) -> Vec<&'a Doc> {
    let terms = ranked.assessment.prompt.terms.iter().map(|term| &term.text);
    let mut words: Vec<&String> = terms.chain(&picker.request.context.terms).collect();
    words.retain(|word| word.len() >= MIN_PATH_WORD_BYTES);

    let mut docs: Vec<(&Doc, usize)> = ranked.docs_with_ranks().collect();
    docs.retain(|(doc, _)| doc.translation.is_none() && doc.retired.is_none());
    docs.sort_by_cached_key(|&(doc, rank)| {
        let in_path = words_in_path(&words, doc);
        (doc.role != Role::Rule, Reverse(in_path), doc.role, rank)
    });
    docs.into_iter().map(|(doc, _)| doc).collect()
}

/// How many of `words` the doc's path has. One alone is often chance, and counts as none.
fn words_in_path(words: &[&String], doc: &Doc) -> usize {
    let is_in_path = |word: &&&String| doc.path.contains(word.as_str());
    match words.iter().filter(is_in_path).count() {
        1 => 0,
        count => count,
    }
}

fn earlier(picker: &Picker) -> Earlier {
    match (picker.request.rehearsal, &picker.request.event.transcript) {
        (Some(rehearsal), _) => Earlier::Prompts(rehearsal.earlier_prompts.clone()),
        (None, Some(file)) => Earlier::Transcript(file.clone()),
        (None, None) => Earlier::Prompts(Vec::new()),
    }
}

/// Takes the ranked docs out of the selection, and returns their paths. A prompt that does not wait
/// for the model is pointed to them meanwhile, and one that waits gets no guess at all.
fn set_ranking_aside(picker: &mut Picker) -> Vec<String> {
    let selection = &mut picker.selection;
    let picks: Vec<Pick> = selection
        .docs
        .extract_if(.., |pick| pick.cause == Cause::Ranked)
        .collect();
    let paths = picks.iter().map(|pick| pick.doc.path.clone()).collect();
    if picker.project.config.selector.runs_in_background() {
        selection.pointers.splice(..0, picks);
    } else {
        selection.pointers.clear();
    }
    paths
}
