use std::path::Path;

use super::*;
use crate::catalog::doc::Scope;
use crate::catalog::markup::Format;
use crate::catalog::outline;

const ENGLISH: &str = "# Setup\n\nThe service reads the settings of the shop from a file.";
const GERMAN: &str = "# Einrichtung\n\nDer Dienst liest die Einstellungen aus einer Datei.";
const RULE: &str = "- Keep money in integer cents.\n- Every endpoint validates its input.\n";

/// The catalog of a project with these files. A file with no text is not a doc.
fn classify(files: &[(&str, &str)]) -> (Vec<Doc>, Vec<LeftOut>) {
    classify_with(files, &Config::default())
}

fn classify_with(files: &[(&str, &str)], config: &Config) -> (Vec<Doc>, Vec<LeftOut>) {
    let mut docs = Vec::new();
    for &(path, text) in files.iter().filter(|(_, text)| !text.is_empty()) {
        let outline = outline::parse(text, Format::of(Path::new(path)));
        docs.push(outline.doc(path.into(), path.into(), Scope::Project, path));
    }
    docs.sort_by(|a, b| a.path.cmp(&b.path));
    let paths: Vec<String> = files.iter().map(|(path, _)| path.to_string()).collect();
    let left_out = apply(&mut docs, &paths, config);
    (docs, left_out)
}

fn doc<'a>(docs: &'a [Doc], path: &str) -> &'a Doc {
    &docs[names::find(docs, path).unwrap_or_else(|| panic!("{path} is not in the catalog"))]
}

fn paths(left_out: &[LeftOut]) -> Vec<&str> {
    left_out.iter().map(|it| it.path.as_str()).collect()
}

#[test]
fn place_and_name_give_a_role() {
    let expected = [
        ("README.md", "guide"),
        ("CONTRIBUTING.rst", "rule"),
        ("STYLE_GUIDE.md", "rule"),
        ("api/AGENTS.md", "rule"),
        (".cursor/rules/release-plan.mdc", "rule"),
        (".cursor/rules/README.md", "guide"),
        ("packages/tasks/README.md", "guide"),
        ("docs/agents.md", "guide"),
        ("docs/adr/20240102-use-queues.md", "guide"),
        ("docs/2024-01-02-outage.md", "record"),
        ("docs/plans/search.md", "record"),
        ("MIGRATION_PLAN.md", "record"),
        ("specs/004-albums/data-model.md", "record"),
        ("examples/shop/README.md", "manual"),
        ("create/template-vue/README.md", "manual"),
        ("site/README.md", "guide"),
        ("site/docs/tasks/schedule.md", "manual"),
        ("site/docs/guidelines.md", "manual"),
        ("site/docs/contributing.md", "rule"),
        ("site/docs/contributing/code-style.md", "rule"),
        ("site/docs/internals/parser.md", "guide"),
        ("site/blog/hello.md", "record"),
        ("lib/doc/source/install.rst", "manual"),
        ("tool/docs/install.md", "manual"),
        ("tool/HOW_IT_WORKS.md", "guide"),
    ];
    let mut files = expected.map(|(path, _)| (path, "")).to_vec();
    let texts = expected.map(|(path, _)| format!("The text of {path}."));
    for (file, text) in files.iter_mut().zip(&texts) {
        file.1 = text;
    }
    let configs = [
        "site/docusaurus.config.ts",
        "lib/doc/source/conf.py",
        "tool/mkdocs.yml",
    ];
    files.extend(configs.map(|path| (path, "")));
    let (docs, _) = classify(&files);
    assert_eq!(
        expected.map(|(path, _)| (path, doc(&docs, path).role.name())),
        expected
    );
}

#[test]
fn content_gives_a_role() {
    for (text, role) in [
        (
            "- [x] Schema\n- [x] Import\n- [x] Export\n- [ ] Search",
            "record",
        ),
        (
            "- [ ] Tag\n- [ ] Build\n- [ ] Publish\n- [ ] Announce",
            "guide",
        ),
        ("# Search\n\n**Status:** In progress\n", "record"),
        ("# Errors\n\nStatus codes are listed below.\n", "guide"),
        (
            "- Never panic.\n- Always log.\n- Avoid globals.\n- Prefer enums.",
            "rule",
        ),
        ("---\nsidebar_position: 2\n---\n# Install", "manual"),
        (
            "---\nrole: Rule\nsidebar_position: 2\n---\n# Install",
            "rule",
        ),
    ] {
        assert_eq!(classify(&[("a.md", text)]).0[0].role.name(), role, "{text}");
    }
}

