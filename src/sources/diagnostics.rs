//! The errors that the user's language servers find, as a source.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::candidate::{Candidate, Form, Group, Stage};
use super::request::{Request, Trigger};
use crate::agent::Agent;
use crate::config::Config;
use crate::git::Checkout;
use crate::lsp::{Checker, Cue, Finding, Inquiry, ServerSettings};
use crate::place::Place;
use crate::store::{Item, ItemKind};
use crate::text;

const GROUP: Group = Group {
    position: 50,
    heading: "\n\nErrors that the language server reports:",
};
/// How many errors are listed: the first number for which the budget has room.
const LIST_LENGTHS: [usize; 4] = [10, 5, 2, 1];
/// The most time that hooks spend waiting for servers within [`WAIT_WINDOW`]. They share it,
/// because the hooks of parallel calls are answered one after the other.
const MAX_WAIT: Duration = Duration::from_millis(170);
const WAIT_WINDOW: Duration = Duration::from_secs(1);
const MAX_PATH_CHARS: usize = 400;

pub struct DiagnosticSource {
    agent: Agent,
    checker: Checker,
    /// Tells this supervisor's errors from those of an earlier one in a resumed conversation.
    hash: u64,
    /// The repository in which the session had its first trigger.
    repository: Option<String>,
    /// Whether servers may run in each project. This is found out anew in each turn.
    is_allowed: HashMap<PathBuf, bool>,
    /// One for each context.
    backlogs: HashMap<i64, Backlog>,
    window_began_at: Instant,
    waited: Duration,
}

/// The numbers of errors that were too many for one list. Those that were only counted follow once
/// the listed ones are fixed. Otherwise a file with hundreds would add ten to every tool call.
#[derive(Default)]
struct Backlog {
    listed: HashSet<u64>,
    counted: HashSet<u64>,
}

impl DiagnosticSource {
    /// `None` if the user has named no server.
    pub fn new(place: &Place, agent: Agent, session: &str) -> Option<Self> {
        let mut servers = Vec::new();
        // The engine reports a config that cannot be read.
        for (name, table) in &Config::load(place).ok()?.lsp {
            match ServerSettings::new(name, table) {
                Ok(settings) => servers.push(settings),
                Err(error) => log::error!("{}: {error:#}", place.env.user_config().display()),
            }
        }
        if servers.is_empty() {
            return None;
        }
        let checker = Checker::spawn(servers, agent).inspect_err(|error| log::error!("{error:#}"));
        Some(Self {
            agent,
            checker: checker.ok()?,
            hash: text::hash(format!("{session} {}", text::random_id(16))),
            repository: None,
            is_allowed: HashMap::new(),
            backlogs: HashMap::new(),
            window_began_at: Instant::now(),
            waited: Duration::ZERO,
        })
    }

    /// A server runs the project's code. The CLI has asked the user about the repository that it
    /// started in, but not about one that the agent has moved to since.
    fn allows_servers(&mut self, place: &Place) -> bool {
        if let Some(&is_allowed) = self.is_allowed.get(&place.root) {
            return is_allowed;
        }
        let repository = Checkout::repository_key(&place.root);
        let is_allowed = *self.repository.get_or_insert_with(|| repository.clone()) == repository
            && !self.agent.distrusts(place)
            && Config::load(place).is_ok_and(|config| config.enabled && config.integrations.lsp);
        self.is_allowed.insert(place.root.clone(), is_allowed);
        is_allowed
    }

    fn ask(&mut self, request: &Request, cue: Cue) -> Option<Vec<Finding>> {
        let began_at = Instant::now();
        if began_at - self.window_began_at > WAIT_WINDOW {
            self.window_began_at = began_at;
            self.waited = Duration::ZERO;
        }
        let time_left = request.deadline.saturating_duration_since(began_at);
        let timeout = MAX_WAIT.saturating_sub(self.waited).min(time_left);
        let question = Inquiry {
            context: request.context.id,
            place: request.place.clone(),
            cwd: request.cwd.clone(),
            cue,
        };
        let findings = self.checker.ask(question, timeout);
        self.waited += began_at.elapsed();
        findings
    }

    /// The forms for those of `findings` that the context has not been told of.
    fn forms(&mut self, findings: &[Finding], request: &Request) -> Vec<Form> {
        let (mut told, mut untold) = (Vec::new(), Vec::new());
        for finding in findings {
            let form = self.line(finding, &request.place);
            let item = &form.items[0];
            if request.held.has_whole(item.kind, &item.path, item.hash) {
                told.push(finding.error.number);
            } else {
                untold.push((finding.error.number, form));
            }
        }
        let backlog = self.backlogs.entry(request.context.id).or_default();
        // An empty answer may only mean that the server is still at work.
        if !findings.is_empty() && !told.iter().any(|number| backlog.listed.contains(number)) {
            *backlog = Backlog::default();
        }
        untold.retain(|(number, _)| !backlog.counted.contains(number));
        if untold.len() > LIST_LENGTHS[0] {
            let mut numbers = untold.iter().map(|(number, _)| *number);
            let listed = numbers.by_ref().take(LIST_LENGTHS[0]);
            backlog.listed.extend(listed);
            backlog.counted.extend(numbers);
        }

        let lines: Vec<Form> = untold.into_iter().map(|(_, form)| form).collect();
        if lines.is_empty() {
            return Vec::new();
        }
        LIST_LENGTHS.map(|length| list(&lines, length)).into()
    }

    fn line(&self, finding: &Finding, place: &Place) -> Form {
        let Finding {
            file,
            server,
            error,
        } = finding;
        let path = file.strip_prefix(&place.root).unwrap_or(file);
        let path = text::one_line(&path.to_string_lossy(), MAX_PATH_CHARS);
        // The ledger holds one version of each path, so each error needs a path of its own.
        let name = format!("{path} #{}", error.number);
        let reason = format!("{server}, line {}: {}", error.line, error.message);
        let item = Item {
            hash: self.hash,
            ..Item::new(ItemKind::Diagnostic, &name, &reason)
        };
        Form::new(&format!("\n{path}:{}: {}", error.line, error.message), item)
    }

    pub fn propose(&mut self, request: &Request) -> Option<Candidate> {
        let cue = match request.trigger {
            Trigger::Prompt(text) => Cue::Prompt(text.to_owned()),
            // It has no budget, but it does begin a turn.
            Trigger::SkippedPrompt => Cue::Prompt(String::new()),
            Trigger::Task(text) => Cue::Task(text.to_owned()),
            _ => Cue::Tools(request.files.clone()),
        };
        if matches!(cue, Cue::Prompt(_)) {
            self.is_allowed.clear();
        }
        if !self.allows_servers(&request.place) {
            return None;
        }
        let mut findings = self.ask(request, cue)?;
        // An error quotes its file.
        let limits = LazyCell::new(|| self.agent.limits(&request.place));
        findings.retain(|finding| limits.reason_against(&finding.file).is_none());
        let forms = self.forms(&findings, request);
        (!forms.is_empty()).then(|| Candidate::new(Stage::Lines, GROUP, forms))
    }
}

/// The first `length` of `lines`, and a count of the others.
fn list(lines: &[Form], length: usize) -> Form {
    let mut list = Form {
        text: String::new(),
        items: Vec::new(),
    };
    for line in lines.iter().take(length) {
        list.text += &line.text;
        list.items.extend_from_slice(&line.items);
    }
    if lines.len() > length {
        list.text += &format!("\nand {} more", lines.len() - length);
    }
    list
}
