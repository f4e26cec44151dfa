//! Cutting the pane's input into keys. The scanner never waits for more input to see how a sequence
//! goes on, so a lone Esc reaches the agent without delay.

use std::ops::RangeInclusive;

use crate::agent::codex::screen::{ENTER, SUSPEND, TAB};

pub const PASTE_START: &[u8] = b"\x1b[200~";
pub const PASTE_END: &[u8] = b"\x1b[201~";

pub const ESC: u8 = 0x1b;
const BELL: u8 = 0x07;

/// The bytes that may follow `ESC [` in a control sequence. One from `@` up ends the sequence.
const SEQUENCE_BYTES: RangeInclusive<u8> = b' '..=b'~';

/// No key has a longer sequence.
const MAX_SEQUENCE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Piece {
    /// Typed characters and line feeds.
    Text,
    Enter,
    Tab,
    Suspend,
    /// Any other key, or a part of a sequence that came in several reads.
    Key,
    /// The terminal's answer to a query, or its report that the focus has changed.
    Report,
    PasteStart,
    /// A part of a paste that goes on in the next read.
    Pasted,
    /// The rest of a paste, with its closing bracket.
    PasteEnd,
}

#[derive(Clone, Default)]
pub struct Scanner {
    /// The unfinished sequence with which the last input ended.
    unfinished: Vec<u8>,
    /// Inside a paste: how many bytes of the closing bracket have come.
    closing: Option<usize>,
}

impl Scanner {
    /// The first piece of `input`, and its length, which is 0 only for no input.
    pub fn next(&mut self, input: &[u8]) -> (Piece, usize) {
        if let Some(matched) = self.closing {
            return self.pasted(input, matched);
        }
        let Some(first) = input.first() else {
            return (Piece::Text, 0);
        };
        let continues_sequence = match self.unfinished.len() {
            0 => false,
            1 => *first == b'[',
            _ => SEQUENCE_BYTES.contains(first),
        };
        if continues_sequence {
            return self.sequence(input);
        }
        self.unfinished.clear();
        self.new_piece(input)
    }

    fn new_piece(&mut self, input: &[u8]) -> (Piece, usize) {
        match input {
            [ESC] | [ESC, b'[', ..] => self.sequence(input),
            [ESC, ESC, ..] => (Piece::Key, 1),
            [ESC, b'O', _, ..] => (Piece::Key, 3),
            [ESC, b']' | b'P', rest @ ..] => match terminated_length(rest) {
                Some(length) => (Piece::Report, 2 + length),
                // Without a terminator, this is Alt with `]` or `P`.
                None => (Piece::Key, 2),
            },
            // Alt with a character, which may have up to three more bytes of UTF-8.
            [ESC, _, rest @ ..] => {
                let is_continuation = |byte: &&u8| **byte & 0xc0 == 0x80;
                (
                    Piece::Key,
                    2 + rest.iter().take(3).take_while(is_continuation).count(),
                )
            }
            _ => {
                let is_text = |byte: &&u8| !byte.is_ascii_control() || **byte == b'\n';
                match input.iter().take_while(is_text).count() {
                    0 => (classify(&input[..1]), 1),
                    length => (Piece::Text, length),
                }
            }
        }
    }

    /// A control sequence, or the next part of one.
    fn sequence(&mut self, input: &[u8]) -> (Piece, usize) {
        let is_whole = self.unfinished.is_empty();
        for (at, &byte) in input.iter().enumerate() {
            if self.unfinished.len() >= 2 && !SEQUENCE_BYTES.contains(&byte) {
                self.unfinished.clear();
                return (Piece::Key, at);
            }
            self.unfinished.push(byte);
            let is_last_byte = self.unfinished.len() > 2 && byte >= b'@';
            if is_last_byte || self.unfinished.len() >= MAX_SEQUENCE {
                let sequence = std::mem::take(&mut self.unfinished);
                if sequence == PASTE_START {
                    self.closing = Some(0);
                    return (Piece::PasteStart, at + 1);
                }
                // The start of a sequence that came in several reads has been passed on already.
                // It cannot be held any more, so it does not count as an Enter or a Tab.
                let piece = if is_whole {
                    classify(&sequence)
                } else {
                    Piece::Key
                };
                return (piece, at + 1);
            }
        }
        (Piece::Key, input.len())
    }

    fn pasted(&mut self, input: &[u8], mut matched: usize) -> (Piece, usize) {
        for (at, &byte) in input.iter().enumerate() {
            matched = if byte == PASTE_END[matched] {
                matched + 1
            } else {
                usize::from(byte == ESC)
            };
            if matched == PASTE_END.len() {
                self.closing = None;
                return (Piece::PasteEnd, at + 1);
            }
        }
        self.closing = Some(matched);
        (Piece::Pasted, input.len())
    }
}

