//! `ctxsup discover`

use anyhow::Result;
use serde_json::json;

use super::output;
use crate::agent::Agent;
use crate::catalog::{Resource, Resources, Scope};
use crate::config::Config;
use crate::paths::Paths;
use crate::select::suggest::{self, Bar, Matcher};
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// List only what matches this prompt, best first; - reads it from standard input
    prompt: Option<String>,
    /// The CLI whose resources to list
    #[arg(long, value_enum, default_value_t)]
    agent: Agent,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, paths: &Paths, config: &Config) -> Result<()> {
    if !config.integrations.dynamic_discovery {
        if args.json {
            return output::json(&json!({"items": [], "skipped": [], "disabled": true}));
        }
        output::note("discovery is switched off by `integrations.dynamicDiscovery`");
        return Ok(());
    }
    let resources = Resources::open(paths, config, args.agent, None);
    let items = match &args.prompt {
        Some(prompt) => matches(&resources, &output::text_or_stdin(prompt)?),
        None => everything(&resources),
    };
    if args.json {
        let item = |&(it, score): &(&Resource, f32)| {
            json!({
                "kind": it.kind, "name": it.name, "description": it.description, "keywords": suggest::keywords(it),
                "path": it.path, "scope": it.scope, "score": (f64::from(score) * 1000.0).round() / 1000.0,
            })
        };
        return output::json(
            &json!({"items": items.iter().map(item).collect::<Vec<_>>(), "skipped": resources.skipped()}),
        );
    }
    match (items.is_empty(), &args.prompt) {
        (true, Some(_)) => output::note("nothing matches this prompt"),
        (true, None) => output::note(format!(
            "found no agents, commands, skills or output styles for {}",
            args.agent
        )),
        (false, _) => table(&items, args.prompt.is_some())?,
    }
    resources
        .skipped()
        .iter()
        .for_each(|file| output::warn(format!("skipped {}: {}", file.path, file.reason)));
    for (resource, _) in items
        .iter()
        .filter(|(resource, _)| resource.has_byte_order_mark(&paths.project))
    {
        output::warn(format!(
            "{} starts with a byte order mark, so {} may not load it",
            resource.path, args.agent
        ));
    }
    Ok(())
}

fn everything(resources: &Resources) -> Vec<(&Resource, f32)> {
    let listed = resources
        .all()
        .enumerate()
        .filter(|(id, _)| resources.applies(*id, true));
    let mut items: Vec<_> = listed.map(|(_, resource)| (resource, 0.0)).collect();
    items.sort_by_cached_key(|(resource, _)| resource.key());
    items
}

fn matches<'a>(resources: &'a Resources, prompt: &str) -> Vec<(&'a Resource, f32)> {
    let mut matcher = Matcher::default();
    matcher.sync(resources);
    let ranked = matcher.rank(prompt, Bar::Unasked, |id| resources.may_suggest(id, true));
    ranked
        .iter()
        .filter_map(|it| Some((resources.get(it.id)?, it.score)))
        .collect()
}

fn table(items: &[(&Resource, f32)], with_scores: bool) -> Result<()> {
    let row = |&(it, score): &(&Resource, f32)| {
        let scope = if it.scope == Scope::Global {
            "global"
        } else {
            "project"
        };
        let note = if it.manual { "(never suggested) " } else { "" };
        let description = text::one_line(&format!("{note}{}", it.description), 70);
        [
            format!("{score:.2}"),
            it.kind.name().into(),
            it.invocation.clone(),
            scope.into(),
            description,
        ]
    };
    let rows = [["SCORE", "KIND", "NAME", "SCOPE", "DESCRIPTION"].map(String::from)]
        .into_iter()
        .chain(items.iter().map(row));
    output::table(
        &rows
            .map(|row| row[usize::from(!with_scores)..].to_vec())
            .collect::<Vec<_>>(),
    )
}
