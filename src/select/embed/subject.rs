//! Which docs are embedded, and which texts of each.

use super::chunks::{self, Chunk};
use super::vectors::SetId;
use crate::catalog::{Body, Doc, Mode};
use crate::select::passages;
use crate::text;

/// Only ranked docs are ever compared with a prompt, so no others are embedded. Nor are
/// translations, because the default model knows only English.
pub fn is_embedded(doc: &Doc) -> bool {
    doc.mode == Mode::Ranked && doc.translation.is_none()
}

pub fn set_id(doc: &Doc) -> SetId {
    SetId {
        path: text::hash(&doc.path),
        content: passages::key(doc),
    }
}

/// The texts to embed. There is always one, since even an unreadable doc has its summary.
pub fn texts(doc: &Doc) -> Vec<Chunk> {
    let mut all = vec![Chunk {
        section: 0,
        text: chunks::summary(doc),
    }];
    match Body::read(doc) {
        Ok(body) => all.extend(chunks::cut(doc, &body)),
        Err(error) => log::warn!("{error:#}"),
    }
    all
}
