//! What the checks found, and how it is printed.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::cli::output;
use crate::notice::Hinted;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// ctxsup works, though less well than it could.
    Warning,
    Error,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: Level,
    detail: String,
    fix: Option<String>,
}

#[derive(Default)]
pub struct Report {
    checks: Vec<Check>,
}

impl Report {
    pub fn ok(&mut self, name: &'static str, detail: impl Into<String>) {
        self.checks.push(Check {
            name,
            status: Level::Ok,
            detail: detail.into(),
            fix: None,
        });
    }

    pub fn warn(&mut self, name: &'static str, detail: impl Into<String>, fix: impl Into<String>) {
        self.problem(name, Level::Warning, detail, fix);
    }

    pub fn problem(
        &mut self,
        name: &'static str,
        status: Level,
        detail: impl Into<String>,
        fix: impl Into<String>,
    ) {
        self.checks.push(Check {
            name,
            status,
            detail: detail.into(),
            fix: Some(fix.into()),
        });
    }

    /// Reports an error from another module. Its own hint is shown in place of the general `fix`.
    pub fn failure(&mut self, name: &'static str, status: Level, error: &anyhow::Error, fix: &str) {
        let fix = Hinted::hint_in(error).unwrap_or(fix);
        self.problem(name, status, format!("{error:#}"), fix);
    }

    /// Whether ctxsup can work. Warnings do not count against that.
    pub fn passed(&self) -> bool {
        self.checks.iter().all(|check| check.status != Level::Error)
    }

    pub fn print_json(&self) -> Result<()> {
        output::json(&json!({"ok": self.passed(), "checks": self.checks}))
    }

    pub fn print(&self) -> Result<()> {
        // Further lines start below the detail, after the two columns for status and name.
        let new_line = format!("\n{:18}", "");
        for check in &self.checks {
            let status = match check.status {
                Level::Ok => "ok",
                Level::Warning => "warning",
                Level::Error => "error",
            };
            let mut detail = check.detail.replace('\n', &new_line);
            if let Some(fix) = &check.fix {
                detail += &format!("{new_line}fix: {fix}");
            }
            output::line(format!("{status:8} {:8} {detail}", check.name))?;
        }
        Ok(())
    }
}
