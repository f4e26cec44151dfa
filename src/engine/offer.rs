//! Answering a prompt: select, compose and claim.

use anyhow::Result;

use super::compose::{Clean, Composed, item};
use super::held::{Held, Share};
use super::library::{Ask, Project};
use super::lifecycle::SAME_PROMPT_MS;
use super::window::Window;
use super::{Engine, Timing, Turn, render};
use crate::agent::transcript::ID_DIGITS;
use crate::agent::{Agent, Route};
use crate::store::{Claim, Item, ItemKind, Tx};
use crate::text;

/// Text that has been claimed for a prompt, to be confirmed or released.
#[derive(Clone, Debug)]
pub struct Delivery {
    pub id: String,
    pub text: String,
    pub receipt: Option<String>,
    pub items: Vec<Item>,
    pub(super) conversation: i64,
    pub(super) at: i64,
}

/// How an offer will travel.
#[derive(Clone, Copy)]
pub struct Channel<'a> {
    pub via: Route,
    pub clean: Clean,
    /// Appended instructions that the CLI could not be given at launch. They go first, outside the budget, whenever
    /// the conversation lacks them.
    pub preamble: Option<&'a str>,
}

impl Channel<'_> {
    pub const HOOK: Self = Self {
        via: Route::Hook,
        clean: text::printable,
        preamble: None,
    };

    /// How long a claim waits to be confirmed.
    fn patience_ms(&self) -> i64 {
        match self.via {
            // A hook has ended by then.
            Route::Hook => 3000,
            // A pasted prompt can sit in the CLI's queue for a whole turn.
            Route::Tmux => 3_600_000,
        }
    }
}

const PREAMBLE: &str = "session instructions";

impl Engine {
    /// Without a library, or for a prompt that takes no docs, only the preamble can be offered.
    pub fn offer(
        &mut self,
        library: Option<&mut Project>,
        turn: &Turn,
        terms: Channel,
        moment: Timing,
    ) -> Result<Option<Delivery>> {
        let Self {
            agent,
            store,
            window,
            ..
        } = self;
        let (held, steering) = store.read(|tx| {
            Ok((
                held(tx, *agent, window, turn, moment.now)?,
                tx.steering(&turn.session)?,
            ))
        })?;
        let ask = Ask {
            prompt: &turn.prompt,
            previous: &turn.previous,
            held: &held,
            steering: &steering,
            deadline: moment.deadline,
            explain: false,
        };
        // Ranking may ask a server, so no transaction is open meanwhile.
        let selected = library
            .filter(|_| turn.takes_docs)
            .map(|library| (library.select(&ask), &*library));
        let id = text::random_id(ID_DIGITS);
        let library = selected.as_ref().map(|(_, library)| *library);
        let opening = library.map_or_else(
            || render::opening(&id, None),
            |library| library.opening(&id, terms.clean),
        );
        let prompt =
            (turn.key ^ library.map_or(0, |library| library.catalog.generation())).cast_signed();

        store.write(|tx| {
            tx.release_expired(moment.now)?;
            let holdings = tx.holdings(turn.conversation)?;
            if holdings
                .iter()
                .any(|holding| holding.prompt == prompt && moment.now - holding.at < SAME_PROMPT_MS)
            {
                return Ok(None);
            }
            let held = &self::held(tx, *agent, window, turn, moment.now)?;
            let mut composed = Composed::default();
            if let Some((selection, library)) = &selected {
                composed = library.compose(&Ask { held, ..ask }, selection, &opening, terms.clean);
                tx.set_catalog_tokens(&turn.session, library.tokens)?;
                if !selection.terms.is_empty() {
                    tx.set_terms(turn.conversation, &selection.terms)?;
                }
            }
            if let Some(preamble) = terms.preamble {
                lead_with(&mut composed, &(terms.clean)(preamble), held);
            }
            if composed.inner.is_empty() {
                return Ok(None);
            }
            tx.claim(&Claim {
                id: &id,
                session: &turn.session,
                conversation: turn.conversation,
                turn_id: &turn.id,
                prompt,
                via: terms.via.name(),
                at: moment.now,
                expires_at: moment.now + terms.patience_ms(),
                items: &composed.items,
            })?;
            Ok(Some(Delivery {
                id: id.clone(),
                text: composed.text(&opening),
                receipt: library
                    .is_none_or(|l| l.config.injection.receipt)
                    .then(|| render::receipt(&composed.items)),
                items: composed.items,
                conversation: turn.conversation,
                at: moment.now,
            }))
        })
    }
}

fn lead_with(composed: &mut Composed, preamble: &str, held: &Held) {
    let hash = text::hash(preamble);
    if held.share(ItemKind::Append, PREAMBLE, hash) != Share::Whole {
        composed
            .inner
            .insert_str(0, &format!("\n\n{}", preamble.trim_end()));
        composed.items.insert(
            0,
            Item {
                hash,
                ..item(ItemKind::Append, PREAMBLE, preamble, "appended at launch")
            },
        );
    }
}

fn held(tx: &Tx, agent: Agent, window: &Window, turn: &Turn, now: i64) -> Result<Held> {
    let items = tx.held_items(turn.conversation)?.into_iter();
    if !agent.forgets_silently() {
        return Ok(items.map(|(_, item)| item).collect());
    }
    let claims: Vec<String> = tx
        .holdings(turn.conversation)?
        .into_iter()
        .filter(|h| !h.confirmed)
        .map(|h| h.delivery)
        .collect();
    let vouched = items.filter(|(delivery, item)| {
        item.kind != ItemKind::Doc || turn.live.contains(delivery) || claims.contains(delivery)
    });
    Ok(vouched
        .map(|(_, item)| item)
        .chain(window.recent(tx, turn.conversation, now)?)
        .collect())
}
