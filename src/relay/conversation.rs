//! The events that hooks would send, worked out from Codex's screen and its rollout files.

use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::display::Shown;
use crate::agent::codex_rollout::Rollout;
use crate::agent::codex_screen::{self, Draft};
use crate::agent::{ContextId, Event, EventKind, StartReason};
use crate::engine::{Delivery, TIME_PER_EVENT};

use super::sink::EventSink;
use crate::text;

/// A prompt that has left no trace after this long was not submitted.
const PROMPT_PATIENCE: Duration = Duration::from_secs(4);

/// Codex opens a rollout only as it starts, or after an Enter. This is how long after.
const OPENING: Duration = Duration::from_secs(20);

/// 0.98 records no end for a turn that fails or says nothing, so a screen this still has the last word.
const STILL: Duration = Duration::from_secs(30);

/// The rollout can show a new turn while the screen still ends in the error of the last.
const STILL_IF_CUT_SHORT: Duration = Duration::from_secs(1);

/// How the id starts that we give a conversation until Codex's own is known. Codex cannot resume by it.
pub const PROVISIONAL: &str = "unsaved-";

pub struct Conversation {
    sink: Box<dyn EventSink>,
    /// Codex's id for it or, until its rollout is there, one of ours.
    id: String,
    rollouts: Vec<Rollout>,
    /// An index into `rollouts`.
    current: Option<usize>,
    /// The last event that set the status.
    status: Option<EventKind>,
    /// When a prompt was submitted that the rollout has yet to show.
    prompted: Option<Instant>,
    entered: Option<Instant>,
    /// Set from a command until the next prompt: whether the command was `/new` or its like.
    command: Option<bool>,
    was_fresh: bool,
    /// The screen's serial number, and since when it has had it.
    drawn: (u64, Instant),
    /// Whether the last look found the turn over. It takes two, as a queued prompt starts the next.
    ending: bool,
    /// What was pasted, and whether its prompt was then submitted.
    deliveries: Vec<(Delivery, bool)>,
}

impl Conversation {
    pub fn new(sink: Box<dyn EventSink>, resumed: Option<String>) -> Self {
        Self {
            sink,
            id: resumed.unwrap_or_else(provisional_id),
            rollouts: Vec::new(),
            current: None,
            status: None,
            prompted: None,
            entered: None,
            command: None,
            was_fresh: false,
            drawn: (0, Instant::now()),
            ending: false,
            deliveries: Vec::new(),
        }
    }

    pub fn entered(&mut self) {
        self.entered = Some(Instant::now());
    }

    pub fn commanded(&mut self, command: &str) {
        self.command = Some(codex_screen::starts_afresh(command));
    }

    pub fn turn_runs(&self) -> bool {
        self.prompted.is_some() || self.rollout().is_some_and(|rollout| rollout.turn_runs)
    }

    pub fn is_at_rest(&self) -> bool {
        self.status != Some(EventKind::Working)
    }

    pub fn may_open_rollout(&self) -> bool {
        self.current.is_none() || self.entered.is_some_and(|at| at.elapsed() < OPENING)
    }

    /// Records a prompt; [`await_offer`] gives the answer. `is_bare` if it is known to hold no earlier delivery.
    pub fn prompt(&mut self, prompt: &str, is_bare: bool) -> Receiver<Delivery> {
        self.read_on();
        if is_bare {
            // With no turn running, none is in Codex's queue either. Those that the rollout shows are confirmed first.
            let all_have_arrived = self.current.is_some() && !self.turn_runs();
            let over: Vec<_> = self
                .deliveries
                .extract_if(.., |(_, sent)| all_have_arrived || !*sent)
                .collect();
            over.into_iter().for_each(|(offer, _)| self.release(offer));
        }
        if !self.turn_runs() {
            self.prompted = Some(Instant::now());
        }
        (self.status, self.command, self.ending) = (Some(EventKind::Working), None, false);
        // With a turn of its own, a prompt that repeats the last one at once is not taken for the same.
        let event = Event {
            turn: text::random_id(12),
            ..self.event(EventKind::Prompt(prompt.to_owned()))
        };
        self.sink.ask(event)
    }

    /// A prompt that was recorded some time ago is submitted now.
    pub fn expect_prompt(&mut self) {
        self.prompted = Some(Instant::now());
    }

    pub fn await_delivery(&mut self, offer: Delivery, submitted: bool) {
        self.prompted = self.prompted.map(|_| Instant::now());
        self.deliveries.push((offer, submitted));
    }

    /// Drops a claim, unless the rollout has confirmed it.
    pub fn release(&self, offer: Delivery) {
        self.sink.release(offer);
    }

