//! All that a project can offer one agent: its sources, loaded and ready to be asked.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use super::offer::{Offer, Terms};
use crate::agent::{Agent, Event};
use crate::config::Config;
use crate::place::Place;
use crate::sources::{CliView, DocSource, ResourceSource};

pub struct Project {
    place: Place,
    config: Config,
    agent: Agent,
    pub docs: DocSource,
    pub resources: ResourceSource,
    /// False in a folder that the user has told the CLI not to trust.
    is_trusted: bool,
    /// What sending every doc would cost.
    total_tokens: usize,
}

/// What decides which docs a project has.
#[derive(Debug)]
pub struct CatalogSettings {
    pub config: Config,
    /// The index.json that lists its docs, if a hook passed one.
    pub index: Option<PathBuf>,
}

/// Where the engine gets its projects from. A supervisor keeps them warm, and a lone hook opens
/// one for a single event.
pub trait Projects {
    /// Is told of every event and its place, before anything is recorded. Returns false if the
    /// event is to be ignored altogether, because ctxsup is switched off there.
    fn prepare(&mut self, place: &Place, event: &Event) -> Result<bool>;

    /// The project at the place that was last prepared, up to date with its files. It is `None`
    /// while ctxsup is switched off there.
    fn current(&mut self, deadline: Instant) -> Result<Option<&mut Project>>;

    /// The settings at `place`. A tool call needs them, and must not wait for a project to open.
    fn settings(&mut self, place: &Place) -> Result<CatalogSettings>;
}

/// A project that is already open serves every event, as for `ctxsup select`.
impl Projects for Project {
    fn prepare(&mut self, _place: &Place, _event: &Event) -> Result<bool> {
        Ok(self.config.enabled)
    }

    fn current(&mut self, _deadline: Instant) -> Result<Option<&mut Project>> {
        Ok(Some(self))
    }

    fn settings(&mut self, _place: &Place) -> Result<CatalogSettings> {
        Ok(CatalogSettings {
            config: self.config.clone(),
            index: None,
        })
    }
}

impl Project {
    /// Past `deadline`, this fails with [`crate::catalog::OutOfTime`].
    pub fn open(
        place: &Place,
        config: &Config,
        agent: Agent,
        index: Option<&Path>,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let mut project = Self {
            place: place.clone(),
            config: config.clone(),
            agent,
            docs: DocSource::open(place, config, index, deadline)?,
            resources: ResourceSource::open(place, config, agent, deadline),
            is_trusted: true,
            total_tokens: 0,
        };
        project.read_agent_settings();
        project.count_tokens();
        Ok(project)
    }

    pub(super) fn offer(&mut self) -> Offer<'_> {
        let terms = Terms {
            is_trusted: self.is_trusted,
            catalog: Some((self.docs.catalog.generation(), self.total_tokens)),
            ..Terms::new(&self.place, &self.config)
        };
        Offer {
            sources: vec![&mut self.docs, &mut self.resources],
            terms: Some(terms),
            ..Offer::default()
        }
    }

    /// Catches up with the files: all of them, or those that a watcher reported.
    pub fn refresh(&mut self, changed: Option<&[PathBuf]>) -> Result<()> {
        let generation_before = self.docs.catalog.generation();
        if changed.is_none_or(|changed| !changed.is_empty()) {
            self.resources.refresh(changed);
            self.docs.catalog.refresh(changed)?;
        }
        if self.docs.catalog.generation() != generation_before {
            self.read_agent_settings();
            self.count_tokens();
        }
        self.docs.selector.sync(&self.docs.catalog)
    }

    /// Reads what the CLI itself reads when a conversation starts.
    pub fn read_agent_settings(&mut self) {
        self.docs.cli_view = CliView::new(self.agent, &self.place, &self.docs.catalog);
        self.is_trusted = !self.agent.distrusts(&self.place);
    }

    fn count_tokens(&mut self) {
        self.total_tokens = self.docs.catalog.docs().iter().map(|doc| doc.tokens).sum();
    }

    /// The folders in which a change could matter.
    pub fn watched(&self) -> Vec<PathBuf> {
        [self.docs.catalog.watched(), self.resources.watched()].concat()
    }
}
