//! Looking for phrases in a sentence, whatever its case, markup and line breaks.

/// A text as words in lower case, with one space around each.
pub struct Wording(String);

impl Wording {
    pub fn of(text: &str) -> Self {
        let mut words = String::from(" ");
        let text = text.to_lowercase().replace(['\'', '’'], "");
        // The address of a link is not a part of the sentence.
        let parts = text
            .split_whitespace()
            .map(|part| part.split("http").next().unwrap_or_default());
        for word in parts
            .flat_map(|part| part.split(|c: char| !c.is_alphanumeric()))
            .filter(|word| !word.is_empty())
        {
            words.extend([word, " "]);
        }
        Self(words)
    }

    /// `phrases` are separated by `|`. One that ends with `*` matches any word that starts so, and
    /// one in a script without spaces matches anywhere.
    pub fn has(&self, phrases: &str) -> bool {
        self.position(phrases).is_some()
    }

    pub fn starts_with(&self, phrases: &str) -> bool {
        let words = self
            .0
            .trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit());
        let words = words.strip_prefix("x ").unwrap_or(words);
        Self(format!(" {words}")).position(phrases) == Some(0)
    }

    /// The few words from the first of `phrases` on.
    pub fn clause_from(&self, phrases: &str, words: usize) -> Option<Self> {
        let rest = self.0[self.position(phrases)?..].split_whitespace();
        Some(Self(format!(
            " {} ",
            rest.take(words).collect::<Vec<_>>().join(" ")
        )))
    }

    /// The same without any of these whole phrases.
    pub fn without(&self, phrases: &str) -> Self {
        let kept = phrases.split('|').fold(self.0.clone(), |text, phrase| {
            text.replace(&format!(" {phrase} "), " ")
        });
        Self(kept)
    }

    pub fn word_count(&self) -> usize {
        self.0.split_whitespace().count()
    }

    /// Where the space before the first of the phrases is. Reading a large project's rules asks this
    /// some hundred thousand times, so the text is gone through once for all phrases.
    fn position(&self, phrases: &str) -> Option<usize> {
        let text = self.0.as_bytes();
        let spaces: Vec<usize> = memchr::memchr_iter(b' ', text).collect();
        let initials = spaces
            .iter()
            .filter_map(|at| text.get(at + 1))
            .fold(0_u128, |bits, byte| bits | 1 << (byte & 127));
        let find = |phrase: &[u8]| {
            let first = *phrase.first()?;
            if !first.is_ascii() {
                let at = memchr::memmem::find(text, phrase)?;
                return spaces.iter().copied().rfind(|&space| space < at);
            } else if initials & (1 << first) == 0 {
                return None;
            }
            let stem = phrase.strip_suffix(b"*").unwrap_or(phrase);
            let starts_here = |at: &usize| {
                text.get(at + 1) == Some(&first)
                    && text[at + 1..]
                        .strip_prefix(stem)
                        .is_some_and(|rest| stem != phrase || rest.starts_with(b" "))
            };
            spaces.iter().copied().find(starts_here)
        };
        phrases
            .as_bytes()
            .split(|&byte| byte == b'|')
            .filter_map(find)
            .min()
    }
}

/// Cuts prose into sentences, and a list into its items. A line that is merely wrapped stays with
/// the one before.
pub fn sentences(prose: &str) -> Vec<String> {
    let mut sentences = vec![String::new()];
    let mut is_in_code = false;
    for line in prose.replace("``", "`").lines().map(str::trim) {
        if line.is_empty() || line.starts_with('|') || super::blocks::is_list_item(line) {
            sentences.push(String::new());
            is_in_code = false;
        }
        for word in line.split_whitespace() {
            is_in_code ^= word.matches('`').count() % 2 == 1;
            if let Some(last) = sentences.last_mut() {
                last.extend([word, " "]);
            }
            let is_short_form = word.len() <= 3 || word.ends_with(".g.") || word.ends_with(".e.");
            if !is_in_code
                && (word.ends_with([';', '!', '。'])
                    || (word.ends_with('.') && (!is_short_form || word == "PR.")))
            {
                sentences.push(String::new());
            }
        }
    }
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}
