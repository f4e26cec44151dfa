//! The instruction files that Claude Code loads by itself.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};
use pulldown_cmark::{Event, Tag};

use super::home::{self, Version};
use crate::agent::instructions::{self, Collector, InstructionSpec, MayImport};
use crate::agent::settings;
use crate::env::Env;
use crate::place::Place;

pub const SPEC: InstructionSpec = InstructionSpec {
    file_name: "CLAUDE.md",
    read,
    read_nested,
    loads_rule_on_touch,
    imports,
};

const OWN_NAMES: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

fn read(place: &Place) -> Vec<(PathBuf, String)> {
    let home = home::folder(place);
    let mut found = collector(&place.env);
    let anywhere = |_: &Path| true;
    // A company's instructions cannot be excluded, so they are added first.
    found.add(&Path::new(home::MANAGED).join("CLAUDE.md"), &anywhere);
    found.excluded = exclusions(place);
    found.add(&home.join("CLAUDE.md"), &anywhere);
    add_rules(&mut found, &home.join("rules"), Path::new("/"), &anywhere);

    let approved = LazyCell::new(|| may_import_from_elsewhere(place));
    let may_import = |file: &Path| file.starts_with(&place.cwd) || *approved;
    let folders = instructions::down_to(&place.cwd, None);
    let mut has_claude_md = false;
    for folder in &folders {
        has_claude_md |= found.add(&folder.join("CLAUDE.md"), &may_import);
        let dot_claude = folder.join(".claude");
        if dot_claude.is_dir() {
            has_claude_md |= found.add(&dot_claude.join("CLAUDE.md"), &may_import);
            add_rules(&mut found, &dot_claude.join("rules"), folder, &may_import);
        }
        has_claude_md |= found.add(&folder.join("CLAUDE.local.md"), &may_import);
    }
    let has_agents_md = folders
        .iter()
        .any(|folder| folder.join("AGENTS.md").exists());
    if has_agents_md && reads_agents_md(&home, has_claude_md) && knows_agents_md(place) {
        for folder in &folders {
            found.add(&folder.join("AGENTS.md"), &may_import);
        }
    }
    found.files
}

fn read_nested(place: &Place, folder: &Path) -> Vec<(PathBuf, String)> {
    let mut found = collector(&place.env);
    found.excluded = exclusions(place);
    let may_import = |file: &Path| file.starts_with(&place.cwd);
    for name in OWN_NAMES {
        found.add(&folder.join(name), &may_import);
    }
    let home = home::folder(place);
    let mut above = place
        .cwd
        .ancestors()
        .flat_map(|it| OWN_NAMES.map(|name| it.join(name)));
    let has_claude_md =
        !found.files.is_empty() || above.any(|file| !file.starts_with(&home) && file.exists());
    if reads_agents_md(&home, has_claude_md) && knows_agents_md(place) {
        found.add(&folder.join("AGENTS.md"), &may_import);
    }
    found.files
}

/// Claude looks for rules in the folders above the one that it started in, and in those below.
fn loads_rule_on_touch(place: &Place, file: &Path) -> bool {
    let mut folders = file.ancestors();
    let rules = folders.find(|folder| folder.ends_with(".claude/rules"));
    let owner = rules.and_then(|rules| rules.parent()?.parent());
    let is_in_reach =
        owner.is_some_and(|owner| place.cwd.starts_with(owner) || owner.starts_with(&place.cwd));
    file.extension() == Some("md".as_ref())
        && (is_in_reach || is_linked_as_rule(place, file))
        && !exclusions(place).iter().any(|glob| glob.is_match(file))
}

/// Teams keep their rules in a folder that all tools share, and link to it or to each of its files.
fn is_linked_as_rule(place: &Place, file: &Path) -> bool {
    let rules = place.root.join(".claude/rules");
    let entries = rules
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    entries
        .chain([rules])
        .any(|path| path.canonicalize().is_ok_and(|real| file.starts_with(real)))
}

fn collector(env: &Env) -> Collector<'_> {
    Collector {
        files: Vec::new(),
        excluded: Vec::new(),
        imports,
        max_import_depth: 4,
        tilde: Some(&env.home),
    }
}

/// Claude reads AGENTS.md where there is no CLAUDE.md, unless the user's settings say otherwise.
fn reads_agents_md(home: &Path, has_claude_md: bool) -> bool {
    match choice_of_files(home).as_deref() {
        Some("claude-md-and-agents-md") => true,
        Some("claude-md") => false,
        _ => !has_claude_md,
    }
}

/// The user's setting for which instruction files Claude reads.
pub fn choice_of_files(home: &Path) -> Option<String> {
    // The built-in plugin that has the option was renamed.
    const PLUGINS: [&str; 2] = ["cc-plugin-agents-md@builtin", "agents-md@builtin"];
    let settings = settings::json(&home.join("settings.json"));
    let option = |plugin| settings["pluginConfigs"][plugin]["options"]["instructionFiles"].as_str();
    PLUGINS.into_iter().find_map(option).map(str::to_owned)
}

