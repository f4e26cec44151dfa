//! What ctxsup's processes say to one another: lines of JSON on owner-only Unix sockets.

use std::ffi::OsString;
use std::io::{BufRead, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::agent::payload::Reply;
use crate::agent::{Agent, Event, Route};
use crate::env::Env;
use crate::files::create_private;
use crate::store::Session;
use crate::text;

/// How long a supervisor gives its agent to end by itself once it is told to.
pub const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

/// The variables that tell a supervised agent's hooks where the callback socket is.
pub fn socket_vars() -> impl Iterator<Item = &'static str> {
    std::iter::once("CTXSUP_SOCKET").chain(Agent::extra_socket_vars())
}

/// Raise this with any change to [`Callback`] or [`Answer`]. After an upgrade, a supervisor that is
/// still running then declines the new hook's calls, and the hook works alone.
pub const VERSION: u32 = 5;

/// From the launcher to the supervisor. It goes over a socket and not through tmux, which would
/// mangle the arguments and substitute its own environment.
#[derive(Serialize, Deserialize)]
pub struct Handover {
    pub session: Session,
    pub agent: Agent,
    pub exe: PathBuf,
    pub argv: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    pub cwd: OsString,
    pub route: Route,
    /// Appended instructions that the CLI could not be given at launch.
    pub deferred_append: Option<String>,
    pub warnings: Vec<String>,
}

/// From the supervisor to the launcher.
#[derive(Debug, Serialize, Deserialize)]
pub enum LaunchReport {
    Started(u32),
    Failed(String),
    Exited { code: i32, output: String },
}

/// From a hook to the supervisor.
#[derive(Serialize, Deserialize)]
pub struct Callback {
    pub version: u32,
    pub agent: Agent,
    pub index: Option<PathBuf>,
    pub event: Event,
}

/// From the supervisor to a hook: either `Declined`, or `Accepted` and in the end `Done`. The hook
/// prints a `Reply` that comes in between, in its CLI's format, and acknowledges it with a line.
#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    Declined,
    Accepted,
    Reply(Reply),
    Done,
}

pub fn line(message: &impl Serialize) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

pub fn send(mut stream: impl Write, message: &impl Serialize) -> Result<()> {
    Ok(stream.write_all(&line(message)?)?)
}

pub fn receive<T: DeserializeOwned>(stream: &mut impl BufRead) -> Result<T> {
    let mut line = Vec::new();
    ensure!(
        stream.read_until(b'\n', &mut line)? > 0,
        "the other side has gone"
    );
    serde_json::from_slice(&line)
        .ok()
        .context("the other side speaks another version")
}

/// The folder for our sockets, which only the user can enter.
pub fn socket_folder(env: &Env) -> Result<PathBuf> {
    /// A socket's path may have 103 bytes on macOS, and 107 on Linux.
    const MAX_FOLDER: usize = 85;
    let uid = rustix::process::getuid().as_raw();
    let preferred = Some(env.state.join("run"))
        .filter(|folder| folder.to_str().is_some_and(|f| f.len() <= MAX_FOLDER));
    let folder = preferred.unwrap_or_else(|| format!("/tmp/ctxsup-{uid}").into());
    create_private(&folder)?;
    let meta = folder.symlink_metadata()?;
    ensure!(
        meta.is_dir() && meta.uid() == uid && meta.mode() & 0o077 == 0,
        "{} is open to other users",
        folder.display()
    );
    Ok(folder)
}

/// A listening socket's file, which is removed when this is dropped.
pub struct SocketFile(pub PathBuf);

impl SocketFile {
    pub fn bind(env: &Env) -> Result<(Self, std::os::unix::net::UnixListener)> {
        use std::os::unix::fs::PermissionsExt;
        let path = socket_folder(env)?.join(format!("{}.sock", text::random_id(12)));
        let listener = std::os::unix::net::UnixListener::bind(&path);
        let listener = listener.with_context(|| format!("cannot listen on {}", path.display()))?;
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o600))?;
        listener.set_nonblocking(true)?;
        Ok((Self(path), listener))
    }
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}
