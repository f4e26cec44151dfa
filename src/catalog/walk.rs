//! Finding the documents under a root, or in an index.json.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use super::doc::{LeftOut, Scope};
use super::found::{Findings, OUTSIDE};
use super::index::{self, IndexFile};
use super::roots::{Provenance, Root};
use super::snapshot::EntryType;
use super::{candidate, deadline, gate};
use crate::git::Checkout;

pub fn add_root(
    findings: &mut Findings,
    root: &Root,
    scope: Scope,
    deadline: Option<Instant>,
) -> Result<()> {
    let is_named = root.origin != Provenance::Convention;
    match findings.snapshot.resolve(findings.project, &root.path) {
        Some((path, _)) if scope == Scope::Project && !path.starts_with(findings.project) => {
            match findings.by_file.get(&path) {
                // It is one of the user's global docs.
                Some(&doc) if root.origin == Provenance::Include => {
                    findings.found[doc].is_vouched_for = true
                }
                _ => findings.skip(&root.path, OUTSIDE),
            }
        }
        Some((folder, EntryType::Folder)) => walk(findings, folder, root, scope, deadline)?,
        Some((file, EntryType::File)) => {
            match findings.add(&root.path, file, scope, root.origin)? {
                Ok(doc) => findings.found[doc].is_vouched_for |= root.origin == Provenance::Include,
                Err(cause) if is_named => findings.skip(&root.path, cause),
                Err(_) => {}
            }
        }
        None if is_named => findings.skip(&root.path, "there is no such file or folder"),
        None => {}
    }
    Ok(())
}

fn walk(
    findings: &mut Findings,
    start: PathBuf,
    root: &Root,
    scope: Scope,
    deadline: Option<Instant>,
) -> Result<()> {
    let glob = root.glob.as_ref();
    let pattern = glob.map(|glob| glob.glob().glob());
    let max_depth = pattern
        .filter(|it| !it.contains("**"))
        .map_or(usize::MAX, |it| it.split('/').count());
    let mut entered = FxHashSet::default();
    // Each folder comes with whether all of it counts, as it does once the glob has matched the
    // folder itself.
    let mut folders = vec![(start.clone(), root.path.clone(), glob.is_none())];
    while let Some((folder, via, whole)) = folders.pop() {
        // A `**` in `docs.include` does not lead into every ignored build folder that it passes.
        let is_included = root.origin == Provenance::Include
            && (whole || via.starts_with(&root.path) && !root.path.is_empty() || folder == start);
        if scope == Scope::Project
            && let Some(reason) = why_barred(findings, &folder, is_included)
        {
            if root.origin == Provenance::ProjectInclude
                && folder == start
                && reason == gate::IGNORED
            {
                findings.warnings.push(format!(
                    "skipped {via}: {reason}, so only your own config can include it"
                ));
            }
            continue;
        }
        if !entered.insert(folder.clone()) {
            continue;
        }
        let names = findings.snapshot.list(&folder);
        for name in names
            .inspect_err(|cause| findings.skip(&via, cause))
            .unwrap_or_default()
        {
            deadline::check(deadline)?;
            if candidate::is_passed_over(&name) {
                continue;
            }
            let via = candidate::join(&via, &name);
            let counts = whole || glob.is_some_and(|glob| glob.is_match(&via));
            let is_wanted = counts && candidate::is_document(&name);
            if !is_wanted && name.ends_with(".toml") {
                continue;
            }
            match findings.snapshot.resolve(&folder, &name) {
                Some((_, EntryType::File)) if !is_wanted => {}
                Some((path, _)) if !counts && !path.starts_with(findings.project) => {}
                Some((path, _))
                    if scope == Scope::Project && !path.starts_with(findings.project) =>
                {
                    findings.skip(&via, OUTSIDE);
                }
                Some((path, EntryType::Folder)) if counts || via.split('/').count() < max_depth => {
                    folders.push((path, via, counts));
                }
                Some((file, EntryType::File)) => {
                    let _ = findings.add(&via, file, scope, root.origin)?;
                }
                None if is_wanted => findings.skip(&via, why_unresolved(&name)),
                _ => {}
            }
        }
    }
    Ok(())
}

/// Why a name that its folder lists leads to no file.
pub fn why_unresolved(name: &str) -> &'static str {
    if name.contains('\u{fffd}') {
        "its name is not UTF-8"
    } else {
        "it is a link that leads nowhere"
    }
}

fn why_barred(findings: &mut Findings, folder: &Path, is_included: bool) -> Option<&'static str> {
    let path = findings.relative(folder);
    let reason = if findings.gate.excludes(&path, true) {
        gate::EXCLUDED
    } else if !is_included && findings.gate.git_ignores(findings.snapshot, &path, true) {
        gate::IGNORED
    } else {
        return None;
    };
    findings.left_out.push(LeftOut::folder(&path, reason));
    Some(reason)
}

pub fn add_listed(findings: &mut Findings, file: &Path, deadline: Option<Instant>) -> Result<()> {
    let content = findings
        .snapshot
        .text(findings.project, file, index::MAX_BYTES);
    let content = content
        .with_context(|| format!("cannot read {}: there is no such file", file.display()))??;
    let index =
        IndexFile::parse(&content).with_context(|| format!("invalid index {}", file.display()))?;
    let root = file.with_file_name(index.root.replace('\\', "/"));
    let root = findings.snapshot.resolve(findings.project, root);
    let root = root.map(|(root, _)| in_own_checkout(findings.project, root));
    for entry in index.docs {
        deadline::check(deadline)?;
        let path = entry.path.replace('\\', "/");
        let resolved = root.as_ref().and_then(|root| {
            findings
                .snapshot
                .resolve(findings.project, root.join(&path))
        });
        let added = match resolved {
            Some((file, EntryType::File)) => findings.add(
                &findings.relative(&file),
                file,
                Scope::Project,
                Provenance::Roots,
            )?,
            _ => Err("there is no such file"),
        };
        match added {
            Ok(doc) => drop(findings.found[doc].listed.get_or_insert(entry)),
            Err(cause) => findings.skip(&path, cause),
        }
    }
    Ok(())
}

/// An index that is not committed exists only in the main checkout. In a worktree, it lists that
/// worktree's files.
fn in_own_checkout(project: &Path, folder: PathBuf) -> PathBuf {
    if let Some(checkout) = Checkout::around(project)
        && !folder.starts_with(&checkout.top)
        && let Some(Ok(inside)) = checkout
            .main_checkout()
            .map(|main| folder.strip_prefix(main))
    {
        return checkout.top.join(inside);
    }
    folder
}
