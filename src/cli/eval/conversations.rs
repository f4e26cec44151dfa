//! Scores the cases that belong to a conversation, by running its turns in order.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};

use super::table::{Faults, ratio_cell};
use crate::catalog::Doc;
use crate::cli::output;
use crate::engine::Preview;
use crate::eval::{Case, GivenTurn, SentDoc, Tally, TurnVerdict};
use crate::store::ItemKind;
use crate::text;

#[derive(Default)]
pub struct ConversationScores<'a> {
    tally: Tally,
    verdicts: Vec<TurnVerdict<'a>>,
}

impl<'a> ConversationScores<'a> {
    pub fn measure(
        cases: &'a [Case],
        preview: &mut Preview,
        warnings: &mut BTreeSet<String>,
    ) -> Result<Self> {
        let mut scores = Self::default();
        for (number, conversation) in group(cases).into_iter().enumerate() {
            let id = format!("conversation-{number}");
            let mut turns = Vec::new();
            for case in conversation {
                turns.push(run_turn(&id, case, preview, warnings)?);
            }
            scores.verdicts.extend(scores.tally.add(&turns));
        }
        Ok(scores)
    }

    pub fn is_empty(&self) -> bool {
        self.verdicts.is_empty()
    }

    pub fn score(&self) -> Option<f64> {
        self.tally.measures().score
    }

    pub fn to_json(&self) -> Value {
        if self.is_empty() {
            return Value::Null;
        }
        let mut json = json!(self.tally.measures());
        json["counts"] = json!(self.tally);
        json["turns"] = json!(self.verdicts);
        json
    }

    pub fn print(&self) -> Result<()> {
        let mut faults = Faults::default();
        for verdict in &self.verdicts {
            for path in &verdict.missed {
                let pointed_to = verdict.pointed_to.contains(path);
                faults.missed(verdict.id, verdict.prompt, path, pointed_to);
            }
            for path in &verdict.wrong {
                faults.wrong(verdict.id, verdict.prompt, path);
            }
        }
        faults.print()?;

        let measures = self.tally.measures();
        let columns = [
            ("CONVERSATIONS", measures.n.to_string()),
            ("WANTED", ratio_cell(measures.wanted)),
            ("IN TIME", ratio_cell(measures.in_time)),
            ("SCORE", ratio_cell(measures.score)),
            ("REACH", ratio_cell(measures.reach)),
            ("WASTE", measures.waste.to_string()),
            ("HINTS", measures.hints.to_string()),
            ("STANDING", measures.standing.to_string()),
        ];
        let head = columns.iter().map(|(name, _)| (*name).to_owned()).collect();
        let values = columns.into_iter().map(|(_, value)| value).collect();
        output::table(&[head, values])
    }
}

/// The cases of each conversation, in the order of the file.
fn group(cases: &[Case]) -> Vec<Vec<&Case>> {
    let mut conversations: Vec<Vec<&Case>> = Vec::new();
    for case in cases.iter().filter(|case| !case.conversation.is_null()) {
        let is_its = |turns: &&mut Vec<&Case>| turns[0].conversation == case.conversation;
        match conversations.iter_mut().rfind(is_its) {
            Some(turns) => turns.push(case),
            None => conversations.push(vec![case]),
        }
    }
    conversations
}

fn run_turn<'a>(
    conversation: &str,
    case: &'a Case,
    preview: &mut Preview,
    warnings: &mut BTreeSet<String>,
) -> Result<GivenTurn<'a>> {
    let shown = preview.run_in(conversation, &case.prompt, false)?;
    warnings.extend(shown.selection.failure);
    let catalog = preview.catalog();
    let mut sent = Vec::new();
    for item in shown.items {
        if item.kind == ItemKind::Doc {
            let doc = catalog.find(&item.path).map(|doc| &catalog.docs()[doc]);
            sent.push(SentDoc {
                standing: doc.is_some_and(always_applies),
                tokens: item.tokens as usize,
                path: item.path,
            });
        }
    }
    Ok(GivenTurn {
        case,
        sent,
        context_tokens: text::tokens(&shown.context),
        context: shown.context,
    })
}

fn always_applies(doc: &Doc) -> bool {
    let matches_all = |glob: &String| ["*", "**", "**/*"].contains(&glob.as_str());
    doc.when.always || doc.when.paths.iter().any(matches_all)
}
