//! Docs and prompts to measure with: any number of 4 KB docs, cut from real Markdown at its
//! headings.

use std::path::{Path, PathBuf};

const DOC_BYTES: usize = 4000;
/// The step with which headings and prompts are picked. It is a large prime, so every entry of a
/// list is picked in the end, and consecutive picks are seldom neighbours.
const STRIDE: usize = 7919;
const SINGLE_PROMPTS_PER_CONVERSATION: usize = 10;

pub struct Corpus {
    text: String,
    headings: Vec<usize>,
    turns: Vec<Turn>,
}

struct Turn {
    prompt: String,
    conversation: Option<u64>,
}

impl Corpus {
    pub fn read(docs: &Path, cases: &Path) -> Self {
        let mut text = String::new();
        for file in files(docs) {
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
        let turns = read_turns(cases);
        Self {
            text,
            headings,
            turns,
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
        &self.turn(round).prompt
    }

    /// A name for the conversation that the round belongs to. It is a new one each time that the
    /// prompts repeat, because an old one would hold every doc that it needs.
    pub fn conversation(&self, round: usize) -> String {
        match &self.turn(round).conversation {
            Some(name) => format!("{name}-{}", round / self.turns.len()),
            None => format!("c{}", round / SINGLE_PROMPTS_PER_CONVERSATION),
        }
    }

    /// Conversations keep their order. Single prompts are shuffled, as a file groups them by kind.
    fn turn(&self, round: usize) -> &Turn {
        let has_conversations = self.turns[0].conversation.is_some();
        let stride = if has_conversations { 1 } else { STRIDE };
        &self.turns[round * stride % self.turns.len()]
    }
}

fn read_turns(cases: &Path) -> Vec<Turn> {
    let text = std::fs::read_to_string(cases).unwrap();
    let mut turns = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        // The name becomes part of a file's name, which a hash is fit for.
        let hashed =
            |name: &serde_json::Value| xxhash_rust::xxh3::xxh3_64(name.to_string().as_bytes());
        turns.push(Turn {
            prompt: case["prompt"].as_str().unwrap().to_owned(),
            conversation: case.get("conversation").map(hashed),
        });
    }
    assert!(!turns.is_empty(), "{} has no cases", cases.display());
    turns
}

/// The files in a folder that git would not ignore, sorted.
fn files(folder: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.hidden(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .sort_by_file_path(Path::cmp);
    let paths = walk.build().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).collect()
}
