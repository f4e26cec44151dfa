//! Scores each case as the first prompt of a conversation of its own.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::table::{Faults, ratio_cell};
use crate::cli::output;
use crate::engine::Preview;
use crate::eval::{Case, GivenPrompt, Measures};
use crate::sources::Pick;

const OVERALL: &str = "overall";

pub struct PromptScores<'a> {
    pub overall: Measures,
    /// In the order of the file.
    kinds: Vec<(&'a str, Measures)>,
    outcomes: Vec<GivenPrompt<'a>>,
}

impl<'a> PromptScores<'a> {
    pub fn measure(
        cases: &'a [Case],
        preview: &mut Preview,
        warnings: &mut BTreeSet<String>,
    ) -> Result<Self> {
        let mut outcomes = Vec::new();
        for case in cases {
            let shown = preview.run(&case.prompt, false)?;
            let path_of = |pick: &Pick| pick.doc.path.clone();
            outcomes.push(GivenPrompt {
                case,
                docs: shown.docs.iter().map(path_of).collect(),
                pointers: shown.pointers.iter().map(path_of).collect(),
            });
            warnings.extend(shown.selection.failure);
        }

        let mut kinds = Vec::new();
        for kind in cases.iter().filter_map(|case| case.kind.as_deref()) {
            if kind != OVERALL && kinds.iter().all(|(known, _)| *known != kind) {
                let is_of_kind =
                    |outcome: &&GivenPrompt| outcome.case.kind.as_deref() == Some(kind);
                let group: Vec<_> = outcomes.iter().filter(is_of_kind).collect();
                kinds.push((kind, Measures::of(&group)));
            }
        }
        Ok(Self {
            overall: Measures::of(&outcomes.iter().collect::<Vec<_>>()),
            kinds,
            outcomes,
        })
    }

    pub fn to_json(&self) -> Value {
        let mut kinds = Map::new();
        for (kind, measures) in &self.kinds {
            kinds.insert((*kind).to_owned(), json!(measures));
        }
        let mut cases = Vec::new();
        for outcome in &self.outcomes {
            cases.push(json!({
                "id": outcome.case.id,
                "docs": outcome.docs,
                "pointers": outcome.pointers,
                "missed": outcome.missed(),
                "wrong": outcome.wrong(),
            }));
        }
        json!({OVERALL: self.overall, "kinds": kinds, "cases": cases})
    }

    pub fn print(&self) -> Result<()> {
        let mut faults = Faults::default();
        for outcome in &self.outcomes {
            let Case { id, prompt, .. } = outcome.case;
            for path in outcome.missed() {
                faults.missed(id, prompt, path, outcome.pointers.contains(path));
            }
            for path in outcome.wrong() {
                faults.wrong(id, prompt, path);
            }
        }
        faults.print()?;

        let head = "KIND N RECALL PRECISION F1 QUIET DOCS REACH SILENT";
        let mut rows = vec![head.split(' ').map(String::from).collect()];
        rows.push(row(OVERALL, &self.overall));
        for (kind, measures) in &self.kinds {
            rows.push(row(kind, measures));
        }
        output::table(&rows)
    }
}

fn row(kind: &str, measures: &Measures) -> Vec<String> {
    vec![
        kind.to_owned(),
        measures.n.to_string(),
        ratio_cell(measures.recall),
        ratio_cell(measures.precision),
        ratio_cell(measures.f1),
        ratio_cell(measures.quiet),
        ratio_cell(measures.docs),
        ratio_cell(measures.reach),
        ratio_cell(measures.silent),
    ]
}
