//! The engine's part in a call to the LLM selector: recording it, and starting one that is due.

use anyhow::Result;

use super::moment::Moment;
use super::record::SAME_PROMPT_MS;
use crate::llm::background::Errand;
use crate::llm::failure_of;
use crate::sources::Call;
use crate::store::selector_calls::{Choice, NewCall};
use crate::store::{self, Item, ItemKind, Store};

/// `asked` is the name that the call is filed under.
pub fn record_or_start(store: &mut Store, call: Call, asked: &str, moment: &Moment) -> Result<()> {
    let Moment {
        occurrence,
        recorded,
        ..
    } = moment;
    let row = NewCall {
        session: &recorded.session,
        conversation: recorded.context.id,
        prompt: occurrence.key().cast_signed(),
        asked,
        at: occurrence.now,
    };
    let (consultation, fallback) = match call {
        Call::Due {
            consultation,
            fallback,
        } => (consultation, fallback),
        Call::Ended(failure) => {
            return store.write(|tx| {
                tx.end_call(tx.start_call(&row)?, store::now(), failure.as_ref(), &[])
            });
        }
    };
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
    let job = crate::jobs::Job::Choose(Errand {
        call,
        session: recorded.session.clone(),
        agent: occurrence.agent,
        consultation,
        fallback: fallback.clone(),
    });
    if let Err(error) = job.start(&occurrence.place, || {}) {
        let failure = failure_of(&error);
        store.write(|tx| tx.end_call(call, store::now(), Some(&failure), &fallback))?;
    }
    Ok(())
}

/// Whether a delivery has docs, and the model chose them all.
pub fn are_all_chosen(items: &[Item], choice: &Choice) -> bool {
    let mut docs = items
        .iter()
        .filter(|item| item.kind == ItemKind::Doc)
        .peekable();
    docs.peek().is_some() && docs.all(|doc| choice.paths.contains(&doc.path))
}
