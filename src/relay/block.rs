//! Turning a delivery into the block of text that is pasted after the user's prompt. Codex must
//! take all of it as plain text, and none of it as a key, a command or a mention.

use crate::agent::{codex, transcript};
use crate::place::Place;
use crate::text;

/// Removes control characters and disarms mentions. No line of the result can be a command, because
/// the prompt comes first. No popup can open, because a delivery ends with its closing line.
pub fn make(delivery: &str, place: &Place) -> String {
    clean(delivery, &|| codex::skill_names(place))
}

fn clean(delivery: &str, skills: &dyn Fn() -> Vec<String>) -> String {
    format!(
        "\n\n{}",
        codex::without_mentions(&text::printable(delivery), skills)
    )
}

/// Whether a prompt has a block in it already, as one recalled from history may.
pub fn is_in(prompt: &str) -> bool {
    transcript::deliveries(prompt).next().is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::keys::{Piece, bracketed, scan};
    use super::*;

    fn cleaned(doc: &str) -> String {
        clean(doc, &|| vec!["deploy".into()])
    }

    #[test]
    fn only_a_mention_that_codex_would_act_on_is_changed() {
        let plain = "echo $HOME $1 $deployment `x` \"y\" @file #(z)\n/new\n!ls\t$";
        assert_eq!(cleaned(plain), format!("\n\n{plain}"));
        assert_eq!(
            cleaned("use $deploy. [$x](a/SKILL.md)"),
            "\n\nuse ＄deploy. [＄x](a/SKILL.md)"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, cases: 1000, ..Default::default() })]

        #[test]
        fn any_doc_is_one_paste_of_plain_text(doc in r"(\x1b|\[201~|\u{9b}|\r|\x03|\$|dep|loy|\n|\t| |\PC){0,40}") {
            let block = cleaned(&doc);
            prop_assert!(block.chars().all(|c| !c.is_control() || c == '\n' || c == '\t'));
            prop_assert!(!block.contains("$deploy ") && !block.ends_with("$deploy"));
            prop_assert_eq!(&block.replace('＄', "$")[2..], text::printable(&doc).replace('＄', "$"));
            let paste = bracketed(block.as_bytes());
            let pieces: Vec<Piece> = scan([paste.as_slice()]).into_iter().map(|(piece, _)| piece).collect();
            prop_assert_eq!(pieces, [Piece::PasteStart, Piece::PasteEnd]);
        }
    }
}
