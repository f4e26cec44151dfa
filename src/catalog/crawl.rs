//! The search for docs: from git's list and the roots, through references, to the finished docs.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidate::{self, file_name, folders_above};
use super::doc::{Doc, LeftOut, Role, Scope};
use super::found::{Content, Findings, Found};
use super::gate::{self, Gate};
use super::junk::{self, Junk, JunkText};
use super::markup::Format;
use super::outline::{self, Reference};
use super::packages::Packages;
use super::roots::{self, Plan, Provenance, Root};
use super::snapshot::{self, EntryType, FsSnapshot};
use super::spec_kit::Features;
use super::tree::Tree;
use super::when::{self, When};
use super::whole::{self, Filter};
use super::{classify, deadline, locate, remembered, secrets, walk};
use crate::config::Config;
use crate::parallel;
use crate::place::Place;

const MAX_LINK_TEXTS: usize = 8;
/// Files are handed to threads in groups of this size, because reading fewer takes less time than
/// starting a thread.
const FILES_PER_SHARE: usize = 32;

#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Crawled {
    /// Global first, and then by path.
    pub docs: Vec<Doc>,
    /// One for each file that the user would expect to count, and that was skipped.
    pub warnings: Vec<String>,
    /// Sorted by path.
    pub left_out: Vec<LeftOut>,
    /// The repository has too many folders to check them all, so only git can find a doc in a new
    /// one.
    pub is_large: bool,
    /// Whether some docs are here, or are ranked, only because of the current feature.
    pub has_spec: bool,
    /// A file has appeared since git made its list.
    pub tree_is_outdated: bool,
}

pub fn run(
    place: &Place,
    plan: &Plan,
    config: &Config,
    tree: Option<&Tree>,
    snapshot: &mut FsSnapshot<Content>,
    deadline: Option<Instant>,
) -> Result<Crawled> {
    let branch = tree.and_then(|tree| tree.branch.as_deref());
    let features = match plan.index {
        None => Features::find(snapshot, &plan.project, &plan.spec_variables, branch),
        Some(_) => Features::default(),
    };
    let mut findings = Findings {
        project: &plan.project,
        snapshot,
        gate: Gate::new(&plan.project, tree, &plan.docs)?,
        found: Vec::new(),
        by_file: FxHashMap::default(),
        left_out: Vec::new(),
        warnings: Vec::new(),
    };
    let whole_tree = tree.filter(|_| plan.takes_whole_tree());
    let filter = whole_tree.map(|tree| Filter {
        plan,
        tree,
        junk: Junk::new(tree),
        features: &features,
    });
    let mut rule_owners = tree.map_or(Vec::new(), |tree| roots::rule_owners(tree, &plan.project));
    let repositories = roots::repositories_below(plan, findings.snapshot);
    rule_owners.extend(repositories.iter().map(String::as_str));
    if let Some(filter) = &filter {
        rule_owners.retain(|owner| {
            !filter.covers_folder(owner) && !findings.gate.record_folder(findings.snapshot, owner)
        });
    }

    add_roots(
        &mut findings,
        plan,
        &features,
        &rule_owners,
        whole_tree.is_some(),
        deadline,
    )?;
    remembered::add(&mut findings, place, deadline)?;
    let mut is_large = false;
    if let (Some(tree), Some(filter)) = (whole_tree, &filter) {
        is_large = !whole::record_all_folders(&mut findings, tree, filter);
        whole::add_documents(&mut findings, tree, filter, deadline)?;
    }
    let mut done = 0;
    while done < findings.found.len() {
        let end = findings.found.len();
        read(&mut findings, done, deadline)?;
        for doc in done..end {
            deadline::check(deadline)?;
            follow_references(&mut findings, doc, plan, filter.as_ref())?;
        }
        done = end;
    }
    record_git_files(&mut findings, plan, tree, &features);

    let files = tree.map_or(&[][..], |tree| &tree.files);
    let mut docs = make_docs(
        &mut findings,
        &Packages::find(files, &rule_owners),
        &features,
    );
    findings
        .left_out
        .extend(classify::apply(&mut docs, files, config));
    findings.warnings.extend(classify::warnings(&docs, config));
    findings.warnings.sort_unstable();
    findings.warnings.dedup();
    Ok(Crawled {
        left_out: fold(findings.left_out, &docs),
        docs,
        warnings: findings.warnings,
        is_large,
        has_spec: plan.spec && !(features.current.is_empty() && features.others.is_empty()),
        tree_is_outdated: findings.gate.met_newer_file,
    })
}

