//! The prompt flags of `ctxsup run`: what to add to an agent's instructions for one session.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::output;
use crate::agent::{Agent, instructions};
use crate::append::{self, Conflict, Merged, Quote, Source};
use crate::config::Config;
use crate::paths::Paths;
use crate::text;

/// Set on each flag, because a heading for the whole struct would also take in the arguments declared after it.
const HEADING: &str = "Instructions";

/// More warnings than this would scroll the first ones off the screen.
const SHOWN_CONFLICTS: usize = 8;

#[derive(clap::Args, Default)]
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
    pub session_restore: Option<String>,
    /// Replace the agent's own system prompt; it still loads its instruction files
    #[arg(help_heading = HEADING, long, value_name = "TEXT|FILE", allow_hyphen_values = true)]
    system_prompt: Option<String>,
    /// What to do when an append contradicts earlier instructions
    #[arg(help_heading = HEADING, long, value_name = "MODE", value_enum, default_value_t)]
    conflict_mode: ConflictMode,
    /// The same as --conflict-mode force
    #[arg(help_heading = HEADING, long)]
    force: bool,
    /// Show the base and appended instructions, and start nothing
    #[arg(help_heading = HEADING, long)]
    pub dry_run: bool,
    /// Print the dry run as JSON
    #[arg(help_heading = HEADING, long, requires = "dry_run")]
    pub json: bool,
    /// Show token estimates, and the duplicates that were left out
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

#[derive(Default)]
pub struct Prepared {
    /// The whole `## SESSION CONTEXT (Appended)` block, duplicates left out.
    pub block: Option<String>,
    pub system_prompt: Option<String>,
    /// Each append's origin and text, as loaded.
    pub appends: Vec<(String, String)>,
    /// Whole lines for stderr.
    pub notices: Vec<String>,
    base: Vec<Source>,
    merged: Option<Merged>,
    conflicts: Vec<Conflict>,
}

/// Loads, merges and checks what the flags ask for: first `restored`, then templates, then appends, and last the
/// appends that it takes out of `agent_args`, where ours would override them.
pub fn prepare(
    flags: &Flags,
    agent: Agent,
    agent_args: &mut Vec<OsString>,
    restored: Vec<(String, String)>,
    paths: &Paths,
    config: &Config,
) -> Result<Prepared> {
    let mut notices = Vec::new();
    let (late_appends, late_system) = take_prompt_flags(agent_args)?;
    let mut appends: Vec<_> = restored
        .into_iter()
        .map(|(origin, text)| Source::new(origin, text))
        .collect();
    for name in &flags.append_template {
        let claude = [paths.project.join(".claude"), Agent::Claude.home(paths)];
        let [project, home] = claude.map(|folder| folder.join("prompts/templates"));
        appends.push(append::template(
            name,
            &paths.project,
            &project,
            &[home, paths.config.join("templates")],
        )?);
    }
    for argument in flags.append_system_prompt.iter().chain(&late_appends) {
        appends.push(load(argument, paths, &mut notices)?);
    }
    appends.retain(|source| !source.text.trim().is_empty());
    let size: usize = appends.iter().map(|source| source.text.len()).sum();
    ensure!(
        size <= append::MAX_TEXT,
        "the appended text is {size} bytes in all, and the limit is 1 MiB"
    );

    let mut replacements = flags.system_prompt.iter().chain(&late_system);
    let system = replacements
        .next()
        .map(|argument| load(argument, paths, &mut notices))
        .transpose()?;
    ensure!(
        replacements.next().is_none(),
        "--system-prompt is given more than once"
    );
    if let Some(source) = &system {
        ensure!(
            !source.text.trim().is_empty(),
            "the system prompt from {} is empty",
            source.origin
        );
    }
    let system_prompt = system.as_ref().map(|source| source.text.clone());
    if appends.is_empty() && !flags.dry_run && !flags.verbose {
        return Ok(Prepared {
            system_prompt,
            notices,
            ..Prepared::default()
        });
    }

    let files = instructions::read(agent, paths)
        .into_iter()
        .map(|(path, text)| Source::new(shown(&path, paths), text));
    let base: Vec<_> = system.into_iter().chain(files).collect();
    let mode = match flags.conflict_mode {
        ConflictMode::Warn if flags.force => ConflictMode::Force,
        mode => mode,
    };
    let review = append::review(&base, &appends);
    let merged = append::join(&base, &appends, review.repeats);
    let conflicts = if mode == ConflictMode::Silent {
        Vec::new()
    } else {
        review.conflicts
    };
    if !flags.dry_run {
        conflicts
            .iter()
            .take(100)
            .for_each(|conflict| log::warn!("{}", describe(conflict).join(" ")));
    }
    if mode == ConflictMode::Warn {
        for [what, earlier, later] in conflicts.iter().take(SHOWN_CONFLICTS).map(describe) {
            notices.extend([
                format!("warning: {what}"),
                format!("  {earlier}"),
                format!("  {later}"),
            ]);
        }
        if review.cut_short {
            notices.push(
                "note: the appends are too long to check in full for conflicts and duplicates"
                    .into(),
            );
        }
        if let more @ 1.. = conflicts.len().saturating_sub(SHOWN_CONFLICTS) {
            notices.push(format!(
                "warning: {more} more conflicts; --dry-run --json lists them"
            ));
        }
    }
    let appends = appends
        .into_iter()
        .map(|source| (source.origin, source.text))
        .collect();
    let block = merged.block.clone();
    let mut prepared = Prepared {
        block,
        system_prompt,
        appends,
        notices,
        base,
        merged: Some(merged),
        conflicts,
    };
    prepared.add_figures(flags, config.append.token_budget);
    Ok(prepared)
}

