//! One file in one server: giving it the file's texts, and matching its reports to them.
//!
//! The server gets one text at a time, and the next only when it has finished with the last. That
//! is what tells which errors an edit brought, and which text a report without a version is for.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;

use super::channel::Channel;
use super::known_errors::{Error, KnownErrors, Text};
use super::languages;
use super::protocol::{self, Reported};

/// If the agent edits faster than the server checks, the texts in between are left out.
const MAX_WAITING_TEXTS: usize = 3;
const MAX_REPEATS: u32 = 5;
/// How long a text waits for a pushed report. Some servers push none for a file without errors.
const PUSH_TIMEOUT: Duration = Duration::from_secs(5);
const FIRST_PUSH_TIMEOUT: Duration = Duration::from_secs(15);
/// No message says that a pushed report is the last for a text, so this much silence does.
const SILENCE_AFTER_VERSIONED: Duration = Duration::from_millis(50);
/// typescript-language-server, which names no versions, reports on syntax first and on types later.
const SILENCE_AFTER_UNVERSIONED: Duration = Duration::from_millis(700);
/// Between those two stages it loads the project, if this is its first file.
const SILENCE_AFTER_FIRST_UNVERSIONED: Duration = Duration::from_secs(3);

enum Phase {
    /// The server does not have the file.
    Closed,
    /// It has been told to close the file, and what it says until then is about the last text.
    Closing,
    Pulling,
    /// It may still push a report until `until`. Each report moves that, but not past `limit`.
    Listening {
        until: Instant,
        limit: Instant,
    },
    Idle,
}

pub struct Document {
    pub file: PathBuf,
    /// When the agent last touched it or a prompt named it.
    pub used_at: Instant,
    /// The text that the server has, or gets first.
    text: Text,
    waiting: VecDeque<Text>,
    version: i32,
    phase: Phase,
    /// Whether `standing` is about `text`.
    is_reported: bool,
    needs_pull: bool,
    /// How often in a row the server has asked for a pull to be repeated.
    repeats: u32,
    standing: KnownErrors,
    /// rust-analyzer is pulled for its own errors, and pushes those of the compiler, which checks
    /// only what is on the disk.
    pushed: KnownErrors,
    /// Whether `pushed` is about `text`.
    is_pushed: bool,
}

impl Document {
    pub fn new(file: PathBuf, text: Text) -> Self {
        Self {
            file,
            used_at: Instant::now(),
            text,
            waiting: VecDeque::new(),
            version: 0,
            phase: Phase::Closed,
            is_reported: false,
            needs_pull: false,
            repeats: 0,
            standing: KnownErrors::default(),
            pushed: KnownErrors::default(),
            is_pushed: false,
        }
    }

    pub fn newest_text(&self) -> &Text {
        self.waiting.back().unwrap_or(&self.text)
    }

    /// Takes the file's present text, and returns whether it differs from the last.
    pub fn offer(&mut self, text: Text) -> bool {
        if self.has_finished() && self.is_reported {
            self.standing.settle();
        }
        if text.content == self.newest_text().content {
            self.needs_pull |= !self.is_reported && self.has_finished();
            return false;
        }
        if self.waiting.len() == MAX_WAITING_TEXTS {
            self.waiting.pop_back();
        }
        self.waiting.push_back(text);
        true
    }

    /// The errors in the newest text, or `None` if the server has not reported on that yet.
    pub fn errors(&self) -> Option<Vec<&Error>> {
        let own = self.standing.errors();
        let is_news =
            |pushed: &&Error| self.is_pushed && own.iter().all(|it| it.line != pushed.line);
        let all = own
            .iter()
            .chain(self.pushed.errors().iter().filter(is_news));
        (self.is_reported && self.waiting.is_empty()).then(|| all.collect())
    }

    /// Has the errors pulled again, since a change elsewhere can bring or fix some.
    pub fn recheck(&mut self) {
        self.needs_pull = true;
    }

    /// Call this when the server has been killed. Its successor gets the text anew.
    pub fn lose_server(&mut self) {
        self.phase = Phase::Closed;
    }

    /// When [`Self::advance`] has something to do even if the server stays silent.
    pub fn next_step(&self) -> Option<Instant> {
        match self.phase {
            Phase::Listening { until, .. } if !self.waiting.is_empty() => Some(until),
            _ => None,
        }
    }

    fn has_finished(&self) -> bool {
        match self.phase {
            Phase::Idle => true,
            Phase::Listening { until, .. } => until <= Instant::now(),
            Phase::Closed | Phase::Closing | Phase::Pulling => false,
        }
    }

