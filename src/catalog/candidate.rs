//! Which files count as documents, judged by name alone.

use std::path::Path;

use super::when;
use crate::place::SHARED_RULES;

pub use super::markup::is_document;

/// The case matters: `docs/agents.md` is a page about agents.
const INSTRUCTION_FILES: [&str; 5] = [
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
];
/// The files that git reads in each folder of a checkout.
pub const GIT_SETTINGS: [&str; 2] = [".gitignore", ".gitattributes"];

/// Whether a path inside the project is a changelog or a licence. These are left out because they
/// match many prompts and hold no instructions.
pub fn is_changelog(path: &Path) -> bool {
    const ANY_CASE: [&str; 9] = [
        "changelog",
        "changelogs",
        "change-log",
        "release-notes",
        "release_notes",
        "license",
        "licence",
        "licenses",
        "licences",
    ];
    // In lower case these are as likely to be guides: `history.md`, `changelog-style.md`.
    const CAPITALS: [&str; 5] = ["CHANGES", "HISTORY", "NEWS", "NOTICE", "RELEASES"];
    const CAPITAL_PREFIXES: [&str; 4] = ["CHANGELOG", "LICENSE", "LICENCE", "COPYING"];
    let named = |name: &str| {
        ANY_CASE
            .iter()
            .any(|known| name.eq_ignore_ascii_case(known))
    };
    let stem = path
        .file_stem()
        .and_then(|stem| stem.to_str())
        .unwrap_or_default();
    // Below the top folder, a page called "release notes" is as likely to explain how to write
    // them.
    let may_be_a_guide = stem.starts_with("release") && path.components().count() > 1;
    named(stem) && !may_be_a_guide
        || CAPITALS.contains(&stem)
        || CAPITAL_PREFIXES
            .iter()
            .any(|prefix| stem.starts_with(prefix))
        || path
            .parent()
            .and_then(|folder| folder.file_name()?.to_str())
            .is_some_and(|folder| named(folder) && !stem.eq_ignore_ascii_case("readme"))
}

/// Folders that a walk passes over, though a root or a link may still name something in them.
pub fn is_passed_over(name: &str) -> bool {
    name.starts_with('.') || name == "node_modules"
}

/// Whether a CLI takes the file at this path as the instructions for its folder.
pub fn is_instruction_file(path: &str) -> bool {
    INSTRUCTION_FILES.contains(&file_name(path))
}

/// Whether a doc's path is that of a rule which `ctxsup remember` keeps, in any of its three places.
pub fn is_remembered(path: &str) -> bool {
    let is_own = path.starts_with('/')
        && (parent(parent(path)).ends_with("/ctxsup/rules")
            || parent(path).ends_with("/ctxsup/docs/remembered"));
    is_own || parent(path) == SHARED_RULES
}

/// Whether this is the template that a new pull request starts from.
pub fn is_pull_request_template(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let stem = path.rsplit_once('.').unwrap_or_default().0;
    let name = [".github/", ".gitlab/", ".gitea/", ".forgejo/", "docs/"]
        .iter()
        .find_map(|folder| stem.strip_prefix(folder));
    [
        "pull_request_template",
        "pull_request_template/default",
        "pull_request_template/pull_request_template",
        "merge_request_templates/default",
    ]
    .contains(&name.unwrap_or(stem))
}

/// Whether a file of this name speaks for its whole folder.
pub fn is_front_page(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default();
    is_instruction_file(name)
        || ["readme", "contributing"]
            .iter()
            .any(|it| stem.eq_ignore_ascii_case(it))
}

/// For a path in one of the places where tools keep rules, the folder that those rules are for:
/// `web` for `web/.cursor/rules/a.mdc`, and the empty path for the whole project.
pub fn rule_owner(path: &str) -> Option<&str> {
    when::place_of(path).map(|place| place.folder)
}

pub fn rule_places() -> impl Iterator<Item = &'static str> {
    when::PLACES.iter().map(|place| place.0)
}

// The functions below take paths that are relative to the project, whose own path is empty.

pub fn file_name(path: &str) -> &str {
    last_slash(path).map_or(path, |slash| &path[slash + 1..])
}

pub fn parent(path: &str) -> &str {
    &path[..last_slash(path).unwrap_or(0)]
}

/// A prompt asks this of every doc, and for a short text a plain loop is quicker than `rfind`.
fn last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

pub fn join(folder: &str, name: &str) -> String {
    if ["", "."].contains(&folder) {
        name.to_owned()
    } else {
        format!("{}/{name}", folder.trim_end_matches('/'))
    }
}

/// The folders that lead to `path`, outermost first, without the project itself.
pub fn folders_above(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}
