//! Opening the DB: first use, and setting a damaged file aside.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fs::{self, File, TryLockError};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rusqlite::Connection;
use rusqlite::config::DbConfig::{SQLITE_DBCONFIG_ENABLE_QPSG, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE};

use super::schema;
use crate::files::open_private;
use crate::parallel;

/// Each process that finds the DB unused reads the whole write-ahead log, so it is kept short.
const MAX_LOG_BYTES: u64 = 256 << 10;

pub struct OpenFile {
    pub connection: Connection,
    pub inode: u64,
}

impl OpenFile {
    pub fn new(file: &Path, lock_timeout: Duration) -> Result<Self> {
        let inode = claim_file(file)?;
        let mut open = Self {
            connection: Connection::open(file)?,
            inode,
        };
        match open.prepare(file, lock_timeout) {
            Ok(()) => Ok(open),
            Err(error) => {
                open.abandon();
                Err(error)
            }
        }
    }

    fn prepare(&mut self, file: &Path, lock_timeout: Duration) -> Result<()> {
        let connection = &mut self.connection;
        connection.busy_timeout(lock_timeout)?;
        connection.set_prepared_statement_cache_capacity(64);
        // SQLite would otherwise plan some statements anew for each value that is bound to them.
        connection.set_db_config(SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        if !schema::is_current(connection, file)? {
            // Neither the switch to WAL nor refinery is safe against a second process doing the
            // same.
            let _lock = lock(file, lock_timeout)?;
            if !schema::is_current(connection, file)? {
                connection.pragma_update(None, "journal_mode", "WAL")?;
                schema::migrate(connection)?;
                connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?;
            }
        }
        Ok(connection.pragma_update(None, "synchronous", "NORMAL")?)
    }

    pub fn close_quickly(self, file: &Path) {
        if fs::metadata(beside(file, "-wal")).is_ok_and(|log| log.len() < MAX_LOG_BYTES) {
            self.abandon();
        }
    }

    /// Closes without writing to the file.
    pub fn abandon(self) {
        // If this fails, the close is an ordinary one.
        let _ = self
            .connection
            .set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
    }
}

pub fn in_memory() -> Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    schema::migrate(&mut connection)?;
    Ok(connection)
}

pub fn inode(file: &Path) -> Option<u64> {
    fs::metadata(file).ok().map(|meta| meta.ino())
}

/// Refuses a file that is no SQLite DB. SQLite would not notice while an old write-ahead log lies
/// beside it, because it reads the first page from that log, and it would then overwrite the file.
fn check_header(file: &File) -> Result<()> {
    let mut header = [0; 16];
    let length = file.read_at(&mut header, 0)?;
    if length > 0 && header != *b"SQLite format 3\0" {
        bail!(rusqlite::Error::SqliteFailure(
            rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_NOTADB),
            None
        ));
    }
    Ok(())
}

/// Creates the DB's file if there is none, checks its header, and returns its inode.
///
/// The handle that this takes is never closed. Closing any handle on a file drops every POSIX lock
/// that the process has on it, so an open connection would lose its own, and another process could
/// then delete the write-ahead log under it.
fn claim_file(file: &Path) -> Result<u64> {
    static HANDLES: Mutex<BTreeMap<(PathBuf, u64), File>> = Mutex::new(BTreeMap::new());
    let mut handles = parallel::lock(&HANDLES);
    let inode = match inode(file) {
        Some(inode) => inode,
        None => {
            // SQLite gives its log files the mode of this one.
            open_private(file)?.metadata()?.ino()
        }
    };
    let handle = match handles.entry((file.to_owned(), inode)) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(place) => {
            let opened = File::open(file);
            place.insert(opened.with_context(|| format!("cannot read {}", file.display()))?)
        }
    };
    check_header(handle)?;
    Ok(inode)
}

/// Renames the file with this inode, and its logs, unless another process already has.
pub fn set_aside(file: &Path, damaged: Option<u64>, lock_timeout: Duration) -> Result<()> {
    let _lock = lock(file, lock_timeout)?;
    if damaged.is_none() || inode(file) != damaged {
        return Ok(());
    }
    let name = format!(
        ".damaged-{}-{}",
        chrono::Utc::now().format("%Y%m%dT%H%M%S"),
        crate::text::random_id(4)
    );
    let aside = beside(file, &name);
    for suffix in ["-wal", "-shm"] {
        // A DB that was closed cleanly has no log files.
        let _ = fs::rename(beside(file, suffix), beside(&aside, suffix));
    }
    fs::rename(file, &aside)
        .with_context(|| format!("cannot set the damaged {} aside", file.display()))?;
    log::error!(
        "{} was damaged; it is kept as {}, and a new one is in use",
        file.display(),
        aside.display()
    );
    Ok(())
}

fn lock(file: &Path, lock_timeout: Duration) -> Result<File> {
    let path = file.with_extension("lock");
    let (lock, deadline) = (open_private(&path)?, Instant::now() + lock_timeout);
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(5))
            }
            Err(error) => {
                return Err(error).with_context(|| format!("cannot lock {}", path.display()));
            }
        }
    }
}

fn beside(file: &Path, suffix: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::store::Store;

    #[test]
    fn a_second_connection_leaves_the_first_its_lock() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("sessions.db");
        let open = || Store::open(&file, Duration::from_secs(5)).unwrap();
        let mut first = open();
        first.read(|tx| tx.sessions()).unwrap();
        drop(open());

        // SAFETY: `flock` holds only numbers, and it outlives the call that fills it in.
        let lock = unsafe {
            let mut lock: libc::flock = std::mem::zeroed();
            lock.l_type = libc::F_WRLCK as _;
            let probe = File::open(&file).unwrap();
            let handle = std::os::fd::AsRawFd::as_raw_fd(&probe);
            assert_eq!(libc::fcntl(handle, libc::F_OFD_GETLK, &mut lock), 0);
            lock
        };
        assert_eq!(i32::from(lock.l_type), libc::F_RDLCK);
    }
}
