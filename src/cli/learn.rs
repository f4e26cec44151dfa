//! `ctxsup learn`

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::output::{self, count};
use crate::agent::Agent;
use crate::append::Quote;
use crate::config::Config;
use crate::llm::Model;
use crate::memory::compare::{self, Written};
use crate::memory::history::{Bookmark, History};
use crate::memory::proposals::{self, RuleProposal};
use crate::memory::{Audience, Rule, shelf};
use crate::notice::Hinted;
use crate::place::Place;
use crate::text;

const QUOTES_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Agree to the call to the model. Each proposal still needs your answer
    #[arg(long)]
    yes: bool,
    /// Print the proposals as JSON, and save nothing
    #[arg(long)]
    json: bool,
    /// The CLI whose model is asked, unless the selector is a server [default: the first installed]
    #[arg(long, value_enum)]
    agent: Option<Agent>,
}

pub fn run(args: &Args, place: &Place, config: &Config) -> Result<()> {
    let mut bookmark = Bookmark::load(place)?;
    let history = History::read(place, &bookmark);
    history.warnings.iter().for_each(output::warn);
    let is_installed = |agent: &Agent| config.agents.command(*agent, place).is_ok();
    let agent = args
        .agent
        .or_else(|| Agent::ALL.into_iter().find(is_installed))
        .unwrap_or_default();
    let model = Model::new(place, config, agent);
    if history.prompts.is_empty() {
        output::note("this repository's conversations have no prompt that is new to `learn`");
    } else {
        model.check_provider()?;
        get_consent(&history, &model, args.yes)?;
    }

    let (mut found, answered, failure) = ask_model(&model, &history);
    let settled = [shelf::texts(place), bookmark.rejected.clone()].concat();
    found.retain(|proposal| {
        !settled
            .iter()
            .any(|text| compare::are_alike(text, &proposal.rule.text))
    });
    found.sort_by_key(|proposal| Reverse(proposal.quotes.len()));
    let written = Written::read(place, config);
    if args.json {
        if failure.is_ok() || answered > 0 {
            let objects: Vec<Value> = found.iter().map(|it| to_json(it, &written)).collect();
            output::json(&json!({"proposals": objects}))?;
        }
    } else if answered > 0 && review(&found, &written, &mut bookmark, place)? {
        bookmark.pass(&history, answered);
        bookmark.save(place)?;
    }
    failure
}

fn get_consent(history: &History, model: &Model, has_agreed: bool) -> Result<()> {
    let batches = proposals::batches(&history.prompts);
    let conversations = history
        .prompts
        .chunk_by(|one, next| one.conversation == next.conversation)
        .count();
    output::note(format!(
        "To be sent: {} that you typed in {}, without pastes, secrets or #skip prompts.\nTo: {}.\nSize: about {} tokens, in {}.",
        count(history.prompts.len(), "prompt"),
        count(conversations, "conversation"),
        model.recipient(),
        batches
            .iter()
            .map(|batch| proposals::tokens(batch))
            .sum::<usize>(),
        count(batches.len(), "call"),
    ));
    let agrees = has_agreed
        || output::ask("Send them? [y/N]")?.is_some_and(|answer| output::is_yes(&answer));
    ensure!(
        agrees,
        Hinted::new("nothing was sent", "`--yes` agrees to the call")
    );
    Ok(())
}

/// The proposals, how many prompts they come from, and the failure that ended the calls early.
fn ask_model(model: &Model, history: &History) -> (Vec<RuleProposal>, usize, Result<()>) {
    let (mut found, mut answered) = (Vec::new(), 0);
    let batches = proposals::batches(&history.prompts);
    for (index, batch) in batches.iter().enumerate() {
        output::note(format!("call {} of {}…", index + 1, batches.len()));
        match proposals::ask(model, batch, history) {
            Ok(new) => proposals::merge(&mut found, new),
            Err(error) => return (found, answered, Err(error)),
        }
        answered += batch.len();
    }
    (found, answered, Ok(()))
}

fn to_json(proposal: &RuleProposal, written: &Written) -> Value {
    let place =
        |quote: Option<Quote>| json!(quote.map(|it| json!({"path": it.origin, "line": it.line})));
    let mut object = json!(proposal);
    object["conflicts_with"] = place(written.contradiction_of(&proposal.rule.text));
    object["said_in"] = place(written.line_like(&proposal.rule.text));
    object
}

/// Each answer is saved at once. Returns whether every proposal has had one.
fn review(
    found: &[RuleProposal],
    written: &Written,
    bookmark: &mut Bookmark,
    place: &Place,
) -> Result<bool> {
    if found.is_empty() {
        output::note("no new rule was proposed");
    }
    for (index, proposal) in found.iter().enumerate() {
        output::line(format!(
            "\n{} of {}: {}",
            index + 1,
            found.len(),
            describe(proposal, written)
        ))?;
        let Some(verdict) = ask_for_verdict(&proposal.rule)? else {
            output::note("\nthe next `ctxsup learn` asks about the rest");
            return Ok(false);
        };
        if let Verdict::Keep(rule) = &verdict {
            output::note(shelf::save(place, rule, Audience::Own)?.receipt(rule));
        }
        if verdict != Verdict::Keep(proposal.rule.clone()) {
            bookmark.rejected.push(proposal.rule.text.clone());
            bookmark.save(place)?;
        }
    }
    Ok(true)
}

fn describe(proposal: &RuleProposal, written: &Written) -> String {
    let rule = &proposal.rule;
    let mut lines = vec![format!("{} ({})", rule.text, rule.when().describe())];
    let quotes = proposal.quotes.iter().take(QUOTES_SHOWN);
    lines
        .extend(quotes.map(|quote| format!("you typed: \"{}\"", text::one_line(&quote.text, 200))));
    let (verb, quote) = match written.contradiction_of(&rule.text) {
        Some(quote) => ("otherwise", Some(quote)),
        None => ("it already", written.line_like(&rule.text)),
    };
    lines.extend(quote.map(|it| {
        format!(
            "{}:{} says {verb}: \"{}\"",
            it.origin,
            it.line,
            text::one_line(&it.text, 200)
        )
    }));
    lines.join("\n  ")
}

#[derive(PartialEq)]
enum Verdict {
    Keep(Rule),
    Reject,
}

/// `None` if the user has had enough.
fn ask_for_verdict(proposed: &Rule) -> Result<Option<Verdict>> {
    while let Some(answer) = output::ask("[a]ccept, [e]dit, [r]eject or [q]uit?")? {
        match answer.to_lowercase().as_str() {
            "a" | "accept" | "y" | "yes" => return Ok(Some(Verdict::Keep(proposed.clone()))),
            "r" | "reject" | "n" | "no" => return Ok(Some(Verdict::Reject)),
            "q" | "quit" => break,
            "e" | "edit" => {
                let rule = Rule {
                    text: output::ask("In your words:")?.unwrap_or_default(),
                    ..proposed.clone()
                };
                match rule.check() {
                    Ok(()) => return Ok(Some(Verdict::Keep(rule))),
                    Err(error) => output::warn(format!("{error:#}")),
                }
            }
            _ => {}
        }
    }
    Ok(None)
}
