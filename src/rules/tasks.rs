//! A project's named tasks and scripts, and the commands that each of them runs.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::typed::Typed;
use crate::agent::settings;
use crate::env::is_executable;
use crate::text;

const MAX_SCRIPTS: usize = 64;
const MAX_SCRIPT_BYTES: u64 = 64 << 10;

pub struct Task {
    pub name: Typed,
    /// The lines of shell that it runs, with the other tasks that it starts.
    pub script: String,
    pub commands: Vec<Typed>,
}

#[derive(Default)]
pub struct Tasks {
    pub all: Vec<Task>,
    /// The files that were read.
    pub files: Vec<PathBuf>,
    /// The runners for which `all` has every task.
    complete: Vec<&'static str>,
}

impl Tasks {
    pub fn read(folder: &Path) -> Self {
        let mut tasks = Self::default();
        for (file, runner, key) in [
            ("package.json", "npm", "/scripts"),
            ("composer.json", "composer", "/scripts"),
            ("deno.json", "deno", "/tasks"),
            ("mise.toml", "mise", "/tasks"),
            (".mise.toml", "mise", "/tasks"),
            ("Taskfile.yml", "task", "/tasks"),
            ("Taskfile.yaml", "task", "/tasks"),
            ("pyproject.toml", "poe", "/tool/poe/tasks"),
            ("Makefile.toml", "cargo make", "/tasks"),
            (".cargo/config.toml", "cargo", "/alias"),
        ] {
            let data = tasks.data(&folder.join(file));
            for (name, task) in data
                .pointer(key)
                .and_then(Value::as_object)
                .into_iter()
                .flatten()
            {
                // A line that is one word is the name of a task that this one depends on.
                let lines = strings_in(task).into_iter().map(|line| {
                    if runner == "cargo" || !line.contains([' ', '/']) && !task.is_string() {
                        format!("{runner} {line}")
                    } else {
                        line.to_owned()
                    }
                });
                tasks.add(
                    &format!("{runner} {name}"),
                    lines.collect::<Vec<_>>().join("\n"),
                );
            }
            tasks
                .complete
                .extend((runner == "npm" && data.is_object()).then_some(runner));
        }
        for (file, runner) in [
            ("Makefile", "make"),
            ("GNUmakefile", "make"),
            ("justfile", "just"),
            ("Justfile", "just"),
        ] {
            if let Some(text) = tasks.text(&folder.join(file)) {
                tasks.add_recipes(runner, &text);
            }
        }
        tasks.add_hook_managers(folder);
        let entries = ["", "script", "scripts", "bin", "hack", "tools", ".ci"]
            .iter()
            .flat_map(|name| folder.join(name).read_dir().into_iter().flatten().flatten());
        let scripts = entries
            .map(|entry| entry.path())
            .filter(|file| file.extension().is_none_or(|it| it == "sh") && is_executable(file));
        for file in scripts.take(MAX_SCRIPTS) {
            if let Ok(text) = text::read(&file, MAX_SCRIPT_BYTES) {
                tasks.add(
                    &file.file_name().unwrap_or_default().to_string_lossy(),
                    text,
                );
            }
        }
        tasks
    }

    #[cfg(fuzzing)]
    pub fn of_recipes(text: &str) -> Self {
        let mut tasks = Self::default();
        tasks.add_recipes("make", text);
        tasks
    }

    /// Whether the command names a task that the project plainly does not have.
    pub fn lacks(&self, command: &[String]) -> bool {
        let typed = Typed::core_of(command);
        // Without `run`, a package manager may be given a command of its own, or a program.
        let names_task =
            typed.program() != "npm" || command.get(1).is_some_and(|verb| verb == "run");
        let is_plain = command.len() == typed.0.len() + usize::from(typed.program() == "npm");
        names_task
            && is_plain
            && self.knows_all_of(typed.program())
            && typed.0.len() > 1
            && !self.has(command)
    }

    /// Whether the first task that a command names is one of these.
    pub fn has(&self, command: &[String]) -> bool {
        let typed = Typed::core_of(command);
        self.all.iter().any(|task| {
            task.name.program() == typed.program() && task.name.0.last() == typed.0.get(1)
        })
    }

    pub fn knows_all_of(&self, runner: &str) -> bool {
        self.complete.contains(&runner)
    }

