//! Which of the user's resources a prompt calls for.
//!
//! The terms and the halves of BM25 are the doc ranker's. What differs is the text: a name and a sentence or two.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::bm25::{per_length, rarity, saturate};
use super::prompt::{self, Prompt};
use super::terms;
use crate::cache;
use crate::catalog::{Resource, Resources};

/// A word of the name or a declared keyword counts 1. A word that a description has once counts about half.
const DESCRIPTION: f32 = 1.5;
/// Of a word in the prefix that a folder or a plugin gives to all its resources.
const NAMESPACE: f32 = 0.4;
const CLOSE_FORM: f32 = 0.9;
/// One term is a close form of another if it is that one's start, and at least this long.
const SHORTEST_PREFIX: usize = 6;
/// Twelve agents about databases, and no others, must not make "database" a word that tells nothing. So rarity is
/// judged as if there were this many more resources on other subjects.
const PADDING: usize = 300;
/// Of a longer prompt, this much is read at each end: people ask before a paste or after it.
const END_BYTES: usize = 1000;
/// The bonus when the prompt holds every word of a name.
const WHOLE_NAME: f32 = 1.7;
const HANDFUL: f32 = 12.0;
const CROWD: f32 = 400.0;
/// The score that a match needs among a handful of resources, and in a crowd.
const FLOORS: [f32; 2] = [0.2, 0.85];
/// In a crowd, a match must also reach this share of the best one.
const NEAR_BEST: f32 = 0.55;

/// Terms of a day's routine. Any large collection has resources that mention them.
const ROUTINE: &str = "approv build comment commit diff error fail import merg oper plan process push respons \
    revert search ship status test track";

/// What a resource is, as opposed to what it is about.
const ROLES: &str = "agent assist claud command expert implement master pattern pro proactiv skill special specialist subag task tool";

/// Other forms of a term that no prefix rule can safely tell from unrelated words.
const VARIANTS: [(&str, &str); 12] = [
    ("a11y", "access"),
    ("auth", "authent"),
    ("db", "databas"),
    ("debugg", "debug"),
    ("doc", "document"),
    ("i18n", "internation"),
    ("infra", "infrastructur"),
    ("js", "javascript"),
    ("k8s", "kubernet"),
    ("mongo", "mongodb"),
    ("py", "python"),
    ("ts", "typescript"),
];

