//! An agent, command, skill or output style, as it is listed and suggested.

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::agent::folders::ResourceKind;
use crate::catalog::doc::Scope;

/// How many characters of a description are used as keywords when the author declared none.
const KEYWORD_CHARS: usize = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub kind: ResourceKind,
    /// With its plugin or folder prefix, and with no `/` or `$` in front.
    pub name: String,
    /// What to type for it in its CLI.
    pub invocation: String,
    pub description: String,
    /// Whether the author wrote the description as such. Otherwise it is the first paragraph.
    pub described: bool,
    /// The keywords that the author declared.
    pub keywords: Vec<String>,
    /// Relative to the project root, or absolute outside it.
    pub path: String,
    pub scope: Scope,
    /// Its author does not allow the model to choose it, so it is never suggested.
    pub manual: bool,
    /// The CLI does not load it, because of its place or its format, so the model must be given its
    /// path.
    pub unlisted: bool,
}

/// What a scan made of one file.
pub type Scanned = Result<Resource, Skipped>;

/// A file or folder that yields no resource, with the reason.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

impl Resource {
    /// A key such as `agent:react-specialist`. Of two resources with one key, one overrides the
    /// other.
    pub fn key(&self) -> String {
        let name = self.name.to_lowercase().replace(['_', ' '], "-");
        format!("{}:{}", self.kind.name(), name.trim_end_matches(".md"))
    }

    /// The text that stands in for keywords where the author declared none.
    pub fn keyword_text(&self) -> &str {
        if !self.described || !self.keywords.is_empty() {
            return "";
        }
        let summary = self.summary();
        match summary.char_indices().nth(KEYWORD_CHARS) {
            Some((end, _)) => &summary[..end],
            None => summary,
        }
    }

    /// The description without the sample dialogues that Claude's agent generator adds. They can be
    /// about any subject, and would match unrelated prompts.
    pub fn summary(&self) -> &str {
        let summary = match self.description.split_once("<example") {
            Some((before, _)) if !before.is_empty() => before,
            _ => &self.description,
        };
        summary.trim_end().trim_end_matches("Examples:").trim_end()
    }

    /// Whether the file starts with a byte order mark, which makes some releases of the CLIs pass
    /// it over.
    pub fn has_byte_order_mark(&self, project: &Path) -> bool {
        let mut start = [0; 3];
        let read = std::fs::File::open(project.join(&self.path))
            .and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && encoding_rs::Encoding::for_bom(&start).is_some()
    }
}
