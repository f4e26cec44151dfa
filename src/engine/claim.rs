//! From a proposal to a delivery: packing it, and claiming it in the ledger.

use anyhow::Result;

use super::handle::Engine;
use super::ledger::{self, TranscriptNews};
use super::{pack, render};
use crate::agent::Route;
use crate::agent::payload::Reply;
use crate::agent::transcript::ID_DIGITS;
use crate::git::Checkout;
use crate::project::Project;
use crate::sources::ACTION_REASON;
use crate::sources::{Candidate, Proposal, Request, SAME_PROMPT_MS, Stage, Trigger};
use crate::store::selector_calls::Choice;
use crate::store::{Claim, Item, ItemKind, Occasion};
use crate::text::{self, units};

/// How long a claim waits to be confirmed. A hook has ended by then.
const HOOK_CLAIM_MS: i64 = 3000;
/// The same on the tmux route, where a pasted prompt can sit in the CLI's queue for a whole turn.
const TMUX_CLAIM_MS: i64 = 3_600_000;

/// Text that has been claimed for a context. Whoever gets one must confirm it once the text has
/// been handed over, or release it if that failed.
#[derive(Clone, Debug)]
pub struct Delivery {
    /// The id stands in the text too, so the CLI's transcript shows whether the model still has it.
    pub id: String,
    pub text: String,
    /// One line for the user that says what was sent, unless they have switched it off.
    pub receipt: Option<String>,
    pub is_hold: bool,
    pub items: Vec<Item>,
}

impl Delivery {
    pub fn reply(&self) -> Reply {
        Reply {
            context: self.text.clone(),
            receipt: self.receipt.clone(),
            is_hold: self.is_hold,
        }
    }
}

impl Engine {
    /// Packs what the context still lacks and claims it, in one transaction. `project` is `None` if
    /// it has no part in the proposal.
    pub(super) fn claim(
        &mut self,
        request: &Request,
        project: Option<&Project>,
        proposal: &mut Proposal,
        news: &TranscriptNews,
    ) -> Result<Option<Delivery>> {
        let ranked_in = project
            .and_then(Project::open_catalog)
            .filter(|_| request.trigger.text().is_some());
        let choice = proposal.selection.choice.as_ref();
        // A ranked text leaves its subject behind, and a choice is used up, even if nothing is
        // sent.
        if proposal.candidates.is_empty() && ranked_in.is_none() && choice.is_none() {
            return Ok(None);
        }
        let (context, now) = (&request.context, request.now);
        let id = text::random_id(ID_DIGITS);
        let is_hold = request.trigger == Trigger::Hold;
        let root = project.map(|project| project.place.root.as_path());
        let opening = render::opening(&id, root.filter(|root| *root != request.cwd), is_hold);
        let frame = units(&opening) + units(render::CLOSING);
        let budget = project.map_or(0, |project| project.config.budget());
        let repository = root.map(Checkout::repository_key);
        // Two hooks of one prompt that work from different catalogs may each have something to add.
        let generation = ranked_in.map_or(0, |catalog| catalog.generation().cast_signed());
        let key = request.event.fingerprint() ^ generation;
        let lifetime = match self.route {
            Route::Hook => HOOK_CLAIM_MS,
            Route::Tmux => TMUX_CLAIM_MS,
        };

        let packed = self.store.write(|tx| {
            // With our hook both installed and passed at launch, one prompt runs it twice. The
            // second must not spend a second budget. A turn's tool calls all have the same key.
            let is_tool_call = request.event.calls().is_some();
            if !is_tool_call && tx.has_answered(context.id, key, now - SAME_PROMPT_MS)? {
                return Ok(None);
            }

            if !proposal.subject.is_empty() {
                tx.set_terms(context.id, &proposal.subject)?;
            }
            // A parallel hook may have claimed something since the sources looked.
            let held = ledger::held(tx, request, news)?;
            for candidate in &mut proposal.candidates {
                candidate.remove_held(&held);
            }
            let room = budget.min(room_in_reply(request, &proposal.candidates));
            let packed = pack::pack(&proposal.candidates, room.saturating_sub(frame));
            if let Some(choice) = choice {
                tx.settle_choice(choice.call, (!packed.text.is_empty()).then_some(&id))?;
            }
            if packed.text.is_empty() {
                return Ok(None);
            }
            tx.claim(&Claim {
                id: &id,
                session: &context.session,
                conversation: context.id,
                repository: repository.as_deref(),
                occasion: occasion(request.trigger, &packed.items, choice),
                turn_id: &request.event.turn,
                prompt: key,
                via: self.route.name(),
                at: now,
                expires_at: now + lifetime,
                items: &packed.items,
            })?;
            Ok(Some(packed))
        })?;

        let wants_receipt = project.is_none_or(|project| project.config.injection.receipt);
        let is_for_subagent = request.event.context.subagent.is_some();
        Ok(packed.map(|packed| Delivery {
            id,
            text: render::frame(&opening, &packed.text),
            receipt: if is_hold {
                Some(render::hold_line(&packed.items))
            } else {
                render::memory_receipt(&packed.items)
                    .or(wants_receipt.then(|| render::receipt(&packed.items, is_for_subagent)))
            },
            is_hold,
            items: packed.items,
        }))
    }

    /// Makes a delivery history, once its text has been handed over.
    pub fn confirm(&mut self, delivery: &Delivery) -> Result<()> {
        self.store.confirm(&delivery.id)
    }

    /// Gives up a delivery whose text did not get through, so that its docs can be sent again.
    pub fn release(&mut self, delivery: &Delivery) -> Result<()> {
        self.store.write(|tx| tx.release(&delivery.id))
    }
}

/// How many UTF-16 units the CLI lets through, besides the candidates that are always sent.
fn room_in_reply(request: &Request, candidates: &[Candidate]) -> usize {
    let limit = request.agent.spec().payload.max_context;
    let mut room = request.room_in_result().min(limit.unwrap_or(usize::MAX));
    for candidate in candidates {
        if let (Stage::Unbudgeted, Some(form)) = (candidate.stage, candidate.forms.first()) {
            room = room.saturating_sub(units(&form.text));
        }
    }
    room
}

/// A delivery counts as the selector's if it has docs, and the model chose them all.
fn occasion(trigger: Trigger, items: &[Item], choice: Option<&Choice>) -> Occasion {
    let mut docs = items
        .iter()
        .filter(|item| item.kind == ItemKind::Doc)
        .peekable();
    let is_chosen = |doc: &Item| choice.is_some_and(|choice| choice.paths.contains(&doc.path));
    match trigger {
        _ if docs.peek().is_some() && docs.all(is_chosen) => Occasion::Selector,
        Trigger::Prompt(_) | Trigger::SkippedPrompt => Occasion::Prompt,
        Trigger::Hold => Occasion::Action,
        Trigger::ToolCall
            if items
                .iter()
                .all(|item| item.reason.starts_with(ACTION_REASON)) =>
        {
            Occasion::Action
        }
        Trigger::ToolCall | Trigger::Plan(_) => Occasion::Tool,
        Trigger::Task(_) | Trigger::SubagentStart => Occasion::Subagent,
    }
}
