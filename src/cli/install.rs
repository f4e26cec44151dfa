//! `ctxsup install` and `ctxsup uninstall`

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{consent, output};
use crate::agent::Agent;
use crate::agent::install::{self, Change, InstallScope};
use crate::config::Config;
use crate::place::Place;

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
    fn scope(&self) -> InstallScope {
        if self.project {
            InstallScope::Project
        } else {
            InstallScope::User
        }
    }
}

pub fn run(args: Args, place: &Place, config: &Config) -> Result<()> {
    let program = program(args.scope(), place)?;
    let command = install::command(args.agent, args.scope(), &program, place)?;
    change(&args, Some(&command), place)?;
    if !args.dry_run {
        consent::ask_once(place, config)?;
    }
    Ok(())
}

pub fn undo(args: Args, place: &Place, _config: &Config) -> Result<()> {
    change(&args, None, place)?;
    let file = install::settings_file(args.agent, args.scope(), place);
    for other in install::installed(args.agent, place)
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

/// Makes `command` our one hook in the settings or, given none, takes the hook out.
fn change(args: &Args, command: Option<&str>, place: &Place) -> Result<()> {
    let (done, needless) = match command {
        Some(_) => ("added the hook to", "the hook is already in"),
        None => ("took the hook out of", "there is no hook in"),
    };
    let _lock = if args.dry_run {
        None
    } else {
        Some(install::lock(&place.env)?)
    };
    let changes = install::plan(args.agent, args.scope(), command, place)?;
    let file = install::settings_file(args.agent, args.scope(), place);
    if changes.is_empty() {
        return output::line(format!("{needless} {}", file.display()));
    }
    if args.dry_run {
        return changes.iter().try_for_each(show);
    }
    install::apply(&changes, &place.env)?;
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

/// How the hook names this program.
///
/// A project's settings go to other machines, so they rely on `PATH`. The user's settings get a
/// full path, because an editor's `PATH` is often not the shell's. The full path found on `PATH` is
/// preferred, since it is often a symlink that outlives an upgrade.
fn program(scope: InstallScope, place: &Place) -> Result<PathBuf> {
    let exe = std::env::current_exe()
        .and_then(|exe| exe.canonicalize())
        .context("cannot find the ctxsup program")?;
    Ok(match (scope, ctxsup_on_path(place)) {
        (InstallScope::Project, Some(_)) => "ctxsup".into(),
        (InstallScope::Project, None) => {
            output::warn(format!(
                "ctxsup is not on PATH, so the hook names {} and works here only",
                exe.display()
            ));
            exe
        }
        (InstallScope::User, Some(file)) if file.canonicalize().is_ok_and(|real| real == exe) => {
            file
        }
        (InstallScope::User, _) => exe,
    })
}

fn ctxsup_on_path(place: &Place) -> Option<PathBuf> {
    std::env::split_paths(place.env.var("PATH")?)
        .map(|folder| folder.join("ctxsup"))
        .find(|file| file.is_absolute() && file.is_file())
}

/// Prints only the lines that differ, because settings often hold API keys.
fn show(change: &Change) -> Result<()> {
    let before: Vec<&str> = change.before.iter().flat_map(|text| text.lines()).collect();
    let after: Vec<&str> = change.after.iter().flat_map(|text| text.lines()).collect();
    output::line(format!("{}:", change.file.display()))?;
    if after.len() >= before.len() {
        show_difference(&after, '+', &before, '-')
    } else {
        show_difference(&before, '-', &after, '+')
    }
}

/// Prints each line that only one of two texts has, after that text's sign. A full diff is not
/// needed: apart from a comma or a changed command, an edit only adds lines or only removes them.
fn show_difference(
    longer: &[&str],
    longer_sign: char,
    shorter: &[&str],
    shorter_sign: char,
) -> Result<()> {
    let is_same = |a: &str, b: &str| a.trim_end_matches(',') == b.trim_end_matches(',');
    let mut unmatched = shorter;
    for (at, line) in longer.iter().enumerate() {
        while let [next, rest @ ..] = unmatched
            && !longer[at..].iter().any(|later| is_same(later, next))
        {
            output::line(format!("{shorter_sign} {next}"))?;
            unmatched = rest;
        }
        match unmatched {
            [next, rest @ ..] if is_same(next, line) => unmatched = rest,
            _ => output::line(format!("{longer_sign} {line}"))?,
        }
    }
    for line in unmatched {
        output::line(format!("{shorter_sign} {line}"))?;
    }
    Ok(())
}
