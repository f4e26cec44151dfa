//! The docs that apply without being ranked, as one CLI needs them: those that always apply, those
//! for certain paths, and what comes before an action. The CLI loads some docs by itself, and those are never sent to it.
//!
//! This is all that a tool call needs. Opening a catalog looks at every doc, which is too slow for
//! each step of a turn, so [`Rules`] has a cache of its own, and the stamps of a few files that
//! show whether it is still right. One of those is the catalog's cache, which a prompt rewrites
//! whenever it finds any change.

pub mod actions;
pub mod asked;
pub mod check;
pub mod files;
pub mod git_hooks;
mod globs;
pub mod listing;
mod loaded;
pub mod named_paths;
mod pattern;
pub mod prose;
mod said;
pub mod step;
pub mod tasks;
pub mod typed;
pub mod watchlist;
pub mod written;

use std::cell::OnceCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use self::actions::ActionRules;
use self::loaded::Loaded;
use self::said::Said;
use self::watchlist::Watchlist;
use crate::agent::Agent;
use crate::agent::limits::Limits;
use crate::catalog::{Catalog, Doc, Role, When, find_copies};
use crate::config::Config;
use crate::place::{Place, identity};
use crate::stamp::Stamp;
use crate::text;

pub use self::globs::{DocGlobs, covers};

/// The most files and folders that a tool call looks at. In a small project that is all of them. In
/// a large one, a new doc counts from the next prompt.
const MAX_STAMPS: usize = 64;

#[derive(Default, Serialize, Deserialize)]
pub struct Rules {
    always: Vec<Doc>,
    /// The shortest first, so that a long one cannot crowd out the others.
    by_path: Vec<Doc>,
    #[serde(skip)]
    globs: OnceCell<DocGlobs>,
    /// The real paths of the docs that are never sent. Hashing a path's bytes is much faster than
    /// hashing it part by part.
    needless: FxHashSet<OsString>,
    /// The real paths of the docs that the CLI's settings keep from its model, each with the reason.
    forbidden: FxHashMap<OsString, String>,
    pub actions: ActionRules,
    said: Said,
    /// The catalog that these were made from.
    generation: u64,
    /// The files of rules that have the same text and globs: the one that counts, and its copy.
    twins: Vec<(PathBuf, PathBuf)>,
    /// Instruction files of which the CLI loads only so many bytes, as Codex does past 32 KiB.
    cut_short: Vec<(PathBuf, usize)>,
    /// The path of every doc in the catalog, each between two line ends. One string is much
    /// quicker to load than thousands.
    all_paths: String,
    stamps: Vec<(PathBuf, Stamp)>,
}

impl Rules {
    /// Reads the CLI's instruction files, and the docs that speak to contributors.
    pub fn new(agent: Agent, place: &Place, catalog: &Catalog) -> Self {
        let docs = catalog.docs();
        let instructions = agent.instructions(place);
        let loaded = Loaded::new(&instructions);
        let limits = agent.limits(place);
        let adopted = loaded::adopted(place, &loaded, catalog);
        let always = When::ALWAYS;
        let when_of = |index: usize| {
            if adopted.contains(&index) {
                &always
            } else {
                &docs[index].when
            }
        };
        let mut rules = Self {
            cut_short: loaded::cut_short(&instructions, docs),
            all_paths: "\n".into(),
            forbidden: forbidden(&limits, docs),
            generation: catalog.generation(),
            ..Self::default()
        };
        for doc in docs {
            rules.all_paths.extend([&doc.path, "\n"]);
            if doc.signs.only_imports || (loaded.says(doc) && rules.loaded_bytes(doc) == 0) {
                rules.needless.insert(doc.file.clone().into());
            }
        }
        for copy in find_copies(docs, when_of) {
            let (kept, redundant) = (&docs[copy.kept], &docs[copy.redundant]);
            rules.needless.insert(redundant.file.clone().into());
            if kept.when.paths == redundant.when.paths {
                rules
                    .twins
                    .push((kept.file.clone(), redundant.file.clone()));
            }
        }
        for (index, doc) in docs.iter().enumerate() {
            if when_of(index).always && !rules.has_already(doc) {
                rules.always.push(Doc {
                    role: Role::Rule,
                    ..doc.clone()
                });
            } else if !doc.when.paths.is_empty()
                && !doc.when.is_for_action()
                && doc.translation.is_none()
            {
                rules.add_by_path(doc, catalog);
            }
        }
        rules.by_path.sort_by_key(|doc| doc.tokens);
        rules.said = rules.read_said(&instructions);
        let task_files;
        (rules.actions, task_files) = ActionRules::read(place, catalog, &rules);
        rules.stamp(
            place,
            catalog,
            instructions.into_iter().map(|(file, _)| file),
        );
        // An instruction file may appear where there was none.
        let folders = place
            .cwd
            .ancestors()
            .map(Path::to_owned)
            .chain([agent.home(place)]);
        let possible = folders.map(|folder| folder.join(agent.instruction_file_name()));
        // So may a remembered rule, which counts from the next call.
        let own_rules = identity::name(place).map(|name| identity::own_rules(&place.env, &name));
        let remembered = own_rules
            .or(identity::file(place))
            .into_iter()
            .chain([place.env.global_rules()]);
        for file in possible
            .chain(limits.consulted)
            .chain(task_files)
            .chain(remembered)
        {
            rules.stamps.push((file.clone(), Stamp::at(file)));
        }
        rules
    }

