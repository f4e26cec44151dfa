//! Which of a repository's documents are not its guidance, and why.
//!
//! The names here are conventions of whole ecosystems. A doc that is wrongly left out cannot be
//! found by any prompt, so a name with a second common meaning, such as `build` or `templates`, is
//! not among them.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::candidate::{self, file_name, folders_above, parent};
use super::doc::LeftOut;
use super::frontmatter;
use super::tree::Tree;

pub const VENDORED: &str = "it is another project's code";
pub const GENERATED: &str = "it is generated";
pub const FIXTURE: &str = "it is test data";
const SAMPLE: &str = "it is an example app's content";
pub const REPOSITORY: &str = "it is another repository or worktree";
pub const CHAT_LOG: &str = "it is a chat log";
const PROMPT: &str = "it is a prompt for a program's own model";
pub const TEMPLATE: &str = "it is an issue, pull request or spec template";
pub const RESOURCE: &str = "it belongs to a skill, command or agent";
pub const CHANGELOG: &str = "it is a changelog or a licence";
pub const PLAIN_TEXT: &str = "it is a .txt file that no doc links to, outside a docs folder";

/// Folders that are left out wherever they lie, in lower case.
const FOLDERS: [(&str, &[&str]); 7] = [
    (
        PROMPT,
        &[
            "prompts",
            "prompt-templates",
            "prompt_templates",
            "system-prompts",
            "system_prompts",
        ],
    ),
    (
        VENDORED,
        &[
            "node_modules",
            "bower_components",
            "vendor",
            "vendored",
            "_vendor",
            "third_party",
            "third-party",
            "thirdparty",
            "3rdparty",
            "site-packages",
            "pods",
            ".yarn",
            ".venv",
            ".terraform",
        ],
    ),
    (
        GENERATED,
        &[
            "generated",
            "__generated__",
            "_generated",
            "dist",
            "_build",
            "_site",
            ".docusaurus",
            ".next",
            ".cache",
            ".pytest_cache",
            ".tox",
        ],
    ),
    (
        FIXTURE,
        &[
            "testdata",
            "test-data",
            "test_data",
            "fixtures",
            "fixture",
            "__fixtures__",
            "test-fixtures",
            "test_fixtures",
            "__snapshots__",
            "__mocks__",
        ],
    ),
    (
        CHAT_LOG,
        &[
            ".specstory",
            "chat-history",
            "chat_history",
            "chat-logs",
            "chat_logs",
            "chatlogs",
            "session-logs",
            "session_logs",
            "sessionlogs",
            "conversation-logs",
            "transcripts",
            "chats",
        ],
    ),
    (
        TEMPLATE,
        &[
            "issue_template",
            "issue_templates",
            "pull_request_template",
            "merge_request_templates",
            "discussion_template",
        ],
    ),
    (
        CHANGELOG,
        &[
            ".changeset",
            ".changes",
            ".changelog",
            "changelog.d",
            "changelog",
            "changelogs",
            "newsfragments",
            "news.d",
            "licenses",
            "licences",
        ],
    ),
];
/// A folder holds tests if its name ends with one of these words, as `integration-tests` does.
const TEST_WORDS: [&str; 5] = ["test", "tests", "testing", "testsuite", "e2e"];
/// Below a folder of tests, a folder holds their data if its name ends with one of these words.
const TEST_DATA_WORDS: [&str; 18] = [
    "project",
    "projects",
    "repo",
    "workspace",
    "data",
    "resources",
    "files",
    "cases",
    "samples",
    "snapshots",
    "golden",
    "expected",
    "input",
    "inputs",
    "output",
    "baselines",
    "corpus",
    "roots",
];
/// Agent tools keep these in their dot-folders, and plugins beside their manifest.
const RESOURCE_FOLDERS: [&str; 10] = [
    "skills",
    "commands",
    "command",
    "agents",
    "agent",
    "prompts",
    "chatmodes",
    "output-styles",
    "workflows",
    "droids",
];
const DOCS_FOLDERS: [&str; 7] = [
    "doc",
    "docs",
    "documentation",
    "guides",
    "manual",
    "notes",
    "wiki",
];
/// How the names of the `.txt` files that hold prose begin.
const PROSE_NAMES: [&str; 10] = [
    "readme",
    "contributing",
    "hacking",
    "install",
    "building",
    "develop",
    "architecture",
    "design",
    "style",
    "coding",
];
/// A notice that a file is generated stands within this many lines of its start.
const HEADER_LINES: usize = 12;

