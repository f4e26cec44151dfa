//! A prompt taken apart: what the user asks, what they pasted, and the files and docs that they
//! name.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::language::Language;
use super::paste::split;
use super::references::References;
use super::words::words_with_shares;
use super::{synonyms, terms};
use crate::catalog::markup;

/// Only this much of each end of a long prompt is read, since people ask before or after a paste.
const END_BYTES: usize = 8 << 10;
/// Terms are taken from this much of each end of the request, and likewise of the paste.
const REQUEST_END_BYTES: usize = 1000;
const PASTE_END_BYTES: usize = 400;
const MAX_TERMS: usize = 64;
const MAX_KEPT_WORDS: usize = 12;

const COMMON_WEIGHT: f32 = 0.35;
const PASTE_WEIGHT: f32 = 0.5;
const MAX_PASTE_WEIGHT: f32 = 6.0;
/// A file's path says where the work is, and not that a doc is needed. It counts for less than a
/// word that tells of the subject.
const PATH_WEIGHT: f32 = 0.35;
const SYNONYM_WEIGHT: f32 = 0.5;
const PREVIOUS_WEIGHT: f32 = 0.8;

/// How the lines start that Claude puts around an approved plan.
const PLAN_OPENING: &str = "Implement the following plan:";
const PLAN_CLOSING: &str = "If you need specific details from before exiting plan mode";

/// A follow-up has at most this many terms, and one of these phrases.
const FOLLOW_UP_TERMS: usize = 5;
const FOLLOW_UP_OPENERS: [&str; 7] = [
    "and",
    "also",
    "now for",
    "what about",
    "how about",
    "next",
    "then for",
];
const FOLLOW_UP_PHRASES: [&str; 9] = [
    "same",
    "likewise",
    "similarly",
    "ditto",
    "as well",
    "another",
    "one more",
    "again for",
    "that for",
];

#[derive(Clone, Debug)]
pub struct Term {
    pub text: String,
    /// As the user wrote it.
    pub word: String,
    pub weight: f32,
    /// `text` is not the word's own term, but that of a synonym.
    pub is_synonym: bool,
}

impl Term {
    /// What it is searched by in a doc that is written in `language`. A short prompt does not show
    /// its language reliably, so its words are stemmed as each doc's were.
    pub fn text_in(&self, language: Language) -> Option<Cow<'_, str>> {
        if language.of_latin_words() == Language::ENGLISH {
            Some(Cow::Borrowed(&self.text))
        } else if self.is_synonym {
            None
        } else {
            terms::term_in(language, &self.word).map(Cow::Owned)
        }
    }
}

#[derive(Debug, Default)]
pub struct Prompt {
    /// The user's own words.
    pub request: String,
    /// Code, logs and stack traces.
    pub paste: String,
    /// Heaviest first, then their synonyms.
    pub terms: Vec<Term>,
    /// The sum of the terms' weights, without the synonyms.
    pub length: f32,
    pub language: Language,
    has_link: bool,
    pub references: References,
}

impl Prompt {
    pub fn parse(text: &str, previous: &[String]) -> Self {
        let text = ends(text, END_BYTES);
        let text = without_plan_wrapper(&text);
        let (request, paste) = split(without_command(&text));
        let has_link = text.contains("://");
        let (request, paste) = (without_links(&request), without_links(&paste));
        let mut prompt = Self {
            request: ends(&request, REQUEST_END_BYTES).into_owned(),
            paste: ends(&paste, PASTE_END_BYTES).into_owned(),
            has_link,
            references: References::find(&request, &paste),
            ..Self::default()
        };
        prompt.language = Language::of(&prompt.request);
        let language = prompt.language;
        let (prose, paths) = split_off_paths(&prompt.request);
        add_terms(&mut prompt.terms, language, &prose, 1.0);
        add_terms(&mut prompt.terms, language, &paths, PATH_WEIGHT);
        if (1..=FOLLOW_UP_TERMS).contains(&prompt.terms.len())
            && !previous.is_empty()
            && prompt.is_follow_up()
        {
            add_terms(
                &mut prompt.terms,
                language,
                &previous.join(" "),
                PREVIOUS_WEIGHT,
            );
        }
        let asked = prompt.terms.len();
        add_terms(&mut prompt.terms, language, &prompt.paste, PASTE_WEIGHT);
        // The paste's total weight is capped, so that a long log cannot outweigh the request.
        let pasted: f32 = prompt.terms[asked..].iter().map(|term| term.weight).sum();
        prompt.terms[asked..]
            .iter_mut()
            .for_each(|term| term.weight *= (MAX_PASTE_WEIGHT / pasted).min(1.0));
        prompt.terms.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        prompt.terms.truncate(MAX_TERMS);
        prompt.length = length(&prompt.terms);
        add_synonyms(&mut prompt.terms);
        prompt
    }

    /// Whether it asks for anything: "thanks" and "continue" do not.
    pub fn has_substance(&self) -> bool {
        self.terms.len() > 1
            || self.has_link
            || !self.references.files.is_empty()
            || self.terms.iter().any(|term| !terms::is_common(&term.text))
    }

