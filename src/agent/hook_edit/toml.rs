//! Hooks in a TOML settings file, edited in place so that comments, order and layout stay.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike};

use super::SettingsSyntax;
use super::handlers::{HookEntry, IsOurs};
use crate::agent::settings;

pub const FORMAT: SettingsSyntax = SettingsSyntax {
    read: settings::toml,
    parse,
    edit,
};

pub fn parse(text: &str) -> Result<Value> {
    toml::from_str(text).map_err(|error| anyhow!("{}", error.to_string().trim_end()))
}

/// `text` with `groups` in place of our hooks.
fn edit(text: &str, groups: &[HookEntry], is_ours: IsOurs) -> Result<String> {
    let mut document: DocumentMut = text.parse()?;
    let hooks = child(document.as_table_mut(), "hooks")?;
    let events: Vec<_> = hooks.iter().map(|(event, _)| event.to_owned()).collect();
    for event in events {
        let is_emptied = hooks
            .get_mut(&event)
            .is_some_and(|list| remove_where(list, &mut |group| take_ours(group, is_ours)));
        if is_emptied {
            hooks.remove(&event);
        }
    }
    for (event, group) in groups {
        let group = Table::from_iter(
            group
                .as_object()
                .into_iter()
                .flatten()
                .map(|(key, value)| (key, inline(value))),
        );
        match hooks.get_mut(event) {
            None => drop(hooks.insert(
                event,
                Item::ArrayOfTables(ArrayOfTables::from_iter([group])),
            )),
            Some(Item::ArrayOfTables(list)) => list.push(group),
            Some(Item::Value(toml_edit::Value::Array(list))) => {
                list.push(group.into_inline_table())
            }
            Some(_) => bail!("`hooks.{event}` is not a list"),
        }
    }
    Ok(print(&document, text))
}

/// The table at `key`. A new one gets no header unless it comes to hold a value.
pub fn child<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    parent
        .get_mut(key)
        .and_then(Item::as_table_like_mut)
        .with_context(|| format!("`{key}` is not a table"))
}

/// Takes our handlers out of a group, and says whether it had no others.
fn take_ours(group: &mut dyn TableLike, is_ours: IsOurs) -> bool {
    let mut runs_our_hook = |handler: &mut dyn TableLike| {
        handler
            .get("command")
            .and_then(Item::as_str)
            .is_some_and(is_ours)
    };
    group
        .get_mut("hooks")
        .is_some_and(|handlers| remove_where(handlers, &mut runs_our_hook))
}

/// Removes tables from a list in either of TOML's spellings, and says whether that emptied it.
fn remove_where(list: &mut Item, test: &mut dyn FnMut(&mut dyn TableLike) -> bool) -> bool {
    let mut removed = false;
    let left = match list {
        Item::ArrayOfTables(tables) => {
            for at in (0..tables.len()).rev() {
                if tables.get_mut(at).is_some_and(|table| test(table)) {
                    tables.remove(at);
                    removed = true;
                }
            }
            tables.len()
        }
        Item::Value(toml_edit::Value::Array(values)) => {
            for at in (0..values.len()).rev() {
                if values
                    .get_mut(at)
                    .and_then(|value| value.as_inline_table_mut())
                    .is_some_and(|table| test(table))
                {
                    values.remove(at);
                    removed = true;
                }
            }
            values.len()
        }
        _ => return false,
    };
    removed && left == 0
}

fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(value) => (*value).into(),
        Value::Number(value) => value.as_i64().unwrap_or_default().into(),
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| (key, inline(value)))
            .collect(),
        Value::String(_) | Value::Null => value.as_str().unwrap_or_default().into(),
    }
}

/// The document, with the line ends of the text it was parsed from.
pub fn print(document: &DocumentMut, original: &str) -> String {
    let text = document.to_string();
    if original.contains("\r\n") {
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        text
    }
}
