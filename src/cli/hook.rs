//! `ctxsup hook`. It runs before every prompt, so it does as little as it can. Whatever happens it
//! exits 0, because any other status can make an agent show an error or block the prompt.

use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use super::output;
use crate::agent::Agent;
use crate::hook;
use crate::logfile;
use crate::paths::Paths;

const MAX_PAYLOAD: u64 = 16 << 20;

/// The hook promises to end within 3 s as the agent measures it, which includes starting it.
const TIME_LIMIT: Duration = Duration::from_millis(2700);

/// Answer an agent's hook: the payload on stdin, the reply on stdout
#[derive(Parser)]
#[command(name = "ctxsup hook")]
pub struct Args {
    /// The CLI whose payload this is
    agent: Agent,
    /// Take the project's docs from this index.json
    #[arg(long, value_name = "FILE")]
    index: Option<PathBuf>,
}

/// Parses its own flags, because clap exits with status 2 on wrong usage, which blocks the prompt.
pub fn main() {
    let start = Instant::now();
    logfile::log_panics();
    // A working directory that has been deleted does not matter: the payload names the agent's.
    let Ok(paths) = Paths::current().or_else(|_| Paths::new(std::env::vars_os(), "/".as_ref()))
    else {
        return;
    };
    logfile::install(&paths);
    // With this signal ignored, a write past a file size limit is an error and does not kill us.
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    let _ = std::thread::Builder::new()
        .stack_size(128 << 10)
        .spawn(move || {
            std::thread::sleep(TIME_LIMIT.saturating_sub(start.elapsed()));
            log::error!("hook: out of time; the prompt goes on without context");
            // SAFETY: this ends the process at once, without running any destructor that could
            // wait for a lock of the stuck thread.
            unsafe { libc::_exit(0) }
        });
    if let Ok(Err(error)) = std::panic::catch_unwind(|| run(&paths, start)) {
        log::error!("hook: {error:#}");
    }
}

fn run(paths: &Paths, start: Instant) -> Result<()> {
    let args = match Args::try_parse_from(std::env::args_os().skip(1)) {
        Ok(args) => args,
        Err(help) if !help.use_stderr() => return Ok(help.print()?),
        Err(error) => {
            // Only a person is told: Gemini would show standard error in place of a reply.
            if io::stderr().is_terminal() {
                output::note(error.to_string().trim_end());
            }
            return Err(error).context("wrong usage");
        }
    };
    let mut bytes = Vec::with_capacity(4096);
    io::stdin()
        .take(MAX_PAYLOAD + 1)
        .read_to_end(&mut bytes)
        .context("cannot read the payload")?;
    if bytes.len() as u64 > MAX_PAYLOAD {
        // The agent is still writing, and would take a closed pipe for a failed hook.
        io::copy(&mut io::stdin(), &mut io::sink())?;
    }
    ensure!(
        bytes.len() as u64 <= MAX_PAYLOAD,
        "the payload is larger than {} MiB",
        MAX_PAYLOAD >> 20
    );
    let Some(event) = args.agent.parse_payload(&bytes)? else {
        return Ok(());
    };
    drop(bytes);
    hook::handle(
        paths,
        args.agent,
        args.index.as_deref(),
        event,
        start,
        &|reply| {
            let mut stdout = io::stdout().lock();
            Ok(stdout
                .write_all(format!("{reply}\n").as_bytes())
                .and_then(|()| stdout.flush())?)
        },
    )
}
