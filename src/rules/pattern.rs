//! One glob of a doc, which is compiled only when a path has all of its plain text.
//!
//! Globs are read as in .gitignore: one without a slash matches at any depth, and a folder stands
//! for everything in it.

use std::sync::OnceLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

const SPECIAL_CHARS: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];
/// Braces multiply, so a glob is spelled out into no more patterns than this.
const MAX_CHOICES: usize = 64;
/// A longer text is no glob that a person wrote, and compiling it would hold up a prompt.
const MAX_LENGTH: usize = 1024;

pub struct Pattern {
    /// The plain folders from the project root that a path must start with. It is empty or ends
    /// with `/`.
    prefix: String,
    /// What the rest of the path must match.
    rest: Wildcards,
    /// The last part of `rest`, unless that is a folder or matches every name.
    name: Option<Wildcards>,
}

impl Pattern {
    /// The patterns that a glob stands for in a doc that belongs to `folder`.
    pub fn all_of(glob: &str, folder: Option<&str>) -> Vec<Self> {
        let mut patterns = Vec::new();
        if glob.len() > MAX_LENGTH {
            return patterns;
        }
        for choice in spell_out_braces(glob) {
            let choice = choice.trim_start_matches("./");
            patterns.push(Self::new(choice, folder));
            // Many nested rules write their globs from the repository's root.
            let from_root = choice.trim_start_matches("**/").trim_start_matches('/');
            match folder.and_then(|folder| from_root.strip_prefix(folder)) {
                Some("" | "/") => patterns.push(Self::new("**", folder)),
                Some(inside) if inside.starts_with('/') => patterns.push(Self::new(inside, folder)),
                _ => {}
            }
        }
        patterns
    }

    fn new(glob: &str, folder: Option<&str>) -> Self {
        let bare = glob.trim_matches('/');
        let plain_start = bare.split(SPECIAL_CHARS).next().unwrap_or_default();
        let (plain_folders, rest) = bare.split_at(plain_start.rfind('/').map_or(0, |at| at + 1));
        let is_anchored = glob.trim_end_matches('/').contains('/');
        let name = bare.rsplit('/').next().unwrap_or_default();
        let names_files = !glob.ends_with('/') && name.contains(|c| c != '*' && c != '.');
        Self {
            prefix: match folder {
                Some(folder) => format!("{folder}/{plain_folders}"),
                None => plain_folders.to_owned(),
            },
            rest: if is_anchored || rest == "**" {
                Wildcards::new(rest.to_owned())
            } else {
                Wildcards::new(format!("**/{rest}"))
            },
            name: names_files.then(|| Wildcards::new(name.to_owned())),
        }
    }

    /// Whether it matches `file`, a path from the project root, or a folder above that.
    pub fn matches(&self, file: &str) -> bool {
        let Some(rest) = file.strip_prefix(&self.prefix) else {
            return false;
        };
        if self.rest.matches(rest) {
            return true;
        }
        // `src/*` means the files of that one folder.
        let may_name_a_folder = !self.rest.glob.ends_with('*');
        let mut folders = rest.match_indices('/').map(|(slash, _)| &rest[..slash]);
        may_name_a_folder && folders.any(|folder| self.rest.matches(folder))
    }

    pub fn matches_name(&self, name: &str) -> bool {
        self.name.as_ref().is_some_and(|it| it.matches(name))
    }

    /// Whether it looks for its name in every folder in which `other` does.
    pub fn covers_folders_of(&self, other: &Self) -> bool {
        let folders = self.rest.folders();
        (folders == "**" && other.prefix.starts_with(&self.prefix))
            || (folders == other.rest.folders() && self.prefix == other.prefix)
    }
}

struct Wildcards {
    glob: String,
    compiled: OnceLock<GlobSet>,
}

impl Wildcards {
    fn new(glob: String) -> Self {
        Self {
            glob,
            compiled: OnceLock::new(),
        }
    }

    fn folders(&self) -> &str {
        self.glob.rsplit_once('/').unwrap_or_default().0
    }

    /// Texts that every match contains. What is inside brackets or braces need not be in a match as
    /// it is written, so only the text before the first and after the last of them counts.
    fn plain_texts(&self) -> impl Iterator<Item = &str> {
        const UNCERTAIN: [char; 5] = ['[', ']', '{', '}', '\\'];
        let mut stretches = self.glob.split(UNCERTAIN);
        let certain = stretches.next().into_iter().chain(stretches.next_back());
        certain
            .flat_map(|stretch| stretch.split(['*', '?']))
            .map(|text| text.trim_matches('/'))
    }

