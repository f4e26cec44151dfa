//! Changing a settings file that is not ours: in one step, through its symlinks, and so that it can be undone.

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::paths::{Paths, create_private, write_private};
use crate::text;

const BOM: char = '\u{feff}';

pub struct Change {
    pub file: PathBuf,
    /// `None` stands for no file.
    pub before: Option<String>,
    pub after: Option<String>,
    /// Names this file's part in one installation.
    id: u64,
    shared: bool,
    receipt: Option<Receipt>,
}

/// What an install replaced. While the file is as the install left it, uninstall gives this back byte for byte,
/// which editing cannot: it cannot tell whether an empty list, or the file itself, was there before.
#[derive(Serialize, Deserialize)]
struct Receipt {
    original: Option<String>,
    written: u64,
}

impl Change {
    /// No change yet to `file`, for the sake of the hook in `hook_file`. A new `shared` file is readable by all.
    pub(super) fn open(file: &Path, hook_file: &Path, shared: bool) -> Result<Self> {
        let read = || -> Result<Option<String>> {
            match fs::metadata(file) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                meta => ensure!(meta?.is_file(), "it is not a regular file"),
            }
            // Not `text::read`: what is written back must keep the file's own bytes.
            Ok(Some(
                String::from_utf8(fs::read(file)?)
                    .ok()
                    .context("it is not UTF-8")?,
            ))
        };
        let before = read().with_context(|| format!("cannot read {}", file.display()))?;
        let id = text::hash(
            [file, hook_file]
                .map(|path| path.as_os_str().as_bytes())
                .join(&0),
        );
        Ok(Self {
            file: file.to_owned(),
            after: before.clone(),
            before,
            id,
            shared,
            receipt: None,
        })
    }

    pub(super) fn text(&self) -> &str {
        self.after
            .as_deref()
            .unwrap_or_default()
            .trim_start_matches(BOM)
    }

    pub(super) fn set_text(&mut self, text: String) {
        if text != self.text() {
            let has_bom = self
                .before
                .as_ref()
                .is_some_and(|before| before.starts_with(BOM));
            self.after = Some(if has_bom {
                format!("{BOM}{text}")
            } else {
                text
            });
        }
    }

    /// Prepares the receipt of an install, or redeems it for an uninstall.
    pub(super) fn settle(
        &mut self,
        installs: bool,
        holds_hook: impl Fn(&str) -> bool,
        paths: &Paths,
    ) {
        if self.before == self.after {
            return;
        }
        let kept = fs::read(self.receipt_file(paths))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Receipt>(&bytes).ok());
        let is_current = |receipt: &Receipt| {
            self.before
                .as_ref()
                .is_some_and(|text| text::hash(text) == receipt.written)
        };
        let original = kept.filter(is_current).map(|receipt| receipt.original);
        if installs {
            let had_hook = || {
                self.before
                    .as_deref()
                    .is_some_and(|text| holds_hook(text.trim_start_matches(BOM)))
            };
            let original = original.or_else(|| (!had_hook()).then(|| self.before.clone()));
            let written = text::hash(self.after.as_deref().unwrap_or_default());
            self.receipt = original.map(|original| Receipt { original, written });
        } else if let Some(original) = original {
            self.after = original;
        }
    }

    fn receipt_file(&self, paths: &Paths) -> PathBuf {
        paths.state.join(format!("installs/{:016x}.json", self.id))
    }

    /// The file behind any symlinks, even if it does not exist yet.
    fn target(&self) -> PathBuf {
        let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
        let chain = std::iter::successors(Some(self.file.clone()), follow).take(40);
        self.file
            .canonicalize()
            .ok()
            .or(chain.last())
            .unwrap_or_default()
    }

    /// The new content in a temporary file beside the target, or `None` if the target is to go.
    fn draft(&self, target: &Path) -> Result<Option<tempfile::NamedTempFile>> {
        let old = fs::metadata(target).ok();
        // A rename would get past the file's own mode.
        ensure!(
            old.as_ref().is_none_or(|old| !old.permissions().readonly()),
            "it is read-only"
        );
        let Some(text) = &self.after else {
            return Ok(None);
        };
        let folder = target.parent().unwrap_or(Path::new("/"));
        fs::create_dir_all(folder)?;
        // The error's own text would name the temporary file.
        let mut draft = tempfile::NamedTempFile::new_in(folder)
            .map_err(|error| std::io::Error::from(error.kind()))?;
        draft.write_all(text.as_bytes())?;
        let mode = old
            .as_ref()
            .map_or(if self.shared { 0o644 } else { 0o600 }, MetadataExt::mode);
        draft
            .as_file()
            .set_permissions(Permissions::from_mode(mode))?;
        if let Some(old) = old {
            // Only root can hand a file over, and only under root does it need to be.
            let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        }
        draft.as_file().sync_all()?;
        Ok(Some(draft))
    }
}

/// Keeps other installs waiting until the file that it returns is dropped.
pub fn lock(paths: &Paths) -> Result<File> {
    let folder = paths.state.join("installs");
    create_private(&folder)?;
    let lock = || File::open(&folder).and_then(|file| file.lock().map(|()| file));
    lock().with_context(|| format!("cannot lock {}", folder.display()))
}

/// Makes the changes. None is made unless all could be drafted.
pub fn apply(changes: &[Change], paths: &Paths) -> Result<()> {
    let failed = |target: &Path| format!("cannot write {}, and left it as it is", target.display());
    let mut drafts = Vec::new();
    for change in changes {
        let target = change.target();
        drafts.push((
            change.draft(&target).with_context(|| failed(&target))?,
            target,
        ));
    }
    for (change, (draft, target)) in changes.iter().zip(drafts) {
        match &change.receipt {
            Some(receipt) => {
                write_private(&change.receipt_file(paths), &serde_json::to_vec(receipt)?)?
            }
            None => drop(fs::remove_file(change.receipt_file(paths))),
        }
        match draft {
            Some(draft) => drop(
                draft
                    .persist(&target)
                    .map_err(|error| error.error)
                    .with_context(|| failed(&target))?,
            ),
            None => {
                fs::remove_file(&target).with_context(|| failed(&target))?;
                // This fails, as it should, unless the folder is now empty.
                let _ = change.file.parent().map(fs::remove_dir);
            }
        }
    }
    Ok(())
}
