//! What a conversation is about: a few words of its first request, and a few of its last.

/// Stands between the two lists in the stored form. It is no word, so a reader that knows only one
/// list passes over it.
const DIVIDER: &str = "/";

#[derive(Clone, Copy)]
pub struct Topic<'a> {
    first: &'a [String],
    pub last: &'a [String],
}

impl<'a> Topic<'a> {
    /// Reads what [`Self::stored_after`] returned. Without a divider, the words are both lists.
    pub fn from_stored(words: &'a [String]) -> Self {
        let (first, last) = match words.iter().position(|word| word == DIVIDER) {
            Some(divider) => (&words[..divider], &words[divider + 1..]),
            None => (words, words),
        };
        Self { first, last }
    }

    /// Whether an earlier prompt has asked for anything that the docs have words for.
    pub fn is_set(&self) -> bool {
        !self.first.is_empty()
    }

    pub fn text(&self) -> String {
        [self.first, self.last].concat().join(" ")
    }

    /// What to store after a prompt with these words. It is empty if nothing changes.
    pub fn stored_after(&self, words: Vec<String>) -> Vec<String> {
        if !self.is_set() || words.is_empty() || words == self.first {
            return words;
        }
        [self.first, &[DIVIDER.to_owned()], &words].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_request_stays_and_the_last_is_replaced() {
        let mut stored = Vec::new();
        for word in ["billing", "refund", "invoice"] {
            stored = Topic::from_stored(&stored).stored_after(vec![word.into()]);
        }
        let topic = Topic::from_stored(&stored);
        assert_eq!(topic.text(), "billing invoice");
        assert_eq!(topic.last, ["invoice"]);
        assert!(topic.stored_after(Vec::new()).is_empty());
    }
}
