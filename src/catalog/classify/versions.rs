//! Leaving out the old versions of a tree of docs.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::names;
use super::overrides::Overrides;
use crate::catalog::candidate;
use crate::catalog::doc::{Doc, LeftOut, Scope};

/// Fewer shared pages than this may be two folders that each have a README and a plan.
const MIN_SHARED_PAGES: usize = 3;
/// Docusaurus keeps its released versions here, and the current one in `docs` beside it.
const SNAPSHOTS: &str = "versioned_docs/";

/// A folder that is named as a version.
struct Tree<'a> {
    /// Sorts as versions do.
    version: Vec<u32>,
    /// Relative to the folder.
    pages: Vec<&'a str>,
}

pub fn remove_old(docs: &mut Vec<Doc>, overrides: &Overrides) -> Vec<LeftOut> {
    let mut old = old_folders(docs);
    old.retain(|folder, _| !overrides.has_root_in(folder));
    let mut removed = BTreeMap::new();
    docs.retain(|doc| {
        let mut folders = doc.path.match_indices('/').map(|(end, _)| &doc.path[..end]);
        match folders.find_map(|folder| old.get_key_value(folder)) {
            Some((folder, current)) if !overrides.includes(&doc.path) => {
                removed.insert(folder, current);
                false
            }
            _ => true,
        }
    });
    let left_out = removed.into_iter().map(|(folder, current)| LeftOut {
        path: folder.clone(),
        reason: format!("it is an old version of {current}"),
    });
    left_out.collect()
}

/// Each folder that holds an old version, with the folder of the current one.
fn old_folders(docs: &[Doc]) -> FxHashMap<String, String> {
    let mut old = FxHashMap::default();
    for (parent, trees) in version_trees(docs) {
        let Some((newest, _)) = trees.iter().max_by_key(|(_, tree)| &tree.version) else {
            continue;
        };
        // The current version is an unversioned tree where there is one, and else the newest.
        let unversioned = match parent.strip_suffix(SNAPSHOTS) {
            Some(site) => format!("{site}docs"),
            None => parent.trim_end_matches('/').to_owned(),
        };
        let currents = [unversioned, format!("{parent}{newest}")];
        for (name, tree) in &trees {
            let folder = format!("{parent}{name}");
            let mut others = currents.iter().filter(|current| **current != folder);
            // A site's frozen versions are old however few pages they have.
            let is_frozen = parent.ends_with(SNAPSHOTS);
            if let Some(current) =
                others.find(|current| is_frozen || shares_pages(tree, current, docs))
            {
                old.insert(folder, current.clone());
            }
        }
    }
    old
}

/// The folders of documentation that are named as versions, by the path above them and their name.
fn version_trees(docs: &[Doc]) -> FxHashMap<&str, BTreeMap<&str, Tree<'_>>> {
    let mut parents: FxHashMap<&str, BTreeMap<&str, Tree>> = FxHashMap::default();
    let mut outside_docs = FxHashSet::default();
    for doc in docs.iter().filter(|doc| doc.scope == Scope::Project) {
        for (above, name, page) in names::folders(&doc.path) {
            let Some(version) = version(name).filter(|_| !outside_docs.contains(above)) else {
                continue;
            };
            // Beside code, `v1` and `v2` are usually both in use.
            if !parents.contains_key(above) && !above.split('/').any(names::is_docs_folder) {
                outside_docs.insert(above);
                continue;
            }
            let trees = parents.entry(above).or_default();
            let tree = trees.entry(name).or_insert(Tree {
                version,
                pages: Vec::new(),
            });
            tree.pages.push(page);
        }
    }
    parents
}

/// Whether at least half of a tree's pages are also in the folder `current`.
fn shares_pages(tree: &Tree, current: &str, docs: &[Doc]) -> bool {
    let is_shared = |page: &&&str| names::find(docs, &candidate::join(current, page)).is_some();
    let shared = tree.pages.iter().filter(is_shared).count();
    shared >= MIN_SHARED_PAGES && shared * 2 >= tree.pages.len()
}

/// The numbers in a name such as `v2`, `1.4`, `3.x` or `version-2.0.1`. A bare number is more often
/// a chapter, a year or a task.
fn version(name: &str) -> Option<Vec<u32>> {
    if ["latest", "current", "stable"].contains(&name) {
        return Some(vec![u32::MAX]);
    }
    let prefixed = name.strip_prefix("version-").or(name.strip_prefix('v'));
    let numbers = prefixed.or(name.contains('.').then_some(name))?;
    let numbers = numbers.trim_start_matches('v').trim_end_matches(".x");
    numbers.split('.').map(|part| part.parse().ok()).collect()
}
