//! What the verbs that start an agent print, and the status that they end with.

use std::process::ExitCode;

use anyhow::{Result, bail};

use super::output;
use crate::session::handover::{Exit, Launched};
use crate::session::plan::LaunchPlan;
use crate::session::{attach, launch};

/// When a detached launch returns.
#[derive(PartialEq)]
pub enum Until {
    Started,
    /// Once the agent has taken the prompt on its command line.
    PromptTaken,
}

/// Starts the session. Unless it is detached, shows it until the agent ends or the user detaches.
pub fn run(plan: LaunchPlan, until: Until) -> Result<ExitCode> {
    let place = plan.place.clone();
    let detached = plan.detached;
    let mut launched = launch::launch(plan, &output::notice)?;
    if detached {
        let mut exit = launched.early_exit()?;
        if exit.is_none() && until == Until::PromptTaken {
            exit = launched.await_first_prompt(&place.env)?;
        }
        report_detached(&launched, exit)
    } else {
        let exit = attach::follow(&place.env, &mut launched)?;
        report_attached(&launched, exit)
    }
}

fn report_detached(launched: &Launched, exit: Option<Exit>) -> Result<ExitCode> {
    let agent = &launched.session.agent;
    if let Some(Exit { code, output }) = exit {
        if code != 0 {
            let separator = if output.is_empty() { "" } else { ":\n" };
            bail!("{agent} ended at once with status {code}{separator}{output}");
        }
        output::note(output);
    }
    output::line(&launched.session.id)?;
    Ok(ExitCode::SUCCESS)
}

fn report_attached(launched: &Launched, exit: Option<Exit>) -> Result<ExitCode> {
    let name = &launched.session.name;
    let agent = &launched.session.agent;
    let Some(Exit { code, output }) = exit else {
        output::note(format!(
            "{name} keeps running; `ctxsup attach {name}` returns to it"
        ));
        return Ok(ExitCode::SUCCESS);
    };
    if code != 0 {
        output::note(format!("{output}\nctxsup: {agent} ended with status {code}").trim_start());
    } else if !output.is_empty() {
        output::line(output)?;
    }
    Ok(ExitCode::from(code as u8))
}
