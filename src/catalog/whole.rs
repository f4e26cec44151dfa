//! Taking the docs from git's list of the whole repository.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use super::candidate::{self, file_name, folders_above, parent};
use super::doc::{LeftOut, Scope};
use super::found::{Findings, MAX_DOCS, OUTSIDE, TooManyDocs};
use super::junk::{self, Junk};
use super::roots::{MEMORY, Plan, Provenance};
use super::snapshot::EntryType;
use super::spec_kit::Features;
use super::tree::Tree;
use super::{deadline, gate, walk};

/// Up to this many folders, all are checked before each prompt. Beyond it, only those that lead to
/// a doc are, and git is asked about the rest in the background.
const MAX_CHECKED_FOLDERS: usize = 1000;

/// What keeps a document of the repository out, unless a setting names it.
pub struct Filter<'a> {
    pub plan: &'a Plan,
    pub tree: &'a Tree,
    pub junk: Junk<'a>,
    pub features: &'a Features,
}

impl Filter<'_> {
    pub fn left_out(&self, path: &str) -> Option<LeftOut> {
        if !self.plan.memory && Path::new(path).starts_with(MEMORY) {
            return Some(LeftOut::folder(MEMORY, "`integrations.memory` is off"));
        }
        if !self.plan.spec
            && let Some(feature) = self.features.around(path)
        {
            return Some(LeftOut::folder(feature, "`integrations.spec` is off"));
        }
        self.junk.of_document(path)
    }

    /// Whether a folder, or one above it, is left out.
    pub fn covers_folder(&self, folder: &str) -> bool {
        let mut folders = folders_above(folder).chain([folder]);
        folders.any(|folder| self.junk.of_folder(folder).is_some())
    }
}

pub fn add_documents(
    findings: &mut Findings,
    tree: &Tree,
    filter: &Filter,
    deadline: Option<Instant>,
) -> Result<()> {
    let mut wanted = Vec::new();
    for path in tree.documents() {
        deadline::check(deadline)?;
        if let Some(left_out) = excluded(findings, path).or_else(|| filter.left_out(path)) {
            findings.left_out.push(left_out);
        } else if let Some(repository) = repository_around(findings, path) {
            findings
                .left_out
                .push(LeftOut::folder(repository, junk::REPOSITORY));
        } else {
            wanted.push(path);
        }
    }
    if wanted.len() > MAX_DOCS {
        return Err(TooManyDocs.into());
    }
    for path in wanted {
        deadline::check(deadline)?;
        add_document(findings, path)?;
    }
    report_unlisted(findings, tree, filter);
    Ok(())
}

fn excluded(findings: &Findings, path: &str) -> Option<LeftOut> {
    if !findings.gate.excludes(path, false) {
        return None;
    }
    Some(
        match folders_above(path).find(|it| findings.gate.excludes(it, true)) {
            Some(folder) => LeftOut::folder(folder, gate::EXCLUDED),
            None => LeftOut::file(path, gate::EXCLUDED),
        },
    )
}

fn repository_around<'a>(findings: &mut Findings, path: &'a str) -> Option<&'a str> {
    folders_above(path).find(|folder| findings.gate.record_folder(findings.snapshot, folder))
}

fn add_document(findings: &mut Findings, path: &str) -> Result<()> {
    match findings.snapshot.resolve(findings.project, path) {
        Some((file, EntryType::File)) => {
            let known = findings.found.len();
            match findings.add(path, file, Scope::Project, Provenance::Convention)? {
                Ok(doc) if doc == known => findings.found[doc].is_unasked = true,
                Err(OUTSIDE) => findings.skip(path, OUTSIDE),
                _ => {}
            }
        }
        Some((_, EntryType::Folder)) => {}
        // Git also lists a tracked file that was deleted, or is outside a sparse checkout.
        None => {
            if path.contains('\u{fffd}') || findings.project.join(path).is_symlink() {
                findings.skip(path, walk::why_unresolved(path));
            }
        }
    }
    Ok(())
}

/// Notes what git did not look into, so that the user can see why a doc there is missing.
fn report_unlisted(findings: &mut Findings, tree: &Tree, filter: &Filter) {
    for path in &tree.ignored {
        let may_hold_docs = path.ends_with('/') || candidate::is_document(file_name(path));
        if may_hold_docs
            && candidate::rule_owner(path).is_none()
            && !filter.covers_folder(parent(path.trim_end_matches('/')))
        {
            findings.left_out.push(LeftOut::file(path, gate::IGNORED));
        }
    }
    for repository in tree.files.iter().filter(|path| path.ends_with('/')) {
        findings
            .left_out
            .push(LeftOut::file(repository, junk::REPOSITORY));
    }
}

/// Records every folder in which a new doc would count, so that the snapshot notices one. Returns
/// false, and records none, if there are too many.
pub fn record_all_folders(findings: &mut Findings, tree: &Tree, filter: &Filter) -> bool {
    let mut listed: Vec<&str> = tree.files.iter().map(|path| parent(path)).collect();
    listed.dedup();
    listed.sort_unstable();
    listed.dedup();
    if listed
        .iter()
        .filter(|it| !filter.covers_folder(it))
        .nth(MAX_CHECKED_FOLDERS)
        .is_some()
    {
        return false;
    }
    // Git lists no empty folder, so the disk has the last word on which folders there are.
    let mut folders = vec![String::new()];
    for _ in 0..MAX_CHECKED_FOLDERS + MAX_CHECKED_FOLDERS / 2 {
        let Some(folder) = folders.pop() else {
            return true;
        };
        if findings.gate.record_folder(findings.snapshot, &folder) {
            findings
                .left_out
                .push(LeftOut::folder(&folder, junk::REPOSITORY));
            continue;
        }
        let place: PathBuf = findings.project.join(&folder).components().collect();
        let names = findings.snapshot.list(&place);
        for name in names
            .inspect_err(|cause| findings.skip(&folder, cause))
            .unwrap_or_default()
        {
            let path = candidate::join(&folder, &name);
            if is_folder_to_record(findings, filter, &path) {
                folders.push(path);
            }
        }
    }
    false
}

/// Looks at one entry of a recorded folder, and warns of what git's list does not show.
fn is_folder_to_record(findings: &mut Findings, filter: &Filter, path: &str) -> bool {
    let entry = findings.project.join(path);
    let Ok(meta) = entry.symlink_metadata() else {
        return false;
    };
    if findings.gate.excludes(path, meta.is_dir()) {
        return false;
    }
    if meta.is_dir() {
        return filter.junk.of_folder(path).is_none()
            && !findings.gate.git_ignores(findings.snapshot, path, true);
    }
    if meta.is_symlink() && entry.is_dir() {
        if filter.tree.has(path) && !is_inside(&entry, findings.project) {
            findings.skip(path, OUTSIDE);
        }
    } else if candidate::is_document(file_name(path)) {
        if meta.is_file() || meta.is_symlink() {
            // Asking makes the gate notice a file that appeared after git had listed the folder.
            findings.gate.git_ignores(findings.snapshot, path, false);
        } else {
            findings.skip(path, "it is not a regular file");
        }
    }
    false
}

fn is_inside(link: &Path, project: &Path) -> bool {
    link.canonicalize()
        .is_ok_and(|target| target.starts_with(project))
}
