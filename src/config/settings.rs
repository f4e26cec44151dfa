//! Every setting, with its type and its default.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::agents::Agents;
use crate::agent::tools::Action;

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(default)]
pub struct Config {
    pub enabled: bool,
    pub docs: Docs,
    pub injection: InjectionSettings,
    pub integrations: Integrations,
    pub discovery: Discovery,
    pub selector: SelectorSettings,
    pub append: Append,
    pub notify: Notify,
    pub worktree: WorktreeSettings,
    /// The language servers, by names that the user chooses.
    pub lsp: BTreeMap<String, ServerTable>,
    #[cfg_attr(test, serde(skip_serializing))]
    pub agents: Agents,
    /// Keys that were ignored, each with its file and the reason.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Hash)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(default)]
pub struct Docs {
    /// Files, folders or globs that replace the default roots.
    pub roots: Option<Vec<String>>,
    /// Files, folders or globs that count although they would be left out.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// A project's `include`, which cannot bring back what is private.
    #[serde(skip)]
    pub project_include: Vec<String>,
    /// The `exclude` of each project file. They stay apart, or a `!` in one could undo another.
    #[serde(skip)]
    pub project_exclude: Vec<Vec<String>>,
    pub roles: Roles,
    pub rules: Vec<StatedRule>,
    /// How many parsed files each LRU cache keeps.
    pub cache_entries: usize,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(default)]
pub struct InjectionSettings {
    /// UTF-16 units per prompt; [`Config::budget`] applies the limit.
    budget: usize,
    pub max_docs: usize,
    pub max_pointers: usize,
    /// The most that the map of rules and guides may cost; 0 sends none.
    pub map_tokens: usize,
    /// Whether docs are sent when the agent touches a file.
    pub tools: bool,
    pub subagents: bool,
    /// Whether a call may be held, and whether it is held for a step that has not run.
    pub hold: bool,
    pub steps: bool,
    pub receipt: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(default)]
pub struct Integrations {
    pub dynamic_discovery: bool,
    pub git: bool,
    pub spec: bool,
    pub memory: bool,
    pub lsp: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(default)]
pub struct Discovery {
    /// How many resource files are read from one folder.
    pub max_files: usize,
    /// How long reading one folder may take.
    pub timeout_ms: u64,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(default)]
pub struct SelectorSettings {
    pub kind: SelectorKind,
    /// Whether the prompt goes on without waiting for a server. It never waits for an agent.
    pub background: bool,
    /// The time for a call that no prompt waits for.
    pub background_timeout_ms: u64,
    pub conflict_check: ConflictCheck,
    pub base_url: String,
    pub model: String,
    pub api_key_env: String,
    pub timeout_ms: u64,
    pub max_tokens: u32,
    pub on_failure: OnFailure,
    /// Overrides the reasoning effort; empty leaves the parameter out.
    pub reasoning_effort: Option<String>,
    /// Asks the server to restrict its answer to the candidates' paths. Not every server supports
    /// this.
    pub json_schema: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(rename_all = "lowercase")]
pub enum SelectorKind {
    Local,
    OpenAi,
    /// The session's own CLI.
    Agent,
}

/// What compares a session's appends with its standing instructions.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, clap::ValueEnum)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(rename_all = "lowercase")]
pub enum ConflictCheck {
    /// Rules of English, on this machine
    Rules,
    /// The selector's server if one is set, else the agent's own cheap model
    Model,
}

impl SelectorSettings {
    pub fn runs_in_background(&self) -> bool {
        match self.kind {
            SelectorKind::Local => false,
            SelectorKind::OpenAi => self.background,
            SelectorKind::Agent => true,
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    Skip,
    Local,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(default)]
pub struct Append {
    /// Appended tokens past which `run` warns.
    pub token_budget: usize,
}

/// When and how the user is called.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(default)]
pub struct Notify {
    pub on: Vec<NotifyEvent>,
    pub bell: bool,
    pub command: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(default)]
pub struct WorktreeSettings {
    /// A program and its arguments, to run in each new worktree.
    pub setup: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(default)]
pub struct ServerTable {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Globs for the files that it is shown.
    pub files: Vec<String>,
    /// Both are passed to the server as they are.
    pub settings: serde_json::Value,
    pub initialization_options: serde_json::Value,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(rename_all = "lowercase")]
pub enum NotifyEvent {
    /// The agent needs an answer.
    Waiting,
    /// A turn has ended with a reply.
    Done,
    /// A turn has ended with an error of the model's server.
    Failed,
}

impl Default for Notify {
    fn default() -> Self {
        Self {
            on: vec![NotifyEvent::Waiting],
            bell: false,
            command: Vec::new(),
        }
    }
}

/// What a doc's frontmatter could say, for a doc that is better left as it is.
#[derive(Clone, Debug, Default, Deserialize, Hash)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(default)]
pub struct StatedRule {
    pub path: String,
    pub before: Vec<Action>,
    pub commands: Vec<String>,
    pub run: Vec<String>,
}

/// For each role, the globs of the docs that have it whatever their place and content suggest.
#[derive(Clone, Debug, Default, Deserialize, Hash)]
#[cfg_attr(test, derive(serde::Serialize))]
#[serde(default)]
pub struct Roles {
    pub rule: Vec<String>,
    pub guide: Vec<String>,
    pub manual: Vec<String>,
    pub record: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            enabled: true,
            docs: Docs::default(),
            injection: InjectionSettings::default(),
            integrations: Integrations::default(),
            discovery: Discovery::default(),
            selector: SelectorSettings::default(),
            append: Append::default(),
            notify: Notify::default(),
            worktree: WorktreeSettings::default(),
            lsp: BTreeMap::new(),
            agents: Agents::default(),
            warnings: Vec::new(),
        }
    }
}

impl Default for Docs {
    fn default() -> Self {
        Self {
            roots: None,
            include: Vec::new(),
            exclude: Vec::new(),
            project_include: Vec::new(),
            project_exclude: Vec::new(),
            roles: Roles::default(),
            rules: Vec::new(),
            cache_entries: 50,
        }
    }
}

impl Default for InjectionSettings {
    fn default() -> Self {
        Self {
            budget: MAX_BUDGET,
            max_docs: 3,
            max_pointers: 4,
            map_tokens: 600,
            tools: true,
            subagents: true,
            hold: true,
            steps: true,
            receipt: true,
        }
    }
}

impl Default for Integrations {
    fn default() -> Self {
        Self {
            dynamic_discovery: true,
            git: true,
            spec: true,
            memory: true,
            lsp: true,
        }
    }
}

impl Default for Discovery {
    fn default() -> Self {
        Self {
            max_files: 5000,
            timeout_ms: 2000,
        }
    }
}

impl Default for SelectorSettings {
    fn default() -> Self {
        Self {
            kind: SelectorKind::Local,
            background: false,
            background_timeout_ms: 60_000,
            conflict_check: ConflictCheck::Rules,
            base_url: "https://api.openai.com/v1".into(),
            model: "gpt-6-luna".into(),
            api_key_env: "OPENAI_API_KEY".into(),
            timeout_ms: 1500,
            max_tokens: 200,
            on_failure: OnFailure::Skip,
            reasoning_effort: None,
            json_schema: false,
        }
    }
}

impl Default for Append {
    fn default() -> Self {
        Self { token_budget: 2000 }
    }
}

/// Past this many UTF-16 units, Claude swaps a hook's context for a short preview without telling
/// anyone.
const MAX_BUDGET: usize = 10_000;

impl Config {
    /// The most that one prompt may be given, in UTF-16 units.
    pub fn budget(&self) -> usize {
        self.injection.budget.min(MAX_BUDGET)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::Agent;
    use serde_json::{Value, json};

    #[test]
    fn the_example_config_has_every_key() {
        // A line that opens with `#>` shows a key that has no default.
        let example = include_str!("../../contrib/config.toml").replace("\n#> ", "\n");
        let example: Value = toml::from_str(&example).unwrap();
        let defaults = json!(Config::default());
        for (name, value) in defaults.as_object().unwrap() {
            assert!(!example[name].is_null(), "`{name}` is missing");
            for (key, _) in value.as_object().into_iter().flatten() {
                assert!(!example[name][key].is_null(), "`{name}.{key}` is missing");
            }
        }
        for agent in Agent::ALL {
            assert!(
                example["agents"][agent.name()]["command"].is_array(),
                "`agents.{agent}` is missing"
            );
        }
    }
}
