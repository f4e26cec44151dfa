//! The instruction files that each CLI loads by itself.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use globset::Glob;
use pulldown_cmark::{Event, Parser, Tag};
use serde_json::Value;

use super::settings::{self, strings};
use super::{Agent, claude};
use crate::paths::Paths;
use crate::text;

/// Claude and Gemini both give up on a chain of imports at this depth.
const IMPORT_DEPTH: usize = 5;

/// What Codex reads of all project files together, unless `project_doc_max_bytes` says otherwise.
const CODEX_BYTES: u64 = 32 << 10;

/// The files that `agent` loads when it starts in `paths.cwd`, in its order, with symlinks resolved.
pub fn loaded(agent: Agent, paths: &Paths) -> Vec<PathBuf> {
    read(agent, paths)
        .into_iter()
        .map(|(path, _)| path)
        .collect()
}

/// The same files as [`loaded`], each with as much of its text as the CLI takes.
pub fn read(agent: Agent, paths: &Paths) -> Vec<(PathBuf, String)> {
    let mut found = Found {
        agent,
        paths,
        files: Vec::new(),
        excluded: Vec::new(),
    };
    match agent {
        Agent::Claude => found.claude(),
        Agent::Gemini => found.gemini(),
        Agent::Codex => found.codex(),
    }
    found.files
}

/// The file in which users of `agent` keep a project's standing instructions.
pub fn file_name(agent: Agent) -> &'static str {
    match agent {
        Agent::Claude => "CLAUDE.md",
        Agent::Gemini => "GEMINI.md",
        Agent::Codex => "AGENTS.md",
    }
}

struct Found<'a> {
    agent: Agent,
    paths: &'a Paths,
    files: Vec<(PathBuf, String)>,
    excluded: Vec<globset::GlobMatcher>,
}

/// Whether a file, given by its real path, may be imported.
type Allowed<'a> = &'a dyn Fn(&Path) -> bool;