/// An installed version that cannot be told is taken to be a current one.
fn knows_agents_md(place: &Place) -> bool {
    const FIRST_WITH_AGENTS_MD: Version = [2, 1, 277];
    home::installed_version(place).is_none_or(|version| version >= FIRST_WITH_AGENTS_MD)
}

fn exclusions(place: &Place) -> Vec<GlobMatcher> {
    let mut globs = Vec::new();
    for file in [
        home::folder(place).join("settings.json"),
        place.root.join(".claude/settings.json"),
        place.root.join(".claude/settings.local.json"),
    ] {
        for pattern in settings::strings(&settings::json(&file)["claudeMdExcludes"]) {
            if let Ok(glob) = Glob::new(pattern) {
                globs.push(glob.compile_matcher());
            }
        }
    }
    globs
}

/// Claude asks the user once before it lets a project import from elsewhere. The answer is kept in
/// a large file, so this is called only when there is such an import.
fn may_import_from_elsewhere(place: &Place) -> bool {
    let folder = match place.env.var(home::HOME_VAR) {
        Some(_) => home::folder(place),
        None => place.env.home.clone(),
    };
    let state = settings::json(&folder.join(".claude.json"));
    let is_approved = |folder: &Path| {
        let project = &state["projects"][&*folder.to_string_lossy()];
        project["hasClaudeMdExternalIncludesApproved"] == true
    };
    is_approved(&place.cwd) || is_approved(&place.root)
}

/// Adds the rule files that Claude loads at the start. A rule with `paths:` is loaded only when a
/// matching file is read, so it is left out. No link to a folder outside `bound` is followed.
fn add_rules(found: &mut Collector, folder: &Path, bound: &Path, may_import: MayImport) {
    if !folder.is_dir() {
        return;
    }
    // A clone's link could lead to any tree on the machine, such as the whole home folder.
    let bound = bound.to_owned();
    let stays_inside =
        move |path: &Path| path.canonicalize().is_ok_and(|it| it.starts_with(&bound));
    if !stays_inside(folder) {
        return;
    }
    let walk = ignore::WalkBuilder::new(folder)
        .filter_entry(move |entry| !entry.path().is_dir() || stays_inside(entry.path()))
        .standard_filters(false)
        .follow_links(true)
        .sort_by_file_name(Ord::cmp)
        .build();
    for entry in walk.flatten() {
        if entry.path().extension() == Some("md".as_ref())
            && let Some((path, text)) = found.open(entry.path())
            && !is_conditional(&text)
        {
            found.keep(path, text, may_import, 0);
        }
    }
}

/// Whether a rule's frontmatter has `paths:` with a glob other than `**`.
fn is_conditional(rule: &str) -> bool {
    let mut lines = rule.lines().map(str::trim_end);
    if lines.next() != Some("---") {
        return false;
    }
    let mut front = lines.take_while(|&line| line != "---");
    let Some(first) = front.find_map(|line| line.strip_prefix("paths:")) else {
        return false;
    };
    let further =
        front.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '-', '#']));
    let mut globs = further.chain([first]).flat_map(|line| line.split(','));
    globs.any(|glob| {
        let glob = glob.trim_matches([' ', '\t', '-', '[', ']', '"', '\'']);
        !["", "**"].contains(&glob) && !glob.starts_with('#')
    })
}

/// The `@path` imports of a file. Claude reads it as Markdown, so emphasis and punctuation around a
/// path are not part of it.
fn imports(text: &str) -> Vec<String> {
    let may_precede = |c: char| c.is_whitespace() || c == '*' || c == '[';
    let mut targets = Vec::new();
    for word in instructions::words_after_at_signs(text, may_precede, is_code_or_comment) {
        let before_anchor = word.split('#').next().unwrap_or_default();
        let before_link = before_anchor.split("](").next().unwrap_or_default();
        let path = before_link.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '*']);
        if !path.is_empty() {
            targets.push(path.replace("\\ ", " "));
        }
    }
    targets
}

fn is_code_or_comment(element: &Event, source: &str) -> bool {
    match element {
        Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => true,
        Event::Start(Tag::HtmlBlock) => source.starts_with("<!--"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_for_no_paths_or_all_of_them_is_loaded_at_the_start() {
        for (keys, expected) in [
            ("paths: src/**", true),
            ("paths:\n  - \"**\"\n  - src/**", true),
            ("paths: [\"**\"]", false),
            ("paths:\nname: other", false),
        ] {
            assert_eq!(
                is_conditional(&format!("---\n{keys}\n---\nText")),
                expected,
                "{keys}"
            );
        }
    }

    #[test]
    fn a_long_line_of_imports_yields_no_more_text_than_it_has() {
        let line: String = (0..2000).map(|number| format!("*@{number}.md")).collect();
        let targets = imports(&line);
        assert_eq!((targets.len(), targets[7].as_str()), (2000, "7.md"));
        assert!(targets.concat().len() < line.len());
    }

    #[test]
    fn the_text_of_a_link_may_be_an_import() {
        assert_eq!(imports("See [@docs/e.md](docs/e.md)."), ["docs/e.md"]);
    }
}
