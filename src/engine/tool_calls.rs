//! What the engine keeps of tool calls: the files that they touched, and the docs that they read.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::agent::transcript::{ID_DIGITS, Trace};
use crate::agent::{EventKind, Route, TouchedFile};
use crate::catalog::markup;
use crate::git::Checkout;
use crate::project::Project;
use crate::sources::{Request, Trigger, whole_item};
use crate::store::{Claim, Item, Occasion, Store};
use crate::text;

const MAX_OWED_FILES: usize = 64;
/// The CLIs attach only the start of a longer file.
const MAX_ATTACHED_LINES: usize = 2000;

fn touched<'a>(request: &Request<'a>) -> &'a [TouchedFile] {
    match &request.event.kind {
        EventKind::Tools(calls) => &calls.files,
        _ => &[],
    }
}

/// The files of the event's calls, after those of earlier ones that could not be served.
pub fn files(request: &Request) -> Vec<String> {
    if !request.event.is_within_turn() || request.trigger == Trigger::Hold {
        return Vec::new();
    }
    let mut files = request.context.owed_files.clone();
    for file in touched(request) {
        let path = project_path(&request.place.root, &request.cwd.join(&file.path));
        files.extend(path.filter(|path| !files.contains(path)));
    }
    files
}

/// The next call makes up for one whose files could not be served in full. The newest are kept.
pub fn settle_owed_files(request: &Request, is_served: bool, store: &mut Store) -> Result<()> {
    let newest = &request.files[request.files.len().saturating_sub(MAX_OWED_FILES)..];
    let owed = if is_served { &[] } else { newest };
    if request.event.is_within_turn()
        && request.trigger != Trigger::Hold
        && owed != request.context.owed_files
    {
        store.write(|tx| tx.set_owed_files(request.context.id, owed))?;
    }
    Ok(())
}

/// Docs that the agent read whole by itself, or that its CLI attached to a prompt, enter the ledger
/// like a delivery. The former leave it with the tool result that holds them.
pub fn record_opened_docs(request: &Request, project: &Project, store: &mut Store) -> Result<()> {
    let items = match request.trigger {
        Trigger::Prompt(prompt) => attached_docs(prompt, request, project)?,
        _ => opened_docs(request, project)?,
    };
    if items.is_empty() {
        return Ok(());
    }
    let (id, context) = (text::random_id(ID_DIGITS), request.context.id);
    store.write(|tx| {
        tx.claim(&Claim {
            id: &id,
            session: &request.context.session,
            conversation: context,
            repository: Some(&Checkout::repository_key(&request.place.root)),
            occasion: Occasion::Opened,
            turn_id: &request.event.turn,
            prompt: 0,
            via: Route::Hook.name(),
            at: request.now,
            expires_at: request.now,
            items: &items,
        })?;
        tx.confirm(&id)?;
        // Without a transcript there is no trace, and only an event can take the docs out again.
        if request.event.is_within_turn()
            && let Ok(mut trace) = serde_json::from_str::<Trace>(&tx.trace(context)?)
        {
            request.agent.mark_next_result(&mut trace, &id);
            tx.set_trace(context, &serde_json::to_string(&trace)?)?;
        }
        Ok(())
    })
}

fn attached_docs(prompt: &str, request: &Request, project: &Project) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    if !request.agent.spec().payload.attaches_mentions {
        return Ok(items);
    }
    let mentions = prompt
        .split('@')
        .skip(1)
        .filter_map(|rest| rest.split(char::is_whitespace).next());
    for mention in mentions
        .filter(|it| markup::is_document(it))
        .take(MAX_OWED_FILES)
    {
        let file = request.cwd.join(mention);
        let rules = project.rules(Some(request.open_by))?;
        if let Some(path) =
            project_path(&request.place.root, &file).filter(|path| rules.is_doc(path))
        {
            let body = project.bodies.get(&file.canonicalize()?)?;
            if body.text.lines().count() < MAX_ATTACHED_LINES {
                items.push(whole_item(&path, &body, "attached by the CLI"));
            }
        }
    }
    Ok(items)
}

fn opened_docs(request: &Request, project: &Project) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for file in touched(request) {
        let Some(hash) = file.shown_whole else {
            continue;
        };
        let rules = project.rules(Some(request.open_by))?;
        // A global doc goes by its absolute path.
        let absolute = request.cwd.join(&file.path);
        let relative = project_path(&request.place.root, &absolute);
        let mut names = relative.as_deref().into_iter().chain(absolute.to_str());
        if let Some(path) = names.find(|path| rules.is_doc(path)) {
            let body = project.bodies.get(&absolute.canonicalize()?)?;
            // The agent may have changed the doc in a later call of the same batch.
            if body.hash == hash {
                items.push(whole_item(path, &body, "opened by the agent"));
            }
        }
    }
    Ok(items)
}

/// The path of `file` from the root of `project`, or `None` if it lies outside. A file in another
/// worktree of the repository counts as the same file of the project.
pub fn project_path(project: &Path, file: &Path) -> Option<String> {
    let real = real_path(file)?;
    let inside = in_other_worktree(project, &real)
        .or_else(|| real.strip_prefix(project).ok())
        // A link in the project may lead out of it.
        .or_else(|| file.strip_prefix(project).ok().filter(|_| !climbs(file)))?;
    Some(inside.to_str()?.to_owned()).filter(|path| !path.is_empty())
}

/// Resolves links and `..` as far as the path exists.
fn real_path(file: &Path) -> Option<PathBuf> {
    for existing in file.ancestors() {
        if let Ok(mut real) = existing.canonicalize() {
            let rest = file
                .strip_prefix(existing)
                .ok()
                .filter(|rest| !climbs(rest))?;
            real.extend(rest);
            return Some(real);
        }
    }
    None
}

fn climbs(path: &Path) -> bool {
    path.iter().any(|part| part == "..")
}

fn in_other_worktree<'a>(project: &Path, file: &'a Path) -> Option<&'a Path> {
    let theirs = Checkout::around(file.parent()?).filter(|checkout| checkout.top != project)?;
    let ours = Checkout::around(project).filter(|ours| ours.common_dir == theirs.common_dir)?;
    let their_project = theirs.top.join(project.strip_prefix(&ours.top).ok()?);
    file.strip_prefix(their_project).ok()
}
