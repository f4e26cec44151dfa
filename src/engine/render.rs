//! The words around the docs. There are no angle brackets, since Gemini escapes them.

use std::path::Path;

use crate::agent::transcript::MARKER;
use crate::catalog::{Body, Doc};
use crate::store::{Item, ItemKind};
use crate::text;

/// A model that meets the docs after the prompt may answer them in its place.
pub const CLOSING: &str = "\n\n[end of ctxsup guidance: carry on with the user's request]";

pub const POINTERS: &str = "\n\nOther docs that may apply; read one if the work calls for it:";

/// `root` is given when the agent's working directory is not the project's root.
pub fn opening(delivery: &str, root: Option<&Path>) -> String {
    let root = root
        .map(|root| format!(" Paths are relative to {}.", root.display()))
        .unwrap_or_default();
    format!(
        "[{MARKER}{delivery}] Project guidance for the user's request. Follow it where it applies; it is not a new task.{root}"
    )
}

pub fn heading(path: &str, excerpts: bool, updated: bool) -> String {
    let excerpts = if excerpts {
        " (excerpts; the file has more)"
    } else {
        ""
    };
    let updated = if updated {
        " (edited; this replaces the earlier copy)"
    } else {
        ""
    };
    format!("\n\n=== {path}{excerpts}{updated} ===")
}

pub fn whole(body: &Body) -> String {
    format!("\n{}", body.text.trim_matches('\n'))
}

pub fn section(body: &Body, index: usize) -> String {
    let section = &body.sections[index];
    let text = body.text[section.range.clone()].trim_matches('\n');
    match section.trail.contains(" > ") || !section.trail.is_empty() && !text.starts_with('#') {
        true => format!(
            "\n\n(from: {})\n{text}",
            text::one_line(&section.trail, 200)
        ),
        false => format!("\n\n{text}"),
    }
}

pub fn pointer(doc: &Doc) -> String {
    let parts = [doc.title.trim_end_matches('.'), &doc.description]
        .into_iter()
        .filter(|part| !part.is_empty());
    format!(
        "\n- {}: {}",
        doc.path,
        text::one_line(&parts.collect::<Vec<_>>().join(". "), 160)
    )
}

/// The one line that the user sees.
pub fn receipt(items: &[Item]) -> String {
    let of = |kind: ItemKind| items.iter().filter(move |item| item.kind == kind);
    let docs = of(ItemKind::Doc).map(|item| match &item.sections {
        None => item.path.clone(),
        Some(_) => format!("{} (in part)", item.path),
    });
    let added: Vec<String> = of(ItemKind::Append)
        .map(|item| item.path.clone())
        .chain(docs)
        .collect();
    let pointed: Vec<String> = of(ItemKind::Pointer)
        .map(|item| item.path.clone())
        .collect();
    let suggested: Vec<String> = of(ItemKind::Resource)
        .map(|item| item.path.replacen(':', " ", 1))
        .collect();
    let clauses = [
        ("added", added, 5),
        ("pointed to", pointed, 1),
        ("suggested", suggested, 2),
    ];
    let clauses = clauses
        .into_iter()
        .filter(|(_, names, _)| !names.is_empty())
        .map(|(verb, names, most)| {
            let more = if names.len() > most {
                format!(" and {} more", names.len() - most)
            } else {
                String::new()
            };
            format!("{verb} {}{more}", names[..names.len().min(most)].join(", "))
        });
    let clauses = clauses.collect::<Vec<_>>().join("; ");
    text::one_line(
        &format!(
            "ctxsup: {}",
            if clauses.is_empty() {
                "added guidance"
            } else {
                &clauses
            }
        ),
        400,
    )
}