impl Found<'_> {
    fn claude(&mut self) {
        let paths = self.paths;
        let home = self.agent.home(paths);
        self.add(&Path::new(claude::MANAGED).join("CLAUDE.md"), &|_| true, 0);
        let project = paths.project.join(".claude");
        for file in [
            home.join("settings.json"),
            project.join("settings.json"),
            project.join("settings.local.json"),
        ] {
            let layer = settings::json(&file);
            let patterns = strings(&layer["claudeMdExcludes"]);
            self.excluded
                .extend(patterns.filter_map(|glob| Some(Glob::new(glob).ok()?.compile_matcher())));
        }
        self.add(&home.join("CLAUDE.md"), &|_| true, 0);
        self.rules(&home.join("rules"), &|_| true);

        // Claude asks once before it lets a project import from elsewhere. The answer is in a large file.
        let approved = std::cell::LazyCell::new(|| {
            let folder = if paths.var("CLAUDE_CONFIG_DIR").is_some() {
                &home
            } else {
                &paths.home
            };
            let state = settings::json(&folder.join(".claude.json"));
            let said_yes = |folder: &Path| {
                state["projects"][&*folder.to_string_lossy()]["hasClaudeMdExternalIncludesApproved"]
                    == true
            };
            said_yes(&paths.cwd) || said_yes(&paths.project)
        });
        let allowed = |file: &Path| file.starts_with(&paths.cwd) || *approved;
        let folders = down_to(&paths.cwd, None);
        let mut has_its_own = false;
        for folder in &folders {
            has_its_own |= self.add(&folder.join("CLAUDE.md"), &allowed, 0);
            let dot = folder.join(".claude");
            if dot.is_dir() {
                has_its_own |= self.add(&dot.join("CLAUDE.md"), &allowed, 0);
                self.rules(&dot.join("rules"), &allowed);
            }
            has_its_own |= self.add(&folder.join("CLAUDE.local.md"), &allowed, 0);
        }
        if !has_its_own {
            for folder in &folders {
                self.add(&folder.join("AGENTS.md"), &allowed, 0);
            }
        }
    }

    /// Claude's rule files. One with `paths:` waits until a matching file is read, so it is not among them.
    fn rules(&mut self, folder: &Path, allowed: Allowed) {
        if !folder.is_dir() {
            return;
        }
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.standard_filters(false)
            .follow_links(true)
            .sort_by_file_name(Ord::cmp);
        for entry in walk
            .build()
            .flatten()
            .filter(|entry| entry.path().extension().is_some_and(|ext| ext == "md"))
        {
            if let Some((path, text)) = self
                .open(entry.path())
                .filter(|(_, text)| !is_conditional(text))
            {
                self.keep(path, text, allowed, 0);
            }
        }
    }

    fn gemini(&mut self) {
        let paths = self.paths;
        let home = self.agent.home(paths);
        let configured = |folder: &Path| -> Vec<String> {
            strings(&settings::json(&folder.join("settings.json"))["context"]["fileName"])
                .map(str::to_owned)
                .collect()
        };
        let mut names = configured(&paths.cwd.join(".gemini"));
        if names.is_empty() {
            names = configured(&home);
        }
        names.push("GEMINI.md".into());
        let root = git_root(&paths.cwd);
        let global = home.canonicalize().unwrap_or(home);
        let project = down_to(&paths.cwd, Some(root))
            .into_iter()
            .map(|folder| (folder, root));
        for (folder, limit) in [(global.as_path(), git_root(&global))]
            .into_iter()
            .chain(project)
        {
            for name in &names {
                self.add(&folder.join(name), &|file| file.starts_with(limit), 0);
            }
        }
    }

    fn codex(&mut self) {
        let paths = self.paths;
        let home = self.agent.home(paths);
        let mut names = vec!["AGENTS.override.md", "AGENTS.md"];
        let global = names
            .iter()
            .filter_map(|name| self.open(&home.join(name)))
            .find(|(_, text)| !text.trim().is_empty());
        self.files.extend(global);

        let configs = [paths.project.join(".codex"), home]
            .map(|folder| settings::toml(&folder.join("config.toml")));
        let setting = |key: &str| {
            configs
                .iter()
                .find_map(|config| config.get(key))
                .unwrap_or(&Value::Null)
        };
        names.extend(strings(setting("project_doc_fallback_filenames")));
        let markers = Some(setting("project_root_markers")).filter(|value| value.is_array());
        let markers = markers.map_or_else(|| vec![".git"], |markers| strings(markers).collect());
        let root = paths
            .cwd
            .ancestors()
            .find(|folder| markers.iter().any(|marker| folder.join(marker).exists()));
        let mut room = setting("project_doc_max_bytes")
            .as_u64()
            .unwrap_or(CODEX_BYTES) as usize;
        for folder in down_to(&paths.cwd, root.or(Some(&paths.cwd))) {
            let file = names
                .iter()
                .map(|name| folder.join(name))
                .find(|file| file.is_file());
            if let Some((path, mut text)) =
                file.and_then(|file| self.open(&file)).filter(|_| room > 0)
            {
                text.truncate(text.floor_char_boundary(room));
                room -= text.len();
                self.files.push((path, text));
            }
        }
    }

    /// The real path and text of a file that has not been seen yet.
    fn open(&self, file: &Path) -> Option<(PathBuf, String)> {
        // Most candidates do not exist, and one `stat` is cheaper than resolving each part of the path.
        fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
        let path = file.canonicalize().ok()?;
        let excluded = self
            .excluded
            .iter()
            .any(|glob| glob.is_match(file) || glob.is_match(&path));
        if excluded || self.files.iter().any(|(seen, _)| *seen == path) {
            return None;
        }
        let text = text::read(&path, text::MAX_FILE)
            .inspect_err(|error| log::warn!("{error:#}"))
            .ok()?;
        Some((path, text))
    }

    /// Adds a file and what it imports, and says whether there was one.
    fn add(&mut self, file: &Path, allowed: Allowed, depth: usize) -> bool {
        let opened = self
            .open(file)
            .filter(|(path, _)| depth == 0 || allowed(path));
        opened
            .map(|(path, text)| self.keep(path, text, allowed, depth))
            .is_some()
    }

    fn keep(&mut self, path: PathBuf, text: String, allowed: Allowed, depth: usize) {
        let deepest = if self.agent == Agent::Claude {
            IMPORT_DEPTH - 1
        } else {
            IMPORT_DEPTH
        };
        let targets = if depth < deepest {
            imports(self.agent, &text)
        } else {
            Vec::new()
        };
        let folder = path.parent().unwrap_or(&path).to_owned();
        self.files.push((path, text));
        for target in targets {
            let file = match target.strip_prefix("~/") {
                Some(rest) if self.agent == Agent::Claude => self.paths.home.join(rest),
                _ => folder.join(&target),
            };
            self.add(&file, allowed, depth + 1);
        }
    }
}

