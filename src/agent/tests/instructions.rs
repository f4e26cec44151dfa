use crate::agent::dispatch::Agent;
use crate::files::write_private;
use crate::place::Place;

/// What `agent` loads in `project/sub` or `project`, from files given relative to the home folder.
fn names(agent: Agent, cwd: &str, files: &[(&str, &str)]) -> Vec<String> {
    let (_dir, place) = Place::scratch();
    for (name, text) in files {
        let text = text.replace("$HOME", &place.env.home.to_string_lossy());
        write_private(&place.env.home.join(name), text.as_bytes()).unwrap();
    }
    let found =
        agent.instruction_files(&Place::new(&place.env, &place.env.home.join(cwd)).unwrap());
    found
        .iter()
        .filter_map(|path| {
            Some(
                path.strip_prefix(&place.env.home)
                    .ok()?
                    .display()
                    .to_string(),
            )
        })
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
    let text = "See @a.md. Or **@b.md**, not me@c.md or (@d.md)\n\n    @e.md\n\n```\n@f.md\n```";
    assert_eq!(
        (Agent::Claude.spec().instructions.imports)(text),
        ["a.md", "b.md"]
    );
    assert_eq!(
        (Agent::Gemini.spec().instructions.imports)(text),
        ["a.md.", "e.md"]
    );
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
    let (_dir, place) = Place::scratch();
    write_private(
        &place.env.home.join(".codex/config.toml"),
        b"project_doc_max_bytes = 5",
    )
    .unwrap();
    write_private(&place.root.join("AGENTS.md"), b"first second").unwrap();
    write_private(&place.root.join("sub/AGENTS.md"), b"third").unwrap();
    let found =
        Agent::Codex.instructions(&Place::new(&place.env, &place.root.join("sub")).unwrap());
    assert_eq!(found, [(place.root.join("AGENTS.md"), "first".to_owned())]);
}
