//! A loaded project, with the file watcher that keeps it up to date.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::watch::Watch;
use crate::agent::Agent;
use crate::catalog::{Catalog, changes};
use crate::place::Place;
use crate::project::Project;
use crate::text;

/// Asks the supervisor for upkeep at its next quiet moment.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// What a project is loaded for.
#[derive(Clone)]
pub struct Settings {
    pub place: Place,
    pub agent: Agent,
    pub index: Option<PathBuf>,
    /// A private folder for the watcher's own files.
    pub watch_folder: PathBuf,
    pub wake: Wake,
}

/// Which files to look at when catching up with the disk.
#[derive(Clone, Copy, PartialEq)]
pub enum Check {
    ReportedFiles,
    EveryFile,
}

pub struct WarmProject {
    pub project: Project,
    /// `None` if the system refused to watch. Every prompt then checks all files.
    pub watch: Option<Watch>,
    /// Whether the project may have changed since git was last asked.
    git_is_due: bool,
}

impl WarmProject {
    /// `None` while ctxsup is switched off for the project.
    pub fn open(settings: &Settings) -> Result<Option<Self>> {
        let index = settings.index.clone();
        let Some(project) = Project::load(&settings.place, settings.agent, index)? else {
            return Ok(None);
        };
        for warning in project.library(None)?.catalog.warnings() {
            log::warn!("{warning}");
        }
        project.resources(None);
        let wake = settings.wake.clone();
        let watch = Watch::new(settings.watch_folder.join(text::random_id(8)), move || {
            wake()
        });
        if let Err(error) = &watch {
            log::warn!("cannot watch files, so each prompt checks them all: {error:#}");
        }
        let mut warm = Self {
            git_is_due: true,
            project,
            watch: watch.ok(),
        };
        warm.watch_all_folders()?;
        Ok(Some(warm))
    }

    /// After a failure the project must be loaded anew, since the watcher will not report those
    /// changes again.
    pub fn catch_up(&mut self, check: Check) -> Result<()> {
        let reported = self.watch.as_mut().and_then(Watch::changes);
        let mut changed = reported.filter(|_| check == Check::ReportedFiles);
        let is_in_project = |path: &PathBuf| path.starts_with(&self.project.place.root);
        self.git_is_due |= changed
            .as_ref()
            .is_none_or(|changed| changed.iter().any(is_in_project));
        if self
            .project
            .open_catalog()
            .is_some_and(Catalog::is_behind_git)
        {
            changed = None;
        }
        let has_searched = self.project.refresh(changed.as_deref())?;
        if has_searched || self.watch.as_ref().is_some_and(Watch::has_gaps) {
            self.watch_all_folders()?;
        }
        Ok(())
    }

    /// A file may appear in a new folder before that folder is watched, so new watches are followed
    /// by a check of every file, which may find yet more folders.
    fn watch_all_folders(&mut self) -> Result<()> {
        while let Some(watch) = &mut self.watch {
            match watch.cover(self.project.watched()) {
                Ok(false) => break,
                Ok(true) => drop(self.project.refresh(None)?),
                Err(error) => {
                    log::warn!("cannot watch the docs, so each prompt checks them all: {error:#}");
                    self.watch = None;
                }
            }
        }
        Ok(())
    }

    /// Has git asked in the background for what the next prompt will need.
    pub fn refresh_git(&mut self, wake: Wake) -> Result<()> {
        let needs_git = |catalog: &Catalog| {
            catalog.is_large() || changes::are_wanted(&self.project.config, catalog)
        };
        if std::mem::take(&mut self.git_is_due)
            && self.project.open_catalog().is_some_and(needs_git)
        {
            self.project.refresh_later(move || wake())?;
        }
        Ok(())
    }
}