/// The `@path` imports of an instruction file. Claude reads them as Markdown does; Gemini takes all from `@` to the
/// next space, anywhere outside backticks.
pub fn imports(agent: Agent, text: &str) -> Vec<String> {
    let is_claude = agent == Agent::Claude;
    let starts_a_word = |&at: &usize| {
        text[..at]
            .chars()
            .next_back()
            .is_none_or(|c| c.is_whitespace() || is_claude && c == '*')
    };
    let mut starts: Vec<usize> = memchr::memchr_iter(b'@', text.as_bytes())
        .filter(starts_a_word)
        .collect();
    if !starts.is_empty() {
        let inert = |(event, range): (Event, Range<usize>)| {
            let comment = matches!(event, Event::Start(Tag::HtmlBlock))
                && text[range.clone()].starts_with("<!--");
            let code = matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
            (if is_claude {
                code || comment
            } else {
                code && text[range.clone()].starts_with('`')
            })
            .then_some(range)
        };
        let ranges: Vec<_> = Parser::new(text)
            .into_offset_iter()
            .filter_map(inert)
            .collect();
        starts.retain(|at| {
            ranges
                .get(ranges.partition_point(|range| range.end <= *at))
                .is_none_or(|r| r.start > *at)
        });
    }
    let target = |at: usize| {
        let rest = &text[at + 1..];
        let end = rest
            .char_indices()
            .find(|&(at, c)| c.is_whitespace() && !(c == ' ' && rest[..at].ends_with('\\')));
        let word = &rest[..end.map_or(rest.len(), |(at, _)| at)];
        let path = word
            .split('#')
            .next()
            .unwrap_or_default()
            .trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '*']);
        if is_claude {
            path.replace("\\ ", " ")
        } else {
            word.to_owned()
        }
    };
    starts
        .into_iter()
        .map(target)
        .filter(|target| !target.is_empty())
        .collect()
}

fn is_conditional(rule: &str) -> bool {
    let mut lines = rule.lines().map(str::trim_end);
    lines.next() == Some("---")
        && lines
            .take_while(|&line| line != "---")
            .any(|line| line.starts_with("paths:"))
}

/// The folders from `top` (or the file system's root) down to `folder`.
fn down_to<'a>(folder: &'a Path, top: Option<&Path>) -> Vec<&'a Path> {
    let mut folders: Vec<_> = folder
        .ancestors()
        .take_while(|up| top.is_none_or(|top| up.starts_with(top)))
        .collect();
    folders.reverse();
    folders
}

