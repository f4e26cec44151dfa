//! Reads the markup of a doc's body: what it says about itself, and where it can be cut.
//!
//! Markdown has a real parser, which reads MDX too once `mdx` has blanked its code. `rst` and
//! `asciidoc` are line scanners that cut a body into `blocks`. They need to tell only headings,
//! code and prose apart, so they accept any text, and take linear time.

mod asciidoc;
mod blocks;
mod format;
mod markdown;
mod mdx;
mod reference;
mod rst;
mod structure;
#[cfg(test)]
mod tests;

pub use format::{Format, is_document};
pub use reference::Reference;
pub use structure::{Layout, Summary};

pub fn summarize(body: &str, format: Format) -> Summary {
    match format {
        Format::Markdown => markdown::summarize(body),
        Format::Mdx => {
            let plain = mdx::without_code(body);
            let mut summary = markdown::summarize(&plain.markdown);
            summary.references.extend(plain.imports);
            summary
        }
        Format::Rst => blocks::summarize(&rst::blocks(body), rst::inline),
        Format::AsciiDoc => blocks::summarize(&asciidoc::blocks(body), asciidoc::inline),
    }
}

pub fn layout(body: &str, format: Format) -> Layout {
    match format {
        Format::Markdown => markdown::layout(body),
        Format::Mdx => markdown::layout(&mdx::without_code(body).markdown),
        Format::Rst => blocks::layout(&rst::blocks(body), rst::inline),
        Format::AsciiDoc => blocks::layout(&asciidoc::blocks(body), asciidoc::inline),
    }
}
