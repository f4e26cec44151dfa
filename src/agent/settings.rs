//! The CLIs' own settings files, read and never written.

use std::path::Path;

use serde_json::Value;

use crate::text;

/// A JSON settings file, comments allowed. A file that is missing or broken reads as null.
pub fn json(file: &Path) -> Value {
    // `~/.claude.json` holds per-project history and grows far past the usual limit.
    let Ok(text) = text::read(file, 64 << 20) else {
        return Value::Null;
    };
    let relaxed = || jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok();
    serde_json::from_str(&text)
        .ok()
        .or_else(relaxed)
        .unwrap_or_default()
}

/// A TOML settings file, in the same shape as [`json`] gives.
pub fn toml(file: &Path) -> Value {
    text::read(file, text::MAX_FILE)
        .ok()
        .and_then(|text| toml::from_str(&text).ok())
        .unwrap_or_default()
}

/// The text of a setting that is a string or a list of strings.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    one_or_many(value).iter().filter_map(Value::as_str)
}

/// The items of a list, or any other value as a list of one.
pub fn one_or_many(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}
