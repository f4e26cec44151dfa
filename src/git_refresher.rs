//! Asking git in the background, so that no prompt in a large repository waits for it.

use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::catalog::{Catalog, Refresh};
use crate::config::Config;
use crate::place::Place;
use crate::process;

/// Files are often saved in bursts, which this pause lets finish.
const SETTLING_TIME: Duration = Duration::from_millis(50);
/// After a refresh, the thread rests this many times as long as the refresh took.
const REST_FACTOR: u32 = 2;
const LOW_PRIORITY: i32 = 10;

/// A supervisor's thread for the purpose. It ends when this is dropped.
pub struct GitRefresher(Sender<Refresh>);

impl GitRefresher {
    /// `on_new_docs` is called, on that thread, when git lists other docs than before.
    pub fn start(place: Place, on_new_docs: impl Fn() + Send + 'static) -> Self {
        let (sender, requests) = mpsc::channel::<Refresh>();
        std::thread::spawn(move || {
            while let Ok(first) = requests.recv() {
                std::thread::sleep(SETTLING_TIME);
                let start = Instant::now();
                match requests.try_iter().last().unwrap_or(first).run(&place) {
                    Ok(true) => on_new_docs(),
                    Ok(false) => {}
                    Err(error) => log::warn!("cannot ask git: {error:#}"),
                }
                std::thread::sleep(start.elapsed() * REST_FACTOR);
            }
        });
        Self(sender)
    }

    pub fn request(&self, refresh: Refresh) {
        // This fails only if the thread has panicked, and prompts then keep the last answers.
        let _ = self.0.send(refresh);
    }
}

/// For a lone hook: leaves `ctxsup refresh-git` running if the next prompt would otherwise get old
/// answers. `catalog` is the project's, if the event had it opened.
pub fn spawn_if_needed(
    place: &Place,
    catalog: Option<&Catalog>,
    index: Option<&Path>,
) -> Result<()> {
    if !Refresh::is_relied_on(place, catalog) {
        return Ok(());
    }
    process::in_background(&std::env::current_exe()?, &place.cwd)
        .arg("refresh-git")
        .args(index)
        .spawn()
        .map(drop)
        .context("cannot start asking git")
}

/// The work of that process. It returns at once if another is at work for this project.
pub fn refresh(place: &Place, config: &Config, index: Option<&Path>) -> Result<()> {
    let Some(_lock) = crate::cache::try_lock(&crate::cache::search_folder(place), "git.lock")?
    else {
        return Ok(());
    };
    // This fails if the priority is already lower.
    let _ = rustix::process::setpriority_process(None, LOW_PRIORITY);
    // With no deadline, opening the catalog asks git for the files.
    let catalog = Catalog::open(place, config, index, None)?;
    if Refresh::wanted(config, &catalog).is_some_and(|refresh| refresh.status) {
        Refresh::STATUS.run(place)?;
    }
    Ok(())
}
