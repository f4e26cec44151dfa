//! Telling a file that holds secrets from a doc that only speaks of them.

use std::path::Path;

use serde::{Deserialize, Serialize};

pub const ENCRYPTED: &str = "the repository keeps it encrypted";

/// How the keys of well-known services start, each with the least length of what follows.
const TOKEN_STARTS: [(&str, usize); 22] = [
    ("AKIA", 16),
    ("ASIA", 16),
    ("AIza", 35),
    ("AGE-SECRET-KEY-1", 50),
    ("SG.", 40),
    ("dop_v1_", 60),
    ("gho_", 36),
    ("ghp_", 36),
    ("ghs_", 36),
    ("ghu_", 36),
    ("github_pat_", 50),
    ("glpat-", 20),
    ("hf_", 34),
    ("npm_", 36),
    ("pypi-", 50),
    ("rk_live_", 20),
    ("shpat_", 32),
    ("sk-", 32),
    ("sk_live_", 20),
    ("whsec_", 24),
    ("xoxb-", 20),
    ("xoxp-", 20),
];

/// What a label before a secret ends with, without case or separators.
const LABELS: [&str; 9] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "secretkey",
    "accesskey",
    "apikey",
    "privatekey",
    "token",
];

/// What the name of a list of secrets ends with, in the same form.
const LIST_NAMES: [&str; 14] = [
    "password",
    "passwords",
    "passwd",
    "secret",
    "secrets",
    "credentials",
    "creds",
    "logins",
    "apikey",
    "apikeys",
    "accesstokens",
    "privatekeys",
    "recoverycodes",
    "backupcodes",
];

/// Authors put one of these into a value to show that it is made up.
const PLACEHOLDERS: [&str; 12] = [
    "example",
    "xxxx",
    "your",
    "12345",
    "abcd",
    "0000",
    "...",
    "placeholder",
    "changeme",
    "dummy",
    "fake",
    "redacted",
];

/// A labelled value must be this long to count in any doc. In a list of secrets, any length does.
const MIN_LABELLED_CHARS: usize = 16;
/// A line with this many words is a sentence, and no entry of a list.
const SENTENCE_WORDS: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Secret {
    PrivateKey,
    Token,
    List,
}

impl Secret {
    pub fn reason(self) -> &'static str {
        match self {
            Self::PrivateKey => "it holds a private key",
            Self::Token => "it holds what looks like a real token or password",
            Self::List => "by its name and form it is a list of secrets",
        }
    }
}

pub fn is_encrypting_filter(name: &str) -> bool {
    name == "age"
        || ["crypt", "sops", "secret", "gpg", "vault", "strongbox"]
            .iter()
            .any(|word| name.contains(word))
}

pub fn find(file: &Path, text: &str) -> Option<Secret> {
    if holds_private_key(text) {
        Some(Secret::PrivateKey)
    } else if text.lines().any(holds_token) {
        Some(Secret::Token)
    } else {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let name = name.trim_end_matches(".local").trim_end_matches(".private");
        (ends_with_one(name, &LIST_NAMES) && is_list_of_values(text)).then_some(Secret::List)
    }
}

/// A stricter test than [`find`], for a line that a person typed and that nobody will miss.
pub fn may_be_in(line: &str) -> bool {
    const NAMES: [&str; 7] = [
        "password",
        "passwd",
        "passphrase",
        "secret",
        "token",
        "api key",
        "_key",
    ];
    let lower = line.to_lowercase();
    let gives_a_value = NAMES
        .iter()
        .filter_map(|name| lower.split_once(name))
        .any(|(_, rest)| {
            rest.trim_start_matches([' ', '"', '\''])
                .starts_with([':', '='])
                || rest.starts_with(" is ")
        });
    let has_login = line
        .split_whitespace()
        .any(|word| word.contains("://") && word.contains('@'));
    let mut runs = line.split(|c: char| !c.is_ascii_alphanumeric());
    holds_token(line)
        || gives_a_value
        || has_login
        || runs.any(|run| run.len() >= 16 && run.contains(|c: char| c.is_ascii_digit()))
}

fn holds_private_key(text: &str) -> bool {
    // A key's first line of data follows its header, or a few fields after that.
    const FIRST_WORDS: usize = 12;
    text.match_indices("PRIVATE KEY").any(|(at, _)| {
        let after = text[at..].split("END").next().unwrap_or_default();
        let mut words = after
            .split(|c: char| c.is_whitespace() || c == '\\')
            .take(FIRST_WORDS);
        after.contains("-----") && words.any(|word| word.len() >= 60 && is_random(word))
    })
}

fn holds_token(line: &str) -> bool {
    let is_separator = |c: char| c.is_whitespace() || "\"'`=,;()[]|*".contains(c);
    let mut previous = "";
    for word in line
        .split(is_separator)
        .filter(|word| !word.is_empty() && *word != ":" && *word != "is")
    {
        if word.len() >= MIN_LABELLED_CHARS {
            let word = word.trim_end_matches('.');
            let is_labelled = ends_with_one(previous, &LABELS) && is_generated_password(word);
            if is_labelled || word.split(':').any(is_service_token) || has_password_in_url(word) {
                return true;
            }
        }
        previous = word;
    }
    false
}

