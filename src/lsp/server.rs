//! One server at one root: starting it, passing its messages to its documents, and giving it up.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use lsp_server::{ErrorCode, Message, Response};
use serde_json::{Value, json};

use super::channel::{Channel, Purpose};
use super::connection::Receiver;
use super::disk::{Disk, FileChange};
use super::document::Document;
use super::settings::ServerSettings;
use super::{faults, languages, protocol};
use crate::place::Place;

const MAX_RESTARTS: u32 = 3;
/// Beyond this many files, the one that was used longest ago is closed.
const MAX_DOCUMENTS: usize = 64;

pub struct LanguageServer {
    pub settings: ServerSettings,
    /// Its working directory is the server's root.
    pub place: Place,
    pub documents: Vec<Document>,
    /// Tells the messages of the present run from those of an earlier one.
    pub run: u64,
    link: Option<Channel>,
    disk: Option<Disk>,
    faults: u32,
    has_worked: bool,
}

impl LanguageServer {
    pub fn new(settings: ServerSettings, place: Place) -> Self {
        Self {
            settings,
            place,
            documents: Vec::new(),
            run: 0,
            link: None,
            disk: None,
            faults: 0,
            has_worked: false,
        }
    }

    pub fn is_running(&self) -> bool {
        self.link.is_some()
    }

    pub fn should_start(&self) -> bool {
        !self.is_running() && !self.documents.is_empty() && self.faults <= MAX_RESTARTS
    }

    pub fn start(&mut self, run: u64, receiver: Receiver) {
        self.run = run;
        self.disk = Some(Disk::new(
            &self.place.cwd,
            languages::installed_packages(&self.place),
            &self.settings,
        ));
        match Channel::start(&self.settings, &self.place, receiver) {
            Ok(link) => self.link = Some(link),
            Err(error) => self.fail(&error),
        }
    }

    /// Ends the server and forgets its files. It starts again when one of them is touched.
    pub fn retire(&mut self) {
        self.link = None;
        self.documents.clear();
    }

    /// Tells the server of the files that have changed without being open. Returns whether any has.
    pub fn report_disk(&mut self) -> bool {
        let (Some(disk), Some(link)) = (
            &mut self.disk,
            self.link.as_ref().filter(|it| it.is_initialized),
        ) else {
            return false;
        };
        let mut changes = Vec::new();
        for (file, change) in disk.changes(&self.settings) {
            if !matches!(change, FileChange::Changed)
                || self.documents.iter().all(|it| it.file != file)
            {
                changes.push(json!({"uri": protocol::uri(&file), "type": change as u8}));
            }
        }
        if !changes.is_empty() {
            link.connection.expect_output();
            link.notify(
                "workspace/didChangeWatchedFiles",
                json!({"changes": changes}),
            );
        }
        !changes.is_empty()
    }

    /// When the agent last touched one of its files.
    pub fn used_at(&self) -> Option<Instant> {
        self.documents.iter().map(|it| it.used_at).max()
    }

    pub fn add(&mut self, document: Document) {
        let oldest = self.documents.iter().min_by_key(|it| it.used_at);
        if let Some(oldest) = oldest.filter(|_| self.documents.len() == MAX_DOCUMENTS) {
            self.remove(&oldest.file.clone());
        }
        self.documents.push(document);
    }

    pub fn remove(&mut self, file: &Path) {
        if let (Some(document), Some(link)) = (find(&mut self.documents, file), &mut self.link) {
            document.close(link);
        }
        self.documents.retain(|document| document.file != file);
    }

    pub fn document(&mut self, file: &Path) -> Option<&mut Document> {
        find(&mut self.documents, file)
    }

    /// Does what is due by now.
    pub fn advance(&mut self) {
        let Some(link) = &mut self.link else { return };
        if link.deadline().is_some_and(|it| it <= Instant::now()) {
            self.fail(&anyhow!("it does not answer"));
        } else if link.is_initialized && !link.is_loading {
            for document in &mut self.documents {
                document.advance(link);
            }
        }
    }

    /// When [`Self::advance`] has something to do even if the server stays silent.
    pub fn next_step(&self) -> Option<Instant> {
        let link = self.link.as_ref()?;
        let steps = self.documents.iter().filter_map(Document::next_step);
        steps.chain(link.deadline()).min()
    }

    pub fn receive(&mut self, message: Result<Message>) {
        let Some(link) = &mut self.link else { return };
        let documents = &mut self.documents;
        let outcome = message.and_then(|message| match message {
            Message::Response(response) => take_response(response, link, documents),
            Message::Notification(it) if it.method == "textDocument/publishDiagnostics" => {
                take_pushed(&it.params, link, documents)
            }
            Message::Notification(it) => {
                link.is_loading &=
                    it.method != "experimental/serverStatus" || it.params["quiescent"] != true;
                Ok(())
            }
            Message::Request(request) => {
                if request.method == "workspace/diagnostic/refresh" {
                    documents.iter_mut().for_each(Document::recheck);
                }
                let response = protocol::response_to(request, &self.place.cwd, &self.settings);
                link.connection.send(response);
                Ok(())
            }
        });
        match outcome {
            Err(error) => self.fail(&error),
            Ok(()) if link.is_warm && !self.has_worked && self.faults == 0 => {
                self.has_worked = true;
                faults::clear(&self.place.env, &self.settings);
            }
            Ok(()) => {}
        }
    }

    fn fail(&mut self, error: &anyhow::Error) {
        self.link = None;
        self.documents.iter_mut().for_each(Document::lose_server);
        self.faults += 1;
        faults::record(&self.place, &self.settings, error);
    }
}

fn find<'a>(documents: &'a mut [Document], file: &Path) -> Option<&'a mut Document> {
    documents.iter_mut().find(|document| document.file == file)
}

fn take_response(response: Response, link: &mut Channel, documents: &mut [Document]) -> Result<()> {
    match link.purpose_of(&response) {
        Some(Purpose::Initialize) => link.finish_start(response)?,
        Some(Purpose::TrialBarrier) => link.answers_barriers = true,
        Some(Purpose::Barrier(file)) => {
            if let Some(document) = find(documents, &file) {
                document.take_barrier();
            }
        }
        Some(Purpose::Pull(file)) => {
            let is_to_be_repeated = response
                .response_result
                .as_ref()
                .is_err_and(|error| error.code == ErrorCode::ServerCancelled as i32);
            let report = response.response_result.unwrap_or_default();
            let errors = protocol::errors_in(&report["items"]);
            link.is_warm |= errors.is_some();
            if let Some(document) = find(documents, &file) {
                document.take_pulled(errors, is_to_be_repeated);
            }
        }
        None => {}
    }
    Ok(())
}

fn take_pushed(params: &Value, link: &mut Channel, documents: &mut [Document]) -> Result<()> {
    let file = params["uri"].as_str().and_then(protocol::file_of);
    let Some(document) = file.and_then(|file| find(documents, &file)) else {
        return Ok(());
    };
    let errors = protocol::errors_in(&params["diagnostics"])
        .context("it does not speak the protocol: its diagnostics are no list")?;
    let version = params["version"].as_i64();
    link.names_versions |= version.is_some();
    document.take_pushed(errors, version, link);
    Ok(())
}
