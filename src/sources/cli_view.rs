//! How the catalog looks from one CLI, which loads some of the docs by itself.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::agent::Agent;
use crate::catalog::{Catalog, Doc, Mode, Role, Texts, find_copies};
use crate::place::Place;
use crate::text;

/// The instruction file that is meant for every CLI.
const SHARED_INSTRUCTIONS: &str = "AGENTS.md";

#[derive(Default)]
pub struct CliView {
    cli: Option<(Agent, Place)>,
    /// The real paths of the docs that are never sent. Hashing a path's bytes is much faster than
    /// hashing it part by part.
    needless: FxHashSet<OsString>,
    /// The files of rules that have the same text and globs: the one that counts, and its copy.
    twins: Vec<(PathBuf, PathBuf)>,
    standing: Vec<usize>,
    /// Instruction files of which the CLI loads only so many bytes, as Codex does past 32 KiB.
    cut_short: Vec<(PathBuf, usize)>,
}

impl CliView {
    /// Reads the CLI's instruction files, and no doc.
    pub fn new(agent: Agent, place: &Place, catalog: &Catalog) -> Self {
        let docs = catalog.docs();
        let instructions = agent.instructions(place);
        let cut_short = cut_short(&instructions, docs);
        let loaded = Loaded::new(instructions);
        let adopted = shared_instructions(place, &loaded, docs);
        let mode_of = |index: usize| {
            if adopted == Some(index) {
                Mode::Always
            } else {
                docs[index].mode
            }
        };
        let mut view = Self {
            cli: Some((agent, place.clone())),
            cut_short,
            ..Self::default()
        };
        for doc in docs {
            if loaded.says(doc) && view.loaded_bytes(doc) == 0 {
                view.needless.insert(doc.file.clone().into());
            }
        }
        for copy in find_copies(docs, mode_of) {
            let (kept, redundant) = (&docs[copy.kept], &docs[copy.redundant]);
            view.needless.insert(redundant.file.clone().into());
            if kept.globs == redundant.globs {
                view.twins.push((kept.file.clone(), redundant.file.clone()));
            }
        }
        for (index, doc) in docs.iter().enumerate() {
            if mode_of(index) == Mode::Always && !view.has_already(doc) {
                view.standing.push(index);
            }
        }
        view
    }

    /// Whether the model gets this doc's text in another way, so that we never send it: the CLI's
    /// instruction files say it, or another doc does that is sent whenever this one would be.
    pub fn has_already(&self, doc: &Doc) -> bool {
        self.needless.contains(doc.file.as_os_str())
    }

    /// How much of its start the model has, for an instruction file that the CLI cuts short. It is
    /// 0 for every other doc.
    pub fn loaded_bytes(&self, doc: &Doc) -> usize {
        let found = self.cut_short.iter().find(|(file, _)| *file == doc.file);
        found.map_or(0, |(_, bytes)| *bytes)
    }

    /// The docs that apply to every conversation of this CLI, by their index in the catalog.
    pub fn standing(&self) -> &[usize] {
        &self.standing
    }

    /// Whether the CLI gives the model this doc's text by itself once the agent touches a file that
    /// the doc applies to. It reads the instruction files of the doc's folder, so ask only about
    /// the docs that are about to be sent.
    pub fn loads_on_touch(&self, doc: &Doc) -> bool {
        let Some((agent, place)) = &self.cli else {
            return false;
        };
        let twins = self.twins.iter().filter(|(kept, _)| *kept == doc.file);
        let mut files = twins.map(|(_, twin)| twin).chain([&doc.file]);
        if files.any(|file| agent.loads_rule_on_touch(place, file)) {
            return true;
        }
        // The CLIs load the files of their own folder and those above it at the start, and look for
        // more only below it.
        let folder = place.root.join(doc.folder.as_deref().unwrap_or_default());
        folder != place.cwd
            && folder.starts_with(&place.cwd)
            && Loaded::new(agent.nested_instructions(place, &folder)).says(doc)
    }
}