/// Judges paths by what else is in the tree.
pub struct Junk<'a> {
    skills: FxHashSet<&'a str>,
    plugins: FxHashSet<&'a str>,
    marked: FxHashMap<&'a str, &'static str>,
}

impl<'a> Junk<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        let mut junk = Self {
            skills: FxHashSet::default(),
            plugins: FxHashSet::default(),
            marked: FxHashMap::default(),
        };
        for path in &tree.files {
            let folder = parent(path);
            match file_name(path) {
                "SKILL.md" => junk.skills.insert(folder),
                "gemini-extension.json" => junk.plugins.insert(folder),
                "plugin.json" if folder.ends_with("-plugin") => junk.plugins.insert(parent(folder)),
                _ => false,
            };
        }
        for (path, attribute) in &tree.marked {
            let reason = if attribute.ends_with("vendored") {
                VENDORED
            } else {
                GENERATED
            };
            junk.marked.insert(path, reason);
        }
        junk
    }

    /// Why all that is below `folder` is left out. The folders above it are not considered.
    pub fn of_folder(&self, folder: &str) -> Option<&'static str> {
        let name = file_name(folder).to_ascii_lowercase();
        let (name, above) = (name.as_str(), parent(folder));
        let in_tool_folder = file_name(above).starts_with('.') && folder != ".github/workflows";
        let is_resource_folder = RESOURCE_FOLDERS.contains(&name)
            && (in_tool_folder || self.plugins.contains(above) || file_name(above) == "plugin");
        if is_resource_folder || self.skills.contains(folder) {
            return Some(RESOURCE);
        }
        if file_name(above) == ".specify" && ["templates", "scripts", "extensions"].contains(&name)
        {
            return Some(TEMPLATE);
        }
        let (reason, _) = FOLDERS
            .iter()
            .find(|(_, names)| names.contains(&name))
            .unwrap_or(&("", &[]));
        // In a manual, `fixtures` or `vendor` is a chapter about that subject.
        let is_chapter = is_in_docs(folder)
            && ([FIXTURE, VENDORED, PROMPT].contains(reason)
                || name == "chats"
                || name == "transcripts")
            && name != "node_modules";
        if !reason.is_empty() && !is_chapter {
            return Some(reason);
        }
        // An example app's blog posts are filler.
        let is_content = folder.ends_with("/src/content") || folder.ends_with("/src/pages");
        if is_content && has_folder(folder, &["example", "examples", "templates"]) {
            return Some(SAMPLE);
        }
        let is_test_data = ends_with_word(name, &TEST_DATA_WORDS)
            && above.split('/').any(|it| ends_with_word(it, &TEST_WORDS));
        (is_test_data && !is_in_docs(folder)).then_some(FIXTURE)
    }

    /// The document at `path`, or the outermost folder around it, if that is left out.
    pub fn of_document(&self, path: &str) -> Option<LeftOut> {
        let name = file_name(path);
        if candidate::is_pull_request_template(path) {
            return None;
        }
        // The README on top of test data or changelog entries says how to add to them.
        let explains_folder = candidate::is_front_page(name);
        for folder in folders_above(path) {
            match self.of_folder(folder) {
                Some(FIXTURE | CHANGELOG | PROMPT) if explains_folder && folder == parent(path) => {
                }
                Some(reason) => return Some(LeftOut::folder(folder, reason)),
                None => {}
            }
        }
        self.of_file(path).map(|reason| LeftOut::file(path, reason))
    }

    fn of_file(&self, path: &str) -> Option<&'static str> {
        let name = file_name(path).to_ascii_lowercase();
        let stem = name
            .rsplit_once('.')
            .map_or(name.as_str(), |(stem, _)| stem);
        if let Some(reason) = self
            .marked
            .get(path)
            .filter(|_| !candidate::is_instruction_file(path))
        {
            Some(reason)
        } else if file_name(path) == "SKILL.md"
            || stem.ends_with(".prompt")
            || stem.ends_with(".chatmode")
            || stem.ends_with(".agent")
        {
            Some(RESOURCE)
        } else if ["issue_template", "pull_request_template"].contains(&stem) {
            Some(TEMPLATE)
        } else if stem.replace('-', "_") == "code_of_conduct" {
            Some("it is a code of conduct")
        } else if (parent(path) == ".github/workflows"
            && !candidate::is_front_page(file_name(path)))
            || (!is_in_docs(path)
                && candidate::rule_owner(path).is_none()
                && ends_with_word(stem, &["prompt"]))
        {
            Some(PROMPT)
        } else if name.starts_with(".aider.") {
            Some(CHAT_LOG)
        } else if stem.ends_with(".snap")
            || stem.ends_with(".golden")
            || stem.ends_with(".expected")
            || stem.ends_with(".expect")
        {
            Some(FIXTURE)
        } else if stem.ends_with(".generated") || name == "llms-full.txt" || name == "llms.txt" {
            Some(GENERATED)
        } else if name.ends_with(".txt")
            && !is_in_docs(path)
            && !PROSE_NAMES.iter().any(|it| stem.starts_with(it))
        {
            Some(PLAIN_TEXT)
        } else {
            None
        }
    }
}

