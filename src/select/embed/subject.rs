//! The things that are embedded: each ranked doc, and the examples of routine prompts.

use super::chunks::{self, Chunk};
use super::vectors::SetId;
use crate::catalog::{Body, Doc, Mode};
use crate::select::passages;
use crate::text;

/// Examples of prompts that need no docs in any project: replies, small edits, general questions.
const ROUTINE_PROMPTS: &str = include_str!("../routine.txt");

/// Something that gets one set of vectors.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    RoutinePrompts,
    Doc(&'a Doc),
}

/// Only ranked docs are ever compared with a prompt, so no others are embedded. Nor are
/// translations, because the default model knows only English.
pub fn is_embedded(doc: &Doc) -> bool {
    doc.mode == Mode::Ranked && doc.translation.is_none()
}

impl Subject<'_> {
    pub fn id(self) -> SetId {
        match self {
            Self::RoutinePrompts => SetId {
                path: 0,
                content: text::hash(ROUTINE_PROMPTS),
            },
            Self::Doc(doc) => SetId {
                path: text::hash(&doc.path),
                content: passages::key(doc),
            },
        }
    }

    /// The texts to embed. There is always one, since even an unreadable doc has its summary.
    pub fn chunks(self) -> Vec<Chunk> {
        let without_section = |text: String| Chunk { section: 0, text };
        match self {
            Self::RoutinePrompts => ROUTINE_PROMPTS
                .lines()
                .map(String::from)
                .map(without_section)
                .collect(),
            Self::Doc(doc) => {
                let mut all = vec![without_section(chunks::summary(doc))];
                match Body::read(doc) {
                    Ok(body) => all.extend(chunks::cut(doc, &body)),
                    Err(error) => log::warn!("{error:#}"),
                }
                all
            }
        }
    }
}