#[test]
fn a_folder_of_pages_for_users_is_a_manual_without_a_generator() {
    let for_users = "You can set your key. Then you start the tool, and it finds your files.";
    let mut files = ["docs/a.md", "docs/b.md", "docs/c.md", "docs/d.md"]
        .map(|it| (it, for_users))
        .to_vec();
    files.push(("docs/flags.md", ENGLISH));
    files.push((
        "docs/parser.md",
        "See src/parse.rs, and tests/parse.rs for its cases.",
    ));
    let (docs, _) = classify(&files);
    assert_eq!(doc(&docs, "docs/flags.md").role.name(), "manual");
    assert_eq!(doc(&docs, "docs/parser.md").role.name(), "guide");
    assert_eq!(classify(&files[..1]).0[0].role.name(), "guide");
}

#[test]
fn a_site_that_speaks_of_the_source_is_for_contributors() {
    let pages = [
        "docs/a.md",
        "docs/b.md",
        "docs/c.md",
        "docs/d.md",
        "docs/e.md",
    ];
    let mut files = pages
        .map(|it| (it, "See src/parse.rs, and tests/parse.rs."))
        .to_vec();
    files.push(("mkdocs.yml", ""));
    assert_eq!(classify(&files).0[0].role.name(), "guide");
}

#[test]
fn translations_are_found_in_each_layout() {
    for (path, language, original) in [
        ("docs/de/docs/a.md", "de", "docs/en/docs/a.md"),
        ("docs/pt-BR/a.md", "pt", "docs/a.md"),
        ("docs/zh-hant/a.md", "zh", "docs/en-US/a.md"),
        ("README.zh-CN.md", "zh", "README.md"),
        ("README_CN.md", "zh", "README.md"),
        ("docs/readme/README-ja.md", "ja", "README.md"),
        ("translations/it/README.md", "it", "README.md"),
        ("site/content.ko/a.md", "ko", "site/content.en/a.md"),
        (
            "site/i18n/ja/docusaurus-plugin-content-docs/current/a.md",
            "ja",
            "site/docs/a.md",
        ),
    ] {
        let (docs, _) = classify(&[(path, GERMAN), (original, ENGLISH)]);
        let found = doc(&docs, path).translation.as_ref().expect(path);
        assert_eq!((&*found.language, &*found.original), (language, original));
        assert!(doc(&docs, original).translation.is_none(), "{original}");
    }
}

#[test]
fn a_name_that_only_looks_like_a_language_is_none() {
    let files = [
        "README.md",
        "it/README.md",
        "src/id/README.md",
        "ts/README.md",
        "user.md",
        "user-id.md",
    ];
    let (docs, _) = classify(&files.map(|path| (path, "# Tests\n\nRun `make it`.")));
    assert!(docs.iter().all(|doc| doc.translation.is_none()));
}

#[test]
fn the_source_language_need_not_be_english() {
    let (docs, _) = classify(&[
        ("README.md", GERMAN),
        ("README.en.md", ENGLISH),
        ("docs/en/a.md", ENGLISH),
        ("docs/de/a.md", GERMAN),
        ("docs/de/for-translators.md", ENGLISH),
    ]);
    let translated = docs.iter().filter(|doc| doc.translation.is_some());
    let translated: Vec<&str> = translated.map(|doc| doc.path.as_str()).collect();
    assert_eq!(translated, ["README.en.md", "docs/de/a.md"]);
}

#[test]
fn old_versions_are_left_out_unless_the_config_asks_for_them() {
    let trees = [
        "docs/v1.9",
        "docs/v1.10",
        "site/docs",
        "site/versioned_docs/version-2.0",
        "api/v1",
        "api/v2",
    ];
    let pages: Vec<String> = trees
        .iter()
        .flat_map(|tree| ["a", "b", "c"].map(|page| format!("{tree}/{page}.md")))
        .collect();
    let files: Vec<_> = pages.iter().map(|page| (page.as_str(), ENGLISH)).collect();
    let (docs, left_out) = classify(&files);
    assert_eq!(
        paths(&left_out),
        ["docs/v1.9", "site/versioned_docs/version-2.0"]
    );
    assert_eq!(left_out[0].reason, "it is an old version of docs/v1.10");
    assert_eq!(docs.len(), 12);

    let mut config = Config::default();
    config.docs.include = vec!["docs/v1.9".into()];
    assert_eq!(classify_with(&files, &config).0.len(), 15);
}

