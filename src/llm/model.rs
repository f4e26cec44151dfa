//! The model that the user's config names, and the way to it.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::child::Limit;
use super::question::Question;
use super::{own_cli, server};
use crate::agent::Agent;
use crate::config::{Config, SelectorKind};
use crate::place::Place;

/// A call ends this long before its caller's deadline, so that the caller can still reply.
const RESERVE: Duration = Duration::from_millis(100);

/// The configured server if `selector.kind` is "openai", and otherwise `agent`'s own model.
pub struct Model<'a> {
    place: &'a Place,
    config: &'a Config,
    pub(super) agent: Agent,
    timeout: Duration,
    is_wanted: &'a dyn Fn() -> bool,
}

impl<'a> Model<'a> {
    /// A call gets `selector.background_timeout_ms`.
    pub fn new(place: &'a Place, config: &'a Config, agent: Agent) -> Self {
        Self {
            place,
            config,
            agent,
            timeout: Duration::from_millis(config.selector.background_timeout_ms),
            is_wanted: &|| true,
        }
    }

    /// For a call that a prompt waits for. It gets `selector.timeout_ms`, and ends by `deadline`.
    pub fn hurried(self, deadline: Instant) -> Self {
        let left = deadline.saturating_duration_since(Instant::now() + RESERVE);
        let timeout = Duration::from_millis(self.config.selector.timeout_ms).min(left);
        Self { timeout, ..self }
    }

    /// A CLI's call is ended as soon as `is_wanted` returns false.
    pub(super) fn only_while(self, is_wanted: &'a dyn Fn() -> bool) -> Self {
        Self { is_wanted, ..self }
    }

    pub fn name(&self) -> String {
        match self.config.selector.kind {
            SelectorKind::OpenAi => self.config.selector.model.clone(),
            _ => format!(
                "{} by {}",
                self.config.agents.selector_model(self.agent),
                self.agent
            ),
        }
    }

    /// Where a question goes, for the user to agree to.
    pub fn recipient(&self) -> String {
        match self.config.selector.kind {
            SelectorKind::OpenAi => {
                let address = self
                    .config
                    .selector
                    .base_url
                    .split("://")
                    .last()
                    .unwrap_or_default();
                let host = address
                    .split('/')
                    .next()
                    .and_then(|it| it.rsplit('@').next())
                    .unwrap_or_default();
                format!("{} at {host}", self.name())
            }
            _ => format!(
                "{}, on your {} account",
                self.config.agents.selector_model(self.agent),
                self.agent
            ),
        }
    }

    /// Fails if a call might take the user's words to another provider than the session's own.
    pub fn check_provider(&self) -> Result<()> {
        if self.config.selector.kind != SelectorKind::OpenAi
            && let Some(setting) = (self.agent.spec().one_shot.other_provider)(self.place)
        {
            bail!(
                "{} was not asked, since {setting} may give the session another provider",
                self.agent
            );
        }
        Ok(())
    }

    /// The text of the answer. No error holds a key or the question, since errors are logged.
    pub fn ask(&self, question: &Question) -> Result<String> {
        self.check_provider()?;
        let limit = Limit::new(self.timeout, self.is_wanted);
        match self.config.selector.kind {
            SelectorKind::OpenAi => {
                server::ask(&self.place.env, &self.config.selector, question, &limit)
            }
            _ => own_cli::ask(self.place, self.config, self.agent, question, &limit),
        }
    }
}