/// The instruction files whose loaded text is shorter than the doc, each with that text's length.
fn cut_short(instructions: &[(PathBuf, String)], docs: &[Doc]) -> Vec<(PathBuf, usize)> {
    let mut cut_short = Vec::new();
    for (file, loaded) in instructions {
        let doc = docs
            .iter()
            .find(|doc| doc.file.as_os_str() == file.as_os_str());
        if doc.is_some_and(|doc| doc.tokens > text::tokens(loaded)) {
            cut_short.push((file.clone(), loaded.len()));
        }
    }
    cut_short
}

/// Instruction files that a CLI loads.
struct Loaded {
    files: FxHashSet<OsString>,
    texts: Texts,
}

impl Loaded {
    fn new(instructions: Vec<(PathBuf, String)>) -> Self {
        let mut files = FxHashSet::default();
        let mut texts = Texts::default();
        for (file, text) in instructions {
            files.insert(file.into());
            texts.add(&text);
        }
        Self { files, texts }
    }

    /// Whether the doc is one of the files, or a rule whose text they contain.
    fn says(&self, doc: &Doc) -> bool {
        let rule_wording = doc.signs.wording.filter(|_| doc.role == Role::Rule);
        self.files.contains(doc.file.as_os_str())
            || rule_wording.is_some_and(|wording| self.texts.contain(wording))
    }
}

/// The index of the project's AGENTS.md, if the CLI has loaded no instruction file of the project's
/// and would otherwise never see the team's main rules.
fn shared_instructions(place: &Place, loaded: &Loaded, docs: &[Doc]) -> Option<usize> {
    let is_the_projects = |file: &OsString| Path::new(file).starts_with(&place.root);
    if loaded.files.iter().any(is_the_projects) {
        return None;
    }
    // It may be a link, and the catalog lists a doc under its real path.
    let file = place.root.join(SHARED_INSTRUCTIONS).canonicalize().ok()?;
    docs.iter().position(|doc| {
        doc.file.as_os_str() == file.as_os_str()
            && doc.role == Role::Rule
            && doc.mode == Mode::Ranked
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::files::write_private;

    #[test]
    fn each_cli_loads_its_own_nested_files_and_scoped_rules_on_touch() {
        let (_dir, place) = Place::scratch();
        for (path, text) in [
            (".git/HEAD", "ref: refs/heads/main\n"),
            (
                ".claude/rules/go.md",
                "---\npaths: ['*.go']\n---\nWrap errors.",
            ),
            (".claude/rules/ts.md", "---\npaths: ['*.ts']\n---\nNo any."),
            (
                ".cursor/rules/ts.mdc",
                "---\ndescription: Types\nglobs: *.ts\n---\nNo any.",
            ),
            ("api/AGENTS.md", "Version each route."),
            ("api/CLAUDE.md", "@AGENTS.md"),
            ("cli/AGENTS.md", "Exit with 2 on misuse."),
            ("web/GEMINI.md", "One component a file."),
        ] {
            write_private(&place.root.join(path), text.as_bytes()).unwrap();
        }
        let catalog = Catalog::open(&place, &Config::default(), None, None).unwrap();
        let on_touch = |agent: Agent| {
            let view = CliView::new(agent, &place, &catalog);
            let docs = catalog.docs().iter().filter(|doc| !view.has_already(doc));
            let loaded = docs.filter(|doc| view.loads_on_touch(doc));
            loaded.map(|doc| doc.path.as_str()).collect::<Vec<_>>()
        };
        assert_eq!(
            on_touch(Agent::Claude),
            [
                ".claude/rules/go.md",
                ".cursor/rules/ts.mdc",
                "api/AGENTS.md",
                "api/CLAUDE.md"
            ]
        );
        assert_eq!(on_touch(Agent::Gemini), ["web/GEMINI.md"]);
        assert_eq!(on_touch(Agent::Codex), [""; 0]);
    }
}
