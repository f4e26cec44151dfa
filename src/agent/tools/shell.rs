//! The files that a shell command reads or writes and the programs that it runs, as far as its text shows.
//!
//! Only well-known programs and redirections count. A path that is merely mentioned, as after
//! `echo` or `ls`, brings no doc, and neither does one that needs a variable to be expanded.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use super::act::{GIT_VALUED, Ran};
use super::patch;
use super::shell_syntax::{self, Command, ScriptPart};
use super::wrappers;

/// How many levels of `bash -c '…'` are looked into.
const MAX_NESTING: usize = 2;
const MAX_EFFECTS: usize = 512;
/// A longer word is a message or a script, and says nothing of what its command does.
const MAX_WORD_BYTES: usize = 200;
const MAX_WORDS: usize = 48;
const MAX_PATH_BYTES: usize = 1024;

#[derive(Debug, PartialEq)]
pub struct ShellFile {
    /// Absolute, or relative to the folder in which the command started.
    pub path: PathBuf,
    pub access: Access,
    /// For the target of a copy or a move: the name that the file gets, should `path` be a folder.
    pub name_if_folder: Option<OsString>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// It may be a folder, and a search through a folder is no work on any one file.
    Search,
}

/// How a program takes its files.
struct Program {
    names: &'static [&'static str],
    access: Access,
    /// The options whose value is the next word.
    valued: &'static [&'static str],
    /// The options that give the script or pattern, which is otherwise the first operand. The list
    /// is empty for a program that has none.
    script: &'static [&'static str],
}

#[rustfmt::skip]
const PROGRAMS: [Program; 8] = [
    Program { names: &["cat", "tac", "less", "more", "diff"], access: Access::Read, valued: &["-U"], script: &[] },
    Program { names: &["head", "tail"], access: Access::Read, valued: &["-n", "-c"], script: &[] },
    Program { names: &["nl", "bat"], access: Access::Read, valued: &["-b", "-w", "-s", "-v", "-r", "-l"], script: &[] },
    Program { names: &["sed", "gsed"], access: Access::Read, valued: &[], script: &["-e", "-f", "--expression"] },
    Program { names: &["awk", "gawk"], access: Access::Read, valued: &["-F", "-v"], script: &["-f"] },
    Program { names: &["perl"], access: Access::Read, valued: &[], script: &["-e", "-pe", "-ne"] },
    Program { names: &["tee", "touch"], access: Access::Write, valued: &["-d", "-t", "-r"], script: &[] },
    Program {
        names: &["grep", "egrep", "rg"],
        access: Access::Search,
        valued: &["-A", "-B", "-C", "-m", "-g", "-t", "--glob", "--type", "--include", "--exclude"],
        script: &["-e", "-f", "--regexp"],
    },
];

/// What a script does, in order.
pub enum Effect {
    File(ShellFile),
    Ran(Ran),
}

pub fn effects(script: &str) -> Vec<Effect> {
    let mut found = Vec::new();
    read_script(script, Some(PathBuf::new()), 0, &mut found);
    found
}

pub fn commands(script: &str) -> Vec<Ran> {
    let mut commands = Vec::new();
    for effect in effects(script) {
        if let Effect::Ran(command) = effect {
            commands.push(command);
        }
    }
    commands
}

#[cfg(any(test, fuzzing))]
pub fn files(script: &str) -> Vec<ShellFile> {
    let mut files = Vec::new();
    for effect in effects(script) {
        if let Effect::File(file) = effect {
            files.push(file);
        }
    }
    files
}

/// The folder in which a script started, given the one in which it ended. A folder that it left
/// with `..` gets a made-up name, which is enough to find the files that it named after that.
pub fn folder_before(script: &str, after: &Path) -> PathBuf {
    let way = read_script(script, Some(PathBuf::new()), 0, &mut Vec::new()).unwrap_or_default();
    let mut folder = after.to_owned();
    for step in way.components().rev() {
        match step {
            Component::CurDir => {}
            Component::ParentDir => folder.push("_"),
            Component::Normal(name) if folder.ends_with(name) => drop(folder.pop()),
            // The `cd` failed, went to an absolute path, or was undone by the CLI.
            _ => return after.to_owned(),
        }
    }
    folder
}

/// `path` from `folder`, with each `..` taken as a shell's `cd` takes it.
pub fn join(folder: &Path, path: &Path) -> PathBuf {
    let mut joined = folder.to_owned();
    for part in path.components() {
        if part != Component::ParentDir || joined.ends_with("..") || !joined.pop() {
            joined.push(part);
        }
    }
    joined
}

