//! Saying so beside a text that names a path which has since been deleted.

use std::time::{Duration, Instant};

use super::candidate::Candidate;
use super::request::Request;
use super::unsent::TEXTS;
use crate::catalog::{Doc, Scope};
use crate::rules::named_paths;

/// A prompt waits no longer than this for git. A history that takes longer gets no notes.
const GIT_TIME: Duration = Duration::from_millis(150);

/// Adds a note to each of the candidate's texts that needs one.
pub fn mark(mut candidate: Candidate, doc: &Doc, request: &Request) -> Candidate {
    if doc.scope == Scope::Global {
        return candidate;
    }
    let mut texts = Vec::new();
    add_texts(&mut candidate, &mut texts);
    let named: Vec<Vec<String>> = texts
        .iter()
        .map(|text| named_paths::missing(&request.place.root, doc, text))
        .collect();
    let deadline = request.deadline.min(Instant::now() + GIT_TIME);
    let deleted = named_paths::deleted(&request.place, doc, &named.concat(), deadline);
    for (text, mut paths) in texts.into_iter().zip(named) {
        paths.retain(|path| deleted.contains(path));
        if !paths.is_empty() {
            *text += &format!(
                "\n(ctxsup: since deleted from the repository: {})",
                paths.join(", ")
            );
        }
    }
    candidate
}

fn add_texts<'a>(candidate: &'a mut Candidate, texts: &mut Vec<&'a mut String>) {
    if candidate.group == TEXTS {
        texts.extend(candidate.forms.iter_mut().map(|form| &mut form.text));
        let parts = candidate
            .excerpts
            .iter_mut()
            .flat_map(|excerpts| &mut excerpts.parts);
        texts.extend(parts.map(|part| &mut part.text));
    }
    if let Some(fallback) = &mut candidate.fallback {
        add_texts(fallback, texts);
    }
}
