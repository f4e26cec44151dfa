//! Fitting the candidates of all sources into one budget.
//!
//! The packer does no I/O and knows nothing of what a candidate is about. It runs inside the
//! transaction that claims the delivery, and measures every piece exactly as it will be sent.

use crate::sources::{Candidate, Excerpts, Form, Group, Stage};
use crate::store::Item;
use crate::text::{self, units};

/// The content of a delivery, without its opening and closing lines.
#[derive(Debug, Default)]
pub struct Packed {
    pub text: String,
    pub items: Vec<Item>,
}

/// `room` is in UTF-16 units. Within a stage, an earlier candidate gets room first. Every text gets
/// its whole or its best excerpt before any gets a second excerpt, so that one long doc cannot
/// crowd out the others.
pub fn pack(candidates: &[Candidate], room: usize) -> Packed {
    let mut packer = Packer {
        room,
        placed: Vec::new(),
    };
    let in_stage = |stage: Stage| {
        candidates
            .iter()
            .filter(move |candidate| candidate.stage == stage)
    };

    for candidate in in_stage(Stage::Unbudgeted) {
        if let Some(form) = candidate.forms.first() {
            packer.placed.push((candidate, Shape::Form(form)));
        }
    }
    packer.place_all(in_stage(Stage::Texts));
    packer.place_all(in_stage(Stage::Lines));
    packer.add_further_excerpts();
    packer.place_all(in_stage(Stage::Leftover));
    packer.add_further_excerpts();
    packer.finish()
}

struct Packer<'a> {
    room: usize,
    placed: Vec<(&'a Candidate, Shape<'a>)>,
}