    /// As [`Self::new`], but from the cache if that is up to date. Only otherwise is the catalog
    /// opened, unless it is given. Past `deadline`, this fails with [`crate::catalog::OutOfTime`].
    pub fn cached(
        agent: Agent,
        place: &Place,
        config: &Config,
        index: Option<&Path>,
        catalog: Option<&Catalog>,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        // The working directory decides which instruction files the CLI has loaded.
        let key = (
            agent,
            &place.cwd,
            agent.home(place),
            agent.limiting_options(place),
        );
        let cache = Catalog::cache_for(place, config, index).derived(key);
        if let Some(rules) = cache.load().filter(Self::is_current)
            && catalog.is_none_or(|catalog| catalog.generation() == rules.generation)
        {
            return Ok(rules);
        }
        let mut rules = match catalog {
            Some(catalog) => Self::new(agent, place, catalog),
            None => Self::new(
                agent,
                place,
                &Catalog::open(place, config, index, deadline)?,
            ),
        };
        rules
            .stamps
            .extend(index.map(|file| (file.to_owned(), Stamp::at(file))));
        cache.save(&rules);
        Watchlist::save(place, agent, &rules);
        Ok(rules)
    }

    fn read_said(&self, instructions: &[(PathBuf, String)]) -> Said {
        let sent = self.always.iter().map(|doc| {
            text::read(&doc.file, text::MAX_FILE)
                .ok()
                .filter(|_| self.reason_against(doc).is_none())
        });
        let sent: Vec<String> = sent.map(Option::unwrap_or_default).collect();
        let loaded = instructions.iter().map(|(_, text)| (0, text.as_str()));
        Said::new(loaded.chain((1..).zip(sent.iter().map(String::as_str))))
    }

    /// Whether the model has this piece of a doc from its instruction files, or from an earlier
    /// rule that always applies.
    pub fn is_said_elsewhere(&self, doc: &Doc, text: &str) -> bool {
        let place = self.always.iter().position(|rule| rule.path == doc.path);
        self.said
            .has(text, place.map_or(usize::MAX, |index| index + 1))
    }

    /// A retired doc's paths pass to the doc that is in force in its place.
    fn add_by_path(&mut self, doc: &Doc, catalog: &Catalog) {
        let successor = doc.retired.as_ref().and_then(|it| it.successor.as_deref());
        let successor = successor.and_then(|path| catalog.find(path));
        let in_force = successor.map_or(doc, |index| &catalog.docs()[index]);
        if !self.has_already(in_force) {
            self.by_path.push(Doc {
                when: doc.when.clone(),
                folder: doc.folder.clone(),
                ..in_force.clone()
            });
        }
    }

