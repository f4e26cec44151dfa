//! From an event to a delivery, step by step.

use std::time::Instant;

use anyhow::Result;

use super::delivery::Delivery;
use super::ledger::TranscriptNews;
use super::moment::Moment;
use super::offer::{Offer, Terms};
use super::owner::Owner;
use super::project::{CatalogSettings, Project, Projects};
use super::record::{Occurrence, SAME_PROMPT_MS};
use super::scopes::Scopes;
use super::timing::Timing;
use super::window::RepeatWindow;
use super::{opened, pack, render, trigger, turn};
use crate::agent::transcript::ID_DIGITS;
use crate::agent::{Agent, Event, EventKind, Route, ToolCalls};
use crate::paths::Paths;
use crate::sources::{AppendSource, Proposal, Request, Source, Trigger};
use crate::store::{Claim, Occasion, Status, Store};
use crate::text::{self, units};

/// How long a claim waits to be confirmed. A hook has ended by then.
const HOOK_CLAIM_MS: i64 = 3000;
/// The same on the tmux route, where a pasted prompt can sit in the CLI's queue for a whole turn.
const TMUX_CLAIM_MS: i64 = 3_600_000;

pub struct Engine {
    /// Where the session works or, before its first event, where this process runs.
    place: Paths,
    agent: Agent,
    store: Store,
    owner: Owner,
    route: Route,
    window: RepeatWindow,
    /// The sources that belong to the session and not to its project.
    session_sources: Vec<Box<dyn Source + Send>>,
    /// What the last tool call was answered from.
    scopes: Option<Scopes>,
}

/// What came of an event.
#[derive(Default)]
pub struct Outcome {
    /// The session's new status, if the event implies one.
    pub status: Option<Status>,
    pub delivery: Option<Delivery>,
}

impl Engine {
    pub fn new(paths: &Paths, agent: Agent, store: Store, owner: Owner, route: Route) -> Self {
        let window = match owner {
            Owner::Supervisor(_) => RepeatWindow::Memory(Vec::new()),
            Owner::Lone(_) => RepeatWindow::History,
        };
        Self {
            place: paths.clone(),
            agent,
            store,
            owner,
            route,
            window,
            session_sources: Vec::new(),
            scopes: None,
        }
    }

    /// Has the engine deliver appended instructions that the CLI could not be given at launch.
    pub fn deliver_append(&mut self, text: &str) {
        self.session_sources.push(Box::new(AppendSource::new(text)));
    }

    /// Records an event and, if it is an occasion to send context, claims what is to be sent.
    pub fn handle(
        &mut self,
        event: &Event,
        projects: &mut dyn Projects,
        timing: Timing,
    ) -> Result<Outcome> {
        let place = self
            .owner
            .locate(&self.place, self.agent, event, &mut self.store)?;
        if !projects.prepare(&place, event)? {
            return Ok(Outcome::default());
        }
        if !event.is_within_turn() {
            self.place = place.clone();
        }
        let occurrence = Occurrence {
            agent: self.agent,
            event,
            place,
            news: TranscriptNews::read(&mut self.store, self.agent, event, timing)?,
            now: timing.now,
        };
        let recorded = self.store.write(|tx| {
            let recorded = occurrence.record(tx, &self.owner, &mut self.window)?;
            tx.release_expired(timing.now)?;
            Ok(recorded)
        })?;

        let mut outcome = Outcome {
            status: recorded.status,
            delivery: None,
        };
        if let Some(trigger) = trigger::of(event) {
            // The event is recorded by now, so a fault from here on costs only the delivery.
            let moment = Moment {
                trigger,
                occurrence,
                recorded,
                timing,
            };
            let delivery = if event.is_within_turn() {
                self.answer_within_turn(&moment, projects)
            } else {
                self.deliver(&moment, project_offer(&moment, projects))
            };
            outcome.delivery = delivery
                .inspect_err(|error| log::error!("{error:#}"))
                .unwrap_or_default();
        }
        Ok(outcome)
    }

