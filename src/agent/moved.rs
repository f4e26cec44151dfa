//! MOVED: the paths and names that callers still use. Each item forwards to its replacement.
#![allow(dead_code)]

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use super::dispatch::Agent;
use super::event::Event;
use super::folders::{Places, ResourceKind};
use super::launch::{self, Route};
use super::transcript::{Evidence, Trace};
use crate::config::Config;
use crate::paths::Paths;

pub struct Launch<'a> {
    pub paths: &'a Paths,
    pub session: &'a str,
    pub exe: &'a Path,
    pub command: &'a [OsString],
    pub args: &'a [OsString],
    pub via: Option<Route>,
    pub block: Option<&'a str>,
    pub system_prompt: Option<&'a str>,
}

pub struct Invocation {
    pub args: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    pub route: Route,
    pub preamble: Option<String>,
    pub notices: Vec<String>,
}

impl Agent {
    pub fn invocation(self, old: &Launch) -> Result<Invocation> {
        let new = self.prepare_launch(&launch::Launch {
            paths: old.paths,
            session: old.session,
            exe: old.exe,
            command: old.command,
            args: old.args,
            route: old.via,
            append: old.block,
            system_prompt: old.system_prompt,
        })?;
        Ok(Invocation {
            args: new.args,
            env: new.env,
            route: new.route,
            preamble: new.deferred_append,
            notices: new.notices,
        })
    }

    pub fn command(self, paths: &Paths, config: &Config) -> Result<Vec<OsString>> {
        Ok(config.agents.command(self, paths)?)
    }
}

impl Trace {
    pub fn follow(&mut self, agent: Agent, path: &Path, deadline: Instant) -> Option<Evidence> {
        agent.follow_transcript(self, path, deadline)
    }

    pub fn apply(&mut self, agent: Agent, row: &[u8], at: u64) {
        let _ = (agent.spec().transcript.apply_row)(self, row, at);
    }
}

pub fn parse(agent: Agent, bytes: &[u8]) -> Result<Option<Event>> {
    agent.parse_payload(bytes)
}

pub fn reply(agent: Agent, context: &str, receipt: Option<&str>) -> String {
    agent.prompt_reply(context, receipt)
}

pub fn loaded(agent: Agent, paths: &Paths) -> Vec<PathBuf> {
    agent.instruction_files(paths)
}

pub fn read(agent: Agent, paths: &Paths) -> Vec<(PathBuf, String)> {
    agent.instructions(paths)
}

pub fn file_name(agent: Agent) -> &'static str {
    agent.instruction_file_name()
}

pub fn imports(agent: Agent, text: &str) -> Vec<String> {
    (agent.spec().instructions.imports)(text)
}

pub fn places(agent: Agent, paths: &Paths) -> Places {
    agent.resource_places(paths)
}

pub fn extension(agent: Agent, kind: ResourceKind) -> &'static str {
    agent.resources().extension(kind)
}

pub fn nests(agent: Agent, kind: ResourceKind) -> bool {
    agent.resources().nests(kind)
}

pub fn nests_skills(agent: Agent) -> bool {
    agent.resources().nests_skills
}

pub fn skill_policy(agent: Agent) -> Option<&'static str> {
    agent.resources().skill_policy
}

pub fn invocation(agent: Agent, kind: ResourceKind, name: &str, filed_as: &str) -> String {
    (agent.resources().invocation)(kind, name, filed_as)
}

pub fn model_can_use(agent: Agent, kind: ResourceKind) -> bool {
    agent.resources().model_can_use(kind)
}
