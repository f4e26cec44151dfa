//! `ctxsup completions`

use std::collections::BTreeSet;
use std::io::{self, Write};

use anyhow::Result;
use clap_complete::Shell;

use super::output;
use crate::env::Env;
use crate::session::liveness;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub fn run(args: Args, command: clap::Command) -> Result<()> {
    Ok(io::stdout().write_all(&script(args.shell, command))?)
}

/// Prints the name of each session on a line, for the scripts to complete with.
pub fn print_session_names(env: &Env) -> Result<()> {
    if !env.database().exists() {
        return Ok(());
    }
    let sessions = liveness::open(env)?.read(|tx| tx.sessions())?;
    let names: BTreeSet<String> = sessions.into_iter().map(|session| session.name).collect();
    names.iter().try_for_each(output::line)
}

/// Runs clap's function, and adds the names where a session is expected. They are read line by line
/// and quoted, because `compgen -W` would run a command that stands in a name.
const BASH_NAMES: &str = r#"_ctxsup() {
    _ctxsup_flags "$@"
    local word=${COMP_WORDS[COMP_CWORD]} earlier name
    [[ $COMP_CWORD -ge 2 && $word != -* ]] || return 0
    case "${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD - 1]}" in
        "run --session-restore") ;;
        *" --name" | *" --timeout" | "fork --worktree") return 0 ;;
        *)
            [[ " VERBS " == *" ${COMP_WORDS[1]} "* ]] || return 0
            for earlier in "${COMP_WORDS[@]:2:COMP_CWORD-2}"; do
                [[ $earlier == -* || ${COMP_WORDS[1]} == wait ]] || return 0
            done
            ;;
    esac
    COMPREPLY=()
    while IFS= read -r name; do
        printf -v name %q "$name"
        [[ $name != "$word"* ]] || COMPREPLY+=("$name")
    done < <(ctxsup session-names 2>/dev/null)
}

_ctxsup_flags() {"#;

const ZSH_NAMES: &str = r#"_ctxsup_sessions() {
    local -a names expl
    names=(${(f)"$(ctxsup session-names 2>/dev/null)"})
    _wanted sessions expl session compadd -a names
}

_ctxsup() {"#;

const FISH_NAMES: &str = r#"complete -c ctxsup -n "__fish_ctxsup_using_subcommand VERBS" -f -a "(ctxsup session-names 2>/dev/null)"
"#;

pub fn script(shell: Shell, mut command: clap::Command) -> Vec<u8> {
    // The script is generated into a buffer, because the generator panics on a closed pipe.
    let mut generated = Vec::new();
    clap_complete::generate(shell, &mut command, "ctxsup", &mut generated);
    let generated = String::from_utf8_lossy(&generated);
    let verbs = verbs_with_session(&command).join(" ");
    let script = match shell {
        Shell::Bash => generated.replacen("_ctxsup() {", &BASH_NAMES.replace("VERBS", &verbs), 1),
        Shell::Zsh => zsh_with_names(&generated),
        Shell::Fish => generated.into_owned() + &FISH_NAMES.replace("VERBS", &verbs),
        _ => generated.into_owned(),
    };
    script.into_bytes()
}

/// The verbs, and their aliases, whose first argument is a session.
fn verbs_with_session(command: &clap::Command) -> Vec<&str> {
    let mut verbs = Vec::new();
    for verb in command.get_subcommands() {
        let first = verb.get_positionals().next();
        if first.is_some_and(|first| first.get_id().as_str().starts_with("session")) {
            verbs.extend(verb.get_name_and_visible_aliases());
        }
    }
    verbs
}

fn zsh_with_names(generated: &str) -> String {
    let mut script = String::new();
    for line in generated.split_inclusive('\n') {
        let is_positional = line.starts_with('\'')
            && line
                .trim_start_matches(['\'', '*', ':'])
                .starts_with("session");
        if is_positional || line.contains(":SESSION:") {
            script += &line.replace(":_default'", ":_ctxsup_sessions'");
        } else {
            script += line;
        }
    }
    script.replacen("_ctxsup() {", ZSH_NAMES, 1)
}
