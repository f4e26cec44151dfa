//! What a new conversation would get. Nothing is recorded.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::held::Held;
use super::library::{Ask, Project};
use super::lifecycle::opts_out;
use crate::agent::Agent;
use crate::agent::transcript::ID_DIGITS;
use crate::catalog::Catalog;
use crate::config::Config;
use crate::paths::Paths;
use crate::select::{Pick, Selection};
use crate::store::Steering;
use crate::text;

pub struct Preview(Project);

#[derive(Default)]
pub struct Shown {
    pub selection: Selection,
    /// Those that fit the budget, in the order of the text.
    pub docs: Vec<Pick>,
    pub pointers: Vec<Pick>,
    pub context: String,
}

pub fn preview(
    paths: &Paths,
    config: &Config,
    agent: Agent,
    index: Option<&Path>,
) -> Result<Preview> {
    Project::open(paths, config, agent, index, None).map(Preview)
}

impl Preview {
    pub fn run(&mut self, prompt: &str, explain: bool) -> Result<Shown> {
        let library = &mut self.0;
        if !library.config.enabled || prompt.trim().is_empty() || opts_out(prompt) {
            return Ok(Shown::default());
        }
        // No prompt is waiting, so only the selector's own timeout applies.
        let deadline = Instant::now() + Duration::from_secs(600);
        let ask = Ask {
            prompt,
            previous: &[],
            held: &Held::default(),
            steering: &Steering::default(),
            deadline,
            explain,
        };
        let selection = library.select(&ask);
        let opening = library.opening(&"0".repeat(ID_DIGITS), text::printable);
        let composed = library.compose(&ask, &selection, &opening, text::printable);
        Ok(Shown {
            selection,
            context: composed.text(&opening),
            docs: composed.docs,
            pointers: composed.pointers,
        })
    }

    pub fn catalog(&self) -> &Catalog {
        &self.0.catalog
    }
}