/// `folder` is where the script is, or `None` once a `cd` has gone to a place that we cannot know.
/// The same is returned for the script's end.
fn read_script(
    script: &str,
    mut folder: Option<PathBuf>,
    depth: usize,
    found: &mut Vec<Effect>,
) -> Option<PathBuf> {
    let mut outer_folders = Vec::new();
    for piece in shell_syntax::split(script) {
        match piece {
            ScriptPart::SubshellStart => outer_folders.push(folder.clone()),
            ScriptPart::SubshellEnd => folder = outer_folders.pop().unwrap_or(folder),
            ScriptPart::Command(command) => read_command(&command, &mut folder, depth, found),
        }
    }
    folder
}

fn read_command(
    command: &Command,
    folder: &mut Option<PathBuf>,
    depth: usize,
    found: &mut Vec<Effect>,
) {
    let words = wrappers::unwrap(&command.words);
    let name = words.first().and_then(|path| path.rsplit('/').next());
    let arguments: Vec<&str> = words.iter().skip(1).map(String::as_str).collect();
    if let Some(name) = name.filter(|_| found.len() < MAX_EFFECTS) {
        found.push(Effect::Ran(ran(name, &arguments, folder.clone())));
    }
    let mut named: Vec<(&str, Access)> = Vec::new();
    // Each file that is copied or moved, with its target.
    let mut transfers: Vec<(&str, &str)> = Vec::new();
    named.extend(command.inputs.iter().map(|path| (&**path, Access::Read)));
    named.extend(command.outputs.iter().map(|path| (&**path, Access::Write)));
    match (name.unwrap_or_default(), &arguments[..]) {
        ("cd" | "pushd", [.., target]) => *folder = resolve(folder.as_deref(), target),
        ("cd" | "popd", _) => *folder = None,
        ("sh" | "bash" | "zsh", [flag, script, ..]) if flag.ends_with('c') => {
            if depth < MAX_NESTING {
                read_script(script, folder.clone(), depth + 1, found);
            }
        }
        ("sh" | "bash" | "zsh", []) if depth < MAX_NESTING => {
            for script in &command.here_documents {
                read_script(script, folder.clone(), depth + 1, found);
            }
        }
        ("apply_patch", _) => {
            for text in arguments.iter().chain(&command.here_documents) {
                let paths = patch::files(text).into_iter();
                named.extend(paths.map(|path| (path, Access::Write)));
            }
        }
        (name @ ("cp" | "mv"), _) => {
            transfers = sources_and_target(&arguments);
            let access = if name == "mv" {
                Access::Write
            } else {
                Access::Read
            };
            named.extend(transfers.iter().map(|&(source, _)| (source, access)));
        }
        (name, _) => {
            if let Some(program) = PROGRAMS.iter().find(|known| known.names.contains(&name)) {
                let access = if edits_in_place(name, &arguments) {
                    Access::Write
                } else {
                    program.access
                };
                let paths = program.files_among(&arguments).into_iter();
                named.extend(paths.map(|path| (path, access)));
            }
        }
    }
    let mut add = |word: &str, access: Access, name_if_folder: Option<OsString>| {
        if found.len() < MAX_EFFECTS
            && !word.starts_with("/dev/")
            && let Some(path) = resolve(folder.as_deref(), word)
        {
            found.push(Effect::File(ShellFile {
                path,
                access,
                name_if_folder,
            }));
        }
    };
    for (word, access) in named {
        add(word, access, None);
    }
    for (source, target) in transfers {
        add(
            target,
            Access::Write,
            Path::new(source).file_name().map(Into::into),
        );
    }
}

fn ran(name: &str, arguments: &[&str], mut folder: Option<PathBuf>) -> Ran {
    let mut options = arguments;
    while let ("git", [option, value, rest @ ..]) = (name, options)
        && option.starts_with('-')
    {
        match *option {
            "-C" => folder = resolve(folder.as_deref(), value),
            _ if option.starts_with("--git-dir") => folder = None,
            _ => {}
        }
        options = if GIT_VALUED.contains(option) {
            rest
        } else {
            &options[1..]
        };
    }
    let words = [name]
        .into_iter()
        .chain(arguments.iter().copied())
        .take(MAX_WORDS);
    let words = words.map(|word| word[..word.floor_char_boundary(MAX_WORD_BYTES)].to_owned());
    Ran {
        words: words.collect(),
        folder,
    }
}

