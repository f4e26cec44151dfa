//! Which actions a prompt asks for. "Why did that commit fail?" asks for none.

use super::prose::wording::{self, Wording};
use crate::agent::tools::Action;

/// People ask at the start or the end of a prompt, and paste in between.
const END_BYTES: usize = 600;
const QUESTIONS: &str = "what|whats|why|how|where|which|who|when|is|are|was|were|does|did|do we|do you|has|have we|have you|should|shouldnt|isnt|arent|doesnt|didnt|wasnt|explain|describe|summarize|summarise|tell me|show me";

const VERB_LEADS: [&str; 18] = [
    "a", "ahead", "also", "and", "can", "force", "git", "just", "lets", "now", "ok", "okay",
    "please", "pls", "then", "to", "yes", "you",
];

#[derive(Default)]
pub struct Asked {
    pub actions: Vec<Action>,
    /// Whether it asks for anything but answers.
    pub wants_change: bool,
}

impl Asked {
    pub fn in_prompt(prompt: &str) -> Self {
        let head = &prompt[..prompt.floor_char_boundary(END_BYTES)];
        let tail = &prompt
            [prompt.ceil_char_boundary(prompt.len().saturating_sub(END_BYTES).max(head.len()))..];
        let mut asked = Self::default();
        for sentence in wording::sentences(&format!("{head}\n\n{tail}").replace('?', "?\n\n")) {
            let words = Wording::of(&sentence).without("ok|okay|so|and|but|also|please|hmm");
            if !words.starts_with(QUESTIONS) {
                asked.wants_change = true;
                asked.actions.extend(in_sentence(&sentence));
            }
        }
        asked.actions.sort_unstable();
        asked.actions.dedup();
        asked
    }
}

fn in_sentence(sentence: &str) -> Vec<Action> {
    let mut actions = Vec::new();
    for clause in sentence.split([',', ':']).map(Wording::of) {
        // What follows a negation is not asked for.
        let negated = clause.clause_from("dont|do not|never|without|no need|not", 5);
        let words = clause.without("the commit|this commit|that commit|last commit|previous commit|latest commit|each commit|per commit|pre commit|post commit|commit hash|commit history|in commit|from commit|of commit|on commit|push notification|push notifications|push back");
        let has = |phrases: &str| {
            words.has(phrases) && !negated.as_ref().is_some_and(|it| it.has(phrases))
        };
        let follows = |verbs: &str, objects: &str| {
            has(verbs)
                && words
                    .clause_from(verbs, 6)
                    .is_some_and(|it| it.has(objects))
        };
        // Either word is as often a noun, as in "the push handler".
        let orders = |verb: &str| {
            let follows_a_lead = |lead: &&str| words.has(&format!("{lead} {verb}"));
            has(verb) && (words.starts_with(verb) || VERB_LEADS.iter().any(follows_a_lead))
        };
        let opens_request = follows(
            "open|create|make|submit|raise|send|draft|file|prepare|put up",
            "pr|prs|pull request|merge request|mr",
        );
        let command = sentence
            .strip_prefix('/')
            .and_then(|it| it.split(' ').next());
        let is_review_command = command.is_some_and(|name| Wording::of(name).has("review"));
        let ships = has("ship it|ship this|land it|land this");
        let about = [
            (
                Action::Test,
                follows("add|write|create|update", "test|tests|spec|specs"),
            ),
            (
                Action::Dependency,
                follows(
                    "add|install|introduce",
                    "dependency|dependencies|crate|gem|library",
                ),
            ),
            (Action::Branch, follows("create|make|start|new", "branch")),
            (
                Action::Commit,
                orders("commit")
                    || follows("create|make|amend", "commit")
                    || (has("organize|organise|split|squash|group") && has("commits"))
                    || ships,
            ),
            (
                Action::Pr,
                orders("push")
                    || opens_request
                    || ships
                    || (command.is_some() && !is_review_command && words.starts_with("pr|ship")),
            ),
            (
                Action::Review,
                is_review_command
                    || ((words.starts_with("review|code review")
                        || has("you review|please review"))
                        && has("pr|pull|branch|diff|changes|code")),
            ),
        ];
        actions.extend(
            about
                .into_iter()
                .filter_map(|(action, is_asked)| is_asked.then_some(action)),
        );
    }
    actions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_asks_for_an_action_and_a_question_or_a_ban_does_not() {
        use Action::*;
        for (prompt, expected) in [
            ("fix it, commit and open a PR", &[Commit, Pr][..]),
            ("/review", &[Review]),
            ("/pr-review 7", &[Review]),
            ("/pr", &[Pr]),
            ("could you review my changes?", &[Review]),
            ("link to a review of the code", &[]),
            ("add a regression test. Don't commit yet", &[Test]),
            ("why did the push fail?", &[]),
            ("look at the last commit", &[]),
        ] {
            assert_eq!(Asked::in_prompt(prompt).actions, expected, "{prompt}");
        }
    }
}