#[test]
fn a_decision_is_retired_in_each_style() {
    for old in [
        "# 3. Jobs\n\n## Status\n\nSuperseded by [9. Queue](0009-queue.md)",
        "---\nstatus: superseded by ADR-0009\n---\n# Jobs",
        "# Jobs\n\n* Status: superseded by [Queue](./0009-queue.md) <!-- optional -->",
        "# Jobs\n\n| **Status** | Superseded by ADR 9 |",
        "PEP: 3\nStatus: Final\nSuperseded-By: 9\n\nText",
        "3. Jobs\n=======\n\nStatus\n------\n\nSuperseded by ADR-9",
    ] {
        let (docs, _) = classify(&[("adr/0003-jobs.md", old), ("adr/0009-queue.md", "# Queue")]);
        let retired = docs[0].retired.as_ref().expect(old);
        assert_eq!(retired.status, "superseded");
        assert_eq!(retired.successor, Some(docs[1].path.clone()), "{old}");
        assert_eq!(docs[0].role.name(), "record");
        assert_eq!(docs[1].role.name(), "guide");
    }
}

#[test]
fn a_decision_stays_in_force_until_it_is_wholly_replaced() {
    for old in [
        "# Jobs\n\nReplaced by 9 cron jobs.",
        "# Jobs\n\nStatus: Partially superseded by ADR 9",
        "# Jobs\n\nStatus: [rejected | accepted | superseded by ADR 9]",
        "# Jobs\n\n## Options\n\n### Cron\n\nStatus: rejected",
        "# Jobs\n\n```\nstatus: deprecated\n```",
    ] {
        let (docs, _) = classify(&[("adr/0003-jobs.md", old), ("adr/0009-queue.md", "# Queue")]);
        assert!(docs[0].retired.is_none(), "{old}");
    }
}

#[test]
fn a_retired_decision_is_no_successor() {
    let (docs, _) = classify(&[
        ("adr/1.md", "Status: superseded by 2"),
        ("adr/2.md", "Status: superseded by 3"),
        ("adr/3.md", "Status: accepted"),
    ]);
    let successor = |index: usize| docs[index].retired.as_ref().unwrap().successor.as_deref();
    assert_eq!([0, 1].map(successor), [None, Some("adr/3.md")]);
}

#[test]
fn of_a_rules_copies_the_one_that_applies_most_stays() {
    let always = format!("---\nalwaysApply: true\n---\n# House rules\n\n{RULE}");
    let scoped = format!("---\napplyTo: src/**\n---\n<!-- Source: rules/house.md -->\n{RULE}");
    let generated = format!("> Generated by a tool. Do not edit.\n\n# Rules\n{RULE}");
    let (docs, left_out) = classify(&[
        (".cursor/rules/house.mdc", &always),
        (".github/instructions/house.instructions.md", &scoped),
        (".windsurf/rules/house.md", &generated),
        ("CLAUDE.md", RULE),
    ]);
    assert_eq!(
        paths(&left_out),
        [
            ".github/instructions/house.instructions.md",
            ".windsurf/rules/house.md"
        ]
    );
    assert_eq!(
        left_out[0].reason,
        "it is a copy of .cursor/rules/house.mdc"
    );
    assert_eq!(docs.len(), 2);
}

#[test]
fn copies_stay_that_apply_to_other_files_or_more_often() {
    let for_files = |glob: &str| format!("---\nglobs: {glob}\n---\n{RULE}");
    let (_, left_out) = classify(&[
        (".cursor/rules/go.mdc", &for_files("*.go")),
        (".cursor/rules/ts.mdc", &for_files("*.ts")),
        ("api/.cursorrules", RULE),
        ("web/.cursorrules", RULE),
    ]);
    assert_eq!(paths(&left_out), [""; 0]);
    assert_eq!(
        classify(&[(".cursorrules", RULE), ("CLAUDE.md", RULE)])
            .0
            .len(),
        2
    );
}

#[test]
fn the_config_and_frontmatter_set_a_role_and_a_wrong_one_warns() {
    let mut config = Config::default();
    config.docs.roles.rule = vec!["docs/team".into()];
    config.docs.roles.manual = vec!["a[".into()];
    let files = [
        ("docs/a.md", "---\nrole: record\n---\nText."),
        ("docs/b.md", "---\nrole: boss\n---\nText."),
        ("docs/team/c.md", "---\nrole: manual\n---\nText."),
    ];
    let (docs, _) = classify_with(&files, &config);
    assert_eq!(
        [0, 1, 2].map(|index| docs[index].role.name()),
        ["record", "guide", "rule"]
    );
    let warnings = warnings(&docs, &config);
    assert_eq!(warnings.len(), 2);
    assert!(warnings[0].starts_with("`docs.roles.manual`: invalid glob `a[`"));
    assert!(warnings[1].starts_with("docs/b.md: `role: boss` is ignored"));
}
