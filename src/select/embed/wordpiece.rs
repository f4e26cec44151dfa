//! BERT's tokenizer: text to the ids of a WordPiece vocabulary.

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::canonical_combining_class;

/// A longer word becomes the unknown token, as in the reference tokenizer.
const MAX_WORD_CHARS: usize = 100;

/// The vocabulary is one string and a sorted list, because a hash map of it would take longer to
/// load from a cache than the model takes to run.
#[derive(Serialize, Deserialize)]
pub struct WordPiece {
    all_pieces: String,
    /// Sorted by their text.
    pieces: Vec<Piece>,
    lowercase: bool,
    unknown: i32,
    start: i32,
    end: i32,
}

/// A part of `all_pieces`, and its id.
#[derive(Serialize, Deserialize)]
struct Piece {
    start: u32,
    length: u32,
    id: i32,
}

#[derive(Deserialize)]
struct TokenizerFile {
    normalizer: Option<Normalizer>,
    model: Vocabulary,
}

#[derive(Deserialize)]
struct Normalizer {
    lowercase: Option<bool>,
}

#[derive(Deserialize)]
struct Vocabulary {
    r#type: Option<String>,
    vocab: FxHashMap<Box<str>, i32>,
}

impl WordPiece {
    /// Reads the text of a `tokenizer.json`.
    pub fn parse(json: &str) -> Result<Self> {
        let TokenizerFile { normalizer, model } =
            serde_json::from_str(json).context("it is no WordPiece tokenizer")?;
        ensure!(
            model.r#type.is_none_or(|kind| kind == "WordPiece"),
            "it is no WordPiece tokenizer"
        );
        let id = |token: &str| {
            model
                .vocab
                .get(token)
                .copied()
                .with_context(|| format!("it has no {token} token"))
        };
        let (unknown, start, end) = (id("[UNK]")?, id("[CLS]")?, id("[SEP]")?);
        let lowercase = normalizer
            .and_then(|normalizer| normalizer.lowercase)
            .unwrap_or(true);
        let mut sorted: Vec<_> = model.vocab.into_iter().collect();
        sorted.sort_unstable();
        let mut all_pieces = String::new();
        let mut pieces = Vec::new();
        for (text, id) in sorted {
            pieces.push(Piece {
                start: all_pieces.len().try_into()?,
                length: text.len().try_into()?,
                id,
            });
            all_pieces.push_str(&text);
        }
        Ok(Self {
            all_pieces,
            pieces,
            lowercase,
            unknown,
            start,
            end,
        })
    }

    /// The ids of `text`, between the start and end marks; at most `limit` in all.
    pub fn encode(&self, text: &str, limit: usize) -> Vec<i32> {
        let mut ids = vec![self.start];
        for run in text.split_whitespace() {
            if ids.len() >= limit {
                break;
            }
            let run = self.normalize(run);
            let mut start = 0;
            for (at, alone) in run.match_indices(stands_alone) {
                self.push_word(&run[start..at], &mut ids);
                self.push_word(alone, &mut ids);
                start = at + alone.len();
            }
            self.push_word(&run[start..], &mut ids);
        }
        ids.truncate(limit.saturating_sub(1));
        ids.push(self.end);
        ids
    }

    fn normalize(&self, run: &str) -> String {
        let visible = run.chars().filter(|&c| !c.is_control() && !is_invisible(c));
        match self.lowercase {
            true => visible
                .nfd()
                .filter(|&c| canonical_combining_class(c) == 0)
                .flat_map(char::to_lowercase)
                .collect(),
            false => visible.collect(),
        }
    }

    /// Adds the ids of the pieces of `word`, or the unknown token if it cannot be split into
    /// pieces.
    fn push_word(&self, word: &str, ids: &mut Vec<i32>) {
        if word.chars().count() > MAX_WORD_CHARS {
            ids.push(self.unknown);
            return;
        }
        let length_before = ids.len();
        let mut rest = word;
        while !rest.is_empty() {
            // The vocabulary marks the pieces that continue a word.
            let mark = if rest.len() < word.len() { "##" } else { "" };
            let Some((id, length)) = self.longest_piece(mark, rest) else {
                ids.truncate(length_before);
                ids.push(self.unknown);
                return;
            };
            ids.push(id);
            rest = &rest[length..];
        }
    }

    /// The id and the length in bytes of the longest start of `text` that the vocabulary has.
    fn longest_piece(&self, mark: &str, text: &str) -> Option<(i32, usize)> {
        let mut piece = format!("{mark}{text}");
        while piece.len() > mark.len() {
            if let Some(id) = self.id_of(&piece) {
                return Some((id, piece.len() - mark.len()));
            }
            piece.pop();
        }
        None
    }

    fn id_of(&self, text: &str) -> Option<i32> {
        let text_of = |piece: &Piece| {
            &self.all_pieces.as_bytes()[piece.start as usize..][..piece.length as usize]
        };
        let position = self.pieces.binary_search_by_key(&text.as_bytes(), text_of);
        Some(self.pieces[position.ok()?].id)
    }
}

/// Format characters, variation selectors, private use, and the replacement character.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
        | '\u{e000}'..='\u{f8ff}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{fffd}')
}

/// Punctuation and Han characters are words by themselves.
fn stands_alone(c: char) -> bool {
    c.is_ascii_punctuation()
        || matches!(c, '¡' | '§' | '«' | '¶' | '·' | '»' | '¿' | '،' | '؛' | '؟' | '।' | '・'
            | '\u{2010}'..='\u{2027}' | '\u{2030}'..='\u{2043}' | '\u{2045}'..='\u{2051}' | '\u{2053}'..='\u{205e}'
            | '\u{27e6}'..='\u{27ef}' | '\u{3001}'..='\u{3003}' | '\u{3008}'..='\u{3011}' | '\u{3014}'..='\u{301f}'
            | '！'..='＃' | '％'..='＊' | '，'..='／' | '：' | '；' | '？' | '＠' | '［'..='］' | '＿' | '｛' | '｝'
            | '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2fa1f}')
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Ids from the `tokenizers` library for all-MiniLM-L6-v2, with every piece of its vocabulary
    /// that these texts hold.
    const REFERENCE: &str = include_str!("wordpiece-reference.json");

    #[test]
    fn ids_equal_the_reference_tokenizers() {
        let tokenizer = WordPiece::parse(REFERENCE).unwrap();
        let reference: serde_json::Value = serde_json::from_str(REFERENCE).unwrap();
        let cases: Vec<(String, Vec<i32>)> =
            serde_json::from_value(reference["cases"].clone()).unwrap();
        assert!(cases.len() > 5);
        for (text, ids) in cases {
            assert_eq!(tokenizer.encode(&text, 512), ids, "{text}");
        }
    }

    #[test]
    fn another_kind_of_tokenizer_is_refused() {
        let error = WordPiece::parse(r#"{"model": {"type": "BPE", "vocab": {}}}"#)
            .err()
            .unwrap();
        assert_eq!(error.to_string(), "it is no WordPiece tokenizer");
    }

    proptest::proptest! {
        #[test]
        fn any_text_fits_the_limit_and_ends_with_the_mark(text in "\\PC{0,200}", limit in 2..40usize) {
            let ids = WordPiece::parse(REFERENCE).unwrap().encode(&text, limit);
            proptest::prop_assert!(ids.len() <= limit && ids[0] == 101 && ids.ends_with(&[102]));
        }
    }
}
