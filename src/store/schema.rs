//! Bringing a DB of any earlier release up to this one's schema.

use std::path::Path;

use anyhow::{Result, ensure};
use rusqlite::Connection;

use crate::git::Checkout;
use crate::notice::Hinted;

refinery::embed_migrations!("migrations");

/// The number of the last migration.
const VERSION: i32 = 12;

/// Whether no migration is due. A DB of a later release is an error.
pub fn is_current(connection: &Connection, file: &Path) -> Result<bool> {
    let version: i32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(
        version <= VERSION,
        Hinted::new(
            format!("{} was written by a newer ctxsup", file.display()),
            "upgrade this ctxsup"
        )
    );
    Ok(version == VERSION)
}

pub fn migrate(connection: &mut Connection) -> Result<()> {
    migrations::runner().set_grouped(true).run(connection)?;
    let transaction = connection.transaction()?;
    fill_in_repositories(&transaction)?;
    transaction.pragma_update(None, "user_version", VERSION)?;
    Ok(transaction.commit()?)
}

/// Deliveries from before V4 have no repository. SQL cannot work it out, because that takes a look
/// at the session's folder. The nearest marker counts, as it did for the release that wrote them.
fn fill_in_repositories(connection: &Connection) -> Result<()> {
    let sql = "SELECT id, cwd FROM sessions
               WHERE id IN (SELECT session FROM deliveries WHERE repository IS NULL)";
    let mut query = connection.prepare(sql)?;
    let sessions = query.query_map([], |row| <(String, String)>::try_from(row))?;
    for (session, folder) in sessions.collect::<Result<Vec<_>, _>>()? {
        let Ok(folder) = Path::new(&folder).canonicalize() else {
            continue;
        };
        let is_root = |above: &&Path| above.join(".git").exists() || above.join(".ctxsup").is_dir();
        let root = folder.ancestors().find(is_root).unwrap_or(&folder);
        let sql = "UPDATE deliveries SET repository = ?2 WHERE session = ?1 AND repository IS NULL";
        connection.execute(sql, [session, Checkout::repository_key(root)])?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::store::Store;

    #[test]
    fn the_version_is_that_of_the_last_migration() {
        assert_eq!(
            migrations::runner()
                .get_migrations()
                .iter()
                .map(|migration| migration.version())
                .max(),
            Some(VERSION)
        );
    }

    #[test]
    fn a_table_from_before_context_paths_keeps_its_rows() {
        for with_history in [true, false] {
            let dir = tempfile::tempdir().unwrap();
            let file = dir.path().join("sessions.db");
            let mut old = Connection::open(&file).unwrap();
            match with_history {
                true => drop(
                    migrations::runner()
                        .set_target(refinery::Target::Version(1))
                        .run(&mut old)
                        .unwrap(),
                ),
                false => old
                    .execute_batch(include_str!("../../migrations/V1__create_sessions.sql"))
                    .unwrap(),
            }
            old.execute_batch(
                "INSERT INTO sessions VALUES ('a1', 'old', 'codex', '/p', 'exited', 3, '2026-01-01T00:00:00Z')",
            )
            .unwrap();
            drop(old);

            let session = Store::open(&file, Duration::from_secs(5))
                .unwrap()
                .read(|tx| tx.find("old"))
                .unwrap();
            assert_eq!(
                (
                    session.id.as_str(),
                    session.exit_code,
                    session.context_paths.len()
                ),
                ("a1", Some(3), 0)
            );
        }
    }
}
