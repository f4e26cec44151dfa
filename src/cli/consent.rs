//! Asking the user, once, whether their agent's own model may choose the docs.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use toml_edit::DocumentMut;

use super::output;
use crate::config::Config;
use crate::files::write_private;
use crate::place::Place;
use crate::text;

/// Asks if there is a terminal and the user's config does not say yet, and writes the answer there.
/// Returns the config as it then is.
pub fn ask_once(place: &Place, config: &Config) -> Result<Config> {
    let file = place.env.user_config();
    let has_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    if !has_terminal || !config.enabled || is_answered(&read(&file)?) {
        return Ok(config.clone());
    }
    output::note(
        "ctxsup chooses docs much better if your agent's own small model helps it.\n\
         Cost: one call of about 2,000 tokens for each prompt, on your account, in the background.",
    );
    let kind = match output::ask("May it? [y/N]")? {
        None => return Ok(config.clone()),
        Some(answer) if output::is_yes(&answer) => "agent",
        Some(_) => "local",
    };
    let setting = format!("`selector.kind = \"{kind}\"`");
    match write(&file, kind) {
        Ok(()) => output::note(format!("wrote {setting} to {}", file.display())),
        Err(error) => output::warn(format!("{error:#}; add {setting} to it yourself")),
    }
    Config::load(place)
}

fn read(file: &Path) -> Result<DocumentMut> {
    let text = if file.exists() {
        text::read(file, text::MAX_FILE)?
    } else {
        String::new()
    };
    text.parse()
        .with_context(|| format!("invalid config {}", file.display()))
}

fn is_answered(config: &DocumentMut) -> bool {
    config
        .get("selector")
        .is_some_and(|selector| selector.get("kind").is_some())
}

/// The file is read again, since the user may have taken long to answer.
fn write(file: &Path, kind: &str) -> Result<()> {
    let mut config = read(file)?;
    config.entry("selector").or_insert_with(toml_edit::table)["kind"] = toml_edit::value(kind);
    // It may be a link into the user's dotfiles.
    let real = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let is_read_only = real
        .metadata()
        .is_ok_and(|meta| meta.permissions().readonly());
    ensure!(!is_read_only, "{} is read-only", file.display());
    write_private(&real, config.to_string().as_bytes())
}
