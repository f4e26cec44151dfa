//! All servers of a session: which one gets a file, and what they have found.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use lsp_server::Message;

use super::baseline::{self, Baseline};
use super::document::Document;
use super::known_errors::{Error, Text};
use super::languages;
use super::server::LanguageServer;
use super::settings::ServerSettings;
use crate::agent::Agent;
use crate::place::Place;

/// Beyond this many servers, the one that was used longest ago is ended.
const MAX_RUNNING: usize = 8;

/// Takes each message from a server, with the number of that server's run.
pub type Inbox = Arc<dyn Fn(u64, Result<Message>) + Send + Sync>;

/// An error in the present text of a file.
pub struct Finding {
    pub file: PathBuf,
    pub server: String,
    pub error: Error,
}

pub struct Fleet {
    pub settings: Vec<ServerSettings>,
    agent: Agent,
    inbox: Inbox,
    servers: Vec<LanguageServer>,
    runs: u64,
    checked_by_cli: Option<Vec<String>>,
}

impl Fleet {
    pub fn new(settings: Vec<ServerSettings>, agent: Agent, inbox: Inbox) -> Self {
        Self {
            settings,
            agent,
            inbox,
            servers: Vec::new(),
            runs: 0,
            checked_by_cli: None,
        }
    }

    /// Reads every open file again, since a script or the user may have changed it. Returns those
    /// that have changed.
    pub fn reread(&mut self, is_agents: bool) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        for server in &mut self.servers {
            let mut gone = Vec::new();
            for document in &mut server.documents {
                let Ok(content) = baseline::read(&server.place, &document.file) else {
                    gone.push(document.file.clone());
                    continue;
                };
                if document.offer(Text { content, is_agents }) {
                    changed.push(document.file.clone());
                }
            }
            for file in gone {
                server.remove(&file);
            }
        }
        changed
    }

    /// Returns whether any server had to be told of a file.
    pub fn report_disk(&mut self) -> bool {
        let told = self.servers.iter_mut().map(LanguageServer::report_disk);
        told.filter(|&was_told| was_told).count() > 0
    }

    pub fn recheck(&mut self) {
        for server in &mut self.servers {
            server.documents.iter_mut().for_each(Document::recheck);
        }
    }

    /// Gives a file of the baseline's project to each server that covers it. Returns whether there
    /// is any.
    pub fn open(&mut self, path: &str, baseline: &mut Baseline) -> bool {
        let file = baseline.place.root.join(path);
        // The agent would be told each error twice.
        let checked = self
            .checked_by_cli
            .get_or_insert_with(|| (self.agent.spec().limits.checked_endings)(&baseline.place));
        if checked.iter().any(|ending| path.ends_with(ending)) {
            return false;
        }
        let mut is_open = false;
        for settings in self.settings.clone() {
            if settings.covers(path)
                && let Some(server) = self.server_for(settings, &file, baseline)
            {
                if let Some(document) = server.document(&file) {
                    document.used_at = Instant::now();
                    is_open = true;
                } else if let Some(document) = first_seen(path, baseline) {
                    server.add(document);
                    is_open = true;
                }
            }
        }
        is_open
    }

    /// `None` if the file lies in a folder that the CLI does not trust, or in a submodule or a
    /// clone, about which the user was never asked.
    fn server_for(
        &mut self,
        settings: ServerSettings,
        file: &Path,
        baseline: &Baseline,
    ) -> Option<&mut LanguageServer> {
        let root = languages::root(&baseline.place.root, file);
        let place = Place::new(&baseline.place.env, &root).ok()?;
        let folder = Place::new(&place.env, file.parent()?).ok()?;
        let top = |folder: &Path| {
            folder
                .ancestors()
                .find(|it| it.join(".git").exists())
                .map(Path::to_owned)
        };
        let is_in_other_repository = top(&folder.cwd) != top(&baseline.place.root);
        if is_in_other_repository || self.agent.distrusts(&place) || self.agent.distrusts(&folder) {
            return None;
        }
        let is_it =
            |it: &LanguageServer| it.settings.name == settings.name && it.place.cwd == place.cwd;
        match self.servers.iter().position(is_it) {
            Some(at) => self.servers.get_mut(at),
            None => {
                self.servers.push(LanguageServer::new(settings, place));
                self.servers.last_mut()
            }
        }
    }

    /// Starts the servers that have files and do not run, which includes those that have failed.
    pub fn start_servers(&mut self) {
        self.servers
            .sort_by_key(|server| std::cmp::Reverse(server.used_at()));
        for server in self.servers.iter_mut().skip(MAX_RUNNING) {
            server.retire();
        }
        for server in self.servers.iter_mut().filter(|it| it.should_start()) {
            self.runs += 1;
            let (run, inbox) = (self.runs, self.inbox.clone());
            server.start(run, Arc::new(move |message| inbox(run, message)));
        }
    }

    pub fn receive(&mut self, run: u64, message: Result<Message>) {
        if let Some(server) = self.servers.iter_mut().find(|server| server.run == run) {
            server.receive(message);
        }
    }

    pub fn advance(&mut self) {
        self.servers.iter_mut().for_each(LanguageServer::advance);
    }

    pub fn next_step(&self) -> Option<Instant> {
        self.servers
            .iter()
            .filter_map(LanguageServer::next_step)
            .min()
    }

    fn documents(&self) -> impl Iterator<Item = (&LanguageServer, &Document)> {
        let servers = self.servers.iter();
        servers.flat_map(|server| server.documents.iter().map(move |it| (server, it)))
    }

    pub fn open_files(&self) -> Vec<PathBuf> {
        self.documents().map(|(_, it)| it.file.clone()).collect()
    }

    /// Whether the file's present text is of the agent's making.
    pub fn is_edited(&self, file: &Path) -> bool {
        self.documents()
            .any(|(_, it)| it.file == file && it.newest_text().is_agents)
    }

    /// Whether a running server has yet to report on the file's present text.
    pub fn awaits_report(&self, file: &Path) -> bool {
        self.documents()
            .any(|(server, it)| it.file == file && server.is_running() && it.errors().is_none())
    }

    pub fn findings(&self, file: &Path) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (server, document) in self.documents().filter(|(_, it)| it.file == file) {
            for error in document.errors().unwrap_or_default() {
                findings.push(Finding {
                    file: file.to_owned(),
                    server: server.settings.name.clone(),
                    error: error.clone(),
                });
            }
        }
        findings
    }
}

/// A document that starts with the text from before the agent's edit, if there was one.
fn first_seen(path: &str, baseline: &mut Baseline) -> Option<Document> {
    let file = baseline.place.root.join(path);
    let present = Text {
        content: baseline::read(&baseline.place, &file).ok()?,
        is_agents: true,
    };
    let Some(content) = baseline.text_before(path, &present.content) else {
        return Some(Document::new(file, present));
    };
    let is_agents = false;
    let mut document = Document::new(file, Text { content, is_agents });
    document.offer(present);
    Some(document)
}
