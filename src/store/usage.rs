//! Which docs matter to a repository: how many of its conversations were sent each, or opened it.

use std::collections::HashMap;

use anyhow::Result;

use super::transaction::Tx;

/// `sent` and `opened` count conversations. A subagent counts as the conversation that started it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DocUsage {
    pub sent: u32,
    pub opened: u32,
    /// For a step: how many calls were held for it, and how often it then ran.
    pub held: u32,
    pub kept: u32,
}

impl Tx<'_> {
    /// The use of each doc by its path, and of each step by its command, in the repository with this
    /// [`crate::git::Checkout::repository_key`].
    pub fn doc_usage(&self, repository: &str) -> Result<HashMap<String, DocUsage>> {
        let sql = "SELECT path, sum(kind = 'sent'), sum(kind = 'opened'), sum(kind IN ('held', 'kept')), sum(kind = 'kept')
                   FROM (SELECT path, kind, unit FROM uses WHERE repository = ?1
                         UNION SELECT path, kind, unit FROM past_uses WHERE repository = ?1)
                   GROUP BY path";
        let rows = self.all(sql, [repository], |row| {
            let (path, sent, opened, held, kept) = row.try_into()?;
            Ok((
                path,
                DocUsage {
                    sent,
                    opened,
                    held,
                    kept,
                },
            ))
        })?;
        Ok(rows.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::Checkout;
    use crate::place::Place;
    use crate::store::Occasion;
    use crate::store::{Claim, Item, ItemKind, Session, Store};

    #[test]
    fn a_conversation_counts_once_with_its_subagents_and_in_its_own_repository_alone() {
        let (_dir, place) = Place::scratch();
        let key = Checkout::repository_key(&place.root);
        let rows = [
            ("a", None, Some(key.as_str()), Occasion::Prompt),
            ("a", Some("helper"), Some(&key), Occasion::Tool),
            ("a", None, Some(&key), Occasion::Opened),
            ("b", None, Some(&key), Occasion::Prompt),
            ("c", None, Some("/elsewhere/.git"), Occasion::Prompt),
        ];
        let session = Session::new("claude", "s".into(), &place.root);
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
        assert_eq!(
            usage.unwrap()["docs/a.md"],
            DocUsage {
                sent: 2,
                opened: 1,
                ..DocUsage::default()
            }
        );
    }
}