    /// Takes up the rollouts that Codex has open. One that is new is the one that the user is in.
    pub fn find(&mut self, open: Vec<std::path::PathBuf>) {
        let new = open
            .into_iter()
            .filter(|file| self.rollouts.iter().all(|known| known.file != *file));
        for mut rollout in new.filter_map(Rollout::open).collect::<Vec<_>>() {
            if self.prompted.is_none() {
                rollout.skip_history();
            }
            self.rollouts.push(rollout);
            self.adopt(self.rollouts.len() - 1);
        }
    }

    pub fn look(&mut self, shown: &Shown) {
        self.read_on();
        let view = &shown.view;
        if self.drawn.0 != shown.serial {
            self.drawn = (shown.serial, Instant::now());
        }
        // A popup can cover the history, and so make the screen look fresh.
        if view.draft.as_ref().is_some_and(Draft::is_empty) {
            if view.fresh && self.command.is_some_and(|afresh| afresh || !self.was_fresh) {
                // Its rollout is not written until its first prompt.
                (self.id, self.current, self.command, self.status) =
                    (provisional_id(), None, None, None);
            }
            self.was_fresh = view.fresh;
        }

        if view.starting || view.draft.is_none() && self.current.is_none() {
            // Codex keeps a prompt until it has opened the conversation.
            self.prompted = self.prompted.map(|_| Instant::now());
        }
        self.prompted = self.prompted.filter(|at| at.elapsed() < PROMPT_PATIENCE);
        let still = if view.cut_short {
            STILL_IF_CUT_SHORT
        } else {
            STILL
        };
        let has_stopped = view.draft.is_some() && !view.busy && self.drawn.1.elapsed() > still;
        if let Some(current) = self.current.filter(|_| has_stopped) {
            self.rollouts[current].doubt_turn();
        }
        // Codex is busy as it starts its MCP servers, too.
        let runs = view.busy && self.entered.is_some() || self.turn_runs();
        let was_ending = std::mem::replace(&mut self.ending, !runs);
        let status = match &self.status {
            // A dialog at start-up needs the user too, and one that they opened does not.
            _ if view.dialog && (runs || self.entered.is_none()) => EventKind::Waiting,
            None if view.draft.is_none() || view.starting => return,
            None => EventKind::Started(StartReason::Opened),
            Some(EventKind::Waiting) if view.draft.is_none() => return,
            Some(_) if runs => EventKind::Working,
            Some(EventKind::Working | EventKind::Waiting) if was_ending => EventKind::Finished,
            Some(_) => return,
        };
        if self.status.replace(status.clone()).as_ref() != Some(&status) {
            self.send(status);
        }
    }

    /// Catches up with the rollouts, and has the engine do the same.
    pub fn read_on(&mut self) {
        for at in 0..self.rollouts.len() {
            let news = self.rollouts[at].read_on();
            if news.prompted {
                self.prompted = None;
            }
            // 0.177 keeps an earlier conversation's file open, so a return to it shows only at its next prompt.
            if news.prompted && self.current != Some(at) {
                self.adopt(at);
            } else if news.grew && self.current == Some(at) {
                self.send(EventKind::TranscriptGrew);
            }
        }
    }

    fn adopt(&mut self, at: usize) {
        let earlier = std::mem::replace(&mut self.id, self.rollouts[at].id.clone());
        let had_no_rollout = self.current.replace(at).is_none();
        self.command = None;
        if had_no_rollout {
            self.send(EventKind::Renamed { from: earlier });
        } else {
            self.send(EventKind::TranscriptGrew);
        }
    }

    fn rollout(&self) -> Option<&Rollout> {
        self.rollouts.get(self.current?)
    }

    fn event(&self, kind: EventKind) -> Event {
        let transcript = self.rollout().map(|rollout| rollout.file.clone());
        Event {
            context: ContextId::main(&self.id),
            turn: String::new(),
            transcript,
            cwd: None,
            kind,
        }
    }

    fn send(&self, kind: EventKind) {
        self.sink.report(self.event(kind));
    }
}

/// The engine's offer, unless it has none or takes too long.
pub fn await_offer(asked: Receiver<Delivery>) -> Option<Delivery> {
    let answer = asked.recv_timeout(TIME_PER_EVENT + Duration::from_millis(200));
    if matches!(answer, Err(mpsc::RecvTimeoutError::Timeout)) {
        log::error!("a prompt went without docs: none were chosen in time");
    }
    answer.ok()
}

fn provisional_id() -> String {
    format!("{PROVISIONAL}{}", text::random_id(12))
}
