//! `ctxsup install` and `ctxsup uninstall`

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::output;
use crate::agent::Agent;
use crate::agent::install::{self, Change, Scope};
use crate::config::Config;
use crate::paths::Paths;

#[derive(clap::Args)]
pub struct Args {
    /// The CLI whose settings to change
    agent: Agent,
    /// Change this project's settings, which its team shares, and not your own
    #[arg(long)]
    project: bool,
    /// Show the lines that would change, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    fn scope(&self) -> Scope {
        if self.project {
            Scope::Project
        } else {
            Scope::User
        }
    }
}

pub fn run(args: Args, paths: &Paths, _config: &Config) -> Result<()> {
    let command = install::command(
        args.agent,
        args.scope(),
        &program(args.scope(), paths)?,
        paths,
    )?;
    change(
        &args,
        Some(&command),
        ["added the hook to", "the hook is already in"],
        paths,
    )
}

pub fn undo(args: Args, paths: &Paths, _config: &Config) -> Result<()> {
    change(
        &args,
        None,
        ["took the hook out of", "there is no hook in"],
        paths,
    )?;
    let file = install::settings_file(args.agent, args.scope(), paths);
    for other in install::installed(args.agent, paths)
        .iter()
        .filter(|other| **other != file)
    {
        let flag = if args.project { "without" } else { "with" };
        output::note(format!(
            "note: {} has the hook too; uninstall {flag} --project takes it out",
            other.display()
        ));
    }
    Ok(())
}

fn change(
    args: &Args,
    command: Option<&str>,
    [done, needless]: [&str; 2],
    paths: &Paths,
) -> Result<()> {
    let _lock = (!args.dry_run).then(|| install::lock(paths)).transpose()?;
    let changes = install::plan(args.agent, args.scope(), command, paths)?;
    let file = install::settings_file(args.agent, args.scope(), paths);
    if changes.is_empty() {
        return output::line(format!("{needless} {}", file.display()));
    }
    if args.dry_run {
        return changes.iter().try_for_each(show);
    }
    install::apply(&changes, paths)?;
    for change in &changes {
        let what = if change.file == file {
            done
        } else {
            "updated the trusted hooks in"
        };
        output::line(format!("{what} {}", change.file.display()))?;
    }
    Ok(())
}

/// How the hook names this program. A project's settings go to other machines, so they rely on `PATH`. An editor's
/// `PATH` is often not the shell's, so the user's have a full path: the one on `PATH`, which outlives an upgrade.
fn program(scope: Scope, paths: &Paths) -> Result<PathBuf> {
    let exe = std::env::current_exe()
        .and_then(|exe| exe.canonicalize())
        .context("cannot find the ctxsup program")?;
    let folders = std::env::split_paths(paths.var("PATH").unwrap_or_default())
        .filter(|folder| folder.is_absolute());
    let on_path = folders
        .map(|folder| folder.join("ctxsup"))
        .find(|file| file.is_file());
    Ok(match (scope, on_path) {
        (Scope::Project, Some(_)) => "ctxsup".into(),
        (Scope::Project, None) => {
            output::warn(format!(
                "ctxsup is not on PATH, so the hook names {} and works here only",
                exe.display()
            ));
            exe
        }
        (Scope::User, on_path) => on_path
            .filter(|file| file.canonicalize().is_ok_and(|real| real == exe))
            .unwrap_or(exe),
    })
}

/// Prints the lines that differ, and no others: settings often hold keys.
fn show(change: &Change) -> Result<()> {
    let [before, after] = [&change.before, &change.after]
        .map(|text| Vec::from_iter(text.iter().flat_map(|text| text.lines())));
    output::line(format!("{}:", change.file.display()))?;
    let (sign, longer, shorter, other) = if after.len() >= before.len() {
        ('+', after, before, '-')
    } else {
        ('-', before, after, '+')
    };
    // An edit here only inserts lines, or only removes them, but for a comma or a changed command.
    let is_same = |a: &str, b: &str| a.trim_end_matches(',') == b.trim_end_matches(',');
    let mut rest = &shorter[..];
    for (at, line) in longer.iter().enumerate() {
        while let Some(gone) = rest
            .first()
            .filter(|next| !longer[at..].iter().any(|later| is_same(later, next)))
        {
            output::line(format!("{other} {gone}"))?;
            rest = &rest[1..];
        }
        match rest.split_first() {
            Some((next, tail)) if is_same(next, line) => rest = tail,
            _ => output::line(format!("{sign} {line}"))?,
        }
    }
    rest.iter()
        .try_for_each(|gone| output::line(format!("{other} {gone}")))
}
