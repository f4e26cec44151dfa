//! What a tool call needs to know of a project, in a small cache of its own.
//!
//! Opening a catalog looks at every doc, which is too slow for each step of a turn. So the scoped
//! docs are kept apart, with the stamps of a few files that show whether they are still right. One
//! of those is the catalog's own cache, which a prompt rewrites whenever it finds any change.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::project::CatalogSettings;
use crate::agent::Agent;
use crate::cache::Cache;
use crate::catalog::Catalog;
use crate::place::Place;
use crate::sources::{CliView, Proposal, Request, ScopeSource, Source};
use crate::stamp::Stamp;

/// The most files and folders that a tool call looks at. In a small project that is all of them. In
/// a large one, a new doc counts from the next prompt.
const MAX_STAMPS: usize = 64;

pub struct Scopes {
    agent: Agent,
    place: Place,
    file: PathBuf,
    content: Content,
}

#[derive(Serialize, Deserialize)]
struct Content {
    stamps: Vec<(PathBuf, Stamp)>,
    source: ScopeSource,
}

impl Scopes {
    /// Reuses `last` if it is for the same project and still right. Past `deadline`, this fails
    /// with [`crate::catalog::OutOfTime`].
    pub fn open(
        last: Option<Self>,
        place: &Place,
        settings: &CatalogSettings,
        agent: Agent,
        deadline: Instant,
    ) -> Result<Self> {
        // The working directory decides which instruction files the CLI has loaded.
        let cache = Cache::of_project(
            place,
            "catalog",
            (agent, &place.cwd, &settings.config.docs, &settings.index),
        );
        let file = cache.file.clone();
        if let Some(last) = last.filter(|last| last.file == file && last.content.is_current()) {
            return Ok(last);
        }
        let cached = cache.load();
        let content = match cached.filter(Content::is_current) {
            Some(content) => content,
            None => {
                let content = Content::build(place, settings, agent, deadline)?;
                cache.save(&content);
                content
            }
        };
        Ok(Self {
            agent,
            place: place.clone(),
            file,
            content,
        })
    }

    pub fn is_doc(&self, path: &str) -> bool {
        self.content.source.is_doc(path)
    }
}

impl Source for Scopes {
    fn propose(&mut self, request: &Request) -> Proposal {
        let mut proposal = self.content.source.propose(request);
        // The CLI's settings can be large, so they are read only if there is something to send.
        if !proposal.candidates.is_empty() && self.agent.distrusts(&self.place) {
            proposal.candidates.retain(|candidate| candidate.is_global);
        }
        proposal
    }
}

impl Content {
    fn build(
        place: &Place,
        settings: &CatalogSettings,
        agent: Agent,
        deadline: Instant,
    ) -> Result<Self> {
        let index = settings.index.as_deref();
        let catalog = Catalog::open(place, &settings.config, index, Some(deadline))?;
        let source = ScopeSource::new(&catalog, &CliView::new(agent, place, &catalog));

        let mut files = vec![catalog.cache_file().to_owned()];
        files.extend(index.map(Path::to_owned));
        files.extend(agent.instruction_files(place));
        let folders = catalog.watched();
        if files.len() + folders.len() + catalog.docs().len() <= MAX_STAMPS {
            // A folder outside the project, such as the home folder, changes for many reasons.
            let (project, global) = (&place.root, place.env.global_docs());
            let is_ours =
                |folder: &PathBuf| folder.starts_with(project) || folder.starts_with(&global);
            files.extend(folders.into_iter().filter(is_ours));
            files.extend(catalog.docs().iter().map(|doc| doc.file.clone()));
        } else {
            files.extend(source.docs().map(|doc| doc.file.clone()));
        }
        let mut stamps = Vec::new();
        for file in files.into_iter().take(MAX_STAMPS) {
            if let Ok(meta) = file.metadata() {
                stamps.push((file, Stamp::of(&meta)));
            }
        }
        Ok(Self { stamps, source })
    }

    fn is_current(&self) -> bool {
        let is_unchanged = |(file, stamp): &(PathBuf, Stamp)| {
            file.metadata().is_ok_and(|meta| stamp.is_current(&meta))
        };
        self.stamps.iter().all(is_unchanged)
    }
}
