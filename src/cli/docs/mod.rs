//! `ctxsup docs`

mod fold;
mod steps;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::output::{self, count};
use crate::agent::Agent;
use crate::catalog::{Catalog, Doc, LeftOut, Role};
use crate::config::Config;
use crate::engine::LOCK_TIMEOUT;
use crate::git::Checkout;
use crate::place::Place;
use crate::rules::listing::{self, Occasions};
use crate::rules::{self, Rules};
use crate::store::{DocUsage, Store};
use crate::text;

const LINES_PER_ROLE: usize = 20;
const MAX_RULE_LINES: usize = 60;
const PATHS_PER_REASON: usize = 5;
const MAX_TITLE_CHARS: usize = 52;

const ROLES: [(Role, &str); 4] = [
    (Role::Rule, "Rules: how to work here, and when each is sent"),
    (Role::Guide, "Guides: how the code works"),
    (Role::Manual, "Manuals: for the product's users"),
    (Role::Record, "Records: what was planned or done"),
];

const SETTINGS: &str = "\
To change this, name files, folders or globs in .ctxsup/config.toml:
  docs.include       adds what is left out; for a private file, only in your own config
  docs.exclude       leaves out more
  docs.roles.rule    sets a role; so do .guide, .manual and .record";

#[derive(clap::Args)]
pub struct Args {
    /// List every doc, in place of folding long lists by folder
    #[arg(long)]
    all: bool,
    /// Fail if a rule names a deleted path or a missing task, or has a glob that matches nothing
    #[arg(long)]
    check: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// How often each doc was used, by its path.
type Usage = HashMap<String, DocUsage>;

pub fn run(args: &Args, place: &Place, config: &Config) -> Result<()> {
    let catalog = Catalog::open(place, config, None, None)?;
    catalog.warnings().iter().for_each(output::warn);
    if let Some(cause) = catalog.git_failure() {
        output::warn(format!(
            "only README, docs/ and the like were searched, since git failed: {cause}"
        ));
    }
    if args.check {
        return check(&catalog, place, args.json);
    }
    let rules = Rules::new(Agent::default(), place, &catalog);
    let occasions = listing::occasions(&rules, &catalog, place);
    let usage = usage(place).unwrap_or_else(|error| {
        output::warn(format!(
            "cannot tell how often the docs were used: {error:#}"
        ));
        Usage::new()
    });
    let mut left_out = catalog.left_out().to_vec();
    left_out.extend(forbidden(&catalog, place));
    if args.json {
        return print_json(
            &catalog,
            &left_out,
            &usage,
            &occasions,
            steps::to_json(&rules, &usage),
        );
    }

    let (translations, originals): (Vec<&Doc>, Vec<&Doc>) = catalog
        .docs()
        .iter()
        .partition(|doc| doc.translation.is_some() && !args.all);
    output::line(format!(
        "{} for {}",
        count(catalog.docs().len(), "doc"),
        place.root.display()
    ))?;
    if config.docs.roots.is_some() {
        output::line("Only `docs.roots` and what it links to were searched.")?;
    } else if !catalog.takes_whole_tree() {
        output::line(
            "In the home folder and outside a repository, only README, docs/ and the like are searched.",
        )?;
    }
    for (role, heading) in ROLES {
        let docs: Vec<&Doc> = originals
            .iter()
            .copied()
            .filter(|doc| doc.role == role)
            .collect();
        if !docs.is_empty() {
            output::line(format!("\n{heading} ({})", docs.len()))?;
            print_docs(
                &docs,
                &usage,
                &occasions,
                if args.all || (role == Role::Rule && docs.len() <= MAX_RULE_LINES) {
                    docs.len()
                } else {
                    LINES_PER_ROLE
                },
            )?;
        }
    }
    steps::print(&rules, &usage)?;
    print_translations(&translations)?;
    print_left_out(
        &left_out,
        if args.all {
            usize::MAX
        } else {
            PATHS_PER_REASON
        },
    )?;
    output::line(format!("\n{SETTINGS}"))?;
    if !args.all {
        output::line("`ctxsup docs --all` lists every file.")?;
    }
    Ok(())
}

fn check(catalog: &Catalog, place: &Place, as_json: bool) -> Result<()> {
    let findings = rules::check::findings(place, catalog)?;
    if as_json {
        output::json(&json!({"findings": findings}))?;
    } else {
        for finding in &findings {
            output::line(format!(
                "{}:{}: {}",
                finding.path, finding.line, finding.problem
            ))?;
        }
    }
    ensure!(
        findings.is_empty(),
        "the rules have {}",
        count(findings.len(), "stale reference")
    );
    output::note("no rule names a deleted path or a missing task, and every glob matches");
    Ok(())
}

fn usage(place: &Place) -> Result<Usage> {
    let mut store = Store::open_on_first_use(&place.env.database(), LOCK_TIMEOUT);
    if !store.exists() {
        return Ok(Usage::new());
    }
    let repository = Checkout::repository_key(&place.root);
    store.read(|tx| tx.doc_usage(&repository))
}

/// The docs that are left out for one CLI only, because its own settings say so.
fn forbidden(catalog: &Catalog, place: &Place) -> Vec<LeftOut> {
    let mut forbidden = Vec::new();
    for agent in Agent::ALL {
        let rules = Rules::new(agent, place, catalog);
        for doc in catalog.docs() {
            if let Some(reason) = rules.reason_against(doc) {
                forbidden.push(LeftOut {
                    path: doc.path.clone(),
                    reason: reason.to_owned(),
                });
            }
        }
    }
    forbidden
}

fn print_json(
    catalog: &Catalog,
    left_out: &[LeftOut],
    usage: &Usage,
    occasions: &Occasions,
    steps: Value,
) -> Result<()> {
    let mut docs = Vec::new();
    for doc in catalog.docs() {
        let used = usage.get(&doc.path).copied().unwrap_or_default();
        docs.push(json!({
            "path": doc.path,
            "title": doc.title,
            "role": doc.role,
            "folder": doc.folder,
            "when": occasions.get(&doc.path),
            "sent": used.sent,
            "opened": used.opened,
            "translation_of": doc.translation.as_ref().map(|it| &it.original),
        }));
    }
    output::json(&json!({"docs": docs, "steps": steps, "left_out": left_out}))
}

fn print_docs(docs: &[&Doc], usage: &Usage, occasions: &Occasions, limit: usize) -> Result<()> {
    let listed: Vec<&str> = docs.iter().map(|doc| doc.path.as_str()).collect();
    let lines = fold::fold(&listed, limit);
    let (shown, rest) = lines.split_at(lines.len().min(limit));
    let mut rows = Vec::new();
    for line in shown {
        let members: Vec<&Doc> = line.members.iter().map(|&member| docs[member]).collect();
        let summary = match members[..] {
            [doc] => text::one_line(
                occasions.get(&doc.path).unwrap_or(&doc.title),
                MAX_TITLE_CHARS,
            ),
            _ => count(members.len(), "doc"),
        };
        rows.push(vec![
            String::new(),
            line.label.clone(),
            summary,
            remarks(&members, usage),
        ]);
    }
    output::table(&rows)?;
    match rest.iter().map(|line| line.members.len()).sum() {
        0 => Ok(()),
        hidden => output::line(format!("  and {} in other folders", count(hidden, "doc"))),
    }
}

/// Which package these docs are for, and how often they were used.
fn remarks(docs: &[&Doc], usage: &Usage) -> String {
    let mut remarks = Vec::new();
    let folders: BTreeSet<&String> = docs.iter().filter_map(|doc| doc.folder.as_ref()).collect();
    match folders.first() {
        Some(folder) if folders.len() == 1 => remarks.push(format!("for {folder}/")),
        Some(_) => remarks.push(format!("for {} packages", folders.len())),
        None => {}
    }
    let used = docs.iter().filter_map(|doc| usage.get(&doc.path));
    let sent: u32 = used.clone().map(|it| it.sent).sum();
    let opened: u32 = used.map(|it| it.opened).sum();
    remarks.extend((sent > 0).then(|| format!("sent {sent}")));
    remarks.extend((opened > 0).then(|| format!("opened {opened}")));
    remarks.join(", ")
}

fn print_translations(docs: &[&Doc]) -> Result<()> {
    if docs.is_empty() {
        return Ok(());
    }
    let translations = docs.iter().filter_map(|doc| doc.translation.as_ref());
    let languages: BTreeSet<&str> = translations.map(|it| it.language.as_str()).collect();
    output::line(format!(
        "\nTranslations: only for a prompt in their language ({})",
        docs.len()
    ))?;
    output::line(format!("  {}", Vec::from_iter(languages).join(", ")))
}

fn print_left_out(left_out: &[LeftOut], limit: usize) -> Result<()> {
    let mut by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for LeftOut { path, reason } in left_out {
        // Such a reason is different for each doc, and would make a heading for each.
        let (heading, line) = match reason.split_once(" of ") {
            Some((kind @ ("it is a copy" | "it is an old version"), other)) => {
                (kind, format!("{path}, of {other}"))
            }
            _ => (reason.as_str(), path.clone()),
        };
        by_reason.entry(heading).or_default().push(line);
    }
    for (reason, place) in by_reason {
        output::line(format!("\nLeft out because {reason} ({})", place.len()))?;
        for path in place.iter().take(limit) {
            output::line(format!("  {path}"))?;
        }
        if place.len() > limit {
            output::line(format!("  and {} more", place.len() - limit))?;
        }
    }
    Ok(())
}
