//! Loading the session's project in the background, and again when its place or its config changes.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Instant;

use anyhow::{Result, anyhow, bail};

use super::warm_project::{Check, Settings, WarmProject};
use crate::agent::{Event, EventKind};
use crate::engine::Projects;
use crate::place::Place;
use crate::project::Project;
use crate::sources::{Request, Trigger};
use crate::stamp::Stamp;

pub struct ProjectLoader {
    settings: Settings,
    /// The config files, as they were when loading began.
    config_stamps: Vec<(Stamp, PathBuf)>,
    state: State,
    /// The index that the hook of the event at hand passed, if it passed one.
    requested_index: Option<PathBuf>,
    /// The project of the last tool call or subagent that worked outside the session's own.
    other: Option<Project>,
}

enum State {
    Loading(Receiver<Result<Option<WarmProject>>>),
    Ready(Box<WarmProject>),
    SwitchedOff,
    /// The next prompt tries again.
    Failed,
}

impl ProjectLoader {
    pub fn new(settings: Settings) -> Self {
        let config_stamps = config_stamps(&settings.place);
        let (sender, receiver) = mpsc::channel();
        let for_thread = settings.clone();
        std::thread::spawn(move || {
            if sender.send(WarmProject::open(&for_thread)).is_ok() {
                (for_thread.wake)();
            }
        });
        Self {
            settings,
            config_stamps,
            state: State::Loading(receiver),
            requested_index: None,
            other: None,
        }
    }

    /// Once a hook has passed an index, that index lists the project's docs for the rest of the
    /// session, unless it turns out to be broken.
    pub fn request_index(&mut self, index: Option<PathBuf>) {
        self.requested_index = index;
    }

    /// Does the work that no prompt should have to pay for.
    pub fn do_upkeep(&mut self, check: Check) -> Result<()> {
        // A failure to load is reported by the next prompt, which tries again.
        if self.await_load(Instant::now()).is_ok() {
            self.catch_up(check)?;
        }
        match &mut self.state {
            State::Ready(warm) => warm.refresh_git(self.settings.wake.clone()),
            _ => Ok(()),
        }
    }

    fn catch_up(&mut self, check: Check) -> Result<()> {
        let State::Ready(warm) = &mut self.state else {
            return Ok(());
        };
        warm.catch_up(check)
            .inspect_err(|_| self.state = State::Failed)
    }

    /// The session's own project, once it is loaded for the config as it is now.
    fn own_project(&mut self, has_text: bool, open_by: Instant) -> Result<Option<&Project>> {
        let mut configs = self.config_stamps.iter();
        let config_has_changed = configs.any(|(stamp, file)| !stamp.is_current_at(file));
        if config_has_changed || matches!(self.state, State::Failed) {
            self.reload(self.settings.place.clone(), self.settings.index.clone());
        }
        self.await_load(open_by)?;
        // A tool call does not wait for a change that leaves the rules as they are.
        if has_text
            || matches!(&self.state, State::Ready(warm) if !warm.project.has_current_rules())
        {
            self.catch_up(Check::ReportedFiles)?;
        }
        match &self.state {
            State::Ready(warm) => Ok(Some(&warm.project)),
            _ => Ok(None),
        }
    }

    fn reload(&mut self, place: Place, index: Option<PathBuf>) {
        *self = Self::new(Settings {
            place,
            index,
            ..self.settings.clone()
        });
    }

    fn await_load(&mut self, deadline: Instant) -> Result<()> {
        let State::Loading(loading) = &self.state else {
            return Ok(());
        };
        let loaded = match loading.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            Ok(loaded) => loaded,
            Err(RecvTimeoutError::Timeout) => bail!("the docs are still being indexed"),
            Err(RecvTimeoutError::Disconnected) => Err(anyhow!("indexing the docs failed")),
        };
        match loaded {
            Ok(Some(warm)) => self.state = State::Ready(Box::new(warm)),
            Ok(None) => self.state = State::SwitchedOff,
            Err(error) => {
                self.state = State::Failed;
                return Err(error);
            }
        }
        Ok(())
    }
}

impl Projects for ProjectLoader {
    fn prepare(&mut self, place: &Place, event: &Event) -> Result<bool> {
        let index = self.requested_index.take();
        // A subagent may work in another worktree, and Codex runs each command in any folder.
        if event.is_within_turn() {
            return Ok(true);
        }
        let may_change_index = index.is_some() || matches!(self.state, State::Failed);
        if place.root != self.settings.place.root
            || (may_change_index && index != self.settings.index)
        {
            self.reload(place.clone(), index);
        } else if let (EventKind::Started(_), State::Ready(warm)) = (&event.kind, &mut self.state) {
            warm.project.forget_agent_settings();
        }
        if let (Some(Trigger::Prompt(_)), State::Ready(warm)) =
            (Trigger::of(event), &mut self.state)
            && let Some(watch) = &mut warm.watch
        {
            watch.send_probe();
        }
        // Even with ctxsup switched off, a supervised session has a status to keep up to date.
        Ok(true)
    }

    fn project(&mut self, request: &Request) -> Result<Option<&Project>> {
        if request.place.root == self.settings.place.root {
            return self.own_project(request.trigger.text().is_some(), request.open_by);
        }
        self.other = Project::load(&request.place, self.settings.agent, None)?;
        Ok(self.other.as_ref())
    }
}

fn config_stamps(place: &Place) -> Vec<(Stamp, PathBuf)> {
    let files = place
        .project_configs()
        .into_iter()
        .chain([place.env.user_config()]);
    files.map(|file| (Stamp::at(&file), file)).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::time::Duration;

    use super::*;
    use crate::agent::Agent;
    use crate::files::write_private;

    #[test]
    fn when_the_system_grants_no_watch_every_prompt_checks_the_files() {
        let (_dir, place) = Place::scratch();
        let mut loader = ProjectLoader::new(Settings {
            place: place.clone(),
            agent: Agent::Claude,
            index: None,
            watch_folder: "/dev/null/nowhere".into(),
            wake: Arc::new(|| {}),
        });
        for count in 1..=3 {
            let page = place.root.join(format!("docs/{count}/page.md"));
            write_private(&page, format!("# Page {count}").as_bytes()).unwrap();
            let deadline = Instant::now() + Duration::from_secs(600);
            let project = loader.own_project(true, deadline).unwrap().unwrap();
            assert_eq!(project.open_catalog().unwrap().docs().len(), count);
        }
        assert!(matches!(&loader.state, State::Ready(warm) if warm.watch.is_none()));
    }
}
