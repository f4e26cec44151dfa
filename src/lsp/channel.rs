//! One run of a server: its connection, the requests that it owes us, and what it has shown of its
//! ways.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use lsp_server::{Notification, Request, RequestId, Response};
use serde_json::{Value, json};

use super::connection::{Connection, Receiver};
use super::protocol;
use super::settings::ServerSettings;
use crate::place::Place;

/// A server that leaves a request unanswered for this long is taken to hang.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// A server must refuse an unknown request whose name starts with `$/`. The refusal shows that it
/// has handled all that was sent before.
const BARRIER: &str = "$/ctxsup/barrier";

/// Why a request was made.
pub enum Purpose {
    Initialize,
    /// To learn whether the server answers barriers at all.
    TrialBarrier,
    /// To learn that the server has closed this file.
    Barrier(PathBuf),
    Pull(PathBuf),
}

pub struct Channel {
    pub connection: Connection,
    pub is_initialized: bool,
    /// Whether diagnostics are asked for. If not, the server pushes them.
    pub pulls: bool,
    pub wants_saves: bool,
    /// Whether its pushed diagnostics say which version of a file they are for.
    pub names_versions: bool,
    pub answers_barriers: bool,
    /// Whether it has reported on any file, and so has loaded the project.
    pub is_warm: bool,
    /// Whether it is still loading the project. rust-analyzer finds no errors until it has.
    pub is_loading: bool,
    settings: Value,
    last_number: i32,
    owed: HashMap<RequestId, (Purpose, Instant)>,
}

impl Channel {
    /// Starts a server whose root is the working directory of `place`.
    pub fn start(settings: &ServerSettings, place: &Place, receiver: Receiver) -> Result<Self> {
        let mut link = Self {
            connection: Connection::open(settings, place, receiver)?,
            is_initialized: false,
            pulls: false,
            wants_saves: false,
            names_versions: false,
            answers_barriers: false,
            is_warm: false,
            is_loading: false,
            settings: settings.settings.clone(),
            last_number: 0,
            owed: HashMap::new(),
        };
        let params = protocol::initialize_params(&place.cwd, settings);
        link.request("initialize", params, Purpose::Initialize);
        Ok(link)
    }

    /// Takes the server's response to `initialize`.
    pub fn finish_start(&mut self, response: Response) -> Result<()> {
        self.is_loading = response
            .response_result
            .as_ref()
            .is_ok_and(|it| it["serverInfo"]["name"] == "rust-analyzer");
        let capabilities = match response.response_result {
            Ok(result) if result["capabilities"].is_object() => result["capabilities"].clone(),
            Ok(_) => bail!("it does not speak the protocol: it names no capabilities"),
            Err(error) => bail!("it refuses to start: {}", error.message),
        };
        let is_on = |capability: &Value| capability.is_object() || *capability == true;
        self.pulls = is_on(&capabilities["diagnosticProvider"]);
        self.wants_saves = is_on(&capabilities["textDocumentSync"]["save"]);
        self.is_initialized = true;
        self.notify("initialized", json!({}));
        // Pyright checks nothing until it has been told to read its settings.
        self.notify(
            "workspace/didChangeConfiguration",
            json!({"settings": self.settings.as_object().cloned().unwrap_or_default()}),
        );
        if !self.pulls {
            self.request(BARRIER, json!({}), Purpose::TrialBarrier);
        }
        Ok(())
    }

    /// A number that has not been used yet, for a request or for a version of a file.
    pub fn next_number(&mut self) -> i32 {
        self.last_number += 1;
        self.last_number
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.connection
            .send(Notification::new(method.into(), params));
    }

    pub fn pull(&mut self, file: &Path) {
        let params = json!({"textDocument": {"uri": protocol::uri(file)}});
        let purpose = Purpose::Pull(file.to_owned());
        self.request("textDocument/diagnostic", params, purpose);
    }

    pub fn barrier(&mut self, file: &Path) {
        self.request(BARRIER, json!({}), Purpose::Barrier(file.to_owned()));
    }

    fn request(&mut self, method: &str, params: Value, purpose: Purpose) {
        let id = RequestId::from(self.next_number());
        let deadline = Instant::now() + REQUEST_TIMEOUT;
        self.owed.insert(id.clone(), (purpose, deadline));
        self.connection
            .send(Request::new(id, method.into(), params));
    }

    /// Marks a request as answered. It is `None` for a response that nobody asked for.
    pub fn purpose_of(&mut self, response: &Response) -> Option<Purpose> {
        self.owed.remove(&response.id).map(|(purpose, _)| purpose)
    }

    /// Makes the responses about a file that is no longer open count for nothing.
    pub fn forget(&mut self, file: &Path) {
        self.owed.retain(|_, (purpose, _)| match purpose {
            Purpose::Barrier(other) | Purpose::Pull(other) => other != file,
            Purpose::Initialize | Purpose::TrialBarrier => true,
        });
    }

    /// When the server will have been silent for too long, if it owes us anything.
    pub fn deadline(&self) -> Option<Instant> {
        let owed = self.owed.values();
        owed.filter(|(purpose, _)| !matches!(purpose, Purpose::TrialBarrier))
            .map(|(_, deadline)| *deadline)
            .min()
    }
}
