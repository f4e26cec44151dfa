//! The caches that are made with an embedding model.

use std::fs::{self, File};
use std::path::PathBuf;

use crate::sandbox::{CTXSUP, Sandbox, until};
use crate::select::{conventions, toy_model};

fn embedded_project() -> Sandbox {
    let sandbox = conventions();
    let (tokenizer, model) = toy_model();
    sandbox.write("~/toy/tokenizer.json", tokenizer);
    sandbox.write("~/toy/model.onnx", model);
    sandbox.write("~/.config/ctxsup/config.toml", "[model]\npath = '~/toy'");
    sandbox.ok(&["index"]);
    sandbox
}

/// The one entry of `folder` whose name `fits`.
fn only_entry(folder: PathBuf, fits: fn(&str) -> bool) -> PathBuf {
    let mut entries: Vec<_> = folder.read_dir().unwrap().flatten().collect();
    entries.retain(|entry| fits(&entry.file_name().to_string_lossy()));
    assert_eq!(entries.len(), 1, "{entries:?}");
    entries[0].path()
}

#[test]
fn a_doc_that_is_added_during_a_build_is_embedded_too() {
    let sandbox = embedded_project();
    let search = only_entry(sandbox.path("~/.cache/ctxsup/search"), |_| true);
    let vectors = only_entry(search.clone(), |name| name.starts_with("vectors-"));
    let catalogs = sandbox.path("~/.cache/ctxsup/catalog");
    fs::remove_dir_all(&catalogs).unwrap();

    // The builder lists the docs, and then waits for this lock.
    let lock = File::open(search.join("lock")).unwrap();
    lock.lock().unwrap();
    let mut builder = sandbox.command(CTXSUP).arg("build-caches").spawn().unwrap();
    until("the docs are listed", || catalogs.exists().then_some(()));
    let before = fs::read(&vectors).unwrap();
    sandbox.write("docs/late.md", "# Releases\n\nRun the tests first.\n");
    lock.unlock().unwrap();
    assert!(builder.wait().unwrap().success());

    let after = fs::read(&vectors).unwrap();
    assert!(after.len() > before.len());
    sandbox.ok(&["index"]);
    assert!(fs::read(&vectors).unwrap() == after, "it left a doc out");
}

#[test]
fn the_prepared_model_is_made_again_if_it_is_damaged_or_outdated() {
    let sandbox = embedded_project();
    let folder = sandbox.path("~/.cache/ctxsup/prepared");
    let prepared = only_entry(folder, |name| name != "lock");
    let use_model = |doc: &str| {
        sandbox.write(doc, "# Releases\n\nRun the tests first.\n");
        sandbox.ok(&["index"]);
        fs::read(&prepared).unwrap()
    };
    let whole = fs::read(&prepared).unwrap();
    fs::write(&prepared, &whole[..whole.len() / 2]).unwrap();
    assert_eq!(use_model("docs/a.md"), whole);

    let tokenizer = sandbox.read("~/toy/tokenizer.json");
    sandbox.write("~/toy/tokenizer.json", tokenizer.replace("evolve", "zebra"));
    assert!(String::from_utf8_lossy(&use_model("docs/b.md")).contains("zebra"));
}
