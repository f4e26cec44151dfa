//! What a prompt asks to hear of: the files that it names, or errors at large.

use std::path::Path;

use super::baseline;
use super::settings::ServerSettings;
use crate::place::Place;

/// Only the start of a prompt is searched, since it may go on with megabytes of pasted text.
const MAX_WORDS: usize = 2000;
const MAX_NAMED_FILES: usize = 10;
/// A name such as `index.ts` that fits more files than this says too little.
const MAX_FILES_PER_NAME: usize = 3;
const MENDING: [&str; 6] = ["fix", "fixing", "resolve", "repair", "correct", "address"];
const FAULTS: [&str; 9] = [
    "error",
    "errors",
    "diagnostics",
    "types",
    "typecheck",
    "build",
    "compile",
    "compilation",
    "lint",
];
/// How many words may stand between the verb and its object.
const MAX_GAP: usize = 6;

/// Whether the prompt says something like "fix the type errors".
pub fn asks_to_fix_errors(prompt: &str) -> bool {
    let words = prompt.split(|c: char| !c.is_alphanumeric());
    let words = words.filter(|word| !word.is_empty()).take(MAX_WORDS);
    let (mut verb_at, mut object_at) = (None, None);
    for (at, word) in words.enumerate() {
        let word = word.to_lowercase();
        if MENDING.contains(&word.as_str()) {
            verb_at = Some(at);
        } else if FAULTS.contains(&word.as_str()) {
            object_at = Some(at);
        }
        if let (Some(verb), Some(object)) = (verb_at, object_at)
            && verb.abs_diff(object) <= MAX_GAP + 1
        {
            return true;
        }
    }
    false
}

/// The files that the prompt names and that a server covers, as paths from the project's root.
pub fn files(prompt: &str, cwd: &Path, place: &Place, servers: &[ServerSettings]) -> Vec<String> {
    let is_covered = |name: &str| servers.iter().any(|server| server.covers(name));
    let mut files = Vec::new();
    let mut all_files = None;
    for name in names(prompt) {
        if let Some(path) = locate(name, cwd, &place.root) {
            files.extend(Some(path).filter(|path| is_covered(path)));
        } else if is_covered(name) {
            let all_files = all_files.get_or_insert_with(|| {
                let listed = baseline::git(place).and_then(|git| git.files());
                listed.unwrap_or_default()
            });
            let ending = format!("/{name}");
            let fitting = all_files.iter().filter(|path| path.ends_with(&ending));
            let fitting: Vec<_> = fitting.cloned().collect();
            if fitting.len() <= MAX_FILES_PER_NAME {
                files.extend(fitting);
            }
        }
        if files.len() >= MAX_NAMED_FILES {
            break;
        }
    }
    files
}

/// The words that may name a file, each once, without the marks around them and without a line
/// number.
fn names(prompt: &str) -> Vec<&str> {
    let words = prompt.split(|c: char| c.is_whitespace() || "`'\",;:#<>".contains(c));
    let mut names = Vec::new();
    for word in words.filter(|word| !word.is_empty()).take(MAX_WORDS) {
        let name = word
            .trim_start_matches(['@', '(', '[', '*'])
            .trim_end_matches(['.', '?', '!', ')', ']', '*']);
        if name.contains(['.', '/']) && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

fn locate(name: &str, cwd: &Path, project: &Path) -> Option<String> {
    let places = [cwd.join(name), project.join(name)];
    let file = places.iter().find(|file| file.is_file())?;
    let file = file.canonicalize().ok()?;
    Some(file.strip_prefix(project).ok()?.to_str()?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn asking_needs_a_verb_near_its_object() {
        for prompt in ["Fix the type errors", "errors again, please fix them"] {
            assert!(asks_to_fix_errors(prompt), "{prompt}");
        }
        for prompt in ["add error handling", "fix the typo", "prefix the errors"] {
            assert!(!asks_to_fix_errors(prompt), "{prompt}");
        }
    }

    #[test]
    fn a_name_loses_its_marks_and_its_line_number() {
        let prompt = "See @src/a.py:12, `b.ts` (and ./c.rs). Then app/[id]/d.tsx and b.ts.";
        let expected = ["src/a.py", "b.ts", "./c.rs", "app/[id]/d.tsx"];
        assert_eq!(names(prompt), expected);
    }
}
