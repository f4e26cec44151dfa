//! The docs that a text calls for: those that it names, and those that match its words. The best
//! are sent if the ranking is sure of them, and the next likeliest are pointed to.

use anyhow::Result;

use super::request::{Request, Trigger};
use super::selection::{Cause, Pick, Picker};
use crate::agent::tools::Action;
use crate::catalog::{self, Doc, Role};
use crate::project::{Library, Project};
use crate::rank::{Assessment, Query, prompt};

/// People say what they want within this much of the start or the end of a prompt.
const ASKING_END_BYTES: usize = 750;

/// A trigger's text, set against the project's docs.
pub struct Ranked<'a> {
    pub library: &'a Library,
    pub assessment: Assessment,
}

impl<'a> Ranked<'a> {
    pub fn new(text: &str, request: &Request, project: &'a Project) -> Result<Self> {
        let library = project.library(Some(request.open_by))?;
        let picker = Picker::new(request, project)?;
        let expanded = project.with_command_text(text, request.open_by);
        let query = Query {
            prompt: &expanded,
            cwd: &request.cwd,
            previous: &request.context.terms,
            is_eligible: &|doc| picker.may_send(doc),
            is_exhaustive: request
                .rehearsal
                .is_some_and(|rehearsal| rehearsal.explains),
        };
        let mut assessment = library.ranker.assess(&library.catalog, &query);
        // A command's text and the middle of a long plan name docs for all that may come up, and the
        // agent is told there to read them.
        let asked = prompt::ends(text, ASKING_END_BYTES);
        let is_in_passing = |index: &mut usize| {
            let name = catalog::file_name(&library.catalog.docs()[*index].path);
            expanded.contains(name) && !asked.contains(name)
        };
        let in_passing: Vec<usize> = assessment
            .named
            .sure
            .extract_if(.., is_in_passing)
            .collect();
        assessment.named.maybe.extend(in_passing);
        Ok(Self {
            library,
            assessment,
        })
    }

    pub fn docs(&self) -> &'a [Doc] {
        self.library.catalog.docs()
    }

    /// Every doc with its place among the likeliest. The docs that have none share the last place.
    pub fn docs_with_ranks(&self) -> impl Iterator<Item = (&'a Doc, usize)> {
        let mut ranks = vec![usize::MAX; self.docs().len()];
        for (rank, index) in self.assessment.ranking.likeliest().enumerate() {
            ranks[index] = rank;
        }
        self.docs().iter().zip(ranks)
    }

    /// The docs that the user has pinned, and then those that the text names.
    pub fn add_named(&self, picker: &mut Picker) {
        for path in &picker.request.steering.pinned {
            if let Some(index) = self.library.catalog.find(path) {
                picker.add(&self.docs()[index], Cause::Pinned, "pinned");
            }
        }
        for &index in &self.assessment.named.sure {
            picker.add(&self.docs()[index], Cause::Needed, "named in the prompt");
        }
    }

    pub fn add_best(&self, picker: &mut Picker) {
        let Assessment {
            prompt,
            ranking,
            named,
            ..
        } = &self.assessment;
        let is_for_subagent = matches!(picker.request.trigger, Trigger::Task(_));
        let mut room = picker.project.config.injection.max_docs;
        for best in ranking.likely().filter(|best| {
            ranking.doubt(best).is_none() && (!is_for_subagent || ranking.is_plain(best))
        }) {
            let doc = &self.docs()[best.doc()];
            // The words of a request for an action, such as "review" or "PR", are about the action.
            let is_beside_the_point = (doc.role >= Role::Manual || best.facts.is_general)
                && picker
                    .request
                    .outlook
                    .actions
                    .iter()
                    .any(|it| *it != Action::Edit);
            if room == 0 || is_beside_the_point {
                point_to(picker, doc, best.chance(), "");
            } else if !picker.selection.has(doc) {
                room -= 1;
                let reason = self.library.ranker.reason(best.doc(), prompt);
                let pick = Pick::new(doc, Cause::Ranked, &reason);
                picker.selection.docs.push(Pick {
                    score: best.chance(),
                    ..pick
                });
            }
        }

        let mut namesakes = named.maybe.clone();
        namesakes.sort_by_cached_key(|&index| {
            let position = ranking.order.iter().position(|it| it.doc() == index);
            position.unwrap_or(usize::MAX)
        });
        for index in namesakes {
            point_to(picker, &self.docs()[index], 1.0, "the prompt may name it");
        }
        // Each subagent would pay for the pointers again, and it has been told what to read.
        if is_for_subagent {
            return;
        }
        // A pointer gets no reason, because finding the matching words is slow.
        for likely in ranking.likely() {
            point_to(picker, &self.docs()[likely.doc()], likely.chance(), "");
        }
    }
}

fn point_to(picker: &mut Picker, doc: &Doc, score: f32, reason: &str) {
    let has_room = picker.selection.pointers.len() < picker.project.config.injection.max_pointers;
    if has_room && !picker.selection.has(doc) && picker.may_send(doc) {
        let pick = Pick::new(doc, Cause::Ranked, reason);
        picker.selection.pointers.push(Pick { score, ..pick });
    }
}
