//! From an offer to a claimed delivery: asking the sources, packing, and claiming.

use anyhow::Result;

use super::delivery::Delivery;
use super::moment::Moment;
use super::offer::{Offer, Terms};
use super::record::SAME_PROMPT_MS;
use super::window::RepeatWindow;
use super::{calls, pack, render, turn};
use crate::agent::Route;
use crate::agent::transcript::ID_DIGITS;
use crate::sources::{Proposal, Request, Source};
use crate::store::selector_calls::Choice;
use crate::store::{Claim, Occasion, Store};
use crate::text::{self, units};

/// How long a claim waits to be confirmed. A hook has ended by then.
const HOOK_CLAIM_MS: i64 = 3000;
/// The same on the tmux route, where a pasted prompt can sit in the CLI's queue for a whole turn.
const TMUX_CLAIM_MS: i64 = 3_600_000;

pub struct Courier {
    pub store: Store,
    pub route: Route,
    pub window: RepeatWindow,
    /// The sources that belong to the session and not to its project.
    pub session_sources: Vec<Box<dyn Source + Send>>,
}

impl Courier {
    /// Claims what the offer has for this moment. The caller must confirm or release the result.
    pub fn deliver(&mut self, moment: &Moment, mut offer: Offer) -> Result<Option<Delivery>> {
        let mut proposal = self.gather(moment, &mut offer)?;
        let terms = offer.terms.as_ref();
        if let (Some(call), Some(terms)) = (proposal.call.take(), terms) {
            let asked = terms.asked(moment.occurrence.agent);
            if let Err(error) = calls::record_or_start(&mut self.store, call, asked, moment) {
                log::error!("{error:#}");
            }
        }
        // A ranked text leaves its subject behind even if nothing is sent.
        if proposal.candidates.is_empty() && terms.is_none_or(|terms| terms.catalog.is_none()) {
            return Ok(None);
        }
        self.claim(proposal, terms, offer.choice.as_ref(), moment)
    }

    /// Asks every source. They read files and may ask a server, so no transaction stays open.
    fn gather(&mut self, moment: &Moment, offer: &mut Offer) -> Result<Proposal> {
        let Moment {
            trigger,
            occurrence,
            recorded,
            timing,
        } = moment;
        let mut gathered = Proposal::default();
        if offer.sources.is_empty() && self.session_sources.is_empty() {
            return Ok(gathered);
        }
        let (held, steering, mut appends) = self.store.read(|tx| {
            let held = occurrence.held(tx, recorded, &self.window)?;
            let appends = turn::subagent_appends(tx, trigger, occurrence, recorded)?;
            Ok((held, tx.steering(&recorded.session)?, appends))
        })?;
        let terms = offer.terms.as_ref();
        let mut selector_is_paused = false;
        if let Some(terms) =
            terms.filter(|terms| terms.asks_in_background && terms.catalog.is_some())
        {
            let asked = terms.asked(occurrence.agent);
            selector_is_paused = self
                .store
                .read(|tx| tx.is_selector_paused(asked, occurrence.now))?;
            offer.choice = self
                .store
                .read(|tx| tx.waiting_choice(recorded.context.id))?;
        }
        let request = Request {
            trigger,
            agent: occurrence.agent,
            context: recorded.context.id,
            transcript: occurrence.event.transcript.as_deref(),
            chosen: offer.choice.as_ref().map_or(&[], |choice| &choice.paths),
            selector_is_paused,
            cwd: &occurrence.cwd(),
            place: &occurrence.place,
            files: &offer.files,
            held: &held,
            steering: &steering,
            previous_subject: &recorded.context.terms,
            project_is_trusted: terms.is_some_and(|terms| terms.is_trusted),
            budget: terms.map_or(0, |terms| terms.budget),
            deadline: timing.deadline,
        };
        let mut proposals = Vec::new();
        for source in &mut offer.sources {
            proposals.push(source.propose(&request));
        }
        for source in &mut self.session_sources {
            proposals.push(source.propose(&request));
        }
        proposals.extend(appends.as_mut().map(|source| source.propose(&request)));
        for proposal in proposals {
            gathered.candidates.extend(proposal.candidates);
            gathered.subject.extend(proposal.subject);
            gathered.call = gathered.call.or(proposal.call);
        }
        Ok(gathered)
    }

    /// Packs what the context still lacks and claims it, in one transaction.
    fn claim(
        &mut self,
        mut proposal: Proposal,
        terms: Option<&Terms>,
        choice: Option<&Choice>,
        moment: &Moment,
    ) -> Result<Option<Delivery>> {
        let Moment {
            occurrence,
            recorded,
            ..
        } = moment;
        let (context, now) = (recorded.context.id, occurrence.now);
        let id = text::random_id(ID_DIGITS);
        let root = terms.map(|terms| terms.root.as_path());
        let opening = render::opening(&id, root.filter(|root| *root != occurrence.cwd()));
        let frame = units(&opening) + units(render::CLOSING);
        let budget = terms.map_or(0, |terms| terms.budget);
        let repository = terms.map(Terms::repository);
        let catalog = terms.and_then(|terms| terms.catalog);
        // Two hooks of one prompt that work from different catalogs may each have something to add.
        let generation = catalog.map_or(0, |(generation, _)| generation);
        let key = (occurrence.key() ^ generation).cast_signed();
        let occasion = moment.occasion();
        let lifetime = match self.route {
            Route::Hook => HOOK_CLAIM_MS,
            Route::Tmux => TMUX_CLAIM_MS,
        };

        let packed = self.store.write(|tx| {
            // With our hook both installed and passed at launch, one prompt runs it twice. The
            // second must not spend a second budget. A turn's tool calls all have the same key.
            if occasion != Occasion::Tool && tx.has_answered(context, key, now - SAME_PROMPT_MS)? {
                return Ok(None);
            }
            if let Some((_, total_tokens)) = catalog {
                tx.set_catalog_tokens(&recorded.session, total_tokens)?;
            }
            if !proposal.subject.is_empty() {
                tx.set_terms(context, &proposal.subject)?;
            }
            // A parallel hook may have claimed something since the sources looked.
            let held = occurrence.held(tx, recorded, &self.window)?;
            for candidate in &mut proposal.candidates {
                candidate.remove_held(&held);
            }
            let room = budget.min(moment.room_in_reply(&proposal.candidates));
            let packed = pack::pack(&proposal.candidates, room.saturating_sub(frame));
            if let Some(choice) = choice {
                tx.settle_choice(choice.call, (!packed.text.is_empty()).then_some(&id))?;
            }
            if packed.text.is_empty() {
                return Ok(None);
            }
            let is_choice =
                choice.is_some_and(|choice| calls::are_all_chosen(&packed.items, choice));
            tx.claim(&Claim {
                id: &id,
                session: &recorded.session,
                conversation: context,
                repository: repository.as_deref(),
                occasion: if is_choice {
                    Occasion::Selector
                } else {
                    occasion
                },
                turn_id: &occurrence.event.turn,
                prompt: key,
                via: self.route.name(),
                at: now,
                expires_at: now + lifetime,
                items: &packed.items,
            })?;
            Ok(Some(packed))
        })?;

        let wants_receipt = terms.is_none_or(|terms| terms.wants_receipt);
        Ok(packed.map(|packed| Delivery {
            id,
            text: render::frame(&opening, &packed.text),
            receipt: wants_receipt
                .then(|| render::receipt(&packed.items, moment.is_for_subagent())),
            items: packed.items,
            context,
            claimed_at: now,
        }))
    }
}
