//! Words to keys that their inflections share.

use super::grammar::Trait;

/// The hash of a stem, or of a phrase's stems.
pub type Key = u32;

/// The key of a phrase, from that of its first words and that of the next.
pub fn chain(key: Key, next: Key) -> Key {
    (key.rotate_left(7) ^ next).wrapping_mul(0x9e37_79b1)
}

/// The key of a word without its inflection, and the inflection. A Snowball stemmer would also merge words that
/// instructions keep apart, such as "generated" and "general".
pub fn stem(text: &str) -> (Key, Option<Trait>) {
    let hash = |bytes: &[u8]| xxhash_rust::xxh3::xxh3_64(bytes) as Key;
    let mut buffer = [0; 24];
    if text.len() >= buffer.len() || !text.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        let bare = text
            .strip_suffix("()")
            .or(text.strip_suffix('/'))
            .unwrap_or(text);
        return (hash(bare.to_lowercase().as_bytes()), None);
    }
    let (mut end, mut ending) = (text.len(), None);
    buffer[..end].copy_from_slice(text.as_bytes());
    buffer.make_ascii_lowercase();
    let is_vowel = |byte: &u8| b"aeiouy".contains(byte);
    if end > 2
        && buffer[end - 1] == b's'
        && !["ss", "us", "sis", "this", "https"]
            .iter()
            .any(|own| buffer[..end].ends_with(own.as_bytes()))
    {
        (end, ending) = (
            end - 1 - usize::from(buffer[..end].ends_with(b"xes")),
            Some(Trait::Plural),
        );
    }
    for (suffix, form) in [(&b"ing"[..], Trait::Ing), (b"ed", Trait::Ed)] {
        let word = &buffer[..end];
        if word
            .strip_suffix(suffix)
            .is_some_and(|rest| rest.len() > 1 && rest.iter().any(is_vowel))
            && !word.ends_with(b"eed")
        {
            (end, ending) = (end - suffix.len(), Some(form));
            let last = buffer[end - 1];
            if end > 3 && last == buffer[end - 2] && !b"lsfz".contains(&last) {
                end -= 1;
            } else if end <= 3
                && is_vowel(&buffer[end - 2])
                && !is_vowel(&last)
                && !b"wx".contains(&last)
            {
                (buffer[end], end) = (b'e', end + 1);
            }
            // "named" exports and "staging" are not about naming or stages.
            if [&b"named"[..], b"staging", b"blocking"]
                .iter()
                .any(|own| text.as_bytes().eq_ignore_ascii_case(own))
            {
                return (!hash(&buffer[..end]), None);
            }
            break;
        }
    }
    match &buffer[..end] {
        word @ [.., b't', b'i', b'o', b'n']
            if end > 7 && !word.ends_with(b"ction") && !word.ends_with(b"ception") =>
        {
            end -= 3
        }
        b"deployment" => end -= 4,
        [.., b'e'] if end > 4 => end -= 1,
        _ => {}
    }
    // "optimize", "optimise" and "optimization"
    end -= 2 * usize::from(buffer[..end].ends_with(b"izat") || buffer[..end].ends_with(b"isat"));
    if end > 5 && buffer[..end].ends_with(b"iz") {
        buffer[end - 1] = b's';
    }
    if end > 2 && buffer[end - 1] == b'y' {
        buffer[end - 1] = b'i';
    }
    (hash(&buffer[..end]), ending)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflections_share_a_key_and_other_words_do_not() {
        for group in [
            "use uses used using",
            "commit commits committed",
            "copy copies copied",
            "fix fixes fixing",
            "add added",
        ] {
            let keys: Vec<_> = group.split(' ').map(|text| stem(text).0).collect();
            assert!(keys.iter().all(|key| *key == keys[0]), "{group}");
        }
        for (one, other) in [
            ("not", "note"),
            ("on", "one"),
            ("ever", "every"),
            ("product", "production"),
            ("http", "https"),
        ] {
            assert_ne!(stem(one).0, stem(other).0, "{one}");
        }
    }
}
