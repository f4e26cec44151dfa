//! Compares each appended sentence with every sentence before it, to find conflicts and repeats.
//!
//! The appended sentences are parsed first and kept. The base, which can be much longer, is then
//! read one sentence at a time and not kept.

use super::conflict::Conflict;
use super::english::{self, Context, Reading};
use super::markdown::HeadingLine;
use super::outline::{self, Sentence};
use super::repeat::{Duplicate, Repeat, is_word_for_word};
use super::source::{Quote, Source};

// The work grows with the square of the text, so it has limits.
const MAX_APPENDED_SENTENCES: usize = 2000;
const MAX_COMPARISONS: usize = 200_000;
const MAX_CONFLICTS: usize = 2000;

#[derive(Default)]
pub struct Review {
    pub conflicts: Vec<Conflict>,
    pub repeats: Vec<Repeat>,
    /// Whether there was too much text to check it all.
    pub cut_short: bool,
}

/// Finds the sentences of `appends` that contradict the base or an earlier append. This is best
/// effort: it reads English by rule, and misses many conflicts that are loosely worded. Code blocks
/// are not read, and appends of many hundred sentences may be read only in part.
pub fn detect(base: &[Source], appends: &[Source]) -> Vec<Conflict> {
    review(base, appends).conflicts
}

pub fn review(base: &[Source], appends: &[Source]) -> Review {
    let sources: Vec<&Source> = base.iter().chain(appends).collect();
    let mut reviewer = Reviewer {
        base_count: base.len(),
        ..Reviewer::default()
    };
    // Without a base, the first append has nothing before it to be compared with.
    for (index, source) in sources.iter().enumerate().skip(base.len().max(1)) {
        reviewer.collect_sentences(index, source);
    }
    if let Some(last) = reviewer.appended.last() {
        for (index, source) in sources[..=last.place.source].iter().enumerate() {
            let mut context = Context::default();
            outline::scan(&source.text, &mut |sentence| {
                reviewer.compare_with_later(index, source, sentence, &mut context);
            });
        }
    }
    reviewer.finish()
}

/// Where a sentence starts. Places sort in reading order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Position {
    /// The index of its source, counting the base first.
    source: usize,
    offset: usize,
}

struct Appended<'a> {
    place: Position,
    text: &'a str,
    quote: Quote,
    headings: Vec<HeadingLine<'a>>,
    reading: Reading<'a>,
    /// The first earlier sentence that it repeats.
    original: Option<Quote>,
    /// The text around it needs it, or it may overrule something.
    must_stay: bool,
}

impl Appended<'_> {
    fn is_left_out(&self) -> bool {
        self.original.is_some() && !self.must_stay
    }

    /// Whether an `earlier` sentence with the same words also applies just where this one does.
    fn is_covered_by(&self, earlier: &Sentence, reading: &Reading) -> bool {
        english::original_stands_alone(earlier, reading)
            && adds_no_meaning(earlier.headings, &self.headings)
            && adds_no_meaning(&self.headings, earlier.headings)
    }
}

/// Whether each of `headings` is either among `others` too or as general as "## Rules".
fn adds_no_meaning(headings: &[HeadingLine], others: &[HeadingLine]) -> bool {
    headings.iter().all(|heading| {
        others
            .iter()
            .any(|other| other.title.eq_ignore_ascii_case(heading.title))
            || english::heading_is_general(heading)
    })
}

#[derive(Default)]
struct Reviewer<'a> {
    base_count: usize,
    appended: Vec<Appended<'a>>,
    comparisons: usize,
    review: Review,
}

impl<'a> Reviewer<'a> {
    fn collect_sentences(&mut self, index: usize, source: &'a Source) {
        let mut context = Context::default();
        outline::scan(&source.text, &mut |sentence| {
            if self.appended.len() == MAX_APPENDED_SENTENCES {
                self.review.cut_short = true;
                return;
            }
            let is_part_of_something =
                sentence.is_step_or_quote || sentence.introduces_more || !sentence.leads.is_empty();
            self.appended.push(Appended {
                place: Position {
                    source: index,
                    offset: sentence.range.start,
                },
                text: sentence.text,
                quote: sentence.quote(source),
                headings: sentence.headings.to_vec(),
                reading: context.read(sentence),
                original: None,
                must_stay: is_part_of_something || english::is_needed_by_next(sentence),
            });
        });
    }

    /// Compares one sentence of the source at `index` with all the appended sentences after it.
    fn compare_with_later(
        &mut self,
        index: usize,
        source: &Source,
        sentence: &Sentence<'a, '_>,
        context: &mut Context<'a>,
    ) {
        let place = Position {
            source: index,
            offset: sentence.range.start,
        };
        let first_later = self.appended.partition_point(|one| one.place <= place);
        let (up_to_here, later_ones) = self.appended.split_at_mut(first_later);
        if self.comparisons > MAX_COMPARISONS || self.review.conflicts.len() > MAX_CONFLICTS {
            self.review.cut_short = true;
            // This sentence is not checked, so it may overrule the original of any later repeat.
            for later in later_ones {
                later.must_stay = true;
            }
            return;
        }
        let is_left_out = up_to_here
            .last()
            .is_some_and(|one| one.place == place && one.is_left_out());
        if is_left_out || later_ones.is_empty() {
            return;
        }
        let reading = context.read(sentence);
        let is_appended = index >= self.base_count;
        for later in later_ones {
            // Within one append, nothing is reported or left out. Its sentences are compared only
            // to learn whether a repeat has to stay.
            let is_same_source = later.place.source == index;
            if is_same_source && !later.is_left_out() {
                continue;
            }
            let shares_topic = reading.may_share_topic(&later.reading);
            self.comparisons += usize::from(shares_topic);
            if reading.is_negative == later.reading.is_negative
                && is_word_for_word(sentence.text, later.text)
            {
                if !later.must_stay
                    && later.original.is_none()
                    && later.is_covered_by(sentence, &reading)
                {
                    later.original = Some(sentence.quote(source));
                }
                continue;
            }
            if shares_topic && let Some(category) = reading.conflict_with(&later.reading) {
                // A repeat that settles a conflict matters, even if the conflict is within the
                // base.
                later.must_stay = true;
                if !is_same_source {
                    let conflict =
                        Conflict::new(sentence.quote(source), later.quote.clone(), category);
                    self.review.conflicts.push(conflict);
                }
            } else if later.is_left_out() {
                later.must_stay = english::may_overrule(&reading, &later.reading, is_appended);
            }
        }
    }

    fn finish(mut self) -> Review {
        for sentence in self.appended {
            if let Some(original) = sentence.original
                && !sentence.must_stay
            {
                let Position { source, offset } = sentence.place;
                self.review.repeats.push(Repeat {
                    append: source - self.base_count,
                    range: offset..offset + sentence.text.len(),
                    duplicate: Duplicate {
                        base: original,
                        append: sentence.quote,
                    },
                });
            }
        }
        self.review
    }
}