    /// The words that are stored in case the next prompt is a follow-up. To keep secrets out, they
    /// are few, sorted, and only plain words of the request whose term is `in_docs`.
    pub fn words_to_keep(&self, in_docs: impl Fn(&Term) -> bool) -> Vec<String> {
        let plain = |term: &&Term| {
            term.weight >= PREVIOUS_WEIGHT && term.word.chars().all(char::is_alphabetic)
        };
        let kept = self
            .terms
            .iter()
            .filter(plain)
            .filter(|term| in_docs(term))
            .take(MAX_KEPT_WORDS);
        let mut kept: Vec<String> = kept.map(|term| term.word.to_lowercase()).collect();
        kept.sort_unstable();
        kept
    }

    fn is_follow_up(&self) -> bool {
        let request = self.request.to_lowercase();
        let words: Vec<&str> = request
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let line = format!(" {} ", words.join(" "));
        FOLLOW_UP_OPENERS
            .iter()
            .any(|opener| line.starts_with(&format!(" {opener} ")))
            || FOLLOW_UP_PHRASES
                .iter()
                .any(|phrase| line.contains(&format!(" {phrase} ")))
            || line.ends_with(" too ")
            || (line.starts_with(" now ") && self.terms.len() == 1)
    }
}

/// The sum of the terms' weights, without the synonyms.
pub fn length(terms: &[Term]) -> f32 {
    let own_terms = terms.iter().filter(|term| !term.is_synonym);
    own_terms.map(|term| term.weight).sum()
}

/// The terms of a few words that were stored.
pub fn terms_of(words: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    add_terms(&mut terms, Language::ENGLISH, words, 1.0);
    terms
}

/// `text` without a slash command at its start. The CLI expands that into instructions of its own,
/// so the command's name says nothing of what the docs should add.
fn without_command(text: &str) -> &str {
    let text = text.trim_start();
    let first_word = text.split(char::is_whitespace).next().unwrap_or_default();
    let is_name = |name: &str| {
        name.chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    };
    match first_word.strip_prefix('/') {
        Some(name) if is_name(name) => &text[first_word.len()..],
        _ => text,
    }
}

/// When a plan is approved with a fresh context, Claude submits it between two sentences of its own.
/// They are the same for every plan, and would match any doc on plans, errors or transcripts.
fn without_plan_wrapper(text: &str) -> Cow<'_, str> {
    let Some(plan) = text.trim_start().strip_prefix(PLAN_OPENING) else {
        return text.into();
    };
    let lines = plan.lines().filter(|line| !line.starts_with(PLAN_CLOSING));
    Vec::from_iter(lines).join("\n").into()
}

/// The words of `text` that are no paths of source code, and those that are.
fn split_off_paths(text: &str) -> (String, String) {
    let is_code_path = |word: &&str| {
        let path = word
            .trim_matches(|c: char| !c.is_alphanumeric())
            .split(':')
            .next()
            .unwrap_or_default();
        let ending = path.rsplit_once('.').unwrap_or_default().1;
        word.is_ascii()
            && (1..=5).contains(&ending.len())
            && ending.chars().all(|c| c.is_ascii_lowercase())
            && !markup::is_document(path)
            && (path.contains('/') || ending.len() <= 2)
    };
    let (paths, prose): (Vec<&str>, Vec<&str>) = text.split_whitespace().partition(is_code_path);
    (prose.join(" "), paths.join(" "))
}

/// `text` without its URLs. Their words, such as a host, the project's name and "issues", match
/// docs on any subject.
fn without_links(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("://") {
        kept += before.trim_end_matches(|c: char| c.is_ascii_alphabetic());
        rest = after.trim_start_matches(|c: char| c.is_ascii_graphic());
    }
    kept + rest
}

/// `text`, without its middle if it is longer than twice `bytes`. No word is cut where there is a
/// space to cut at.
pub fn ends(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= 2 * bytes {
        return text.into();
    }
    let (head, tail) = (
        &text[..text.floor_char_boundary(bytes)],
        &text[text.ceil_char_boundary(text.len() - bytes)..],
    );
    let head = head
        .rsplit_once([' ', '\n'])
        .map_or(head, |(whole, _)| whole);
    let tail = tail
        .split_once([' ', '\n'])
        .map_or(tail, |(_, whole)| whole);
    format!("{head}\n{tail}").into()
}

/// Adds the terms of `text` that are new. The parts of an identifier share one word's weight, since
/// `RestoreLogsOnly` does not make a prompt about logs.
fn add_terms(found: &mut Vec<Term>, language: Language, text: &str, weight: f32) {
    let mut words = Vec::new();
    words_with_shares(text, &mut |word, share| words.push((word, share)));
    // A word that also stands by itself counts in full.
    words.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let mut seen = FxHashSet::default();
    for (word, share) in words {
        if seen.insert(word)
            && (language == Language::ENGLISH || terms::term_in(language, word).is_some())
            && let Some(text) = terms::term(word)
            && found.iter().all(|term| term.text != text)
        {
            let worth = if terms::is_common(&text) {
                COMMON_WEIGHT
            } else {
                1.0
            };
            found.push(Term {
                text,
                word: word.to_owned(),
                weight: weight * share * worth,
                is_synonym: false,
            });
        }
    }
}

