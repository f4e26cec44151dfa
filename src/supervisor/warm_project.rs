//! A loaded project, with the file watcher that keeps it up to date.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::watch::Watch;
use crate::agent::Agent;
use crate::catalog::changes;
use crate::config::Config;
use crate::engine::Project;
use crate::jobs::Job;
use crate::place::Place;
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
    config: Config,
    /// The top folder of the project.
    root: PathBuf,
    /// Whether the project may have changed since git was last asked.
    git_is_due: bool,
}

impl WarmProject {
    /// `None` while ctxsup is switched off for the project.
    pub fn open(settings: &Settings) -> Result<Option<Self>> {
        let config = Config::load(&settings.place)?;
        if !config.enabled {
            return Ok(None);
        }
        let index = settings.index.as_deref();
        let project = Project::open(&settings.place, &config, settings.agent, index, None)?;
        for warning in project.docs.catalog.warnings() {
            log::warn!("{warning}");
        }
        let wake = settings.wake.clone();
        let watch = Watch::new(settings.watch_folder.join(text::random_id(8)), move || {
            wake()
        });
        if let Err(error) = &watch {
            log::warn!("cannot watch files, so each prompt checks them all: {error:#}");
        }
        let mut warm = Self {
            root: settings.place.root.clone(),
            git_is_due: true,
            config,
            project,
            watch: watch.ok(),
        };
        warm.watch_all_folders()?;
        Ok(Some(warm))
    }

    pub fn catch_up(&mut self, check: Check) -> Result<()> {
        let reported = self.watch.as_mut().and_then(Watch::changes);
        let mut changed = reported.filter(|_| check == Check::ReportedFiles);
        let is_in_project = |path: &PathBuf| path.starts_with(&self.root);
        self.git_is_due |= changed
            .as_ref()
            .is_none_or(|changed| changed.iter().any(is_in_project));
        if self.project.docs.catalog.is_behind_git() {
            changed = None;
        }
        if let Err(error) = self.project.refresh(changed.as_deref()) {
            // The watcher will not report those changes again, so it can no longer be relied on.
            self.watch = None;
            return Err(error);
        }
        if changed.is_none_or(|changed| !changed.is_empty()) {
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
                Ok(true) => self.project.refresh(None)?,
                Err(error) => {
                    log::warn!("cannot watch the docs, so each prompt checks them all: {error:#}");
                    self.watch = None;
                }
            }
        }
        Ok(())
    }

    /// Has git asked in the background for what the next prompt will need.
    pub fn refresh_git(&mut self, settings: &Settings) -> Result<()> {
        let catalog = &self.project.docs.catalog;
        if std::mem::take(&mut self.git_is_due)
            && (catalog.is_large() || changes::are_wanted(&self.config, catalog))
        {
            let (index, wake) = (settings.index.clone(), settings.wake.clone());
            Job::Refresh { index }.start(&settings.place, move || wake())?;
        }
        Ok(())
    }
}
