//! Changing a settings file that is not ours: in one step, through its symlinks, and so that it can
//! be undone.

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::env::Env;
use crate::files::{create_private, write_private};
use crate::text;

const BOM: char = '\u{feff}';

pub struct Change {
    pub file: PathBuf,
    /// `None` stands for no file.
    pub before: Option<String>,
    pub after: Option<String>,
    /// Names the receipt. One file can have several, one for each installation that changed it.
    id: u64,
    shared: bool,
    receipt: Option<Receipt>,
}

/// What an install replaced. While the file is as the install left it, uninstall gives this back
/// byte for byte, which an edit could not do, since it cannot tell whether an empty list, or the
/// file itself, was there before.
#[derive(Serialize, Deserialize)]
struct Receipt {
    original: Option<String>,
    written: u64,
}

impl Change {
    /// Reads `file`, to change it as part of installing the hook in `hook_file`. If the file is new
    /// and `shared`, everyone may read it.
    pub fn open(file: &Path, hook_file: &Path, shared: bool) -> Result<Self> {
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

    pub fn text(&self) -> &str {
        self.after
            .as_deref()
            .unwrap_or_default()
            .trim_start_matches(BOM)
    }

    pub fn set_text(&mut self, text: String) {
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

    /// For an install: notes what the file held before our hook was first added to it.
    pub fn prepare_receipt(&mut self, holds_hook: impl Fn(&str) -> bool, env: &Env) {
        if self.before == self.after {
            return;
        }
        let old_text = self
            .before
            .as_deref()
            .map(|text| text.trim_start_matches(BOM));
        let original = match self.current_receipt(env) {
            Some(receipt) => receipt.original,
            // The hook is there without a receipt, so the original text is unknown.
            None if old_text.is_some_and(holds_hook) => return,
            None => self.before.clone(),
        };
        let written = text::hash(self.after.as_deref().unwrap_or_default());
        self.receipt = Some(Receipt { original, written });
    }

    /// For an uninstall: gives the original text back, if the file is as the install left it.
    pub fn restore_original(&mut self, env: &Env) {
        if self.before != self.after
            && let Some(receipt) = self.current_receipt(env)
        {
            self.after = receipt.original;
        }
    }

    /// The receipt of an earlier install, unless the file has changed since.
    fn current_receipt(&self, env: &Env) -> Option<Receipt> {
        let bytes = fs::read(self.receipt_file(env)).ok()?;
        let receipt: Receipt = serde_json::from_slice(&bytes).ok()?;
        (text::hash(self.before.as_ref()?) == receipt.written).then_some(receipt)
    }

    fn receipt_file(&self, env: &Env) -> PathBuf {
        env.state.join(format!("installs/{:016x}.json", self.id))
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
        // Renaming over a read-only file would succeed, so its mode has to be checked here.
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
            // This keeps the owner when root edits a user's file. For anyone else it may fail,
            // which is harmless.
            let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        }
        draft.as_file().sync_all()?;
        Ok(Some(draft))
    }
}

/// Keeps other installs waiting until the file that it returns is dropped.
pub fn lock(env: &Env) -> Result<File> {
    let folder = env.state.join("installs");
    create_private(&folder)?;
    let lock = || File::open(&folder).and_then(|file| file.lock().map(|()| file));
    lock().with_context(|| format!("cannot lock {}", folder.display()))
}

/// Makes the changes. None is made unless all could be drafted.
pub fn apply(changes: &[Change], env: &Env) -> Result<()> {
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
                write_private(&change.receipt_file(env), &serde_json::to_vec(receipt)?)?
            }
            None => drop(fs::remove_file(change.receipt_file(env))),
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
                // The folder is removed too if it is now empty.
                let _ = change.file.parent().map(fs::remove_dir);
            }
        }
    }
    Ok(())
}
