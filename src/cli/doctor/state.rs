//! Whether the sessions DB can be written, and whether hooks have logged faults.

use anyhow::Result;

use super::report::{Level, Report, count};
use crate::logfile;
use crate::paths::Paths;
use crate::session::liveness;

pub fn check(report: &mut Report, paths: &Paths) {
    check_database(report, paths);
    check_faults(report, paths);
}

fn check_database(report: &mut Report, paths: &Paths) {
    match count_sessions(paths) {
        Ok(sessions) => {
            let sessions = count(sessions, "session");
            report.ok(
                "database",
                format!("{}, {sessions}", paths.database().display()),
            );
        }
        Err(error) => {
            let fix = "check its permissions and the free space, or move it away";
            report.failure("database", Level::Error, &error, fix);
        }
    }
}

/// This uses a write transaction, so that it fails on a DB that is locked or read-only.
fn count_sessions(paths: &Paths) -> Result<usize> {
    liveness::open(paths)?.write(|tx| {
        tx.check()?;
        Ok(tx.sessions()?.len())
    })
}

fn check_faults(report: &mut Report, paths: &Paths) {
    let faults = logfile::recent_faults(paths);
    let Some(latest) = faults.last() else {
        return report.ok("hooks", "no faults in the last day");
    };
    let faults = count(faults.len(), "fault");
    report.warn(
        "hooks",
        format!("{faults} in the last day; the latest: {latest}"),
        format!("{} has each cause", paths.log().display()),
    );
}
