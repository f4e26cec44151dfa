//! A command reduced to what it runs, so that a step is recognised however it is typed.

use serde::{Deserialize, Serialize};

use crate::agent::tools::shell;

/// Each of these starts the program that follows it.
const LAUNCHERS: [&str; 22] = [
    "uv run",
    "poetry run",
    "pdm run",
    "pipenv run",
    "hatch run",
    "rye run",
    "pixi run",
    "bundle exec",
    "pnpm exec",
    "pnpm dlx",
    "yarn exec",
    "npm exec",
    "mise exec",
    "mise x",
    "npx",
    "bunx",
    "uvx",
    "python",
    "sh",
    "bash",
    "node",
    "xvfb-run",
];
const VALUED: [&str; 10] = [
    "--with",
    "--extra",
    "--group",
    "--package",
    "--python",
    "--directory",
    "--project",
    "--filter",
    "--prefix",
    "-C",
];
/// These take the names of their tasks after their options too.
const TASK_RUNNERS: [&str; 9] = [
    "nox", "tox", "make", "just", "task", "mvn", "gradle", "rake", "npm",
];

/// The program's name, and then its arguments that are no options.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Typed(pub Vec<String>);

impl Typed {
    pub fn of(words: &[String]) -> Self {
        Self::reduce(words).0
    }

    pub fn all_in(script: &str) -> Vec<Self> {
        shell::commands(script)
            .iter()
            .map(|ran| Self::of(&ran.words))
            .collect()
    }

    /// The least that a command must have to count as this one. Its files and its options' values
    /// are left out, since agents run a check on what they have changed.
    pub fn core_of(words: &[String]) -> Self {
        let (mut core, before_options) = Self::reduce(words);
        if !TASK_RUNNERS.contains(&core.program()) {
            core.0.truncate(before_options.max(1));
        }
        let files = core
            .0
            .iter()
            .skip(1)
            .position(|word| word.contains(['/', '.', '*', '$', '=']));
        core.0.truncate(files.map_or(usize::MAX, |at| at + 1));
        core
    }

    /// Also returns how many of the words stood before the first option.
    fn reduce(words: &[String]) -> (Self, usize) {
        let mut kept: Vec<String> = Vec::new();
        let mut before_options = None;
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if VALUED.contains(&word.as_str()) {
                words.next();
            } else if word.starts_with('-') {
                before_options = before_options.or(Some(kept.len()).filter(|&count| count > 0));
            } else if kept.is_empty() {
                kept.push(
                    word.rsplit('/')
                        .next()
                        .unwrap_or_default()
                        .replace("python3", "python"),
                );
            } else if !word.starts_with('+') {
                kept.push(word.clone());
            }
            if kept.len() <= 2 && LAUNCHERS.contains(&kept.join(" ").as_str()) {
                (kept, before_options) = (Vec::new(), None);
            }
        }
        let count = kept.len();
        let typed = Self(kept).with_usual_names();
        let dropped = count - typed.0.len();
        (
            typed,
            before_options.unwrap_or(count).saturating_sub(dropped),
        )
    }

    fn with_usual_names(mut self) -> Self {
        let usual = match self.program() {
            "yarn" | "pnpm" | "bun" | "turbo" | "run-s" | "run-p" | "npm-run-all" => "npm",
            "gradlew" => "gradle",
            "mvnw" => "mvn",
            "gmake" => "make",
            "prek" | "pre_commit" => "pre-commit",
            "py.test" => "pytest",
            own => own,
        }
        .to_owned();
        match (usual.as_str(), self.0.get(1).map(String::as_str)) {
            ("npm" | "mise" | "composer", Some("run" | "run-script" | "r"))
            | ("deno", Some("task")) => drop(self.0.remove(1)),
            ("cargo", Some("nextest")) => self.0[1] = "test".into(),
            _ => {}
        }
        self.0
            .iter_mut()
            .take(1)
            .for_each(|program| program.clone_from(&usual));
        self
    }

    pub fn program(&self) -> &str {
        self.0.first().map_or("", String::as_str)
    }

    /// Whether running this runs `other`. A task such as `lint:fix` counts for `lint`.
    pub fn includes(&self, other: &Self) -> bool {
        let has = |wanted: &String| {
            let mut rests = self
                .0
                .iter()
                .skip(1)
                .filter_map(|word| word.strip_prefix(wanted.as_str()));
            rests.any(|rest| rest.is_empty() || rest.starts_with([':', '-', '_']))
        };
        !self.0.is_empty() && self.program() == other.program() && other.0.iter().skip(1).all(has)
    }
}
