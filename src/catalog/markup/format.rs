//! Which files hold prose, and which markup each is written in.

use std::path::Path;

const EXTENSIONS: [&str; 8] = [
    "md", "mdx", "mdc", "markdown", "txt", "rst", "adoc", "asciidoc",
];
const BARE_NAMES: [&str; 6] = [
    "readme",
    "contributing",
    "hacking",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
];

/// Whether a file of this name holds prose.
pub fn is_document(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    match name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()) {
        _ if name.starts_with(".env") || name.starts_with("._") => false,
        Some((stem, "txt")) => {
            !stem.starts_with("requirements") && !["cmakelists", "robots"].contains(&stem)
        }
        Some((_, extension)) => EXTENSIONS.contains(&extension),
        None => BARE_NAMES.contains(&name.as_str()),
    }
}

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
