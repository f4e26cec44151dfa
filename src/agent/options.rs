//! Reading an agent's command line: which words are options, which are their values, and which
//! stand alone.

use std::ffi::{OsStr, OsString};
use std::ops::Range;

/// The options of one CLI, by their spellings. No such list stays complete, so an option that is
/// not in it is judged by what follows it.
pub struct Grammar {
    /// These take no value.
    pub switches: &'static [&'static str],
    /// The subcommands that start a conversation.
    pub commands: &'static [&'static str],
    /// These always take the next word.
    pub one: &'static [&'static str],
    /// These take the next word unless it is an option.
    pub optional: &'static [&'static str],
    /// These take every word up to the next option.
    pub many: &'static [&'static str],
}

#[derive(Debug, PartialEq)]
pub struct Argument {
    /// The option's name; `None` for a word that stands alone.
    pub name: Option<String>,
    pub values: Vec<String>,
    /// Its words in the command line.
    pub words: Range<usize>,
}

impl Argument {
    pub fn is(&self, names: &[&str]) -> bool {
        self.name
            .as_deref()
            .is_some_and(|name| names.contains(&name))
    }

    pub fn value(&self) -> Option<&str> {
        self.values.first().map(String::as_str)
    }
}

impl Grammar {
    pub fn read(&self, args: &[OsString]) -> Vec<Argument> {
        let mut read = Vec::new();
        let (mut at, mut options_ended) = (0, false);
        while let Some(word) = args.get(at) {
            let start = at;
            at += 1;
            let text = word.to_string_lossy().into_owned();
            if options_ended || !is_option(word) {
                read.push(Argument {
                    name: None,
                    values: vec![text],
                    words: start..at,
                });
            } else if text == "--" {
                options_ended = true;
            } else if let Some((name, value)) = self.joined(&text) {
                read.push(Argument {
                    name: Some(name.into()),
                    values: vec![value.into()],
                    words: start..at,
                });
            } else {
                at += self.count_values(&text, &args[at..]);
                let values = args[start + 1..at]
                    .iter()
                    .map(|value| value.to_string_lossy().into_owned())
                    .collect();
                read.push(Argument {
                    name: Some(text),
                    values,
                    words: start..at,
                });
            }
        }
        read
    }

    /// The words of the options, without those named in `except` and without what stands alone.
    pub fn options_only(&self, args: &[OsString], except: &[&str]) -> Vec<OsString> {
        let kept = self
            .read(args)
            .into_iter()
            .filter(|argument| argument.name.is_some() && !argument.is(except));
        kept.flat_map(|argument| args[argument.words].to_vec())
            .collect()
    }

    /// Splits a word that holds both a name and a value: `--name=value`, `-n=value` or `-nvalue`.
    fn joined<'a>(&self, word: &'a str) -> Option<(&'a str, &'a str)> {
        match word.split_at_checked(2) {
            Some((short, value)) if !value.is_empty() && self.one.contains(&short) => {
                Some((short, value.strip_prefix('=').unwrap_or(value)))
            }
            _ => word.split_once('='),
        }
    }

    /// How many of the words in `rest` are values of the option `name`.
    fn count_values(&self, name: &str, rest: &[OsString]) -> usize {
        let before_next_option = rest.iter().take_while(|word| !is_option(word)).count();
        if self.one.contains(&name) {
            rest.len().min(1)
        } else if self.optional.contains(&name) {
            before_next_option.min(1)
        } else if self.many.contains(&name) {
            before_next_option
        } else if self.switches.contains(&name) || before_next_option == 0 {
            0
        } else {
            usize::from(self.looks_like_a_value(&rest[0]))
        }
    }

    /// After an unknown option, a single word or a piece of JSON is taken for its value, and a
    /// sentence for a prompt.
    fn looks_like_a_value(&self, word: &OsStr) -> bool {
        let word = word.to_string_lossy();
        let is_sentence = word.contains(char::is_whitespace) && !word.starts_with(['{', '[', '/']);
        !is_sentence && !self.commands.contains(&&*word)
    }

    /// The value of the first option that has one of these names.
    pub fn first_value(&self, args: &[OsString], names: &[&str]) -> Option<String> {
        let argument = self
            .read(args)
            .into_iter()
            .find(|argument| argument.is(names))?;
        argument.values.into_iter().next()
    }

    /// The value of the last option that has one of these names.
    pub fn last_value(&self, args: &[OsString], names: &[&str]) -> Option<String> {
        let argument = self
            .read(args)
            .into_iter()
            .rfind(|argument| argument.is(names))?;
        argument.values.into_iter().next()
    }

    /// Whether an option has one of these names.
    pub fn has(&self, args: &[OsString], names: &[&str]) -> bool {
        self.read(args).iter().any(|argument| argument.is(names))
    }
}

/// Adds a prompt as the last word, after a `--` so that it is not read as an option or a value.
pub fn add_last_word(args: &mut Vec<OsString>, prompt: &str) {
    if !args.iter().any(|word| word == "--") {
        args.push("--".into());
    }
    args.push(prompt.into());
}

/// An option's name has no spaces, so a sentence that opens with a dash counts as a prompt.
fn is_option(word: &OsStr) -> bool {
    let word = word.to_string_lossy();
    let name = word.split('=').next().unwrap_or_default();
    word.len() > 1 && word.starts_with('-') && !name.contains(char::is_whitespace)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRAMMAR: Grammar = Grammar {
        switches: &["--fast"],
        commands: &["fork"],
        one: &["-m", "--model"],
        optional: &["--resume"],
        many: &["--dirs"],
    };

    fn options(line: &[&str]) -> Vec<OsString> {
        GRAMMAR.options_only(
            &line.iter().map(OsString::from).collect::<Vec<_>>(),
            &["--resume"],
        )
    }

    #[test]
    fn an_unknown_option_keeps_its_value_but_no_prompt_or_subcommand() {
        assert_eq!(options(&["--new", "7", "fix"]), ["--new", "7"]);
        assert_eq!(options(&["--new", "{\"a\": 1}"]), ["--new", "{\"a\": 1}"]);
        assert_eq!(options(&["--new", "fix it"]), ["--new"]);
        assert_eq!(options(&["--new", "fork", "id"]), ["--new"]);
    }

    #[test]
    fn a_prompt_is_never_taken_for_an_option_or_a_value() {
        assert_eq!(
            options(&["--model", "x", "fix it", "--fast", "now"]),
            ["--model", "x", "--fast"]
        );
        assert_eq!(
            options(&["--dirs", "a", "b", "-mx", "--", "--fix"]),
            ["--dirs", "a", "b", "-mx"]
        );
        assert_eq!(
            options(&["--resume", "id", "--model=a b", "- item one"]),
            ["--model=a b"]
        );
    }
}
