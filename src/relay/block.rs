//! An offer as text that is only ever text, to stand after the user's prompt.

use crate::agent::{codex, transcript};
use crate::paths::Paths;
use crate::text;

/// No line can be a command, since the prompt comes first; and no popup can open, since the closing line comes last.
pub fn make(offer: &str, paths: &Paths) -> String {
    clean(offer, &|| codex::skill_names(paths))
}

fn clean(offer: &str, skills: &dyn Fn() -> Vec<String>) -> String {
    format!(
        "\n\n{}",
        codex::without_mentions(&text::printable(offer), skills)
    )
}

/// Whether a prompt has a block in it already, as one from history does.
pub fn is_in(prompt: &str) -> bool {
    transcript::deliveries(prompt).next().is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::keys::{PASTE_END, PASTE_START, Piece, scan};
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
            let paste = [PASTE_START, block.as_bytes(), PASTE_END].concat();
            let pieces: Vec<Piece> = scan([paste.as_slice()]).into_iter().map(|(piece, _)| piece).collect();
            prop_assert_eq!(pieces, [Piece::PasteStart, Piece::PasteEnd]);
        }
    }
}
