//! How Codex records that a hook is trusted: a hash of the hook, under a key that says where the
//! hook is declared.

use std::path::Path;

use serde_json::Value;
use sha2::{Digest, Sha256};

/// The key of a hook's record, from its file, its event and its position.
pub fn key(file: &Path, event: &str, group_index: usize, index: usize) -> String {
    let event = snake_case(event);
    format!("{}:{event}:{group_index}:{index}", file.display())
}

/// What Codex 0.177 records when the user trusts the one hook in `group`. Codex does not document
/// the formula, so a launch also asks Codex for its hashes.
pub fn trusted_hash(event: &str, group: &Value) -> String {
    let mut identity = group.clone();
    identity["event_name"] = snake_case(event).into();
    identity["hooks"][0]["async"] = false.into();
    identity.sort_all_objects();
    let digest = Sha256::digest(identity.to_string());
    format!(
        "sha256:{}",
        digest
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
    )
}

/// An event's name as Codex spells it in a trust record.
fn snake_case(event: &str) -> String {
    let mut spelled = String::new();
    for c in event.chars() {
        if c.is_uppercase() && !spelled.is_empty() {
            spelled.push('_');
        }
        spelled.push(c.to_ascii_lowercase());
    }
    spelled
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::codex::hooks;
    use serde_json::json;

    #[test]
    fn the_trust_hash_is_the_one_that_codex_reports() {
        let group = |handler| json!({ "hooks": [handler] });
        let prompt =
            json!({"type": "command", "command": "CMD", "timeout": 5, "additionalContextLimit": 0});
        assert_eq!(
            trusted_hash("UserPromptSubmit", &group(prompt)),
            "sha256:692b453111e541ac0324a8846e3f967fe2cf053aa2ace8d931a08c4ddeaf2a3c"
        );
        assert_eq!(
            trusted_hash("SessionEnd", &hooks::group("SessionEnd", "CMD")),
            "sha256:e8dc1a3f0891cfb934077af4218b9af2c7b0dc33f95e8d0c3d2af14711e7668f"
        );
    }
}
