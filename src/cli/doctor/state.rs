//! Whether the sessions DB can be written, and whether hooks have logged faults.

use std::path::Path;

use anyhow::Result;

use super::report::{Level, Report, count};
use crate::env::Env;
use crate::logfile;
use crate::session::liveness;

pub fn check(report: &mut Report, env: &Env) {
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