/// `text` as a terminal sends it when it is pasted.
pub fn bracketed(text: &[u8]) -> Vec<u8> {
    [PASTE_START, text, PASTE_END].concat()
}

/// The length of the string at the start of `input` with its terminator, if it has one.
fn terminated_length(input: &[u8]) -> Option<usize> {
    let end = input.iter().position(u8::is_ascii_control)?;
    match input[end..] {
        [BELL, ..] => Some(end + 1),
        [ESC, b'\\', ..] => Some(end + 2),
        _ => None,
    }
}

fn classify(key: &[u8]) -> Piece {
    match key {
        _ if ENTER.contains(&key) => Piece::Enter,
        _ if TAB.contains(&key) => Piece::Tab,
        _ if SUSPEND.contains(&key) => Piece::Suspend,
        [ESC, b'[', b'?' | b'>', ..]
        | [ESC, b'[', b'I' | b'O']
        | [ESC, b'[', .., b'R' | b'n' | b't'] => Piece::Report,
        _ => Piece::Key,
    }
}

/// All the pieces of an input that comes in these reads.
#[cfg(any(test, fuzzing))]
pub fn scan<'a>(reads: impl IntoIterator<Item = &'a [u8]>) -> Vec<(Piece, &'a [u8])> {
    let mut scanner = Scanner::default();
    let mut pieces = Vec::new();
    for mut read in reads {
        while !read.is_empty() {
            let (piece, length) = scanner.next(read);
            assert!(length > 0);
            pieces.push((piece, &read[..length]));
            read = &read[length..];
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Piece::*;
    use super::*;

    fn pieces(reads: &[&str]) -> Vec<Piece> {
        scan(reads.iter().map(|read| read.as_bytes()))
            .into_iter()
            .map(|(piece, _)| piece)
            .collect()
    }

    #[test]
    fn only_the_spellings_of_enter_that_submit_are_enter() {
        assert_eq!(
            pieces(&["\r\x1b[13u\x1b[13;1u\x1b[57414u\x1b[27;1;13~"]),
            [Enter; 5]
        );
        assert_eq!(pieces(&["\n\x1b[13;2u\x1b\r\x1bOM"]), [Text, Key, Key, Key]);
    }

    #[test]
    fn esc_does_not_swallow_a_later_key() {
        assert_eq!(pieces(&["\x1b", "\r"]), [Key, Enter]);
        assert_eq!(pieces(&["\x1b", "[", "\r"]), [Key, Key, Enter]);
        assert_eq!(pieces(&["\x1b]hi\r"]), [Key, Text, Enter]);
    }

    #[test]
    fn the_terminals_answers_are_not_keys() {
        assert_eq!(
            pieces(&["\x1b[3;1R\x1b[?1;2c\x1b[I\x1b]10;rgb:0/0/0\x1b\\"]),
            [Report; 4]
        );
    }

    fn split(input: &[u8], mut cuts: Vec<usize>) -> Vec<&[u8]> {
        cuts.iter_mut().for_each(|cut| *cut %= input.len() + 1);
        cuts.extend([0, input.len()]);
        cuts.sort_unstable();
        cuts.windows(2).map(|cut| &input[cut[0]..cut[1]]).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, cases: 2000, ..Default::default() })]

        #[test]
        fn every_byte_goes_on_once_and_in_order_however_the_input_is_split(
            input in proptest::string::bytes_regex(r"(?s-u)(\x1b|\[|\]|\x1b\[20[01]~|13u|;|\r|\t|O|\x07|\\|1{70}|.){0,40}").unwrap(),
            cuts in prop::collection::vec(any::<usize>(), 0..12),
        ) {
            let passed: Vec<u8> = scan(split(&input, cuts)).into_iter().flat_map(|(_, bytes)| bytes.to_vec()).collect();
            prop_assert_eq!(passed, input);
        }

        #[test]
        fn the_only_enter_is_the_one_after_a_paste_however_it_is_split(
            content in r"(\r|\t|\x1b|\x1b\[201|\x1b\[13u|a){0,20}",
            cuts in prop::collection::vec(any::<usize>(), 0..12),
        ) {
            let input = [b"x", PASTE_START, content.as_bytes(), PASTE_END, b"\r"].concat();
            let pieces: Vec<Piece> = scan(split(&input, cuts)).into_iter().map(|(piece, _)| piece).collect();
            prop_assert!(pieces.ends_with(&[PasteEnd, Enter]));
            prop_assert_eq!(pieces.iter().filter(|piece| matches!(piece, Enter | Tab)).count(), 1);
        }
    }
}
