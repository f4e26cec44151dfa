//! Reads the markup of a doc's body: what it says about itself, and where it can be cut.
//!
//! Markdown has a real parser, which reads MDX too once `mdx` has blanked its code.
//! `line_markup` reads reStructuredText and AsciiDoc.

mod format;
mod line_markup;
mod markdown;
mod mdx;
mod reference;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use format::{Format, is_document};
pub use reference::Reference;

const MAX_TITLE: usize = 120;
const MAX_LEAD: usize = 200;

/// What a body says about itself, apart from any frontmatter.
#[derive(Default)]
pub struct Summary {
    pub title: Option<String>,
    /// The first paragraph or list item that holds prose.
    pub lead: Option<String>,
    pub references: Vec<Reference>,
    has_heading: bool,
}

impl Summary {
    /// The title is the heading that opens the doc, or else the first one of the top level.
    fn add_heading(&mut self, level: usize, text: String) {
        let opens_the_doc = !self.has_heading && self.lead.is_none();
        if self.title.is_none() && (level == 1 || opens_the_doc) && !text.is_empty() {
            self.title = Some(text);
        }
        self.has_heading = true;
    }
}

/// Where a body may be cut, and where it should not be. Both lists are in order.
#[derive(Default)]
pub struct Layout {
    pub headings: Vec<Heading>,
    pub code_blocks: Vec<Range<usize>>,
}

pub struct Heading {
    /// From 1, which is the top level, to 6.
    pub level: usize,
    pub text: String,
    /// The offset at which its section starts.
    pub start: usize,
}

pub fn summarize(body: &str, format: Format) -> Summary {
    match format {
        Format::Markdown => markdown::summarize(body),
        Format::Mdx => {
            let plain = mdx::without_code(body);
            let mut summary = markdown::summarize(&plain.markdown);
            summary.references.extend(plain.imports);
            summary
        }
        Format::Rst | Format::AsciiDoc => line_markup::summarize(body, format),
    }
}

pub fn layout(body: &str, format: Format) -> Layout {
    match format {
        Format::Markdown => markdown::layout(body),
        Format::Mdx => markdown::layout(&mdx::without_code(body).markdown),
        Format::Rst | Format::AsciiDoc => line_markup::layout(body, format),
    }
}
