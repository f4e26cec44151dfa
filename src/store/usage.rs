//! Which docs matter to a repository: how many of its conversations were sent each, or opened it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::history::Occasion;
use super::transaction::Tx;
use crate::git::Checkout;

/// Both numbers count conversations. A subagent counts as the conversation that started it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DocUsage {
    pub sent: u32,
    pub opened: u32,
}

struct Use {
    path: String,
    is_opened: bool,
    conversation: String,
    /// The session's folder, for a row of a release that did not record the repository.
    folder: Option<String>,
}

impl Tx<'_> {
    /// The use of each doc by its path, in the repository with this [`Checkout::repository_key`].
    pub fn doc_usage(&self, repository: &str) -> Result<HashMap<String, DocUsage>> {
        let sql = "SELECT DISTINCT i.path, d.occasion = ?2,
                       c.agent || ' ' || replace(c.agent_id, coalesce('/' || c.subagent, ''), ''),
                       CASE WHEN d.repository IS NULL THEN coalesce(s.cwd, '') END
                   FROM deliveries d JOIN injections i ON i.delivery = d.id
                   JOIN conversations c ON c.id = d.conversation
                   LEFT JOIN sessions s ON s.id = d.session
                   WHERE (d.repository = ?1 OR d.repository IS NULL)
                     AND d.expires_at IS NULL AND i.kind = 'doc'";
        let uses = self.all(sql, [repository, Occasion::Opened.name()], |row| {
            Ok(Use {
                path: row.get(0)?,
                is_opened: row.get(1)?,
                conversation: row.get(2)?,
                folder: row.get(3)?,
            })
        })?;

        let mut repositories: HashMap<&str, Option<String>> = HashMap::new();
        let mut counted = HashSet::new();
        let mut usage: HashMap<String, DocUsage> = HashMap::new();
        for found in &uses {
            if let Some(folder) = &found.folder {
                let key = repositories
                    .entry(folder)
                    .or_insert_with(|| repository_around(Path::new(folder)));
                if key.as_deref() != Some(repository) {
                    continue;
                }
            }
            if counted.insert((&found.path, found.is_opened, &found.conversation)) {
                let counts = usage.entry(found.path.clone()).or_default();
                if found.is_opened {
                    counts.opened += 1;
                } else {
                    counts.sent += 1;
                }
            }
        }
        Ok(usage)
    }
}

/// The key of the project around `folder`, unless that folder is gone. The nearest marker counts,
/// whoever owns it, because that is how the release that wrote these rows found the project.
fn repository_around(folder: &Path) -> Option<String> {
    let folder = folder.canonicalize().ok()?;
    let is_root = |above: &&Path| above.join(".git").exists() || above.join(".ctxsup").is_dir();
    let project = folder.ancestors().find(is_root).unwrap_or(&folder);
    Some(Checkout::repository_key(project))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paths::Paths;
    use crate::store::{Claim, Item, ItemKind, Session, Store};

    #[test]
    fn a_conversation_counts_once_with_its_subagents_and_in_its_own_repository_alone() {
        let (_dir, paths) = Paths::scratch();
        let key = Checkout::repository_key(&paths.project);
        let rows = [
            ("a", None, Some(key.as_str()), Occasion::Prompt),
            ("a", Some("helper"), Some(&key), Occasion::Tool),
            ("a", None, Some(&key), Occasion::Opened),
            ("b", None, None, Occasion::Prompt),
            ("c", None, Some("/elsewhere/.git"), Occasion::Prompt),
        ];
        let session = Session::new("claude", "s".into(), &paths.project);
        let usage = Store::in_memory().unwrap().write(|tx| {
            tx.save(&session)?;
            for (number, (conversation, subagent, repository, occasion)) in rows.iter().enumerate()
            {
                let context = match subagent {
                    Some(name) => tx.enter_subagent(&session.id, "claude", conversation, name)?,
                    None => tx.enter(&session.id, "claude", conversation)?,
                };
                tx.claim(&Claim {
                    id: &number.to_string(),
                    session: &session.id,
                    conversation: context.id,
                    repository: *repository,
                    occasion: *occasion,
                    turn_id: "",
                    prompt: 0,
                    via: "hook",
                    at: 0,
                    expires_at: 1,
                    items: &[Item::new(ItemKind::Doc, "docs/a.md", "")],
                })?;
                tx.confirm(&number.to_string())?;
            }
            tx.doc_usage(&key)
        });
        assert_eq!(usage.unwrap()["docs/a.md"], DocUsage { sent: 2, opened: 1 });
    }
}
