//! Docs and prompts to measure with: any number of 4 KB docs, cut from real Markdown at its
//! headings.

use std::path::Path;

const DOC_BYTES: usize = 4000;
/// The step with which headings and prompts are picked. It is a large prime, so every entry of a
/// list is picked in the end, and consecutive picks are seldom neighbours.
const STRIDE: usize = 7919;

pub struct Corpus {
    text: String,
    headings: Vec<usize>,
    pub prompts: Vec<String>,
}

impl Corpus {
    pub fn read(docs: &Path, cases: &Path) -> Self {
        let mut text = String::new();
        for entry in ignore::WalkBuilder::new(docs)
            .sort_by_file_path(Path::cmp)
            .build()
        {
            let file = entry.unwrap().into_path();
            if file.extension().is_some_and(|extension| extension == "md") {
                text.push('\n');
                text.push_str(&std::fs::read_to_string(file).unwrap());
            }
        }
        // Excerpts are also pasted into prompts, where "#skip" would turn the injection off.
        let text = text.replace("#skip", "skip");
        let headings = text
            .match_indices("\n## ")
            .map(|(at, _)| at + 2)
            .filter(|at| at + DOC_BYTES < text.len())
            .collect();
        let mut prompts = Vec::new();
        for line in std::fs::read_to_string(cases).unwrap().lines() {
            let case: serde_json::Value = serde_json::from_str(line).unwrap();
            prompts.push(case["prompt"].as_str().unwrap().to_owned());
        }
        Self {
            text,
            headings,
            prompts,
        }
    }

    /// Text from a heading that `number` picks.
    pub fn excerpt(&self, number: usize, bytes: usize) -> &str {
        let start = self.headings[number * STRIDE % self.headings.len()];
        &self.text[start..self.text.floor_char_boundary(start + bytes)]
    }

    /// Each doc ends with its number, so that no two are equal and a cache cannot share their work.
    pub fn doc(&self, number: usize) -> String {
        format!("{}\n\nPage {number}.\n", self.excerpt(number, DOC_BYTES))
    }

    pub fn prompt(&self, round: usize) -> &str {
        &self.prompts[round * STRIDE % self.prompts.len()]
    }
}
