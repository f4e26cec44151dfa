//! What a command does, as far as a project's rules care.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::wrappers::after_options;

/// Something that a rule can come before.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// The first change to code
    Edit,
    /// Creating or changing a test
    Test,
    /// Adding a dependency
    Dependency,
    /// Creating a branch
    Branch,
    /// A commit
    Commit,
    /// A push, or opening or editing a pull request
    Pr,
    /// Reviewing a pull request
    Review,
}

impl Action {
    /// As it is written in frontmatter.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Completes "before …".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Edit => "changing code",
            Self::Test => "writing a test",
            Self::Dependency => "adding a dependency",
            Self::Branch => "creating a branch",
            Self::Commit => "a commit",
            Self::Pr => "a push or pull request",
            Self::Review => "a review",
        }
    }
}

/// One simple command of a script.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ran {
    /// The program's name and its arguments.
    pub words: Vec<String>,
    /// Where it runs, or `None` if only the shell could tell.
    pub folder: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act {
    /// It looks at or stages the changes, as agents do on their way to a commit.
    Prepare,
    Commit,
    Push,
    PullRequest,
    Branch,
    Dependency,
    Review,
}

pub const GIT_VALUED: [&str; 5] = ["-C", "-c", "--git-dir", "--work-tree", "--namespace"];

/// The words after which a package manager takes the names of new dependencies.
#[rustfmt::skip]
const ADDERS: [(&[&str], &[&str]); 7] = [
    (&["npm", "pnpm", "bun", "pip", "pip3", "conda", "gem"], &["install", "i", "add"]),
    (&["yarn", "uv", "poetry", "pdm", "rye", "pixi", "cargo", "bundle", "deno", "shards"], &["add"]),
    (&["pipenv", "luarocks"], &["install"]),
    (&["go"], &["get"]),
    (&["composer"], &["require"]),
    (&["dart", "flutter"], &["pub"]),
    (&["dotnet"], &["add"]),
];

impl Ran {
    pub fn act(&self) -> Option<Act> {
        let (program, arguments) = self.words.split_first()?;
        let valued: &[&str] = match program.as_str() {
            "git" => &GIT_VALUED,
            _ => &[
                "-R", "--repo", "-F", "--filter", "-C", "--prefix", "--cwd", "--dir",
            ],
        };
        let (verb, rest) = after_options(arguments, valued).split_first()?;
        let has = |flags: &[&str]| rest.iter().any(|word| flags.contains(&word.as_str()));
        let object = rest.first().map_or("", String::as_str);
        match (program.as_str(), verb.as_str()) {
            _ if has(&["--help", "-h", "--dry-run"]) => None,
            ("git" | "jj" | "hg" | "sl", "commit" | "ci")
            | ("jj", "describe")
            | ("gt", "create" | "modify") => Some(Act::Commit),
            ("git", "push") if !has(&["-n", "-d", "--delete", "--tags"]) => Some(Act::Push),
            ("jj", "git") if object == "push" => Some(Act::Push),
            ("git", "add" | "status" | "diff") => Some(Act::Prepare),
            ("git", "checkout" | "switch" | "worktree")
                if has(&["-b", "-B", "-c", "-C", "--create"]) =>
            {
                Some(Act::Branch)
            }
            ("git", "branch") if !object.is_empty() && !object.starts_with('-') => {
                Some(Act::Branch)
            }
            ("gh", "pr") | ("glab", "mr") => match object {
                "create" | "new" | "edit" | "update" => Some(Act::PullRequest),
                "diff" | "review" | "approve" => Some(Act::Review),
                _ => None,
            },
            ("hub", "pull-request") | ("gt", "submit") => Some(Act::PullRequest),
            _ => adds_dependency(program, verb, rest).then_some(Act::Dependency),
        }
    }

    /// Whether git's own hooks are switched off for it.
    pub fn skips_hooks(&self) -> bool {
        self.words
            .iter()
            .any(|word| word == "--no-verify" || word == "-n" || word.starts_with("core.hooksPath"))
    }
}

fn adds_dependency(program: &str, verb: &str, rest: &[String]) -> bool {
    let is_adder = ADDERS
        .iter()
        .any(|(programs, verbs)| programs.contains(&program) && verbs.contains(&verb));
    // Without a name, or from a file, it installs what the project already has.
    let is_for_others = rest
        .iter()
        .any(|word| ["-r", "-e", "-g", "--global", "get"].contains(&word.as_str()));
    is_adder && !is_for_others && rest.iter().any(|word| !word.starts_with(['-', '.']))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::tools::shell;

    fn acts(script: &str) -> Vec<Act> {
        shell::commands(script)
            .iter()
            .filter_map(Ran::act)
            .collect()
    }

    #[test]
    fn an_action_is_found_however_it_is_wrapped() {
        for script in [
            "git commit -m x",
            "cd a && HUSKY=0 /usr/bin/git -C . -c a=b commit -am 'git push'",
            "timeout -k 1 60 env -u X bash -lc 'git commit'",
            "git commit -m \"$(cat <<'EOF'\nSay \"no\ngit push\nEOF\n)\"",
            "sh <<EOF\ngit commit\nEOF",
        ] {
            assert_eq!(acts(script), [Act::Commit], "{script}");
        }
        assert_eq!(
            acts("git switch -c a; pnpm -F web add zod; git push | tail; glab mr create"),
            [Act::Branch, Act::Dependency, Act::Push, Act::PullRequest]
        );
    }

    #[test]
    fn words_about_an_action_are_none() {
        for script in [
            "echo git commit",
            "git log --grep 'git commit'",
            "cat > a.sh <<EOF\ngit push\nEOF",
            "git commit --dry-run # git push",
            "npm install; pip install -r requirements.txt; gh pr view 1",
        ] {
            assert_eq!(acts(script), [], "{script}");
        }
    }
}
