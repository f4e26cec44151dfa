//! The events that hooks would send, worked out from Codex's screen and its rollout files.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::display::Drawn;
use super::shared::EventSink;
use crate::agent::codex::rollout::Rollout;
use crate::agent::codex::screen::{self as codex_screen, Draft, View};
use crate::agent::turn::Progress;
use crate::agent::{Agent, ContextId, Event, EventKind, StartReason};
use crate::engine::{Delivery, TIME_PER_EVENT};
use crate::text;

/// A prompt that has left no trace after this long was not submitted.
const PROMPT_TRACE_TIMEOUT: Duration = Duration::from_secs(4);

/// Codex opens a rollout file only as it starts, or within this time after an Enter.
const ROLLOUT_OPEN_TIMEOUT: Duration = Duration::from_secs(20);

/// Codex 0.98 records no end for a turn that fails or says nothing. Such a turn is taken to be
/// over once the screen has not changed for this long.
const STILL_SCREEN_TIMEOUT: Duration = Duration::from_secs(30);

/// The same, when the screen ends in an error. It is not zero, because the rollout can show a new
/// turn while the screen still shows the error of the last one.
const STILL_SCREEN_TIMEOUT_AFTER_ERROR: Duration = Duration::from_secs(1);

/// A conversation gets an id of ours with this prefix until Codex's own is known. Codex cannot
/// resume a conversation by such an id.
pub const PROVISIONAL: &str = "unsaved-";

pub struct Tracker {
    sink: Box<dyn EventSink>,
    /// Codex's id for it or, until its rollout is there, one of ours.
    id: String,
    rollouts: Vec<Rollout>,
    /// The other rollouts that Codex has had open during this turn, which are its subagents'.
    subagents: BTreeSet<PathBuf>,
    /// An index into `rollouts`.
    current: Option<usize>,
    /// The last event that set the status.
    status: Option<EventKind>,
    /// When a prompt was submitted that the rollout has yet to show.
    prompted_at: Option<Instant>,
    /// When the user last pressed Enter or Tab.
    entered_at: Option<Instant>,
    /// Is set from a slash command until the next prompt, and says whether that command starts a
    /// new conversation, as `/new` does.
    command_starts_afresh: Option<bool>,
    /// Whether the last empty input box stood under a banner with no prompt after it.
    was_fresh: bool,
    /// The serial number of the screen's last frame, and when it was first seen.
    frame: u64,
    frame_since: Instant,
    /// Whether the last look found no turn running. It takes two such looks to end a turn, because
    /// a queued prompt starts the next turn after a short gap.
    looked_finished: bool,
    /// What was pasted, and whether its prompt was then submitted.
    deliveries: Vec<(Delivery, bool)>,
}

impl Tracker {
    pub fn new(sink: Box<dyn EventSink>, resumed: Option<String>) -> Self {
        Self {
            sink,
            id: resumed.unwrap_or_else(provisional_id),
            rollouts: Vec::new(),
            subagents: BTreeSet::new(),
            current: None,
            status: None,
            prompted_at: None,
            entered_at: None,
            command_starts_afresh: None,
            was_fresh: false,
            frame: 0,
            frame_since: Instant::now(),
            looked_finished: false,
            deliveries: Vec::new(),
        }
    }

    pub fn entered(&mut self) {
        self.entered_at = Some(Instant::now());
    }

    pub fn commanded(&mut self, command: &str) {
        self.command_starts_afresh = Some(codex_screen::starts_afresh(command));
    }

    pub fn turn_runs(&self) -> bool {
        self.prompted_at.is_some() || self.rollout().is_some_and(|rollout| rollout.turn_runs)
    }

    pub fn is_at_rest(&self) -> bool {
        self.status != Some(EventKind::Working)
    }

    pub fn may_open_rollout(&self) -> bool {
        // Before a turn is called over, its subagents must be found.
        let is_ending = self.looked_finished && self.status == Some(EventKind::Working);
        is_ending
            || self.current.is_none()
            || self
                .entered_at
                .is_some_and(|at| at.elapsed() < ROLLOUT_OPEN_TIMEOUT)
    }

    /// Reports a prompt, whose answer [`await_answer`] then gives. `is_bare` says that the prompt
    /// is known to hold no earlier delivery, as one recalled from history may.
    pub fn prompt(&mut self, prompt: &str, is_bare: bool) -> Receiver<Delivery> {
        self.read_on();
        if is_bare {
            // With no turn running, no prompt waits in Codex's queue either. So whatever the
            // rollout has not confirmed by now never reached the model.
            let all_have_arrived = self.current.is_some() && !self.turn_runs();
            let over: Vec<_> = self
                .deliveries
                .extract_if(.., |(_, sent)| all_have_arrived || !*sent)
                .collect();
            for (delivery, _) in over {
                self.release(delivery);
            }
        }
        if !self.turn_runs() {
            self.prompted_at = Some(Instant::now());
        }
        self.status = Some(EventKind::Working);
        self.command_starts_afresh = None;
        self.looked_finished = false;
        // Each prompt gets a new turn id, or the engine would take a prompt that is repeated at
        // once for a second hook of the same prompt.
        let event = Event {
            turn: text::random_id(12),
            ..self.event(EventKind::Prompt(prompt.to_owned()))
        };
        self.sink.ask(event)
    }

    /// A prompt that was recorded some time ago is submitted now.
    pub fn expect_prompt(&mut self) {
        self.prompted_at = Some(Instant::now());
    }