#[derive(Default, Serialize, Deserialize)]
pub struct Matcher {
    generation: u64,
    /// For each resource, how many terms its own name has.
    name_lengths: Vec<u8>,
    /// Sorted, each with the end of its postings.
    terms: Vec<(String, u32)>,
    postings: Vec<Posting>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Posting {
    resource: u32,
    weight: f32,
    in_name: bool,
    declared: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Match {
    /// For [`Resources::get`].
    pub id: usize,
    pub score: f32,
}

/// How sure a match must be.
#[derive(Clone, Copy, PartialEq)]
pub enum Bar {
    /// Nobody asked, so silence is better than a guess.
    Unasked,
    /// The user wants candidates.
    Asked,
}

impl Matcher {
    /// Makes this the matcher of `resources`, from the cache if that has it.
    pub fn sync(&mut self, resources: &Resources) {
        if resources.count() == 0 {
            *self = Self::default();
        } else if self.generation != resources.generation() {
            let file = resources.derived_cache();
            let format = cache::format_of_this_release(1);
            let cached = cache::load::<Self>(&file, format).map(|(matcher, _)| matcher);
            *self = cached
                .filter(|it| it.generation == resources.generation())
                .unwrap_or_else(|| {
                    let matcher = Self::new(resources);
                    cache::save_or_warn(&file, format, &matcher, &[]);
                    matcher
                });
        }
    }

    fn new(resources: &Resources) -> Self {
        let mut stems = rustc_hash::FxHashMap::default();
        let mut terms_of = |text| -> Vec<String> {
            whole_words(text)
                .into_iter()
                .filter_map(|word| {
                    stems
                        .entry(word)
                        .or_insert_with(|| terms::term(word).map(canonical))
                        .clone()
                })
                .collect()
        };
        let descriptions: Vec<_> = resources
            .all()
            .map(|resource| terms_of(resource.keyword_text()))
            .collect();
        let mean =
            descriptions.iter().map(Vec::len).sum::<usize>() as f32 / descriptions.len() as f32;
        let mut matcher = Self {
            generation: resources.generation(),
            ..Self::default()
        };
        let mut lists: BTreeMap<String, Vec<Posting>> = BTreeMap::new();
        for (id, (resource, description)) in resources.all().zip(&descriptions).enumerate() {
            let mut own: BTreeMap<String, Posting> = BTreeMap::new();
            let mut add = |term: &String, weight: f32, in_name: bool, declared: bool| {
                let posting = own.entry(term.clone()).or_insert(Posting {
                    resource: id as u32,
                    ..Posting::default()
                });
                posting.weight = posting.weight.max(weight);
                (posting.in_name, posting.declared) =
                    (posting.in_name || in_name, posting.declared || declared);
            };
            let is_subject = |term: &&String| !ROLES.split(' ').any(|role| role == *term);
            for term in description.iter().filter(is_subject) {
                let count = description.iter().filter(|other| *other == term).count() as f32;
                let count = per_length(count.sqrt(), description.len() as f32, mean);
                add(term, DESCRIPTION * saturate(count), false, false);
            }
            let (namespace, name) = resource
                .name
                .rsplit_once(':')
                .unwrap_or(("", &resource.name));
            terms_of(namespace)
                .iter()
                .filter(is_subject)
                .for_each(|term| add(term, NAMESPACE, false, false));
            // A plugin's author may repeat its name in each resource's, to keep those unique.
            let mut name = terms_of(
                name.strip_prefix(namespace)
                    .filter(|rest| rest.starts_with('-'))
                    .unwrap_or(name),
            );
            if name.iter().any(|term| is_subject(&term)) {
                name.retain(|term| is_subject(&term));
            }
            // One word of a long name says less than one of a short name.
            name.iter()
                .for_each(|term| add(term, (name.len() as f32).powf(-0.3), true, false));
            for phrase in resource.keywords.iter().map(|keyword| terms_of(keyword)) {
                phrase
                    .iter()
                    .for_each(|term| add(term, 1.0 / phrase.len() as f32, false, true));
            }
            matcher
                .name_lengths
                .push(own.values().filter(|posting| posting.in_name).count() as u8);
            own.into_iter()
                .for_each(|(term, posting)| lists.entry(term).or_default().push(posting));
        }
        for (term, list) in lists {
            matcher.postings.extend(list);
            matcher.terms.push((term, matcher.postings.len() as u32));
        }
        matcher
    }

    /// The resources that `prompt` calls for, best first, among those that are `eligible`.
    pub fn rank(&self, prompt: &str, bar: Bar, eligible: impl Fn(usize) -> bool) -> Vec<Match> {
        let count = self.name_lengths.len();
        if count == 0 {
            return Vec::new();
        }
        // The larger the collection, the more words agree by chance: 0 for a handful, 1 for some hundreds.
        let crowding = ((count as f32 / HANDFUL).ln() / (CROWD / HANDFUL).ln()).clamp(0.0, 1.0);
        let prompt = Prompt::parse(&prompt::ends(prompt, END_BYTES), &[]);
        let mut tallies = vec![Tally::default(); count];
        let (mut seen, mut asked) = (Vec::new(), 0.0);
        for (n, term) in prompt.terms.iter().enumerate() {
            // Synonyms follow the word that they stand for. A name is too short to tell which sense was meant.
            let is_synonym = prompt.terms[..n]
                .iter()
                .any(|earlier| earlier.word == term.word);
            if is_synonym
                || ![&prompt.request, &prompt.paste]
                    .iter()
                    .any(|text| stands_alone(&term.word, text))
            {
                continue;
            }
            let is_routine = ROUTINE.split(' ').any(|routine| routine == term.text);
            let weight = if is_routine {
                term.weight * (1.0 - 2.0 * crowding).max(0.45)
            } else {
                term.weight
            };
            let word = Word {
                n,
                weight,
                is_common: terms::is_common(&term.text),
            };
            asked += weight;
            for (at, closeness) in self.forms(&canonical(term.text.clone())) {
                if seen.contains(&at) {
                    continue;
                }
                seen.push(at);
                let start = at.checked_sub(1).map_or(0, |before| self.terms[before].1);
                let postings = &self.postings[start as usize..self.terms[at].1 as usize];
                let strength = closeness * rarity(postings.len(), count + PADDING).sqrt();
                postings.iter().for_each(|posting| {
                    tallies[posting.resource as usize].add(&word, posting, strength)
                });
            }
        }
        let floor = if bar == Bar::Asked {
            FLOORS[0] / 2.0
        } else {
            FLOORS[0] + crowding * (FLOORS[1] - FLOORS[0])
        };
        let scores = tallies
            .iter()
            .zip(&self.name_lengths)
            .map(|(tally, &name)| tally.score(name, asked));
        let matches = scores
            .enumerate()
            .filter(|&(id, score)| score >= floor && eligible(id));
        let mut matches: Vec<Match> = matches.map(|(id, score)| Match { id, score }).collect();
        matches.sort_by(|a, b| b.score.total_cmp(&a.score));
        let best = matches
            .first()
            .filter(|_| bar == Bar::Unasked)
            .map_or(0.0, |first| first.score);
        matches.retain(|it| it.score >= NEAR_BEST * crowding.sqrt() * best);
        matches
    }

    /// The places in `terms` of a term and of its close forms, each with how close it is.
    fn forms(&self, term: &str) -> Vec<(usize, f32)> {
        let find = |term: &str| {
            self.terms
                .binary_search_by(|(known, _)| known.as_str().cmp(term))
        };
        let mut forms: Vec<_> = find(term).ok().map(|at| (at, 1.0)).into_iter().collect();
        if term.len() >= SHORTEST_PREFIX && term.is_ascii() && !terms::is_common(term) {
            let after = find(term).map_or_else(|at| at, |at| at + 1);
            let longer =
                (after..self.terms.len()).take_while(|&at| self.terms[at].0.starts_with(term));
            let shorter = (SHORTEST_PREFIX..term.len()).filter_map(|end| find(&term[..end]).ok());
            forms.extend(longer.chain(shorter).map(|at| (at, CLOSE_FORM)));
        }
        forms
    }
}

/// The `n`th term of the prompt.
struct Word {
    n: usize,
    weight: f32,
    is_common: bool,
}

/// The evidence for one resource.
#[derive(Clone, Default)]
struct Tally {
    sum: f32,
    /// The weight of the prompt's words that matched.
    covered: f32,
    /// The word that counted last, and for how much. Its close forms do not add up.
    last: Option<(usize, f32)>,
    name_terms: u8,
    /// Something matched beyond the words of any request.
    is_specific: bool,
}

impl Tally {
    fn add(&mut self, word: &Word, posting: &Posting, strength: f32) {
        // An author who declares an everyday word as a keyword means it.
        let weight = if posting.declared {
            word.weight.max(0.8)
        } else {
            word.weight
        };
        let gain = weight * strength * posting.weight;
        let before = self
            .last
            .filter(|&(n, _)| n == word.n)
            .map(|(_, gain)| gain);
        self.covered += if before.is_none() { word.weight } else { 0.0 };
        self.sum += (gain - before.unwrap_or(0.0)).max(0.0);
        self.last = Some((word.n, gain.max(before.unwrap_or(0.0))));
        self.name_terms = self.name_terms.saturating_add(posting.in_name.into());
        self.is_specific |= posting.declared || !word.is_common;
    }

    /// `asked` is the weight of the whole prompt: a word in three says more than a word in thirty.
    fn score(&self, name_length: u8, asked: f32) -> f32 {
        let is_named = name_length > 0 && self.name_terms >= name_length;
        if !is_named && !self.is_specific {
            return 0.0;
        }
        self.sum * (self.covered / asked).powf(0.25) * if is_named { WHOLE_NAME } else { 1.0 }
    }
}

/// The words by which a resource is found, as its author would write them.
pub fn keywords(resource: &Resource) -> Vec<String> {
    let mut keywords = resource.keywords.clone();
    for word in [resource.keyword_text(), &resource.name]
        .into_iter()
        .flat_map(whole_words)
        .map(str::to_lowercase)
    {
        if terms::term(&word).is_some() && !keywords.contains(&word) {
            keywords.push(word);
        }
    }
    keywords
}

/// As [`terms::words`], but a proper name such as `TypeScript` stays in one piece.
fn whole_words(text: &str) -> Vec<&str> {
    let mut words: Vec<&str> = Vec::new();
    terms::words(text, &mut |word| {
        let is_part = |whole: &&str| {
            whole.starts_with(|c: char| c.is_ascii_uppercase())
                && whole.as_bytes().as_ptr_range().contains(&word.as_ptr())
        };
        if !words.last().is_some_and(is_part) {
            words.push(word);
        }
    });
    words
}

/// The parts of `JavaScript` are not about Java, nor is the end of `date.ts` about TypeScript.
fn stands_alone(word: &str, text: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric();
    let is_apart = |(at, _): (usize, &str)| {
        let before = &text[..at];
        !before
            .strip_suffix('.')
            .unwrap_or(before)
            .ends_with(is_letter)
            && !text[at + word.len()..].starts_with(is_letter)
    };
    !word.is_ascii() || text.match_indices(word).any(is_apart)
}

/// One spelling for short and long forms, for `OAuth2` and `OAuth`, and for `optimise` and `optimize`, which the
/// stemmer cuts differently.
fn canonical(term: String) -> String {
    if let Some((_, long)) = VARIANTS.iter().find(|(short, _)| *short == term) {
        return (*long).to_owned();
    }
    let bare = term
        .strip_suffix("is")
        .unwrap_or_else(|| term.trim_end_matches(|c: char| c.is_ascii_digit()));
    if bare.len() >= 5 {
        bare.to_owned()
    } else {
        term
    }
}