    /// Sends the server whatever it is ready for.
    pub fn advance(&mut self, link: &mut Channel) {
        if matches!(self.phase, Phase::Closed) {
            self.open(link);
        } else if self.has_finished() {
            if let Some(text) = self.waiting.pop_front() {
                self.replace_text(text, link);
            } else if self.needs_pull && link.pulls {
                self.pull(link);
            }
        }
    }

    fn replace_text(&mut self, text: Text, link: &mut Channel) {
        if self.is_reported {
            self.standing.settle();
        } else {
            self.standing.pass_over(&self.text);
        }
        if std::mem::take(&mut self.is_pushed) {
            self.pushed.settle();
        }
        self.pushed.pass_over(&self.text);
        self.text = text;
        self.is_reported = false;
        if link.pulls || link.names_versions || !link.answers_barriers {
            self.change(link);
        } else {
            // After a mere change, such a server may mix errors of the last text into its report,
            // or push none because the errors are the same. Closing makes it forget them.
            self.close(link);
            link.barrier(&self.file);
            self.phase = Phase::Closing;
        }
    }

    fn open(&mut self, link: &mut Channel) {
        self.version = link.next_number();
        let params = json!({"textDocument": {
            "uri": protocol::uri(&self.file),
            "languageId": languages::id(&self.file),
            "version": self.version,
            "text": self.text.content,
        }});
        link.notify("textDocument/didOpen", params);
        self.await_report(link);
    }

    fn change(&mut self, link: &mut Channel) {
        self.version = link.next_number();
        let uri = protocol::uri(&self.file);
        let params = json!({
            "textDocument": {"uri": uri, "version": self.version},
            "contentChanges": [{"text": self.text.content}],
        });
        link.notify("textDocument/didChange", params);
        if link.wants_saves {
            let params = json!({"textDocument": {"uri": uri}});
            link.notify("textDocument/didSave", params);
        }
        self.await_report(link);
    }

    pub fn close(&mut self, link: &mut Channel) {
        if !matches!(self.phase, Phase::Closed | Phase::Closing) {
            let params = json!({"textDocument": {"uri": protocol::uri(&self.file)}});
            link.notify("textDocument/didClose", params);
        }
        link.forget(&self.file);
        self.phase = Phase::Closed;
    }

    fn await_report(&mut self, link: &mut Channel) {
        link.connection.expect_output();
        if link.pulls {
            return self.pull(link);
        }
        let timeout = if link.is_warm {
            PUSH_TIMEOUT
        } else {
            FIRST_PUSH_TIMEOUT
        };
        let until = Instant::now() + timeout;
        let limit = until + SILENCE_AFTER_FIRST_UNVERSIONED;
        self.phase = Phase::Listening { until, limit };
    }

    fn pull(&mut self, link: &mut Channel) {
        link.pull(&self.file);
        self.needs_pull = false;
        self.phase = Phase::Pulling;
    }

    /// Takes the response to the barrier that followed the closing of the file.
    pub fn take_barrier(&mut self) {
        self.phase = Phase::Closed;
    }

    /// Takes the response to a pull. `errors` is `None` if the server declined.
    pub fn take_pulled(&mut self, errors: Option<Vec<Reported>>, is_to_be_repeated: bool) {
        self.phase = Phase::Idle;
        self.repeats = if is_to_be_repeated {
            self.repeats + 1
        } else {
            0
        };
        self.needs_pull |= (1..=MAX_REPEATS).contains(&self.repeats);
        if let Some(errors) = errors {
            self.standing.update(errors, &self.text);
            self.is_reported = true;
        }
    }

    /// Takes a pushed report, unless it is about another text.
    pub fn take_pushed(&mut self, errors: Vec<Reported>, version: Option<i64>, link: &mut Channel) {
        if link.pulls && version == Some(self.version.into()) {
            self.pushed.update(errors, &self.text);
            self.is_pushed = true;
            return;
        }
        let Phase::Listening { until, limit } = &mut self.phase else {
            return;
        };
        let silence = match version {
            Some(version) if version == i64::from(self.version) => SILENCE_AFTER_VERSIONED,
            Some(_) => return,
            None if link.names_versions => return,
            None if !link.is_warm && errors.is_empty() => SILENCE_AFTER_FIRST_UNVERSIONED,
            None => SILENCE_AFTER_UNVERSIONED,
        };
        *until = (Instant::now() + silence).min(*limit);
        link.is_warm = true;
        self.standing.update(errors, &self.text);
        self.is_reported = true;
    }
}
