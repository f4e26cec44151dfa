//! The `[agents.NAME]` tables, and the command that starts each agent.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::agent::Agent;
use crate::notice::Hinted;
use crate::place::Place;

#[derive(Clone, Debug, Default)]
pub struct Agents {
    tables: HashMap<Agent, AgentConfig>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct AgentConfig {
    /// The program and its first arguments; empty means the agent's name.
    pub command: Vec<String>,
    /// The model that chooses docs when `selector.kind` is "agent".
    pub selector_model: Option<String>,
}

impl Agents {
    /// The words of `agents.NAME.command`. There are none if it is not set.
    pub fn configured(&self, agent: Agent) -> &[String] {
        self.tables.get(&agent).map_or(&[], |table| &table.command)
    }

    /// The model that is asked through this agent's CLI.
    pub fn selector_model(&self, agent: Agent) -> &str {
        let configured = self
            .tables
            .get(&agent)
            .and_then(|table| table.selector_model.as_deref());
        configured.unwrap_or(agent.spec().one_shot.default_model)
    }

    /// The agent's program, as found on `PATH`, and the arguments that the config puts after it.
    pub fn command(&self, agent: Agent, place: &Place) -> anyhow::Result<Vec<OsString>> {
        let configured = self.configured(agent);
        let name = configured.first().map_or(agent.name(), String::as_str);
        let Some(program) = place.program(name) else {
            let fix = if configured.is_empty() {
                format!("install it with `npm install -g {}`", agent.spec().package)
            } else {
                let file = place.env.user_config();
                format!("correct `agents.{agent}.command` in {}", file.display())
            };
            let problem = format!("{name} is not installed, or not on PATH");
            return Err(Hinted::new(problem, fix).into());
        };
        let mut command = vec![program.into()];
        command.extend(configured.iter().skip(1).map(OsString::from));
        Ok(command)
    }
}

// A derived map would reject an unknown name. This skips it, which makes it a warning like any
// other unknown key.
impl<'de> Deserialize<'de> for Agents {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(AgentsVisitor)
    }
}

struct AgentsVisitor;

impl<'de> Visitor<'de> for AgentsVisitor {
    type Value = Agents;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a table for each agent")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Agents, M::Error> {
        let mut agents = Agents::default();
        while let Some(name) = map.next_key::<String>()? {
            if let Ok(agent) = name.parse() {
                agents.tables.insert(agent, map.next_value()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(agents)
    }
}
