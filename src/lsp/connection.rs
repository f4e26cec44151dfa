//! A server's process, and the threads that carry messages to and from it. No call here blocks on
//! the server.

use std::io::{BufRead, BufReader, Read};
use std::process::{ChildStderr, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use lsp_server::Message;

use super::group::ProcessGroup;
use super::languages;
use super::settings::ServerSettings;
use crate::place::Place;
use crate::text;

const MAX_HEADER_BYTES: u64 = 1024;
const MAX_MESSAGE_BYTES: usize = 8 << 20;
/// A server that writes more than this without being given a new text is flooding us.
const MAX_UNPROMPTED_BYTES: usize = 64 << 20;
/// A short message counts as this long, because handling it has a cost of its own.
const MIN_MESSAGE_COST: usize = 4096;
const MAX_QUOTED_CHARS: usize = 160;
/// How long to wait for the last words of a server whose output has ended.
const LAST_WORDS_TIMEOUT: Duration = Duration::from_millis(200);

/// Takes each message from a server. An error is the last thing that it gets.
pub type Receiver = Arc<dyn Fn(Result<Message>) + Send + Sync>;

/// Dropping it kills the server.
pub struct Connection {
    outgoing: mpsc::Sender<Message>,
    meter: Arc<Meter>,
    _group: ProcessGroup,
}

impl Connection {
    /// Starts the server in the working directory of `place`.
    pub fn open(settings: &ServerSettings, place: &Place, receiver: Receiver) -> Result<Self> {
        let mut command = Command::new(settings.program(place)?);
        command
            .args(&settings.command[1..])
            .env_clear()
            .envs(place.env.vars())
            .current_dir(&place.cwd)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if let Some(environment) = languages::virtual_environment(place) {
            let folders = std::env::split_paths(place.env.var("PATH").unwrap_or_default());
            let path = std::env::join_paths([environment.join("bin")].into_iter().chain(folders))?;
            command.env("PATH", path).env("VIRTUAL_ENV", environment);
        }
        let mut group = ProcessGroup::spawn(&mut command)?;
        let mut stdin = group.member.stdin.take().context("it has no input")?;
        let stdout = group.member.stdout.take().context("it has no output")?;
        let stderr = group.member.stderr.take().context("it has no output")?;

        let (outgoing, to_write) = mpsc::channel::<Message>();
        // Writing fails when the server has ended, which the reader reports.
        thread::Builder::new()
            .spawn(move || to_write.iter().try_for_each(|it| it.write(&mut stdin)))?;

        let meter = Arc::new(Meter::default());
        let (words_sender, last_words) = mpsc::channel();
        let (its_meter, its_receiver) = (meter.clone(), receiver.clone());
        thread::Builder::new().spawn(move || match last_line(stderr, &its_meter) {
            Ok(line) => drop(words_sender.send(line)),
            Err(error) => its_receiver(Err(error)),
        })?;
        let its_meter = meter.clone();
        thread::Builder::new().spawn(move || {
            let fault = match pass_on(stdout, &its_meter, &receiver) {
                Err(error) => error,
                Ok(()) => match last_words.recv_timeout(LAST_WORDS_TIMEOUT) {
                    Ok(words) if !words.is_empty() => anyhow!("it ended, saying: {words}"),
                    _ => anyhow!("it ended"),
                },
            };
            receiver(Err(fault));
        })?;
        Ok(Self {
            outgoing,
            meter,
            _group: group,
        })
    }

    pub fn send(&self, message: impl Into<Message>) {
        // This fails when the server has ended, which the reader reports.
        let _ = self.outgoing.send(message.into());
    }

    /// Call this when the server is given work, and so has a reason to write more.
    pub fn expect_output(&self) {
        self.meter.0.store(0, Ordering::Relaxed);
    }
}

/// Counts what a server has written since it was last given work.
#[derive(Default)]
struct Meter(AtomicUsize);

impl Meter {
    fn count(&self, bytes: usize) -> Result<()> {
        let total = self.0.fetch_add(bytes, Ordering::Relaxed);
        ensure!(total <= MAX_UNPROMPTED_BYTES, "it floods its output");
        Ok(())
    }
}

/// Passes on each message until the output ends.
fn pass_on(stdout: ChildStdout, meter: &Meter, receiver: &Receiver) -> Result<()> {
    let mut stdout = BufReader::new(stdout);
    while let Some(length) = read_header(&mut stdout)? {
        meter.count(length.max(MIN_MESSAGE_COST))?;
        let mut body = vec![0; length];
        if stdout.read_exact(&mut body).is_err() {
            break;
        }
        let message = serde_json::from_slice(&body).map_err(|_| nonsense(&body))?;
        receiver(Ok(message));
    }
    Ok(())
}

/// The length of the next message, or `None` at the end of the output. `Message::read` is not used
/// because it allocates whatever length a header claims, which can abort the process.
fn read_header(stdout: &mut impl BufRead) -> Result<Option<usize>> {
    let mut header = stdout.take(MAX_HEADER_BYTES);
    let mut length = None;
    loop {
        let mut bytes = Vec::new();
        if header.read_until(b'\n', &mut bytes)? == 0 && header.limit() > 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&bytes);
        match (line.trim().split_once(':'), length) {
            (Some((name, value)), _) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim().parse::<usize>().ok();
            }
            (Some(_), _) => {}
            (None, Some(length)) if length > MAX_MESSAGE_BYTES => {
                bail!("it floods its output with a message of {length} bytes")
            }
            (None, Some(length)) if line.trim().is_empty() => return Ok(Some(length)),
            (None, _) => return Err(nonsense(&bytes)),
        }
    }
}

fn nonsense(bytes: &[u8]) -> anyhow::Error {
    anyhow!("it does not speak the protocol: `{}`", quote(bytes))
}

fn quote(bytes: &[u8]) -> String {
    let start = &bytes[..bytes.len().min(4 * MAX_QUOTED_CHARS)];
    text::one_line(&String::from_utf8_lossy(start), MAX_QUOTED_CHARS)
}

/// Reads the server's log to its end, because a full pipe would stop the server.
fn last_line(stderr: ChildStderr, meter: &Meter) -> Result<String> {
    let mut stderr = BufReader::new(stderr);
    let (mut last, mut line) = (Vec::new(), Vec::new());
    while (&mut stderr).take(4096).read_until(b'\n', &mut line)? > 0 {
        meter.count(line.len().max(MAX_QUOTED_CHARS))?;
        if !line.trim_ascii().is_empty() {
            last.clone_from(&line);
        }
        line.clear();
    }
    Ok(quote(&last))
}
