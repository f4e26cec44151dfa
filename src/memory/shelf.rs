//! Saving and removing remembered rules. Each is a file whose name is its id.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::rule::{Audience, Rule};
use crate::catalog::frontmatter;
use crate::files::{create_private, write_private};
use crate::notice::Hinted;
use crate::place::{Place, SHARED_RULES, identity};
use crate::rules::watchlist::Watchlist;
use crate::text;

pub struct Saved {
    pub id: String,
    pub file: PathBuf,
    /// False if it was there already.
    pub is_new: bool,
    audience: Audience,
}

impl Saved {
    /// What was saved, and how to undo it.
    pub fn receipt(&self, rule: &Rule) -> String {
        let verb = if self.is_new {
            "remembered"
        } else {
            "already remembered"
        };
        let whom = match self.audience {
            Audience::Own => "for you in this repository",
            Audience::Shared => "for the team, once it is committed",
            Audience::Global => "for you in every project",
        };
        let steps: String = rule
            .run
            .iter()
            .map(|step| format!(", run `{step}`"))
            .collect();
        format!(
            "{verb} \"{}\" ({}{steps}; {whom}); `ctxsup forget {}` undoes it",
            text::one_line(&rule.text, 100),
            rule.when().describe(),
            self.id
        )
    }
}

pub fn save(place: &Place, rule: &Rule, audience: Audience) -> Result<Saved> {
    rule.check()?;
    let says_it = |(_, file): &(Audience, PathBuf)| {
        text::read(file, text::MAX_FILE).is_ok_and(|it| rule.is_in(&it))
    };
    let mut same = files(place);
    same.retain(says_it);
    // The user's own rule gives way to one that reaches further.
    if let Some((kept_for, file)) = same
        .iter()
        .rfind(|(kept_for, _)| audience == Audience::Own || *kept_for == audience)
    {
        return Ok(Saved {
            id: id_of(file),
            file: file.clone(),
            is_new: false,
            audience: *kept_for,
        });
    }
    let own_folder =
        || identity::give_name(place).map(|name| identity::own_rules(&place.env, &name));
    let folder = match audience {
        Audience::Own => own_folder()?,
        Audience::Shared => place.root.join(SHARED_RULES),
        Audience::Global => place.env.global_rules(),
    };
    let file = unused_name(&folder, rule);
    if audience == Audience::Shared {
        place.check_links(&file)?;
        fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
    }
    write_private(&file, rule.markdown().as_bytes())?;
    for (_, narrower) in same
        .iter()
        .filter(|(kept_for, file)| *kept_for == Audience::Own && !file.is_symlink())
    {
        remove(narrower)?;
    }
    if audience == Audience::Shared {
        share(&file, &own_folder()?)?;
    }
    Watchlist::forget_all(&place.env);
    Ok(Saved {
        id: id_of(&file),
        file,
        is_new: true,
        audience,
    })
}

/// The user may have edited an earlier rule of the same name into something else. Two processes
/// that save the same rule at once write the same file.
fn unused_name(folder: &Path, rule: &Rule) -> PathBuf {
    let mut file = folder.join(format!("{}.md", rule.id()));
    while file.exists() && !text::read(&file, text::MAX_FILE).is_ok_and(|it| rule.is_in(&it)) {
        file.set_file_name(format!("{}-{}.md", rule.id(), text::random_id(4)));
    }
    file
}

/// Other worktrees get the file only when it is merged. Until then a link among the user's own
/// rules stands in for it.
fn share(file: &Path, own_folder: &Path) -> Result<()> {
    let link = own_folder.join(file.file_name().unwrap_or_default());
    fs::set_permissions(file, fs::Permissions::from_mode(0o644))?;
    create_private(own_folder)?;
    if link.is_symlink() {
        remove(&link)?;
    }
    match std::os::unix::fs::symlink(file, &link) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => {
            Err(error).with_context(|| format!("cannot create {}", link.display()))
        }
        _ => Ok(()),
    }
}

/// Removes the rule with this id, or with this unique start of one. Returns its text.
pub fn forget(place: &Place, word: &str) -> Result<String> {
    let mut found = files(place);
    found.retain(|(_, file)| !word.is_empty() && id_of(file).starts_with(word));
    if found.iter().any(|(_, file)| id_of(file) == word) {
        found.retain(|(_, file)| id_of(file) == word);
    }
    let Some((_, first)) = found.first() else {
        bail!(Hinted::new(
            format!("no remembered rule has the id `{word}`"),
            "`ctxsup rules` lists them; any other rule is changed in its own doc"
        ));
    };
    if let Some((_, other)) = found.iter().find(|(_, file)| id_of(file) != id_of(first)) {
        bail!("`{word}` could be {} or {}", id_of(first), id_of(other));
    }
    let forgotten = text::read(first, text::MAX_FILE).unwrap_or_default();
    for (audience, file) in &found {
        if *audience == Audience::Shared {
            place.check_links(file)?;
        }
        remove(file)?;
    }
    Watchlist::forget_all(&place.env);
    Ok(frontmatter::split(&forgotten).1.trim().to_owned())
}

/// The text of each remembered rule that holds here.
pub fn texts(place: &Place) -> Vec<String> {
    let texts = files(place)
        .into_iter()
        .filter_map(|(_, file)| text::read(&file, text::MAX_FILE).ok());
    texts
        .map(|text| frontmatter::split(&text).1.to_owned())
        .collect()
}

fn files(place: &Place) -> Vec<(Audience, PathBuf)> {
    let own =
        identity::name(place).map(|name| (Audience::Own, identity::own_rules(&place.env, &name)));
    let others = [
        (Audience::Shared, place.root.join(SHARED_RULES)),
        (Audience::Global, place.env.global_rules()),
    ];
    let mut files = Vec::new();
    for (audience, folder) in own.into_iter().chain(others) {
        let paths = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        files.extend(
            paths
                .filter(|file| file.extension().is_some_and(|it| it == "md"))
                .map(|file| (audience, file)),
        );
    }
    files
}

fn remove(file: &Path) -> Result<()> {
    fs::remove_file(file).with_context(|| format!("cannot remove {}", file.display()))
}

fn id_of(file: &Path) -> String {
    file.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
