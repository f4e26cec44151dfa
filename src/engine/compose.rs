//! From a selection to the text of one delivery: minus what the conversation holds, within budget, global docs first.

use std::sync::Arc;

use super::budget::{self, Candidate, Placed};
use super::held::Share;
use super::library::{Ask, Project};
use super::render;
use crate::catalog::{Body, Doc};
use crate::select::{Pick, Selection};
use crate::store::{Item, ItemKind};
use crate::text::{self, units};

#[derive(Default)]
pub struct Composed {
    /// What goes between the opening and the closing line.
    pub inner: String,
    pub items: Vec<Item>,
    pub docs: Vec<Pick>,
    pub pointers: Vec<Pick>,
}

/// A picked doc with something left to send.
struct Due<'a> {
    pick: &'a Pick,
    doc: &'a Doc,
    body: Arc<Body>,
    /// Indices into the body's sections, in the order of [`Candidate::sections`].
    sections: Vec<usize>,
}

/// Makes text safe for the route that carries it.
pub type Clean = fn(&str) -> String;

impl Project {
    pub(super) fn opening(&self, delivery: &str, clean: Clean) -> String {
        clean(&render::opening(
            delivery,
            Some(self.paths.project.as_path()).filter(|root| *root != self.paths.cwd),
        ))
    }

    pub(super) fn compose(
        &self,
        ask: &Ask,
        selection: &Selection,
        opening: &str,
        clean: Clean,
    ) -> Composed {
        let docs = self.catalog.docs();
        let room = self
            .config
            .budget()
            .saturating_sub(units(opening) + units(render::CLOSING));
        let known = |doc: &Doc| {
            ask.held.has(ItemKind::Pointer, &doc.path) || ask.held.has(ItemKind::Doc, &doc.path)
        };
        let pointer = |doc: &Doc| (!known(doc)).then(|| clean(&render::pointer(doc)));

        let due = selection
            .docs
            .iter()
            .filter_map(|pick| self.due(pick, ask, selection));
        let (due, candidates): (Vec<Due>, Vec<Candidate>) = due
            .map(|due| {
                let share = ask.held.share(ItemKind::Doc, &due.doc.path, due.body.hash);
                let heading = |excerpts: bool| {
                    render::heading(&due.doc.path, excerpts, share == Share::Outdated)
                };
                // No character takes more than three bytes a unit.
                let may_go_whole =
                    !matches!(share, Share::Sections(_)) && due.body.text.len() <= 3 * room;
                let candidate = Candidate {
                    whole: may_go_whole
                        .then(|| clean(&(heading(false) + &render::whole(&due.body)))),
                    heading: clean(&heading(true)),
                    sections: due
                        .sections
                        .iter()
                        .map(|&at| clean(&render::section(&due.body, at)))
                        .collect(),
                    pointer: pointer(due.doc),
                };
                (due, candidate)
            })
            .unzip();
        let further = selection
            .pointers
            .iter()
            .filter(|pick| selection.docs.iter().all(|chosen| chosen.doc != pick.doc));
        let (further, lines): (Vec<&Pick>, Vec<String>) = further
            .filter_map(|pick| Some((pick, pointer(&docs[pick.doc])?)))
            .unzip();
        let fit = budget::fit(
            &candidates,
            &lines,
            render::POINTERS,
            self.config.injection.max_pointers,
            room,
        );

        let mut composed = Composed::default();
        let mut placed: Vec<_> = due.iter().zip(candidates).zip(fit.docs).collect();
        placed.sort_by_key(|((due, _), _)| due.doc.scope);
        let mut pointers = Vec::new();
        for ((due, candidate), place) in placed {
            match place {
                Placed::Whole => composed.add_doc(due, &candidate.whole.unwrap_or_default(), None),
                Placed::Sections(mut taken) => {
                    taken.sort_by_key(|&at| due.sections[at]);
                    let text: String = taken
                        .iter()
                        .map(|&at| candidate.sections[at].as_str())
                        .collect();
                    let ranges = taken
                        .iter()
                        .map(|&at| due.body.sections[due.sections[at]].range.clone());
                    composed.add_doc(due, &(candidate.heading + &text), Some(ranges.collect()));
                }
                Placed::Pointer => pointers.extend(candidate.pointer.map(|line| (due.pick, line))),
                Placed::Left => {}
            }
        }
        pointers.extend(
            fit.pointers
                .iter()
                .map(|&at| (further[at], lines[at].clone())),
        );
        pointers.sort_by_key(|(pick, _)| docs[pick.doc].scope);
        if !pointers.is_empty() {
            composed.inner += render::POINTERS;
        }
        for (pick, line) in pointers {
            composed.add(
                item(ItemKind::Pointer, &docs[pick.doc].path, &line, &pick.reason),
                &line,
            );
            composed.pointers.push(pick.clone());
        }
        self.suggest(ask, fit.room, clean, &mut composed);
        composed
    }

