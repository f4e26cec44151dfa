//! What a CLI's own settings switch off is not offered.

use serde_json::json;

use super::{describe, found};
use crate::sandbox::Sandbox;

#[test]
fn claudes_overrides_and_denials_switch_resources_off() {
    let sandbox = Sandbox::new();
    for name in ["off", "by-hand", "back-on", "denied"] {
        describe(
            &sandbox,
            &format!("~/.claude/skills/{name}/SKILL.md"),
            "Does things",
        );
    }
    describe(&sandbox, "~/.claude/agents/denied.md", "Does things");
    describe(&sandbox, "~/.claude/agents/off.md", "Does things");
    assert_eq!(found(&sandbox, "claude").len(), 6);

    let user = json!({
        "skillOverrides": {"back-on": "off", "by-hand": "user-invocable-only"},
        "permissions": {"deny": ["Agent(denied)", "Skill(denied *)", "Bash(*)"]},
    });
    sandbox.write("~/.claude/settings.json", user.to_string());
    let local = json!({"skillOverrides": {"off": "off", "back-on": "name-only", "denied": "on"}});
    sandbox.write(".claude/settings.local.json", local.to_string());
    assert_eq!(
        found(&sandbox, "claude"),
        ["agent off global", "skill back-on global"]
    );
}

#[test]
fn geminis_workspace_settings_override_the_users() {
    let sandbox = Sandbox::new();
    describe(&sandbox, "~/.gemini/agents/a.md", "Does things");
    describe(&sandbox, "~/.gemini/agents/b.md", "Does things");
    describe(&sandbox, "~/.gemini/skills/c/SKILL.md", "Does things");
    let user = json!({"agents": {"overrides": {"a": {"enabled": false}, "b": {"enabled": false}}}});
    sandbox.write("~/.gemini/settings.json", user.to_string());
    assert_eq!(found(&sandbox, "gemini"), ["skill c global"]);

    let workspace =
        json!({"agents": {"overrides": {"b": {"enabled": true}}}, "skills": {"enabled": false}});
    sandbox.write(".gemini/settings.json", workspace.to_string());
    assert_eq!(found(&sandbox, "gemini"), ["agent b global"]);
}

#[test]
fn codexs_last_entry_for_a_skill_decides() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        describe(
            &sandbox,
            &format!("~/.agents/skills/{name}/SKILL.md"),
            "Does things",
        );
    }
    sandbox.write(
        "~/.codex/config.toml",
        "[skills]\nconfig = [\n{ path = '~/.agents/skills/a/SKILL.md', enabled = false },\n\
         { name = 'b', enabled = false },\n{ name = 'c', enabled = false },\n{ name = 'c', enabled = true },\n]\n",
    );
    assert_eq!(found(&sandbox, "codex"), ["skill c global"]);
}
