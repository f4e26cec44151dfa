//! The thread that keeps the servers up to date, and knows which errors concern which context.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use lsp_server::Message;

use super::baseline::Baseline;
use super::fleet::{Finding, Fleet};
use super::mentions;
use super::settings::ServerSettings;
use crate::agent::Agent;
use crate::place::Place;

/// The thread stops waiting for servers this long before its answer is due.
const ANSWER_MARGIN: Duration = Duration::from_millis(50);
/// The most uncommitted files that a prompt to fix errors has checked.
const MAX_UNCOMMITTED_FILES: usize = 20;

pub enum Cue {
    /// The user submitted this text, and a turn begins.
    Prompt(String),
    /// A subagent is given this task.
    Task(String),
    /// Tool calls have touched these files, given from the project's root.
    Tools(Vec<String>),
}

pub struct Inquiry {
    /// The context that would get the errors.
    pub context: i64,
    pub place: Place,
    pub cwd: PathBuf,
    pub cue: Cue,
}

enum Input {
    Question {
        question: Box<Inquiry>,
        asked_at: SystemTime,
        deadline: Instant,
        answer: mpsc::Sender<Vec<Finding>>,
    },
    Message(u64, Result<Message>),
    Stop,
}

/// The handle of the thread. Dropping it ends the thread and its servers.
pub struct Checker {
    inputs: mpsc::Sender<Input>,
}

impl Checker {
    pub fn spawn(settings: Vec<ServerSettings>, agent: Agent) -> Result<Self> {
        let (inputs, queue) = mpsc::channel();
        let sender = inputs.clone();
        let inbox = Arc::new(move |run, message| drop(sender.send(Input::Message(run, message))));
        let worker = Worker {
            fleet: Fleet::new(settings, agent, inbox),
            baselines: Vec::new(),
            turn_began_at: SystemTime::now(),
            interests: HashMap::new(),
            waiting: None,
        };
        thread::Builder::new().spawn(move || worker.run(&queue))?;
        Ok(Self { inputs })
    }

    /// The errors that concern the context now, those in the files of this cue first. It is
    /// `None` if the thread is too busy to answer within `timeout`.
    pub fn ask(&self, question: Inquiry, timeout: Duration) -> Option<Vec<Finding>> {
        let (answer, answered) = mpsc::channel();
        let input = Input::Question {
            question: Box::new(question),
            asked_at: SystemTime::now(),
            deadline: Instant::now() + timeout.saturating_sub(ANSWER_MARGIN),
            answer,
        };
        self.inputs.send(input).ok()?;
        answered.recv_timeout(timeout).ok()
    }
}

impl Drop for Checker {
    fn drop(&mut self) {
        // This fails only if the thread has ended already.
        let _ = self.inputs.send(Input::Stop);
    }
}

/// The files whose errors one context is to hear of.
#[derive(Default)]
struct Interest {
    /// It hears of the errors that the agent caused in these. The latest comes last.
    touched: Vec<PathBuf>,
    /// It hears of every error in these, until its next prompt.
    asked_about: HashSet<PathBuf>,
}

/// A question that waits for servers to report on `files`.
struct Waiting {
    context: i64,
    files: Vec<PathBuf>,
    deadline: Instant,
    answer: mpsc::Sender<Vec<Finding>>,
}

struct Worker {
    fleet: Fleet,
    /// One for each project or worktree that this turn has worked in.
    baselines: Vec<Baseline>,
    turn_began_at: SystemTime,
    interests: HashMap<i64, Interest>,
    waiting: Option<Waiting>,
}

impl Worker {
    fn run(mut self, queue: &mpsc::Receiver<Input>) {
        loop {
            let answer_due = self.waiting.as_ref().map(|waiting| waiting.deadline);
            // With nothing due, the thread sleeps until there is input.
            let input = match answer_due.into_iter().chain(self.fleet.next_step()).min() {
                Some(due) => {
                    let time_left = due.saturating_duration_since(Instant::now());
                    queue.recv_timeout(time_left).ok()
                }
                None => Some(queue.recv().unwrap_or(Input::Stop)),
            };
            match input {
                Some(Input::Question {
                    question,
                    asked_at,
                    deadline,
                    answer,
                }) => {
                    self.waiting = Some(Waiting {
                        context: question.context,
                        files: self.take_question(&question, asked_at),
                        deadline,
                        answer,
                    });
                }
                Some(Input::Message(run, message)) => self.fleet.receive(run, message),
                Some(Input::Stop) => return,
                None => {}
            }
            self.fleet.advance();
            self.answer_if_ready();
        }
    }

