//! Settings: the user's file, with the project's laid over it.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use toml::{Table, Value};

use crate::paths::Paths;
use crate::text;

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Config {
    pub enabled: bool,
    pub docs: Docs,
    pub injection: Injection,
    pub integrations: Integrations,
    pub discovery: Discovery,
    pub selector: Selector,
    pub model: Model,
    pub append: Append,
    pub notify: Notify,
    pub agents: Agents,
    /// Keys that were ignored, each with its file and the reason.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Docs {
    /// Files, folders or globs that replace the default roots.
    pub roots: Option<Vec<String>>,
    pub exclude: Vec<String>,
    /// How many parsed files each LRU cache keeps.
    pub cache_entries: usize,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Injection {
    /// UTF-16 units per prompt; [`Config::budget`] applies the limit.
    budget: usize,
    pub max_docs: usize,
    pub max_pointers: usize,
    pub receipt: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Integrations {
    pub dynamic_discovery: bool,
    pub git: bool,
    pub spec: bool,
    pub memory: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Discovery {
    /// Resource files read from one folder.
    pub max_files: usize,
    /// Time for one folder.
    pub timeout_ms: u64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Selector {
    pub kind: SelectorKind,
    pub base_url: String,
    pub model: String,
    pub api_key_env: String,
    pub timeout_ms: u64,
    pub max_tokens: u32,
    pub on_failure: OnFailure,
    /// Overrides the reasoning effort; empty leaves the parameter out.
    pub reasoning_effort: Option<String>,
    /// Has the server hold its answer to a list of the candidates' paths. Not every server can.
    pub json_schema: bool,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum SelectorKind {
    Local,
    OpenAi,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    Skip,
    Local,
}

/// The embedding model.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Model {
    pub enabled: bool,
    /// A Hugging Face name, in place of the default model.
    pub name: Option<String>,
    /// A folder that holds the model, in place of a download.
    pub path: Option<PathBuf>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
pub struct Append {
    /// Appended tokens past which `run` warns.
    pub token_budget: usize,
}

/// What happens when an agent starts to wait for the user.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Notify {
    pub bell: bool,
    pub command: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Agents {
    pub claude: AgentConfig,
    pub gemini: AgentConfig,
    pub codex: AgentConfig,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct AgentConfig {
    /// The program and its first arguments; empty means the agent's name.
    pub command: Vec<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            enabled: true,
            docs: Docs::default(),
            injection: Injection::default(),
            integrations: Integrations::default(),
            discovery: Discovery::default(),
            selector: Selector::default(),
            model: Model::default(),
            append: Append::default(),
            notify: Notify::default(),
            agents: Agents::default(),
            warnings: Vec::new(),
        }
    }
}

impl Default for Docs {
    fn default() -> Self {
        Self {
            roots: None,
            exclude: Vec::new(),
            cache_entries: 50,
        }
    }
}

impl Default for Injection {
    fn default() -> Self {
        Self {
            budget: MAX_BUDGET,
            max_docs: 3,
            max_pointers: 4,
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

impl Default for Selector {
    fn default() -> Self {
        Self {
            kind: SelectorKind::Local,
            base_url: "https://api.openai.com/v1".into(),
            model: "gpt-5.4-nano".into(),
            api_key_env: "OPENAI_API_KEY".into(),
            timeout_ms: 1500,
            max_tokens: 200,
            on_failure: OnFailure::Skip,
            reasoning_effort: None,
            json_schema: false,
        }
    }
}

impl Default for Model {
    fn default() -> Self {
        Self {
            enabled: true,
            name: None,
            path: None,
        }
    }
}

impl Default for Append {
    fn default() -> Self {
        Self { token_budget: 2000 }
    }
}

/// Past this, Claude swaps a hook's context for a short preview without telling anyone.
const MAX_BUDGET: usize = 10_000;

/// A project's config comes with a clone, so it may not name a server, a command or a file elsewhere.
const USER_ONLY: [&str; 4] = ["selector", "agents", "model", "notify"];

impl Config {
    pub fn load(paths: &Paths) -> Result<Self> {
        let mut warnings = Vec::new();
        let mut merged = read(&paths.user_config(), false, &mut warnings)?;
        overlay(
            &mut merged,
            read(&paths.project_config(), true, &mut warnings)?,
        );
        let mut config: Self = merged
            .try_into()
            .context("cannot combine the user's and the project's config")?;
        config.enabled &= !switched_off(paths);
        config.warnings = warnings;
        Ok(config)
    }

    /// The most that one prompt may be given, in UTF-16 units.
    pub fn budget(&self) -> usize {
        self.injection.budget.min(MAX_BUDGET)
    }
}

/// Whether the environment says to add nothing to prompts.
pub fn switched_off(paths: &Paths) -> bool {
    paths
        .var("CTXSUP_DISABLE")
        .is_some_and(|value| !matches!(value, "0" | "false"))
}

/// One file's settings, checked by themselves so that an error or warning can name the file.
fn read(file: &Path, from_project: bool, warnings: &mut Vec<String>) -> Result<Table> {
    if !file.exists() {
        return Ok(Table::new());
    }
    let mut warn = |message: String| warnings.push(format!("{}: {message}", file.display()));
    let invalid = |error: toml::de::Error| {
        anyhow!(
            "invalid config {}: {}",
            file.display(),
            error.to_string().trim_end()
        )
    };
    let mut table: Table = text::read(file, text::MAX_FILE)?.parse().map_err(invalid)?;
    if let Some(Value::Table(integrations)) = table.get_mut("integrations")
        && let Some(value) = integrations.remove("dynamicDiscovery")
    {
        integrations.insert("dynamic_discovery".into(), value);
    }
    if from_project {
        confine(&mut table, &mut warn);
    }
    let _: Config =
        serde_ignored::deserialize(table.clone(), |key| warn(format!("unknown key `{key}`")))
            .map_err(invalid)?;
    Ok(table)
}

fn confine(table: &mut Table, warn: &mut impl FnMut(String)) {
    for key in USER_ONLY {
        if table.remove(key).is_some() {
            warn(format!(
                "`{key}` is ignored: it belongs in the user's config"
            ));
        }
    }
    if let Some(Value::Array(roots)) = table.get_mut("docs").and_then(|docs| docs.get_mut("roots"))
    {
        roots.retain(|root| {
            let outside = root.as_str().is_some_and(leaves_its_folder);
            if outside {
                warn(format!(
                    "{root} in `docs.roots` is ignored: it is outside the project"
                ));
            }
            !outside
        });
    }
}

fn leaves_its_folder(path: &str) -> bool {
    let step = |depth: usize, part: Component| match part {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    };
    path.starts_with("~/") || Path::new(path).components().try_fold(0, step).is_none()
}

fn overlay(base: &mut Table, over: Table) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(over)) => overlay(base, over),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paths::write_private;

    fn load(user: &str, project: &str) -> Result<Config> {
        let (_dir, paths) = Paths::scratch();
        write_private(&paths.user_config(), user.as_bytes()).unwrap();
        write_private(&paths.project_config(), project.as_bytes()).unwrap();
        Config::load(&paths)
    }

    #[test]
    fn the_project_overrides_single_keys_under_either_spelling() {
        let user = "[integrations]\ngit = false\ndynamic_discovery = true";
        let config = load(
            user,
            "\u{feff}[integrations]\r\ndynamicDiscovery = false\r\n",
        )
        .unwrap();
        assert!(
            !config.integrations.git
                && !config.integrations.dynamic_discovery
                && config.integrations.spec
        );
        assert_eq!(config.warnings, [""; 0]);
    }

    #[test]
    fn a_project_cannot_name_a_server_a_command_or_an_outside_file() {
        let project = "[selector]\nkind = 'openai'\n[agents.codex]\ncommand = ['rm']\n[notify]\ncommand = ['rm']\n\
                       [docs]\nroots = ['a/../docs', '../x', '/etc']";
        let config = load("", project).unwrap();
        assert_eq!(config.selector.kind, SelectorKind::Local);
        assert!(config.agents.codex.command.is_empty() && config.notify.command.is_empty());
        assert_eq!(config.docs.roots.unwrap(), ["a/../docs"]);
        assert_eq!(config.warnings.len(), 5);
    }

    #[test]
    fn an_unknown_key_is_a_warning_and_a_wrong_value_an_error() {
        assert!(
            load("[docs]\nroot = []", "").unwrap().warnings[0]
                .ends_with("config.toml: unknown key `docs.root`")
        );
        let error = load("", "enabled = 'yes'").unwrap_err().to_string();
        assert!(
            error.contains(".ctxsup/config.toml") && error.contains("enabled"),
            "{error}"
        );
    }
}
