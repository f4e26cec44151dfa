//! Fitting docs, sections and pointers into one prompt's budget. Every piece is measured as it will be sent.

use crate::text::units;

/// A selected doc that has something left to send, as rendered pieces.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Its heading and its text; `None` if the conversation has part of it, or it cannot fit any budget.
    pub whole: Option<String>,
    /// The heading for excerpts.
    pub heading: String,
    /// The sections that bear on the prompt, best first.
    pub sections: Vec<String>,
    /// Its line, for when none of it fits; `None` if the conversation already knows of the doc.
    pub pointer: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Placed {
    Whole,
    /// Indices into [`Candidate::sections`].
    Sections(Vec<usize>),
    Pointer,
    Left,
}

#[derive(Debug)]
pub struct Fit {
    /// One for each candidate.
    pub docs: Vec<Placed>,
    /// Indices of the further pointers that fit.
    pub pointers: Vec<usize>,
    pub room: usize,
}

/// Candidates come best first. Each gets its whole text or its best section before any gets a second section, so that
/// one long doc cannot crowd out the others. `title` goes once above all pointers.
pub fn fit(
    candidates: &[Candidate],
    pointers: &[String],
    title: &str,
    max_pointers: usize,
    mut room: usize,
) -> Fit {
    let mut take = |cost: usize| room.checked_sub(cost).map(|left| room = left).is_some();
    let mut docs: Vec<Placed> = candidates
        .iter()
        .map(|doc| {
            if doc.whole.as_ref().is_some_and(|whole| take(units(whole))) {
                return Placed::Whole;
            }
            let first = doc
                .sections
                .iter()
                .position(|section| take(units(&doc.heading) + units(section)));
            first.map_or(Placed::Left, |first| Placed::Sections(vec![first]))
        })
        .collect();

    let mut listed = 0;
    let mut list = |line: &str, limit: usize| {
        let fits = listed < limit && take(units(line) + if listed == 0 { units(title) } else { 0 });
        listed += usize::from(fits);
        fits
    };
    for (placed, doc) in docs.iter_mut().zip(candidates) {
        // A doc that was chosen and did not fit is named whatever the limit on pointers.
        if *placed == Placed::Left
            && doc
                .pointer
                .as_ref()
                .is_some_and(|line| list(line, usize::MAX))
        {
            *placed = Placed::Pointer;
        }
    }
    let pointers = (0..pointers.len())
        .filter(|&at| list(&pointers[at], max_pointers))
        .collect();

    for rank in 1..candidates
        .iter()
        .map(|doc| doc.sections.len())
        .max()
        .unwrap_or(0)
    {
        for (placed, doc) in docs.iter_mut().zip(candidates) {
            if let Placed::Sections(taken) = placed
                && rank > taken[0]
                && doc
                    .sections
                    .get(rank)
                    .is_some_and(|section| take(units(section)))
            {
                taken.push(rank);
            }
        }
    }
    Fit {
        docs,
        pointers,
        room,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn doc(whole: usize, sections: &[usize]) -> Candidate {
        let sections = sections.iter().map(|&size| "s".repeat(size)).collect();
        Candidate {
            whole: Some("w".repeat(whole)),
            heading: "h".into(),
            sections,
            pointer: Some("p".into()),
        }
    }

    #[test]
    fn a_long_doc_leaves_room_for_the_next() {
        let fit = fit(
            &[doc(500, &[30, 30, 30]), doc(35, &[35]), doc(90, &[90])],
            &[],
            "t",
            4,
            100,
        );
        assert_eq!(
            fit.docs,
            [Placed::Sections(vec![0, 1]), Placed::Whole, Placed::Pointer]
        );
    }

    fn piece() -> impl Strategy<Value = String> {
        "[a語😀]{1,60}"
    }

    fn candidate() -> impl Strategy<Value = Candidate> {
        let parts = (
            prop::option::of(piece()),
            piece(),
            prop::collection::vec(piece(), 0..5),
            prop::option::of(piece()),
        );
        parts.prop_map(|(whole, heading, sections, pointer)| Candidate {
            whole,
            heading,
            sections,
            pointer,
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_is_placed_adds_up_to_the_budget_at_most(
            docs in prop::collection::vec(candidate(), 0..5),
            pointers in prop::collection::vec(piece(), 0..7),
            budget in 0..500usize,
        ) {
            let fit = fit(&docs, &pointers, "title", 4, budget);
            let mut text: String = fit.pointers.iter().map(|&at| pointers[at].as_str()).collect();
            if !fit.pointers.is_empty() || fit.docs.contains(&Placed::Pointer) {
                text += "title";
            }
            for (placed, doc) in fit.docs.iter().zip(&docs) {
                match placed {
                    Placed::Whole => text += doc.whole.as_ref().unwrap(),
                    Placed::Pointer => text += doc.pointer.as_ref().unwrap(),
                    Placed::Sections(taken) => {
                        prop_assert!(taken.is_sorted_by(|a, b| a < b));
                        text.extend([&doc.heading].into_iter().chain(taken.iter().map(|&at| &doc.sections[at])).cloned());
                    }
                    Placed::Left => {}
                }
            }
            prop_assert_eq!(text.encode_utf16().count() + fit.room, budget);
            prop_assert!(fit.pointers.len() <= 4);
            if docs.first().and_then(|first| first.whole.as_ref()).is_some_and(|whole| units(whole) <= budget) {
                prop_assert_eq!(&fit.docs[0], &Placed::Whole);
            }
        }
    }
}
