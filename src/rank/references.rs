//! Finds what a prompt may refer to by name: files, docs without their extension, and numbered
//! things such as "ADR 9". Whether the project has any of them is not known here.

use super::words::is_unspaced;

const MAX_OF_A_KIND: usize = 64;
const MAX_PATH_BYTES: usize = 1024;
const SEPARATORS: &str = "\"'`<>,;=|“”‘’«»、。，；：！？（）「」『』【】";
/// A shorter word in capitals, such as API or TODO, is seldom meant as a file's name.
const MIN_CAPITALS: usize = 6;
/// The word between "the" and one of these is a doc's name, as in "the logging guide".
const WORDS_FOR_A_DOC: [&str; 4] = ["doc", "document", "guide", "rule"];

#[derive(Debug, Default)]
pub struct References {
    /// Words that could be a file's path, from the request and from what was pasted.
    pub files: Vec<String>,
    /// What the user's own words call a file: a path, the end of one, or a name that has no
    /// extension but is written as no plain word would be.
    pub names: Vec<String>,
    pub numbered: Vec<Numbered>,
}

/// A word with a number after it, such as "task 027" or "ADR-9".
#[derive(Debug, PartialEq)]
pub struct Numbered {
    pub kind: String,
    pub number: u32,
}

impl References {
    pub fn find(request: &str, paste: &str) -> Self {
        let mut found = Self::default();
        let words = split_words(request);
        for (position, word) in words.iter().enumerate() {
            let bare = word.trim_start_matches(['@', '#']);
            if let Some(file) = as_file(bare) {
                remember(&mut found.names, file.clone());
                remember(&mut found.files, file);
            } else if bare.contains(char::is_alphabetic)
                && (bare.len() < word.len() || reads_as_name(&words, position))
            {
                remember(&mut found.names, bare.to_owned());
            }
        }
        for line in paste.lines() {
            // A line of mentions, or with a path and nothing else, only looks like a paste.
            let is_one_word = !line.trim_start_matches(['-', '*', ' ']).contains(' ');
            for word in split_words(line) {
                if let Some(file) = as_file(word.trim_start_matches(['@', '#'])) {
                    if is_one_word || word.starts_with('@') {
                        remember(&mut found.names, file.clone());
                    }
                    remember(&mut found.files, file);
                }
            }
        }
        found.find_numbered(request);
        found
    }

    fn find_numbered(&mut self, request: &str) {
        let mut previous = "";
        for word in split_words(request) {
            let word = word.trim_start_matches(['@', '#']);
            let digits_start = word.trim_end_matches(|c: char| c.is_ascii_digit()).len();
            let (prefix, digits) = word.split_at(digits_start);
            let kind = if prefix.is_empty() {
                previous
            } else {
                prefix.trim_end_matches(['-', '#'])
            };
            if let Ok(number) = digits.parse()
                && kind.chars().count() > 1
                && kind.chars().all(char::is_alphabetic)
            {
                let kind = kind.to_lowercase();
                remember(&mut self.numbered, Numbered { kind, number });
            }
            previous = word;
        }
    }
}

fn remember<T: PartialEq>(known: &mut Vec<T>, new: T) {
    if known.len() < MAX_OF_A_KIND && !known.contains(&new) {
        known.push(new);
    }
}

