//! The catalog over time: what a refresh notices, what it costs, and what never gets in.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use proptest::prelude::*;
use proptest::test_runner::{Config as Runs, RngSeed};

use super::deadline::OutOfTime;
use super::docs::Catalog;
use super::{Bodies, Body, When};
use crate::config::Config;
use crate::env::Env;
use crate::place::Place;
use crate::stamp::wait_for_file_clock;

pub fn write(place: &Place, path: &str, text: &str) -> PathBuf {
    let file = path
        .strip_prefix("~/")
        .map_or_else(|| place.root.join(path), |rest| place.env.home.join(rest));
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, text).unwrap();
    file
}

pub fn open(place: &Place) -> Catalog {
    Catalog::open(place, &Config::default(), None, None).unwrap()
}

fn listed(catalog: &Catalog) -> Vec<&str> {
    catalog.docs().iter().map(|doc| doc.path.as_str()).collect()
}

/// Changes each time the cache is saved.
fn cache_state(env: &Env) -> Vec<(u64, i64)> {
    let files = fs::read_dir(env.cache.join("catalog"))
        .unwrap()
        .map(|file| file.unwrap().metadata().unwrap());
    files.map(|meta| (meta.ino(), meta.mtime_nsec())).collect()
}

#[test]
fn every_change_happens_in_a_watched_folder_and_its_event_is_enough() {
    let (_dir, place) = Place::scratch();
    write(&place, "README.md", "[later](guides/deep/later.md)");
    write(&place, "docs/a.md", "# A");
    let mut catalog = open(&place);
    let project = &place.root;
    let mut step = |event: PathBuf, change: &dyn Fn()| {
        assert!(
            catalog
                .watched()
                .iter()
                .any(|folder| Some(&**folder) == event.parent()),
            "{event:?} is not watched"
        );
        let before = catalog.generation();
        change();
        wait_for_file_clock();
        catalog.refresh(Some(std::slice::from_ref(&event))).unwrap();
        fs::remove_dir_all(&place.env.cache).unwrap();
        assert_ne!(catalog.generation(), before, "{event:?}");
        assert_eq!(catalog.generation(), open(&place).generation(), "{event:?}");
    };
    step(project.join("docs/a.md"), &|| {
        drop(write(&place, "docs/a.md", "# B"))
    });
    step(project.join("docs/new"), &|| {
        drop(write(&place, "docs/new/b.md", "B"))
    });
    step(project.join("guides"), &|| {
        drop(write(&place, "guides/deep/later.md", "Later"))
    });
    step(project.join(".cursor"), &|| {
        drop(write(&place, ".cursor/rules/c.mdc", "C"))
    });
    step(place.env.home.join(".config"), &|| {
        drop(write(&place, "~/.config/ctxsup/docs/mine.md", "Mine"))
    });
    step(project.join("docs/.gitignore"), &|| {
        drop(write(&place, "docs/.gitignore", "new/"))
    });
    step(project.join("docs/a.md"), &|| {
        fs::remove_file(project.join("docs/a.md")).unwrap()
    });
    step(project.join("guides"), &|| {
        fs::rename(project.join("guides"), place.env.home.join("old")).unwrap();
        write(&place, "guides/deep/later.md", "Swapped");
    });
}

#[test]
fn a_change_elsewhere_rebuilds_nothing() {
    let (_dir, place) = Place::scratch();
    write(&place, "docs/a.md", "# A");
    wait_for_file_clock();
    let mut catalog = open(&place);
    let saved = cache_state(&place.env);
    let events = ["main.rs", "docs/.a.md.swp", ".git/HEAD"].map(|file| write(&place, file, "x"));
    catalog.refresh(Some(&events)).unwrap();
    catalog.refresh(None).unwrap();
    assert_eq!(
        (open(&place).generation(), cache_state(&place.env)),
        (catalog.generation(), saved)
    );
}

#[test]
fn an_edited_doc_is_read_again_alone() {
    let (_dir, place) = Place::scratch();
    let files = ["docs/a.md", "docs/b.md"].map(|file| write(&place, file, "# Old"));
    wait_for_file_clock();
    let mut catalog = open(&place);
    files
        .iter()
        .for_each(|file| fs::write(file, "# New").unwrap());
    catalog.refresh(Some(&files[..1])).unwrap();
    assert_eq!(
        [&catalog.docs()[0].title, &catalog.docs()[1].title],
        ["New", "Old"]
    );
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let (_dir, place) = Place::scratch();
    let time = std::time::SystemTime::now();
    for round in 10..60 {
        let file = write(&place, "docs/a.md", &format!("# {round}"));
        fs::File::options()
            .write(true)
            .open(file)
            .unwrap()
            .set_modified(time)
            .unwrap();
        assert_eq!(open(&place).docs()[0].title, round.to_string());
    }
}

