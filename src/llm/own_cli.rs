//! Putting a question to the CLI that the user runs, which answers with their own login.

use std::process::Command;

use anyhow::{Context, Result, bail};

use super::child::{self, Limit};
use super::question::{ErrorStatus, Question};
use crate::agent::Agent;
use crate::agent::one_shot::{OneShotCall, Printed, Reply};
use crate::config::Config;
use crate::files::create_private;
use crate::place::Place;
use crate::text;

/// The CLIs attach the file named by `@path` and load the skill named by `$name`. They do not act
/// on the full-width forms of these signs, which a model reads just as well.
const DEFUSED_SIGNS: [(&str, &str); 2] = [("@", "＠"), ("$", "＄")];

pub fn ask(
    place: &Place,
    config: &Config,
    agent: Agent,
    question: &Question,
    limit: &Limit,
) -> Result<String> {
    let mut text = text::printable(&question.text);
    for (sign, harmless) in DEFUSED_SIGNS {
        text = text.replace(sign, harmless);
    }
    let printed = run(place, config, agent, question.instruction, &text, limit)
        .with_context(|| format!("cannot ask {agent}"))?;
    match (agent.spec().one_shot.read_reply)(&printed) {
        Reply::Text(mut answer) => {
            for (sign, harmless) in DEFUSED_SIGNS {
                answer = answer.replace(harmless, sign);
            }
            Ok(answer)
        }
        Reply::Status(status) => Err(ErrorStatus {
            from: agent.to_string(),
            status,
        }
        .into()),
        Reply::Unreadable => match printed.code {
            Some(code) => bail!("{agent} gave no answer, and exited with status {code}"),
            None => bail!("{agent} was ended by a signal"),
        },
    }
}

fn run(
    place: &Place,
    config: &Config,
    agent: Agent,
    instruction: &str,
    input: &str,
    limit: &Limit,
) -> Result<Printed> {
    let program = config.agents.command(agent, place)?;
    let folder = place.env.state.join("ctxsup-selector");
    create_private(&folder)?;
    let folder = folder.canonicalize()?;
    let scratch = tempfile::tempdir()?;

    let command = || {
        let mut command = Command::new(&program[0]);
        command.args(&program[1..]).current_dir(&folder).env_clear();
        // The call must not reach the session's supervisor, nor become a session if the CLI runs
        // our hook after all.
        command.envs(
            place
                .env
                .vars()
                .filter(|(name, _)| !name.to_string_lossy().contains("CTXSUP_")),
        );
        command.env("CTXSUP_DISABLE", "1").env("PWD", &folder);
        command
    };
    let query = |args: &[&str]| {
        let printed = child::run(command().args(args), "", limit).ok()?;
        (printed.code == Some(0)).then_some(printed.stdout)
    };
    let call = OneShotCall {
        place,
        id: &random_uuid(),
        model: config.agents.selector_model(agent),
        instruction,
        folder: &folder,
        scratch: scratch.path(),
        query: &query,
    };
    let spec = &agent.spec().one_shot;
    let options = (spec.prepare)(&call);
    // A query that ran out of time is to be reported as such.
    limit.check()?;
    let options = options?;
    let printed = child::run(command().args(options.args).envs(options.env), input, limit);
    (spec.clean_up)(&call, printed.as_ref().map_or("", |it| &it.stdout));
    printed
}

fn random_uuid() -> String {
    let [a, b, c, d, e] = [8, 4, 3, 3, 12].map(text::random_id);
    format!("{a}-{b}-4{c}-8{d}-{e}")
}
