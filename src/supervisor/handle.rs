//! The one thread that owns the supervisor's state, and the handle through which others use it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use tokio::sync::oneshot;

use super::standing::Standing;
use super::state::Supervisor;
use crate::agent::Event;
use crate::engine::{Delivery, Timing};
use crate::place::Place;
use crate::relay::EventSink;
use crate::wire::Handover;

/// Upkeep waits until nothing has happened for this long, so that it is not in a prompt's way.
const QUIET_BEFORE_UPKEEP: Duration = Duration::from_millis(400);

type Job = Box<dyn FnOnce(&mut Supervisor) + Send>;

#[derive(Clone)]
pub struct Handle(mpsc::Sender<Job>);

impl Handle {
    /// Starts the thread. It reports every change of status to `monitor`.
    pub fn start(
        place: &Place,
        handover: &Handover,
        monitor: mpsc::Sender<Standing>,
    ) -> Result<Self> {
        let (sender, jobs) = mpsc::channel();
        let handle = Self(sender);
        let waker = handle.clone();
        let wake = Arc::new(move || waker.send(Supervisor::request_upkeep));
        let supervisor = Supervisor::new(place, handover, monitor, wake)?;
        std::thread::spawn(move || run_jobs(supervisor, &jobs));
        Ok(handle)
    }

    /// Queues `work`, and does not wait for it.
    pub fn send(&self, work: impl FnOnce(&mut Supervisor) + Send + 'static) {
        // This fails only while the process is ending.
        let _ = self.0.send(Box::new(work));
    }

    /// Queues `work`, and gives its result once it has run.
    pub fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Supervisor) -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        self.send(move |supervisor| drop(sender.send(work(supervisor))));
        receiver
    }
}

fn run_jobs(mut supervisor: Supervisor, jobs: &Receiver<Job>) {
    loop {
        let timeout = if supervisor.needs_upkeep() {
            QUIET_BEFORE_UPKEEP
        } else {
            Duration::MAX
        };
        let job: Job = match jobs.recv_timeout(timeout) {
            Ok(job) => job,
            Err(RecvTimeoutError::Timeout) => Box::new(Supervisor::do_upkeep),
            Err(RecvTimeoutError::Disconnected) => return,
        };
        // A panic must not end the agent's session. It is logged, and the job's caller gets no
        // answer.
        let _ = catch_unwind(AssertUnwindSafe(|| job(&mut supervisor)));
    }
}

impl EventSink for Handle {
    fn report(&self, event: Event) {
        self.send(move |supervisor| drop(supervisor.handle(&event, None, Timing::starting_now())));
    }

    fn ask(&self, event: Event) -> Receiver<Delivery> {
        let timing = Timing::starting_now();
        // The channel has no buffer, so sending either hands the delivery over or shows that the
        // relay has stopped waiting for it.
        let (answer, asked) = mpsc::sync_channel(0);
        self.send(move |supervisor| {
            if let Some(delivery) = supervisor.handle(&event, None, timing)
                && let Err(mpsc::SendError(too_late)) = answer.send(delivery)
            {
                supervisor.settle(&too_late, false);
            }
        });
        asked
    }

    fn release(&self, delivery: Delivery) {
        self.send(move |supervisor| supervisor.settle(&delivery, false));
    }
}