impl Prepared {
    /// Prints what `--dry-run` shows.
    pub fn preview(&self, json: bool) -> Result<()> {
        self.notices.iter().for_each(output::note);
        if json {
            return output::json(&self.to_json());
        }
        for (index, source) in self.base.iter().enumerate() {
            let role = if index == 0 && self.system_prompt.is_some() {
                "system prompt"
            } else {
                "base"
            };
            output::line(format!(
                "===== {role}: {} =====\n{}\n",
                source.origin,
                source.text.trim_end()
            ))?;
        }
        if self.base.is_empty() {
            output::line("===== base: no instruction files =====\n")?;
        }
        let origins: Vec<_> = self
            .appends
            .iter()
            .map(|(origin, _)| origin.as_str())
            .collect();
        match &self.block {
            Some(block) => output::line(format!(
                "===== appended: {} =====\n{}",
                origins.join(", "),
                block.trim_end()
            )),
            None => output::line("===== appended: nothing ====="),
        }
    }

    fn to_json(&self) -> serde_json::Value {
        let conflicts = self.conflicts.iter().map(|Conflict { base, append, category, severity, .. }| {
            json!({
                "base": base.text, "append": append.text, "file": base.origin, "line": base.line,
                "category": category.to_string(), "severity": severity.to_string(),
            })
        });
        let duplicates = self.merged.iter().flat_map(|merged| &merged.duplicates);
        let duplicates =
            duplicates.map(|found| json!({"base": found.base.text, "append": found.append.text}));
        let (base, append) = self.tokens();
        json!({
            "prompt": self.merged.as_ref().map(|merged| merged.prompt(&self.base)).unwrap_or_default(),
            "conflicts": conflicts.collect::<Vec<_>>(),
            "duplicates": duplicates.collect::<Vec<_>>(),
            "tokens": {"base": base, "append": append, "total": base + append},
        })
    }

    fn tokens(&self) -> (usize, usize) {
        let base = self
            .base
            .iter()
            .map(|source| text::tokens(&source.text))
            .sum();
        (base, self.block.as_deref().map_or(0, text::tokens))
    }

    fn add_figures(&mut self, flags: &Flags, budget: usize) {
        let (base, append) = self.tokens();
        if append > budget {
            self.notices.push(format!(
                "warning: the appends take about {append} tokens, past the budget of {budget} (append.token_budget)"
            ));
        }
        if flags.verbose || (flags.dry_run && !flags.json) {
            for found in self.merged.iter().flat_map(|merged| &merged.duplicates) {
                let (text, base) = (text::one_line(&found.append.text, 120), &found.base);
                self.notices.push(format!(
                    "left out, as {}:{} says the same: {text}",
                    base.origin, base.line
                ));
            }
        }
        if flags.verbose {
            self.notices.push(format!(
                "tokens (estimated): base {base}, append {append}, total {}",
                base + append
            ));
        }
    }
}

