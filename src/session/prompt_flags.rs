//! Finding `--append-system-prompt` and `--system-prompt` among the agent's own arguments.
//!
//! ctxsup passes flags of these names to the agent itself, and they would override the user's. So
//! the user's are taken out, and treated as if they had been given to `ctxsup run`.

use std::ffi::OsString;

use anyhow::{Context, Result};

/// The values of the flags, each as `TEXT`, `FILE` or `@FILE`.
#[derive(Default)]
pub struct PromptFlags {
    pub appends: Vec<String>,
    pub system_prompts: Vec<String>,
}

/// Removes the prompt flags from an agent's arguments, and returns their values.
pub fn take(args: &mut Vec<OsString>) -> Result<PromptFlags> {
    let mut taken = PromptFlags::default();
    let mut rest = std::mem::take(args).into_iter();
    while let Some(arg) = rest.next() {
        if arg == "--" {
            // What follows the agent's own `--` is its prompt, even if it looks like a flag.
            args.push(arg);
            args.extend(rest);
            break;
        }
        let word = arg.to_string_lossy();
        let (flag, joined_value) = match word.split_once('=') {
            Some((flag, value)) => (flag, Some(value)),
            None => (&*word, None),
        };
        let values = match flag.strip_suffix("-file").unwrap_or(flag) {
            "--append-system-prompt" => &mut taken.appends,
            "--system-prompt" => &mut taken.system_prompts,
            _ => {
                args.push(arg);
                continue;
            }
        };
        let value = match joined_value {
            Some(value) => value.to_owned(),
            None => {
                let next = rest
                    .next()
                    .with_context(|| format!("{flag} needs a value"))?;
                next.to_string_lossy().into_owned()
            }
        };
        if flag.ends_with("-file") {
            values.push(format!("@{value}"));
        } else {
            values.push(value);
        }
    }
    Ok(taken)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prompt_flags_are_taken_out_of_the_agents_arguments_up_to_its_own_separator() {
        let line = "--model m --append-system-prompt a --system-prompt-file=s \
                    --append-system-prompt-file f -- --system-prompt";
        let mut args = line.split(' ').map(OsString::from).collect();
        let taken = take(&mut args).unwrap();
        assert_eq!(taken.appends, ["a", "@f"]);
        assert_eq!(taken.system_prompts, ["@s"]);
        assert_eq!(args, ["--model", "m", "--", "--system-prompt"]);
    }
}