    fn matches(&self, path: &str) -> bool {
        if self.glob == "**" {
            return true;
        }
        if !self.plain_texts().all(|text| path.contains(text)) {
            return false;
        }
        let compiled = self.compiled.get_or_init(|| compile(&self.glob));
        compiled.is_match(path)
    }
}

/// Web frameworks name folders `[id]`, so brackets are read both as a class and as plain text. An
/// invalid glob is logged, and matches nothing.
fn compile(glob: &str) -> GlobSet {
    let mut readings = vec![glob.to_owned()];
    if glob.contains('[') && !glob.contains('\\') {
        readings.push(glob.replace('[', "\\[").replace(']', "\\]"));
    }
    // A set needs no regular expression for the commonest globs, such as `**/*.ts`.
    let mut set = GlobSetBuilder::new();
    for reading in readings {
        match GlobBuilder::new(&reading).literal_separator(true).build() {
            Ok(parsed) => {
                set.add(parsed);
            }
            Err(error) => log::warn!("{error}"),
        }
    }
    set.build().unwrap_or_else(|error| {
        log::warn!("cannot use the glob '{glob}': {error}");
        GlobSet::empty()
    })
}

/// Turns `*.{c,h}` into `*.c` and `*.h`. A glob with too many choices is returned as it is.
fn spell_out_braces(glob: &str) -> Vec<String> {
    let mut done = Vec::new();
    let mut pending = vec![glob.to_owned()];
    while let Some(next) = pending.pop() {
        // The first closing brace ends a group that has no other group in it.
        if !next.contains('\\')
            && let Some((unclosed, after)) = next.split_once('}')
            && let Some((before, choices)) = unclosed.rsplit_once('{')
        {
            for choice in choices.split(',') {
                pending.push(format!("{before}{}{after}", choice.trim()));
            }
        } else {
            done.push(next);
        }
        if done.len() + pending.len() > MAX_CHOICES {
            return vec![glob.to_owned()];
        }
    }
    done
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_matches_as_its_author_meant() {
        for (glob, folder, path, expected) in [
            ("db", None, "a/db/x.sql", true),
            ("db/", None, "a/db/x.sql", true),
            ("/db", None, "a/db/x.sql", false),
            ("db/*", None, "db/x", true),
            ("db/*", None, "db/a/x", false),
            ("a/b", None, "a/b/c.rs", true),
            ("a/b", None, "a/bc.rs", false),
            ("**/x.rs", None, "x.rs", true),
            ("*.ts", None, "a/x.tsx", false),
            ("*.{ts, tsx}", None, "a/x.tsx", true),
            ("{a/*.c,b/{c,d}/**}", None, "b/d/e", true),
            ("*.[ch]", None, "a/x.h", true),
            ("app/[id]/*.tsx", None, "app/[id]/page.tsx", true),
            ("a/[", None, "a/b", false),
            ("*.tsx", Some("web"), "web/src/a.tsx", true),
            ("*.tsx", Some("web"), "website/a.tsx", false),
            ("src/**", Some("web"), "web/src/a.tsx", true),
            ("src/**", Some("web"), "src/a.tsx", false),
            ("web/src/**", Some("web"), "web/src/a.tsx", true),
            ("web/*.js", Some("web"), "web/src/a.js", false),
            ("web/", Some("web"), "web/a.js", true),
            ("**", Some("app/[id]"), "app/[id]/a/b", true),
        ] {
            let patterns = Pattern::all_of(glob, folder);
            let matched = patterns.iter().find(|pattern| pattern.matches(path));
            assert_eq!(matched.is_some(), expected, "{glob} on {path}");
        }
    }

    #[test]
    fn a_glob_is_not_compiled_for_a_path_that_lacks_its_text() {
        for glob in ["**/*.kind.{ts,js}", "lib/**/*.ts", "**/api/**", "*.[ch]pp"] {
            for pattern in Pattern::all_of(glob, None) {
                assert!(!pattern.matches("src/total.ts"));
                assert!(pattern.rest.compiled.get().is_none(), "{glob}");
            }
        }
    }

    #[test]
    fn braces_do_not_multiply_without_bound() {
        let patterns = Pattern::all_of(&"{a,b}".repeat(40), None);
        assert_eq!(patterns.len(), 1);
        assert!(patterns[0].matches(&"ab".repeat(20)));
    }
}
