//! The test that keeps the generated files in `man/` and `contrib/` current.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use super::completions::script;
use crate::agent::Agent;

/// The date on the man pages, which is that of the release.
const DATE: &str = "2026-12-25";

const MANUAL_END: &str = r#".SH ENVIRONMENT
.TP
.B CTXSUP_DISABLE
If set to 1, nothing is injected.
.TP
.B {HOME_VARS}
Where each agent keeps its settings, as for the agent itself.
.SH FILES
.TP
.I $XDG_CONFIG_HOME/ctxsup/
The user's config.toml, global docs in docs/, and templates in templates/.
.TP
.I .ctxsup/config.toml
A project's config.
.TP
.I $XDG_STATE_HOME/ctxsup/
The sessions database and the log.
.TP
.I $XDG_CACHE_HOME/ctxsup/
Search caches and models; safe to delete.
.SH EXIT STATUS
0 on success, 1 on failure and 2 on wrong usage.
An attached run ends with the agent's status, and the hook always with 0.
"#;

fn add_pages(command: &clap::Command, files: &mut BTreeMap<String, String>) {
    let name = command.get_display_name().unwrap_or(command.get_name());
    let page = clap_mangen::Man::new(command.clone())
        .title(name.to_uppercase())
        .date(DATE);
    let mut roff = Vec::new();
    page.source("ctxsup")
        .manual("ctxsup manual")
        .render(&mut roff)
        .unwrap();
    let end = if name == "ctxsup" {
        let home_vars = Agent::ALL.map(|agent| agent.spec().home_var);
        MANUAL_END.replace("{HOME_VARS}", &home_vars.join(", "))
    } else {
        ".SH SEE ALSO\n.BR ctxsup (1)\n".to_owned()
    };
    files.insert(
        format!("man/{name}.1"),
        tidy(&String::from_utf8(roff).unwrap()) + &end,
    );
    for verb in command.get_subcommands() {
        add_pages(verb, files);
    }
}

/// Mends what `mandoc -T lint` finds in clap_mangen's output: needless breaks, trailing spaces
/// and long lines.
fn tidy(roff: &str) -> String {
    let is_break = |line: &str| ["", ".br", ".sp"].contains(&line);
    let mut lines: Vec<String> = Vec::new();
    for line in roff.lines().map(str::trim_end) {
        let previous = lines.last().map_or("", String::as_str);
        if is_break(line) && (is_break(previous) || previous.starts_with(".SH")) {
            continue;
        }
        if line.is_empty() {
            lines.push(".sp".into());
        } else if line.starts_with('.') || previous == ".TP" {
            // A request, and the tag that follows `.TP`, must each stay on one line.
            lines.push(line.trim_start_matches(' ').into());
        } else {
            lines.extend(wrap(line));
        }
    }
    lines.join("\n") + "\n"
}

fn wrap(text: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut line = String::new();
    for word in text.split(' ') {
        if !line.is_empty() && line.len() + word.len() > 78 {
            lines.push(std::mem::take(&mut line));
            // At the start of a line, these characters would begin a request.
            if word.starts_with(['.', '\'']) {
                line += "\\&";
            }
        } else if !line.is_empty() {
            line.push(' ');
        }
        line += word;
    }
    lines.push(line);
    lines
}

#[test]
fn the_man_pages_and_completions_match_the_flags() {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let mut wanted = BTreeMap::new();
    add_pages(&command, &mut wanted);
    for (shell, name) in [
        (Shell::Bash, "ctxsup.bash"),
        (Shell::Zsh, "_ctxsup"),
        (Shell::Fish, "ctxsup.fish"),
    ] {
        wanted.insert(
            format!("contrib/completions/{name}"),
            String::from_utf8(script(shell, Cli::command())).unwrap(),
        );
    }

    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let update = std::env::var_os("UPDATE").is_some();
    let mut found = BTreeMap::new();
    for folder in ["man", "contrib/completions"] {
        if update {
            // The folder is missing if the files have never been generated.
            let _ = fs::remove_dir_all(root.join(folder));
            fs::create_dir_all(root.join(folder)).unwrap();
            for (name, text) in wanted.iter().filter(|(name, _)| name.starts_with(folder)) {
                fs::write(root.join(name), text).unwrap();
            }
        }
        for entry in fs::read_dir(root.join(folder)).unwrap() {
            let entry = entry.unwrap();
            let name = format!("{folder}/{}", entry.file_name().display());
            found.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
    let stale: Vec<_> = wanted
        .keys()
        .chain(found.keys())
        .filter(|name| wanted.get(*name) != found.get(*name))
        .collect();
    assert!(
        stale.is_empty(),
        "run `UPDATE=1 cargo test --lib completions` to renew {stale:?}"
    );
}
