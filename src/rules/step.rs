//! A command that must have run before an action, and all the ways in which it can have.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::prose::required::Required;
use super::tasks::Tasks;
use super::typed::Typed;
use crate::agent::tools::{Action, shell};

/// The programs that check or format code. Any other command must be a script of the project.
const CHECKERS: &str = "bazel biome black cabal cargo cargo-clippy clang-format composer ctest dart deno dotnet dprint dune eslint flake8 flutter go \
    gofmt gofumpt goimports golangci-lint gradle hatch hk inv invoke isort jest just ktlint lein lefthook mage make meson mise mix mvn mypy ninja nox npm nx oxlint \
    overcommit pants phpcs phpstan phpunit pint poe pre-commit prettier pylint pyright pytest rails rake rebar3 rspec rubocop ruff sbt shellcheck shfmt stack standardrb \
    swift swiftformat swiftlint task terraform tox tsc ty unittest vitest yamllint zig";
/// A command with one of these words sets something up, never ends, or cannot be taken back.
const NO_CHECKS: [&str; 25] = [
    "add",
    "bump",
    "changeset",
    "clean",
    "commit",
    "deploy",
    "dev",
    "get",
    "hooks",
    "i",
    "init",
    "install",
    "login",
    "new",
    "prepare",
    "publish",
    "release",
    "run-server",
    "serve",
    "setup",
    "start",
    "sync",
    "update",
    "upgrade",
    "watch",
];
/// A task is followed through no more tasks than this.
const MAX_TASK_DEPTH: usize = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    /// As the doc gives it.
    pub command: String,
    /// An index into the docs that the rules were read from.
    pub doc: usize,
    pub line: usize,
    pub before: Vec<Action>,
    /// Whether it is stated outright, and so also comes before its doc's `commands`.
    pub is_stated: bool,
    pub extensions: Vec<String>,
    pub folder: Option<String>,
    /// It has run once a command includes any of these.
    pub forms: Vec<Typed>,
}

impl Step {
    pub fn stated(command: &str, doc: usize, before: &[Action], tasks: &Tasks) -> Self {
        Self {
            command: command.to_owned(),
            doc,
            line: 1,
            before: before.to_vec(),
            is_stated: true,
            extensions: Vec::new(),
            folder: None,
            forms: forms(&[command], tasks),
        }
    }

    /// `None` if what the prose quotes is no check that could be run as it stands, from `folder`.
    pub fn required(required: Required, doc: usize, folder: &Path, tasks: &Tasks) -> Option<Self> {
        let command = &required.command;
        let words = shell::commands(command).into_iter().next()?.words;
        let core = Typed::core_of(&words);
        let is_script = command.split(' ').take(4).any(|word| {
            word.ends_with(core.program())
                && word.contains('/')
                && is_executable_or_script(&folder.join(word))
        }) || (words.len() > 1 || command.starts_with("./"))
            && command.split(' ').any(|word| {
                word.trim_start_matches("./") == core.program()
                    && is_executable_or_script(&folder.join(word))
            });
        let is_checker = CHECKERS
            .split_whitespace()
            .any(|name| name == core.program())
            && (core.0.len() > 1 || !NEED_A_VERB.contains(&core.program()));
        let has_placeholder = command.contains(['<', '[', '{', '…', '\\'])
            || ["path/to", "your", "my_", "foo"]
                .iter()
                .any(|it| command.contains(it));
        let sets_up = words.iter().skip(1).any(|word| {
            word.trim_start_matches('-')
                .split(':')
                .any(|part| NO_CHECKS.contains(&part))
        });
        let is_missing = required.folder.is_none()
            && (tasks.lacks(&words) || (core.program() == "npm" && !tasks.knows_all_of("npm")));
        if !(is_checker || is_script) || has_placeholder || sets_up || is_missing {
            return None;
        }
        let ways: Vec<&str> = [command]
            .into_iter()
            .chain(&required.alternatives)
            .map(String::as_str)
            .collect();
        Some(Self {
            forms: forms(&ways, tasks),
            doc,
            line: required.line,
            before: vec![required.before],
            is_stated: false,
            command: required.command,
            extensions: required.extensions,
            folder: required.folder,
        })
    }

    pub fn is_run_by(&self, typed: &Typed) -> bool {
        self.forms.iter().any(|form| typed.includes(form))
    }
}

/// Alone, such a word is the name of a tool and no command.
const NEED_A_VERB: [&str; 14] = [
    "cargo",
    "composer",
    "dart",
    "deno",
    "dotnet",
    "go",
    "hk",
    "lefthook",
    "mise",
    "mix",
    "npm",
    "pre-commit",
    "ruff",
    "terraform",
];

fn is_executable_or_script(file: &Path) -> bool {
    file.is_file()
        && file.extension().is_none_or(|it| {
            ["sh", "py", "bash", "js", "mjs"]
                .iter()
                .any(|known| it == *known)
        })
}

/// The commands themselves, what they run if that is one command, and each task that includes one.
fn forms(commands: &[&str], tasks: &Tasks) -> Vec<Typed> {
    let mut forms = Vec::new();
    for command in commands {
        let main = shell::commands(command)
            .into_iter()
            .find(|ran| ran.words[0] != "cd");
        forms.extend(main.map(|ran| Typed::core_of(&ran.words)));
    }
    for task in tasks
        .all
        .iter()
        .filter(|task| forms.contains(&task.name))
        .collect::<Vec<_>>()
    {
        let mut runs = shell::commands(&task.script);
        runs.retain(|ran| {
            !["echo", "cd", "set"].contains(&ran.words[0].as_str())
                && ran.words != [task.name.program()]
        });
        if let [only] = &runs[..] {
            // A few tests are not the suite, whereas linting the changed files is as good as all.
            let is_suite = task.name.0.iter().any(|word| word.contains("test"));
            forms.push(if is_suite {
                Typed::of(&only.words)
            } else {
                Typed::core_of(&only.words)
            });
        }
    }
    for _ in 0..MAX_TASK_DEPTH {
        for task in &tasks.all {
            if !forms.contains(&task.name)
                && task
                    .commands
                    .iter()
                    .any(|typed| forms.iter().any(|form| typed.includes(form)))
            {
                forms.push(task.name.clone());
            }
        }
    }
    forms
}
