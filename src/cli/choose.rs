//! `ctxsup choose`, which ctxsup runs for itself to ask the selector in the background.

use anyhow::{Context, Result};

use crate::env::Env;
use crate::llm::background::{self, Job};
use crate::logfile;
use crate::place::Place;

pub fn run() -> Result<()> {
    let place = Place::current(&Env::current()?)?;
    logfile::install(&place.env);
    logfile::log_panics();
    // The parser's own message is dropped, because it may quote the prompt.
    let job: Option<Job> = serde_json::from_reader(std::io::stdin().lock()).ok();
    job.context("standard input holds no job")
        .and_then(|job| background::run(&place, &job))
        .inspect_err(|error| log::error!("the LLM selector failed: {error:#}"))
}
