//! From an event to a delivery, step by step.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::claim::Delivery;
use super::ledger::{self, TranscriptNews};
use super::owner::Owner;
use super::{holds, signs, subagents, tool_calls};
use crate::agent::{Agent, Event, EventKind, Route, ToolCalls};
use crate::logfile::log_error;
use crate::place::{Place, identity};
use crate::project::Project;
use crate::sources::{
    self, DiagnosticSource, Held, Outlook, Proposal, Rehearsal, Request, Selection, Trigger,
    appends,
};
use crate::store::{self, Status, Steering, Store};

/// How long the work on one event may take. The rest of a hook's 3 s is for starting the process
/// and for printing the reply.
pub const TIME_PER_EVENT: Duration = Duration::from_millis(2300);
/// How long the work on an event waits for another process's lock on the DB.
pub const LOCK_TIMEOUT: Duration = Duration::from_millis(1500);

/// When an event came, and by when it must be answered.
#[derive(Clone, Copy)]
pub struct Timing {
    /// The wall clock, in the DB's unit. It is passed in so that tests can set it.
    pub now: i64,
    pub deadline: Instant,
}

impl Timing {
    pub fn until(deadline: Instant) -> Self {
        Self {
            now: store::now(),
            deadline,
        }
    }

    /// For an event that has just arrived.
    pub fn starting_now() -> Self {
        Self::until(Instant::now() + TIME_PER_EVENT)
    }

    /// The moment at which half of the time that is left now will have passed.
    pub fn halfway(&self) -> Instant {
        self.deadline - self.deadline.saturating_duration_since(Instant::now()) / 2
    }
}

/// Where the engine gets its projects from. A supervisor keeps one warm, and a lone hook makes one
/// for a single event.
pub trait Projects {
    /// Is told of every event and its place, before anything is recorded. Returns false if the
    /// event is to be ignored altogether, because ctxsup is switched off there.
    fn prepare(&mut self, place: &Place, event: &Event) -> Result<bool>;

    /// The project that is to answer, as up to date as the request needs it. It is `None` while
    /// ctxsup is switched off there.
    fn project(&mut self, request: &Request) -> Result<Option<&Project>>;
}

/// A project that serves every event, as for `ctxsup select`.
impl Projects for Project {
    fn prepare(&mut self, _place: &Place, _event: &Event) -> Result<bool> {
        Ok(self.config.enabled)
    }

    fn project(&mut self, _request: &Request) -> Result<Option<&Project>> {
        Ok(Some(self))
    }
}

pub struct Engine {
    /// Where the session works or, before its first event, where this process runs.
    place: Place,
    pub(super) agent: Agent,
    pub(super) owner: Owner,
    pub(super) route: Route,
    pub store: Store,
    /// Appended instructions that the CLI could not be given at launch.
    pub deferred_append: Option<String>,
    pub diagnostics: Option<DiagnosticSource>,
    /// Whether the user has rewound the conversation since their last prompt, in a CLI whose
    /// transcript does not show that until after the next.
    pub was_rewound: bool,
}

/// What came of an event.
#[derive(Default)]
pub struct Outcome {
    /// The session's new status, if the event implies one.
    pub status: Option<Status>,
    pub delivery: Option<Delivery>,
    /// The docs that the sources picked, whether or not they fit.
    pub selection: Selection,
}

impl Engine {
    pub fn new(place: &Place, agent: Agent, store: Store, owner: Owner, route: Route) -> Self {
        Self {
            place: place.clone(),
            agent,
            owner,
            route,
            store,
            deferred_append: None,
            diagnostics: None,
            was_rewound: false,
        }
    }

    /// Records an event and, if it is an occasion to send context, claims what is to be sent.
    pub fn handle(
        &mut self,
        event: &Event,
        projects: &mut dyn Projects,
        timing: Timing,
        rehearsal: Option<&Rehearsal>,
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
        let mut news = TranscriptNews::read(&mut self.store, self.agent, event, timing)?;
        if matches!(event.kind, EventKind::Prompt(_)) {
            news.is_behind_a_rewind = std::mem::take(&mut self.was_rewound);
        }
        let (context, status) = self.record(event, &place, &news, timing.now)?;
        let Some(trigger) = Trigger::of(event) else {
            return Ok(Outcome {
                status,
                ..Outcome::default()
            });
        };

        let task =
            subagents::task_at_first_call(self.agent, event, &context, &mut self.store, timing.now);
        let trigger = task.as_deref().map_or(trigger, Trigger::Task);
        let reported_cwd = event.cwd.as_ref().and_then(|cwd| cwd.canonicalize().ok());
        let mut request = Request {
            event,
            trigger,
            agent: self.agent,
            cwd: reported_cwd.unwrap_or_else(|| place.cwd.clone()),
            place,
            context,
            files: Vec::new(),
            briefed: Vec::new(),
            outlook: Outlook::default(),
            held: Held::default(),
            steering: Steering::default(),
            now: timing.now,
            open_by: trigger.open_by(timing.deadline),
            deadline: timing.deadline,
            rehearsal,
        };
        // The event is recorded by now, so a fault from here on costs only the delivery.
        let outcome = log_error(self.answer(&mut request, projects, &news)).unwrap_or_default();
        Ok(Outcome { status, ..outcome })
    }

