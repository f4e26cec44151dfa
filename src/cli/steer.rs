//! `ctxsup pin` and `ctxsup mute`

use anyhow::{Result, bail, ensure};

use super::arguments::Target;
use super::output;
use crate::agent::Agent;
use crate::catalog::{Catalog, Doc};
use crate::config::Config;
use crate::paths::Paths;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// The doc: its path from here or from the project's root, or a unique end of that path
    doc: String,
    /// Leave the doc to the ranking again
    #[arg(long)]
    undo: bool,
}

pub fn run(args: &Args, pinned: bool, paths: &Paths) -> Result<()> {
    let (mut store, session) = args.target.find(paths)?;
    let theirs = paths.at(session.resume_folder())?;
    let catalog = Catalog::open(&theirs, &Config::load(&theirs)?, None, None)?;
    let found = find(&catalog, &args.doc, paths);
    if args.undo {
        // It may have been deleted since.
        let path = found.map_or(args.doc.as_str(), |doc| &doc.path);
        let undone = store.write(|tx| tx.unsteer(&session.id, path, pinned))?;
        ensure!(
            undone,
            "{path} is not {} in {}",
            if pinned { "pinned" } else { "muted" },
            session.name
        );
        return Ok(());
    }
    let doc = found?;
    if session
        .agent
        .parse::<Agent>()?
        .instruction_files(&theirs)
        .contains(&doc.file)
    {
        output::warn(format!(
            "{} loads {} by itself, so this has no effect",
            session.agent, doc.path
        ));
    }
    store.write(|tx| tx.steer(&session.id, &doc.path, pinned))
}

fn find<'a>(catalog: &'a Catalog, word: &str, paths: &Paths) -> Result<&'a Doc> {
    let docs = catalog.docs();
    let file = paths.cwd.join(word).canonicalize().ok();
    let named = docs
        .iter()
        .find(|doc| Some(&doc.file) == file.as_ref())
        .or(catalog.find(word).map(|at| &docs[at]));
    let ending: Vec<&Doc> = docs
        .iter()
        .filter(|doc| std::path::Path::new(&doc.path).ends_with(word))
        .collect();
    match (named, &ending[..]) {
        (Some(doc), _) | (None, &[doc]) => Ok(doc),
        (None, []) => {
            bail!("{word} is not one of the session's docs\nhint: `ctxsup docs` lists them")
        }
        (None, [first, second, ..]) => bail!("{word} could be {} or {}", first.path, second.path),
    }
}
