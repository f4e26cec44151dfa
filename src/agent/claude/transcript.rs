//! Claude's transcript: rows chained by `parentUuid`. A rewind shows only as a later prompt whose
//! parent is an earlier row; a compaction as a boundary that lists the rows it kept.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::agent::transcript::{Trace, TranscriptSpec};

pub const SPEC: TranscriptSpec = TranscriptSpec {
    apply_row,
    mark_next_result,
    forgets_silently: false,
};

const SUBAGENTS: &str = "subagents";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    uuid: &'a str,
    parent_uuid: Option<&'a str>,
    #[serde(default)]
    is_sidechain: bool,
    subtype: Option<&'a str>,
    compact_metadata: Option<Value>,
    #[serde(borrow)]
    attachment: Option<&'a RawValue>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Attachment<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
}

fn apply_row(trace: &mut Trace, row: &[u8], at: u64) -> serde_json::Result<()> {
    let row: Row = serde_json::from_slice(row)?;
    // Every row of a subagent's own file is a side chain.
    if row.is_sidechain
        && !trace
            .file
            .parent()
            .is_some_and(|folder| folder.ends_with(SUBAGENTS))
    {
        return Ok(());
    }
    trace.recognised = true;
    if row.subtype == Some("compact_boundary") {
        let metadata = row.compact_metadata.unwrap_or_default();
        let kept = metadata["preservedMessages"]["uuids"].as_array();
        trace.keep(|mark| kept.is_some_and(|kept| kept.iter().any(|uuid| *uuid == *mark.row)));
        trace.marks.iter_mut().for_each(|mark| mark.doubted = false);
    } else if row.parent_uuid != Some(&trace.leaf)
        && !trace.marks.is_empty()
        && may_follow_a_rewind(&row)
    {
        rewind_to(trace, row.parent_uuid, at);
    }
    row.uuid.clone_into(&mut trace.leaf);
    if let Some(attachment) = row.attachment
        && serde_json::from_str::<Attachment>(attachment.get())?.kind == "hook_additional_context"
    {
        trace.mark(attachment.get(), row.uuid, at);
    }
    let is_task = row.is_sidechain && row.kind == "user" && row.parent_uuid.is_none();
    if let Some(task) = row.message.filter(|_| is_task) {
        trace.mark(task.get(), row.uuid, at);
    }
    Ok(())
}

/// A compaction that keeps the newest row keeps the result after it as well.
fn mark_next_result(trace: &mut Trace, delivery: &str) {
    trace.mark_one(delivery, &trace.leaf.clone(), trace.offset);
}

/// A subagent's own transcript. Its payloads name only the main agent's.
pub fn of_subagent(main: &Path, subagent: &str) -> PathBuf {
    let folder = main.with_extension("").join(SUBAGENTS);
    folder.join(format!("agent-{subagent}.jsonl"))
}

/// Drops the deliveries after the row `parent`, or all of them if the row at `at` has no parent.
fn rewind_to(trace: &mut Trace, parent: Option<&str>, at: u64) {
    let Some(parent) = parent else {
        return trace.keep(|_| false);
    };
    if let Some(parent_at) = trace.locate("uuid", parent, at) {
        trace.keep(|mark| mark.at <= parent_at);
    }
}

/// Whether a row that branches off the chain shows a rewind. The results of parallel tool calls
/// branch off too, but nothing is lost by that.
fn may_follow_a_rewind(row: &Row) -> bool {
    row.kind == "system"
        || row.kind == "user"
            && !row
                .message
                .is_some_and(|m| m.get().contains("\"tool_result\""))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agent::transcript::script::{Script, delivery};

    /// A prompt `uN`, our context `hN` and the reply `aN`.
    fn turn(n: u32, parent: Option<&str>) -> [Value; 3] {
        let attachment = json!({"type": "hook_additional_context", "content": [delivery(n)]});
        [
            json!({"type": "user", "uuid": format!("u{n}"), "parentUuid": parent, "message": {"content": "hi"}}),
            json!({"type": "attachment", "uuid": format!("h{n}"), "parentUuid": format!("u{n}"), "attachment": attachment}),
            json!({"type": "assistant", "uuid": format!("a{n}"), "parentUuid": format!("h{n}")}),
        ]
    }

    fn three_turns() -> Script {
        let mut script = Script::new(apply_row);
        assert_eq!(
            script.add(&[turn(1, None), turn(2, Some("a1")), turn(3, Some("a2"))].concat()),
            [1, 2, 3]
        );
        script
    }

    #[test]
    fn a_rewind_loses_the_turns_after_its_point() {
        let mut script = three_turns();
        assert_eq!(script.add(&turn(4, Some("a1"))), [1, 4]);
        assert_eq!(script.add(&turn(5, None)), [5]);
    }

    #[test]
    fn tool_results_side_chains_and_request_copies_change_nothing() {
        let rows = [
            json!({"type": "user", "uuid": "t", "parentUuid": "a1", "message": {"content": [{"type": "tool_result"}]}}),
            json!({"type": "user", "uuid": "s", "parentUuid": null, "isSidechain": true}),
            json!({"type": "api-request-blob", "message": {"content": delivery(9)}}),
        ];
        assert_eq!(three_turns().add(&rows), [1, 2, 3]);
    }

    #[test]
    fn a_compaction_keeps_only_the_rows_that_it_lists() {
        let mut script = three_turns();
        script.trace.doubt();
        assert_eq!(script.add(&[]), [0; 0]);
        let kept = json!({"preservedMessages": {"uuids": ["a2", "u3", "h3"]}});
        let boundary = json!({"type": "system", "subtype": "compact_boundary", "uuid": "b", "compactMetadata": kept});
        assert_eq!(script.add(&[boundary]), [3]);
        assert_eq!(script.add(&turn(4, Some("b"))), [3, 4]);
    }
}
