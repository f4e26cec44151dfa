//! The supervisor's side of a hook's call.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};

use super::state::Handle;
use crate::agent::{Agent, Route, payload};
use crate::engine::{Channel, Timing};
use crate::wire::{self, Answer, Callback};
use crate::{hook, process};

/// JSON escapes can make an event several times the size of its payload.
const MAX_CALLBACK: u64 = 100 << 20;

pub struct Callbacks {
    worker: Handle,
    agent: Agent,
    route: Route,
    /// The process that ran our agent's first hook, or 0. Behind a wrapper script it is not our child.
    caller: AtomicU32,
}

impl Callbacks {
    pub fn new(worker: Handle, agent: Agent, route: Route) -> Arc<Self> {
        Arc::new(Self {
            worker,
            agent,
            route,
            caller: AtomicU32::new(0),
        })
    }

    pub async fn serve(self: Arc<Self>, listener: UnixListener) {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    // A hook that has gone has logged why, or was killed; its claim is released or expires.
                    tokio::spawn(tokio::time::timeout(
                        hook::WORK * 4,
                        self.clone().answer(stream),
                    ));
                }
                Err(error) => {
                    log::error!("cannot take a hook's call: {error}");
                    tokio::time::sleep(Duration::from_millis(200)).await;
                }
            }
        }
    }

    async fn answer(self: Arc<Self>, stream: UnixStream) -> Result<()> {
        let moment = Timing::until(Instant::now() + hook::WORK);
        let foreign = stream
            .peer_cred()?
            .pid()
            .is_some_and(|hook| self.is_foreign(hook.cast_unsigned()));
        let mut stream = BufReader::new(stream);
        let mut line = Vec::new();
        (&mut stream)
            .take(MAX_CALLBACK)
            .read_until(b'\n', &mut line)
            .await?;
        let callback = serde_json::from_slice(&line).ok();
        let ours = |callback: &Callback| {
            callback.version == wire::VERSION && callback.agent == self.agent && !foreign
        };
        let Some(Callback { index, event, .. }) = callback.filter(ours) else {
            return say(&mut stream, &Answer::Declined).await;
        };
        say(&mut stream, &Answer::Accepted).await?;
        // On this route the relay tells of every event, so an installed hook has nothing to add.
        if self.route == Route::Tmux {
            return say(&mut stream, &Answer::Done).await;
        }

        if let Some(offer) = self
            .worker
            .call(move |core| core.handle(&event, index, Channel::HOOK, moment))
            .await?
        {
            let reply = Answer::Reply(payload::reply(
                self.agent,
                &offer.text,
                offer.receipt.as_deref(),
            ));
            let delivered = say(&mut stream, &reply).await.is_ok()
                && matches!(stream.read_until(b'\n', &mut line).await, Ok(1..));
            self.worker
                .call(move |core| core.settle(&offer, delivered))
                .await?;
        }
        say(&mut stream, &Answer::Done).await
    }

    /// Whether a hook belongs to a second agent that ours started, and that merely inherited its environment.
    fn is_foreign(&self, hook: u32) -> bool {
        let known = self.caller.load(Ordering::Relaxed);
        let Some(caller) = process::caller(hook).filter(|&caller| caller != known) else {
            return false;
        };
        if process::descends_from(caller, known) {
            return true;
        }
        // Gemini starts its inner process anew after some dialogs.
        if process::descends_from(caller, std::process::id()) {
            self.caller.store(caller, Ordering::Relaxed);
        }
        false
    }
}

async fn say(stream: &mut BufReader<UnixStream>, answer: &Answer) -> Result<()> {
    Ok(stream.write_all(&wire::line(answer)?).await?)
}
