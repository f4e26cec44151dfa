//! Words that developers use for the same thing, so that "bump the deps" finds a doc called
//! "Upgrading dependencies" and "k8s" finds an agent for Kubernetes.
//!
//! Docs are searched with all of a word's synonyms, at a lower weight. Resources are matched only
//! by variants of the same word, because a name is too short to show which sense is meant.

use std::sync::LazyLock;

use self::Entry::{Alike, Implies, ResourceVariant, Variant};
use super::terms::terms;

enum Entry {
    /// Each of these words stands for all the others.
    Alike(&'static str),
    /// Each of the first words stands for all of the second, but not the other way round.
    Implies(&'static str, &'static str),
    /// Two forms of one word, the second being the standard one. For docs they are [`Alike`].
    Variant(&'static str, &'static str),
    /// A [`Variant`] that applies to resources only.
    ResourceVariant(&'static str, &'static str),
}

const TABLE: &[Entry] = &[
    Variant("a11y", "accessibility"),
    Alike("admin administrator"),
    Variant("auth", "authentication"),
    Implies("auth", "authorization"),
    Implies("login signin signup logout", "authentication auth"),
    Implies("permission role", "authorization"),
    Implies("bump", "upgrade dependency"),
    Alike("dep dependency"),
    Implies("library package", "dependency"),
    Implies("changelog", "release notes"),
    Implies("pr", "pull request"),
    Implies("ci", "continuous integration"),
    Alike("colour color"),
    Alike("behaviour behavior"),
    Alike("config configuration"),
    Variant("db", "database"),
    Implies("column schema sql", "database"),
    Implies("alembic schema column", "migration"),
    Variant("doc", "documentation"),
    Alike("env environment"),
    Implies("endpoint", "api route"),
    Implies("exception crash", "error"),
    Alike("i18n l10n internationalization localization translation"),
    Variant("js", "javascript"),
    Variant("ts", "typescript"),
    Variant("k8s", "kubernetes"),
    Alike("container dockerfile docker"),
    Alike("linter lint"),
    Alike("logger logging"),
    Alike("mac macos"),
    Alike("modal popup dialog"),
    Alike("perf performance"),
    Implies("slow latency lag", "performance"),
    Alike("prod production"),
    Implies(
        "spec coverage mock fixture flaky e2e pytest jest rspec vitest",
        "test",
    ),
    Implies("ticket", "issue"),
    Implies("toggle", "flag"),
    Implies(
        "vulnerability xss csrf injection secret password",
        "security",
    ),
    Implies("css stylesheet", "style"),
    Alike("ui frontend"),
    Alike("shortcut keybinding hotkey"),
    Implies("publish", "release"),
    Alike("postgres postgresql"),
    Implies("postgres mysql sqlite", "database"),
    ResourceVariant("debugger", "debug"),
    ResourceVariant("i18n", "internationalization"),
    ResourceVariant("infra", "infrastructure"),
    ResourceVariant("mongo", "mongodb"),
    ResourceVariant("py", "python"),
];

/// The table with its words reduced to terms.
static STEMMED: LazyLock<Stemmed> = LazyLock::new(Stemmed::new);

#[derive(Default)]
struct Stemmed {
    /// A term, and another that it stands for.
    synonyms: Vec<(String, String)>,
    /// A term, and its standard form.
    variants: Vec<(String, String)>,
}

impl Stemmed {
    fn new() -> Self {
        let mut table = Self::default();
        for entry in TABLE {
            match *entry {
                Alike(words) => {
                    let group = terms(words);
                    add_pairs(&mut table.synonyms, &group, &group);
                }
                Implies(from, to) => add_pairs(&mut table.synonyms, &terms(from), &terms(to)),
                Variant(variant, standard) => {
                    let (variant, standard) = (terms(variant), terms(standard));
                    add_pairs(&mut table.synonyms, &variant, &standard);
                    add_pairs(&mut table.synonyms, &standard, &variant);
                    add_pairs(&mut table.variants, &variant, &standard);
                }
                ResourceVariant(variant, standard) => {
                    add_pairs(&mut table.variants, &terms(variant), &terms(standard));
                }
            }
        }
        table
    }
}

fn add_pairs(pairs: &mut Vec<(String, String)>, sources: &[String], targets: &[String]) {
    for source in sources {
        for target in targets {
            if source != target {
                pairs.push((source.clone(), target.clone()));
            }
        }
    }
}

/// The other terms that `term` stands for in a search of the docs.
pub fn of(term: &str) -> impl Iterator<Item = &'static str> {
    let pairs = STEMMED
        .synonyms
        .iter()
        .filter(move |(from, _)| from == term);
    pairs.map(|(_, to)| to.as_str())
}

/// The standard form of `term`, if it is a variant: the term of "kubernetes" for that of "k8s".
pub fn standard_form(term: &str) -> Option<&'static str> {
    let (_, standard) = STEMMED
        .variants
        .iter()
        .find(|(variant, _)| variant == term)?;
    Some(standard)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variants_map_to_the_stem_of_their_standard_form() {
        let expected = [
            ("a11i", "access"),
            ("auth", "authent"),
            ("db", "databas"),
            ("debugg", "debug"),
            ("doc", "document"),
            ("i18n", "internation"),
            ("infra", "infrastructur"),
            ("js", "javascript"),
            ("k8s", "kubernet"),
            ("mongo", "mongodb"),
            ("py", "python"),
            ("ts", "typescript"),
        ];
        for (variant, standard) in expected {
            assert_eq!(standard_form(variant), Some(standard));
            assert_eq!(standard_form(standard), None);
        }
    }

    #[test]
    fn only_an_implication_is_one_way() {
        assert_eq!(of("kubernet").collect::<Vec<_>>(), ["k8s"]);
        assert_eq!(of("ticket").collect::<Vec<_>>(), ["issu"]);
        assert_eq!(of("issu").count(), 0);
    }
}
