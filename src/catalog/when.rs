//! When a doc applies, by the places and frontmatter keys of Cursor, Copilot, Kiro, Windsurf, Cline
//! and Claude Code.

use serde::{Deserialize, Serialize};

use super::candidate::{self, is_instruction_file};
use super::doc::Doc;
use super::frontmatter::Frontmatter;
use crate::agent::tools::Action;
use crate::place::SHARED_RULES;

const GLOB_KEYS: [&str; 4] = ["globs", "paths", "applyTo", "fileMatchPattern"];
/// Every tool call pays for every glob, so one file may not declare them without bound.
const MAX_GLOBS: usize = 256;
const EVERY_FILE: &str = "**";

/// When a doc is sent. Any doc is also sent when the prompt names it, or when it is pinned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct When {
    /// From the conversation's first prompt on. The other fields then say nothing.
    pub always: bool,
    /// When the work is on a file that these globs match. They are relative to the doc's folder.
    pub paths: Vec<String>,
    /// When ranking or a model finds that a prompt needs it.
    pub if_relevant: bool,
    /// Before these actions, and before commands that start with these words. With either, `paths`
    /// only say for which changes that holds.
    pub before: Vec<Action>,
    pub commands: Vec<String>,
    /// The steps that must have run by then.
    pub run: Vec<String>,
}

impl When {
    pub const NAMED: Self = Self::on_paths(Vec::new(), false);
    pub const RELEVANT: Self = Self::on_paths(Vec::new(), true);
    pub const ALWAYS: Self = {
        let mut when = Self::NAMED;
        when.always = true;
        when
    };

    const fn on_paths(paths: Vec<String>, if_relevant: bool) -> Self {
        Self {
            always: false,
            paths,
            if_relevant,
            before: Vec::new(),
            commands: Vec::new(),
            run: Vec::new(),
        }
    }

    /// In a few words, such as "before commit for *.py".
    pub fn describe(&self) -> String {
        let actions = self.before.iter().map(|action| action.name());
        let before: Vec<String> = actions
            .chain(self.commands.iter().map(|it| format!("`{it}`")))
            .collect();
        let mut parts = Vec::from_iter(self.always.then(|| "always".to_owned()));
        parts.extend((!before.is_empty()).then(|| format!("before {}", before.join(", "))));
        parts.extend((!self.paths.is_empty()).then(|| format!("for {}", self.paths.join(", "))));
        match (parts.is_empty(), self.if_relevant) {
            (true, true) => "if chosen for a prompt".into(),
            (true, false) => "NEVER, unless a prompt names it".into(),
            (false, _) => parts.join(" "),
        }
    }

    /// Whether it waits for an action or a command.
    pub fn is_for_action(&self) -> bool {
        !self.before.is_empty() || !self.commands.is_empty()
    }

    /// Adds what frontmatter or config states outright. Steps alone come before a commit.
    pub fn state(&mut self, before: &[Action], commands: &[String], run: &[String]) {
        self.before.extend(before);
        self.commands.extend_from_slice(commands);
        self.run.extend_from_slice(run);
        if !self.is_for_action() && !self.run.is_empty() {
            self.before.push(Action::Commit);
        }
        self.if_relevant &= !self.is_for_action();
    }

    /// Whether a doc is sent on every occasion on which one with `other` would be, short of being
    /// named.
    pub fn covers(&self, other: &Self) -> bool {
        let excludes_more = |glob: &String| glob.starts_with('!') && !other.paths.contains(glob);
        let has_its_paths = other.paths.iter().all(|glob| self.paths.contains(glob))
            && !self.paths.iter().any(excludes_more);
        let has_its_actions = (&self.before, &self.commands, &self.run)
            == (&other.before, &other.commands, &other.run);
        has_its_actions
            && (self.always
                || (!other.always && (self.if_relevant || !other.if_relevant) && has_its_paths))
    }
}

/// Where other tools keep their rules, each with when its tool sends a rule that does not say. A
/// place counts in any folder of the project.
pub static PLACES: [(&str, When); 12] = [
    (SHARED_RULES, When::ALWAYS),
    (".claude/rules", When::ALWAYS),
    (".cline/rules", When::ALWAYS),
    (".clinerules", When::ALWAYS),
    (".cursor/rules", When::NAMED),
    (".cursorrules", When::ALWAYS),
    (".devin/rules", When::NAMED),
    (".github/copilot-instructions.md", When::ALWAYS),
    (".github/instructions", When::NAMED),
    (".kiro/steering", When::ALWAYS),
    (".windsurf/rules", When::NAMED),
    (".windsurfrules", When::ALWAYS),
];
/// Cline keeps these among its rules, but uses their files only when it is asked to.
const ON_REQUEST: [&str; 3] = [
    ".clinerules/hooks/",
    ".clinerules/skills/",
    ".clinerules/workflows/",
];

