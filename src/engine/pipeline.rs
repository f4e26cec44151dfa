//! From an event to a delivery, step by step.

use anyhow::Result;

use super::delivery::Delivery;
use super::ledger::TranscriptNews;
use super::owner::Owner;
use super::project::{Project, Projects};
use super::record::{Occurrence, Recorded, SAME_PROMPT_MS};
use super::timing::Timing;
use super::window::RepeatWindow;
use super::{pack, render, trigger};
use crate::agent::transcript::ID_DIGITS;
use crate::agent::{Agent, Event, Route};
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
        if event.context.subagent.is_none() {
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
            let mut project = project_for(&trigger, projects, timing);
            outcome.delivery = self
                .gather(
                    &trigger,
                    project.as_deref_mut(),
                    &occurrence,
                    &recorded,
                    timing,
                )
                .and_then(|proposal| {
                    self.claim(proposal, project.as_deref(), &occurrence, &recorded)
                })
                .inspect_err(|error| log::error!("{error:#}"))
                .unwrap_or_default();
        }
        Ok(outcome)
    }

    /// Asks every source. They read files and may ask a server, so no transaction stays open.
    fn gather(
        &mut self,
        trigger: &Trigger,
        project: Option<&mut Project>,
        occurrence: &Occurrence,
        recorded: &Recorded,
        timing: Timing,
    ) -> Result<Proposal> {
        let mut gathered = Proposal::default();
        if project.is_none() && self.session_sources.is_empty() {
            return Ok(gathered);
        }
        let (held, steering) = self.store.read(|tx| {
            let held = occurrence.held(tx, recorded, &self.window)?;
            Ok((held, tx.steering(&recorded.session)?))
        })?;
        let request = Request {
            trigger,
            cwd: &occurrence.cwd(),
            held: &held,
            steering: &steering,
            previous_subject: &recorded.context.terms,
            project_is_trusted: project.as_ref().is_some_and(|project| project.is_trusted),
            budget: project
                .as_ref()
                .map_or(0, |project| project.config.budget()),
            deadline: timing.deadline,
        };
        let mut sources = project.map(Project::sources).unwrap_or_default();
        for source in &mut self.session_sources {
            sources.push(source.as_mut());
        }
        for source in sources {
            let proposal = source.propose(&request);
            gathered.candidates.extend(proposal.candidates);
            gathered.subject.extend(proposal.subject);
        }
        Ok(gathered)
    }

    /// Packs what the context still lacks and claims it, in one transaction.
    fn claim(
        &mut self,
        mut proposal: Proposal,
        project: Option<&Project>,
        occurrence: &Occurrence,
        recorded: &Recorded,
    ) -> Result<Option<Delivery>> {
        if project.is_none() && proposal.candidates.is_empty() {
            return Ok(None);
        }
        let (context, now) = (recorded.context.id, occurrence.now);
        let id = text::random_id(ID_DIGITS);
        let opening = render::opening(
            &id,
            project.and_then(|project| {
                let root = project.paths.project.as_path();
                (root != occurrence.cwd()).then_some(root)
            }),
        );
        let budget = project.map_or(0, |project| project.config.budget());
        let room = budget.saturating_sub(units(&opening) + units(render::CLOSING));
        // Two hooks of one prompt that work from different catalogs may each have something to add.
        let generation = project.map_or(0, |project| project.docs.catalog.generation());
        let key = (occurrence.key() ^ generation).cast_signed();
        let lifetime = match self.route {
            Route::Hook => HOOK_CLAIM_MS,
            Route::Tmux => TMUX_CLAIM_MS,
        };

        let packed = self.store.write(|tx| {
            // With our hook both installed and passed at launch, one prompt runs it twice. The
            // second must not spend a second budget.
            if tx.has_answered(context, key, now - SAME_PROMPT_MS)? {
                return Ok(None);
            }
            if let Some(project) = project {
                tx.set_catalog_tokens(&recorded.session, project.total_tokens)?;
            }
            if !proposal.subject.is_empty() {
                tx.set_terms(context, &proposal.subject)?;
            }
            // A parallel hook may have claimed something since the sources looked.
            let held = occurrence.held(tx, recorded, &self.window)?;
            for candidate in &mut proposal.candidates {
                candidate.remove_held(&held);
            }
            let packed = pack::pack(&proposal.candidates, room);
            if packed.text.is_empty() {
                return Ok(None);
            }
            tx.claim(&Claim {
                id: &id,
                session: &recorded.session,
                conversation: context,
                repository: project.map(|project| project.repository.as_str()),
                occasion: Occasion::Prompt,
                turn_id: &occurrence.event.turn,
                prompt: key,
                via: self.route.name(),
                at: now,
                expires_at: now + lifetime,
                items: &packed.items,
            })?;
            Ok(Some(packed))
        })?;

        let wants_receipt = project.is_none_or(|project| project.config.injection.receipt);
        Ok(packed.map(|packed| Delivery {
            id,
            text: render::frame(&opening, &packed.text),
            receipt: wants_receipt.then(|| render::receipt(&packed.items)),
            items: packed.items,
            context,
            claimed_at: now,
        }))
    }

    /// Makes a delivery history, once its text has been handed over.
    pub fn confirm(&mut self, delivery: &Delivery) -> Result<()> {
        if self.agent.forgets_silently() {
            self.window.note(delivery);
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

/// The project, if the trigger may get anything from it. One that cannot be loaded is logged, and
/// the session's own sources still have their turn.
fn project_for<'a>(
    trigger: &Trigger,
    projects: &'a mut dyn Projects,
    timing: Timing,
) -> Option<&'a mut Project> {
    if *trigger == Trigger::SkippedPrompt {
        return None;
    }
    let project = projects.current(timing.deadline);
    project.inspect_err(|error| log::error!("{error:#}")).ok()?
}
