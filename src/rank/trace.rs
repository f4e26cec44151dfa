//! Writes each prompt's signals to the file that `CTXSUP_SIGNALS` names, for `.ci/fit-ranking.py`.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::ranking::{Ranked, Ranking};
use super::selection::Selection;
use crate::catalog::Doc;

pub fn file() -> Option<PathBuf> {
    std::env::var_os("CTXSUP_SIGNALS").map(PathBuf::from)
}

/// Appends one line of JSON. `by_rule` has the docs that were chosen without ranking.
pub fn append(file: &Path, docs: &[Doc], by_rule: &Selection, ranking: &Ranking) {
    let row = |ranked: &Ranked| {
        let doc = &docs[ranked.doc()];
        json!({"path": doc.path, "role": doc.role, "signals": ranked.signals})
    };
    let line = json!({
        "has_substance": by_rule.has_substance,
        "by_rule": Vec::from_iter(by_rule.docs.iter().map(|pick| &docs[pick.doc].path)),
        "ranked": Vec::from_iter(ranking.order.iter().map(row)),
    });
    let opened = OpenOptions::new().create(true).append(true).open(file);
    if let Err(error) = opened.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes())) {
        log::error!("cannot write {}: {error}", file.display());
    }
}
