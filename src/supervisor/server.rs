//! The supervisor's side of a hook's call.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use anyhow::Result;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};

use super::handle::Handle;
use crate::agent::{Agent, Route};
use crate::engine::Timing;
use crate::process;
use crate::wire::{self, Answer, Callback};

/// JSON escapes can make an event several times the size of its payload.
const MAX_CALLBACK_BYTES: u64 = 100 << 20;
/// A hook ends itself long before this, so a call that is still open has been abandoned.
const CALL_TIMEOUT: Duration = Duration::from_secs(10);
/// Accepting fails when the process is out of file descriptors, which takes a while to pass.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(200);

pub struct HookServer {
    supervisor: Handle,
    agent: Agent,
    route: Route,
    /// The process that ran our agent's first hook, or 0 before that. Behind a wrapper script it
    /// is not our own child.
    agent_process: AtomicU32,
    /// The last process outside our pane that ran a hook, as a script or a wrapper's server does.
    outside_process: AtomicU32,
}

impl HookServer {
    pub fn new(supervisor: Handle, agent: Agent, route: Route) -> Arc<Self> {
        Arc::new(Self {
            supervisor,
            agent,
            route,
            agent_process: AtomicU32::new(0),
            outside_process: AtomicU32::new(0),
        })
    }

    pub async fn serve(self: Arc<Self>, listener: UnixListener) {
        loop {
            match listener.accept().await {
                // A call fails when its hook has gone. The hook has then logged why, or was
                // killed, and its claim is released or expires.
                Ok((stream, _)) => {
                    tokio::spawn(tokio::time::timeout(
                        CALL_TIMEOUT,
                        self.clone().answer(stream),
                    ));
                }
                Err(error) => {
                    log::error!("cannot take a hook's call: {error}");
                    tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
                }
            }
        }
    }

    async fn answer(self: Arc<Self>, stream: UnixStream) -> Result<()> {
        let timing = Timing::starting_now();
        let hook_process = stream.peer_cred()?.pid();
        let is_foreign = hook_process.is_some_and(|hook| self.is_foreign(hook.cast_unsigned()));
        let mut stream = BufReader::new(stream);
        let mut line = Vec::new();
        let mut limited = (&mut stream).take(MAX_CALLBACK_BYTES);
        limited.read_until(b'\n', &mut line).await?;

        let Callback { index, event, .. } = match serde_json::from_slice::<Callback>(&line) {
            Ok(call)
                if call.version == wire::VERSION && call.agent == self.agent && !is_foreign =>
            {
                call
            }
            _ => return send(&mut stream, &Answer::Declined).await,
        };
        send(&mut stream, &Answer::Accepted).await?;
        // On this route the relay reports every event, so an installed hook has nothing to add.
        if self.route == Route::Tmux {
            return send(&mut stream, &Answer::Done).await;
        }

        let handled = self
            .supervisor
            .call(move |supervisor| supervisor.handle(&event, index, timing));
        if let Some(delivery) = handled.await? {
            let reply = Answer::Reply(delivery.reply());
            let got_through = send_reply(&mut stream, reply).await.unwrap_or(false);
            let settled = self
                .supervisor
                .call(move |supervisor| supervisor.settle(&delivery, got_through));
            settled.await?;
        }
        send(&mut stream, &Answer::Done).await
    }

    /// Whether a hook belongs to a second agent that ours started, and that merely inherited its
    /// environment.
    fn is_foreign(&self, hook: u32) -> bool {
        let known = self.agent_process.load(Ordering::Relaxed);
        let accepted = [known, self.outside_process.load(Ordering::Relaxed)];
        let Some(caller) = process::caller(hook).filter(|it| !accepted.contains(it)) else {
            return false;
        };
        if process::descends_from(caller, known) {
            return true;
        }
        // This is the first hook, or Gemini has started its inner process anew after a dialog.
        if process::descends_from(caller, std::process::id()) {
            self.agent_process.store(caller, Ordering::Relaxed);
        } else {
            self.outside_process.store(caller, Ordering::Relaxed);
        }
        false
    }
}

/// Has the hook print a reply, and returns whether it says that it did.
async fn send_reply(stream: &mut BufReader<UnixStream>, reply: Answer) -> Result<bool> {
    send(stream, &reply).await?;
    Ok(stream.read_until(b'\n', &mut Vec::new()).await? > 0)
}

async fn send(stream: &mut BufReader<UnixStream>, answer: &Answer) -> Result<()> {
    Ok(stream.write_all(&wire::line(answer)?).await?)
}
