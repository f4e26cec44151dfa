//! Docs and prompts to measure with: any number of 4 KB docs, cut from real Markdown at its headings.

use std::path::Path;

const DOC_BYTES: usize = 4000;
/// A prime, so that stepping by it visits every entry of a list, and neighbours seldom in a row.
const STRIDE: usize = 7919;

pub struct Corpus {
    text: String,
    headings: Vec<usize>,
    pub prompts: Vec<String>,
}

impl Corpus {
    pub fn read(docs: &Path, cases: &Path) -> Self {
        let files = ignore::WalkBuilder::new(docs)
            .sort_by_file_path(Path::cmp)
            .build()
            .flatten();
        let files = files.filter(|file| {
            file.path()
                .extension()
                .is_some_and(|extension| extension == "md")
        });
        let text: String = files
            .map(|file| format!("\n{}", std::fs::read_to_string(file.path()).unwrap()))
            .collect();
        // A paste that held this word would switch its prompt off.
        let text = text.replace("#skip", "skip");
        let headings = text
            .match_indices("\n## ")
            .map(|(at, _)| at + 2)
            .filter(|at| at + DOC_BYTES < text.len())
            .collect();
        let prompt = |line: &str| {
            serde_json::from_str::<serde_json::Value>(line).unwrap()["prompt"]
                .as_str()
                .unwrap()
                .to_owned()
        };
        Self {
            text,
            headings,
            prompts: std::fs::read_to_string(cases)
                .unwrap()
                .lines()
                .map(prompt)
                .collect(),
        }
    }

    /// Text from a heading that `number` picks.
    pub fn excerpt(&self, number: usize, bytes: usize) -> &str {
        let start = self.headings[number * STRIDE % self.headings.len()];
        &self.text[start..self.text.floor_char_boundary(start + bytes)]
    }

    /// No two are the same, so no cache can serve one for another.
    pub fn doc(&self, number: usize) -> String {
        format!("{}\n\nPage {number}.\n", self.excerpt(number, DOC_BYTES))
    }

    pub fn prompt(&self, round: usize) -> &str {
        &self.prompts[round * STRIDE % self.prompts.len()]
    }
}