#[test]
fn bodies_are_kept_until_they_change_or_are_the_least_recently_used() {
    let (_dir, place) = Place::scratch();
    (0..51).for_each(|n| {
        drop(write(
            &place,
            &format!("docs/{n:02}.md"),
            "---\ntitle: T\n---\nOld",
        ))
    });
    wait_for_file_clock();
    let catalog = open(&place);
    let bodies = Bodies::new(Config::default().docs.cache_entries);
    let body = |n: usize| bodies.get(&catalog.docs()[n].file).unwrap();
    let first: Vec<_> = (0..50).map(body).collect();
    assert!(Arc::ptr_eq(&first[0], &body(0)));
    body(50);
    assert!(Arc::ptr_eq(&first[0], &body(0)) && !Arc::ptr_eq(&first[1], &body(1)));
    write(&place, "docs/00.md", "New");
    assert_eq!(
        (first[0].text.as_str(), body(0).text.as_str()),
        ("Old", "New")
    );
}

#[test]
fn a_doc_whose_folder_has_become_a_link_to_outside_is_not_read() {
    let (_dir, place) = Place::scratch();
    write(&place, "docs/a.md", "Public");
    write(&place, "~/private/a.md", "Private");
    let catalog = open(&place);
    fs::remove_dir_all(place.root.join("docs")).unwrap();
    symlink("../private", place.root.join("docs")).unwrap();
    assert!(
        Body::read(&catalog.docs()[0].file)
            .unwrap_err()
            .to_string()
            .ends_with("docs/a.md: it has become a link")
    );
}

#[test]
fn global_docs_may_be_links_to_anywhere_but_only_to_documents() {
    let (_dir, place) = Place::scratch();
    fs::create_dir_all(place.env.global_docs()).unwrap();
    write(&place, "~/c.md", "x");
    for (link, target) in [("a.md", "~/dotfiles/a.md"), ("b.md", "~/.env")] {
        symlink(
            write(&place, target, "[elsewhere](../c.md)"),
            place.env.global_docs().join(link),
        )
        .unwrap();
    }
    assert_eq!(
        listed(&open(&place)),
        [place.env.global_docs().join("a.md").to_str().unwrap()]
    );
}

#[test]
fn a_passed_deadline_stops_a_build_and_not_a_warm_open() {
    let (_dir, place) = Place::scratch();
    write(&place, "docs/a.md", "A");
    wait_for_file_clock();
    let late = || Catalog::open(&place, &Config::default(), None, Some(Instant::now()));
    assert!(late().err().unwrap().is::<OutOfTime>());
    open(&place);
    assert_eq!(listed(&late().unwrap()), ["docs/a.md"]);
}

#[test]
fn an_index_is_the_candidate_list_and_global_docs_come_first() {
    let (_dir, place) = Place::scratch();
    let global = write(&place, "~/.config/ctxsup/docs/z.md", "Mine");
    write(&place, "notes/a.md", "# Own\n\nLead [b](../docs/b.md)");
    ["docs/b.md", ".env", "~/out.md"]
        .into_iter()
        .for_each(|file| drop(write(&place, file, "x")));
    let docs = r#"[{"path": "notes\\a.md", "title": "Listed", "tags": ["t"]}, {"path": ".env"}, {"path": "../out.md"}, {"path": "gone.md"}]"#;
    let index = write(
        &place,
        "meta/index.json",
        &format!("\u{feff}{{\"root\": \"..\", \"docs\": {docs}}}"),
    );
    let mut catalog = Catalog::open(&place, &Config::default(), Some(&index), None).unwrap();
    assert_eq!(
        (listed(&catalog), catalog.warnings().len()),
        (vec![global.to_str().unwrap(), "notes/a.md"], 3)
    );
    let doc = &catalog.docs()[catalog.find("notes/a.md").unwrap()];
    assert_eq!(
        (&*doc.title, &*doc.description, doc.tags_declared),
        ("Listed", "Lead b", true)
    );
    assert_eq!(catalog.find(global.to_str().unwrap()), Some(0));

    fs::write(&index, "{").unwrap();
    assert!(
        catalog
            .refresh(None)
            .unwrap_err()
            .to_string()
            .contains("meta/index.json")
    );
    fs::write(
        &index,
        r#"{"docs": [{"path": "../docs/b.md"},]} // by hand"#,
    )
    .unwrap();
    catalog.refresh(Some(&[])).unwrap();
    assert_eq!(listed(&catalog)[1..], ["docs/b.md"]);
}