    fn stamp(&mut self, place: &Place, catalog: &Catalog, loaded: impl Iterator<Item = PathBuf>) {
        let mut files = vec![catalog.cache_file().to_owned()];
        files.extend(loaded);
        let is_small = catalog.docs().len() < MAX_STAMPS;
        if is_small {
            files.extend(catalog.docs().iter().map(|doc| doc.file.clone()));
            // A folder outside the project, such as the home folder, changes for many reasons.
            let global = place.env.global_docs();
            let is_ours =
                |folder: &PathBuf| folder.starts_with(&place.root) || folder.starts_with(&global);
            let folders: Vec<PathBuf> = catalog.watched().into_iter().filter(is_ours).collect();
            if files.len() + folders.len() <= MAX_STAMPS {
                files.extend(folders);
            }
        } else {
            files.extend(
                self.always
                    .iter()
                    .chain(&self.actions.docs)
                    .chain(&self.by_path)
                    .map(|doc| doc.file.clone()),
            );
        }
        for file in files.into_iter().take(MAX_STAMPS) {
            let stamp = Stamp::at(&file);
            self.stamps.push((file, stamp));
        }
    }

    pub fn is_current(&self) -> bool {
        self.stamps
            .iter()
            .all(|(file, stamp)| stamp.is_current_at(file))
    }

    /// The docs that apply to every conversation of this CLI.
    pub fn always(&self) -> &[Doc] {
        &self.always
    }

    pub fn always_applies(&self, doc: &Doc) -> bool {
        self.always.iter().any(|rule| rule.path == doc.path)
    }

    /// The docs for certain paths, and their globs by the same indexes.
    pub fn by_path(&self) -> (&[Doc], &DocGlobs) {
        let globs = self.globs.get_or_init(|| DocGlobs::new(&self.by_path));
        (&self.by_path, globs)
    }

    /// Whether the catalog has a doc with this path.
    pub fn is_doc(&self, path: &str) -> bool {
        self.all_paths.contains(&format!("\n{path}\n"))
    }

    /// Why the CLI's settings keep this doc from its model, if they do.
    pub fn reason_against(&self, doc: &Doc) -> Option<&str> {
        self.forbidden.get(doc.file.as_os_str()).map(String::as_str)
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

    /// Whether the CLI gives the model this doc's text by itself once the agent touches a file that
    /// the doc applies to. It reads the instruction files of the doc's folder, so ask only about
    /// the docs that are about to be sent.
    pub fn loads_on_touch(&self, agent: Agent, place: &Place, doc: &Doc) -> bool {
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
            && Loaded::new(&agent.nested_instructions(place, &folder)).says(doc)
    }
}

/// The docs that `limits` forbid. A rule that stands in several tools' files is forbidden in all.
fn forbidden(limits: &Limits, docs: &[Doc]) -> FxHashMap<OsString, String> {
    let mut by_wording = FxHashMap::default();
    let mut forbidden = FxHashMap::default();
    for doc in docs {
        if let Some(reason) = limits.reason_against(&doc.file) {
            forbidden.insert(doc.file.clone().into(), reason.to_owned());
            by_wording.extend(doc.signs.wording.map(|wording| (wording, reason)));
        }
    }
    for doc in docs.iter().filter(|doc| doc.role == Role::Rule) {
        if let Some(reason) = doc.signs.wording.and_then(|it| by_wording.get(&it)) {
            forbidden.insert(doc.file.clone().into(), (*reason).to_owned());
        }
    }
    forbidden
}

impl actions::Known for Rules {
    fn is_forbidden(&self, doc: &Doc) -> bool {
        self.reason_against(doc).is_some()
    }

    fn arrives_anyway(&self, doc: &Doc, text: &str) -> bool {
        // A GEMINI.md that is neither loaded nor adopted is as a rule an older copy of the one that is.
        doc.path == "GEMINI.md"
            || self.has_already(doc)
            || self.always_applies(doc)
            || self.is_said_elsewhere(doc, text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::write_private;

    #[test]
    fn each_cli_loads_its_own_nested_files_and_scoped_rules_on_touch() {
        let (_dir, place) = Place::scratch();
        for (path, text) in [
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
            let rules = Rules::new(agent, &place, &catalog);
            let docs = catalog.docs().iter().filter(|doc| !rules.has_already(doc));
            let loaded = docs.filter(|doc| rules.loads_on_touch(agent, &place, doc));
            loaded.map(|doc| doc.path.as_str()).collect::<Vec<_>>()
        };
        assert_eq!(
            on_touch(Agent::Claude),
            [
                ".claude/rules/go.md",
                ".cursor/rules/ts.mdc",
                "api/AGENTS.md",
                "cli/AGENTS.md"
            ]
        );
        assert_eq!(on_touch(Agent::Gemini), ["web/GEMINI.md"]);
        assert_eq!(on_touch(Agent::Codex), [""; 0]);
    }
}
