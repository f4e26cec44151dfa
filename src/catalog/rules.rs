//! When a doc applies, by the places and frontmatter keys of Cursor, Copilot, Kiro, Windsurf, Cline
//! and Claude Code.

use serde::{Deserialize, Serialize};

use super::doc::{Doc, Mode};
use super::frontmatter::Frontmatter;

const GLOB_KEYS: [&str; 4] = ["globs", "paths", "applyTo", "fileMatchPattern"];
/// Every tool call pays for every glob, so one file may not declare them without bound.
const MAX_GLOBS: usize = 256;
const EVERY_FILE: &str = "**";

/// Where other tools keep their rules, each with the mode that its tool gives a rule that declares
/// none. A place counts in any folder of the project.
pub const PLACES: [(&str, Mode); 11] = [
    (".claude/rules", Mode::Always),
    (".cline/rules", Mode::Always),
    (".clinerules", Mode::Always),
    (".cursor/rules", Mode::Manual),
    (".cursorrules", Mode::Always),
    (".devin/rules", Mode::Manual),
    (".github/copilot-instructions.md", Mode::Always),
    (".github/instructions", Mode::Manual),
    (".kiro/steering", Mode::Always),
    (".windsurf/rules", Mode::Manual),
    (".windsurfrules", Mode::Always),
];

/// Cline keeps these among its rules, but uses their files only when it is asked to.
const ON_REQUEST: [&str; 3] = [
    ".clinerules/hooks/",
    ".clinerules/skills/",
    ".clinerules/workflows/",
];

/// The CLIs' instruction files. The case matters: `docs/agents.md` is a page about agents.
const INSTRUCTION_FILES: [&str; 5] = [
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
];

/// An instruction file in one of these speaks for the folder above.
const SETTINGS_FOLDERS: [&str; 3] = [".claude", ".codex", ".gemini"];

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
        for glob in GLOB_KEYS
            .iter()
            .flat_map(|key| front.list(key))
            .take(MAX_GLOBS)
        {
            globs.push(glob.trim_start_matches("./").to_owned());
        }
        // A list of exclusions alone means every other file.
        if !globs.is_empty() && globs.iter().all(|glob| glob.starts_with('!')) {
            globs.insert(0, EVERY_FILE.to_owned());
        }
        let described = front.text("description").is_some();
        let named = named_mode(front);
        if named == Some(Mode::Ranked) {
            // The author leaves the choice to the model, which a catch-all glob would overrule.
            globs.retain(|glob| !is_catch_all(glob));
        }
        let mode = match named {
            Some(Mode::Globs) if match_every_file(&globs) => Some(Mode::Always),
            Some(mode) => Some(mode),
            None => implied_mode(front, described, &globs),
        };
        Self {
            mode,
            described,
            globs,
        }
    }
}

/// The mode that Copilot's `excludeAgent`, Kiro's `inclusion` or Windsurf's `trigger` names.
fn named_mode(front: &Frontmatter) -> Option<Mode> {
    let is_coding_agent = |name: &String| name == "coding-agent" || name == "cloud-agent";
    if front.list("excludeAgent").iter().any(is_coding_agent) {
        return Some(Mode::Manual);
    }
    let word = front.word("inclusion").or_else(|| front.word("trigger"))?;
    match word.as_str() {
        "always" | "always_on" => Some(Mode::Always),
        "manual" => Some(Mode::Manual),
        "auto" | "model_decision" => Some(Mode::Ranked),
        "filematch" | "glob" => Some(Mode::Globs),
        _ => None,
    }
}

/// The mode that follows from which keys a rule has, as in Cursor.
fn implied_mode(front: &Frontmatter, described: bool, globs: &[String]) -> Option<Mode> {
    let always_apply = front.flag("alwaysApply");
    if always_apply == Some(true) || match_every_file(globs) {
        Some(Mode::Always)
    } else if globs.is_empty() && always_apply.is_none() {
        None
    } else if described {
        Some(Mode::Ranked)
    } else if globs.is_empty() {
        Some(Mode::Manual)
    } else {
        Some(Mode::Globs)
    }
}

fn is_catch_all(glob: &str) -> bool {
    ["*", "**", "**/*", "**/**", "*.*", "**/*.*"].contains(&glob)
}

fn match_every_file(globs: &[String]) -> bool {
    globs.iter().any(|glob| is_catch_all(glob)) && !globs.iter().any(|glob| glob.starts_with('!'))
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
        if ON_REQUEST.iter().any(|folder| path.contains(folder)) {
            return Mode::Manual;
        }
        match place_of(path) {
            Some(place) if place.default == Mode::Manual && self.described => Mode::Ranked,
            Some(place) => place.default,
            None => Mode::Ranked,
        }
    }
}

