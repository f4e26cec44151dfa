//! A transaction. Every query is a method of it, in the file for the tables that it is about.

use anyhow::{Result, bail};
use rusqlite::{Connection, OptionalExtension, Params, Row};

/// rusqlite's own transaction has its BEGIN and COMMIT parsed anew each time, which shows in a
/// hook's time. Like that one, this is rolled back unless it is committed.
pub struct Tx<'a>(pub(super) &'a Connection);

type ReadRow<T> = fn(&Row) -> rusqlite::Result<T>;

impl Drop for Tx<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            // If this fails, so does the next transaction, which reports why.
            let _ = self.run("ROLLBACK", []);
        }
    }
}

impl<'a> Tx<'a> {
    /// `begin` is the statement that starts it.
    pub(super) fn start(connection: &'a Connection, begin: &str) -> Result<Self> {
        connection.prepare_cached(begin)?.execute([])?;
        Ok(Self(connection))
    }

    /// Reads the whole DB, to find damage that no query has met.
    pub fn check(&self) -> Result<()> {
        let verdict: Option<String> = self.one("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        match verdict {
            Some(damage) if damage != "ok" => bail!("it is damaged: {damage}"),
            _ => Ok(()),
        }
    }

    /// Runs a statement, and returns how many rows it changed.
    pub(super) fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: ReadRow<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.0.prepare_cached(sql)?;
        let rows = statement.query_map(params, read)?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    pub(super) fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: ReadRow<T>,
    ) -> Result<Option<T>> {
        let mut statement = self.0.prepare_cached(sql)?;
        Ok(statement.query_row(params, read).optional()?)
    }
}
