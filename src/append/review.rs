//! One pass over the base and the appends, which sets each sentence against the appended ones after it.

use std::ops::Range;

use super::clause::{Clause, Context};
use super::stem::Key;
use super::{Conflict, Duplicate, Quote, Source, conflict, duplicate, implied, outline};

/// The work is quadratic, so it is bounded: in appended sentences, and in pairs of sentences that share a topic.
const MAX_SENTENCES: usize = 2000;
const MAX_PAIRS: usize = 200_000;

#[derive(Default)]
pub struct Review {
    pub conflicts: Vec<Conflict>,
    pub repeats: Vec<Repeat>,
    /// Whether there was too much text to check it all.
    pub cut_short: bool,
}

pub struct Repeat {
    /// The index of its append.
    pub source: usize,
    pub range: Range<usize>,
    pub duplicate: Duplicate,
}

struct Appended<'a> {
    /// Its source, counting the base first, and its start in it.
    place: (usize, usize),
    text: &'a str,
    quote: Quote,
    clauses: Vec<Clause<'a>>,
    fingerprint: Key,
    implied: Vec<Clause<'a>>,
    topics: u128,
    /// The text around it can do without it, and nothing so far speaks against it.
    may_go: bool,
    /// The first sentence that says the same, and its source.
    original: Option<(usize, Quote)>,
}

pub fn review(base: &[Source], appends: &[Source]) -> Review {
    let sources = || base.iter().chain(appends).enumerate();
    let (mut review, mut all) = (Review::default(), Vec::new());
    for (index, source) in sources().skip(base.len().max(1)) {
        let mut context = Context::default();
        outline::scan(&source.text, &mut |sentence| {
            review.cut_short |= all.len() == MAX_SENTENCES;
            if !review.cut_short {
                let clauses = context.read(sentence);
                let (fingerprint, implied) =
                    (duplicate::fingerprint(&clauses), implied::clauses(&clauses));
                let (place, text, quote) = (
                    (index, sentence.range.start),
                    sentence.text,
                    sentence.quote(source),
                );
                let (topics, may_go) = (topics(&implied), duplicate::can_be_spared(sentence));
                all.push(Appended {
                    place,
                    text,
                    quote,
                    clauses,
                    fingerprint,
                    implied,
                    topics,
                    may_go,
                    original: None,
                });
            }
        });
    }

    let mut pairs = 0;
    for (index, source) in sources().take(all.last().map_or(0, |last| last.place.0 + 1)) {
        let mut context = Context::default();
        outline::scan(&source.text, &mut |sentence| {
            let first = all.partition_point(|one| one.place <= (index, sentence.range.start));
            let (earlier, later) = all.split_at_mut(first);
            let is_left_out = earlier
                .last()
                .is_some_and(|one| one.place == (index, sentence.range.start) && one.goes());
            if pairs > MAX_PAIRS || review.conflicts.len() > MAX_SENTENCES {
                review.cut_short = true;
                // What was not checked may have overruled it.
                later.iter_mut().for_each(|one| one.may_go = false);
                return;
            }
            if is_left_out || later.is_empty() {
                return;
            }
            let clauses = context.read(sentence);
            let (fingerprint, implied) =
                (duplicate::fingerprint(&clauses), implied::clauses(&clauses));
            let topics = topics(&implied);
            for one in later {
                let is_own = one.place.0 == index;
                if is_own && !one.goes() {
                    continue;
                }
                let is_alike = one.may_go && one.fingerprint == fingerprint;
                pairs += usize::from(is_alike || topics & one.topics != 0);
                if is_alike && duplicate::repeats(sentence, &clauses, one.text, &one.clauses) {
                    if !is_own {
                        one.original
                            .get_or_insert_with(|| (index, sentence.quote(source)));
                    }
                    continue;
                }
                let category = (topics & one.topics != 0)
                    .then(|| conflict::between(&implied, &one.implied))
                    .flatten();
                // A repeat matters after all if it settles a conflict, even one within the base.
                let is_between = one.goes()
                    && one
                        .original
                        .as_ref()
                        .is_some_and(|(original, _)| index > *original);
                if category.is_some()
                    || is_between
                        && duplicate::may_overrule(&implied, &one.implied, index >= base.len())
                {
                    one.may_go = false;
                }
                if let Some(category) = category.filter(|_| !is_own) {
                    review.conflicts.push(Conflict::new(
                        sentence.quote(source),
                        one.quote.clone(),
                        category,
                    ));
                }
            }
        });
    }
    for Appended {
        place: (source, start),
        text,
        quote,
        original,
        ..
    } in all.into_iter().filter(Appended::goes)
    {
        review.repeats.extend(original.map(|(_, original)| Repeat {
            source: source - base.len(),
            range: start..start + text.len(),
            duplicate: Duplicate {
                base: original,
                append: quote,
            },
        }));
    }
    review
}

impl Appended<'_> {
    fn goes(&self) -> bool {
        self.may_go && self.original.is_some()
    }
}

/// A Bloom filter of what the clauses speak of. Sentences with no bit in common cannot conflict.
fn topics(clauses: &[Clause]) -> u128 {
    let meanings = clauses
        .iter()
        .flat_map(|clause| &clause.terms)
        .map(|term| term.word.meaning);
    meanings.fold(0, |bits, meaning| {
        bits | 1 << (meaning.family.map_or(meaning.near, u32::from) % 128)
    })
}
