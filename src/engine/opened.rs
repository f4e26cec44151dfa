//! Docs that the agent read whole by itself. They enter the ledger like a delivery, and leave it
//! with the tool result that holds them.

use anyhow::Result;

use super::record::{Occurrence, Recorded};
use super::scopes::Scopes;
use super::touched::project_path;
use crate::agent::transcript::{ID_DIGITS, Trace};
use crate::agent::{Route, ToolCalls};
use crate::git::Checkout;
use crate::store::{Claim, Item, ItemKind, Occasion, Tx};
use crate::text;

/// The docs that the model has just been shown in full.
pub fn docs(calls: &ToolCalls, scopes: &Scopes, occurrence: &Occurrence) -> Vec<Item> {
    let mut items = Vec::new();
    for file in &calls.files {
        let Some(hash) = file.shown_whole else {
            continue;
        };
        // A global doc goes by its absolute path.
        let absolute = occurrence.cwd().join(&file.path);
        let relative = project_path(&occurrence.place.root, &absolute);
        let mut names = relative.as_deref().into_iter().chain(absolute.to_str());
        if let Some(path) = names.find(|path| scopes.is_doc(path)) {
            let item = Item::new(ItemKind::Doc, path, "opened by the agent");
            items.push(Item { hash, ..item });
        }
    }
    items
}

/// Puts `items` in the ledger as one delivery.
pub fn record(tx: &Tx, items: &[Item], occurrence: &Occurrence, recorded: &Recorded) -> Result<()> {
    let (id, context) = (text::random_id(ID_DIGITS), recorded.context.id);
    tx.claim(&Claim {
        id: &id,
        session: &recorded.session,
        conversation: context,
        repository: Some(&Checkout::repository_key(&occurrence.place.root)),
        occasion: Occasion::Opened,
        turn_id: &occurrence.event.turn,
        prompt: 0,
        via: Route::Hook.name(),
        at: occurrence.now,
        expires_at: occurrence.now,
        items,
    })?;
    tx.confirm(&id)?;
    // Without a transcript there is no trace, and only an event can take the docs out again.
    if let Ok(mut trace) = serde_json::from_str::<Trace>(&tx.trace(context)?) {
        occurrence.agent.mark_next_result(&mut trace, &id);
        tx.set_trace(context, &serde_json::to_string(&trace)?)?;
    }
    Ok(())
}