    pub fn await_delivery(&mut self, delivery: Delivery, submitted: bool) {
        self.prompted_at = self.prompted_at.map(|_| Instant::now());
        self.deliveries.push((delivery, submitted));
    }

    /// Drops a claim, unless the rollout has confirmed it.
    pub fn release(&self, delivery: Delivery) {
        self.sink.release(delivery);
    }

    /// Starts to follow the rollouts that Codex has open. The user is in the one that opened last.
    pub fn find(&mut self, open: Vec<PathBuf>) {
        for file in open {
            if self.rollouts.iter().any(|known| known.file == file) {
                continue;
            }
            let Some(mut rollout) = Rollout::open(file.clone()) else {
                self.subagents.insert(file);
                continue;
            };
            // It may have been found before its first row was written.
            self.subagents.remove(&file);
            if self.prompted_at.is_none() {
                rollout.skip_history();
            }
            self.rollouts.push(rollout);
            self.adopt(self.rollouts.len() - 1);
        }
    }

    pub fn look(&mut self, shown: &Drawn) {
        self.read_on();
        let view = &shown.view;
        if self.frame != shown.serial {
            self.frame = shown.serial;
            self.frame_since = Instant::now();
        }
        self.notice_new_conversation(view);
        self.expire_silent_turn(view);
        if let Some(status) = self.next_status(view)
            && self.status.as_ref() != Some(&status)
        {
            self.status = Some(status.clone());
            self.send(status);
        }
    }

    /// After `/new`, Codex writes no rollout until the first prompt, so only the screen shows that
    /// the conversation has changed.
    fn notice_new_conversation(&mut self, view: &View) {
        // A popup can cover the history and make the screen look fresh. An empty box has no popup.
        if !view.draft.as_ref().is_some_and(Draft::is_empty) {
            return;
        }
        if let Some(starts_afresh) = self.command_starts_afresh
            && view.fresh
            && (starts_afresh || !self.was_fresh)
        {
            self.id = provisional_id();
            self.current = None;
            self.command_starts_afresh = None;
            self.status = None;
        }
        self.was_fresh = view.fresh;
    }

    /// Stops waiting for a prompt that never showed up, or for the end of a turn that has gone
    /// quiet.
    fn expire_silent_turn(&mut self, view: &View) {
        let is_opening = view.starting || (view.draft.is_none() && self.current.is_none());
        if is_opening && self.prompted_at.is_some() {
            // Codex keeps a prompt until it has opened the conversation.
            self.prompted_at = Some(Instant::now());
        }
        self.prompted_at
            .take_if(|at| at.elapsed() >= PROMPT_TRACE_TIMEOUT);

        let timeout = if view.cut_short {
            STILL_SCREEN_TIMEOUT_AFTER_ERROR
        } else {
            STILL_SCREEN_TIMEOUT
        };
        let has_stopped =
            view.draft.is_some() && !view.busy && self.frame_since.elapsed() > timeout;
        if has_stopped && let Some(current) = self.current {
            self.rollouts[current].doubt_turn();
        }
    }

    /// The event that states the status now, or `None` if the last one still stands.
    fn next_status(&mut self, view: &View) -> Option<EventKind> {
        // Before the first Enter, Codex is only busy starting its MCP servers.
        let turn_runs =
            (view.busy && self.entered_at.is_some()) || self.turn_runs() || self.subagent_runs();
        let looked_finished = std::mem::replace(&mut self.looked_finished, !turn_runs);
        // A dialog at start-up or during a turn needs the user. One that they opened does not.
        if view.dialog && (turn_runs || self.entered_at.is_none()) {
            return Some(EventKind::Waiting);
        }
        match self.status {
            None if view.draft.is_none() || view.starting => None,
            None => Some(EventKind::Started(StartReason::Opened)),
            Some(EventKind::Waiting) if view.draft.is_none() => None,
            Some(_) if turn_runs => Some(EventKind::Working),
            Some(EventKind::Working | EventKind::Waiting) if looked_finished => {
                self.subagents.clear();
                Some(EventKind::Finished)
            }
            Some(_) => None,
        }
    }

    /// A version that records no end for the main agent's turn records none for a subagent's
    /// either.
    fn subagent_runs(&self) -> bool {
        let progress = |file: &PathBuf| Agent::Codex.spec().turn.progress(file);
        let is_running = |file| progress(file) == Progress::Running;
        self.subagents.iter().any(is_running)
            && self
                .rollout()
                .is_some_and(|main| progress(&main.file) == Progress::Over)
    }

    /// Catches up with the rollouts, and has the engine do the same.
    pub fn read_on(&mut self) {
        for at in 0..self.rollouts.len() {
            let news = self.rollouts[at].read_on();
            if news.prompted {
                self.prompted_at = None;
            }
            // Codex 0.177 keeps an earlier conversation's file open, so a return to that
            // conversation shows only at its next prompt.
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
        self.command_starts_afresh = None;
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

/// The engine's delivery, unless it has none or takes too long.
pub fn await_answer(asked: Receiver<Delivery>) -> Option<Delivery> {
    let answer = asked.recv_timeout(TIME_PER_EVENT + Duration::from_millis(200));
    if matches!(answer, Err(mpsc::RecvTimeoutError::Timeout)) {
        log::error!("a prompt went without docs: none were chosen in time");
    }
    answer.ok()
}

fn provisional_id() -> String {
    format!("{PROVISIONAL}{}", text::random_id(12))
}
