//! `ctxsup hook`. It runs at every prompt and tool call, so it does as little as it can. Whatever
//! happens it exits 0, because any other status can make an agent show an error or block the
//! prompt.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use rustix::io::Errno;

use super::output;
use crate::agent::Agent;
use crate::env::Env;
use crate::hook;
use crate::logfile;
use crate::place::Place;
use crate::watchdog;

const MAX_PAYLOAD: usize = 16 << 20;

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
    let Ok(env) = Env::current() else {
        return;
    };
    logfile::install(&env);
    // With this signal ignored, a write past a file size limit is an error and does not kill us.
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    watchdog::set_alarm(start);
    if let Ok(Err(error)) = std::panic::catch_unwind(|| run(&env, start)) {
        log::error!("hook: {error:#}");
    }
}

fn run(env: &Env, start: Instant) -> Result<()> {
    let args = match parse_args() {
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
    let bytes = read_payload(start).context("cannot read the payload")?;
    let Some(event) = args.agent.parse_payload(bytes)? else {
        return Ok(());
    };
    // A working directory that has been deleted does not matter: the payload names the agent's.
    let place = Place::current(env).or_else(|_| Place::new(env, "/".as_ref()))?;
    hook::handle(
        &place,
        args.agent,
        args.index.as_deref(),
        event,
        start,
        &|reply| {
            let reply = args.agent.spec().payload.print(bytes, reply)?;
            let mut stdout = io::stdout().lock();
            Ok(stdout
                .write_all(format!("{reply}\n").as_bytes())
                .and_then(|()| stdout.flush())?)
        },
    )
}

/// The usual form, `hook AGENT`, is recognised without building clap's parser.
fn parse_args() -> Result<Args, clap::Error> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if let [_, name] = &words[..]
        && let Some(agent) = Agent::ALL.into_iter().find(|agent| name == agent.name())
    {
        return Ok(Args { agent, index: None });
    }
    Args::try_parse_from(words)
}

fn read_payload(start: Instant) -> Result<&'static [u8]> {
    let stdin = rustix::stdio::stdin();
    // This memory costs nothing until it is written to.
    let buffer = vec![0; MAX_PAYLOAD + 1].leak();
    let (mut length, mut is_too_large) = (0, false);
    loop {
        watchdog::await_input(stdin, start)?;
        match rustix::io::read(stdin, &mut buffer[length..]) {
            Ok(0) => break,
            Ok(count) => length += count,
            Err(Errno::INTR | Errno::AGAIN) => {}
            Err(error) => return Err(error.into()),
        }
        // The rest is read all the same, or the agent would take a closed pipe for a failed hook.
        if length > MAX_PAYLOAD {
            (length, is_too_large) = (0, true);
        }
    }
    ensure!(
        !is_too_large,
        "the payload is larger than {} MiB",
        MAX_PAYLOAD >> 20
    );
    Ok(&buffer[..length])
}