    /// Brings the servers up to date, and returns the files that are worth waiting for.
    fn take_question(&mut self, question: &Inquiry, asked_at: SystemTime) -> Vec<PathBuf> {
        let is_prompt = matches!(question.cue, Cue::Prompt(_));
        if is_prompt {
            self.turn_began_at = asked_at;
            self.baselines.clear();
        }
        let changed = self.fleet.reread(!is_prompt);
        if self.fleet.report_disk() || is_prompt || !changed.is_empty() {
            self.fleet.recheck();
        }
        let mut interest = self.interests.remove(&question.context).unwrap_or_default();
        let mut awaited;
        match &question.cue {
            Cue::Prompt(text) | Cue::Task(text) => {
                awaited = self.open_asked_about(text, question);
                interest.asked_about = awaited.iter().cloned().collect();
            }
            Cue::Tools(place) => {
                awaited = self.open(place, &question.place);
                let is_touched = |file: &PathBuf| interest.touched.contains(file);
                awaited.extend(changed.into_iter().filter(is_touched));
            }
        }
        let open_files = self.fleet.open_files();
        interest.touched.retain(|file| open_files.contains(file));
        for file in &awaited {
            interest.touched.retain(|other| other != file);
            interest.touched.push(file.clone());
        }
        awaited.retain(|file| interest.asked_about.contains(file) || self.fleet.is_edited(file));
        self.interests.insert(question.context, interest);
        self.fleet.start_servers();
        awaited
    }

    /// Opens the files that a prompt names. If it names none and asks to fix errors, it is taken to
    /// be about the uncommitted files and those that are open.
    fn open_asked_about(&mut self, text: &str, question: &Inquiry) -> Vec<PathBuf> {
        let place = &question.place;
        let named = mentions::files(text, &question.cwd, place, &self.fleet.settings);
        if !named.is_empty() || !mentions::asks_to_fix_errors(text) {
            return self.open(&named, place);
        }
        let baseline = self.baseline_index(place);
        let mut uncommitted = self.baselines[baseline].uncommitted_files();
        uncommitted.truncate(MAX_UNCOMMITTED_FILES);
        self.open(&uncommitted, place);
        let mut files = self.fleet.open_files();
        files.retain(|file| file.starts_with(&place.root));
        files
    }

    /// Returns the files that a server has taken.
    fn open(&mut self, files: &[String], place: &Place) -> Vec<PathBuf> {
        // This comes first even without any path, so that a prompt has its baseline taken.
        let baseline = self.baseline_index(place);
        let mut opened = Vec::new();
        for path in files {
            if self.fleet.open(path, &mut self.baselines[baseline]) {
                opened.push(place.root.join(path));
            }
        }
        opened
    }

    fn baseline_index(&mut self, place: &Place) -> usize {
        let is_it = |baseline: &Baseline| baseline.place.root == place.root;
        self.baselines.iter().position(is_it).unwrap_or_else(|| {
            let baseline = Baseline::take(place, &self.fleet.settings, self.turn_began_at);
            self.baselines.push(baseline);
            self.baselines.len() - 1
        })
    }

    fn answer_if_ready(&mut self) {
        let fleet = &self.fleet;
        let Some(waiting) = self.waiting.take_if(|waiting| {
            let is_awaited = waiting.files.iter().any(|file| fleet.awaits_report(file));
            !is_awaited || waiting.deadline <= Instant::now()
        }) else {
            return;
        };
        let interest = self.interests.entry(waiting.context).or_default();
        let mut findings = Vec::new();
        for file in interest.touched.iter().rev() {
            let wants_all = interest.asked_about.contains(file);
            let in_file = fleet.findings(file).into_iter();
            findings.extend(in_file.filter(|finding| wants_all || finding.error.is_agents));
        }
        // If the hook has stopped waiting, its context gets these with its next question.
        let _ = waiting.answer.send(findings);
    }
}
