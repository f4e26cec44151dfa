//! What the globs in a doc's frontmatter mean.
//!
//! They are read as in .gitignore: a glob without a slash matches at any depth, and a folder stands
//! for everything in it. [`DocGlobs`] matches paths exactly. [`Sieve`] is a rough test that costs
//! nothing to compile, and passes every path that `DocGlobs` could match.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::doc::{Doc, Mode};

const SPECIAL_CHARS: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

/// A doc's globs without the negated ones, which never make a doc apply.
fn positive_globs(doc: &Doc) -> impl Iterator<Item = &String> {
    doc.globs.iter().filter(|glob| !glob.starts_with('!'))
}

/// The compiled globs of the docs that a matching file makes apply.
pub struct DocGlobs {
    set: GlobSet,
    /// For each pattern in `set`, the index of its doc.
    owners: Vec<usize>,
}

impl DocGlobs {
    /// An invalid glob is logged and left out.
    pub fn new(docs: &[Doc]) -> Self {
        let mut builder = GlobSetBuilder::new();
        let mut owners = Vec::new();
        for (index, doc) in docs.iter().enumerate() {
            if !matches!(doc.mode, Mode::Ranked | Mode::Globs) {
                continue;
            }
            for pattern in positive_globs(doc).flat_map(|glob| globset_patterns(glob)) {
                match GlobBuilder::new(&pattern).literal_separator(true).build() {
                    Ok(glob) => {
                        builder.add(glob);
                        owners.push(index);
                    }
                    Err(error) => log::warn!("{}: {error}", doc.path),
                }
            }
        }
        let set = builder.build().unwrap_or_else(|error| {
            log::warn!("cannot use the docs' globs: {error}");
            GlobSet::empty()
        });
        Self { set, owners }
    }

    /// The indexes of the docs that apply to `file`, a path from the project root. A doc appears
    /// once for each of its patterns that matches.
    pub fn docs_for(&self, file: &str) -> impl Iterator<Item = usize> {
        self.set
            .matches(file)
            .into_iter()
            .map(|pattern| self.owners[pattern])
    }
}

/// Spells out a glob as patterns for whole paths: one for what it names, and one for the files
/// inside that, in case it names a folder.
fn globset_patterns(glob: &str) -> Vec<String> {
    let is_anchored = glob.trim_end_matches('/').contains('/');
    let any_depth = if is_anchored { "" } else { "**/" };
    let bare = glob.trim_start_matches("./").trim_matches('/');
    let pattern = format!("{any_depth}{bare}");
    if bare.ends_with('*') {
        vec![pattern]
    } else {
        vec![format!("{pattern}/**"), pattern]
    }
}

/// Rules out most of the paths that no doc's glob can match, by comparing plain text.
pub struct Sieve<'a>(Vec<Literals<'a>>);

/// The plain text that every path which matches one glob must have.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Literals<'a> {
    /// The folders that the path starts with. It is empty or ends with `/`.
    prefix: &'a str,
    /// Text that is somewhere in the path. It may be empty.
    substring: String,
}

impl<'a> Sieve<'a> {
    pub fn new(docs: &'a [Doc]) -> Self {
        let globs = docs.iter().flat_map(positive_globs);
        let mut all: Vec<_> = globs.flat_map(|glob| literals(glob)).collect();
        all.sort_unstable();
        all.dedup();
        Self(all)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a glob may match this file.
    pub fn passes(&self, path: &[u8]) -> bool {
        self.0.iter().any(|Literals { prefix, substring }| {
            path.starts_with(prefix.as_bytes())
                && (substring.is_empty()
                    || path
                        .windows(substring.len())
                        .any(|part| part == substring.as_bytes()))
        })
    }

    /// Whether a glob may match a file under `folder`, which is empty or ends with `/`.
    pub fn enters(&self, folder: &[u8]) -> bool {
        self.0.iter().any(|literals| {
            let prefix = literals.prefix.as_bytes();
            folder.starts_with(prefix) || prefix.starts_with(folder)
        })
    }
}

/// A glob that ends in choices, as `*.{c,h}` does, has literals for each choice.
fn literals(glob: &str) -> Vec<Literals<'_>> {
    let glob = glob.trim_matches('/');
    let plain_start = glob.split(SPECIAL_CHARS).next().unwrap_or_default();
    let prefix_length = plain_start.rfind('/').map_or(0, |slash| slash + 1);
    let (prefix, rest) = glob.split_at(prefix_length);
    let literals_of = |rest: &str| Literals {
        prefix,
        substring: longest_plain_text(rest).to_owned(),
    };
    if let Some(unclosed) = rest.strip_suffix('}')
        && let Some((before, choices)) = unclosed.split_once('{')
        && !choices.contains('{')
    {
        let choices = choices.split(',');
        return choices
            .map(|choice| literals_of(&format!("{before}{choice}")))
            .collect();
    }
    vec![literals_of(rest)]
}

fn longest_plain_text(glob: &str) -> &str {
    // Text inside brackets or braces, or after a backslash, need not be in the path as written.
    if glob.contains(['[', '{', '\\']) {
        return "";
    }
    let parts = glob.split(SPECIAL_CHARS).map(|part| part.trim_matches('/'));
    parts.max_by_key(|part| part.len()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sieve(glob: &str) -> Sieve<'_> {
        Sieve(literals(glob))
    }

    #[test]
    fn the_sieve_passes_whatever_a_glob_may_mean() {
        for (glob, path) in [
            ("db", "a/db/x.sql"),
            ("db/", "a/db/x.sql"),
            ("/db/*", "db/x"),
            ("a/b", "a/b/c.rs"),
            (".github", ".github/a.yml"),
            ("**/x.rs", "x.rs"),
            ("{a,b}/**", "b/c"),
            ("a/*.{c,h}", "a/x.h"),
            ("Makefile", "a/Makefile"),
            ("etc/conf.d", "etc/conf.d/a"),
            ("a/{b,c}", "a/c/x.rs"),
        ] {
            assert!(sieve(glob).passes(path.as_bytes()), "{glob}");
        }
        assert!(!sieve("a/*.{c,h}").passes(b"a/x.rs") && !sieve("a/**").passes(b"b/x"));
    }
}
