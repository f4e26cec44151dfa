//! When a doc applies, by the frontmatter keys of Cursor, Copilot, Kiro and Claude Code.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::doc::Mode;
use super::frontmatter::Frontmatter;

const GLOB_KEYS: [&str; 4] = ["globs", "paths", "applyTo", "fileMatchPattern"];

/// Where other tools keep their rules, each with the mode that its tool gives a rule that declares
/// none.
pub const PLACES: [(&str, Mode); 6] = [
    (".claude/rules", Mode::Always),
    (".cursor/rules", Mode::Manual),
    (".cursorrules", Mode::Always),
    (".github/copilot-instructions.md", Mode::Always),
    (".github/instructions", Mode::Manual),
    (".kiro/steering", Mode::Always),
];

/// What a file's frontmatter says. The same keys count wherever the file lies.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeclaredRule {
    mode: Option<Mode>,
    described: bool,
    pub globs: Vec<String>,
}

impl From<&Frontmatter<'_>> for DeclaredRule {
    fn from(front: &Frontmatter) -> Self {
        let mut globs = Vec::new();
        for glob in GLOB_KEYS.iter().flat_map(|key| front.list(key)) {
            globs.push(glob.trim_start_matches("./").to_owned());
        }
        let described = front.text("description").is_some();
        Self {
            mode: declared_mode(front, described, !globs.is_empty()),
            described,
            globs,
        }
    }
}

fn declared_mode(front: &Frontmatter, described: bool, has_globs: bool) -> Option<Mode> {
    match front.word("inclusion").as_deref() {
        Some("always") => return Some(Mode::Always),
        Some("manual") => return Some(Mode::Manual),
        Some("auto") => return Some(Mode::Ranked),
        Some("filematch") => return Some(Mode::Globs),
        _ => {}
    }
    let always_apply = front.flag("alwaysApply");
    // Copilot has no key for "always". Its users write a glob that matches every file.
    let matches_all = |glob: &String| ["*", "**", "**/*"].contains(&glob.as_str());
    if always_apply == Some(true) || front.list("applyTo").iter().any(matches_all) {
        Some(Mode::Always)
    } else if !has_globs && always_apply.is_none() {
        None
    } else if described {
        Some(Mode::Ranked)
    } else if has_globs {
        Some(Mode::Globs)
    } else {
        Some(Mode::Manual)
    }
}

impl DeclaredRule {
    /// The mode of a doc that was found at `path`, relative to the project.
    pub fn mode(&self, path: &str) -> Mode {
        if let Some(declared) = self.mode {
            return declared;
        }
        // A README in a rules folder explains the rules, and is not one of them.
        let file_name = path.rsplit('/').next().unwrap_or_default();
        if file_name.eq_ignore_ascii_case("readme.md") {
            return Mode::Ranked;
        }
        match PLACES
            .iter()
            .find(|(place, _)| Path::new(path).starts_with(place))
        {
            Some((_, Mode::Manual)) if self.described => Mode::Ranked,
            Some((_, default)) => *default,
            None => Mode::Ranked,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::frontmatter;

    #[test]
    fn each_tool_has_its_own_modes_and_any_doc_may_use_its_keys() {
        for (path, keys, mode, globs) in [
            (
                ".cursor/rules/a.mdc",
                "description:\nglobs:\nalwaysApply: true",
                Mode::Always,
                0,
            ),
            (
                ".cursor/rules/a.mdc",
                "description:\nglobs: *.ts,*.tsx\nalwaysApply: false",
                Mode::Globs,
                2,
            ),
            (
                ".cursor/rules/a.mdc",
                "description: RPC\nglobs:\nalwaysApply: false",
                Mode::Ranked,
                0,
            ),
            (
                ".cursor/rules/a.mdc",
                "description: RPC\nglobs: *.proto",
                Mode::Ranked,
                1,
            ),
            (
                ".cursor/rules/a.mdc",
                "description:\nglobs:\nalwaysApply: false",
                Mode::Manual,
                0,
            ),
            (
                ".github/instructions/a.instructions.md",
                "applyTo: '**'",
                Mode::Always,
                1,
            ),
            (
                ".github/instructions/a.instructions.md",
                "applyTo: \"**/*.py,**/*.pyi\"",
                Mode::Globs,
                2,
            ),
            (
                ".github/instructions/a.instructions.md",
                "description: RPC",
                Mode::Ranked,
                0,
            ),
            (
                ".github/instructions/a.instructions.md",
                "",
                Mode::Manual,
                0,
            ),
            (".github/copilot-instructions.md", "", Mode::Always, 0),
            (".kiro/steering/a.md", "", Mode::Always, 0),
            (
                ".kiro/steering/a.md",
                "inclusion: fileMatch\nfileMatchPattern: ['a/**', 'b/**']",
                Mode::Globs,
                2,
            ),
            (
                ".kiro/steering/a.md",
                "inclusion: auto\ndescription: RPC",
                Mode::Ranked,
                0,
            ),
            (".kiro/steering/a.md", "inclusion: manual", Mode::Manual, 0),
            (".claude/rules/web/a.md", "", Mode::Always, 0),
            (
                ".claude/rules/a.md",
                "paths:\n  - src/**\n  - lib/**",
                Mode::Globs,
                2,
            ),
            (".claude/rules/README.md", "", Mode::Ranked, 0),
            (".claude/rules-old/a.md", "", Mode::Ranked, 0),
            ("docs/a.md", "alwaysApply: true", Mode::Always, 0),
            ("docs/a.md", "paths: db/**", Mode::Globs, 1),
            ("docs/a.md", "inclusion: manual", Mode::Manual, 0),
        ] {
            let declared =
                DeclaredRule::from(&frontmatter::split(&format!("---\n{keys}\n---\n")).0);
            assert_eq!(
                (declared.mode(path), declared.globs.len()),
                (mode, globs),
                "{path}: {keys}"
            );
        }
    }
}