#[test]
fn the_branchs_spec_and_the_memory_notes_join_unless_switched_off() {
    let (_dir, place) = Place::scratch();
    for file in [
        "specs/001-login/spec.md",
        ".specify/specs/002-albums/plan.md",
        ".claude/memory/note.md",
    ] {
        write(&place, file, "x");
    }
    write(&place, ".specify/specs/002-albums/spec.md", "x");
    write(&place, ".git/HEAD", "ref: refs/heads/001-login\n");
    let mut catalog = open(&place);
    let is_ranked = |catalog: &Catalog, path| {
        catalog.docs()[catalog.find(path).unwrap()].when == When::RELEVANT
    };
    let docs = [
        ".claude/memory/note.md",
        ".specify/specs/002-albums/plan.md",
        "specs/001-login/spec.md",
    ];
    assert_eq!(
        docs.map(|doc| is_ranked(&catalog, doc)),
        [true, false, true]
    );
    let head = write(
        &place,
        ".git/HEAD",
        "ref: refs/heads/feature/002-fix-albums\n",
    );
    assert!(catalog.watched().contains(&place.root.join(".git")));
    catalog.refresh(Some(&[head])).unwrap();
    assert_eq!(
        docs.map(|doc| is_ranked(&catalog, doc)),
        [true, true, false]
    );
    let mut config = Config::default();
    (config.integrations.spec, config.integrations.memory) = (false, false);
    assert_eq!(
        listed(&Catalog::open(&place, &config, None, None).unwrap()),
        [""; 0]
    );
}

#[test]
fn the_home_folder_is_not_walked() {
    let (_dir, place) = Place::scratch();
    for file in [
        "~/.config/ctxsup/docs/mine.md",
        "~/README.md",
        "~/packages/a/docs/x.md",
        "~/project/docs/y.md",
    ] {
        write(&place, file, "[mine](.config/ctxsup/docs/mine.md)");
    }
    let catalog = open(&Place::new(&place.env, &place.env.home).unwrap());
    assert_eq!(
        listed(&catalog),
        [
            place.env.global_docs().join("mine.md").to_str().unwrap(),
            "README.md"
        ]
    );
    assert!(
        !catalog
            .watched()
            .iter()
            .any(|folder| folder.starts_with(place.env.home.join("packages")))
    );
}

const MARKUP: &str = "\n---\n~\n~\n\n~ ~\t~# ~globs:~name: ~\"~'~[~]~(~)~](~![~{~}~,~- ~> ~|~```~@~a.md~%e~..\\~é~語~<a>~=";

fn any_path() -> impl Strategy<Value = String> {
    let part = prop::sample::select(
        &[
            "..", "..", ".", "docs", "project", "out", "one", "two.md", ".git", "%2e%2e", "",
            "<home>",
        ][..],
    );
    let name = prop::sample::select(
        &[
            "ok.md",
            "secret.md",
            "secret.md",
            "secret",
            ".env",
            "two.md",
            "config",
            "",
        ][..],
    );
    (
        prop::collection::vec(part, 0..4),
        name,
        prop::sample::select(&["/", "/", "\\"][..]),
    )
        .prop_map(|(parts, name, slash)| [&parts[..], &[name]].concat().join(slash))
}

proptest! {
    #![proptest_config(Runs { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Runs::default() })]

    #[test]
    fn no_text_makes_a_parser_panic(parts in prop::collection::vec(prop::sample::select(MARKUP.split('~').collect::<Vec<_>>()), 0..60)) {
        for text in [parts.concat(), format!("---\ndescription:{}", parts.concat())] {
            prop_assert_eq!(super::outline::parse(&text, super::markup::Format::Markdown).hash, crate::text::hash(&text));
            let sections = super::sections::cut(&text, super::markup::Format::Markdown);
            prop_assert_eq!(&sections.into_iter().map(|section| &text[section.range]).collect::<String>(), &text);
            prop_assert!(!super::resources::definition::parse_markdown(&text).is_ok_and(|it| it.description.contains('\n')));
        }
    }

    #[test]
    fn no_link_symlink_root_or_index_reaches_what_is_private(ways in prop::collection::vec(any_path(), 30)) {
        let (_dir, place) = Place::scratch();
        for file in ["~/secret.md", "~/out/secret.md", ".env", "docs/.env", ".git/config", ".git/secret.md", "secret.md"] {
            write(&place, file, "PRIVATE");
        }
        write(&place, ".gitignore", "/secret.md");
        let ways: Vec<String> = ways.iter().map(|way| way.replace("<home>", place.env.home.to_str().unwrap())).collect();
        write(&place, "docs/ok.md", &ways.iter().map(|way| format!("[x]({way}) @{way}\n")).collect::<String>());
        for (link, target) in ["one", "two.md", "docs/one", "docs/two.md", "README.md"].into_iter().zip(&ways) {
            symlink(format!("{target}{}", if target.is_empty() { "." } else { "" }), place.root.join(link)).unwrap();
        }
        let entries: Vec<_> = ways.iter().map(|way| serde_json::json!({"path": way})).collect();
        let index = write(&place, "docs/index.json", &serde_json::json!({"docs": entries}).to_string());
        let mut rooted = Config::default();
        rooted.docs.roots = Some(ways);
        prop_assert!(open(&place).find("docs/ok.md").is_some());
        for (config, index) in [(Config::default(), None), (rooted, None), (Config::default(), Some(&*index))] {
            let catalog = Catalog::open(&place, &config, index, None).unwrap();
            for doc in catalog.docs() {
                prop_assert!(doc.file.starts_with(&place.root) && !Body::read(&doc.file).unwrap().text.contains("PRIVATE"));
            }
        }
    }
}
