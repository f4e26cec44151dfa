//! Hooks in a JSON settings file, edited in place so that comments, order and layout stay.

use anyhow::{Context, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::SettingsSyntax;
use super::handlers::{HookEntry, IsOurs};
use crate::agent::settings;

pub const FORMAT: SettingsSyntax = SettingsSyntax {
    read: settings::json,
    parse,
    edit,
};

/// People write comments and trailing commas in these files, so both are allowed. Anything looser
/// is reported as a mistake.
const OPTIONS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

fn parse(text: &str) -> Result<Value> {
    Ok(jsonc_parser::parse_to_serde_value(text, &OPTIONS)?)
}

/// `text` with `groups` in place of our hooks.
fn edit(text: &str, groups: &[HookEntry], is_ours: IsOurs) -> Result<String> {
    let root = CstRootNode::parse(text, &OPTIONS)?;
    let settings = root
        .object_value_or_create()
        .context("it is not a JSON object")?;
    let hooks = settings
        .object_value_or_create("hooks")
        .context("`hooks` is not an object")?;
    for event in hooks.properties() {
        let Some(list) = event.array_value() else {
            continue;
        };
        let is_wanted = groups
            .iter()
            .any(|(name, _)| event.decoded_name().as_deref() == Some(name));
        let before = list.elements().len();
        for group in list.elements().iter().filter_map(CstNode::as_object) {
            take_ours(group, is_ours);
        }
        if before > 0 && list.elements().is_empty() && !is_wanted && !has_comment(&list.children())
        {
            event.remove();
        }
    }
    for (event, group) in groups {
        let list = hooks
            .array_value_or_create(event)
            .with_context(|| format!("`hooks.{event}` is not a list"))?;
        list.append(input(group));
    }
    if hooks.properties().is_empty()
        && !has_comment(&hooks.children())
        && let Some(property) = settings.get("hooks")
    {
        property.remove();
    }
    Ok(root.to_string())
}

/// Takes our handlers out of a group, and the group itself if it had no others.
fn take_ours(group: CstObject, is_ours: IsOurs) {
    let Some(list) = group.array_value("hooks") else {
        return;
    };
    let mut ours = list.elements();
    let total = ours.len();
    ours.retain(|node| {
        let handler = parse(&node.to_string()).unwrap_or_default();
        handler["command"].as_str().is_some_and(is_ours)
    });
    if total > 0 && ours.len() == total {
        group.remove();
    } else {
        ours.into_iter().for_each(CstNode::remove);
    }
}

fn has_comment(nodes: &[CstNode]) -> bool {
    nodes.iter().any(CstNode::is_comment)
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(value) => CstInputValue::Number(value.to_string()),
        Value::String(value) => CstInputValue::String(value.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(key, value)| (key.clone(), input(value)))
                .collect(),
        ),
    }
}
