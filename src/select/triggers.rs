//! Docs that apply by rule and not by rank: always, by a file that their globs match, or by name.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::prompt::Prompt;
use super::{Pick, Request};
use crate::catalog::{Catalog, Doc, Mode};
use crate::paths::Paths;
use crate::text;

const MAX_CHANGED_FILES: usize = 500;

#[derive(Default)]
pub struct Triggers {
    always: Vec<usize>,
    manual: Vec<usize>,
    scoped: Vec<usize>,
    /// Compiled on first need: most prompts name no file. Each glob's doc is beside it.
    globs: Option<(GlobSet, Vec<usize>)>,
}

impl Triggers {
    pub fn new(docs: &[Doc]) -> Self {
        let those =
            |test: fn(&Doc) -> bool| (0..docs.len()).filter(|&at| test(&docs[at])).collect();
        Self {
            always: those(|doc| doc.mode == Mode::Always),
            manual: those(|doc| doc.mode == Mode::Manual),
            scoped: those(|doc| {
                matches!(doc.mode, Mode::Ranked | Mode::Globs) && !doc.globs.is_empty()
            }),
            globs: None,
        }
    }

    /// The docs that the prompt calls for outright, then those that only a changed file calls for.
    pub fn fire(
        &mut self,
        paths: &Paths,
        catalog: &Catalog,
        prompt: &Prompt,
        request: &Request,
    ) -> [Vec<Pick>; 2] {
        let docs = catalog.docs();
        let files: Vec<String> = prompt
            .files
            .iter()
            .flat_map(|file| in_project(paths, file))
            .collect();
        let mut asked: Vec<(usize, String)> = self
            .always
            .iter()
            .map(|&doc| (doc, "always applies".into()))
            .collect();
        let mentioned = self
            .manual
            .iter()
            .copied()
            .filter(|&doc| prompt.mentions.iter().any(|it| is_called(&docs[doc], it)));
        let named = prompt
            .files
            .iter()
            .chain(&files)
            .filter_map(|file| catalog.find(file))
            .chain(mentioned);
        asked.extend(named.map(|doc| (doc, "named in the prompt".into())));
        asked.extend(
            self.matching(docs, &files)
                .map(|(doc, file)| (doc, format!("applies to {file}"))),
        );
        let changed = if prompt.has_substance() {
            request.changed_files
        } else {
            &[]
        };
        let changed = self.matching(docs, &changed[..changed.len().min(MAX_CHANGED_FILES)]);
        let changed = changed
            .map(|(doc, file)| (doc, format!("applies to {file}, which has changed")))
            .collect();
        let mut seen = rustc_hash::FxHashSet::default();
        [asked, changed].map(|found| {
            let new = found
                .into_iter()
                .filter(|&(doc, _)| seen.insert(doc) && (request.eligible)(&docs[doc]));
            new.map(|(doc, reason)| Pick {
                doc,
                score: 1.0,
                reason: text::one_line(&reason, 120),
            })
            .collect()
        })
    }

    fn matching<'a>(
        &'a mut self,
        docs: &[Doc],
        files: &'a [String],
    ) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        if self.globs.is_none() && !files.is_empty() && !self.scoped.is_empty() {
            self.globs = Some(compile(docs, &self.scoped));
        }
        self.globs.iter().flat_map(move |(set, owners)| {
            files.iter().flat_map(move |file| {
                set.matches(file)
                    .into_iter()
                    .map(move |at| (owners[at], file.as_str()))
            })
        })
    }
}

fn is_called(doc: &Doc, mention: &str) -> bool {
    let file = doc.path.rsplit('/').next().unwrap_or_default();
    file.eq_ignore_ascii_case(mention)
        || file
            .split('.')
            .next()
            .is_some_and(|stem| stem.eq_ignore_ascii_case(mention))
}

/// What a path in a prompt may mean, relative to the project. The file need not exist yet.
fn in_project(paths: &Paths, file: &str) -> Vec<String> {
    let from = |base: &Path| {
        let mut path = PathBuf::new();
        for part in base.join(file).components() {
            if part.as_os_str() == ".." {
                path.pop();
            } else {
                path.push(part);
            }
        }
        let slash = if file.ends_with('/') { "/" } else { "" };
        Some(format!(
            "{}{slash}",
            path.strip_prefix(&paths.project).ok()?.to_str()?
        ))
    };
    let mut meanings: Vec<String> = [&paths.project, &paths.cwd]
        .into_iter()
        .filter_map(|base| from(base))
        .collect();
    meanings.dedup();
    meanings
}

fn compile(docs: &[Doc], scoped: &[usize]) -> (GlobSet, Vec<usize>) {
    let (mut set, mut owners) = (GlobSetBuilder::new(), Vec::new());
    for &doc in scoped {
        for pattern in &docs[doc].globs {
            // As in .gitignore: without a slash it matches at any depth, and a folder stands for all that is in it.
            let bare = pattern.trim_start_matches("./").trim_matches('/');
            let depth = if pattern.trim_end_matches('/').contains('/') {
                ""
            } else {
                "**/"
            };
            let inside = (!bare.ends_with('*')).then(|| format!("{depth}{bare}/**"));
            for glob in inside.into_iter().chain([format!("{depth}{bare}")]) {
                match GlobBuilder::new(&glob).literal_separator(true).build() {
                    Ok(glob) => {
                        set.add(glob);
                        owners.push(doc);
                    }
                    Err(error) => log::warn!("{}: {error}", docs[doc].path),
                }
            }
        }
    }
    (
        set.build()
            .inspect_err(|error| log::warn!("cannot use the docs' globs: {error}"))
            .unwrap_or_default(),
        owners,
    )
}