fn add_roots(
    findings: &mut Findings,
    plan: &Plan,
    features: &Features,
    rule_owners: &[&str],
    has_whole_tree: bool,
    deadline: Option<Instant>,
) -> Result<()> {
    let global = Root::conventional(plan.global.to_string_lossy());
    walk::add_root(findings, &global, Scope::Global, deadline)?;
    if let Some(file) = &plan.index {
        return walk::add_listed(findings, file, deadline);
    }
    let mut roots = plan.roots(findings.snapshot, rule_owners, has_whole_tree)?;
    if plan.spec {
        roots.extend(features.current.iter().map(Root::conventional));
    }
    for root in &roots {
        walk::add_root(findings, root, Scope::Project, deadline)?;
    }
    Ok(())
}

/// Records the files of git's own whose change would alter the outcome.
fn record_git_files(
    findings: &mut Findings,
    plan: &Plan,
    tree: Option<&Tree>,
    features: &Features,
) {
    let (Some(tree), Some(checkout)) = (tree, &plan.checkout) else {
        return;
    };
    let mut files = tree.settings_files.clone();
    if features.depends_on_branch {
        files.push(checkout.git_dir.join("HEAD"));
        files.push(checkout.git_dir.join("reftable/tables.list"));
    }
    // The index changes often, and matters only because `git add --force` can admit such a doc.
    if findings
        .left_out
        .iter()
        .any(|it| it.reason == gate::IGNORED && !it.path.ends_with('/'))
    {
        files.push(checkout.git_dir.join("index"));
    }
    for file in files {
        findings.snapshot.resolve(&plan.project, file);
    }
}

/// Parses those of `found[from..]` that the snapshot does not know as they are now.
fn read(findings: &mut Findings, from: usize, deadline: Option<Instant>) -> Result<()> {
    let files = findings.found[from..]
        .iter()
        .map(|found| found.file.as_path());
    let files: Vec<&Path> = files
        .filter(|file| findings.snapshot.parsed(file).is_none())
        .collect();
    let shares: Vec<&[&Path]> = files.chunks(FILES_PER_SHARE).collect();
    // The deadline is reported only after the files that were read in time are stored, so that the
    // next crawl gets further.
    let Ok(parsed) = parallel::map(
        &shares,
        |(): &mut (), share| -> Result<Vec<_>, Infallible> {
            let in_time = share
                .iter()
                .take_while(|_| deadline::check(deadline).is_ok());
            Ok(in_time
                .map(|&file| (file.to_owned(), parse(file)))
                .collect())
        },
    );
    for (file, content) in parsed.into_iter().flatten() {
        findings.snapshot.keep(&file, content);
    }
    Ok(deadline::check(deadline)?)
}

fn parse(file: &Path) -> snapshot::Parsed<Content> {
    let text = snapshot::read(file)?;
    Ok(Content {
        outline: outline::parse(&text, Format::of(file)),
        junk: JunkText::of(&text),
        secret: secrets::find(file, &text),
    })
}

fn follow_references(
    findings: &mut Findings,
    doc: usize,
    plan: &Plan,
    filter: Option<&Filter>,
) -> Result<()> {
    let Found { file, scope, .. } = &findings.found[doc];
    let (Some(Ok(content)), Some(folder)) = (findings.snapshot.parsed(file), file.parent()) else {
        return Ok(());
    };
    // The words of a link would become part of another doc's entry.
    if content.secret.is_some() {
        return Ok(());
    }
    // All global docs are found by the walk, and an index lists all project docs. In those cases a
    // link adds no doc, and only its text is recorded.
    let adds = *scope == Scope::Project && plan.index.is_none();
    let (folder, scope) = (folder.to_owned(), *scope);
    for Reference { target, text, .. } in content.outline.references.clone() {
        let Some(file) = find_target(findings, &folder, &target, scope, filter) else {
            continue;
        };
        let linked = match findings.by_file.get(&file) {
            Some(&known) => Some(known),
            None if adds => add_linked(findings, &file, filter)?,
            None => None,
        };
        if let Some(linked) = linked
            && linked != doc
            && findings.found[linked].scope == scope
        {
            let texts = &mut findings.found[linked].link_texts;
            if !text.is_empty() && texts.len() < MAX_LINK_TEXTS && !texts.contains(&text) {
                texts.push(text);
            }
        }
    }
    Ok(())
}

