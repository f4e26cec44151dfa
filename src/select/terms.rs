//! Turns text into search terms: words and the parts of identifiers, in lower case, stemmed,
//! without stop words.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer runs of letters and digits are hashes, keys and encoded data.
const MAX_WORD: usize = 40;

/// Words of grammar and conversation, which say nothing about a topic.
const STOP: &str = "a about above actually after afternoon again against ago ahead all almost along already also \
    although always am among an and another any anybody anymore anyone anything anyway are aren around as at away \
    awesome back basically be because been before being below between bit both btw bunch but by came can cannot \
    cheers come cool could couldn couple did didn do does doesn doing don done down during each eg either else \
    enough etc even ever every everyone everything everywhere few fine for from further get gets getting give go \
    goes going gone gonna good got great guess had hadn has hasn have haven having he hello her here hers hey hi \
    him his hmm honestly how however ie if in indeed inside instead into is isn it its itself just keep keeps \
    kinda knew know let lets lgtm like ll look looked looking looks lot lots made make makes making many may \
    maybe me might mine more morning most mostly much must my myself need needed needs neither never nice no \
    nobody nope nor not nothing now of off often oh ok okay on once one ones only onto or other others otherwise \
    our ours out over own per perfect perhaps please pls pretty probably proceed put quite rather re really right \
    said same saw say says see seem seems seen shall she should shouldn since so some somebody somehow someone \
    something sometimes somewhere soon sorry sounds still stuff such sure take tell than thank thanks that the \
    their theirs them then there these they thing things think this those though thought through thx to today \
    together told tomorrow too took tried try trying twice two three under unless until up upon us use used uses \
    using ve very via want wanted wants was wasn way we well went were weren what whatever when whenever where \
    whether which while who whom whose why will with within without won would wouldn wow yeah yep yes yesterday \
    yet you your yours yourself";

/// The words of any programming request. A small set of docs cannot show by itself that they are
/// common.
const COMMON: &str = "add added after answer app application argument array bad better big block bottom broken bug \
    call case change check class clean code constant continue convert copy correct create current data day default \
    delete describe difference different edit empty end entry example exist explain extract field file find finish \
    first fix folder follow full function handle happen help helper high idea implement include item large last \
    later latest leave left length line list little long loop low main mean message method minute miss month move \
    name new next normal null number object old open option order output parameter part pass people person pick \
    place point possible print problem project question quick read remove rename repo repository replace result \
    return run second send set short show side simple single small sort start step stop string summarize support \
    switch text time top turn type typo undo update user value variable wait week whole word work write wrong year \
    lib pkg src";

static STOP_WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| STOP.split(' ').collect());
static COMMON_TERMS: LazyLock<FxHashSet<String>> =
    LazyLock::new(|| COMMON.split(' ').filter_map(term).collect());

/// The search terms of `text`, in order and with repeats.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    words(text, &mut |word| terms.extend(term(word)));
    terms
}

/// The term that one of [`words`] is searched by, unless it is a stop word.
pub fn term(word: &str) -> Option<String> {
    let word = match word.is_ascii() {
        true => word.to_ascii_lowercase(),
        false if word.starts_with(is_unspaced) => return Some(word.to_owned()),
        false => word
            .nfkd()
            .filter(|&c| !is_combining_mark(c))
            .flat_map(char::to_lowercase)
            .collect(),
    };
    if word.chars().nth(1).is_none() || STOP_WORDS.contains(word.as_str()) {
        return None;
    }
    Some(crate::text::stem(&word))
}

/// Whether a term turns up in requests on any subject.
pub fn is_common(term: &str) -> bool {
    COMMON_TERMS.contains(term) || term.bytes().all(|byte| byte.is_ascii_digit())
}

/// Calls `each` with every word. `parseRemote` gives itself, `parse` and `Remote`; Chinese,
/// Japanese and Thai, which have no spaces, give each pair of neighbouring characters.
pub fn words<'a>(text: &'a str, each: &mut impl FnMut(&'a str)) {
    let in_word = |c: char| c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c));
    for mut run in text.split(|c| !in_word(c)) {
        while let Some(first) = run.chars().next() {
            let unspaced = is_unspaced(first);
            let end = if run.is_ascii() {
                None
            } else {
                run.find(|c| is_unspaced(c) != unspaced)
            };
            let (word, rest) = run.split_at(end.unwrap_or(run.len()));
            if unspaced {
                pairs(word, each);
            } else if word.len() <= MAX_WORD {
                each(word);
                humps(word, each);
            }
            run = rest;
        }
    }
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

fn pairs<'a>(run: &'a str, each: &mut impl FnMut(&'a str)) {
    let starts = run.char_indices().map(|(at, _)| at);
    let ends = starts.clone().skip(2).chain([run.len()]);
    starts
        .zip(ends)
        .for_each(|(start, end)| each(&run[start..end]));
}

fn humps<'a>(word: &'a str, each: &mut impl FnMut(&'a str)) {
    let bytes = word.as_bytes();
    let lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    let mut start = 0;
    for at in (1..bytes.len()).filter(|&at| bytes[at].is_ascii_uppercase()) {
        // Two lower-case letters, so that `HTTPServer` splits and `URLs` does not.
        if lower(at - 1) || (bytes[at - 1].is_ascii_uppercase() && lower(at + 1) && lower(at + 2)) {
            each(&word[start..at]);
            start = at;
        }
    }
    if start > 0 {
        each(&word[start..]);
    }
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
    fn text_without_spaces_gives_pairs() {
        assert_eq!(terms("数据库API迁"), ["数据", "据库", "api", "迁"]);
    }
}
