//! The last fault of each server, kept in a file so that `doctor` can show it.

use std::path::PathBuf;

use super::settings::ServerSettings;
use crate::env::Env;
use crate::files::write_private;
use crate::place::Place;
use crate::text;

const MAX_FAULT_CHARS: usize = 500;

/// A changed command gets another file, and so starts without a fault.
fn file(env: &Env, settings: &ServerSettings) -> PathBuf {
    let key = text::hash(format!(
        "{}\0{}",
        settings.name,
        settings.command.join("\0")
    ));
    env.state.join(format!("lsp-faults/{key:016x}"))
}

/// The working directory of `place` is the server's root.
pub(super) fn record(place: &Place, settings: &ServerSettings, error: &anyhow::Error) {
    let fault = format!("in {}: {error:#}", place.cwd.display());
    let fault = text::one_line(&fault, MAX_FAULT_CHARS);
    log::warn!("language server {} failed {fault}", settings.name);
    if let Err(error) = write_private(&file(&place.env, settings), fault.as_bytes()) {
        log::error!("{error:#}");
    }
}

pub(super) fn clear(env: &Env, settings: &ServerSettings) {
    // Most of the time there is no such file.
    let _ = std::fs::remove_file(file(env, settings));
}

/// Where and how the server last failed, unless it has worked in a later session.
pub fn last(env: &Env, settings: &ServerSettings) -> Option<String> {
    text::read(&file(env, settings), text::MAX_FILE).ok()
}