/// The words of `text` without the punctuation around them, and without URLs.
fn split_words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for word in text.split(|c: char| c.is_whitespace() || SEPARATORS.contains(c)) {
        if word.len() > MAX_PATH_BYTES || word.contains("://") {
            continue;
        }
        if word.contains(is_unspaced) {
            words.extend(
                readings_without_spaces(word)
                    .into_iter()
                    .map(trim_punctuation),
            );
        } else if let Some(at) = word.find('@')
            && word[..at].ends_with(char::is_alphabetic)
        {
            words.extend([&word[..at], &word[at..]].map(trim_punctuation));
        } else {
            words.push(trim_punctuation(word));
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

fn trim_punctuation(word: &str) -> &str {
    word.trim_start_matches(['(', '[', '{', '*'])
        .trim_end_matches([')', ']', '}', '*', '.', ':', '!', '?'])
}

/// In Chinese, Japanese or Korean, a path has text right before and after it, and may itself have
/// such characters in it. So each run of other characters is a word, and so is the whole stretch
/// up to the last such run, with and without the text before the first.
fn readings_without_spaces(text: &str) -> Vec<&str> {
    let is_cut_from_a_path = |run: &&str| run.starts_with(['.', '/']) && !run.starts_with("./");
    let mut readings: Vec<&str> = text.split(is_unspaced).collect();
    readings.retain(|run| !is_cut_from_a_path(run));
    let without_end = text.trim_end_matches(is_unspaced);
    let without_both = without_end.trim_start_matches(is_unspaced);
    if without_both.contains(is_unspaced) || is_cut_from_a_path(&without_both) {
        readings.push(without_end);
        if !is_cut_from_a_path(&without_both) {
            readings.push(without_both);
        }
    }
    readings
}

/// Whether a word without `@` or an extension is still meant as a name. A plain word is not, or
/// "clean up the logging" would name logging.md.
fn reads_as_name(words: &[&str], position: usize) -> bool {
    let word = words[position];
    let before = position.checked_sub(1).map_or("", |before| words[before]);
    let after = words.get(position + 1).copied().unwrap_or_default();
    let is_in_capitals = |word: &str| word.len() > 1 && word.chars().all(char::is_uppercase);
    let is_shouted = is_in_capitals(before) || is_in_capitals(after);
    word.trim_matches(['-', '_']).contains(['-', '_']) && !word.starts_with('-')
        || (is_in_capitals(word) && word.len() >= MIN_CAPITALS && !is_shouted)
        || word.eq_ignore_ascii_case("readme")
        || (before.eq_ignore_ascii_case("the") && WORDS_FOR_A_DOC.contains(&after))
}

/// `word` as a path with forward slashes, without a line number or an anchor.
fn as_file(word: &str) -> Option<String> {
    if word.len() < 2 {
        return None;
    }
    let word = word
        .get(1..)
        .and_then(|rest| rest.strip_prefix(':'))
        .unwrap_or(word);
    let path = word.split([':', '#']).next()?;
    // A bracket that is never closed opened a call or a link. A closed one is part of a route:
    // `app/(shop)/page.tsx`.
    let path = path
        .rsplit_once('(')
        .filter(|(_, rest)| !rest.contains(')'))
        .map_or(path, |(_, rest)| rest);
    let extension = path
        .rsplit_once('.')
        .is_some_and(|(_, end)| end.starts_with(|c: char| c.is_ascii_alphabetic()));
    let named = path.len() > 4
        && path.ends_with("file")
        && path.starts_with(|c: char| c.is_ascii_uppercase());
    (extension || named || path.contains(['/', '\\'])).then(|| normalize_path(path))
}

/// Spells a path that a person or an LLM wrote as the catalog does: with `/`, and without `./`.
pub fn normalize_path(path: &str) -> String {
    let path = path.trim().replace('\\', "/");
    path.trim_start_matches("./").to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_found_however_they_are_quoted() {
        let text = r"see `src/a.rs:12`, (web\app.tsx), C:\x\y.cs, @docs/db.md#top, Dockerfile, open(lib/b.py) and \
                     app/(shop)/[id]/page.tsx or https://x.io/y.md.";
        let files = [
            "src/a.rs",
            "web/app.tsx",
            "/x/y.cs",
            "docs/db.md",
            "Dockerfile",
            "lib/b.py",
            "app/(shop)/[id]/page.tsx",
        ];
        assert_eq!(References::find(text, "").files, files);
    }

    #[test]
    fn paths_are_found_in_text_without_spaces() {
        for (text, path) in [
            ("src/cart/total.tsを直してください", "src/cart/total.ts"),
            ("src/a.ts에서 고쳐줘", "src/a.ts"),
            ("请把src/a.ts和lib/b.py改好。", "lib/b.py"),
            ("请看docs/部署.md的内容", "docs/部署.md"),
            ("部署.mdを読んで", "部署.md"),
        ] {
            let files = References::find(text, "").files;
            assert!(files.iter().any(|file| file == path), "{text}: {files:?}");
        }
    }

    #[test]
    fn a_plain_word_is_no_name() {
        let text = "fix the logging API, DO NOT SKIP TESTING, see #12, @audit, code-style, \
                    the caching guide and CONTRIBUTING";
        let names = References::find(text, "").names;
        assert_eq!(names, ["audit", "code-style", "caching", "CONTRIBUTING"]);
    }

    #[test]
    fn a_number_belongs_to_the_word_before_it() {
        let found = References::find("do task #027 by ADR-9 and RFC12, in v1.2", "").numbered;
        let found: Vec<_> = found
            .iter()
            .map(|it| (it.kind.as_str(), it.number))
            .collect();
        assert_eq!(found, [("task", 27), ("adr", 9), ("rfc", 12)]);
    }
}
