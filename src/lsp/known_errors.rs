//! The errors that stand in one file, and which of them are the same as before.
//!
//! An error keeps its number for as long as it stands, wherever its line moves. One that was fixed
//! and comes back gets a new number, and so is sent again.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering};

use super::protocol::Reported;
use crate::text;

/// The most errors that are remembered although the latest report lacks them.
const MAX_ABSENT: usize = 5000;

static NEXT_NUMBER: AtomicU64 = AtomicU64::new(1);

/// One text of a file.
pub struct Text {
    pub content: String,
    /// False for a text that the agent found, or that the user wrote between two turns.
    pub is_agents: bool,
}

#[derive(Clone, Debug)]
pub struct Error {
    /// No other error in this process has it.
    pub number: u64,
    /// Counted from 1.
    pub line: usize,
    pub message: String,
    /// Whether it first appeared in a text that the agent wrote.
    pub is_agents: bool,
    line_hash: u64,
}

#[derive(Default)]
pub struct KnownErrors {
    errors: Vec<Error>,
    /// Those that the latest report lacks. A server may report in stages, such as syntax first and
    /// types later, so they count as fixed only once it has finished.
    absent: Vec<Error>,
    /// The lines of a text that was not the agent's, and on which the server never reported. An
    /// error on one of them may have been there all along.
    unchecked_lines: HashSet<u64>,
}

impl KnownErrors {
    pub fn errors(&self) -> &[Error] {
        &self.errors
    }

    /// Takes a server's whole report on `text`.
    pub fn update(&mut self, reported: Vec<Reported>, text: &Text) {
        let lines = line_hashes(text);
        let mut errors = Vec::new();
        for Reported { line, message } in reported {
            let line_hash = lines.get(line).copied().unwrap_or_default();
            errors.push(Error {
                number: NEXT_NUMBER.fetch_add(1, Ordering::Relaxed),
                line: line + 1,
                message,
                is_agents: text.is_agents && !self.unchecked_lines.contains(&line_hash),
                line_hash,
            });
        }
        let mut earlier = std::mem::take(&mut self.errors);
        earlier.append(&mut self.absent);

        // Errors with one message are told apart by the text of their lines. Those that are left
        // over after that may be on lines that were edited without being fixed.
        let unmatched = inherit(errors.iter_mut().collect(), &mut earlier, |error| {
            (text::hash(&error.message), error.line_hash)
        });
        inherit(unmatched, &mut earlier, |error| {
            (text::hash(&error.message), 0)
        });
        earlier.truncate(MAX_ABSENT);
        self.absent = earlier;
        self.errors = errors;
    }

    /// Call this when the server has finished its report.
    pub fn settle(&mut self) {
        self.absent.clear();
        self.unchecked_lines.clear();
    }

    /// Call this when the server has been given up on for `text`.
    pub fn pass_over(&mut self, text: &Text) {
        if !text.is_agents {
            self.unchecked_lines = line_hashes(text).into_iter().collect();
        }
    }
}

fn line_hashes(text: &Text) -> Vec<u64> {
    let lines = text.content.lines();
    lines.map(|line| text::hash(line.trim())).collect()
}

/// Gives each of `errors` the identity of an earlier one with the same key, which leaves `earlier`.
/// Returns the errors for which there was none.
fn inherit<'a>(
    errors: Vec<&'a mut Error>,
    earlier: &mut Vec<Error>,
    key: fn(&Error) -> (u64, u64),
) -> Vec<&'a mut Error> {
    let mut by_key: HashMap<_, VecDeque<&Error>> = HashMap::new();
    for error in earlier.iter() {
        by_key.entry(key(error)).or_default().push_back(error);
    }
    let (mut unmatched, mut taken) = (Vec::new(), HashSet::new());
    for error in errors {
        match by_key.get_mut(&key(error)).and_then(VecDeque::pop_front) {
            Some(same) => {
                error.number = same.number;
                error.is_agents = same.is_agents;
                taken.insert(same.number);
            }
            None => unmatched.push(error),
        }
    }
    earlier.retain(|error| !taken.contains(&error.number));
    unmatched
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(content: &str, is_agents: bool) -> Text {
        let content = content.to_owned();
        Text { content, is_agents }
    }

    /// Reports one and the same message on each of `lines`.
    fn report(standing: &mut KnownErrors, text: &Text, lines: &[usize]) -> Vec<Error> {
        let reported = lines.iter().map(|&line| Reported {
            line,
            message: "undefined".into(),
        });
        standing.update(reported.collect(), text);
        standing.errors().to_vec()
    }

    #[test]
    fn of_two_errors_with_one_message_the_one_on_the_added_line_is_new() {
        let mut standing = KnownErrors::default();
        let old = report(&mut standing, &text("a(x)", false), &[0]);
        standing.settle();
        let now = report(&mut standing, &text("b(x)\na(x)", true), &[0, 1]);
        assert!(now[0].is_agents && !now[1].is_agents);
        assert_eq!((now[1].number, now[1].line), (old[0].number, 2));
    }

    #[test]
    fn an_error_counts_as_fixed_only_when_the_report_is_finished() {
        let (mut standing, text) = (KnownErrors::default(), text("a(x)", true));
        let number = report(&mut standing, &text, &[0])[0].number;
        report(&mut standing, &text, &[]);
        assert_eq!(report(&mut standing, &text, &[0])[0].number, number);
        report(&mut standing, &text, &[]);
        standing.settle();
        assert_ne!(report(&mut standing, &text, &[0])[0].number, number);
    }

    #[test]
    fn without_a_report_on_the_old_text_only_changed_lines_have_new_errors() {
        let mut standing = KnownErrors::default();
        standing.pass_over(&text("a(x)", false));
        let now = report(&mut standing, &text("a(x)\nb(x)", true), &[0, 1]);
        assert!(!now[0].is_agents && now[1].is_agents);
    }
}