/// A nudge towards the agent's instruction file, for an append that has now been given to `launches` sessions.
pub fn reuse_notice(agent: Agent, origin: &str, launches: usize) -> Option<String> {
    let file = instructions::file_name(agent);
    (launches > 5).then(|| {
        format!(
            "note: the same append ({origin}) in {launches} launches. Consider adding to {file}"
        )
    })
}

fn load(argument: &str, paths: &Paths, notices: &mut Vec<String>) -> Result<Source> {
    // A shell leaves the tilde in `@~/notes.md` alone.
    let expanded = argument
        .strip_prefix("@~/")
        .map(|rest| format!("@{}", paths.home.join(rest).display()));
    let mut source = append::load(expanded.as_deref().unwrap_or(argument), &paths.cwd)?;
    if source.origin == Source::INLINE && append::looks_like_a_path(argument) {
        notices.push(format!(
            "warning: `{argument}` looks like a path, but there is no such file; it is used as text"
        ));
    }
    source.origin = shown(Path::new(&source.origin), paths);
    if source.text.trim().is_empty() {
        notices.push(format!(
            "warning: the append from {} is empty",
            source.origin
        ));
    }
    Ok(source)
}

fn shown(path: &Path, paths: &Paths) -> String {
    path.strip_prefix(&paths.project)
        .unwrap_or(path)
        .display()
        .to_string()
}

fn describe(conflict: &Conflict) -> [String; 3] {
    let place = |quote: &Quote| {
        format!(
            "{}:{}: {}",
            quote.origin,
            quote.line,
            text::one_line(&quote.text, 200)
        )
    };
    let what = format!(
        "conflict ({}, severity {}); the later instruction wins",
        conflict.category, conflict.severity
    );
    [what, place(&conflict.base), place(&conflict.append)]
}

/// Removes the prompt flags from an agent's arguments, and returns the appends and system prompts that they gave.
fn take_prompt_flags(args: &mut Vec<OsString>) -> Result<(Vec<String>, Vec<String>)> {
    let (mut appends, mut system) = (Vec::new(), Vec::new());
    let mut rest = std::mem::take(args).into_iter();
    while let Some(arg) = rest.next() {
        let word = arg.to_string_lossy();
        let (flag, joined) = word
            .split_once('=')
            .map_or((&*word, None), |(flag, value)| (flag, Some(value)));
        let list = match flag.strip_suffix("-file").unwrap_or(flag) {
            "--append-system-prompt" => &mut appends,
            "--system-prompt" => &mut system,
            _ => {
                // What follows the agent's own `--` is its prompt.
                let is_last = arg == "--";
                args.push(arg);
                args.extend(rest.by_ref().take(if is_last { usize::MAX } else { 0 }));
                continue;
            }
        };
        let value = joined
            .map(str::to_owned)
            .or_else(|| Some(rest.next()?.to_string_lossy().into_owned()));
        let value = value.with_context(|| format!("{flag} needs a value"))?;
        list.push(if flag.ends_with("-file") {
            format!("@{value}")
        } else {
            value
        });
    }
    Ok((appends, system))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompt_flags_are_taken_out_of_the_agents_arguments_up_to_its_own_separator() {
        let line = "--model m --append-system-prompt a --system-prompt-file=s --append-system-prompt-file f -- --system-prompt";
        let mut args = line.split(' ').map(OsString::from).collect();
        let (appends, system) = take_prompt_flags(&mut args).unwrap();
        assert_eq!(
            (appends, system),
            (vec!["a".into(), "@f".into()], vec!["@s".into()])
        );
        assert_eq!(args, ["--model", "m", "--", "--system-prompt"]);
    }

    #[test]
    fn the_sixth_launch_suggests_the_agents_own_file() {
        assert_eq!(reuse_notice(Agent::Claude, "a.md", 5), None);
        assert!(
            reuse_notice(Agent::Claude, "a.md", 6)
                .unwrap()
                .contains("Consider adding to CLAUDE.md")
        );
        assert!(
            reuse_notice(Agent::Codex, "a.md", 7)
                .unwrap()
                .contains("Consider adding to AGENTS.md")
        );
    }
}
