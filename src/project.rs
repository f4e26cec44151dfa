//! All that a project can offer one agent. Each part is opened when it is first asked for, so a
//! tool call, which needs only the rules, does not pay for the rest.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use crate::agent::Agent;
use crate::catalog::{Bodies, Catalog, Doc, OutOfTime, Resources, Scope, changes, frontmatter};
use crate::config::Config;
use crate::jobs::Job;
use crate::place::Place;
use crate::rank::Ranker;
use crate::rank::suggest::Matcher;
use crate::rules::Rules;
use crate::text;

pub struct Project {
    pub place: Place,
    pub config: Config,
    pub agent: Agent,
    /// The index.json that lists its docs, if a hook passed one.
    pub index: Option<PathBuf>,
    pub bodies: Bodies,
    library: OnceCell<Library>,
    rules: OnceCell<Rules>,
    resources: OnceCell<(Resources, Matcher)>,
    is_trusted: OnceCell<bool>,
}

/// Every doc, ready to be ranked.
pub struct Library {
    pub catalog: Catalog,
    pub ranker: Ranker,
}

impl Project {
    pub fn new(place: &Place, config: Config, agent: Agent, index: Option<PathBuf>) -> Self {
        Self {
            place: place.clone(),
            bodies: Bodies::new(config.docs.cache_entries),
            config,
            agent,
            index,
            library: OnceCell::new(),
            rules: OnceCell::new(),
            resources: OnceCell::new(),
            is_trusted: OnceCell::new(),
        }
    }

    /// The project with its own config, or `None` if ctxsup is switched off there.
    pub fn load(place: &Place, agent: Agent, index: Option<PathBuf>) -> Result<Option<Self>> {
        let config = Config::load(place)?;
        Ok(config
            .enabled
            .then(|| Self::new(place, config, agent, index)))
    }

    /// Past `deadline`, this fails with [`OutOfTime`].
    pub fn library(&self, deadline: Option<Instant>) -> Result<&Library> {
        self.part(&self.library, || {
            let catalog =
                Catalog::open(&self.place, &self.config, self.index.as_deref(), deadline)?;
            let ranker = Ranker::open(&self.place, &catalog, deadline)?;
            Ok(Library { catalog, ranker })
        })
    }

    /// Past `deadline`, this fails with [`OutOfTime`].
    pub fn rules(&self, deadline: Option<Instant>) -> Result<&Rules> {
        let Self {
            agent,
            place,
            config,
            index,
            ..
        } = self;
        self.part(&self.rules, || {
            Rules::cached(
                *agent,
                place,
                config,
                index.as_deref(),
                self.open_catalog(),
                deadline,
            )
        })
    }

    /// A part that cannot be opened in time is left to a job, so that a later event is served.
    fn part<'a, T>(
        &self,
        cell: &'a OnceCell<T>,
        open: impl FnOnce() -> Result<T>,
    ) -> Result<&'a T> {
        if let Some(part) = cell.get() {
            return Ok(part);
        }
        let opened = open();
        if opened.as_ref().is_err_and(|error| error.is::<OutOfTime>()) {
            self.refresh_later(|| {})?;
        }
        opened.map(|part| cell.get_or_init(|| part))
    }

    /// `None` with discovery switched off. A folder that cannot be read, or not by `deadline`, is
    /// logged and gives what had been found in it by then.
    pub fn resources(&self, deadline: Option<Instant>) -> Option<&(Resources, Matcher)> {
        let open = || {
            let resources = Resources::open(&self.place, &self.config, self.agent, deadline);
            let mut matcher = Matcher::default();
            matcher.sync(&resources);
            (resources, matcher)
        };
        let is_wanted = self.config.integrations.dynamic_discovery;
        is_wanted.then(|| self.resources.get_or_init(open))
    }

    /// A prompt, followed by the text of the custom command or skill that it starts with, if any.
    pub fn with_command_text<'a>(&self, prompt: &'a str, deadline: Instant) -> Cow<'a, str> {
        let name = prompt
            .split_whitespace()
            .next()
            .filter(|word| word.starts_with(['/', '$']));
        let command = name.and_then(|name| {
            self.resources(Some(deadline))?
                .0
                .all()
                .find(|it| it.invocation == name)
        });
        let text = command.and_then(|command| {
            text::read(&self.place.root.join(&command.path), text::MAX_FILE).ok()
        });
        match text {
            Some(text) => format!("{prompt}\n\n{}", frontmatter::split(&text).1).into(),
            None => prompt.into(),
        }
    }

    /// False in a folder that the user has told the CLI not to trust. Only the user's own docs and
    /// resources may be sent there. The CLI's settings can be large, so ask this last.
    pub fn is_trusted(&self) -> bool {
        *self
            .is_trusted
            .get_or_init(|| !self.agent.distrusts(&self.place))
    }

    /// The one gate for a doc's text, title and description: whether the model may be told of it.
    pub fn may_tell_of(&self, rules: &Rules, doc: &Doc) -> bool {
        rules.reason_against(doc).is_none() && (doc.scope == Scope::Global || self.is_trusted())
    }

    /// The catalog, if an event has needed it.
    pub fn open_catalog(&self) -> Option<&Catalog> {
        self.library.get().map(|library| &library.catalog)
    }

    /// Brings the open parts up to date: with all files, or with those that a watcher reported.
    /// Returns whether [`Self::watched`] may have changed.
    pub fn refresh(&mut self, changed: Option<&[PathBuf]>) -> Result<bool> {
        if !self.has_current_rules() {
            self.forget_agent_settings();
        }
        if changed.is_some_and(<[PathBuf]>::is_empty) {
            return Ok(false);
        }
        let mut has_searched = false;
        if let Some((resources, matcher)) = self.resources.get_mut() {
            has_searched |= resources.refresh(changed);
            matcher.sync(resources);
        }
        // The library is put back only if it could be refreshed, so that its catalog and its word
        // index never disagree.
        if let Some(mut library) = self.library.take() {
            let generation = library.catalog.generation();
            has_searched |= library.catalog.refresh(changed)?;
            if library.catalog.generation() != generation {
                self.forget_agent_settings();
                library.ranker.sync(&library.catalog, None)?;
            }
            self.library = library.into();
        }
        Ok(has_searched)
    }

    pub fn has_current_rules(&self) -> bool {
        self.rules.get().is_some_and(Rules::is_current)
    }

    /// Has the CLI's instruction files and settings read again when they are next needed.
    pub fn forget_agent_settings(&mut self) {
        self.rules.take();
        self.is_trusted.take();
    }

    /// Whether the next prompt would take an answer of git's from the cache without checking it.
    pub fn relies_on_refresh(&self) -> bool {
        self.open_catalog().is_some_and(Catalog::is_large) || changes::are_unchecked(&self.place)
    }

    /// Has a job bring the caches up to date.
    pub fn refresh_later(&self, on_end: impl FnOnce() + Send + 'static) -> Result<()> {
        let index = self.index.clone();
        Job::Refresh { index }.start(&self.place, on_end)
    }

    /// The folders in which a change could matter to the open parts, each to be watched without its
    /// subfolders.
    pub fn watched(&self) -> Vec<PathBuf> {
        let mut folders = self
            .open_catalog()
            .map(Catalog::watched)
            .unwrap_or_default();
        if let Some((resources, _)) = self.resources.get() {
            folders.extend(resources.watched());
        }
        folders
    }
}