fn is_service_token(word: &str) -> bool {
    TOKEN_STARTS.iter().any(|(start, length)| {
        word.strip_prefix(start)
            .is_some_and(|rest| rest.len() >= *length && is_random(rest))
    })
}

fn has_password_in_url(word: &str) -> bool {
    let login = word
        .split_once("://")
        .and_then(|(_, rest)| rest.split('/').next()?.rsplit_once('@'));
    login.is_some_and(|(login, host)| {
        let is_local = ["localhost", "127.0.0.1"]
            .iter()
            .any(|it| host.starts_with(it));
        let password = login.split_once(':').unwrap_or_default().1;
        let is_a_name = password.chars().all(|c| c.is_ascii_uppercase() || c == '_');
        !is_local && !is_a_name && password.len() >= 8 && is_random(password)
    })
}

/// Names in code mix cases and digits too, but they do not switch between them so often.
fn is_generated_password(word: &str) -> bool {
    let kinds = word
        .bytes()
        .map(|byte| (byte.is_ascii_digit(), byte.is_ascii_uppercase()));
    let switches = kinds
        .clone()
        .zip(kinds.skip(1))
        .filter(|(one, next)| one != next)
        .count();
    is_random(word) && !word.contains("://") && switches * 5 >= word.len() * 2
}

fn is_random(word: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| word.bytes().any(|byte| kind(&byte));
    let is_mixed = (has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic))
        || (has(u8::is_ascii_uppercase) && !word.contains(['-', '_']));
    is_mixed && !is_placeholder(word)
}

fn is_placeholder(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    word.contains(['<', '{', '…'])
        || word.starts_with('$')
        || PLACEHOLDERS.iter().any(|it| word.contains(it))
}

fn ends_with_one(name: &str, endings: &[&str]) -> bool {
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    let letters = letters.to_ascii_lowercase();
    endings.iter().any(|ending| letters.ends_with(ending))
}

/// A guide is made of sentences. A list has few of them, or gives a password outright.
fn is_list_of_values(text: &str) -> bool {
    let (mut sentences, mut entries) = (0, 0);
    for line in text
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('#'))
    {
        let words: Vec<&str> = line
            .split([' ', '\t', '=', '|'])
            .filter(|word| word.contains(char::is_alphanumeric) && *word != "is")
            .collect();
        let gives_password = words
            .windows(2)
            .any(|pair| ends_with_one(pair[0], &LABELS[..3]) && is_value(pair[1]));
        if gives_password
            || (line.contains(" / ") && words.last().is_some_and(|last| is_value(last)))
        {
            return true;
        } else if words.len() >= SENTENCE_WORDS || (words.len() > 2 && line.ends_with(['.', ':'])) {
            sentences += 1;
        } else if words.last().is_some_and(|last| is_value(last))
            || (sentences == 0 && !words.is_empty())
        {
            entries += 1;
        }
    }
    entries > sentences
}

/// Whether a word is no ordinary one, and no name of a variable or a file either.
fn is_value(word: &str) -> bool {
    let word = word.trim_matches(['`', '"', '\'', '.', ',', ')', '*']);
    let is_unusual = word
        .chars()
        .skip(1)
        .any(|c| c.is_ascii_digit() || c.is_uppercase() || "!@#%&".contains(c));
    word.len() >= 6 && is_unusual && !word.contains(['_', '/', '.', '(']) && !is_placeholder(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Made at run time, so that no scanner takes this file for a leak.
    fn random(length: usize) -> String {
        "q7Zk2Wm9Xv4Rt8Lp".chars().cycle().take(length).collect()
    }

    #[test]
    fn keys_tokens_and_lists_are_secrets() {
        let key = format!("-----BEGIN RSA PRIVATE {}-----\n{}\n", "KEY", random(64));
        for (name, text, secret) in [
            ("notes.md", key, Secret::PrivateKey),
            (
                "notes.md",
                format!("Use `ghp_{}`.", random(36)),
                Secret::Token,
            ),
            (
                "notes.md",
                format!("API_KEY=\"{}\"", random(24)),
                Secret::Token,
            ),
            (
                "notes.md",
                format!("postgres://app:{}@db.internal/app", random(12)),
                Secret::Token,
            ),
            (
                "passwords.md",
                "# Logins\n\nrouter: hunter\n".into(),
                Secret::List,
            ),
            (
                "staging-credentials.txt",
                "Ask first. The password is Tr0ubador.\n".into(),
                Secret::List,
            ),
        ] {
            assert_eq!(find(Path::new(name), &text), Some(secret), "{text}");
        }
    }

    #[test]
    fn a_guide_about_secrets_is_a_doc() {
        let text = "# Secrets\n\nNever commit a secret. Read the password from the vault:\n\n\
            ```\nexport API_KEY=<your key>\nGH_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx\n```\n\n\
            A key starts with `-----BEGIN PRIVATE KEY-----`.\n\
            Connect to postgres://app:password@localhost/app with the token getAccessToken2FromVault.\n";
        assert_eq!(find(Path::new("secrets.md"), text), None);
    }
}
