//! The search for docs: from the roots, through folders and references, to the files that may be
//! injected.

use std::convert::Infallible;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use globset::GlobMatcher;
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate;
use super::doc::{Doc, Scope};
use super::ignored::Ignored;
use super::index::{self, Index};
use super::markup::Format;
use super::outline::{self, Outline, Reference};
use super::roots::Plan;
use super::snapshot::{self, EntryType, FsSnapshot};
use crate::parallel;

const MAX_DOCS: usize = 100_000;
const MAX_LINK_TEXTS: usize = 8;
/// Files are handed to threads in groups of this size, because reading fewer takes less time than
/// starting a thread.
const FILES_PER_SHARE: usize = 32;
const OUTSIDE: &str = "it is outside the project";

/// The deadline passed before the catalog was complete.
#[derive(Debug)]
pub struct OutOfTime;

impl fmt::Display for OutOfTime {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("the docs could not be listed in time")
    }
}

impl std::error::Error for OutOfTime {}

/// A file that may be injected.
struct Found {
    /// The path by which it was first reached, which may run through symlinks.
    via: String,
    file: PathBuf,
    scope: Scope,
    link_texts: Vec<String>,
    listed: Option<index::IndexEntry>,
}

struct Crawl<'a> {
    plan: &'a Plan,
    snapshot: &'a mut FsSnapshot<Outline>,
    deadline: Option<Instant>,
    ignored: Ignored,
    found: Vec<Found>,
    by_file: FxHashMap<PathBuf, usize>,
    warnings: Vec<String>,
}

/// The docs, global first and then by path, and a warning for each file that was skipped.
pub fn run(
    plan: &Plan,
    snapshot: &mut FsSnapshot<Outline>,
    deadline: Option<Instant>,
) -> Result<(Vec<Doc>, Vec<String>)> {
    let ignored = Ignored::new(snapshot, &plan.project, &plan.exclude)?;
    let mut crawl = Crawl {
        plan,
        snapshot,
        deadline,
        ignored,
        found: Vec::new(),
        by_file: <_>::default(),
        warnings: Vec::new(),
    };
    if let Some((folder, EntryType::Folder)) = crawl.snapshot.resolve(&plan.project, &plan.global) {
        crawl.walk(
            folder,
            plan.global.to_string_lossy().into_owned(),
            Scope::Global,
            None,
        )?;
    }
    match &plan.index {
        Some(file) => crawl.add_listed(file)?,
        None => crawl.add_roots()?,
    }
    let mut done = 0;
    while done < crawl.found.len() {
        let end = crawl.found.len();
        crawl.read(done)?;
        (done..end).try_for_each(|doc| crawl.follow_references(doc))?;
        done = end;
    }
    Ok(crawl.finish())
}

fn check(deadline: Option<Instant>) -> Result<(), OutOfTime> {
    if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
        Err(OutOfTime)
    } else {
        Ok(())
    }
}