/// One of [`PLACES`], where a path goes through it.
pub struct RuleLocation<'a> {
    /// The folder that holds the place. It is empty for the project's root.
    pub folder: &'a str,
    default: Mode,
}

/// The rule place that `path` is or lies in, at any depth.
pub fn place_of(path: &str) -> Option<RuleLocation<'_>> {
    let mut rest = path;
    loop {
        for (place, default) in PLACES {
            if let Some(after) = rest.strip_prefix(place)
                && (after.is_empty() || after.starts_with('/'))
            {
                let folder = path[..path.len() - rest.len()].trim_end_matches('/');
                return Some(RuleLocation { folder, default });
            }
        }
        rest = rest.split_once('/')?.1;
    }
}

/// The folder that a rule file or an instruction file speaks for, unless that is the whole project.
fn own_folder(path: &str) -> Option<&str> {
    let folder = match place_of(path) {
        Some(place) => place.folder,
        None => instruction_folder(path)?,
    };
    (!folder.is_empty()).then_some(folder)
}

fn instruction_folder(path: &str) -> Option<&str> {
    let (folder, name) = path.rsplit_once('/')?;
    if !INSTRUCTION_FILES.contains(&name) {
        return None;
    }
    let (above, last) = folder.rsplit_once('/').unwrap_or(("", folder));
    if SETTINGS_FOLDERS.contains(&last) {
        Some(above)
    } else {
        Some(folder)
    }
}

/// Gives a nested rule file or instruction file, which was found at `path`, the folder that it
/// speaks for. An instruction file applies to all files there, and can still be ranked.
pub(super) fn confine_to_own_folder(doc: &mut Doc, path: &str) {
    let Some(folder) = own_folder(path) else {
        return;
    };
    if place_of(path).is_none() && doc.globs.is_empty() {
        doc.globs.push(EVERY_FILE.to_owned());
    }
    confine(doc, folder);
}

/// Makes `folder` the doc's folder. What would apply always then applies to the files there.
pub(super) fn confine(doc: &mut Doc, folder: &str) {
    doc.folder = Some(folder.to_owned());
    if doc.mode == Mode::Always {
        doc.mode = Mode::Globs;
        doc.globs = vec![EVERY_FILE.to_owned()];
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
            ("web/.cursor/rules/a.mdc", "", Mode::Manual, 0),
            (".cursor/rules/a.mdc", "globs: **/*", Mode::Always, 1),
            (".cursor/rules/a.mdc", "globs: **, !*.md", Mode::Globs, 2),
            (".claude/rules/a.md", "paths: '!tests/**'", Mode::Globs, 2),
            (".windsurf/rules/a.md", "", Mode::Manual, 0),
            (
                ".windsurf/rules/a.md",
                "trigger: always_on",
                Mode::Always,
                0,
            ),
            (
                ".windsurf/rules/a.md",
                "trigger: glob\nglobs: *.ts",
                Mode::Globs,
                1,
            ),
            (
                ".devin/rules/a.md",
                "trigger: model_decision\nglobs: **",
                Mode::Ranked,
                0,
            ),
            (
                ".devin/rules/a.md",
                "trigger: manual\ndescription: RPC",
                Mode::Manual,
                0,
            ),
            (".windsurfrules", "", Mode::Always, 0),
            (".clinerules", "", Mode::Always, 0),
            (".clinerules/a.md", "paths: [src/**]", Mode::Globs, 1),
            (".clinerules/workflows/a.md", "", Mode::Manual, 0),
            (".cline/rules/a.md", "", Mode::Always, 0),
            (
                ".github/instructions/a.md",
                "applyTo: '**'\nexcludeAgent: [\"coding-agent\"]",
                Mode::Manual,
                1,
            ),
            (
                ".github/instructions/a.md",
                "applyTo: '**'\nexcludeAgent: code-review",
                Mode::Always,
                1,
            ),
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

    #[test]
    fn a_rule_belongs_to_the_folder_that_holds_its_place() {
        for (path, folder) in [
            ("apps/web/.cursor/rules/ui/a.mdc", Some("apps/web")),
            ("web/.github/copilot-instructions.md", Some("web")),
            ("src/db/AGENTS.md", Some("src/db")),
            ("web/.claude/CLAUDE.md", Some("web")),
            (".claude/CLAUDE.md", None),
            ("AGENTS.md", None),
            (".cursor/rules/web/AGENTS.md", None),
            ("docs/agents.md", None),
            ("web/my.cursor/rules/a.md", None),
        ] {
            assert_eq!(own_folder(path), folder, "{path}");
        }
    }
}
