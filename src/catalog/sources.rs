//! Brings resource folders up to date on other threads, so that one that hangs costs neither the rest nor the prompt.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::resource::{Definition, Resource, Skipped};
use super::scan::{Scan, Settings};
use super::survey::Survey;
use crate::agent::folders::Folder;
use crate::parallel::lock;

/// One thread serves the usual case, in which each folder takes microseconds. Another joins it each time this passes.
const PATIENCE: Duration = Duration::from_millis(5);
/// How long after its deadline a scan may take to hand back what it has.
const GRACE: Duration = Duration::from_millis(20);

type Finding = Result<Resource, Skipped>;

/// A folder, and what was last found in it.
#[derive(Serialize, Deserialize)]
pub struct Source {
    pub folder: Folder,
    pub findings: Vec<Finding>,
    pub survey: Survey<Definition>,
    complete: bool,
    /// Alive while a thread works on this folder, so that a hung one is not joined by more.
    #[serde(skip)]
    busy: Weak<()>,
}

impl Source {
    pub fn new(folder: Folder) -> Self {
        Self {
            folder,
            findings: Vec::new(),
            survey: Survey::default(),
            complete: false,
            busy: Weak::new(),
        }
    }
}

struct Job {
    source: usize,
    folder: Folder,
    survey: Survey<Definition>,
    /// The last findings stand if the survey does.
    check_first: bool,
    findings: Arc<Mutex<Option<Vec<Finding>>>>,
    _busy: Arc<()>,
}

struct Done {
    source: usize,
    survey: Survey<Definition>,
    complete: bool,
    reads: u64,
}

/// Returns how many files were read, or `None` if no folder had changed.
pub fn update(
    sources: &mut [Source],
    settings: &Settings,
    changed: Option<&[PathBuf]>,
    deadline: Instant,
) -> Option<u64> {
    let mut jobs = VecDeque::new();
    for (at, source) in sources
        .iter_mut()
        .enumerate()
        .filter(|(_, source)| source.busy.strong_count() == 0)
    {
        // A path that a watcher has just reported is safe to look at from here.
        if changed.is_some() && source.survey.expire(changed) {
            source.complete = false;
        }
        if changed.is_none() || !source.complete {
            let busy = Arc::new(());
            source.busy = Arc::downgrade(&busy);
            let (folder, survey) = (source.folder.clone(), std::mem::take(&mut source.survey));
            let check_first = std::mem::take(&mut source.complete);
            jobs.push_back(Job {
                source: at,
                folder,
                survey,
                check_first,
                findings: Arc::default(),
                _busy: busy,
            });
        }
    }
    let shared: Vec<_> = jobs
        .iter()
        .map(|job| (job.source, job.findings.clone()))
        .collect();
    let settings = settings.clone();
    let mut reads = 0;
    for done in side_by_side(jobs, deadline + GRACE, move |job| {
        job.run(&settings, deadline)
    }) {
        (sources[done.source].survey, sources[done.source].complete) = (done.survey, done.complete);
        reads += done.reads;
    }
    let mut any_changed = false;
    for (source, findings) in shared {
        let source = &mut sources[source];
        if let Some(findings) = lock(&findings).take() {
            (source.findings, any_changed) = (findings, true);
        }
        if !source.complete {
            let path = source.folder.path.to_string_lossy().into_owned();
            let late = Err(Skipped {
                path,
                reason: "it could not be read to its end in time".into(),
            });
            source.findings.retain(|finding| *finding != late);
            source.findings.push(late);
            any_changed = true;
        }
    }
    any_changed.then_some(reads)
}

impl Job {
    fn run(mut self, settings: &Settings, deadline: Instant) -> Done {
        if !self.survey.expire(None) && self.check_first {
            return Done {
                source: self.source,
                survey: self.survey,
                complete: true,
                reads: 0,
            };
        }
        let findings = || lock(&self.findings);
        *findings() = Some(Vec::new());
        let report = &mut |finding| findings().get_or_insert_default().push(finding);
        let mut scan = Scan {
            settings,
            folder: &self.folder,
            survey: &mut self.survey,
            deadline,
            report,
            reads: 0,
        };
        let (complete, reads) = (scan.run(), scan.reads);
        // What an unfinished scan has read is kept, so that the next one gets further.
        if complete {
            self.survey.sweep();
        }
        Done {
            source: self.source,
            survey: self.survey,
            complete,
            reads,
        }
    }
}

/// The results of the jobs that end by `deadline`. The threads of the others are left behind.
fn side_by_side<J: Send + 'static, R: Send + 'static>(
    jobs: VecDeque<J>,
    deadline: Instant,
    work: impl Fn(J) -> R + Send + Sync + 'static,
) -> Vec<R> {
    let count = jobs.len();
    let (queue, work) = (Arc::new(Mutex::new(jobs)), Arc::new(work));
    let (sender, receiver) = mpsc::channel();
    let results = Arc::new(Mutex::new(Vec::with_capacity(count)));
    let mut idle = count == 0;
    while !idle {
        if !lock(&queue).is_empty() {
            let (queue, work, results, sender) =
                (queue.clone(), work.clone(), results.clone(), sender.clone());
            // A thread that cannot be started is tried again on the next round.
            let _ = std::thread::Builder::new().spawn(move || {
                let next = || lock(&queue).pop_front();
                while let Some(job) = next() {
                    let result = work(job);
                    let mut results = lock(&results);
                    results.push(result);
                    if results.len() == count {
                        let _ = sender.send(());
                    }
                }
            });
        }
        idle = receiver.recv_timeout(PATIENCE) != Err(RecvTimeoutError::Timeout)
            || Instant::now() >= deadline;
    }
    std::mem::take(&mut lock(&results))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_that_hangs_or_panics_does_not_cost_the_others() {
        let (_release, hold) = mpsc::channel::<()>();
        let hold = Mutex::new(hold);
        let work = move |job: &'static str| {
            match job {
                "hangs" => drop(hold.lock().unwrap().recv()),
                "panics" => panic!("on purpose"),
                _ => {}
            }
            job
        };
        let deadline = Instant::now() + Duration::from_secs(2);
        let mut done = side_by_side(["hangs", "a", "panics", "b"].into(), deadline, work);
        done.sort_unstable();
        assert_eq!(done, ["a", "b"]);
    }
}