impl Crawl<'_> {
    fn skip(&mut self, path: &str, cause: &str) {
        self.warnings.push(format!("skipped {path}: {cause}"));
    }

    fn add_roots(&mut self) -> Result<()> {
        for root in self.plan.roots(self.snapshot)? {
            match self.snapshot.resolve(&self.plan.project, &root.path) {
                Some((path, _)) if !path.starts_with(&self.plan.project) => {
                    self.skip(&root.path, OUTSIDE)
                }
                Some((folder, EntryType::Folder)) => {
                    self.walk(folder, root.path, Scope::Project, root.glob.as_ref())?
                }
                Some((file, EntryType::File)) => {
                    if let (Err(cause), true) =
                        (self.add(&root.path, file, Scope::Project)?, root.named)
                    {
                        self.skip(&root.path, cause);
                    }
                }
                None if root.named => self.skip(&root.path, "there is no such file or folder"),
                None => {}
            }
        }
        Ok(())
    }

    fn add_listed(&mut self, file: &Path) -> Result<()> {
        let content = self
            .snapshot
            .text(&self.plan.project, file, index::MAX_BYTES);
        let content = content
            .with_context(|| format!("cannot read {}: there is no such file", file.display()))??;
        let index =
            Index::parse(&content).with_context(|| format!("invalid index {}", file.display()))?;
        let root = file.with_file_name(index.root.replace('\\', "/"));
        let root = self.snapshot.resolve(&self.plan.project, root);
        for entry in index.docs {
            check(self.deadline)?;
            let path = entry.path.replace('\\', "/");
            let added = match root
                .as_ref()
                .and_then(|(root, _)| self.snapshot.resolve(root, &path))
            {
                Some((file, EntryType::File)) => {
                    self.add(&self.relative(&file), file, Scope::Project)?
                }
                _ => Err("there is no such file"),
            };
            match added {
                Ok(doc) => drop(self.found[doc].listed.get_or_insert(entry)),
                Err(cause) => self.skip(&path, cause),
            }
        }
        Ok(())
    }

    fn walk(
        &mut self,
        start: PathBuf,
        via: String,
        scope: Scope,
        glob: Option<&GlobMatcher>,
    ) -> Result<()> {
        let pattern = glob.map(|glob| glob.glob().glob());
        let max_depth = pattern
            .filter(|it| !it.contains("**"))
            .map_or(usize::MAX, |it| it.split('/').count());
        let mut entered = FxHashSet::default();
        // Each folder comes with whether all of it counts, as it does once the glob has matched the
        // folder itself.
        let mut folders = vec![(start, via, glob.is_none())];
        while let Some((folder, via, whole)) = folders.pop() {
            let is_barred =
                scope == Scope::Project && self.ignored.covers(self.snapshot, &folder, true);
            if is_barred || !entered.insert(folder.clone()) {
                continue;
            }
            let names = self
                .snapshot
                .list(&folder)
                .inspect_err(|cause| self.skip(&via, cause))
                .unwrap_or_default();
            for name in names
                .into_iter()
                .filter(|name| !candidate::is_passed_over(name))
            {
                check(self.deadline)?;
                let via = if ["", "."].contains(&via.as_str()) {
                    name.clone()
                } else {
                    format!("{}/{name}", via.trim_end_matches('/'))
                };
                let counts = whole || glob.is_some_and(|glob| glob.is_match(&via));
                let is_wanted = counts && candidate::is_document(&name);
                if !is_wanted && name.ends_with(".toml") {
                    continue;
                }
                match self.snapshot.resolve(&folder, &name) {
                    Some((_, EntryType::File)) if !is_wanted => {}
                    Some((path, _))
                        if scope == Scope::Project && !path.starts_with(&self.plan.project) =>
                    {
                        self.warnings
                            .extend(counts.then(|| format!("skipped {via}: {OUTSIDE}")));
                    }
                    Some((path, EntryType::Folder))
                        if counts || via.split('/').count() < max_depth =>
                    {
                        folders.push((path, via, counts));
                    }
                    Some((file, EntryType::File)) => drop(self.add(&via, file, scope)?),
                    None if is_wanted && name.contains('\u{fffd}') => {
                        self.skip(&via, "its name is not UTF-8")
                    }
                    None if is_wanted => self.skip(&via, "it is a link that leads nowhere"),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Adds a resolved file if it may be a doc. Every doc passes these checks. Returns the file's
    /// index in `found`, or the reason why it was refused.
    fn add(
        &mut self,
        via: &str,
        file: PathBuf,
        scope: Scope,
    ) -> Result<Result<usize, &'static str>> {
        if let Some(&known) = self.by_file.get(&file) {
            return Ok(Ok(known));
        }
        if !file
            .file_name()
            .and_then(|name| name.to_str())
            .is_some_and(candidate::is_document)
        {
            return Ok(Err("it is not a Markdown or text document"));
        }
        if scope == Scope::Project {
            let Ok(inside) = file.strip_prefix(&self.plan.project) else {
                return Ok(Err(OUTSIDE));
            };
            if candidate::is_record(inside) {
                return Ok(Err("it is a changelog or a licence"));
            }
            if self.ignored.covers(self.snapshot, &file, false) {
                return Ok(Err("git ignores it, or `docs.exclude` names it"));
            }
        }
        ensure!(
            self.found.len() < MAX_DOCS,
            "there are more than 100,000 docs: name fewer in `docs.roots`"
        );
        self.by_file.insert(file.clone(), self.found.len());
        self.found.push(Found {
            via: via.to_owned(),
            file,
            scope,
            link_texts: Vec::new(),
            listed: None,
        });
        Ok(Ok(self.found.len() - 1))
    }

    /// Parses those of `found[from..]` that the snapshot does not know as they are now.
    fn read(&mut self, from: usize) -> Result<()> {
        let files = self.found[from..].iter().map(|found| found.file.as_path());
        let files: Vec<&Path> = files
            .filter(|file| self.snapshot.parsed(file).is_none())
            .collect();
        let deadline = self.deadline;
        let shares: Vec<&[&Path]> = files.chunks(FILES_PER_SHARE).collect();
        // The deadline is reported only after the files that were read in time are stored, so that
        // the next crawl gets further.
        let Ok(parsed) = parallel::map(
            &shares,
            |(): &mut (), share| -> Result<Vec<_>, Infallible> {
                let in_time = share.iter().take_while(|_| check(deadline).is_ok());
                Ok(in_time
                    .map(|&file| {
                        (
                            file.to_owned(),
                            snapshot::read(file)
                                .map(|text| outline::parse(&text, Format::of(file))),
                        )
                    })
                    .collect())
            },
        );
        parsed
            .into_iter()
            .flatten()
            .for_each(|(file, outline)| self.snapshot.keep(&file, outline));
        Ok(check(deadline)?)
    }

    fn follow_references(&mut self, doc: usize) -> Result<()> {
        check(self.deadline)?;
        let Found { file, scope, .. } = &self.found[doc];
        let (Some(Ok(outline)), Some(folder)) = (self.snapshot.parsed(file), file.parent()) else {
            return Ok(());
        };
        // All global docs are found by the walk, and an index lists all project docs. In those
        // cases a link adds no doc, and only its text is recorded.
        let adds = *scope == Scope::Project && self.plan.index.is_none();
        let (folder, scope) = (folder.to_owned(), *scope);
        for Reference { target, text } in outline.references.clone() {
            let Some(file) = self.locate(&folder, &target, scope) else {
                continue;
            };
            let linked = match adds {
                true => self.add(&self.relative(&file), file, Scope::Project)?.ok(),
                false => self.by_file.get(&file).copied(),
            };
            if let Some(linked) =
                linked.filter(|&linked| linked != doc && self.found[linked].scope == scope)
            {
                let texts = &mut self.found[linked].link_texts;
                if !text.is_empty() && texts.len() < MAX_LINK_TEXTS && !texts.contains(&text) {
                    texts.push(text);
                }
            }
        }
        Ok(())
    }

    /// Finds the file that a reference means, trying the doc's folder and then the project root. A
    /// link with no extension is completed as documentation sites do.
    fn locate(&mut self, folder: &Path, target: &str, scope: Scope) -> Option<PathBuf> {
        let project = self.plan.project.as_path();
        let path = target.trim_matches('/');
        let name = path.rsplit('/').next()?;
        let endings: &[&str] = match Path::new(name).extension() {
            _ if candidate::is_document(name) => &[""],
            None => &[".md", "/README.md", "/index.md"],
            Some(_) => return None,
        };
        let bases = [
            (!target.starts_with('/')).then_some(folder),
            (scope == Scope::Project).then_some(project),
        ];
        let stays_inside = |base: &&Path| {
            let climbs = Path::new(path)
                .components()
                .take_while(|part| *part == Component::ParentDir)
                .count();
            scope == Scope::Global
                || base
                    .ancestors()
                    .nth(climbs)
                    .is_some_and(|top| top.starts_with(project))
        };
        let mut guesses = bases
            .into_iter()
            .flatten()
            .filter(stays_inside)
            .flat_map(|base| endings.iter().map(move |end| (base, end)));
        guesses.find_map(|(base, ending)| {
            match self
                .snapshot
                .resolve(base, format!("{path}{ending}").trim_start_matches('/'))
            {
                Some((file, EntryType::File)) => Some(file),
                _ => None,
            }
        })
    }

    fn relative(&self, file: &Path) -> String {
        file.strip_prefix(&self.plan.project)
            .unwrap_or(file)
            .to_string_lossy()
            .into_owned()
    }

    fn finish(mut self) -> (Vec<Doc>, Vec<String>) {
        let mut docs = Vec::with_capacity(self.found.len());
        for Found {
            via,
            file,
            scope,
            link_texts,
            listed,
        } in std::mem::take(&mut self.found)
        {
            let path = if scope == Scope::Global {
                via.clone()
            } else {
                self.relative(&file)
            };
            match self.snapshot.parsed(&file) {
                // Paths are stored and printed one to a line, which a control character would
                // break.
                _ if path.contains(char::is_control) => {
                    self.skip(&format!("{path:?}"), "its name has a control character")
                }
                Some(Ok(outline)) => {
                    let mut doc = Doc {
                        link_texts,
                        ..outline.doc(path, file, scope, &via)
                    };
                    listed.into_iter().for_each(|entry| entry.apply(&mut doc));
                    docs.push(doc);
                }
                Some(Err(cause)) => self.skip(&path, &cause.clone()),
                None => {}
            }
        }
        docs.sort_unstable_by(|a, b| (a.scope, &a.path).cmp(&(b.scope, &b.path)));
        self.warnings.sort_unstable();
        self.warnings.dedup();
        (docs, self.warnings)
    }
}
