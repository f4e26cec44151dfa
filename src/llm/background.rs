//! Asking in a job of its own, so that the prompt need not wait. The job leaves the chosen paths in
//! the DB, where the conversation's next event finds them.

use std::cell::RefCell;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::child::POLL_INTERVAL;
use super::consultation::Consultation;
use super::model::Model;
use super::question::failure_of;
use crate::agent::Agent;
use crate::config::Config;
use crate::place::Place;
use crate::store::{self, Store};

const LOCK_TIMEOUT: Duration = Duration::from_secs(5);
/// A superseded call ends well within this time, unless its process has been killed.
const HANDOVER_TIMEOUT: Duration = Duration::from_secs(2);
/// An earlier call that is older than this and never ended has lost its process.
const MAX_CALL_AGE_MS: i64 = 5 * 60 * 1000;

/// A question to the model, and where its answer belongs.
#[derive(Serialize, Deserialize)]
pub struct Errand {
    /// The call's row in the DB.
    pub call: i64,

    pub agent: Agent,
    pub consultation: Consultation,
    /// The paths to deliver if the call fails.
    pub fallback: Vec<String>,
}

impl Errand {
    pub fn run(&self, place: &Place) -> Result<()> {
        let store = RefCell::new(Store::open(&place.env.database(), LOCK_TIMEOUT)?);
        let answer = ask(place, self, &store);
        let mut store = store.into_inner();
        let (failure, chosen) = match &answer {
            Ok(chosen) => (None, &chosen[..]),
            // Being superseded is no fault, so it is not logged.
            Err(_) if !is_wanted(&mut store, self) => (None, &[][..]),
            Err(error) => (Some(failure_of(error)), &self.fallback[..]),
        };
        store.write(|tx| tx.end_call(self.call, store::now(), failure.as_ref(), chosen))
    }
}

fn ask(place: &Place, errand: &Errand, store: &RefCell<Store>) -> Result<Vec<String>> {
    let config = Config::load(place)?;

    wait_for_earlier_call(errand, &mut store.borrow_mut())?;
    let is_still_wanted = || is_wanted(&mut store.borrow_mut(), errand);
    let model = Model::new(place, &config, errand.agent).only_while(&is_still_wanted);
    errand.consultation.ask(&model)
}

fn is_wanted(store: &mut Store, errand: &Errand) -> bool {
    // A DB that is busy for a moment is no reason to give up.
    store.exists()
        && store
            .read(|tx| tx.is_call_wanted(errand.call))
            .unwrap_or(true)
}

/// A session makes one call at a time, so the one that this job supersedes must end first.
fn wait_for_earlier_call(errand: &Errand, store: &mut Store) -> Result<()> {
    let deadline = Instant::now() + HANDOVER_TIMEOUT;
    let since = store::now() - MAX_CALL_AGE_MS;
    while Instant::now() < deadline
        && store.read(|tx| tx.has_earlier_call_open(errand.call, since))?
    {
        thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}
