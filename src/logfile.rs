//! The log file behind the `log` macros. Only its owner can read it, and its size is bounded.
//! Callers must not log prompts or environment variables.

use std::fs::{self};
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::env::Env;
use crate::files::open_private;
use crate::text;

/// At this size the log is renamed to `ctxsup.log.1`, replacing the previous one.
const MAX_BYTES: u64 = 512 << 10;
const MAX_LINE: usize = 600;

struct LogFile(PathBuf);

pub fn install(env: &Env) {
    if log::set_logger(Box::leak(Box::new(LogFile(env.log())))).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

/// Sends panics to the log alone, for a process whose streams belong to an agent.
pub fn log_panics() {
    // Only the location is logged, because a panic message can quote a prompt.
    std::panic::set_hook(Box::new(|panic| {
        log::error!("panic at {:?}", panic.location().map(ToString::to_string))
    }));
}

/// The error lines of the last day, oldest first.
pub fn recent_faults(env: &Env) -> Vec<String> {
    let since = timestamp(chrono::Utc::now() - chrono::TimeDelta::days(1));
    let log = text::read(&env.log(), 2 * MAX_BYTES).unwrap_or_default();
    let is_fault = |line: &&str| {
        *line >= since.as_str() && line.split(' ').nth(1) == Some(Level::Error.as_str())
    };
    log.lines().filter(is_fault).map(str::to_owned).collect()
}

fn timestamp(time: chrono::DateTime<chrono::Utc>) -> String {
    time.to_rfc3339_opts(chrono::SecondsFormat::Millis, true)
}

impl LogFile {
    fn append(&self, level: Level, message: &str) -> Result<()> {
        if fs::metadata(&self.0).is_ok_and(|meta| meta.len() > MAX_BYTES) {
            fs::rename(&self.0, self.0.with_extension("log.1"))?;
        }
        let line = format!(
            "{} {level} {}\n",
            timestamp(chrono::Utc::now()),
            text::one_line(message, MAX_LINE)
        );
        // One write to a file in append mode, so that lines from parallel hooks do not mix.
        let mut file = open_private(&self.0)?;
        file.write_all(line.as_bytes())?;
        Ok(())
    }
}

impl Log for LogFile {
    fn enabled(&self, metadata: &Metadata) -> bool {
        // Libraries are not logged, because an HTTP library's lines can hold a header with an API
        // key.
        metadata.target().starts_with("ctxsup")
    }

    fn log(&self, record: &Record) {
        if self.enabled(record.metadata()) {
            // There is nowhere left to report a log that cannot be written.
            let _ = self.append(record.level(), &record.args().to_string());
        }
    }

    fn flush(&self) {}
}

/// For a fault that must not stop the rest of the work.
pub fn log_error<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| log::error!("{error:#}")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::place::Place;

    #[test]
    fn the_log_stays_bounded_and_lists_its_faults() {
        let (_dir, place) = Place::scratch();
        let log = LogFile(place.env.log());
        for _ in 0..3000 {
            log.append(Level::Info, &"x".repeat(5000)).unwrap();
        }
        log.append(Level::Error, "two\nlines").unwrap();
        let size: u64 = fs::read_dir(&place.env.state)
            .unwrap()
            .map(|file| file.unwrap().metadata().unwrap().len())
            .sum();
        assert!(size < 2 * MAX_BYTES + 2000, "{size}");
        assert!(
            matches!(&recent_faults(&place.env)[..], [fault] if fault.ends_with("ERROR two lines"))
        );
    }
}
