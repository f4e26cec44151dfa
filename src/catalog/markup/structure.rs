//! What is read from a body, whichever markup it has.

use std::ops::Range;

use super::reference::Reference;

pub const MAX_TITLE: usize = 120;
pub const MAX_LEAD: usize = 200;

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
    pub(super) fn add_heading(&mut self, level: usize, text: String) {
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
