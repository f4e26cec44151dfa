//! Which markup a doc is written in.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Markdown,
    Mdx,
    Rst,
    AsciiDoc,
}

impl Format {
    /// Goes by the extension. Rule files and plain text are read as Markdown.
    pub fn of(file: &Path) -> Self {
        let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("mdx") => Self::Mdx,
            Some("rst") => Self::Rst,
            Some("adoc" | "asciidoc") => Self::AsciiDoc,
            _ => Self::Markdown,
        }
    }
}
