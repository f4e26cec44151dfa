//! Finding a repository's remembered rules. They count whatever `docs.roots` or an index says.

use std::time::Instant;

use anyhow::Result;

use super::doc::Scope;
use super::found::Findings;
use super::roots::{Provenance, Root};
use super::snapshot::EntryType;
use super::{candidate, walk};
use crate::place::{Place, SHARED_RULES, identity};

pub fn add(findings: &mut Findings, place: &Place, deadline: Option<Instant>) -> Result<()> {
    walk::add_root(
        findings,
        &Root::conventional(SHARED_RULES),
        Scope::Project,
        deadline,
    )?;
    // With this in the snapshot, a running session notices the repository's first rule.
    if let Some(file) = identity::file(place) {
        findings.snapshot.resolve(findings.project, file);
    }
    let Some(folder) = identity::name(place).map(|name| identity::own_rules(&place.env, &name))
    else {
        return Ok(());
    };
    let Some((real_folder, _)) = findings.snapshot.resolve(findings.project, &folder) else {
        return Ok(());
    };
    let mut names = findings.snapshot.list(&real_folder).unwrap_or_default();
    names.retain(|name| !candidate::is_passed_over(name));
    for name in names {
        // A link to a shared rule stands in for it in the worktrees that do not have it yet.
        let is_shared_here = findings
            .by_file
            .contains_key(&place.root.join(SHARED_RULES).join(&name));
        if let Some((file, EntryType::File)) = findings.snapshot.resolve(&real_folder, &name)
            && !is_shared_here
        {
            let via = folder.join(&name);
            let _ = findings.add(
                &via.to_string_lossy(),
                file,
                Scope::Global,
                Provenance::Convention,
            )?;
        }
    }
    Ok(())
}