    fn add(&mut self, name: &str, script: String) {
        let name = Typed(name.split(' ').map(str::to_owned).collect());
        self.all.push(Task {
            name,
            commands: Typed::all_in(&script),
            script,
        });
    }

    /// Reads the targets of a Makefile or a justfile: a name, a colon, and indented lines.
    fn add_recipes(&mut self, runner: &'static str, text: &str) {
        let text = text.replace("\\\n", " ").replace("$(MAKE)", "make");
        let mut lines = text.lines().peekable();
        let mut is_complete = true;
        while let Some(line) = lines.next() {
            is_complete &= !["include ", "-include ", "import ", "mod ", "alias "]
                .iter()
                .any(|word| line.starts_with(word));
            let Some((names, needs)) = line.split_once(':').filter(|(names, needs)| {
                // A recipe of just's may give its parameters defaults.
                (runner == "just" || !names.contains('='))
                    && !needs.starts_with('=')
                    && !line.starts_with(['#', '.', ' ', '\t'])
            }) else {
                continue;
            };
            is_complete &= !names.contains(['%', '$']);
            let mut script = format!("{runner} {}", needs.split('#').next().unwrap_or_default());
            while let Some(line) =
                lines.next_if(|line| line.is_empty() || line.starts_with([' ', '\t']))
            {
                script.extend(["\n", line.trim_start_matches([' ', '\t', '@', '-'])]);
            }
            for name in names
                .split_whitespace()
                .take(if runner == "just" { 1 } else { usize::MAX })
            {
                self.add(
                    &format!("{runner} {}", name.trim_start_matches('@')),
                    script.clone(),
                );
            }
        }
        self.complete.extend(is_complete.then_some(runner));
    }

    fn add_hook_managers(&mut self, folder: &Path) {
        // A hook's id is the name of its tool, as in `ruff-format` and `cargo-clippy`.
        let config = self.data(&folder.join(".pre-commit-config.yaml"));
        let hooks = settings::one_or_many(&config["repos"])
            .iter()
            .flat_map(|it| settings::one_or_many(&it["hooks"]));
        let mut lines = Vec::new();
        for hook in hooks.filter(|hook| hook["stages"][0] != "manual") {
            lines.extend(
                hook["id"]
                    .as_str()
                    .map(|id| format!("{id} check run\n{}", id.replacen('-', " ", 1))),
            );
            lines.extend(hook["entry"].as_str().map(str::to_owned));
        }
        self.add("pre-commit run", lines.join("\n"));
        let lint_staged = json!([
            self.data(&folder.join("package.json"))["lint-staged"],
            self.data(&folder.join(".lintstagedrc.json"))
        ]);
        self.add("lint-staged", strings_in(&lint_staged).join("\n"));
        for file in ["lefthook.yml", ".lefthook.yml"] {
            for (hook, jobs) in self
                .data(&folder.join(file))
                .as_object()
                .into_iter()
                .flatten()
            {
                self.add(&format!("lefthook run {hook}"), strings_in(jobs).join("\n"));
            }
        }
    }

    fn text(&mut self, file: &Path) -> Option<String> {
        let text = text::read(file, text::MAX_FILE).ok()?;
        self.files.push(file.to_owned());
        Some(text)
    }

    fn data(&mut self, file: &Path) -> Value {
        match (self.text(file), file.extension().and_then(|it| it.to_str())) {
            (None, _) => Value::Null,
            (_, Some("json")) => settings::json(file),
            (_, Some("toml")) => settings::toml(file),
            // The parser takes quadratic time on deeply nested brackets.
            (Some(text), _) if text.matches(['[', '{']).count() > 5000 => Value::Null,
            (Some(text), _) => yaml_serde::from_str(&text).unwrap_or_default(),
        }
    }
}

fn strings_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| !key.starts_with("desc"))
            .flat_map(|(_, it)| strings_in(it))
            .collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recipe_with_a_default_is_a_task_and_a_variable_is_none() {
        let mut tasks = Tasks::default();
        tasks.add_recipes(
            "just",
            "name := 'x'\ncover base=\"main\": build\n    true\n",
        );
        let lacks = |task: &str| tasks.lacks(&["just".into(), task.into()]);
        assert!(!lacks("cover") && lacks("name"));
    }
}