/// Each source of `cp` or `mv`, with the target: the last operand, or the folder after `-t`.
fn sources_and_target<'a>(arguments: &[&'a str]) -> Vec<(&'a str, &'a str)> {
    let mut operands = Vec::new();
    let mut target = None;
    let mut words = arguments.iter().copied();
    while let Some(word) = words.next() {
        if word == "-t" {
            target = words.next();
        } else if !word.starts_with('-') {
            operands.push(word);
        }
    }
    let Some(target) = target.or_else(|| operands.pop()) else {
        return Vec::new();
    };
    operands
        .into_iter()
        .map(|source| (source, target))
        .collect()
}

/// Whether `sed` or `perl` has the option `-i`, which may end a cluster as in `-pi`.
fn edits_in_place(program: &str, arguments: &[&str]) -> bool {
    let is_in_place = |word: &&str| {
        let letters = word.strip_prefix('-').unwrap_or_default();
        letters
            .trim_start_matches(['n', 'p', 'r', 'E', '0'])
            .starts_with('i')
            || word.starts_with("--in-place")
    };
    ["sed", "gsed", "perl"].contains(&program) && arguments.iter().any(is_in_place)
}

impl Program {
    fn files_among<'a>(&self, arguments: &[&'a str]) -> Vec<&'a str> {
        let mut operands = Vec::new();
        let mut script_is_an_operand = !self.script.is_empty();
        let mut words = arguments.iter().copied();
        while let Some(word) = words.next() {
            if word == "--" {
                operands.extend(words.by_ref());
            } else if self.script.contains(&word) {
                script_is_an_operand = false;
                words.next();
            } else if self.valued.contains(&word) {
                words.next();
            } else if !word.starts_with('-') && !word.is_empty() {
                operands.push(word);
            }
        }
        let scripts = usize::from(script_is_an_operand).min(operands.len());
        operands.split_off(scripts)
    }
}

/// The path that `word` names from `folder`, unless only the shell could tell.
fn resolve(folder: Option<&Path>, word: &str) -> Option<PathBuf> {
    if word.is_empty() || word == "-" || word.starts_with('~') || word.contains(['$', '`']) {
        return None;
    }
    let path = match folder {
        _ if word.starts_with('/') => PathBuf::from(word),
        Some(folder) => folder.join(word),
        None => return None,
    };
    (path.as_os_str().len() <= MAX_PATH_BYTES).then_some(path)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_command_names_the_files_that_it_reads_or_writes() {
        let table: &[(&str, &[&str])] = &[
            ("sed -n 1,200p src/a.py", &["src/a.py"]),
            ("sed -i '' -e 's/a;b/c/' a b", &["a", "b"]),
            ("nl -ba 'a b.py' | sed -n '1,9p'", &["a b.py"]),
            ("head -n 20 a && tail -5 b; cat -- -c", &["a", "b", "-c"]),
            ("rg -n -g '*.py' 'src/x' a.py 2>/dev/null", &["a.py"]),
            ("LC_ALL=C /bin/cat a 2>&1 >>log", &["log", "a"]),
            (
                "cd web && cat a; cd ../api\ncat /b c",
                &["web/a", "/b", "web/../api/c"],
            ),
            ("(cd web; cat a); cat b", &["web/a", "b"]),
            ("cd $DIR; cat a /b", &["/b"]),
            ("bash -lc \"cat 'a'\"", &["a"]),
            (
                "cat > new.sql <<'EOF'\ncat it's\nEOF\ncat b",
                &["new.sql", "b"],
            ),
            (
                "cd db && apply_patch <<EOF\n*** Add File: x.sql\n+1\nEOF",
                &["db/x.sql"],
            ),
            ("perl -pi -e 's/a/b/' a", &["a"]),
            ("cat \\\n  a # cat b", &["a"]),
            (
                "echo cat a; ls src/a; git log -- a; cat $F ~/a; echo 'x > y'",
                &[],
            ),
            ("cat <<EOF\n*** Add File: x.sql\nEOF", &[]),
            ("cat 'unclosed", &[]),
        ];
        for (script, expected) in table {
            let paths: Vec<PathBuf> = files(script).into_iter().map(|file| file.path).collect();
            let expected: Vec<PathBuf> = expected.iter().map(PathBuf::from).collect();
            assert_eq!(paths, expected, "{script}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_text_makes_a_reader_panic(
            text in r#"(cat|cd|sed|bash -c|apply_patch|\*\*\* Add File:|E|<<|[ \n\r'"\\;&|<>()`#$2é語😀/-]){0,30}"#
        ) {
            prop_assert!(files(&text).len() <= MAX_EFFECTS);
            prop_assert!(patch::files(&text).iter().all(|path| !path.is_empty()));
        }
    }
}
