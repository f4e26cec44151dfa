//! The prompt flags of `ctxsup run`, and what `--dry-run` and `--verbose` print.

use std::ffi::OsString;

use anyhow::Result;
use serde_json::json;

use super::output;
use crate::agent::Agent;
use crate::config::{Config, ConflictCheck};
use crate::place::Place;
use crate::session::appends::{self, Comparison, Loaded, PromptOptions};
use crate::text;

/// The help heading. It is set on each flag, because a heading for the whole struct would also take
/// in the arguments that are declared after it.
const HEADING: &str = "Instructions";

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Add instructions for this session only; repeat to add more, in order
    #[arg(help_heading = HEADING, long, value_name = "TEXT|FILE|@FILE", allow_hyphen_values = true)]
    append_system_prompt: Vec<String>,
    /// Add a named template: `security`, `performance` or one of your own
    #[arg(help_heading = HEADING, long, value_name = "NAME")]
    append_template: Vec<String>,
    /// Add an earlier session's appends again
    #[arg(help_heading = HEADING, long, value_name = "SESSION")]
    session_restore: Option<String>,
    /// Replace the agent's own system prompt; it still loads its instruction files
    #[arg(help_heading = HEADING, long, value_name = "TEXT|FILE", allow_hyphen_values = true)]
    system_prompt: Option<String>,
    /// What to do when an append contradicts earlier instructions
    #[arg(help_heading = HEADING, long, value_name = "MODE", value_enum, default_value_t)]
    conflict_mode: ConflictMode,
    /// What looks for contradictions [default: selector.conflict_check in the config, else rules]
    #[arg(help_heading = HEADING, long, value_name = "CHECK", value_enum)]
    conflict_check: Option<ConflictCheck>,
    /// The same as --conflict-mode force
    #[arg(help_heading = HEADING, long)]
    force: bool,
    /// Show the base and appended instructions, and start nothing
    #[arg(help_heading = HEADING, long)]
    pub dry_run: bool,
    /// Print the dry run as JSON
    #[arg(help_heading = HEADING, long, requires = "dry_run")]
    json: bool,
    /// Show token estimates, and the repeated sentences that were left out
    #[arg(help_heading = HEADING, long)]
    verbose: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum ConflictMode {
    /// Warn, and go on
    #[default]
    Warn,
    /// Only write it to the log
    Force,
    /// Do not check
    Silent,
}

impl Flags {
    /// Reads the instructions that the flags name, and any among `agent_args`.
    pub fn load(&self, agent_args: &mut Vec<OsString>, place: &Place) -> Result<Loaded> {
        let mut restored = Vec::new();
        if let Some(earlier) = &self.session_restore {
            restored = appends::of_session(&place.env, earlier)?;
            if restored.is_empty() {
                output::warn(format!(
                    "session {earlier} has no appended instructions to restore"
                ));
            }
        }
        let request = PromptOptions {
            restored,
            templates: &self.append_template,
            appends: &self.append_system_prompt,
            system_prompt: self.system_prompt.as_ref(),
        };
        appends::load(request, agent_args, place)
    }

    /// Compares the appends with the agent's instruction files, and adds to `loaded` the notices
    /// that the flags ask for. The files are not read if there is nothing to append or to show.
    pub fn compare(
        &self,
        loaded: &mut Loaded,
        agent: Agent,
        place: &Place,
        config: &Config,
    ) -> Option<Comparison> {
        if loaded.appends.is_empty() && !self.dry_run && !self.verbose {
            return None;
        }
        let mut comparison =
            Comparison::new(&loaded.appends, loaded.system_prompt.as_ref(), agent, place);
        if self.conflict_mode != ConflictMode::Silent {
            let check = self
                .conflict_check
                .unwrap_or(config.selector.conflict_check);
            let warning = comparison.check_further(&loaded.appends, check, agent, place, config);
            loaded.notices.extend(warning);
        }
        match self.conflict_mode {
            ConflictMode::Warn if !self.force => {
                loaded.notices.extend(comparison.conflict_notices())
            }
            ConflictMode::Warn | ConflictMode::Force => {}
            ConflictMode::Silent => comparison.conflicts.clear(),
        }
        if !self.dry_run {
            comparison.log_conflicts();
        }
        loaded.notices.extend(comparison.budget_notice(config));
        Some(comparison)
    }

    /// Prints the duplicates that were left out and the token estimates, if the flags ask for them.
    pub fn print_details(&self, comparison: &Comparison) {
        if self.verbose || (self.dry_run && !self.json) {
            for duplicate in &comparison.merged.duplicates {
                let text = text::one_line(&duplicate.append.text, 120);
                let base = &duplicate.base;
                output::note(format!(
                    "left out, as {}:{} says the same: {text}",
                    base.origin, base.line
                ));
            }
        }
        if self.verbose {
            let base = comparison.base_tokens();
            let append = comparison.append_tokens();
            let total = base + append;
            output::note(format!(
                "tokens (estimated): base {base}, append {append}, total {total}"
            ));
        }
    }

    pub fn print_dry_run(&self, loaded: &Loaded, comparison: &Comparison) -> Result<()> {
        loaded.notices.iter().for_each(output::notice);
        self.print_details(comparison);
        if self.json {
            return output::json(&to_json(comparison));
        }
        for (index, source) in comparison.base.iter().enumerate() {
            let is_system_prompt = index == 0 && loaded.system_prompt.is_some();
            let role = if is_system_prompt {
                "system prompt"
            } else {
                "base"
            };
            let text = source.text.trim_end();
            output::line(format!("===== {role}: {} =====\n{text}\n", source.origin))?;
        }
        if comparison.base.is_empty() {
            output::line("===== base: no instruction files =====\n")?;
        }
        let Some(append) = comparison.append() else {
            return output::line("===== appended: nothing =====");
        };
        let origins: Vec<&str> = loaded
            .appends
            .iter()
            .map(|source| source.origin.as_str())
            .collect();
        output::line(format!(
            "===== appended: {} =====\n{}",
            origins.join(", "),
            append.trim_end()
        ))
    }
}

fn to_json(comparison: &Comparison) -> serde_json::Value {
    let mut conflicts = Vec::new();
    for conflict in &comparison.conflicts {
        conflicts.push(json!({
            "base": conflict.base.text,
            "append": conflict.append.text,
            "file": conflict.base.origin,
            "line": conflict.base.line,
            "category": conflict.category.to_string(),
            "severity": conflict.severity.to_string(),
        }));
    }
    let mut duplicates = Vec::new();
    for duplicate in &comparison.merged.duplicates {
        duplicates.push(json!({"base": duplicate.base.text, "append": duplicate.append.text}));
    }
    let base = comparison.base_tokens();
    let append = comparison.append_tokens();
    json!({
        "prompt": comparison.merged.prompt(&comparison.base),
        "conflicts": conflicts,
        "duplicates": duplicates,
        "tokens": {"base": base, "append": append, "total": base + append},
    })
}
