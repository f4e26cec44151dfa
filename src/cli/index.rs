//! `ctxsup index`

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use super::output;
use crate::catalog::Catalog;
use crate::catalog::index::{self, Index};
use crate::config::Config;
use crate::paths::Paths;
use crate::{select, text};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders or globs to start from, in place of the usual roots
    #[arg(value_name = "ROOT")]
    roots: Vec<String>,
    /// Where to write the index, or - for standard output [default: .ctxsup/index.json]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write nothing, and fail if the index is out of date
    #[arg(long)]
    check: bool,
}

pub fn run(args: Args, paths: &Paths, config: &Config) -> Result<()> {
    // An index is shared, so it must not depend on the branch that it was made on.
    let mut listing = config.clone();
    listing.integrations.spec = false;
    if !args.roots.is_empty() {
        listing.docs.roots = Some(
            args.roots
                .iter()
                .map(|root| from_project(root, paths))
                .collect::<Result<_>>()?,
        );
        listing.integrations.memory = false;
    }
    let catalog = Catalog::open(
        paths,
        if args.roots.is_empty() {
            config
        } else {
            &listing
        },
        None,
        None,
    )?;
    let without_spec = catalog
        .has_spec()
        .then(|| Catalog::open(paths, &listing, None, None))
        .transpose()?;
    let docs = without_spec.as_ref().unwrap_or(&catalog).docs();
    catalog.warnings().iter().for_each(output::warn);

    let file = args
        .output
        .unwrap_or_else(|| paths.project.join(".ctxsup/index.json"));
    if file == Path::new("-") {
        ensure!(
            !args.check,
            "--check needs a file to compare with, and `-` is none"
        );
        output::json(&Index::new(docs, &paths.project, &paths.cwd))?;
    } else {
        let index = Index::new(
            docs,
            &paths.project,
            &resolved(paths.cwd.join(&file).parent().unwrap_or(&paths.cwd)),
        );
        let shown = file.strip_prefix(&paths.cwd).unwrap_or(&file).display();
        if args.check {
            check(&index, &file)?;
            return output::line(format!("{shown} is up to date"));
        }
        write(&index, &file).with_context(|| format!("cannot write {shown}"))?;
        output::line(format!(
            "{} doc{} in {shown}",
            index.docs.len(),
            if index.docs.len() == 1 { "" } else { "s" }
        ))?;
    }
    build_caches(paths, config, &catalog)
}

pub(super) fn build_caches(paths: &Paths, config: &Config, catalog: &Catalog) -> Result<()> {
    // Drawn only on a terminal, and only once there is something to count.
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template(
        "embedding {bar:30} {pos}/{len} {eta}",
    )?);
    let built = select::build_caches(paths, config, catalog, &mut |done, total| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    built.context("cannot build the search caches")
}

/// A root as typed in the working directory, as seen from the project.
fn from_project(root: &str, paths: &Paths) -> Result<String> {
    let path = resolved(&paths.cwd.join(root.replace('\\', "/")));
    ensure!(
        path.exists() || root.contains(['*', '?', '[', '{']),
        "cannot index {root}: there is no such file or folder"
    );
    let Ok(inside) = path.strip_prefix(&paths.project) else {
        bail!(
            "cannot index {root}: it is outside the project {}",
            paths.project.display()
        );
    };
    Ok(inside.to_string_lossy().into_owned())
}

/// An absolute path with symlinks resolved, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let split = |known: &Path| {
        Some(
            known
                .canonicalize()
                .ok()?
                .components()
                .chain(path.strip_prefix(known).ok()?.components())
                .collect(),
        )
    };
    path.ancestors()
        .find_map(split)
        .unwrap_or_else(|| path.to_owned())
}

fn check(index: &Index, file: &Path) -> Result<()> {
    const HINT: &str = "hint: run the same command without --check";
    ensure!(file.exists(), "{} does not exist\n{HINT}", file.display());
    let written = Index::parse(&text::read(file, index::MAX_BYTES)?);
    let differences = written
        .with_context(|| format!("invalid index {}", file.display()))?
        .differences(index);
    ensure!(
        differences.is_empty(),
        "{} is stale\n  {}\n{HINT}",
        file.display(),
        differences.join("\n  ")
    );
    Ok(())
}

fn write(index: &Index, file: &Path) -> Result<()> {
    let content = serde_json::to_string_pretty(index)? + "\n";
    let old = fs::metadata(file).ok();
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
    // A link that came with a clone must not steer the write into some other file, so it is replaced, not followed.
    draft.persist(file)?;
    Ok(())
}
