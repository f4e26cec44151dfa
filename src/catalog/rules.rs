//! When a doc applies, by the frontmatter keys of Cursor, Copilot, Kiro and Claude Code.

use serde::{Deserialize, Serialize};

use super::Mode;
use super::frontmatter::Frontmatter;

const GLOB_KEYS: [&str; 4] = ["globs", "paths", "applyTo", "fileMatchPattern"];

/// The places of other tools' rules, each with what that tool does with a rule that declares nothing.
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
pub struct Declared {
    mode: Option<Mode>,
    described: bool,
    pub globs: Vec<String>,
}

impl From<&Frontmatter<'_>> for Declared {
    fn from(front: &Frontmatter) -> Self {
        let globs = GLOB_KEYS.iter().flat_map(|key| front.list(key));
        let globs: Vec<String> = globs
            .map(|glob| glob.trim_start_matches("./").to_owned())
            .collect();
        let described = front.text("description").is_some();
        let always = front.flag("alwaysApply");
        let mode = match front.word("inclusion").as_deref() {
            Some("always") => Some(Mode::Always),
            Some("manual") => Some(Mode::Manual),
            Some("auto") => Some(Mode::Ranked),
            Some("filematch") => Some(Mode::Globs),
            _ if always == Some(true) => Some(Mode::Always),
            // Copilot's way to say "always".
            _ if front
                .list("applyTo")
                .iter()
                .any(|glob| ["*", "**", "**/*"].contains(&glob.as_str())) =>
            {
                Some(Mode::Always)
            }
            _ if !globs.is_empty() => Some(if described { Mode::Ranked } else { Mode::Globs }),
            _ if always == Some(false) => Some(if described {
                Mode::Ranked
            } else {
                Mode::Manual
            }),
            _ => None,
        };
        Self {
            mode,
            described,
            globs,
        }
    }
}

impl Declared {
    /// The mode of a doc that was found at `path`, relative to the project.
    pub fn mode(&self, path: &str) -> Mode {
        let holds = |place: &str| {
            path.strip_prefix(place)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let is_readme = path
            .rsplit('/')
            .next()
            .is_some_and(|name| name.eq_ignore_ascii_case("readme.md"));
        self.mode
            .unwrap_or_else(|| match PLACES.iter().find(|(place, _)| holds(place)) {
                Some((_, Mode::Manual)) if self.described => Mode::Ranked,
                Some((_, usual)) if !is_readme => *usual,
                _ => Mode::Ranked,
            })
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
            let declared = Declared::from(&frontmatter::split(&format!("---\n{keys}\n---\n")).0);
            assert_eq!(
                (declared.mode(path), declared.globs.len()),
                (mode, globs),
                "{path}: {keys}"
            );
        }
    }
}
