//! Whether tmux is there, and whether the user's own server has settings that get in an agent's
//! way.

use super::report::{Level, Report};
use crate::env::Env;
use crate::tmux;

/// With a longer `escape-time`, the Esc key feels slow.
const MAX_ESCAPE_TIME_MS: u32 = 50;

pub fn check(report: &mut Report, env: &Env) {
    match tmux::check_version(env) {
        Ok(version) => report.ok("tmux", version),
        Err(error) => return report.failure("tmux", Level::Error, &error, "reinstall tmux"),
    }
    // ctxsup sets these options on its own server, but leaves the user's server as it is.
    let Some(server) = tmux::Server::around(env) else {
        return;
    };
    if server
        .option("extended-keys")
        .is_ok_and(|value| value == "off")
    {
        let fix = "put `set -s extended-keys always` and \
                   `set -as terminal-features '*:extkeys'` in your tmux.conf";
        report.warn(
            "tmux",
            "extended-keys is off in your tmux, so Shift+Enter makes no new line",
            fix,
        );
    }
    if let Ok(lag) = server.option("escape-time")
        && lag.parse().is_ok_and(|ms: u32| ms > MAX_ESCAPE_TIME_MS)
    {
        report.warn(
            "tmux",
            format!("Esc lags by {lag} ms in your tmux"),
            "put `set -s escape-time 10` in your tmux.conf",
        );
    }
}
