//! A session's one-off instructions: loading them, and merging them with the agent's standing ones.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{liveness, prompt_flags};
use crate::agent::Agent;
use crate::append::{self, Conflict, Merged, Quote, Source};
use crate::config::{Config, ConflictCheck};
use crate::env::Env;
use crate::llm::{Model, conflicts};
use crate::notice::Notice;
use crate::place::Place;
use crate::rules::written;
use crate::text;

/// More warnings than this would scroll the first ones off the screen.
const MAX_SHOWN_CONFLICTS: usize = 8;

/// More entries than this would push everything else out of the log.
const MAX_LOGGED_CONFLICTS: usize = 100;

/// The instructions that the user asked for, before any file is read.
pub struct PromptOptions<'a> {
    /// The appends of an earlier session; see [`of_session`].
    pub restored: Vec<Source>,
    pub templates: &'a [String],
    /// Each is `TEXT`, `FILE` or `@FILE`.
    pub appends: &'a [String],
    pub system_prompt: Option<&'a String>,
}

/// A session's one-off instructions, with every file read.
pub struct Loaded {
    /// In the order in which the agent gets them.
    pub appends: Vec<Source>,
    /// The replacement for the agent's own system prompt.
    pub system_prompt: Option<Source>,
    pub notices: Vec<Notice>,
}

/// The appends, compared with the instructions that the agent has anyway.
pub struct Comparison {
    /// The replaced system prompt, if there is one, and then the agent's instruction files.
    pub base: Vec<Source>,
    pub merged: Merged,
    pub conflicts: Vec<Conflict>,
    /// Whether the appends were too long to be compared in full.
    cut_short: bool,
}

/// The origin of the append that tells a fork of its move into a worktree.
pub(super) const MOVE_NOTICE: &str = "the fork's move";

/// The appends that a session was started with. `session` is its id or its name.
pub fn of_session(env: &Env, session: &str) -> Result<Vec<Source>> {
    let mut stored = liveness::open(env)?.read(|tx| tx.appends(&tx.find(session)?.id))?;
    stored.retain(|(origin, _)| origin != MOVE_NOTICE);
    Ok(from_stored(stored))
}

/// Appends from the DB's pairs of origin and text.
pub(super) fn from_stored(stored: Vec<(String, String)>) -> Vec<Source> {
    stored
        .into_iter()
        .map(|(origin, text)| Source::new(origin, text))
        .collect()
}

/// Reads what `request` names. Restored appends come first, then templates, then the appends given
/// to ctxsup, and last those among `agent_args`, from which they are removed.
pub fn load(
    request: PromptOptions,
    agent_args: &mut Vec<OsString>,
    place: &Place,
) -> Result<Loaded> {
    let mut notices = Vec::new();
    let agent_flags = prompt_flags::take(agent_args)?;
    let mut appends = request.restored;
    for name in request.templates {
        appends.push(load_template(name, place)?);
    }
    for argument in request.appends.iter().chain(&agent_flags.appends) {
        appends.push(load_argument(argument, place, &mut notices)?);
    }
    appends.retain(|source| !source.text.trim().is_empty());
    let size: usize = appends.iter().map(|source| source.text.len()).sum();
    ensure!(
        size <= append::MAX_TEXT,
        "the appended text is {size} bytes in all, and the limit is 1 MiB"
    );

    let mut system_prompt = None;
    for argument in request
        .system_prompt
        .into_iter()
        .chain(&agent_flags.system_prompts)
    {
        ensure!(
            system_prompt.is_none(),
            "--system-prompt is given more than once"
        );
        system_prompt = Some(load_argument(argument, place, &mut notices)?);
    }
    if let Some(source) = &system_prompt {
        ensure!(
            !source.text.trim().is_empty(),
            "the system prompt from {} is empty",
            source.origin
        );
    }
    Ok(Loaded {
        appends,
        system_prompt,
        notices,
    })
}

/// Templates are kept in Claude Code's folders, whichever agent is run.
fn load_template(name: &str, place: &Place) -> Result<Source> {
    let (mut project_folders, mut user_folders) = (Vec::new(), Vec::new());
    for folders in Agent::template_folders(place) {
        project_folders.push(folders.project);
        user_folders.push(folders.user);
    }
    user_folders.push(place.env.config.join("templates"));
    append::template(name, &place.root, &project_folders, &user_folders)
}

fn load_argument(argument: &str, place: &Place, notices: &mut Vec<Notice>) -> Result<Source> {
    // A shell does not expand the tilde in `@~/notes.md`, because it does not start the word.
    let expanded = match argument.strip_prefix("@~/") {
        Some(rest) => format!("@{}", place.env.home.join(rest).display()),
        None => argument.to_owned(),
    };
    let mut source = append::load(&expanded, &place.cwd)?;
    if source.origin == Source::INLINE && append::looks_like_a_path(argument) {
        notices.push(Notice::Warning(format!(
            "`{argument}` looks like a path, but there is no such file; it is used as text"
        )));
    }
    if source.origin != Source::INLINE {
        place.check_links(Path::new(&source.origin))?;
    }
    source.origin = relative_to_project(Path::new(&source.origin), place);
    if source.text.trim().is_empty() {
        notices.push(Notice::Warning(format!(
            "the append from {} is empty",
            source.origin
        )));
    }
    Ok(source)
}

