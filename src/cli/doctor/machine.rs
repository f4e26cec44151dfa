//! The checks of what all projects share: tmux, and our own files.

use std::path::Path;

use anyhow::Result;

use super::report::{Level, Report};
use crate::cli::output::count;
use crate::env::Env;
use crate::session::liveness;
use crate::{logfile, tmux};

/// With a longer `escape-time`, the Esc key feels slow.
const MAX_ESCAPE_TIME_MS: u32 = 50;

/// Whether tmux is there, and whether the user's own server has settings that get in an agent's
/// way.
pub fn check_tmux(report: &mut Report, env: &Env) {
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

/// Whether the sessions DB can be written, and whether hooks have logged faults.
pub fn check_state(report: &mut Report, env: &Env) {
    check_database(report, env);
    if is_on_nfs(&env.state) {
        report.warn(
            "database",
            "it is on NFS, where it can be damaged if two machines use it at once",
            "set XDG_STATE_HOME to a folder on a local disk",
        );
    }
    check_faults(report, env);
}

fn check_database(report: &mut Report, env: &Env) {
    match count_sessions(env) {
        Ok(sessions) => {
            let sessions = count(sessions, "session");
            report.ok(
                "database",
                format!("{}, {sessions}", env.database().display()),
            );
        }
        Err(error) => {
            let fix = "check its permissions and the free space, or move it away";
            report.failure("database", Level::Error, &error, fix);
        }
    }
}

/// SQLite's write-ahead log needs shared memory, which machines do not have in common.
fn is_on_nfs(folder: &Path) -> bool {
    let Ok(system) = rustix::fs::statfs(folder) else {
        return false;
    };
    #[cfg(target_os = "macos")]
    return system
        .f_fstypename
        .map(|byte| byte as u8)
        .starts_with(b"nfs");
    #[cfg(not(target_os = "macos"))]
    return system.f_type == rustix::fs::NFS_SUPER_MAGIC;
}

/// This uses a write transaction, so that it fails on a DB that is locked or read-only.
fn count_sessions(env: &Env) -> Result<usize> {
    liveness::open(env)?.write(|tx| {
        tx.check()?;
        Ok(tx.sessions()?.len())
    })
}

fn check_faults(report: &mut Report, env: &Env) {
    let faults = logfile::recent_faults(env);
    let Some(latest) = faults.last() else {
        return report.ok("hooks", "no faults in the last day");
    };
    let faults = count(faults.len(), "fault");
    report.warn(
        "hooks",
        format!("{faults} in the last day; the latest: {latest}"),
        format!("{} has each cause", env.log().display()),
    );
}
