//! The chosen session's pane, as `top` shows it.

use std::time::{Duration, Instant};

use crate::agent::dialog::Asking;
use crate::env::Env;
use crate::session::liveness;
use crate::store::{Session, Status};
use crate::tmux::Pane;

/// Each capture starts a tmux process, so a pane at rest is captured less often.
const INTERVAL_AT_WORK: Duration = Duration::from_millis(250);
const INTERVAL_AT_REST: Duration = Duration::from_millis(1400);

#[derive(Default)]
pub struct PaneView {
    text: String,
    source: Option<Source>,
}

struct Source {
    session: String,
    status: Status,
    /// `None` for a session that has ended or has no pane.
    pane: Option<Pane>,
    captured_at: Instant,
}

impl PaneView {
    /// Captures the pane of `chosen` if that is due, and returns whether the text has changed.
    pub fn refresh(&mut self, chosen: Option<&Session>, env: &Env) -> bool {
        let Some(session) = chosen else {
            self.source = None;
            return !std::mem::take(&mut self.text).is_empty();
        };
        let interval = if session.is_at_work() {
            INTERVAL_AT_WORK
        } else {
            INTERVAL_AT_REST
        };
        let source = match &mut self.source {
            Some(source) if source.session == session.id && source.status == session.status => {
                if source.captured_at.elapsed() < interval {
                    return false;
                }
                source.captured_at = Instant::now();
                source
            }
            other => other.insert(Source {
                session: session.id.clone(),
                status: session.status,
                pane: liveness::live_pane(env, session).ok(),
                captured_at: Instant::now(),
            }),
        };
        let text = match &source.pane {
            Some(pane) => pane.visible_text().unwrap_or_default(),
            None if session.is_live() => "It was not started by `ctxsup run`.".to_owned(),
            None if session.is_interrupted => "A reboot or the end of tmux ended it. r resumes it, R all such, and x dismisses it.".to_owned(),
None => "It has ended; r resumes it.".to_owned(),
        };
        let has_changed = text != self.text;
        self.text = text;
        has_changed
    }

    /// The dialog that is on show.
    pub fn asking(&self) -> Option<Asking> {
        Asking::on(&self.text)
    }

    /// The pane's last `count` rows. The CLIs leave a gap above their input box, which would push
    /// the reply out of sight, so each run of empty rows counts as one.
    pub fn last_rows(&self, count: usize) -> Vec<&str> {
        let mut rows: Vec<&str> = self.text.trim_end().lines().map(str::trim_end).collect();
        rows.dedup_by(|row, above| row.is_empty() && above.is_empty());
        rows.split_off(rows.len().saturating_sub(count))
    }
}
