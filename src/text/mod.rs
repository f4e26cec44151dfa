//! Reading text from files in any common encoding, measuring it, and making it safe to print.

mod decode;
mod stem;

pub use decode::{decode, read};
pub use stem::{stem, stem_in};

/// The size limit for one doc, resource or settings file.
pub const MAX_FILE: u64 = 2 << 20;

/// A character takes at most this many bytes for each of its UTF-16 units.
pub const MAX_BYTES_PER_UNIT: usize = 3;

/// Length in UTF-16 code units, which is how the agent CLIs measure a hook's context.
pub fn units(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.chars().map(char::len_utf16).sum()
    }
}

/// Estimates the number of tokens. A real tokenizer takes longer to load than a whole hook may run.
pub fn tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}

/// A content hash that is the same in every release, so that it may be stored.
pub fn hash(content: impl AsRef<[u8]>) -> u64 {
    xxhash_rust::xxh3::xxh3_64(content.as_ref())
}

/// A new random id of `digits` hexadecimal digits, at most 16.
pub fn random_id(digits: usize) -> String {
    use std::hash::BuildHasher;
    // The standard hasher is keyed from the system's random source.
    let random = std::hash::RandomState::new().hash_one(std::process::id());
    format!("{random:016x}")[..digits].to_owned()
}

/// `text` without anything that a terminal would act on. Line feeds and tabs stay.
pub fn printable(text: &str) -> String {
    text.chars()
        .filter(|&c| !c.is_control() || c == '\n' || c == '\t')
        .collect()
}

/// `text` as one printable line of at most `max` characters, ending in `…` if it was cut.
pub fn one_line(text: &str, max: usize) -> String {
    let line = printable(text)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    if line.chars().count() <= max {
        return line;
    }
    let kept: String = line.chars().take(max.saturating_sub(1)).collect();
    format!("{}…", kept.trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_emoji_is_two_units() {
        assert_eq!(units("a😀語"), 4);
    }

    #[test]
    fn one_line_drops_controls_and_cuts_on_a_character() {
        assert_eq!(one_line("a\x1b[2J\u{9b}\r\n b", 20), "a[2J b");
        assert_eq!(one_line("éééééé", 4), "ééé…");
    }
}