fn git_root(folder: &Path) -> &Path {
    folder
        .ancestors()
        .find(|up| up.join(".git").exists())
        .unwrap_or(folder)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paths::write_private;

    /// What `agent` loads in `project/sub` or `project`, from files given relative to the home folder.
    fn names(agent: Agent, cwd: &str, files: &[(&str, &str)]) -> Vec<String> {
        let (_dir, paths) = Paths::scratch();
        for (name, text) in files {
            let text = text.replace("$HOME", &paths.home.to_string_lossy());
            write_private(&paths.home.join(name), text.as_bytes()).unwrap();
        }
        let found = loaded(agent, &paths.at(&paths.home.join(cwd)).unwrap());
        found
            .iter()
            .filter_map(|path| Some(path.strip_prefix(&paths.home).ok()?.display().to_string()))
            .collect()
    }

    #[test]
    fn claude_loads_global_then_outer_then_inner_files_with_imports_and_unconditional_rules() {
        let wanted = [
            (".claude/CLAUDE.md", "@~/mine.md"),
            ("mine.md", ""),
            (".claude/rules/a.md", ""),
            ("CLAUDE.md", ""),
            (
                "project/CLAUDE.md",
                "See @docs/my\\ db.md#top, `a @docs/no.md`\n```\n@docs/no.md\n```\n@../out.md",
            ),
            ("project/docs/my db.md", "@../CLAUDE.md"),
            ("project/.claude/CLAUDE.md", ""),
            (
                "project/.claude/rules/deep/b.md",
                "---\nname: b\n---\npaths: no",
            ),
            ("project/CLAUDE.local.md", ""),
        ];
        let others = [
            (
                "project/.claude/rules/c.md",
                "---\npaths:\n  - src/**\n---\n",
            ),
            ("project/.claude/rules/off.md", ""),
            (
                "project/.claude/settings.json",
                r#"{"claudeMdExcludes": ["**/off.md"]}"#,
            ),
            ("project/docs/no.md", ""),
            ("project/AGENTS.md", ""),
            ("project/sub/CLAUDE.md", ""),
            ("out.md", ""),
        ];
        assert_eq!(
            names(Agent::Claude, "project", &[&wanted[..], &others].concat()),
            wanted.map(|(name, _)| name)
        );
    }

    #[test]
    fn claude_falls_back_to_agents_md_and_imports_from_elsewhere_once_approved() {
        let approval =
            r#"{"projects": {"$HOME/project": {"hasClaudeMdExternalIncludesApproved": true}}}"#;
        let files = [
            (".claude/CLAUDE.md", ""),
            ("project/AGENTS.md", "@../out.md"),
            ("out.md", ""),
            (".claude.json", approval),
        ];
        assert_eq!(
            names(Agent::Claude, "project", &files),
            [".claude/CLAUDE.md", "project/AGENTS.md", "out.md"]
        );
    }

    #[test]
    fn gemini_stops_at_the_git_root_and_takes_further_names_from_its_settings() {
        let wanted = [
            (".gemini/GEMINI.md", ""),
            ("project/AGENTS.md", ""),
            ("project/GEMINI.md", "@./docs/a.md @../GEMINI.md"),
            ("project/docs/a.md", ""),
            ("project/sub/GEMINI.md", ""),
        ];
        let others = [
            ("GEMINI.md", ""),
            (
                ".gemini/settings.json",
                r#"{"context": {"fileName": "AGENTS.md"}}"#,
            ),
        ];
        assert_eq!(
            names(
                Agent::Gemini,
                "project/sub",
                &[&wanted[..], &others].concat()
            ),
            wanted.map(|(name, _)| name)
        );
    }

    #[test]
    fn claude_and_gemini_differ_on_where_an_import_starts_and_ends() {
        let text =
            "See @a.md. Or **@b.md**, not me@c.md or (@d.md)\n\n    @e.md\n\n```\n@f.md\n```";
        assert_eq!(imports(Agent::Claude, text), ["a.md", "b.md"]);
        assert_eq!(imports(Agent::Gemini, text), ["a.md.", "e.md"]);
    }

    #[test]
    fn codex_takes_one_file_a_folder_and_no_imports() {
        let wanted = [
            (".codex/AGENTS.md", "a"),
            ("project/AGENTS.md", "@a.md"),
            ("project/sub/AGENTS.override.md", "c"),
        ];
        let others = [
            ("AGENTS.md", "d"),
            ("project/a.md", "e"),
            ("project/sub/AGENTS.md", "f"),
        ];
        assert_eq!(
            names(
                Agent::Codex,
                "project/sub",
                &[&wanted[..], &others].concat()
            ),
            wanted.map(|(name, _)| name)
        );
    }

    #[test]
    fn codex_cuts_project_files_at_its_byte_limit() {
        let (_dir, paths) = Paths::scratch();
        write_private(
            &paths.home.join(".codex/config.toml"),
            b"project_doc_max_bytes = 5",
        )
        .unwrap();
        write_private(&paths.project.join("AGENTS.md"), b"first second").unwrap();
        write_private(&paths.project.join("sub/AGENTS.md"), b"third").unwrap();
        let found = read(Agent::Codex, &paths.at(&paths.project.join("sub")).unwrap());
        assert_eq!(
            found,
            [(paths.project.join("AGENTS.md"), "first".to_owned())]
        );
    }
}
