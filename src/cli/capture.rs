//! `ctxsup capture`

use anyhow::{Context, Result, bail};

use super::arguments::Target;
use super::output;
use crate::agent::Agent;
use crate::agent::turn::Ending;
use crate::env::Env;
use crate::notice::Hinted;
use crate::session::{control, liveness};
use crate::stamp;
use crate::store::{Session, Store};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Print what the session's pane shows, in place of the reply
    #[arg(long)]
    screen: bool,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let (mut store, session) = args.target.find(env)?;
    let text = if args.screen {
        liveness::live_pane(env, &session)?.visible_text()?
    } else {
        last_reply(&mut store, &session)?
    };
    control::mark_read(env, &mut store, &session)?;
    output::line(text.trim_end())
}

fn last_reply(store: &mut Store, session: &Session) -> Result<String> {
    let name = &session.name;
    let agent: Agent = session.agent.parse()?;
    let hint = format!("`ctxsup capture {name} --screen` prints its pane");
    let transcript = store
        .read(|tx| tx.transcript(&session.id))?
        // A CLI may write the file only once the first turn is under way.
        .filter(|file| file.exists() || !session.is_at_work())
        .with_context(|| Hinted::new(format!("{name} has not replied yet"), &hint))?;
    std::fs::metadata(&transcript)
        .with_context(|| format!("cannot read the transcript {}", transcript.display()))?;
    // A CLI writes a prompt down only after our hook has seen it.
    let prompt_at = store.read(|tx| tx.prompt_time(&session.id))?;
    let is_behind = session.is_at_work() && !stamp::has_changed_since(&transcript, prompt_at);
    let problem = match (agent.spec().turn.ending)(&transcript) {
        _ if is_behind => format!("{name} has not replied yet"),
        Ending::Reply(reply) => return Ok(reply),
        Ending::Failed => format!("the last turn of {name} failed, so it has no reply"),
        Ending::Cancelled => format!("the last turn of {name} was cancelled, so it has no reply"),
        Ending::Unanswered | Ending::Unknown => format!(
            "{name} has no reply to its last prompt in {}",
            transcript.display()
        ),
    };
    bail!(Hinted::new(problem, hint))
}
