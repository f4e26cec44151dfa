//! A rule in the user's own words, and its file.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::json;

use crate::agent::tools::Action;
use crate::catalog::{When, frontmatter, secrets};
use crate::text;

const MAX_TEXT_BYTES: usize = 4000;
const WORDS_IN_ID: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Rule {
    pub text: String,
    pub paths: Vec<String>,
    pub before: Vec<Action>,
    pub run: Vec<String>,
}

/// For whom a rule holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Audience {
    /// The user, in this repository.
    #[default]
    Own,
    /// The team, once the file is committed.
    Shared,
    /// The user, in every project.
    Global,
}

impl Rule {
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.text.contains(char::is_alphanumeric),
            "the rule is empty"
        );
        ensure!(
            self.text.len() <= MAX_TEXT_BYTES,
            "a rule has at most {MAX_TEXT_BYTES} bytes; put more in a doc"
        );
        if let Some(secret) = secrets::find(Path::new("rule.md"), &self.markdown()) {
            bail!("the rule was not saved, because {}", secret.reason());
        }
        for glob in &self.paths {
            globset::Glob::new(glob).with_context(|| format!("invalid glob `{glob}`"))?;
        }
        let is_one_line =
            |word: &String| !word.trim().is_empty() && !word.contains(char::is_control);
        ensure!(
            self.paths.iter().chain(&self.run).all(is_one_line),
            "a glob or a command must be one line of text"
        );
        Ok(())
    }

    pub fn when(&self) -> When {
        let mut when = When {
            paths: self.paths.clone(),
            ..When::NAMED
        };
        when.state(&self.before, &[], &self.run);
        if when == When::NAMED {
            When::ALWAYS
        } else {
            when
        }
    }

    /// Its first words, and a few digits that tell it from another that starts the same.
    pub fn id(&self) -> String {
        let words = words(&self.text);
        let start: Vec<&str> = words.split(' ').take(WORDS_IN_ID).collect();
        let start: String = start.join("-").chars().take(32).collect();
        let digits = text::hash(format!("{words} {} {:?}", self.when().describe(), self.run)) >> 48;
        format!("{start}-{digits:04x}")
    }

    /// The lists are JSON, which is YAML too.
    pub fn markdown(&self) -> String {
        let when = self.when();
        let mut front = String::from("role: rule\n");
        if when.always {
            front += "alwaysApply: true\n";
        }
        for (key, list) in [
            ("paths", json!(when.paths)),
            ("before", json!(when.before)),
            ("run", json!(when.run)),
        ] {
            if list != json!([]) {
                front += &format!("{key}: {list}\n");
            }
        }
        format!("---\n{front}---\n{}\n", text::printable(self.text.trim()))
    }

    /// Whether a rule's file says the same, whatever its case and punctuation.
    pub fn is_in(&self, file_text: &str) -> bool {
        let (front, body) = frontmatter::split(file_text);
        let before: Vec<String> = self
            .when()
            .before
            .iter()
            .map(|action| action.name())
            .collect();
        words(body) == words(&self.text)
            && front.list("paths") == self.paths
            && front.list("before") == before
            && front.commands("run") == self.run
    }
}

/// In lower case, with one space between them and no punctuation.
pub fn words(text: &str) -> String {
    let text = text.to_lowercase().replace(['\'', '’'], "");
    let words: Vec<&str> = text
        .split(|c: char| !c.is_alphanumeric() && !"+#".contains(c))
        .filter(|it| !it.is_empty())
        .collect();
    words.join(" ")
}