    /// Answers a tool call, a plan or a subagent. Only a text is ranked and so needs the project.
    fn answer_within_turn(
        &mut self,
        moment: &Moment,
        projects: &mut dyn Projects,
    ) -> Result<Option<Delivery>> {
        let Moment {
            occurrence,
            recorded,
            ..
        } = moment;
        let settings = projects.settings(&occurrence.place)?;
        if !turn::is_wanted(&settings.config, occurrence, recorded) {
            return Ok(None);
        }
        let no_calls = ToolCalls::default();
        let calls = match &occurrence.event.kind {
            EventKind::Tools(calls) => calls,
            _ => &no_calls,
        };
        let files = turn::files(calls, occurrence, recorded);
        let is_ranked = matches!(moment.trigger, Trigger::Plan(_) | Trigger::Task { .. });
        let delivery = if is_ranked {
            self.deliver(moment, project_offer(moment, projects))
        } else {
            self.deliver_by_scope(moment, &settings, calls, files.clone())
        };

        // The next call makes up for one whose files could not be served in full.
        let is_served =
            !is_ranked && delivery.is_ok() && turn::room(calls) >= settings.config.budget();
        let owed = if is_served { &[] } else { turn::to_owe(&files) };
        if owed != recorded.context.owed_files {
            let context = recorded.context.id;
            self.store.write(|tx| tx.set_owed_files(context, owed))?;
        }
        delivery
    }

    fn deliver_by_scope(
        &mut self,
        moment: &Moment,
        settings: &CatalogSettings,
        calls: &ToolCalls,
        files: Vec<String>,
    ) -> Result<Option<Delivery>> {
        let Moment {
            occurrence,
            recorded,
            timing,
            ..
        } = moment;
        let deadline = timing.deadline.min(Instant::now() + turn::SCOPES_TIMEOUT);
        let place = &occurrence.place;
        let mut scopes = Scopes::open(self.scopes.take(), place, settings, self.agent, deadline)?;
        let opened = opened::docs(calls, &scopes, occurrence);
        if !opened.is_empty() {
            self.store
                .write(|tx| opened::record(tx, &opened, occurrence, recorded))?;
            self.window
                .note(recorded.context.id, occurrence.now, &opened);
        }
        let offer = Offer {
            sources: vec![&mut scopes],
            terms: Some(Terms::new(place, &settings.config)),
            files,
        };
        let delivery = self.deliver(moment, offer);
        self.scopes = Some(scopes);
        delivery
    }

    fn deliver(&mut self, moment: &Moment, mut offer: Offer) -> Result<Option<Delivery>> {
        let proposal = self.gather(moment, &mut offer)?;
        let terms = offer.terms.as_ref();
        // A ranked text leaves its subject behind even if nothing is sent.
        if proposal.candidates.is_empty() && terms.is_none_or(|terms| terms.catalog.is_none()) {
            return Ok(None);
        }
        self.claim(proposal, terms, moment)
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
        let request = Request {
            trigger,
            cwd: &occurrence.cwd(),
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
        }
        Ok(gathered)
    }

    /// Packs what the context still lacks and claims it, in one transaction.
    fn claim(
        &mut self,
        mut proposal: Proposal,
        terms: Option<&Terms>,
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
            if packed.text.is_empty() {
                return Ok(None);
            }
            tx.claim(&Claim {
                id: &id,
                session: &recorded.session,
                conversation: context,
                repository: repository.as_deref(),
                occasion,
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

    /// Makes a delivery history, once its text has been handed over.
    pub fn confirm(&mut self, delivery: &Delivery) -> Result<()> {
        if self.agent.forgets_silently() {
            self.window
                .note(delivery.context, delivery.claimed_at, &delivery.items);
        }
        self.store.write(|tx| tx.confirm(&delivery.id))
    }

    /// Gives up a delivery whose text did not get through, so that its docs can be sent again.
    pub fn release(&mut self, delivery: &Delivery) -> Result<()> {
        self.store.write(|tx| tx.release(&delivery.id))
    }

    pub fn store(&mut self) -> &mut Store {
        &mut self.store
    }

    pub fn into_store(self) -> Store {
        self.store
    }
}

/// What the project offers, if the trigger may get anything from it. One that cannot be loaded is
/// logged, and the session's own sources still have their turn.
fn project_offer<'a>(moment: &Moment, projects: &'a mut dyn Projects) -> Offer<'a> {
    if moment.trigger == Trigger::SkippedPrompt {
        return Offer::default();
    }
    let project = projects.current(moment.timing.deadline);
    let project = project.inspect_err(|error| log::error!("{error:#}"));
    project
        .ok()
        .flatten()
        .map(Project::offer)
        .unwrap_or_default()
}
