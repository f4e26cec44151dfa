//! `ctxsup index`

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::output;
use crate::catalog::Catalog;
use crate::catalog::index::{self, IndexFile};
use crate::config::Config;
use crate::notice::Hinted;
use crate::place::Place;
use crate::rank::Ranker;
use crate::{cache, text};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders or globs to start from, in place of the whole repository
    #[arg(value_name = "ROOT")]
    roots: Vec<String>,
    /// Where to write the index, or - to print it and build no cache [default: .ctxsup/index.json]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write nothing, and fail if the index is out of date
    #[arg(long)]
    check: bool,
}

pub fn run(args: Args, place: &Place, config: &Config) -> Result<()> {
    // An index is shared, so it must not list the spec of the branch that it was made on.
    let mut index_config = config.clone();
    index_config.integrations.spec = false;
    let catalog = if args.roots.is_empty() {
        Catalog::open(place, config, None, None)?
    } else {
        let mut roots = Vec::new();
        for root in &args.roots {
            roots.push(relative_to_project(root, place)?);
        }
        index_config.docs.roots = Some(roots);
        index_config.docs.include.clear();
        index_config.docs.project_include.clear();
        index_config.integrations.memory = false;
        Catalog::open(place, &index_config, None, None)?
    };
    // The search caches do cover the spec, so with a spec the index needs a catalog of its own.
    let mut without_spec = None;
    if catalog.has_spec() {
        without_spec = Some(Catalog::open(place, &index_config, None, None)?);
    }
    let docs = without_spec.as_ref().unwrap_or(&catalog).docs();
    catalog.warnings().iter().for_each(output::warn);

    let file = args
        .output
        .unwrap_or_else(|| place.root.join(".ctxsup/index.json"));
    if file == Path::new("-") {
        ensure!(
            !args.check,
            "--check needs a file to compare with, and `-` is none"
        );
        return output::json(&IndexFile::new(docs, &place.root, &place.cwd));
    }
    place.check_links(&file)?;
    let folder = resolve_links(place.cwd.join(&file).parent().unwrap_or(&place.cwd));
    let index = IndexFile::new(docs, &place.root, &folder);
    let shown = file.strip_prefix(&place.cwd).unwrap_or(&file).display();
    if args.check {
        check(&index, &file)?;
        return output::line(format!("{shown} is up to date"));
    }
    write(&index, &file).with_context(|| format!("cannot write {shown}"))?;
    let count = index.docs.len();
    let noun = if count == 1 { "doc" } else { "docs" };
    output::line(format!("{count} {noun} in {shown}"))?;
    cache::prune(&place.env);
    Ranker::open(place, &catalog, None).context("cannot build the search caches")?;
    Ok(())
}

/// Turns a root that is relative to the working directory into one relative to the project.
fn relative_to_project(root: &str, place: &Place) -> Result<String> {
    let path = resolve_links(&place.cwd.join(root.replace('\\', "/")));
    ensure!(
        path.exists() || root.contains(['*', '?', '[', '{']),
        "cannot index {root}: there is no such file or folder"
    );
    let Ok(inside) = path.strip_prefix(&place.root) else {
        bail!(
            "cannot index {root}: it is outside the project {}",
            place.root.display()
        );
    };
    Ok(inside.to_string_lossy().into_owned())
}

/// An absolute path with symlinks resolved, as far as it exists.
fn resolve_links(path: &Path) -> PathBuf {
    for ancestor in path.ancestors() {
        if let Ok(resolved) = ancestor.canonicalize()
            && let Ok(missing) = path.strip_prefix(ancestor)
        {
            return resolved.components().chain(missing.components()).collect();
        }
    }
    path.to_owned()
}

fn check(index: &IndexFile, file: &Path) -> Result<()> {
    const HINT: &str = "run the same command without --check";
    ensure!(
        file.exists(),
        Hinted::new(format!("{} does not exist", file.display()), HINT)
    );
    let written = IndexFile::parse(&text::read(file, index::MAX_BYTES)?);
    let differences = written
        .with_context(|| format!("invalid index {}", file.display()))?
        .differences(index);
    let problem = format!(
        "{} is stale\n  {}",
        file.display(),
        differences.join("\n  ")
    );
    ensure!(differences.is_empty(), Hinted::new(problem, HINT));
    Ok(())
}

fn write(index: &IndexFile, file: &Path) -> Result<()> {
    let content = serde_json::to_string_pretty(index)? + "\n";
    let old = fs::metadata(file).ok();
    // A device or a pipe, such as /dev/stdout, is written to and not replaced.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Ok(fs::write(file, content)?);
    }
    if text::read(file, index::MAX_BYTES).is_ok_and(|old| old == content) {
        return Ok(());
    }
    let folder = file
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let permissions = old.map_or(fs::Permissions::from_mode(0o666), |old| old.permissions());
    let draft = tempfile::Builder::new()
        .permissions(permissions)
        .tempfile_in(folder)?;
    fs::write(&draft, content)?;
    // If the file is a link to another file of the project, the link itself is replaced.
    draft.persist(file)?;
    Ok(())
}
