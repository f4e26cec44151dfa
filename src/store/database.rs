//! A handle on the DB that survives its file being deleted, replaced or damaged.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use rusqlite::{Connection, ErrorCode};

use super::handed_over;
use super::open::{self, OpenFile};
use super::transaction::Tx;

pub struct Store(Backing);

enum Backing {
    File(DatabaseFile),
    Memory(Connection),
}

struct DatabaseFile {
    path: PathBuf,
    lock_timeout: Duration,
    /// `None` before the first use, and between giving up one file and opening the next.
    open: Option<OpenFile>,
}

impl Store {
    /// Creates or migrates the DB as needed. `lock_timeout` is how long any step waits for another
    /// process's lock.
    pub fn open(file: &Path, lock_timeout: Duration) -> Result<Self> {
        let mut store = Self::open_on_first_use(file, lock_timeout);
        store.with_connection(|_| Ok(()))?;
        // The notes stay for the next process if the DB is locked or read-only now.
        if let Err(error) = store.confirm_handed_over() {
            log::warn!("{error:#}");
        }
        Ok(store)
    }

    pub fn open_on_first_use(file: &Path, lock_timeout: Duration) -> Self {
        Self(Backing::File(DatabaseFile {
            path: file.to_owned(),
            lock_timeout,
            open: None,
        }))
    }

    /// An empty DB that is gone when this is dropped.
    pub fn in_memory() -> Result<Self> {
        Ok(Self(Backing::Memory(open::in_memory()?)))
    }

    /// Whether there is anything to read. Reading a DB that does not exist would create it.
    pub fn exists(&self) -> bool {
        match &self.0 {
            Backing::File(file) => file.path.exists(),
            Backing::Memory(_) => true,
        }
    }

    pub fn read<T>(&mut self, query: impl Fn(&Tx) -> Result<T>) -> Result<T> {
        self.with_connection(|connection| query(&Tx::start(connection, "BEGIN")?))
    }

    /// Takes the write lock first, because a transaction that reads before it writes fails at once
    /// when another process is writing.
    pub fn write<T>(&mut self, mut change: impl FnMut(&Tx) -> Result<T>) -> Result<T> {
        self.with_connection(|connection| {
            let tx = Tx::start(connection, "BEGIN IMMEDIATE")?;
            let result = change(&tx)?;
            tx.run("COMMIT", [])?;
            Ok(result)
        })
    }

    /// Makes a delivery history.
    pub fn confirm(&mut self, delivery: &str) -> Result<()> {
        self.write(|tx| tx.confirm(delivery))?;
        if let Backing::File(file) = &self.0 {
            handed_over::remove(&file.path, delivery);
        }
        Ok(())
    }

    /// Confirms the deliveries that reached an agent while the DB could not be told.
    pub fn confirm_handed_over(&mut self) -> Result<()> {
        let Backing::File(file) = &self.0 else {
            return Ok(());
        };
        for delivery in handed_over::list(&file.path) {
            self.confirm(&delivery)?;
        }
        Ok(())
    }

    /// Closes without the flush to disk, which would cost a short process more than all its work.
    /// What it wrote is safe in the write-ahead log.
    pub fn close_quickly(self) {
        if let Backing::File(file) = self.0
            && let Some(open) = file.open
        {
            open.close_quickly(&file.path);
        }
    }

    /// Closes the connection, which moves the write-ahead log into the DB's own file if no other
    /// process has it open. The next use opens it again.
    pub fn flush(&mut self) {
        if let Backing::File(file) = &mut self.0 {
            file.open = None;
        }
    }

    fn with_connection<T>(
        &mut self,
        mut work: impl FnMut(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        match &mut self.0 {
            Backing::File(file) => file.with_connection(work),
            Backing::Memory(connection) => work(connection),
        }
    }
}

impl DatabaseFile {
    /// Runs `work` on the file that is at our path now. If that turns out to be damaged, it is set
    /// aside and `work` runs again on a new one.
    fn with_connection<T>(
        &mut self,
        mut work: impl FnMut(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        let inode = open::inode(&self.path);
        let mut result = self.connection().and_then(&mut work);
        if result.as_ref().is_err_and(is_damage) {
            self.abandon();
            open::set_aside(&self.path, inode, self.lock_timeout)?;
            result = self.connection().and_then(work);
        }
        // SQLite's own errors do not name the file.
        if result.as_ref().is_err_and(is_from_sqlite) {
            return result.with_context(|| format!("cannot use {}", self.path.display()));
        }
        result
    }

    fn connection(&mut self) -> Result<&mut Connection> {
        if let Some(open) = &self.open
            && Some(open.inode) != open::inode(&self.path)
        {
            self.abandon();
        }
        let open = match self.open.take() {
            Some(open) => open,
            None => OpenFile::new(&self.path, self.lock_timeout)?,
        };
        Ok(&mut self.open.insert(open).connection)
    }

    fn abandon(&mut self) {
        if let Some(open) = self.open.take() {
            open.abandon();
        }
    }
}

fn is_from_sqlite(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| cause.is::<rusqlite::Error>())
}

fn is_damage(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<rusqlite::Error>()?.sqlite_error_code())
        .any(|code| matches!(code, ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}
