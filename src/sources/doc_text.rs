//! How a doc is written out for the model. There are no angle brackets, since Gemini escapes them.

use crate::catalog::{Body, Doc, Role};
use crate::rules::prose::passages::Passage;
use crate::store::SectionVersion;
use crate::text;

pub const POINTERS_HEADING: &str =
    "\n\nOther docs that may apply; read one if the work calls for it:";
const MAX_TRAIL_CHARS: usize = 200;
const MAX_STATUS_CHARS: usize = 40;
const MAX_POINTER_CHARS: usize = 120;

/// The whole doc under its heading. `is_edited` says that the model holds an older version.
pub fn whole(doc: &Doc, body: &Body, is_edited: bool) -> String {
    let text = without_false_headings(body.text.trim_matches('\n'));
    let note = is_edited.then_some("edited; this replaces the earlier copy");
    format!("{}\n{text}", heading(doc, [note, None]))
}

pub fn excerpts_heading(doc: &Doc, is_edited: bool) -> String {
    let note = is_edited.then_some("edited; each section here replaces its earlier copy");
    heading(doc, [Some("excerpts; the file has more"), note])
}

fn heading(doc: &Doc, further_notes: [Option<&str>; 2]) -> String {
    let mut notes = Vec::new();
    match retirement(doc) {
        Some(status) => notes.push(status),
        None if doc.role == Role::Rule => notes.push("rule: follow it where it applies".into()),
        None => {}
    }
    notes.extend(further_notes.into_iter().flatten().map(str::to_owned));
    let mut heading = format!("\n\n=== {}", doc.path);
    for note in notes {
        heading += &format!(" ({note})");
    }
    heading + " ==="
}

/// Says that a doc is no longer in force. An excerpt or a pointer would not show that by itself.
fn retirement(doc: &Doc) -> Option<String> {
    let retired = doc.retired.as_ref()?;
    let status = text::one_line(&retired.status, MAX_STATUS_CHARS);
    Some(match &retired.successor {
        Some(successor) => format!("{status}; {successor} is in force"),
        None => format!("{status}; not in force"),
    })
}

/// Puts a backslash before each line that looks like one of our headings, so that a doc cannot pass
/// a part of itself off as another doc, or as a rule.
fn without_false_headings(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text::printable(text).split_inclusive('\n') {
        if line.trim_start().starts_with("=== ") && line.trim_end().ends_with(" ===") {
            safe.push('\\');
        }
        safe += line;
    }
    safe
}

/// One section. Unless it `follows_on` from the one before, it has the headings above it wherever
/// its own first line does not show its place.
pub fn section(body: &Body, index: usize, follows_on: bool) -> String {
    let section = &body.sections[index];
    let text = without_false_headings(body.text[section.range.clone()].trim_matches('\n'));
    let is_nested = section.trail.contains(" > ");
    let lacks_its_heading = !section.trail.is_empty() && !text.starts_with('#');
    if (is_nested || lacks_its_heading) && !follows_on {
        let trail = text::one_line(&section.trail, MAX_TRAIL_CHARS);
        format!("\n\n(from: {trail})\n{text}")
    } else {
        format!("\n\n{text}")
    }
}

/// A few paragraphs or items, with their place in the doc.
pub fn passage(passage: &Passage) -> String {
    let lines = match passage.lines {
        (first, last) if first == last => format!("line {first}"),
        (first, last) => format!("lines {first}-{last}"),
    };
    let separator = if passage.heading.is_empty() { "" } else { ": " };
    format!(
        "\n\n({lines}{separator}{})\n{}",
        passage.heading,
        without_false_headings(&passage.text)
    )
}

/// Tells the model of sections that it holds, and that the doc no longer has.
pub fn removal(sections: &[SectionVersion]) -> String {
    let mut names = Vec::new();
    for section in sections {
        names.push(match &*section.heading {
            "" => "the text above the first heading".to_owned(),
            heading => format!("\"{heading}\""),
        });
    }
    format!("\n\n(No longer in this doc: {})", names.join(", "))
}

/// The line that names a doc and says what it covers.
pub fn pointer(doc: &Doc) -> String {
    let mut parts = vec![doc.title.trim_end_matches('.'), &doc.description];
    parts.retain(|part| !part.is_empty());
    let about = text::one_line(&parts.join(". "), MAX_POINTER_CHARS);
    match retirement(doc) {
        Some(status) => format!("\n- {} ({status}): {about}", doc.path),
        None if doc.role == Role::Rule => format!("\n- {} (rule): {about}", doc.path),
        None => format!("\n- {}: {about}", doc.path),
    }
}
