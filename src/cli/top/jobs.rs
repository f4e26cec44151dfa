//! What `top` does off its own thread, so that no key has to wait: asking git, and running
//! ctxsup's other commands.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::Result;

use crate::env::Env;
use crate::place::Place;
use crate::session::work::Work;
use crate::store::{Session, Store};

/// A session's branch and the size of its diff, as they are shown. Outside git both are empty.
#[derive(Clone, Default, PartialEq)]
pub struct WorkSummary {
    pub branch: String,
    pub diff: String,
}

/// One of ctxsup's own commands.
pub struct OwnCommand {
    pub args: Vec<String>,
    /// What to tell the user if it succeeds and has nothing to say itself.
    pub success: String,
}

pub enum News {
    Measured {
        session: String,
        work: WorkSummary,
    },
    /// A command has ended, with this message.
    Ran(String),
}

pub struct Jobs {
    to_measure: Sender<(String, Work)>,
    report: Sender<News>,
    news: Receiver<News>,
}

impl Jobs {
    pub fn start(place: &Place) -> Self {
        let (report, news) = mpsc::channel();
        let (to_measure, queue) = mpsc::channel();
        let (place, measured) = (place.clone(), report.clone());
        std::thread::spawn(move || {
            for (session, work) in queue {
                let work = summarise(&work, &place.env);
                // Sending fails only once `top` is ending.
                let _ = measured.send(News::Measured { session, work });
            }
        });
        Self {
            to_measure,
            report,
            news,
        }
    }

    pub fn measure(&self, store: &mut Store, session: &Session) -> Result<()> {
        let work = Work::of(store, session)?;
        let _ = self.to_measure.send((session.id.clone(), work));
        Ok(())
    }

    /// The command goes on if the user leaves `top` before it ends.
    pub fn run(&self, command: OwnCommand) {
        let report = self.report.clone();
        std::thread::spawn(move || {
            let message = outcome(command).unwrap_or_else(|error| format!("error: {error:#}"));
            let _ = report.send(News::Ran(message));
        });
    }

    pub fn news(&self) -> Option<News> {
        self.news.try_recv().ok()
    }
}

fn summarise(work: &Work, env: &Env) -> WorkSummary {
    let diff = match work.size(env) {
        Ok(size) if size.files > 0 => {
            let noun = if size.files == 1 { "file" } else { "files" };
            format!("{} {noun} +{} -{}", size.files, size.added, size.removed)
        }
        _ => String::new(),
    };
    WorkSummary {
        branch: work.branch(env).unwrap_or_default(),
        diff,
    }
}

/// Runs a command, and returns what the user should know of it.
fn outcome(command: OwnCommand) -> Result<String> {
    let output = Command::new(std::env::current_exe()?)
        .args(&command.args)
        .stdin(Stdio::null())
        .process_group(0)
        .output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        let error = said.find("error: ").unwrap_or(0);
        return Ok(said[error..].to_owned());
    }
    // `send` says what it is waiting for, which is no longer true once it has succeeded.
    let notes = said
        .lines()
        .filter(|line| !line.starts_with("waiting for "));
    let notes = notes.collect::<Vec<_>>().join("; ");
    Ok(if notes.is_empty() {
        command.success
    } else {
        notes
    })
}
