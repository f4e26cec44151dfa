//! The rules that ctxsup itself may send in a session, which an append or a new rule can contradict.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Rules;
use crate::agent::Agent;
use crate::append::Source;
use crate::catalog::{Catalog, Doc, Role, Scope, When};
use crate::config::Config;
use crate::place::Place;
use crate::text;

/// A launch waits no longer than this for the docs to be found.
const CATALOG_TIMEOUT: Duration = Duration::from_secs(2);
/// No more than this is read, in all.
const MAX_BYTES: usize = 128 << 10;

/// The rules that always apply, and then the others.
pub fn read(agent: Agent, place: &Place, config: &Config) -> Result<Vec<Source>> {
    if !config.enabled {
        return Ok(Vec::new());
    }
    let catalog = Catalog::open(place, config, None, Some(Instant::now() + CATALOG_TIMEOUT))?;
    let rules = Rules::new(agent, place, &catalog);
    let mut sent: Vec<&Doc> = rules.always().iter().collect();
    for doc in catalog.docs() {
        let is_in_force =
            doc.when != When::NAMED && doc.retired.is_none() && doc.translation.is_none();
        if doc.role == Role::Rule
            && is_in_force
            && !rules.has_already(doc)
            && !rules.always_applies(doc)
        {
            sent.push(doc);
        }
    }

    let is_trusted = !agent.distrusts(place);
    let (mut sources, mut room) = (Vec::new(), MAX_BYTES);
    for doc in sent {
        // The file is read with its frontmatter, so that a warning has the right line number.
        if (is_trusted || doc.scope == Scope::Global)
            && rules.reason_against(doc).is_none()
            && let Ok(text) = text::read(&doc.file, room as u64)
        {
            room = room.saturating_sub(text.len());
            sources.push(Source::new(&doc.path, text));
        }
    }
    Ok(sources)
}
