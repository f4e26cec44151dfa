//! `ctxsup discover`

use anyhow::Result;
use serde_json::json;

use super::output;
use crate::agent::Agent;
use crate::catalog::{Resource, Resources, Scope};
use crate::config::Config;
use crate::place::Place;
use crate::rank::suggest::{self, Bar, Matcher};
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

pub fn run(args: Args, place: &Place, config: &Config) -> Result<()> {
    if !config.integrations.dynamic_discovery {
        if args.json {
            return output::json(&json!({"items": [], "skipped": [], "disabled": true}));
        }
        output::note("discovery is switched off by `integrations.dynamicDiscovery`");
        return Ok(());
    }
    let resources = Resources::open(place, config, args.agent, None);
    let items = match &args.prompt {
        Some(prompt) => matches(&resources, &output::text_or_stdin(prompt)?),
        None => everything(&resources),
    };
    if args.json {
        let items: Vec<_> = items
            .iter()
            .map(|&(resource, score)| to_json(resource, score))
            .collect();
        return output::json(&json!({"items": items, "skipped": resources.skipped()}));
    }
    if !items.is_empty() {
        table(&items, args.prompt.is_some())?;
    } else if args.prompt.is_some() {
        output::note("nothing matches this prompt");
    } else {
        output::note(format!(
            "found no agents, commands, skills or output styles for {}",
            args.agent
        ));
    }
    for file in resources.skipped().iter() {
        output::warn(format!("skipped {}: {}", file.path, file.reason));
    }
    for (resource, _) in &items {
        if resource.has_byte_order_mark(&place.root) {
            output::warn(format!(
                "{} starts with a byte order mark, so {} may not load it",
                resource.path, args.agent
            ));
        }
    }
    Ok(())
}

fn to_json(resource: &Resource, score: f32) -> serde_json::Value {
    json!({
        "kind": resource.kind,
        "name": resource.name,
        "description": resource.description,
        "keywords": suggest::keywords(resource),
        "path": resource.path,
        "scope": resource.scope,
        "score": (f64::from(score) * 1000.0).round() / 1000.0,
    })
}

/// All resources that apply in this project, each with a score of 0.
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
    let header = ["SCORE", "KIND", "NAME", "SCOPE", "DESCRIPTION"];
    let mut rows = vec![header.map(String::from).to_vec()];
    for (resource, score) in items {
        let scope = if resource.scope == Scope::Global {
            "global"
        } else {
            "project"
        };
        let note = if resource.manual {
            "(never suggested) "
        } else {
            ""
        };
        rows.push(vec![
            format!("{score:.2}"),
            resource.kind.name().into(),
            resource.invocation.clone(),
            scope.into(),
            text::one_line(&format!("{note}{}", resource.description), 70),
        ]);
    }
    if !with_scores {
        for row in &mut rows {
            row.remove(0);
        }
    }
    output::table(&rows)
}
