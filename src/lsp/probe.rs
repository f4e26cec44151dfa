//! Trying a server out, for `doctor`.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use lsp_server::Message;

use super::channel::Channel;
use super::protocol;
use super::settings::ServerSettings;
use crate::place::Place;

const START_TIMEOUT: Duration = Duration::from_secs(10);

/// Starts the server, waits until it is ready, and ends it. Its root is an empty folder, so that it
/// runs no project's code.
pub fn probe(settings: &ServerSettings, place: &Place) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let place = Place::new(&place.env, folder.path())?;
    let (sender, messages) = mpsc::channel();
    let receiver = Arc::new(move |message| drop(sender.send(message)));
    let mut link = Channel::start(settings, &place, receiver)?;
    let deadline = Instant::now() + START_TIMEOUT;
    while let Some(time_left) = deadline.checked_duration_since(Instant::now())
        && let Ok(message) = messages.recv_timeout(time_left)
    {
        match message? {
            Message::Response(response) if link.purpose_of(&response).is_some() => {
                return link.finish_start(response);
            }
            Message::Request(request) => {
                let response = protocol::response_to(request, &place.cwd, settings);
                link.connection.send(response);
            }
            Message::Response(_) | Message::Notification(_) => {}
        }
    }
    bail!("it does not answer within {} s", START_TIMEOUT.as_secs())
}
