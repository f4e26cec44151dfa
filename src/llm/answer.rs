//! Reading a model's answer, which may be wrapped in prose, a code fence or thinking aloud.

use serde_json::Value;

/// No more places than this are tried as the start of the JSON.
const MAX_STARTS: usize = 16;
/// The keys under which an object may hold the list.
const LIST_KEYS: [&str; 6] = ["proposals", "rules", "result", "docs", "paths", "conflicts"];
/// What a model may put around a path in a plain list.
const DECORATION: [char; 8] = ['-', '*', '`', '"', '\'', ' ', '\t', ':'];

/// Those of `candidates` that `reply` chooses, in its order and each once. It is `None` if the
/// reply is no list at all.
pub fn chosen_paths(reply: &str, candidates: &[String]) -> Option<Vec<String>> {
    let named = match json_list(reply, Value::is_string) {
        Some(items) => items
            .iter()
            .filter_map(Value::as_str)
            .map(normalize)
            .collect(),
        None => plain_list(without_thinking(reply), candidates)?,
    };
    let mut chosen = Vec::new();
    for path in named {
        if candidates.contains(&path) && !chosen.contains(&path) {
            chosen.push(path);
        }
    }
    Some(chosen)
}

/// The first JSON list in `reply` that is empty or has an item for which `is_item` holds.
pub fn json_list(reply: &str, is_item: fn(&Value) -> bool) -> Option<Vec<Value>> {
    let reply = without_thinking(reply);
    for (start, _) in reply.match_indices(['[', '{']).take(MAX_STARTS) {
        let mut values = serde_json::Deserializer::from_str(&reply[start..]).into_iter::<Value>();
        let Some(Ok(value)) = values.next() else {
            continue;
        };
        let list = LIST_KEYS
            .iter()
            .find_map(|key| value.get(key))
            .unwrap_or(&value);
        match list.as_array() {
            Some(items) if items.is_empty() || items.iter().any(is_item) => {
                return Some(items.clone());
            }
            // A list inside some other object is not the answer.
            _ if value.is_object() => return None,
            _ => {}
        }
    }
    None
}

/// Local reasoning models think aloud first.
fn without_thinking(reply: &str) -> &str {
    reply.rsplit("</think>").next().unwrap_or(reply)
}

/// The candidates with which the lines of `reply`, or their parts between commas, start. A path in
/// the middle of a sentence does not count, since the sentence may be against it.
fn plain_list(reply: &str, candidates: &[String]) -> Option<Vec<String>> {
    let trimmed = reply.trim().trim_matches(DECORATION).trim_end_matches('.');
    if trimmed.eq_ignore_ascii_case("none") {
        return Some(Vec::new());
    }
    let mut named = Vec::new();
    for entry in reply.split(['\n', ',']) {
        let entry = normalize(without_number(entry.trim()).trim_start_matches(DECORATION));
        let starts_entry = |path: &&String| {
            let rest = entry.strip_prefix(path.as_str());
            rest.is_some_and(|rest| matches!(rest, "" | ".") || rest.starts_with(DECORATION))
        };
        named.extend(candidates.iter().find(starts_entry).cloned());
    }
    (!named.is_empty()).then_some(named)
}

/// An entry of a numbered list without its "1. ".
fn without_number(entry: &str) -> &str {
    match entry.split_once(". ") {
        Some((number, rest)) if number.parse::<u8>().is_ok() => rest,
        _ => entry,
    }
}

fn normalize(path: &str) -> String {
    path.trim()
        .replace('\\', "/")
        .trim_start_matches("./")
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(reply: &str) -> Option<Vec<String>> {
        chosen_paths(reply, &["a.md".into(), "b.md".into()])
    }

    #[test]
    fn a_list_is_found_however_it_is_wrapped() {
        for reply in [
            r#"["a.md"]"#,
            r#"{"result": ["./a.md", 7, "a.md", "../.env"]}"#,
            "```json\n{\"docs\": [\"a.md\"]}\n```",
            "Of the docs [1], I choose: [\"a.md\"]. Done.",
            "<think>maybe [\"b.md\"]</think>[\"a.md\"]",
            "a.md",
            "I choose:\n1. `a.md`: it has the rule\n\nThere is no need for b.md.",
            "- a.md, c.md",
        ] {
            assert_eq!(chosen(reply), Some(vec!["a.md".into()]), "{reply}");
        }
        for reply in ["[]", "None.", r#"["/etc/passwd"]"#] {
            assert_eq!(chosen(reply), Some(vec![]), "{reply}");
        }
    }

    #[test]
    fn anything_else_is_no_answer() {
        let brackets = "[".repeat(100_000);
        for reply in [
            "",
            "Not a.md",
            "a.mdx",
            r#"["a.md""#,
            r#"{"rejected": ["a.md"]}"#,
            "[1]",
            &brackets,
        ] {
            assert_eq!(chosen(reply), None, "{reply}");
        }
    }
}