fn relative_to_project(path: &Path, place: &Place) -> String {
    path.strip_prefix(&place.root)
        .unwrap_or(path)
        .display()
        .to_string()
}

impl Comparison {
    /// Reads the agent's instruction files, and finds where the appends repeat or contradict them.
    pub fn new(
        appends: &[Source],
        system_prompt: Option<&Source>,
        agent: Agent,
        place: &Place,
    ) -> Self {
        let mut base = Vec::from_iter(system_prompt.cloned());
        for (path, text) in agent.instructions(place) {
            base.push(Source::new(relative_to_project(&path, place), text));
        }
        let review = append::review(&base, appends);
        let merged = append::join(&base, appends, review.repeats);
        Self {
            base,
            merged,
            conflicts: review.conflicts,
            cut_short: review.cut_short,
        }
    }

    /// Extends the check to the rules that ctxsup itself may send and, if `check` says so, has a
    /// model do it. Returns a warning if the model could not.
    pub fn check_further(
        &mut self,
        appends: &[Source],
        check: ConflictCheck,
        agent: Agent,
        place: &Place,
        config: &Config,
    ) -> Option<Notice> {
        if appends.is_empty() {
            return None;
        }
        let rules = written::read(agent, place, config).unwrap_or_else(|error| {
            log::warn!("the appends are not checked against the project's rules: {error:#}");
            Vec::new()
        });
        if !rules.is_empty() {
            let with_rules = append::detect(&rules, appends).into_iter();
            self.conflicts
                .extend(with_rules.filter(|conflict| is_with(conflict, &rules)));
        }

        let standing = [&self.base[..], &rules].concat();
        if check == ConflictCheck::Rules || standing.is_empty() {
            return None;
        }
        match conflicts::find(&Model::new(place, config, agent), &standing, appends) {
            Ok(found) => {
                // The model does not compare the appends with each other, so those findings stay.
                self.conflicts
                    .retain(|conflict| !is_with(conflict, &standing));
                self.conflicts.splice(..0, found);
                None
            }
            Err(error) => Some(Notice::Warning(format!(
                "the model could not check for conflicts, so rules did: {error:#}"
            ))),
        }
    }

    /// The text to append, under its heading and without the duplicates. `None` if nothing is left.
    pub fn append(&self) -> Option<&str> {
        self.merged.block.as_deref()
    }

    pub fn base_tokens(&self) -> usize {
        self.base
            .iter()
            .map(|source| text::tokens(&source.text))
            .sum()
    }

    pub fn append_tokens(&self) -> usize {
        self.append().map_or(0, text::tokens)
    }

    pub fn log_conflicts(&self) {
        for conflict in self.conflicts.iter().take(MAX_LOGGED_CONFLICTS) {
            log::warn!("{}", describe(conflict, " "));
        }
    }

    pub fn conflict_notices(&self) -> Vec<Notice> {
        let mut notices = Vec::new();
        for conflict in self.conflicts.iter().take(MAX_SHOWN_CONFLICTS) {
            notices.push(Notice::Warning(describe(conflict, "\n  ")));
        }
        if self.cut_short {
            notices.push(Notice::Note(
                "the appends are too long to check in full for conflicts and duplicates".into(),
            ));
        }
        let more = self.conflicts.len().saturating_sub(MAX_SHOWN_CONFLICTS);
        if more > 0 {
            notices.push(Notice::Warning(format!(
                "{more} more conflicts; --dry-run --json lists them"
            )));
        }
        notices
    }

    /// A warning if the appends are longer than `append.token_budget`.
    pub fn budget_notice(&self, config: &Config) -> Option<Notice> {
        let tokens = self.append_tokens();
        let budget = config.append.token_budget;
        if tokens <= budget {
            return None;
        }
        Some(Notice::Warning(format!(
            "the appends take about {tokens} tokens, past the budget of {budget} \
             (append.token_budget)"
        )))
    }
}

/// Whether the earlier sentence of a conflict is from one of `sources`.
fn is_with(conflict: &Conflict, sources: &[Source]) -> bool {
    sources
        .iter()
        .any(|source| source.origin == conflict.base.origin)
}

/// A headline, the earlier sentence and the later one, with `separator` between them.
fn describe(conflict: &Conflict, separator: &str) -> String {
    let headline = format!(
        "conflict ({}, severity {}); the later instruction wins",
        conflict.category, conflict.severity
    );
    [headline, cite(&conflict.base), cite(&conflict.append)].join(separator)
}

fn cite(quote: &Quote) -> String {
    format!(
        "{}:{}: {}",
        quote.origin,
        quote.line,
        text::one_line(&quote.text, 200)
    )
}