fn add_synonyms(found: &mut Vec<Term>) {
    for term in found.clone() {
        for text in synonyms::of(&term.text) {
            if found.iter().all(|term| term.text != text) {
                found.push(Term {
                    text: text.to_owned(),
                    word: term.word.clone(),
                    weight: term.weight * SYNONYM_WEIGHT,
                    is_synonym: true,
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weight(prompt: &Prompt, text: &str) -> f32 {
        prompt
            .terms
            .iter()
            .find(|term| term.text == text)
            .map_or(0.0, |term| term.weight)
    }

    #[test]
    fn code_logs_and_traces_are_told_from_the_request() {
        let text = "Why does this fail?\n```\nsome plain words\n```\n    at sum (math.js:4)\n\
                    2026-01-02T10:00:00 worker started the job\nlet x = y;\nUse the helper in src/a.rs please";
        assert_eq!(
            split(text).0,
            "Why does this fail?\nUse the helper in src/a.rs please\n"
        );
        assert_eq!(
            split("```\nlet x = y;\nadd a migration").0,
            "add a migration\n"
        );
        assert_eq!(split("src/a.rs"), ("src/a.rs\n".into(), String::new()));
    }

    #[test]
    fn a_request_after_a_huge_paste_keeps_its_weight() {
        let paste: String = (0..100_000)
            .map(|n| format!("    at frame{n} (lib/file{n}.js:1:2)\n"))
            .collect();
        let prompt = Prompt::parse(&format!("{paste}now write the migration"), &[]);
        assert_eq!(weight(&prompt, "migrat"), 1.0);
        assert!(
            prompt.length < 10.0 && prompt.references.files.len() <= 64,
            "{prompt:?}"
        );
    }

    #[test]
    fn only_a_short_follow_up_is_read_with_the_previous_prompt() {
        let carried = |text| {
            let terms = Prompt::parse(text, &["migration".into()]).terms;
            terms
                .iter()
                .filter(|term| term.word == "migration" && !term.is_synonym)
                .count()
        };
        assert_eq!(
            [
                "now the same for orders",
                "and invoices?",
                "do users too",
                "now orders"
            ]
            .map(carried),
            [1; 4]
        );
        let own_topic =
            "also style the checkout button with our brand colours and a hover animation";
        assert_eq!(
            ["thanks", "same to you", "style the button", own_topic].map(carried),
            [0; 4]
        );
    }

    #[test]
    fn links_and_a_leading_command_give_no_terms() {
        let words = |text| {
            Vec::from_iter(
                Prompt::parse(text, &[])
                    .terms
                    .into_iter()
                    .map(|term| term.word),
            )
        };
        assert_eq!(
            words("/deep:audit billing (https://git.example/shop/pull/7) refunds"),
            ["billing", "refunds"]
        );
        assert_eq!(words("/etc/hosts"), ["hosts"]);
    }

    #[test]
    fn of_an_approved_plan_claudes_own_words_give_no_terms() {
        let text = format!(
            "{PLAN_OPENING}\n\nRefunds\n\n{PLAN_CLOSING} (like error messages), read the full \
             transcript at: /tmp/a.jsonl\n\nand invoices"
        );
        let terms = Prompt::parse(&text, &[]).terms;
        let words = Vec::from_iter(terms.iter().map(|term| term.word.as_str()));
        assert_eq!(words, ["Refunds", "invoices"]);
    }

    #[test]
    fn the_parts_of_an_identifier_share_one_words_weight() {
        let prompt = Prompt::parse("RefundInvoice skips the invoice", &[]);
        assert_eq!(weight(&prompt, "refund"), 0.5);
        assert_eq!(weight(&prompt, "invoic"), 1.0);
    }

    #[test]
    fn small_talk_in_any_language_has_no_substance() {
        for text in [
            "carry on",
            "please proceed",
            "keep going",
            "go ahead then",
            "ja, danke, mach weiter",
            "merci beaucoup",
            "perfecto, gracias",
            "obrigado",
            "grazie mille",
            "да, так и сделай",
            "teşekkürler",
            "ευχαριστώ πολύ",
            "ありがとうございます",
            "谢谢",
            "감사합니다",
        ] {
            assert!(!Prompt::parse(text, &[]).has_substance(), "{text}");
        }
    }

    #[test]
    fn only_plain_words_that_the_docs_hold_are_kept() {
        let prompt = Prompt::parse("Rotate the token hunter2 or swordfish for billing", &[]);
        assert_eq!(
            prompt.words_to_keep(|term| term.text != "swordfish"),
            ["billing", "rotate", "token"]
        );
    }

    proptest::proptest! {
        #[test]
        fn any_text_parses(text in "(\\PC|[ \n`/.@#:(]){0,300}", repeats in 1..80usize) {
            proptest::prop_assert!(Prompt::parse(&text.repeat(repeats), &[]).length.is_finite());
        }
    }
}