/// An instruction file in one of these speaks for the folder above.
const SETTINGS_FOLDERS: [&str; 3] = [".claude", ".codex", ".gemini"];

/// What a file's frontmatter says. The same keys count wherever the file lies.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeclaredRule {
    when: Option<When>,
    described: bool,
    /// It says `paths: []`, with which Cline switches a rule off.
    has_no_paths: bool,
}

impl From<&Frontmatter<'_>> for DeclaredRule {
    fn from(front: &Frontmatter) -> Self {
        let mut globs = Vec::new();
        let mut for_copilot = front.list("applyTo");
        for_copilot.truncate(MAX_GLOBS);
        for glob in GLOB_KEYS
            .iter()
            .flat_map(|key| front.list(key))
            .take(MAX_GLOBS)
        {
            // To Copilot, a bare pattern means the top folder only.
            let is_for_top = for_copilot.contains(&glob)
                && !glob.contains('/')
                && !glob.starts_with(['!', '{'])
                && !glob.starts_with("**")
                && !is_catch_all(&glob);
            globs.push(if is_for_top {
                format!("/{glob}")
            } else {
                glob.trim_start_matches("./").to_owned()
            });
        }
        // A list of exclusions alone means every other file.
        if !globs.is_empty() && globs.iter().all(|glob| glob.starts_with('!')) {
            globs.insert(0, EVERY_FILE.to_owned());
        }
        let described = front.text("description").is_some();
        let mut when = declared_when(front, described, globs);
        let names = front.list("before");
        let before: Vec<Action> = names
            .iter()
            .flat_map(|name| clap::ValueEnum::from_str(name, true))
            .collect();
        let (commands, run) = (front.commands("commands"), front.commands("run"));
        // A site's page may use these keys for something else, so `run` alone says nothing.
        if !before.is_empty() || !commands.is_empty() || (when.is_some() && !run.is_empty()) {
            when.get_or_insert(When::NAMED)
                .state(&before, &commands, &run);
        }
        Self {
            when,
            described,
            has_no_paths: front.word("paths").as_deref() == Some("[]"),
        }
    }
}

/// Copilot's `excludeAgent`, Kiro's `inclusion` and Windsurf's `trigger` say it outright. Otherwise
/// it follows from which keys a rule has, as in Cursor.
fn declared_when(front: &Frontmatter, described: bool, mut globs: Vec<String>) -> Option<When> {
    let is_coding_agent = |name: &String| name == "coding-agent" || name == "cloud-agent";
    if front.list("excludeAgent").iter().any(is_coding_agent) {
        return Some(When::NAMED);
    }
    let word = front.word("inclusion").or_else(|| front.word("trigger"));
    let always_apply = front.flag("alwaysApply");
    match word.as_deref() {
        Some("always" | "always_on") => Some(When::ALWAYS),
        Some("manual") => Some(When::NAMED),
        Some("auto" | "model_decision") => {
            // The author leaves the choice to the model, which a catch-all glob would overrule.
            globs.retain(|glob| !is_catch_all(glob));
            Some(When::on_paths(globs, true))
        }
        _ if match_every_file(&globs) => Some(When::ALWAYS),
        Some("filematch" | "glob") => Some(When::on_paths(globs, false)),
        _ if always_apply == Some(true) => Some(When::ALWAYS),
        _ if globs.is_empty() && always_apply.is_none() => None,
        _ => Some(When::on_paths(globs, described)),
    }
}

fn is_catch_all(glob: &str) -> bool {
    ["*", "**", "**/*", "**/**", "*.*", "**/*.*"].contains(&glob)
}

fn match_every_file(globs: &[String]) -> bool {
    globs.iter().any(|glob| is_catch_all(glob)) && !globs.iter().any(|glob| glob.starts_with('!'))
}

impl DeclaredRule {
    /// When a doc applies that was found at `path`, relative to the project.
    pub fn when(&self, path: &str) -> When {
        if let Some(declared) = &self.when {
            return declared.clone();
        }
        if candidate::is_pull_request_template(path) {
            return When {
                before: vec![Action::Pr],
                ..When::NAMED
            };
        }
        // A README in a rules folder explains the rules, and is not one of them.
        let file_name = path.rsplit('/').next().unwrap_or_default();
        if file_name.eq_ignore_ascii_case("readme.md") {
            return When::RELEVANT;
        }
        let is_switched_off = self.has_no_paths && path.contains(".cline");
        if is_switched_off || ON_REQUEST.iter().any(|folder| path.contains(folder)) {
            return When::NAMED;
        }
        match place_of(path) {
            Some(place) if *place.default == When::NAMED && self.described => When::RELEVANT,
            Some(place) => place.default.clone(),
            None if candidate::is_remembered(path) => When::ALWAYS,
            None => When::RELEVANT,
        }
    }
}

