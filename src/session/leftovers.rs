//! Removing the files of sessions that did not get to clean up, as after a crash or a reboot.

use std::fs::DirEntry;
use std::io::ErrorKind;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::agent::Agent;
use crate::place::Place;
use crate::store::{Store, Tx};
use crate::wire;

/// A younger socket may belong to a launch that is under way, which must not be disturbed.
const MIN_SOCKET_AGE: Duration = Duration::from_secs(120);

pub fn remove(place: &Place, store: &mut Store) -> Result<()> {
    let live = store.read(|tx| tx.live_sessions())?;
    for folder in entries(&place.env.session_folders()) {
        let session = folder.file_name().to_string_lossy().into_owned();
        if live.iter().all(|live| live.id != session) {
            // With the DB locked, the session cannot be started or resumed meanwhile.
            store.write(|tx| remove_unless_needed(place, tx, &session))?;
        }
    }
    for socket in entries(&wire::socket_folder(&place.env)?) {
        if is_abandoned(&socket) {
            // Another command may have removed it first.
            let _ = std::fs::remove_file(socket.path());
        }
    }
    Ok(())
}

fn remove_unless_needed(place: &Place, tx: &Tx, session: &str) -> Result<()> {
    // The last output of an agent that failed stays for as long as its session is listed.
    let is_needed = tx.exists(session)?
        && (place.env.last_output(session).exists() || tx.find(session)?.is_live());
    if !is_needed {
        for agent in Agent::ALL {
            agent.clean_up(place, session);
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> Vec<DirEntry> {
    folder.read_dir().into_iter().flatten().flatten().collect()
}

fn is_abandoned(socket: &DirEntry) -> bool {
    let created = socket.metadata().and_then(|meta| meta.modified());
    let is_old =
        created.is_ok_and(|created| created.elapsed().is_ok_and(|age| age > MIN_SOCKET_AGE));
    is_old
        && UnixStream::connect(socket.path())
            .is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused)
}
