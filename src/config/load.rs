//! Reading the config files and combining them.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use toml::{Table, Value};

use super::confine::confine;
use super::settings::Config;
use crate::env::Env;
use crate::place::Place;
use crate::text;

impl Config {
    pub fn load(place: &Place) -> Result<Self> {
        let mut warnings = Vec::new();
        let mut merged = read(&place.env.user_config(), None, &mut warnings)?;
        place.check_links(&place.project_config())?;
        let (mut project_include, mut project_exclude) = (Vec::new(), Vec::new());
        for file in place.project_configs() {
            let mut table = read(&file, Some(&merged), &mut warnings)?;
            project_include.extend(take_list(&mut table, "include"));
            project_exclude
                .extend(Some(take_list(&mut table, "exclude")).filter(|it| !it.is_empty()));
            overlay(&mut merged, table);
        }
        let mut config: Self = merged
            .try_into()
            .context("cannot combine the user's and the project's config")?;
        config.docs.project_include = project_include;
        config.docs.project_exclude = project_exclude;
        config.enabled &= !switched_off(&place.env);
        config.warnings = warnings;
        Ok(config)
    }
}

/// Whether the environment says to add nothing to prompts.
pub fn switched_off(env: &Env) -> bool {
    env.var("CTXSUP_DISABLE")
        .is_some_and(|value| !matches!(value, "0" | "false"))
}

/// One file's settings, checked by themselves so that an error or warning can name the file.
/// For a project's file, `outer` has the settings that it is laid over.
fn read(file: &Path, outer: Option<&Table>, warnings: &mut Vec<String>) -> Result<Table> {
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
    if table.remove("model").is_some() {
        warn("delete the section `[model]`: ctxsup no longer has an embedding model".into());
    }
    if let Some(outer) = outer {
        confine(&mut table, outer, &mut warn);
    }
    let _: Config =
        serde_ignored::deserialize(table.clone(), |key| warn(format!("unknown key `{key}`")))
            .map_err(invalid)?;
    Ok(table)
}

/// Takes a list out of `[docs]`, so that it adds to the user's and does not replace it.
fn take_list(table: &mut Table, key: &str) -> Vec<String> {
    let list = table
        .get_mut("docs")
        .and_then(|docs| docs.as_table_mut()?.remove(key));
    list.and_then(|list| list.try_into().ok())
        .unwrap_or_default()
}

/// Sets each key of `over` in `base`. Tables that both have are merged key by key.
fn overlay(base: &mut Table, over: Table) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(over)) => overlay(base, over),
            (Some(Value::Array(base)), Value::Array(over)) if key == "rules" => base.extend(over),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::Agent;
    use crate::config::settings::SelectorKind;
    use crate::files::write_private;

    fn load(user: &str, project: &str) -> Result<Config> {
        let (_dir, place) = Place::scratch();
        write_private(&place.env.user_config(), user.as_bytes()).unwrap();
        write_private(&place.project_config(), project.as_bytes()).unwrap();
        Config::load(&place)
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
        assert!(
            config.agents.configured(Agent::Codex).is_empty() && config.notify.command.is_empty()
        );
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

    #[test]
    fn an_agent_is_configured_by_its_name_and_an_unknown_name_is_a_warning() {
        let user = "[agents.gemini]\ncommand = ['g']\nflag = 1\n[agents.other]\ncommand = 1";
        let config = load(user, "").unwrap();
        assert_eq!(config.agents.configured(Agent::Gemini), ["g"]);
        assert!(config.agents.configured(Agent::Claude).is_empty());
        assert_eq!(config.warnings.len(), 2);
        assert!(config.warnings[0].ends_with("unknown key `agents.gemini.flag`"));
        assert!(config.warnings[1].ends_with("unknown key `agents.other`"));
    }
}
