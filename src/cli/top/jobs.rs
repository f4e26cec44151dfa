//! What `top` does off its own thread, so that no key has to wait: asking git, and running
//! ctxsup's other commands.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};

use anyhow::Result;

use crate::env::Env;
use crate::place::Place;
use crate::session::work::Work;
use crate::session::worktree::survey::{self, Survey};
use crate::session::{glance, program};
use crate::store::worktrees::Worktree;
use crate::store::{Session, Store};

/// What is shown of a session besides its row in the DB. What is not known is empty.
#[derive(Clone, Default, PartialEq)]
pub struct WorkSummary {
    pub branch: String,
    pub diff: String,
    pub task: String,
    pub question: String,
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
    Surveyed(Survey),
    /// A command has ended, with this message.
    Ran(String),
}

enum Errand {
    Measure(Box<Session>, Work, Option<PathBuf>),
    Survey(Vec<Worktree>),
}

pub struct Jobs {
    /// An upgrade may remove the file that this process runs from.
    pub program: PathBuf,
    to_measure: Sender<Errand>,
    report: Sender<News>,
    news: Receiver<News>,
}

impl Jobs {
    pub fn start(place: &Place) -> Result<Self> {
        let program = program::lasting_path(place)?;
        let (report, news) = mpsc::channel();
        let (to_measure, queue) = mpsc::channel();
        let (place, measured) = (place.clone(), report.clone());
        std::thread::spawn(move || {
            for errand in queue {
                let news = match errand {
                    Errand::Measure(session, work, transcript) => News::Measured {
                        work: summarise(&session, &work, transcript.as_deref(), &place.env),
                        session: session.id,
                    },
                    Errand::Survey(worktrees) => News::Surveyed(survey::of(&place.env, &worktrees)),
                };
                // Sending fails only once `top` is ending.
                let _ = measured.send(news);
            }
        });
        Ok(Self {
            program,
            to_measure,
            report,
            news,
        })
    }

    pub fn measure(&self, store: &mut Store, session: &Session) -> Result<()> {
        let work = Work::of(store, session)?;
        let transcript = store.read(|tx| tx.transcript(&session.id))?;
        let _ = self
            .to_measure
            .send(Errand::Measure(Box::new(session.clone()), work, transcript));
        Ok(())
    }

    pub fn survey(&self, worktrees: Vec<Worktree>) {
        let _ = self.to_measure.send(Errand::Survey(worktrees));
    }

    /// The command goes on if the user leaves `top` before it ends.
    pub fn run(&self, command: OwnCommand) {
        let (report, program) = (self.report.clone(), self.program.clone());
        std::thread::spawn(move || {
            let message =
                outcome(&program, command).unwrap_or_else(|error| format!("error: {error:#}"));
            let _ = report.send(News::Ran(message));
        });
    }

    pub fn news(&self) -> Option<News> {
        self.news.try_recv().ok()
    }
}

fn summarise(session: &Session, work: &Work, transcript: Option<&Path>, env: &Env) -> WorkSummary {
    let diff = match work.size(env) {
        Ok(size) if size.files > 0 => format!("+{} -{}", size.added, size.removed),
        _ => String::new(),
    };
    WorkSummary {
        branch: work.branch(env).unwrap_or_default(),
        diff,
        task: glance::task(session, transcript).unwrap_or_default(),
        question: glance::question(env, session).unwrap_or_default().question,
    }
}

/// Runs a command, and returns what the user should know of it.
fn outcome(program: &Path, command: OwnCommand) -> Result<String> {
    let output = Command::new(program)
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
    let printed = String::from_utf8_lossy(&output.stdout);
    let notes = printed
        .lines()
        .filter(|_| command.args[0] == "merge")
        .chain(notes);
    let notes = notes.collect::<Vec<_>>().join("; ");
    Ok(if notes.is_empty() {
        command.success
    } else {
        notes
    })
}
