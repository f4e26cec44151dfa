//! `ctxsup pin` and `ctxsup mute`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use globset::{GlobBuilder, GlobMatcher};

use super::arguments::SESSION_HELP;
use super::output;
use crate::agent::Agent;
use crate::catalog::{Catalog, Doc};
use crate::config::Config;
use crate::notice::Hinted;
use crate::place::{Place, identity};
use crate::rules::Rules;
use crate::session::{liveness, origin};
use crate::store::Steering;

#[derive(clap::Args)]
#[command(allow_missing_positional = true)]
pub struct Args {
    #[arg(help = SESSION_HELP, required_unless_present = "repository", conflicts_with = "repository")]
    session: Option<String>,
    /// A doc, a folder or a glob, from here or from the project's root; a unique end of a doc's path;
    /// or, to mute a step, its command
    doc: String,
    /// For every session in this repository, now and later
    #[arg(long, alias = "repo")]
    repository: bool,
    /// Leave the doc to the ranking again
    #[arg(long)]
    undo: bool,
}

pub fn run(args: &Args, pinned: bool, place: &Place) -> Result<()> {
    let mut store = liveness::open(&place.env)?;
    let session = args
        .session
        .as_ref()
        .map(|word| store.read(|tx| tx.find(word)))
        .transpose()?;
    let (theirs, owner, owner_name) = match &session {
        Some(session) => (
            origin::place(place, &mut store, session)?,
            session.id.clone(),
            session.name.as_str(),
        ),
        None => (
            place.clone(),
            Steering::owner_for(&identity::give_name(place)?),
            "this repository",
        ),
    };
    let agent: Agent = session
        .as_ref()
        .map(|it| it.agent.parse())
        .transpose()?
        .unwrap_or_default();
    let catalog = Catalog::open(&theirs, &Config::load(&theirs)?, None, None)?;
    let is_step = || {
        Rules::new(agent, &theirs, &catalog)
            .actions
            .steps
            .iter()
            .any(|step| step.command == args.doc)
    };
    if !pinned && !args.undo && is_step() {
        return store.write(|tx| tx.steer(&owner, &args.doc, false));
    }
    let pattern = Pattern::new(&args.doc, place);
    let found = match find(&catalog, &args.doc, place) {
        Ok(doc) => Ok(vec![doc]),
        Err(error) => {
            let mut docs: Vec<&Doc> = catalog.docs().iter().collect();
            docs.retain(|doc| pattern.covers(&doc.path));
            if docs.is_empty() {
                Err(error)
            } else {
                Ok(docs)
            }
        }
    };
    let state = if pinned { "pinned" } else { "muted" };
    if args.undo {
        // This goes by what is stored, because a doc may have been deleted since.
        let steering = store.read(|tx| tx.steering(&owner))?;
        let mut stored = if pinned {
            steering.pinned
        } else {
            steering.muted
        };
        let docs = found.unwrap_or_default();
        stored.retain(|path| {
            *path == args.doc || pattern.covers(path) || docs.iter().any(|doc| doc.path == *path)
        });
        ensure!(
            !stored.is_empty(),
            "{} is not {state} in {}",
            args.doc,
            owner_name
        );
        return store.write(|tx| {
            for path in &stored {
                tx.unsteer(&owner, path, pinned)?;
            }
            Ok(())
        });
    }

    let docs = found?;
    let loaded_by_agent = agent.instruction_files(&theirs);
    for doc in docs
        .iter()
        .filter(|doc| loaded_by_agent.contains(&doc.file))
    {
        output::warn(format!(
            "{} loads {} by itself, so this has no effect",
            agent, doc.path
        ));
    }
    store.write(|tx| {
        docs.iter()
            .try_for_each(|doc| tx.steer(&owner, &doc.path, pinned))
    })?;
    if docs.len() > 1 {
        output::note(format!("{state} {} docs", docs.len()));
    }
    Ok(())
}

/// A folder or a glob, read both from the project's root and from the working directory.
struct Pattern {
    readings: Vec<PathBuf>,
    globs: Vec<GlobMatcher>,
}

impl Pattern {
    fn new(word: &str, place: &Place) -> Self {
        let from_here = place.cwd.join(word);
        let from_here = from_here.canonicalize().unwrap_or(from_here);
        let in_project = from_here.strip_prefix(&place.root).unwrap_or(&from_here);
        let mut readings = Vec::new();
        let mut globs = Vec::new();
        // An empty word, as from a variable that is not set, would otherwise cover every doc.
        if !word.is_empty() {
            readings = vec![PathBuf::from(word), in_project.to_owned()];
        }
        for reading in &readings {
            // What is not a valid glob can still be the name of a folder.
            let text = reading.to_string_lossy();
            if let Ok(glob) = GlobBuilder::new(&text).literal_separator(true).build() {
                globs.push(glob.compile_matcher());
            }
        }
        Self { readings, globs }
    }

    /// Whether it matches a doc's path, or one of the folders that hold the doc.
    fn covers(&self, doc: &str) -> bool {
        let doc = Path::new(doc);
        let matches = |path: &Path| self.globs.iter().any(|glob| glob.is_match(path));
        self.readings.iter().any(|folder| doc.starts_with(folder))
            || doc
                .ancestors()
                .filter(|path| *path != Path::new(""))
                .any(matches)
    }
}

fn find<'a>(catalog: &'a Catalog, word: &str, place: &Place) -> Result<&'a Doc> {
    let docs = catalog.docs();
    let file = place.cwd.join(word).canonicalize().ok();
    let named = docs
        .iter()
        .find(|doc| Some(&doc.file) == file.as_ref())
        .or(catalog.find(word).map(|at| &docs[at]));
    let ending: Vec<&Doc> = docs
        .iter()
        .filter(|doc| Path::new(&doc.path).ends_with(word))
        .collect();
    match (named, &ending[..]) {
        (Some(doc), _) | (None, &[doc]) => Ok(doc),
        (None, []) => {
            bail!(Hinted::new(
                format!("{word} is none of the docs or steps"),
                "`ctxsup docs` lists the docs, and `ctxsup rules` the steps"
            ))
        }
        (None, [first, second, ..]) => bail!("{word} could be {} or {}", first.path, second.path),
    }
}