fn find_target(
    findings: &mut Findings,
    folder: &Path,
    target: &str,
    scope: Scope,
    filter: Option<&Filter>,
) -> Option<PathBuf> {
    for guess in locate::guesses(findings.project, folder, target, scope) {
        if findings.by_file.contains_key(&guess) {
            return Some(guess);
        }
        // Each wrong guess that the snapshot saw would be checked again before every prompt.
        let is_unlisted = |filter: &Filter| !filter.tree.has(&findings.relative(&guess));
        if scope == Scope::Project && filter.is_some_and(is_unlisted) {
            continue;
        }
        if let Some((file, EntryType::File)) = findings.snapshot.resolve(findings.project, &guess) {
            return Some(file);
        }
    }
    None
}

/// A reference shows that a `.txt` file is meant to be read. It brings in nothing else that the
/// filter leaves out.
fn add_linked(
    findings: &mut Findings,
    file: &Path,
    filter: Option<&Filter>,
) -> Result<Option<usize>> {
    let path = findings.relative(file);
    if let Some(filter) = filter {
        let is_junk = filter
            .left_out(&path)
            .is_some_and(|it| it.reason != junk::PLAIN_TEXT);
        let is_outside = !file.starts_with(findings.project);
        if is_junk
            || is_outside
            || findings
                .gate
                .record_folder(findings.snapshot, candidate::parent(&path))
        {
            return Ok(None);
        }
    }
    Ok(findings
        .add(
            &path,
            file.to_owned(),
            Scope::Project,
            Provenance::Convention,
        )?
        .ok())
}

fn make_docs(findings: &mut Findings, packages: &Packages, features: &Features) -> Vec<Doc> {
    let mut docs = Vec::with_capacity(findings.found.len());
    for found in std::mem::take(&mut findings.found) {
        let path = match found.scope {
            Scope::Global => found.via.clone(),
            Scope::Project => findings.relative(&found.file),
        };
        // Paths are stored and printed one to a line, which a control character would break.
        if path.contains(char::is_control) {
            findings.skip(&format!("{path:?}"), "its name has a control character");
            continue;
        }
        let content = match findings.snapshot.parsed(&found.file) {
            Some(Ok(content)) => content,
            Some(Err(cause)) => {
                findings.skip(&path, &cause.clone());
                continue;
            }
            None => continue,
        };
        if let Some(secret) = content.secret.filter(|_| !found.is_vouched_for) {
            findings
                .left_out
                .push(LeftOut::file(&path, secret.reason()));
            continue;
        }
        // A README or an AGENTS.md that is built from a template is still the one to read.
        if let Some(junk) = content.junk
            && found.is_unasked
            && candidate::rule_owner(&path).is_none()
            && !candidate::is_front_page(file_name(&path))
        {
            findings.left_out.push(LeftOut::file(&path, junk.reason()));
            continue;
        }
        let mut doc = content
            .outline
            .doc(path, found.file, found.scope, &found.via);
        doc.link_texts = found.link_texts;
        // A rule file already has the folder of the place where it was found, even if it is a link.
        let has_own_folder = doc.folder.is_some() || candidate::rule_owner(&found.via).is_some();
        if found.scope == Scope::Project
            && !has_own_folder
            && let Some(package) = packages.around(&doc.path).map(str::to_owned)
        {
            when::confine(&mut doc, &package);
        }
        if found.is_unasked && features.is_other(&doc.path) {
            doc.when = When::NAMED;
            doc.signs.set_default_role(Role::Record);
        }
        if let Some(entry) = found.listed {
            entry.apply(&mut doc);
        }
        docs.push(doc);
    }
    docs.sort_unstable_by(|a, b| (a.scope, &a.path).cmp(&(b.scope, &b.path)));
    docs
}

/// Sorts the list, and drops each entry that a folder's entry covers or that became a doc in
/// another way.
fn fold(mut left_out: Vec<LeftOut>, docs: &[Doc]) -> Vec<LeftOut> {
    left_out.sort_by(|a, b| a.path.cmp(&b.path));
    left_out.dedup_by(|a, b| a.path == b.path);
    let admitted: FxHashSet<&str> = docs.iter().map(|doc| doc.path.as_str()).collect();
    let folders: FxHashSet<String> = left_out
        .iter()
        .filter_map(|it| it.path.strip_suffix('/').map(str::to_owned))
        .collect();
    left_out.retain(|it| {
        let path = it.path.trim_end_matches('/');
        !admitted.contains(path) && !folders_above(path).any(|above| folders.contains(above))
    });
    left_out
}