/// One of [`PLACES`], where a path goes through it.
pub struct RuleLocation<'a> {
    /// The folder that holds the place. It is empty for the project's root.
    pub folder: &'a str,
    default: &'static When,
}

/// The rule place that `path` is or lies in, at any depth.
pub fn place_of(path: &str) -> Option<RuleLocation<'_>> {
    let mut rest = path;
    loop {
        for (place, default) in &PLACES {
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
    if !is_instruction_file(name) {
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
    if place_of(path).is_none() && doc.when == When::RELEVANT {
        doc.when.paths.push(EVERY_FILE.to_owned());
    }
    confine(doc, folder);
}

/// Makes `folder` the doc's folder. What would apply always then applies to the files there.
pub(super) fn confine(doc: &mut Doc, folder: &str) {
    doc.folder = Some(folder.to_owned());
    if doc.when.always {
        doc.when.always = false;
        doc.when.paths = vec![EVERY_FILE.to_owned()];
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::frontmatter;

    fn when(path: &str, keys: &str) -> When {
        DeclaredRule::from(&frontmatter::split(&format!("---\n{keys}\n---\n")).0).when(path)
    }

    #[test]
    fn each_tools_keys_count_in_any_doc() {
        let paths =
            |globs: &str| When::on_paths(globs.split(' ').map(str::to_owned).collect(), false);
        let described = When::on_paths(vec!["*.proto".into()], true);
        for (keys, expected) in [
            ("description:\nglobs:\nalwaysApply: true", When::ALWAYS),
            ("globs: *.ts,*.tsx\nalwaysApply: false", paths("*.ts *.tsx")),
            (
                "description: RPC\nglobs:\nalwaysApply: false",
                When::RELEVANT,
            ),
            ("description: RPC\nglobs: *.proto", described),
            ("description:\nglobs:\nalwaysApply: false", When::NAMED),
            ("globs: **/*", When::ALWAYS),
            ("globs: **, !*.md", paths("** !*.md")),
            ("applyTo: '**'", When::ALWAYS),
            ("applyTo: \"**/*.py,**/*.pyi\"", paths("**/*.py **/*.pyi")),
            (
                "applyTo: '**'\nexcludeAgent: [\"coding-agent\"]",
                When::NAMED,
            ),
            ("applyTo: '**'\nexcludeAgent: code-review", When::ALWAYS),
            (
                "inclusion: fileMatch\nfileMatchPattern: ['a/**']",
                paths("a/**"),
            ),
            ("inclusion: auto\ndescription: RPC", When::RELEVANT),
            ("inclusion: manual", When::NAMED),
            ("paths:\n  - src/**\n  - lib/**", paths("src/** lib/**")),
            ("paths: '!tests/**'", paths("** !tests/**")),
            ("trigger: always_on", When::ALWAYS),
            ("trigger: glob\nglobs: *.ts", paths("*.ts")),
            ("trigger: model_decision\nglobs: **", When::RELEVANT),
            ("trigger: manual\ndescription: RPC", When::NAMED),
        ] {
            for path in ["docs/a.md", ".cursor/rules/a.mdc", ".kiro/steering/a.md"] {
                assert_eq!(when(path, keys), expected, "{path}: {keys}");
            }
        }
    }

    #[test]
    fn a_rule_without_keys_goes_by_the_default_of_its_tool() {
        for (path, expected) in [
            (".github/instructions/a.instructions.md", When::NAMED),
            (".github/copilot-instructions.md", When::ALWAYS),
            (".kiro/steering/a.md", When::ALWAYS),
            (".claude/rules/web/a.md", When::ALWAYS),
            (".claude/rules/README.md", When::RELEVANT),
            (".claude/rules-old/a.md", When::RELEVANT),
            ("web/.cursor/rules/a.mdc", When::NAMED),
            (".windsurf/rules/a.md", When::NAMED),
            (".windsurfrules", When::ALWAYS),
            (".clinerules", When::ALWAYS),
            (".clinerules/workflows/a.md", When::NAMED),
            (".cline/rules/a.md", When::ALWAYS),
        ] {
            assert_eq!(when(path, ""), expected, "{path}");
        }
        let described = when(".github/instructions/a.md", "description: RPC");
        assert_eq!(described, When::RELEVANT);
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
