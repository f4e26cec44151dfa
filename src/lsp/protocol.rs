//! The contents of the protocol's messages, as far as diagnostics need them.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use lsp_server::{ErrorCode, Request, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde_json::{Value, json};

use super::settings::ServerSettings;
use crate::text;

const ESCAPED_IN_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');
const ERROR_SEVERITY: u64 = 1;
const MAX_MESSAGE_CHARS: usize = 300;
const MAX_ERRORS_PER_FILE: usize = 5000;

/// An error as a server reports it.
pub struct Reported {
    /// Counted from 0.
    pub line: usize,
    /// One printable line of bounded length.
    pub message: String,
}

pub fn uri(file: &Path) -> String {
    let path = percent_encode(file.as_os_str().as_bytes(), ESCAPED_IN_URI);
    format!("file://{path}")
}

/// Servers differ in which characters they escape, so URIs are compared as paths.
pub fn file_of(uri: &str) -> Option<PathBuf> {
    let path = percent_decode_str(uri.strip_prefix("file:")?);
    Some(OsString::from_vec(path.collect()).into())
}

pub fn initialize_params(root: &Path, settings: &ServerSettings) -> Value {
    json!({
        "processId": std::process::id(),
        "clientInfo": {"name": "ctxsup", "version": env!("CARGO_PKG_VERSION")},
        "rootUri": uri(root),
        "workspaceFolders": workspace_folders(root),
        "initializationOptions": settings.initialization_options,
        "capabilities": {
            "experimental": {"serverStatusNotification": true},
            "workspace": {"configuration": true, "diagnostics": {"refreshSupport": true}},
            "textDocument": {
                "synchronization": {"didSave": true},
                "publishDiagnostics": {"versionSupport": true},
                "diagnostic": {},
            },
        },
    })
}

fn workspace_folders(root: &Path) -> Value {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    json!([{"uri": uri(root), "name": name}])
}

/// Our answer to a server's request. It gets the user's settings, and may not edit or open
/// anything.
pub fn response_to(request: Request, root: &Path, settings: &ServerSettings) -> Response {
    let result = match request.method.as_str() {
        "workspace/configuration" => {
            let section_of = |item: &Value| {
                let keys = item["section"]
                    .as_str()
                    .unwrap_or_default()
                    .split_terminator('.');
                keys.fold(&settings.settings, |table, key| &table[key])
                    .clone()
            };
            request.params["items"]
                .as_array()
                .into_iter()
                .flatten()
                .map(section_of)
                .collect()
        }
        "workspace/workspaceFolders" => workspace_folders(root),
        "client/registerCapability"
        | "client/unregisterCapability"
        | "window/showMessageRequest"
        | "window/workDoneProgress/create"
        | "workspace/diagnostic/refresh" => Value::Null,
        _ => {
            let code = ErrorCode::MethodNotFound as i32;
            return Response::new_err(request.id, code, "not supported".into());
        }
    };
    Response::new_ok(request.id, result)
}

/// The errors in a list of diagnostics, in the order of their lines. It is `None` if that is no
/// list.
pub fn errors_in(diagnostics: &Value) -> Option<Vec<Reported>> {
    let errors = diagnostics.as_array()?.iter().filter_map(as_error);
    let mut errors: Vec<_> = errors.take(MAX_ERRORS_PER_FILE).collect();
    errors.sort_by_key(|error| error.line);
    Some(errors)
}

fn as_error(diagnostic: &Value) -> Option<Reported> {
    let severity = &diagnostic["severity"];
    if !severity.is_null() && severity.as_u64() != Some(ERROR_SEVERITY) {
        return None;
    }
    let line = u32::try_from(diagnostic["range"]["start"]["line"].as_u64()?).ok()?;
    Some(Reported {
        line: line as usize,
        message: text::one_line(diagnostic["message"].as_str()?, MAX_MESSAGE_CHARS),
    })
}
