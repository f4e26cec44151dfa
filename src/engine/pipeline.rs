//! From an event to a delivery, step by step.

use std::time::Instant;

use anyhow::Result;

use super::courier::Courier;
use super::delivery::Delivery;
use super::ledger::TranscriptNews;
use super::moment::Moment;
use super::offer::{Offer, Terms};
use super::owner::Owner;
use super::project::{CatalogSettings, Project, Projects};
use super::record::Occurrence;
use super::scopes::Scopes;
use super::timing::Timing;
use super::window::RepeatWindow;
use super::{opened, trigger, turn};
use crate::agent::{Agent, Event, EventKind, Route, ToolCalls};
use crate::place::Place;
use crate::sources::{Source, Trigger};
use crate::store::{Status, Store};

pub struct Engine {
    /// Where the session works or, before its first event, where this process runs.
    place: Place,
    agent: Agent,
    owner: Owner,
    courier: Courier,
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
    pub fn new(place: &Place, agent: Agent, store: Store, owner: Owner, route: Route) -> Self {
        let window = match owner {
            Owner::Supervisor(_) => RepeatWindow::Memory(Vec::new()),
            Owner::Lone(_) => RepeatWindow::History,
        };
        Self {
            place: place.clone(),
            agent,
            owner,
            courier: Courier {
                store,
                route,
                window,
                session_sources: Vec::new(),
            },
            scopes: None,
        }
    }

    /// Adds a source that belongs to the session and not to its project. It is asked on every
    /// trigger, after the project's sources.
    pub fn add_source(&mut self, source: impl Source + Send + 'static) {
        self.courier.session_sources.push(Box::new(source));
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
            .locate(&self.place, self.agent, event, &mut self.courier.store)?;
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
            news: TranscriptNews::read(&mut self.courier.store, self.agent, event, timing)?,
            now: timing.now,
        };
        self.courier.store.confirm_handed_over()?;
        let recorded = self.courier.store.write(|tx| {
            let recorded = occurrence.record(tx, &self.owner, &mut self.courier.window)?;
            tx.release_expired(timing.now)?;
            if let EventKind::Renamed { from } = &event.kind
                && let Some(from) = tx.conversation(self.agent.name(), from)?
            {
                tx.move_calls(from.id, recorded.context.id)?;
            }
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
                self.courier
                    .deliver(&moment, project_offer(&moment, projects))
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
            self.courier
                .deliver(moment, project_offer(moment, projects))
        } else {
            // A model's choice needs the project too, and a result with room for all of it.
            let has_choice = settings.config.selector.runs_in_background()
                && turn::room(calls) >= settings.config.budget()
                && self
                    .courier
                    .store
                    .read(|tx| tx.waiting_choice(recorded.context.id))?
                    .is_some();
            let mut offer = Offer::default();
            if has_choice {
                offer = project_offer(moment, projects);
            }
            offer.files = files.clone();
            self.deliver_by_scope(moment, &settings, calls, offer)
        };

        // The next call makes up for one whose files could not be served in full.
        let is_served =
            !is_ranked && delivery.is_ok() && turn::room(calls) >= settings.config.budget();
        let owed = if is_served { &[] } else { turn::to_owe(&files) };
        if owed != recorded.context.owed_files {
            let context = recorded.context.id;
            self.courier
                .store
                .write(|tx| tx.set_owed_files(context, owed))?;
        }
        delivery
    }

    /// Adds the docs for the touched files to `offer`, and delivers it.
    fn deliver_by_scope(
        &mut self,
        moment: &Moment,
        settings: &CatalogSettings,
        calls: &ToolCalls,
        offer: Offer,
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
            self.courier
                .store
                .write(|tx| opened::record(tx, &opened, occurrence, recorded))?;
            self.courier
                .window
                .note(recorded.context.id, occurrence.now, &opened);
        }
        let mut sources: Vec<&mut dyn Source> = vec![&mut scopes];
        for source in offer.sources {
            sources.push(source);
        }
        let offer = Offer {
            sources,
            terms: offer
                .terms
                .or_else(|| Some(Terms::new(place, &settings.config))),
            files: offer.files,
            choice: None,
        };
        let delivery = self.courier.deliver(moment, offer);
        self.scopes = Some(scopes);
        delivery
    }

    /// Makes a delivery history, once its text has been handed over.
    pub fn confirm(&mut self, delivery: &Delivery) -> Result<()> {
        if self.agent.forgets_silently() {
            self.courier
                .window
                .note(delivery.context, delivery.claimed_at, &delivery.items);
        }
        self.courier.store.confirm(&delivery.id)
    }

    /// Gives up a delivery whose text did not get through, so that its docs can be sent again.
    pub fn release(&mut self, delivery: &Delivery) -> Result<()> {
        self.courier.store.write(|tx| tx.release(&delivery.id))
    }

    pub fn store(&mut self) -> &mut Store {
        &mut self.courier.store
    }

    pub fn into_store(self) -> Store {
        self.courier.store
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
