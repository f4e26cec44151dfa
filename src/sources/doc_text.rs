//! How a doc is written out for the model. There are no angle brackets, since Gemini escapes them.

use crate::catalog::{Body, Doc};
use crate::text;

pub const POINTERS_HEADING: &str =
    "\n\nOther docs that may apply; read one if the work calls for it:";
const MAX_TRAIL_CHARS: usize = 200;
const MAX_POINTER_CHARS: usize = 160;

/// The whole doc under its heading. `is_edited` says that the model holds an older version.
pub fn whole(path: &str, body: &Body, is_edited: bool) -> String {
    let text = body.text.trim_matches('\n');
    format!("{}\n{text}", heading(path, "", is_edited))
}

pub fn excerpts_heading(path: &str, is_edited: bool) -> String {
    heading(path, " (excerpts; the file has more)", is_edited)
}

fn heading(path: &str, extent: &str, is_edited: bool) -> String {
    let edited = if is_edited {
        " (edited; this replaces the earlier copy)"
    } else {
        ""
    };
    format!("\n\n=== {path}{extent}{edited} ===")
}

/// One section, with the headings above it wherever its own first line does not show its place.
pub fn section(body: &Body, index: usize) -> String {
    let section = &body.sections[index];
    let text = body.text[section.range.clone()].trim_matches('\n');
    let is_nested = section.trail.contains(" > ");
    let lacks_its_heading = !section.trail.is_empty() && !text.starts_with('#');
    if is_nested || lacks_its_heading {
        let trail = text::one_line(&section.trail, MAX_TRAIL_CHARS);
        format!("\n\n(from: {trail})\n{text}")
    } else {
        format!("\n\n{text}")
    }
}

/// The line that names a doc and says what it covers.
pub fn pointer(doc: &Doc) -> String {
    let mut parts = vec![doc.title.trim_end_matches('.'), &doc.description];
    parts.retain(|part| !part.is_empty());
    let about = text::one_line(&parts.join(". "), MAX_POINTER_CHARS);
    format!("\n- {}: {about}", doc.path)
}
