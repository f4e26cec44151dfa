//! Writes each prompt's signals to the file that `CTXSUP_SIGNALS` names, for
//! `scripts/fit-ranking.py`.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use serde_json::json;

use super::prompt::Prompt;
use super::ranking::{Ranking, Scored};
use crate::catalog::Doc;

/// Appends one line of JSON.
pub fn append(file: &Path, docs: &[Doc], prompt: &Prompt, ranking: &Ranking) {
    let row = |scored: &Scored| {
        let doc = &docs[scored.doc()];
        json!({"path": doc.path, "role": doc.role, "signals": scored.signals})
    };
    let line = json!({
        "has_substance": prompt.has_substance(),
        "ranked": Vec::from_iter(ranking.order.iter().map(row)),
    });
    let opened = OpenOptions::new().create(true).append(true).open(file);
    if let Err(error) = opened.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes())) {
        log::error!("cannot write {}: {error}", file.display());
    }
}
