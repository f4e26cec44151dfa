//! The instruction files that Gemini CLI loads by itself.

use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Tag};

use super::home;
use crate::agent::instructions::{self, Collector, InstructionSpec};
use crate::agent::settings;
use crate::place::Place;

pub const SPEC: InstructionSpec = InstructionSpec {
    file_name: "GEMINI.md",
    read,
    read_nested,
    loads_rule_on_touch: |_, _| false,
    imports,
};

fn read(place: &Place) -> Vec<(PathBuf, String)> {
    let home = home::folder(place);
    let names = file_names(place);
    let mut found = collector();
    // An import may not lead out of the repository that its file is in.
    let mut add_folder = |folder: &Path, repository: &Path| {
        for name in &names {
            found.add(&folder.join(name), &|file| file.starts_with(repository));
        }
    };
    let home = home.canonicalize().unwrap_or(home);
    add_folder(&home, git_root(&home));
    let root = git_root(&place.cwd);
    for folder in instructions::down_to(&place.cwd, Some(root)) {
        add_folder(folder, root);
    }
    found.files
}

fn read_nested(place: &Place, folder: &Path) -> Vec<(PathBuf, String)> {
    let mut found = collector();
    let repository = git_root(&place.cwd);
    for name in file_names(place) {
        found.add(&folder.join(name), &|file| file.starts_with(repository));
    }
    found.files
}

fn collector() -> Collector<'static> {
    Collector {
        files: Vec::new(),
        excluded: Vec::new(),
        imports,
        max_import_depth: 5,
        tilde: None,
    }
}

fn file_names(place: &Place) -> Vec<String> {
    let mut names = configured_names(&place.cwd.join(".gemini"));
    if names.is_empty() {
        names = configured_names(&home::folder(place));
    }
    names.push(SPEC.file_name.into());
    names
}

/// The further names for instruction files that the settings in `folder` give.
fn configured_names(folder: &Path) -> Vec<String> {
    let settings = settings::json(&folder.join("settings.json"));
    settings::strings(&settings["context"]["fileName"])
        .map(str::to_owned)
        .collect()
}

fn git_root(folder: &Path) -> &Path {
    folder
        .ancestors()
        .find(|up| up.join(".git").exists())
        .unwrap_or(folder)
}

/// The `@path` imports of a file. Gemini takes everything from `@` to the next space, anywhere
/// outside backticks.
fn imports(text: &str) -> Vec<String> {
    let mut words = instructions::words_after_at_signs(text, char::is_whitespace, is_in_backticks);
    words.retain(|word| !word.is_empty());
    words.into_iter().map(str::to_owned).collect()
}

fn is_in_backticks(element: &Event, source: &str) -> bool {
    matches!(element, Event::Code(_) | Event::Start(Tag::CodeBlock(_))) && source.starts_with('`')
}
