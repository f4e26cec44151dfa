//! What kind of file a path is, as far as rules and steps care.

use std::path::Path;

const NO_CODE: [&str; 31] = [
    "adoc", "bak", "csv", "diff", "env", "gif", "ico", "jpeg", "jpg", "json", "jsonl", "lock",
    "log", "markdown", "md", "mdc", "mdx", "orig", "out", "patch", "pdf", "png", "rst", "svg",
    "tmp", "toml", "tsv", "txt", "webp", "yaml", "yml",
];

/// Whether a change to it could make a check fail. Settings and data may, but in doubt nothing is
/// owed.
pub fn is_code(path: &str) -> bool {
    let extension = Path::new(path)
        .extension()
        .map(|it| it.to_string_lossy().to_lowercase());
    !path.starts_with('.') && extension.is_some_and(|it| !NO_CODE.contains(&it.as_str()))
}

pub fn is_test(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').unwrap_or_default().0;
    let is_named_so = stem.starts_with("test_")
        || [
            "_test", ".test", "_spec", ".spec", "-test", "Test", "Tests", "Spec",
        ]
        .iter()
        .any(|end| stem.ends_with(end));
    let lies_among_tests = folders
        .split('/')
        .any(|it| ["test", "tests", "spec", "__tests__", "e2e"].contains(&it));
    is_code(path) && (is_named_so || lies_among_tests)
}

/// Whether it is only where a command's output goes.
pub fn is_scratch(path: &str) -> bool {
    [".log", ".out", ".tmp", ".txt", ".diff", ".patch"]
        .iter()
        .any(|ending| path.ends_with(ending))
}
