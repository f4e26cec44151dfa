//! Turns text into search terms: words and the parts of identifiers, in lower case, stemmed,
//! without stop words.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;

use super::language::Language;
pub use super::words::words;
use super::words::{fold, is_unspaced};
use crate::text;

/// The words of any programming request. A small set of docs cannot show by itself that they are
/// common.
const COMMON: &str = "add added after answer app application argument array bad better big block bottom broken bug \
    call carry case change check class clean code constant continue convert copy correct create current data day default \
    delete describe difference different edit empty end entry example exist explain extract field file find finish \
    first fix folder follow full function handle happen help helper high idea implement include item large last \
    later latest leave left length line list little long loop low main mean message method minute miss month move \
    name new next normal null number object old open option order output parameter part pass people person pick \
    place point possible print problem project question quick read remove rename repo repository replace result \
    return run second send set short show side simple single small sort start step stop string summarize support \
    switch text time top turn type typo undo update user value variable wait week whole word work write wrong year \
    lib pkg src";

static COMMON_TERMS: LazyLock<FxHashSet<String>> =
    LazyLock::new(|| COMMON.split(' ').filter_map(term).collect());

/// The search terms of `text`, in order and with repeats.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    words(text, &mut |word| terms.extend(term(word)));
    terms
}

/// The term that one of [`words`] is searched by in English text, unless it is a stop word.
pub fn term(word: &str) -> Option<String> {
    term_in(Language::ENGLISH, word)
}

/// The term for a word of a text in `language`. A word in another script than the Latin one is
/// read in the language of that script, whatever surrounds it.
///
/// A Latin word that is not read as English gets its language as a prefix, because one language's
/// stem can be another's word.
pub fn term_in(language: Language, word: &str) -> Option<String> {
    let by_script = Language::of_script(word);
    let language = by_script.unwrap_or(language.of_latin_words());
    let folded = fold(word);
    if language.has_stop_word(&folded) || Language::ENGLISH.has_stop_word(&folded) {
        return None;
    }
    if word.starts_with(is_unspaced) {
        return Some(folded);
    }
    folded.chars().nth(1)?;
    if language == Language::ENGLISH {
        return Some(text::stem(&folded));
    }
    // These stemmers know their endings with the accents on.
    let lower_case: String = word.nfc().flat_map(char::to_lowercase).collect();
    let stem = fold(&text::stem_in(language.code(), &lower_case));
    match by_script {
        Some(_) => Some(stem),
        None => Some(format!("{}:{stem}", language.code())),
    }
}

/// Whether a term turns up in requests on any subject.
pub fn is_common(term: &str) -> bool {
    COMMON_TERMS.contains(term) || term.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_stemmed_and_filler_is_dropped() {
        assert_eq!(
            terms("Could you please run the migrations? Thanks!"),
            ["run", "migrat"]
        );
        assert!(is_common("run") && !is_common("migrat"));
    }

    #[test]
    fn identifiers_give_their_parts() {
        assert_eq!(
            terms("HTTPServer retry_policy URLs"),
            ["httpserver", "http", "server", "retri", "polici", "url"]
        );
    }

    #[test]
    fn accents_do_not_matter_however_they_are_encoded() {
        assert_eq!(terms("Café cafe\u{301}"), terms("cafe cafe"));
    }

    #[test]
    fn the_forms_of_a_word_share_a_term_in_each_language() {
        for (code, one, other) in [
            ("ar", "الجدول", "جدول"),
            ("da", "tabellen", "tabeller"),
            ("de", "Berechtigungen", "Berechtigung"),
            ("el", "πίνακας", "πίνακα"),
            ("es", "migraciones", "migración"),
            ("fi", "taulussa", "taulun"),
            ("fr", "déploiements", "déploiement"),
            ("hu", "fájlban", "fájlok"),
            ("it", "migrazioni", "migrazione"),
            ("nl", "bestanden", "bestand"),
            ("no", "tabellen", "tabeller"),
            ("pt", "tabelas", "tabela"),
            ("ro", "tabelele", "tabelul"),
            ("ru", "миграцию", "Миграции"),
            ("sv", "tabellen", "tabeller"),
            ("ta", "கோப்புகள்", "கோப்பு"),
            ("tr", "tablolar", "tabloda"),
        ] {
            let language = Language::from_code(code);
            assert!(term_in(language, one).is_some(), "{one}");
            assert_eq!(term_in(language, one), term_in(language, other), "{one}");
        }
    }

    #[test]
    fn text_without_spaces_gives_pairs() {
        assert_eq!(terms("数据库API迁"), ["数据", "据库", "api", "迁"]);
    }
}