/// The shape in which a candidate is sent.
enum Shape<'a> {
    Form(&'a Form),
    /// With the indices of the parts that were taken.
    Excerpts(&'a Excerpts, Vec<usize>),
}

impl<'a> Packer<'a> {
    /// Places what fits, and then the fallbacks of what did not.
    fn place_all(&mut self, candidates: impl Iterator<Item = &'a Candidate>) {
        let mut fallbacks = Vec::new();
        for candidate in candidates {
            if !self.place(candidate) {
                fallbacks.extend(candidate.fallback.as_deref());
            }
        }
        for fallback in fallbacks {
            self.place(fallback);
        }
    }

    /// Places the first form that fits, or else the best excerpt. Returns whether either did.
    fn place(&mut self, candidate: &'a Candidate) -> bool {
        let members = self.members_of(candidate.group);
        if members >= candidate.group_limit {
            return false;
        }
        // The group's first member pays for its heading.
        let overhead = if members == 0 {
            units(candidate.group.heading)
        } else {
            0
        };
        for form in &candidate.forms {
            if spend(&mut self.room, overhead + units(&form.text)) {
                self.placed.push((candidate, Shape::Form(form)));
                return true;
            }
        }
        let Some(excerpts) = &candidate.excerpts else {
            return false;
        };
        let mut overhead = overhead + units(&excerpts.heading);
        let mut taken = Vec::new();
        for (index, part) in excerpts.parts.iter().enumerate() {
            let fits = spend(&mut self.room, overhead + units(&part.text));
            if fits {
                taken.push(index);
                overhead = 0;
            }
            // Parts in order end at the first that does not fit. Otherwise one part is enough here.
            let is_done = if excerpts.in_order { !fits } else { fits };
            if is_done {
                break;
            }
        }
        if taken.is_empty() {
            return false;
        }
        self.placed
            .push((candidate, Shape::Excerpts(excerpts, taken)));
        true
    }

    fn members_of(&self, group: Group) -> usize {
        let groups = self.placed.iter().map(|(candidate, _)| candidate.group);
        groups.filter(|&other| other == group).count()
    }

    /// Gives every excerpted text its second-best part, then every one its third, and so on.
    fn add_further_excerpts(&mut self) {
        for rank in 1.. {
            let mut any_has_this_rank = false;
            for (_, shape) in &mut self.placed {
                if let Shape::Excerpts(excerpts, taken) = shape
                    && !excerpts.in_order
                    && let Some(part) = excerpts.parts.get(rank)
                {
                    any_has_this_rank = true;
                    if !taken.contains(&rank) && spend(&mut self.room, units(&part.text)) {
                        taken.push(rank);
                    }
                }
            }
            if !any_has_this_rank {
                return;
            }
        }
    }

    fn finish(mut self) -> Packed {
        self.placed
            .sort_by_key(|(candidate, _)| (candidate.group, !candidate.is_global));
        let mut packed = Packed::default();
        let mut current_group = None;
        for (candidate, shape) in self.placed {
            if current_group != Some(candidate.group) {
                current_group = Some(candidate.group);
                packed.text += candidate.group.heading;
            }
            let form = match shape {
                Shape::Form(form) => form.clone(),
                Shape::Excerpts(excerpts, taken) => join_excerpts(excerpts, taken),
            };
            packed.text += &form.text;
            packed.items.extend(form.items);
        }
        packed
    }
}

/// Takes `cost` out of `room` if there is enough, and says whether there was.
fn spend(room: &mut usize, cost: usize) -> bool {
    let fits = cost <= *room;
    if fits {
        *room -= cost;
    }
    fits
}

/// The parts that were taken, in the order in which they stand in their doc.
fn join_excerpts(excerpts: &Excerpts, mut taken: Vec<usize>) -> Form {
    taken.sort_by_key(|&index| excerpts.parts[index].range.start);
    let mut text = excerpts.heading.clone();
    let (mut ranges, mut sections) = (Vec::new(), Vec::new());
    for index in taken {
        let part = &excerpts.parts[index];
        text += &part.text;
        ranges.push(part.range.clone());
        sections.extend_from_slice(&part.sections);
    }
    let item = Item {
        ranges: Some(ranges),
        sections,
        tokens: text::tokens(&text) as u32,
        ..excerpts.item.clone()
    };
    Form {
        text,
        items: vec![item],
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::sources::Excerpt;
    use crate::store::ItemKind;

    const TEXTS: Group = Group {
        position: 1,
        heading: "",
    };
    const LINES: Group = Group {
        position: 2,
        heading: "T",
    };

    fn form(text: &str) -> Form {
        Form::new(text, Item::new(ItemKind::Doc, text, ""))
    }

    fn line(text: &str) -> Candidate {
        Candidate::new(Stage::Lines, LINES, vec![form(text)])
    }

    fn doc(whole: &str, parts: &[impl AsRef<str>]) -> Candidate {
        let parts = parts.iter().enumerate().map(|(at, text)| Excerpt {
            range: at..at + 1,
            sections: Vec::new(),
            text: text.as_ref().to_owned(),
        });
        let excerpts = Excerpts {
            heading: "H".into(),
            item: Item::new(ItemKind::Doc, whole, ""),
            parts: parts.collect(),
            in_order: false,
        };
        Candidate {
            excerpts: Some(excerpts),
            fallback: Some(Box::new(line("P"))),
            ..Candidate::new(Stage::Texts, TEXTS, vec![form(whole)])
        }
    }

    #[test]
    fn a_long_doc_leaves_room_for_the_next_and_one_that_does_not_fit_is_named() {
        let candidates = [
            doc(&"a".repeat(50), &["111", "222", "333"]),
            doc("bbbb", &["bbbb"]),
            doc(&"c".repeat(9), &["c".repeat(9)]),
        ];
        let packed = pack(&candidates, 13);
        assert_eq!(packed.text, "H111222bbbbTP");
        assert_eq!(packed.items[0].ranges, Some(vec![0..1, 1..2]));
    }

    #[test]
    fn room_goes_by_stage_and_the_text_goes_by_group_with_global_ones_first() {
        let first = Group {
            position: 0,
            heading: "",
        };
        let limited = |text| Candidate {
            group_limit: 1,
            ..line(text)
        };
        let candidates = [
            Candidate::new(Stage::Leftover, first, vec![form("long"), form("s")]),
            limited("x"),
            limited("y"),
            doc("project", &["p"]),
            Candidate {
                is_global: true,
                ..doc("global", &["g"])
            },
            Candidate::new(Stage::Unbudgeted, first, vec![form("the user's words;")]),
        ];
        assert_eq!(
            pack(&candidates, 17).text,
            "the user's words;sglobalprojectTx"
        );
    }

    const PIECE: &str = "[a語😀]{1,60}";

    fn any_candidate() -> impl Strategy<Value = Candidate> {
        let stage = prop::sample::select(vec![Stage::Texts, Stage::Lines, Stage::Leftover]);
        let group = prop::sample::select(vec![TEXTS, LINES]);
        (stage, group, PIECE, prop::collection::vec(PIECE, 0..5)).prop_map(
            |(stage, group, whole, parts)| Candidate {
                stage,
                group,
                ..doc(&whole, &parts)
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_text_never_exceeds_the_budget(
            candidates in prop::collection::vec(any_candidate(), 0..8),
            room in 0..500usize,
        ) {
            prop_assert!(units(&pack(&candidates, room).text) <= room);
        }
    }
}
