//! Finding the docs that are translations of others.
//!
//! A language tag in a path proves nothing, since `it`, `id` and `pl` have other meanings. A doc is
//! a translation if the same page exists in English or without the tag.

use super::names;
use crate::catalog::candidate;
use crate::catalog::doc::{Doc, Scope, Translation};

/// ISO 639-1 codes of the languages that documentation is commonly translated into.
const LANGUAGES: &str = "ar az be bg bn ca cs da de el en es et eu fa fi fr gl gu he hi hr hu hy id \
    it ja ka kk km kn ko lt lv mk ml mn mr ms my nb ne nl no pa pl pt ro ru si sk sl sq sr sv sw ta \
    te th tl tr uk ur uz vi yo zh";
/// Country codes that are often written for a language.
const COUNTRIES: [(&str, &str); 5] = [
    ("cn", "zh"),
    ("tw", "zh"),
    ("jp", "ja"),
    ("kr", "ko"),
    ("ua", "uk"),
];
const ENGLISH: [&str; 4] = ["en", "en-US", "en-us", "en_US"];
/// Folders that hold nothing but translations.
const COLLECTIONS: [&str; 6] = ["i18n", "l10n", "locale", "locales", "translations", "lang"];

/// One way to read a path as that of a translation.
struct Reading {
    language: &'static str,
    /// Where the original may be, the likeliest first.
    originals: Vec<Original>,
}

struct Original {
    path: String,
    /// Whether the paths alone show that the tag is a language, as `en` beside `it` does.
    is_proof: bool,
}

pub fn mark(docs: &mut [Doc]) {
    for index in 0..docs.len() {
        if docs[index].scope == Scope::Project {
            docs[index].translation = find_original(&docs[index], docs);
        }
    }
}

fn find_original(doc: &Doc, docs: &[Doc]) -> Option<Translation> {
    for reading in readings(&doc.path) {
        let mut originals = reading.originals.iter();
        if let Some(original) = originals.find(|it| translates(doc, &reading, it, docs)) {
            return Some(Translation {
                language: reading.language.to_owned(),
                original: original.path.clone(),
            });
        }
    }
    None
}

fn translates(doc: &Doc, reading: &Reading, original: &Original, docs: &[Doc]) -> bool {
    let Some(index) = names::find(docs, &original.path) else {
        return false;
    };
    if reading.language == "en" {
        // English is the source language, unless the page without a tag is in another.
        return !original.is_proof && doc.signs.is_english && !docs[index].signs.is_english;
    }
    original.is_proof || !doc.signs.is_english
}

fn readings(path: &str) -> Vec<Reading> {
    let mut readings = Vec::new();
    for (above, name, below) in names::folders(path) {
        if let Some(language) = language(name) {
            let originals = originals_of_folder(above, below);
            readings.push(Reading {
                language,
                originals,
            });
        } else if let Some((base, language)) = without_tag(name) {
            let originals = originals_of_suffix(above, base, &format!("/{below}"));
            readings.push(Reading {
                language,
                originals,
            });
        }
    }
    let stem = names::stem(path);
    if let Some((base, language)) = without_tag(stem) {
        let name = names::split(path).1;
        let (above, extension) = (&path[..path.len() - name.len()], &name[stem.len()..]);
        let mut originals = originals_of_suffix(above, base, extension);
        if !above.is_empty() {
            // Translations of the files at the top are often put away in a folder.
            originals.extend(originals_of_suffix("", base, extension));
        }
        readings.push(Reading {
            language,
            originals,
        });
    }
    readings
}

/// For a path such as `docs/de/guide.md`, given what stands above and below the language.
fn originals_of_folder(above: &str, below: &str) -> Vec<Original> {
    let mut originals = Vec::new();
    let mut add = |path: String, is_proof: bool| originals.push(Original { path, is_proof });
    for english in ENGLISH {
        add(format!("{above}{english}/{below}"), true);
    }
    add(format!("{above}{below}"), false);
    let (outer, parent) = names::split(above.trim_end_matches('/'));
    if COLLECTIONS.contains(&parent) {
        add(candidate::join(outer, below), true);
        add(candidate::join(outer, &format!("docs/{below}")), true);
        if let Some(page) = below.strip_prefix("docusaurus-plugin-content-") {
            let page = page.replacen("/current/", "/", 1);
            add(candidate::join(outer, &page), true);
        }
    }
    if !above.is_empty() {
        add(below.to_owned(), false);
    }
    originals
}

/// For a name such as `README.zh-CN.md` or `content.ko/`. `base` ends with the tag's separator.
fn originals_of_suffix(above: &str, base: &str, after_tag: &str) -> Vec<Original> {
    let untagged = &base[..base.len() - 1];
    vec![
        Original {
            path: format!("{above}{untagged}{after_tag}"),
            is_proof: false,
        },
        Original {
            path: format!("{above}{base}en{after_tag}"),
            is_proof: true,
        },
    ]
}

/// A name up to the language tag at its end, and that language.
fn without_tag(name: &str) -> Option<(&str, &'static str)> {
    for (at, _) in name.match_indices(['.', '_', '-']) {
        if at > 0
            && let Some(language) = language(&name[at + 1..])
        {
            return Some((&name[..=at], language));
        }
    }
    None
}

/// The language of a tag such as `de`, `pt-BR`, `zh_Hans` or `es-419`.
fn language(tag: &str) -> Option<&'static str> {
    let (code, variant) = tag.split_once(['-', '_']).unwrap_or((tag, ""));
    let is_variant = matches!(variant.len(), 0 | 2)
        || ["hans", "hant", "latn", "cyrl", "419"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(variant));
    if code.len() != 2 || !is_variant {
        return None;
    }
    let by_country = COUNTRIES
        .iter()
        .find(|(country, _)| country.eq_ignore_ascii_case(code));
    let by_code = || {
        LANGUAGES
            .split(' ')
            .find(|it| it.eq_ignore_ascii_case(code))
    };
    by_country.map(|(_, language)| *language).or_else(by_code)
}
