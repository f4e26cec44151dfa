//! Which docs apply to a file, by the globs in their frontmatter.

use std::path::Path;

use super::pattern::Pattern;
use crate::catalog::Doc;

/// The globs of the docs that a matching file makes apply. Making one compiles nothing.
pub struct DocGlobs(Vec<Globs>);

struct Globs {
    index: usize,
    included: Vec<Pattern>,
    /// The globs that start with `!`. They win wherever they stand in the list.
    excluded: Vec<Pattern>,
}

impl DocGlobs {
    pub fn new(docs: &[Doc]) -> Self {
        let mut all = Vec::new();
        for (index, doc) in docs.iter().enumerate() {
            let folder = doc.folder.as_deref();
            let mut included = Vec::new();
            let mut excluded = Vec::new();
            for glob in &doc.when.paths {
                match glob.strip_prefix('!') {
                    Some(negated) => excluded.extend(Pattern::all_of(negated, folder)),
                    None => included.extend(Pattern::all_of(glob, folder)),
                }
            }
            all.push(Globs {
                index,
                included,
                excluded,
            });
        }
        Self(all)
    }

    /// The indexes of the docs that apply to `file`, a path from the project root, in order.
    pub fn docs_for(&self, file: &str) -> impl Iterator<Item = usize> {
        let applying = self.0.iter().filter(move |doc| doc.applies_to(file));
        applying.map(|doc| doc.index)
    }

    /// The indexes of the docs that may apply to a file called `name`, whose folder is not known.
    /// `src/**/*.ts` counts for `total.ts`, but `src/**` does not, since it says nothing of names.
    pub fn docs_for_name(&self, name: &str) -> impl Iterator<Item = usize> {
        let applying = self.0.iter().filter(move |doc| doc.applies_to_name(name));
        applying.map(|doc| doc.index)
    }
}

impl Globs {
    fn applies_to(&self, file: &str) -> bool {
        self.included.iter().any(|pattern| pattern.matches(file))
            && !self.excluded.iter().any(|pattern| pattern.matches(file))
    }

    fn applies_to_name(&self, name: &str) -> bool {
        self.included.iter().any(|included| {
            let cancels = |excluded: &Pattern| {
                excluded.covers_folders_of(included) && excluded.matches_name(name)
            };
            included.matches_name(name) && !self.excluded.iter().any(cancels)
        })
    }
}

/// Whether a doc's rules for actions hold for work on `file`, by the doc's package and its globs.
pub fn covers(doc: &Doc, file: &str) -> bool {
    if doc.when.paths.is_empty() {
        return doc
            .folder
            .as_ref()
            .is_none_or(|folder| Path::new(file).starts_with(folder));
    }
    DocGlobs::new(std::slice::from_ref(doc))
        .docs_for(file)
        .next()
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::markup::Format;
    use crate::catalog::{Scope, outline};

    fn globs(rules: &[(&str, &str)]) -> DocGlobs {
        let mut docs = Vec::new();
        for &(path, keys) in rules {
            let outline = outline::parse(&format!("---\n{keys}\n---\n"), Format::Markdown);
            docs.push(outline.doc(path.into(), path.into(), Scope::Project, path));
        }
        DocGlobs::new(&docs)
    }

    #[test]
    fn a_nested_rule_applies_in_its_folder_alone() {
        let globs = globs(&[
            ("web/.cursor/rules/a.mdc", "alwaysApply: true"),
            ("web/.cursor/rules/b.mdc", "globs: *.ts, !*.test.ts"),
            ("web/src/AGENTS.md", ""),
            ("AGENTS.md", ""),
        ]);
        let docs_for = |file| globs.docs_for(file).collect::<Vec<_>>();
        assert_eq!(docs_for("web/src/a.ts"), [0, 1, 2]);
        assert_eq!(docs_for("web/a.test.ts"), [0]);
        assert_eq!(docs_for("api/a.ts"), [0; 0]);
    }

    #[test]
    fn a_bare_name_matches_the_name_part_of_a_glob() {
        let globs = globs(&[
            ("a.md", "globs: src/**/*.ts, !**/*.test.ts"),
            ("b.md", "globs: src/**, lib/*, total.ts/, src/billing"),
            ("c.md", "globs: {lib/*.js,src/total.*}, !old/*.ts"),
            ("web/AGENTS.md", ""),
        ]);
        let docs_for = |name| globs.docs_for_name(name).collect::<Vec<_>>();
        assert_eq!(docs_for("total.ts"), [0, 2]);
        assert_eq!(docs_for("a.test.ts"), [0; 0]);
    }
}