fn ends_with_word(name: &str, words: &[&str]) -> bool {
    let last = name
        .trim_end_matches('_')
        .rsplit(['-', '_', '.'])
        .next()
        .unwrap_or_default();
    words.iter().any(|word| last.eq_ignore_ascii_case(word))
}

fn is_in_docs(path: &str) -> bool {
    has_folder(path, &DOCS_FOLDERS)
}

/// Whether one of the folders above `path` has one of these names.
fn has_folder(path: &str, names: &[&str]) -> bool {
    let mut folders = parent(path).split('/');
    folders.any(|folder| names.iter().any(|name| folder.eq_ignore_ascii_case(name)))
}

/// What a document's own text shows it to be, if that is no guidance.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum JunkText {
    Generated,
    Prompt,
    ChatLog,
}

impl JunkText {
    pub fn of(text: &str) -> Option<Self> {
        if has_generated_header(text) {
            Some(Self::Generated)
        } else if is_chat_log(text) {
            Some(Self::ChatLog)
        } else {
            is_prompt(text).then_some(Self::Prompt)
        }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Generated => GENERATED,
            Self::Prompt => PROMPT,
            Self::ChatLog => CHAT_LOG,
        }
    }
}

/// Whether the user and a model take turns in it, from its start on.
fn is_chat_log(text: &str) -> bool {
    let (mut users, mut models) = (0, 0);
    let start = text
        .lines()
        .take_while(|line| !line.starts_with("```"))
        .take(400);
    for line in start.filter(|line| line.starts_with(['#', '*', '_', 'U', 'H', 'A'])) {
        let speaker = line.split(':').next().unwrap_or_default();
        match speaker.trim_matches(|c: char| !c.is_alphabetic()) {
            "User" | "Human" => users += 1,
            "Assistant" | "Claude" | "Gemini" | "Codex" | "Cursor" | "AI" => models += 1,
            _ => {}
        }
    }
    users >= 2 && models >= 2
}

/// Whether it casts a model in a role, and has gaps that a program fills or says what to answer.
fn is_prompt(text: &str) -> bool {
    let mut prose = frontmatter::split(text)
        .1
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let casts_a_role = prose.next().is_some_and(|line| {
        ["You are a", "You are the", "You are Claude"]
            .iter()
            .any(|it| line.starts_with(it))
    });
    casts_a_role
        && ["{{", "${", "JSON", "Your task", "Your job", "Respond "]
            .iter()
            .any(|sign| text.contains(sign))
}

/// Whether a text opens with a comment which says that a program wrote it.
fn has_generated_header(text: &str) -> bool {
    const COMMENT_STARTS: [&str; 5] = ["<!--", "{/*", "[//]:", "//", ".. "];
    const NOTICES: [&str; 7] = [
        "@generated",
        "auto-generated",
        "autogenerated",
        "auto generated",
        "automatically generated",
        "code generated",
        "generated by",
    ];
    // These tools write one part of a page that is otherwise somebody's own work.
    const PARTS: [&str; 6] = [
        "toc",
        "table of contents",
        "start",
        "begin",
        "badge",
        "section",
    ];
    let mut is_in_comment = false;
    for line in text.lines().take(HEADER_LINES) {
        let line = line.trim_start();
        is_in_comment |= line.starts_with("<!--");
        if is_in_comment || COMMENT_STARTS.iter().any(|start| line.starts_with(start)) {
            let line = line.to_lowercase();
            let has_any = |phrases: &[&str]| phrases.iter().any(|it| line.contains(it));
            if has_any(&PARTS) {
                return false;
            }
            if has_any(&NOTICES) || (line.contains("generated") && line.contains("do not")) {
                return true;
            }
        }
        is_in_comment &= !line.contains("-->");
    }
    false
}
