//! Gemini's transcript: a log of operations on a list of messages.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::agent::transcript::{END_MARKER, MARKER, Trace, TranscriptSpec, deliveries};

pub const SPEC: TranscriptSpec = TranscriptSpec {
    apply_row,
    mark_next_result,
    // Gemini compresses its history without any event.
    forgets_silently: true,
};

const SUMMARY_TAG: &str = "<state_snapshot>";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Row<'a> {
    id: Option<&'a str>,
    #[serde(rename = "type")]
    kind: Option<&'a str>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<&'a str>,
    #[serde(rename = "$patch")]
    patch: Option<Box<Row<'a>>>,
    #[serde(rename = "$set")]
    set: Option<Box<Row<'a>>>,
    updates: Vec<Row<'a>>,
    #[serde(rename = "removeIds")]
    remove_ids: Vec<&'a str>,
    messages: Option<Vec<Row<'a>>>,
}

fn apply_row(trace: &mut Trace, row: &[u8], at: u64) -> serde_json::Result<()> {
    let row: Row = serde_json::from_slice(row)?;
    if let Some(id) = row.rewind_to {
        // Gemini, too, drops everything when it does not know the id.
        let point = trace.locate("id", id, at).unwrap_or(0);
        trace.keep(|mark| mark.at < point && mark.row != id);
    } else if let Some(patch) = row.patch {
        for update in patch.updates.iter().chain([&*patch]) {
            if let (Some(id), Some(content)) = (update.id, update.content) {
                rewrite(trace, id, content.get());
            }
        }
        trace.keep(|mark| !patch.remove_ids.contains(&mark.row.as_str()));
        trace.has_lost_instructions |= patch.remove_ids.contains(&trace.instructions_row.as_str());
    } else if let Some(messages) = row.set.as_ref().and_then(|set| set.messages.as_ref()) {
        trace.keep(|_| false);
        messages.iter().for_each(|message| add(trace, message, at));
    } else {
        add(trace, &row, at);
    }
    Ok(())
}

/// Gives the message `row` a new content.
fn rewrite(trace: &mut Trace, row: &str, content: &str) {
    trace.keep(|mark| mark.row != row || holds_whole(content, &mark.delivery));
    // Gemini may merge neighbouring messages into one, and then removes the others.
    for mark in &mut trace.marks {
        if holds_whole(content, &mark.delivery) && !content.contains(SUMMARY_TAG) {
            row.clone_into(&mut mark.row);
        }
    }
}

fn add(trace: &mut Trace, message: &Row, at: u64) {
    let (Some(id), Some(kind)) = (message.id, message.kind) else {
        return;
    };
    trace.recognised = true;
    let Some(content) = message.content.filter(|_| kind == "user") else {
        return;
    };
    let content = content.get();
    if content.contains("\"<session_context>") {
        (trace.instructions_row, trace.has_lost_instructions) = (id.to_owned(), false);
    }
    if content.contains("\"functionResponse\"") {
        add_tool_results(trace, content, id, at);
    } else if !content.contains(SUMMARY_TAG) {
        // A summary can quote an id without holding the docs.
        trace.mark(content, id, at);
    }
}

fn add_tool_results(trace: &mut Trace, content: &str, row: &str, at: u64) {
    for mark in &mut trace.marks {
        if mark.row.is_empty() {
            (mark.row, mark.at) = (row.to_owned(), at);
        }
    }
    // A tool's own output can quote an id too, but ours stand in the part that hooks added.
    // A hold is the error of the call that it held.
    let holds = content.split("\"Tool execution blocked: ").skip(1);
    for added in content.split("<hook_context>").skip(1).chain(holds) {
        let added = added.split("</hook_context>").next().unwrap_or_default();
        trace.mark(added, row, at);
        for delivery in deliveries(added) {
            if !holds_whole(added, delivery) {
                trace.keep(|mark| mark.delivery != delivery);
            }
        }
    }
}

/// Gemini cuts the end off a long result, and later shrinks old ones to their first lines. So a
/// delivery counts only if its end comes after its id, and before the id of the next.
fn holds_whole(content: &str, delivery: &str) -> bool {
    let Some((_, after)) = content.split_once(&format!("{MARKER}{delivery}")) else {
        return false;
    };
    let body = after.split_once(END_MARKER);
    body.is_some_and(|(body, _)| deliveries(body).next().is_none())
}

