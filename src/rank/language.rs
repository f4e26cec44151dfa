//! Tells which language a text is in, by its script and its stop words.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::words::{fold, words};

/// The start of a text is enough to tell its language.
const SAMPLE_BYTES: usize = 3000;
/// A text is in another script if one in this many of its words is. The rest may well be code.
const WORDS_PER_SCRIPT_WORD: usize = 5;
/// A text is in another Latin language only if one in this many of its words is a stop word there.
const WORDS_PER_STOP_WORD: usize = 20;
const LATIN_LANGUAGES: [&str; 13] = [
    "de", "es", "fr", "pt", "it", "nl", "sv", "da", "no", "fi", "hu", "ro", "tr",
];

/// A language, as its ISO 639-1 code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Language([u8; 2]);

impl Default for Language {
    fn default() -> Self {
        Self::ENGLISH
    }
}

impl Language {
    pub const ENGLISH: Self = Self(*b"en");

    pub fn from_code(code: &str) -> Self {
        code.as_bytes().try_into().map_or(Self::ENGLISH, Self)
    }

    pub fn code(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }

    /// The language of `text`. It is English unless there is more evidence for another.
    pub fn of(text: &str) -> Self {
        let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
        let mut latin_words = Vec::new();
        let mut scripts = Vec::new();
        words(sample, &mut |word| match Self::of_script(word) {
            Some(language) => scripts.push(language),
            None => latin_words.push(fold(word)),
        });
        if let Some(&first) = scripts.first()
            && scripts.len() * WORDS_PER_SCRIPT_WORD >= latin_words.len()
        {
            // Japanese also uses Chinese characters, and Ukrainian most of the Russian letters.
            let with_own_letters = scripts.iter().find(|it| matches!(it.code(), "ja" | "uk"));
            return with_own_letters.copied().unwrap_or(first);
        }
        let has_accents = sample.contains(|c: char| c.is_alphabetic() && !c.is_ascii());
        Self::by_stop_words(&latin_words, has_accents)
    }

    fn by_stop_words(folded_words: &[String], has_accents: bool) -> Self {
        let mut best = Self::ENGLISH;
        let mut best_count = best.stop_words_among(folded_words).len();
        if best_count * 2 > folded_words.len() {
            return best;
        }
        for language in LATIN_LANGUAGES.map(Self::from_code) {
            let found = language.stop_words_among(folded_words);
            // One stop word alone may be a programmer's: "todo", "var" and "bin" all are.
            let is_convincing = has_accents
                || found.len() == folded_words.len()
                || found.iter().any(|word| *word != found[0]);
            if is_convincing
                && found.len() > best_count
                && found.len() * WORDS_PER_STOP_WORD >= folded_words.len()
            {
                best = language;
                best_count = found.len();
            }
        }
        best
    }

    /// Single letters are left out, since they are options and variables as often as words.
    fn stop_words_among(self, folded_words: &[String]) -> Vec<&String> {
        let Some(list) = self.stop_words() else {
            return Vec::new();
        };
        let is_listed = |word: &&String| word.len() > 1 && list.contains(*word);
        folded_words.iter().filter(is_listed).collect()
    }

    /// The language that a word's script stands for, or `None` for the Latin script and for those
    /// that are not known here.
    pub fn of_script(word: &str) -> Option<Self> {
        let code = match word.chars().next()? {
            '\u{370}'..='\u{3ff}' => "el",
            '\u{400}'..='\u{4ff}' if word.contains(['і', 'ї', 'є', 'ґ']) => "uk",
            '\u{400}'..='\u{4ff}' => "ru",
            '\u{590}'..='\u{5ff}' => "he",
            '\u{600}'..='\u{6ff}' => "ar",
            '\u{900}'..='\u{97f}' => "hi",
            '\u{980}'..='\u{9ff}' => "bn",
            '\u{b80}'..='\u{bff}' => "ta",
            '\u{e00}'..='\u{e7f}' => "th",
            '\u{3040}'..='\u{30ff}' => "ja",
            '\u{3400}'..='\u{9fff}' => "zh",
            '\u{ac00}'..='\u{d7af}' => "ko",
            _ => return None,
        };
        Some(Self::from_code(code))
    }

    /// The language of the Latin words in a text of this language. Among another script they are
    /// mostly English names and terms.
    pub fn of_latin_words(self) -> Self {
        if LATIN_LANGUAGES.contains(&self.code()) {
            self
        } else {
            Self::ENGLISH
        }
    }

    /// Whether a word, spelled by [`fold`], says nothing about a topic.
    pub fn has_stop_word(self, folded: &str) -> bool {
        self.stop_words().is_some_and(|list| list.contains(folded))
    }

    fn stop_words(self) -> Option<&'static FxHashSet<String>> {
        // One word does not show which of two languages with the same letters it belongs to, so
        // each such pair shares a list.
        let listed_as = match self.code() {
            "uk" => Self::from_code("ru"),
            "ja" => Self::from_code("zh"),
            _ => self,
        };
        let list = STOP_LISTS.iter().find(|list| list.language == listed_as)?;
        Some(list.words.get_or_init(|| {
            let mut folded = FxHashSet::default();
            words(list.text, &mut |word| {
                folded.insert(fold(word));
            });
            folded
        }))
    }
}

struct StopList {
    language: Language,
    text: &'static str,
    /// Made from `text` on first need.
    words: OnceLock<FxHashSet<String>>,
}

/// The lists are one text, because the loader would have to fix up an address for each word of a
/// table whenever a hook starts.
static STOP_LISTS: LazyLock<Vec<StopList>> = LazyLock::new(|| {
    let mut lists = Vec::new();
    for paragraph in include_str!("stop-words.txt").split("\n\n").skip(1) {
        if let Some((code, text)) = paragraph.split_once(':') {
            lists.push(StopList {
                language: Language::from_code(code),
                text,
                words: OnceLock::new(),
            });
        }
    }
    lists
});

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_request_shows_its_language() {
        for (code, text) in [
            ("de", "richte bitte die CORS Middleware ein"),
            ("es", "añade una migración para la tabla"),
            ("fr", "ajoute une colonne dans la table"),
            ("pt", "não funciona com o cache"),
            ("ru", "настрой CORS middleware"),
            ("uk", "додай міграцію"),
            ("ja", "設定を直して"),
            ("zh", "请配置 CORS"),
            ("en", "set up the CORS middleware"),
            ("en", "fix ci"),
            ("en", "remove todo comments"),
            ("en", "add AI support"),
            ("de", "danke"),
            ("en", "why do the workers die"),
            ("en", "rename λ in the parser and in all of its tests"),
            ("en", ""),
        ] {
            assert_eq!(Language::of(text).code(), code, "{text}");
        }
    }
}
