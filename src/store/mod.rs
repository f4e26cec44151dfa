//! The sessions DB: sessions, what each conversation holds, and the history.

mod choices;
mod history;
mod ledger;
mod open;
mod sessions;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, Row, TransactionBehavior};

pub use choices::Steering;
pub use history::{Injection, Item, ItemKind};
pub use ledger::{Claim, Conversation, Proof};
pub use sessions::{Pane, Session, Status};

pub struct Store {
    file: PathBuf,
    patience: Duration,
    /// `None` only between giving up one file and opening the next.
    open: Option<open::Open>,
}

/// A transaction. Every query is a method of this.
pub struct Tx<'a>(rusqlite::Transaction<'a>);

/// Milliseconds since 1970, the DB's unit of time.
pub fn now() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

impl Store {
    /// Creates or migrates the DB as needed. `patience` is how long any step waits for another process's lock.
    pub fn open(file: &Path, patience: Duration) -> Result<Self> {
        let mut store = Self {
            file: file.to_owned(),
            patience,
            open: None,
        };
        store.guarded(|_| Ok(()))?;
        Ok(store)
    }

    pub fn read<T>(&mut self, query: impl Fn(&Tx) -> Result<T>) -> Result<T> {
        self.guarded(|connection| query(&Tx(connection.transaction()?)))
    }

    /// Takes the write lock first: a transaction that reads before it writes fails at once under contention.
    pub fn write<T>(&mut self, mut change: impl FnMut(&Tx) -> Result<T>) -> Result<T> {
        self.guarded(|connection| {
            let tx = Tx(connection.transaction_with_behavior(TransactionBehavior::Immediate)?);
            let result = change(&tx)?;
            tx.0.commit()?;
            Ok(result)
        })
    }

    /// Closes without the flush to disk that would cost a short process more than all its work. What it wrote is
    /// safe in the write-ahead log.
    pub fn close_quickly(self) {
        if let Some(open) = self.open {
            open.close_quickly(&self.file);
        }
    }

    /// Moves the write-ahead log into the DB's own file, as the last close does.
    pub fn flush(&mut self) {
        self.open = None;
    }

    /// Runs `work` on the file that is at our path now. A damaged file is set aside, and `work` runs on a new one.
    fn guarded<T>(&mut self, mut work: impl FnMut(&mut Connection) -> Result<T>) -> Result<T> {
        let inode = open::inode(&self.file);
        let mut result = self.connection().and_then(&mut work);
        if result.as_ref().is_err_and(is_damage) {
            self.abandon();
            result = open::set_aside(&self.file, inode, self.patience)
                .and_then(|()| self.connection())
                .and_then(work);
        }
        let from_sqlite = result
            .as_ref()
            .is_err_and(|error| error.chain().any(|cause| cause.is::<rusqlite::Error>()));
        if from_sqlite {
            result.with_context(|| format!("cannot use {}", self.file.display()))
        } else {
            result
        }
    }

    fn connection(&mut self) -> Result<&mut Connection> {
        if self
            .open
            .as_ref()
            .is_some_and(|open| Some(open.inode) != open::inode(&self.file))
        {
            self.abandon();
        }
        let open = match self.open.take() {
            Some(open) => open,
            None => open::Open::new(&self.file, self.patience)?,
        };
        Ok(&mut self.open.insert(open).connection)
    }

    fn abandon(&mut self) {
        if let Some(open) = self.open.take() {
            open.abandon();
        }
    }
}

impl Tx<'_> {
    /// Reads the whole DB, to find damage that no query has met.
    pub fn check(&self) -> Result<()> {
        let verdict: Option<String> = self.one("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        verdict
            .filter(|verdict| verdict != "ok")
            .map_or(Ok(()), |damage| {
                Err(anyhow::anyhow!("it is damaged: {damage}"))
            })
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .0
            .prepare_cached(sql)?
            .query_map(params, read)?
            .collect::<Result<_, _>>()?)
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self
            .0
            .prepare_cached(sql)?
            .query_row(params, read)
            .optional()?)
    }
}

fn is_damage(error: &anyhow::Error) -> bool {
    let mut codes = error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<rusqlite::Error>()?.sqlite_error_code());
    codes.any(|code| matches!(code, ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}
