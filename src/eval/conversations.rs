//! The measures of how well whole conversations were served.
//!
//! A doc is sent once in a conversation, so a turn cannot be judged alone: what it requires may
//! have arrived earlier, and what it was sent may be needed later.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use super::cases::Case;
use super::{harmonic_mean, ratio};

/// What one prompt of a conversation was given.
pub struct GivenTurn<'a> {
    pub case: &'a Case,
    pub sent: Vec<SentDoc>,
    /// All the text that was added to the prompt, and its size.
    pub context: String,
    pub context_tokens: usize,
}

/// A doc, or a part of one.
pub struct SentDoc {
    pub path: String,
    pub tokens: usize,
    /// Whether it is a rule that applies whatever the prompt says.
    pub standing: bool,
}

/// What went right and wrong at one turn. A doc counts only at the first turn that sends it, and at
/// the first that requires it.
#[derive(Serialize)]
pub struct TurnVerdict<'a> {
    pub id: &'a Value,
    pub conversation: &'a Value,
    #[serde(skip)]
    pub prompt: &'a str,
    pub docs: Vec<String>,
    /// Required, and not sent by now.
    pub missed: Vec<String>,
    /// Those of `missed` that a pointer or the map has named.
    pub pointed_to: Vec<String>,
    /// Sent, though no turn of the conversation requires or accepts it.
    pub wrong: Vec<String>,
}

/// Counts that are pooled over conversations.
#[derive(Default, Serialize)]
pub struct Tally {
    conversations: usize,
    sent: usize,
    wanted: usize,
    due: usize,
    in_time: usize,
    reached: usize,
    waste_tokens: usize,
    hint_tokens: usize,
    standing_tokens: usize,
}

/// A ratio with nothing to divide by is `None`.
#[derive(Serialize)]
pub struct ConversationMeasures {
    pub n: usize,
    /// Of the docs sent, the share that some turn of their conversation requires or accepts.
    pub wanted: Option<f64>,
    /// Of the docs required, the share sent by the first turn that requires them.
    pub in_time: Option<f64>,
    /// The harmonic mean of `wanted` and `in_time`.
    pub score: Option<f64>,
    /// As `in_time`, but a doc also counts if it was only pointed to.
    pub reach: Option<f64>,
    /// Tokens per conversation of docs that no turn wants.
    pub waste: usize,
    /// Tokens per conversation of all that is not a doc: pointers, the map, suggestions, framing.
    pub hints: usize,
    /// Tokens per conversation of standing rules, which count as neither wanted nor waste.
    pub standing: usize,
}

impl Tally {
    /// Counts one conversation, and returns a verdict for each of its turns.
    pub fn add<'a>(&mut self, turns: &[GivenTurn<'a>]) -> Vec<TurnVerdict<'a>> {
        self.conversations += 1;
        let mut welcome = BTreeSet::new();
        for turn in turns {
            welcome.extend(turn.case.required.union(&turn.case.acceptable));
        }

        let mut held = BTreeSet::new();
        let mut due = BTreeSet::new();
        let mut verdicts = Vec::new();
        for (position, turn) in turns.iter().enumerate() {
            let mut verdict = TurnVerdict::empty(turn.case);
            for doc in &turn.sent {
                verdict.docs.push(doc.path.clone());
                let is_new = held.insert(&doc.path);
                let is_welcome = welcome.contains(&doc.path);
                self.count_sent(doc, is_new, is_welcome);
                if is_new && !is_welcome && !doc.standing {
                    verdict.wrong.push(doc.path.clone());
                }
            }
            let doc_tokens: usize = turn.sent.iter().map(|doc| doc.tokens).sum();
            self.hint_tokens += turn.context_tokens.saturating_sub(doc_tokens);

            for path in &turn.case.required {
                if !due.insert(path) {
                    continue;
                }
                self.due += 1;
                if held.contains(path) {
                    self.in_time += 1;
                    self.reached += 1;
                    continue;
                }
                verdict.missed.push(path.clone());
                let so_far = &turns[..=position];
                if so_far.iter().any(|turn| lists(&turn.context, path)) {
                    self.reached += 1;
                    verdict.pointed_to.push(path.clone());
                }
            }
            verdicts.push(verdict);
        }
        verdicts
    }

    fn count_sent(&mut self, doc: &SentDoc, is_new: bool, is_welcome: bool) {
        if doc.standing {
            self.standing_tokens += doc.tokens;
            return;
        }
        if !is_welcome {
            self.waste_tokens += doc.tokens;
        }
        if is_new {
            self.sent += 1;
            self.wanted += usize::from(is_welcome);
        }
    }

    pub fn measures(&self) -> ConversationMeasures {
        let wanted = ratio(self.wanted, self.sent);
        let in_time = ratio(self.in_time, self.due);
        let conversations = self.conversations.max(1);
        ConversationMeasures {
            n: self.conversations,
            wanted,
            in_time,
            score: harmonic_mean(in_time, wanted),
            reach: ratio(self.reached, self.due),
            waste: self.waste_tokens / conversations,
            hints: self.hint_tokens / conversations,
            standing: self.standing_tokens / conversations,
        }
    }
}