/// The mark has no row until the next results arrive. It is lost as soon as Gemini rewrites them.
fn mark_next_result(trace: &mut Trace, delivery: &str) {
    trace.mark_one(delivery, "", trace.offset);
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::agent::transcript::script::{Script, delivery};

    fn prompt(n: u32) -> Value {
        let context = format!("<hook_context>{}</hook_context>", delivery(n));
        json!({"id": format!("u{n}"), "type": "user", "content": [{"text": "hi"}, {"text": context}]})
    }

    #[test]
    fn the_log_is_replayed() {
        let mut script = Script::new(apply_row);
        let plain = json!({"id": "plain", "type": "user", "content": [{"text": "thanks"}]});
        assert_eq!(
            script.add(&[prompt(1), prompt(2), plain, prompt(3)]),
            [1, 2, 3]
        );
        let touched = json!({"$patch": {"updates": [{"id": "plain", "content": "x"}]}});
        assert_eq!(
            script.add(&[touched, json!({"$rewindTo": "plain"}), prompt(4)]),
            [1, 2, 4]
        );
        assert_eq!(
            script.add(&[json!({"$patch": {"removeIds": ["u1"]}})]),
            [2, 4]
        );
        assert_eq!(
            script.add(&[
                json!({"$patch": {"updates": [{"id": "u2", "content": [{"text": "hi"}]}]}})
            ]),
            [4]
        );
        assert_eq!(script.add(&[json!({"$set": {"lastUpdated": "now"}})]), [4]);
        assert_eq!(
            script.add(&[json!({"$set": {"messages": [prompt(5)]}})]),
            [5]
        );
    }

    fn results(row: &str, outputs: &[String]) -> Value {
        let part = |output| json!({"functionResponse": {"response": {"output": output}}});
        json!({"id": row, "type": "user", "content": outputs.iter().map(part).collect::<Vec<_>>()})
    }

    #[test]
    fn a_tool_result_holds_a_delivery_only_while_its_end_is_there() {
        let cut = |n| format!("x = 1<hook_context>{}", delivery(n));
        let whole = |n| format!("{}{END_MARKER}]</hook_context>", cut(n));
        let mut script = Script::new(apply_row);
        script.add(&[prompt(9)]);
        mark_next_result(&mut script.trace, "000000000005");
        let quoted = format!("{}{END_MARKER}]", delivery(4));
        let first = results("r", &[quoted, cut(1), whole(2), whole(3)]);
        assert_eq!(script.add(&[first]), [9, 5, 2, 3]);
        let shrunk = json!({"$patch": {"updates": [results("r", &[cut(2), whole(3)])]}});
        assert_eq!(script.add(&[shrunk]), [9, 3]);
    }

    #[test]
    fn a_prompt_that_is_merged_into_an_earlier_message_keeps_its_delivery() {
        let merged = json!({"id": "first", "content": format!("{}{END_MARKER}]", delivery(1))});
        let patch = json!({"$patch": {"updates": [merged], "removeIds": ["u1"]}});
        let mut script = Script::new(apply_row);
        assert_eq!(script.add(&[prompt(1), patch]), [1]);
        assert_eq!(
            script.add(&[json!({"$patch": {"removeIds": ["first"]}})]),
            [0; 0]
        );
    }

    #[test]
    fn a_cancelled_prompt_is_reported_lost() {
        let rows = format!(
            "{}\n{}\n",
            prompt(1),
            json!({"$patch": {"removeIds": ["u1"]}})
        );
        let evidence = Script::new(apply_row).write(&rows).unwrap();
        assert_eq!(
            (evidence.live.len(), evidence.lost),
            (0, vec!["000000000001".to_owned()])
        );
    }

    #[test]
    fn a_summary_that_quotes_an_id_holds_nothing() {
        let summary = json!({"id": "s", "type": "user", "content": format!("<state_snapshot>{}", delivery(1))});
        assert_eq!(Script::new(apply_row).add(&[summary]), [0; 0]);
    }

    #[test]
    fn a_foreign_file_proves_nothing_and_half_a_row_waits() {
        let mut script = Script::new(apply_row);
        assert_eq!(script.write("not json\n{\"other\": 1}\n"), None);
        let row =
            serde_json::json!({"id": "a", "type": "user", "content": [{"text": delivery(1)}]})
                .to_string();
        assert_eq!(script.write(&row[..20]), None);
        assert_eq!(
            script.write(&format!("{}\n", &row[20..])).unwrap().live,
            ["000000000001"]
        );
    }
}