    fn due<'a>(&'a self, pick: &'a Pick, ask: &Ask, selection: &Selection) -> Option<Due<'a>> {
        /// No budget has room for more.
        const MAX_SECTIONS: usize = 64;
        let doc = &self.catalog.docs()[pick.doc];
        if ask.held.share(ItemKind::Doc, &doc.path, doc.hash) == Share::Whole {
            return None;
        }
        let body = self
            .catalog
            .body(doc)
            .inspect_err(|error| log::error!("{error:#}"))
            .ok()?;
        let held = match ask.held.share(ItemKind::Doc, &doc.path, body.hash) {
            Share::Whole => return None,
            Share::Sections(held) => held,
            Share::Nothing | Share::Outdated => &[],
        };
        let mut sections = match ask.steering.pinned.contains(&doc.path) {
            true => (0..body.sections.len()).collect(),
            false => self.selector.sections(doc, &body, selection),
        };
        sections.retain(|&at| {
            let range = &body.sections[at].range;
            !held.contains(range) && !body.text[range.clone()].trim().is_empty()
        });
        sections.truncate(MAX_SECTIONS);
        (!sections.is_empty()).then_some(Due {
            pick,
            doc,
            body,
            sections,
        })
    }

    fn suggest(&self, ask: &Ask, room: usize, clean: Clean, composed: &mut Composed) {
        let held = |key: &str| ask.held.has(ItemKind::Resource, key);
        let Some(suggested) =
            self.suggestions
                .suggest(ask.prompt, self.trusted, &held, room.saturating_sub(2))
        else {
            return;
        };
        let text = clean(&format!("\n\n{}", suggested.text.trim()));
        if units(&text) <= room {
            composed.inner += &text;
            let tokens = (text::tokens(&text) / suggested.keys.len().max(1)) as u32;
            let each = |key: &String| Item {
                tokens,
                ..item(ItemKind::Resource, key, "", "matches the prompt")
            };
            composed.items.extend(suggested.keys.iter().map(each));
        }
    }
}

impl Composed {
    pub fn add(&mut self, item: Item, text: &str) {
        self.inner += text;
        self.items.push(item);
    }

    fn add_doc(&mut self, due: &Due, text: &str, sections: Option<Vec<std::ops::Range<usize>>>) {
        self.add(
            Item {
                hash: due.body.hash,
                sections,
                ..item(ItemKind::Doc, &due.doc.path, text, &due.pick.reason)
            },
            text,
        );
        self.docs.push(due.pick.clone());
    }

    /// The whole delivery; empty if there is nothing to send.
    pub fn text(&self, opening: &str) -> String {
        if self.inner.is_empty() {
            String::new()
        } else {
            [opening, &self.inner, render::CLOSING].concat()
        }
    }
}

pub fn item(kind: ItemKind, path: &str, text: &str, reason: &str) -> Item {
    Item {
        kind,
        path: path.into(),
        hash: 0,
        sections: None,
        tokens: text::tokens(text) as u32,
        reason: reason.into(),
    }
}
