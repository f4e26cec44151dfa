//! `ctxsup completions`, and the test that keeps the generated files in `man/` and `contrib/` current.

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::config::Config;
use crate::paths::Paths;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub fn run(args: Args, _paths: &Paths, _config: &Config) -> Result<()> {
    Ok(io::stdout().write_all(&script(args.shell))?)
}

// Into a buffer, because the generator panics on a closed pipe.
fn script(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ctxsup", &mut script);
    script
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::fs;
    use std::path::Path;

    use super::*;

    /// The date on the man pages, which is that of the release.
    const DATE: &str = "2026-12-25";

    const MANUAL_END: &str = r#".SH ENVIRONMENT
.TP
.B CTXSUP_DISABLE
If set to 1, nothing is injected.
.TP
.B CLAUDE_CONFIG_DIR, GEMINI_CLI_HOME, CODEX_HOME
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
            MANUAL_END
        } else {
            ".SH SEE ALSO\n.BR ctxsup (1)\n"
        };
        files.insert(
            format!("man/{name}.1"),
            tidy(&String::from_utf8(roff).unwrap()) + end,
        );
        command
            .get_subcommands()
            .for_each(|verb| add_pages(verb, files));
    }

    /// Mends what `mandoc -T lint` finds in clap_mangen's output: needless breaks, trailing spaces and long lines.
    fn tidy(roff: &str) -> String {
        let mut lines: Vec<String> = Vec::new();
        for line in roff.lines().map(str::trim_end) {
            let is_break = |line: &str| ["", ".br", ".sp"].contains(&line);
            if is_break(line)
                && lines
                    .last()
                    .is_some_and(|last| is_break(last) || last.starts_with(".SH"))
            {
                continue;
            }
            lines.push(String::new());
            for word in if line.is_empty() { ".sp" } else { line }.split(' ') {
                let length = lines.last().map_or(0, String::len);
                let follows_tag = lines
                    .iter()
                    .rev()
                    .nth(1)
                    .is_some_and(|above| above == ".TP");
                if length > 0 && length + word.len() > 78 && !line.starts_with('.') && !follows_tag
                {
                    // At the start of a line, these would begin a request.
                    lines.push(format!(
                        "{}{word}",
                        if word.starts_with(['.', '\'']) {
                            "\\&"
                        } else {
                            ""
                        }
                    ));
                } else if let Some(last) = lines.last_mut() {
                    *last += &format!("{}{word}", if length > 0 { " " } else { "" });
                }
            }
        }
        lines.join("\n") + "\n"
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
                String::from_utf8(script(shell)).unwrap(),
            );
        }

        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let folders = ["man", "contrib/completions"].map(|folder| root.join(folder));
        let files = || {
            folders
                .iter()
                .flat_map(fs::read_dir)
                .flatten()
                .map(|entry| entry.unwrap().path())
        };
        if std::env::var_os("UPDATE").is_some() {
            files().for_each(|file| fs::remove_file(file).unwrap());
            folders
                .iter()
                .for_each(|folder| fs::create_dir_all(folder).unwrap());
            wanted
                .iter()
                .for_each(|(name, text)| fs::write(root.join(name), text).unwrap());
        }
        let named = |file: std::path::PathBuf| {
            (
                file.strip_prefix(root).unwrap().display().to_string(),
                fs::read_to_string(&file).unwrap(),
            )
        };
        let found: BTreeMap<_, _> = files().map(named).collect();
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
}