impl<'a> TurnVerdict<'a> {
    fn empty(case: &'a Case) -> Self {
        Self {
            id: &case.id,
            conversation: &case.conversation,
            prompt: &case.prompt,
            docs: Vec::new(),
            missed: Vec::new(),
            pointed_to: Vec::new(),
            wrong: Vec::new(),
        }
    }
}

/// Whether a line of `context` is a list item that starts with `path`. The text is searched, and
/// not the history, because the text is all that the agent sees.
fn lists(context: &str, path: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    context.lines().any(|line| match line.split_once(path) {
        Some((before, after)) => {
            !before.is_empty() && !before.contains(is_word) && !after.starts_with(is_word)
        }
        None => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::parse_cases;

    fn doc(path: &str, tokens: usize) -> SentDoc {
        SentDoc {
            path: path.to_owned(),
            tokens,
            standing: path == "always.md",
        }
    }

    #[test]
    fn a_doc_counts_once_and_only_if_it_is_in_time() {
        let cases = parse_cases(
            r#"{"prompt": "1", "required": ["late.md", "listed.md"]}
               {"prompt": "2", "required": ["early.md", "late.md"], "acceptable": []}"#,
        )
        .unwrap();
        let turns = [
            GivenTurn {
                case: &cases[0],
                sent: vec![doc("always.md", 7), doc("early.md", 10), doc("odd.md", 20)],
                context: "- listed.md: A title\nSee late.md\n- late.mdx\n".to_owned(),
                context_tokens: 40,
            },
            GivenTurn {
                case: &cases[1],
                sent: vec![doc("late.md", 10), doc("odd.md", 5)],
                context: String::new(),
                context_tokens: 16,
            },
        ];
        let mut tally = Tally::default();
        let verdicts = tally.add(&turns);
        assert_eq!(verdicts[0].missed, ["late.md", "listed.md"]);
        assert_eq!(verdicts[0].pointed_to, ["listed.md"]);
        assert_eq!(verdicts[0].wrong, ["odd.md"]);
        assert!(verdicts[1].missed.is_empty() && verdicts[1].wrong.is_empty());

        let measures = tally.measures();
        assert_eq!(measures.wanted, Some(2.0 / 3.0));
        assert_eq!(measures.in_time, Some(1.0 / 3.0));
        assert_eq!(measures.reach, Some(2.0 / 3.0));
        assert!((measures.score.unwrap() - 4.0 / 9.0).abs() < 1e-9);
        assert_eq!(
            (measures.waste, measures.hints, measures.standing),
            (25, 4, 7)
        );
    }
}
