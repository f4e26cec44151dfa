//! Gemini's transcript: a log of operations on a list of messages.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::agent::transcript::{Trace, TranscriptSpec};

pub const SPEC: TranscriptSpec = TranscriptSpec {
    apply_row,
    // Gemini compresses its history without any event.
    forgets_silently: true,
};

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
                trace.keep(|mark| mark.row != id || content.get().contains(&mark.delivery));
            }
        }
        trace.keep(|mark| !patch.remove_ids.contains(&mark.row.as_str()));
    } else if let Some(messages) = row.set.as_ref().and_then(|set| set.messages.as_ref()) {
        trace.keep(|_| false);
        messages.iter().for_each(|message| add(trace, message, at));
    } else {
        add(trace, &row, at);
    }
    Ok(())
}

fn add(trace: &mut Trace, message: &Row, at: u64) {
    let (Some(id), Some(kind)) = (message.id, message.kind) else {
        return;
    };
    trace.recognised = true;
    // A summary or a tool's output can quote an id without holding the docs.
    if kind == "user"
        && let Some(content) = message.content.map(RawValue::get)
        && !content.contains("<state_snapshot>")
        && !content.contains("\"functionResponse\"")
    {
        trace.mark(content, id, at);
    }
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