    /// Prompts, tool calls and subagents all take this path.
    fn answer(
        &mut self,
        request: &mut Request,
        projects: &mut dyn Projects,
        news: &TranscriptNews,
    ) -> Result<Outcome> {
        let project = match request.trigger {
            Trigger::SkippedPrompt => Ok(None),
            _ => projects.project(request),
        };
        let is_unwanted = request.event.is_within_turn()
            && project.as_ref().is_ok_and(|&it| !is_wanted(request, it));
        // If the project fails, the session's own sources still have their turn.
        let project = log_error(project).flatten();
        request.files = tool_calls::files(request);
        // A step counts as run even in a turn that is to be sent nothing.
        if let Some(project) = project.filter(|_| request.trigger != Trigger::Hold) {
            request.outlook = log_error(signs::read(request, project, self.route, &mut self.store))
                .unwrap_or_default();
        }
        if is_unwanted {
            return Ok(Outcome::default());
        }
        subagents::take_at_start(request, &mut self.store)?;
        if let Some(project) = project {
            log_error(tool_calls::record_opened_docs(
                request,
                project,
                &mut self.store,
            ));
        }
        (request.held, request.steering) = self.store.read(|tx| {
            Ok((
                ledger::held(tx, request, news)?,
                tx.steering_within(
                    &request.context.session,
                    identity::name(&request.place).as_deref(),
                )?,
            ))
        })?;

        if let EventKind::Calling(call) = &request.event.kind {
            let delivery = project
                .map(|project| self.hold(call, request, project, news))
                .transpose()?;
            return Ok(Outcome {
                delivery: delivery.flatten(),
                ..Outcome::default()
            });
        }
        let remembered = project
            .map(|it| sources::remember::save_typed(request, it))
            .unwrap_or_default();
        let proposal =
            project.and_then(|it| log_error(sources::propose(request, it, &mut self.store)));
        let project = project.filter(|_| proposal.is_some());
        let mut proposal = proposal.unwrap_or_default();
        if matches!(&request.event.kind, EventKind::Briefing(briefing) if briefing.is_ahead) {
            subagents::keep_for_start(request, &proposal, &mut self.store)?;
            return Ok(Outcome::default());
        }
        self.add_session_sources(request, news, &mut proposal)?;
        proposal.candidates.extend(remembered);
        let delivery = self.claim(request, project, &mut proposal, news);

        let has_room = project.is_some_and(|it| request.room_in_result() >= it.config.budget());
        log_error(tool_calls::settle_owed_files(
            request,
            has_room && delivery.is_ok(),
            &mut self.store,
        ));
        Ok(Outcome {
            status: None,
            delivery: delivery?,
            selection: proposal.selection,
        })
    }

    /// The delivery that holds a call, if it is to be held.
    fn hold(
        &mut self,
        call: &ToolCalls,
        request: &mut Request,
        project: &Project,
        news: &TranscriptNews,
    ) -> Result<Option<Delivery>> {
        let Some(intent) = holds::consider(call, request, project, &mut self.store)? else {
            return Ok(None);
        };
        (request.files, request.outlook) = (intent.new_files, intent.outlook);
        let mut proposal = sources::propose(request, project, &mut self.store)?;
        let delivery = self.claim(request, Some(project), &mut proposal, news)?;
        match &delivery {
            Some(delivery) => holds::open(call, &intent.gates, delivery, request, &mut self.store)?,
            None => holds::let_through(call, &[], request, project.rules(None)?, &mut self.store)?,
        }
        Ok(delivery)
    }

    /// The sources that belong to the session and not to its project.
    fn add_session_sources(
        &mut self,
        request: &Request,
        news: &TranscriptNews,
        proposal: &mut Proposal,
    ) -> Result<()> {
        let candidates = &mut proposal.candidates;
        candidates.extend(
            self.deferred_append
                .iter()
                .flat_map(|text| appends::candidates(text)),
        );
        candidates.extend(
            self.diagnostics
                .as_mut()
                .and_then(|source| source.propose(request)),
        );
        if request.event.context.subagent.is_some() {
            candidates.extend(self.store.read(|tx| appends::for_subagent(request, tx))?);
        } else if news.has_lost_instructions() {
            candidates.extend(self.store.read(|tx| appends::after_rewind(request, tx))?);
        }
        Ok(())
    }
}

/// Whether the user lets a tool call or a subagent have anything.
fn is_wanted(request: &Request, project: Option<&Project>) -> bool {
    let Some(settings) = project.map(|project| &project.config.injection) else {
        return false;
    };
    !request.context.is_skipping
        && (settings.tools || request.event.calls().is_none())
        && (settings.subagents || request.event.context.subagent.is_none())
}
