//! What the user typed in this repository's past conversations, as far as `learn` has not read it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};

use super::typed;
use crate::agent::Agent;
use crate::agent::past::{self, Past};
use crate::catalog::secrets;
use crate::files::write_private;
use crate::git::{Checkout, Git};
use crate::place::{Place, identity};
use crate::rank::paste;
use crate::text;

/// What is longer than this, even without its code and logs, is a pasted plan or page.
const MAX_PROMPT_BYTES: usize = 700;
const MAX_PROMPT_LINES: usize = 8;
const MIN_PROMPT_BYTES: usize = 12;

/// What `learn` keeps between runs. It has no prompt in it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    /// How many bytes of each transcript have been dealt with.
    read: BTreeMap<String, u64>,
    /// The proposals that the user has turned down or put in other words.
    pub rejected: Vec<String>,
}

pub struct PastPrompt {
    /// An index into [`History::transcripts`].
    pub conversation: usize,
    pub text: String,
    end: u64,
}

#[derive(Default)]
pub struct History {
    /// Each with the offset up to which it was read.
    pub transcripts: Vec<(PathBuf, u64)>,
    /// By conversation, and in order within each.
    pub prompts: Vec<PastPrompt>,
    pub warnings: Vec<String>,
}

impl Bookmark {
    pub fn load(place: &Place) -> Result<Self> {
        let Some(file) = identity::name(place)
            .map(|name| Self::file(place, &name))
            .filter(|file| file.exists())
        else {
            return Ok(Self::default());
        };
        serde_json::from_str(&text::read(&file, u64::from(u32::MAX))?)
            .with_context(|| format!("invalid {}", file.display()))
    }

    pub fn save(&self, place: &Place) -> Result<()> {
        write_private(
            &Self::file(place, &identity::give_name(place)?),
            &serde_json::to_vec(self)?,
        )
    }

    fn file(place: &Place, repository: &str) -> PathBuf {
        place
            .env
            .data
            .join("learned")
            .join(format!("{repository}.json"))
    }

    /// Moves past the first `count` of the history's prompts.
    pub fn pass(&mut self, history: &History, count: usize) {
        let (done, left) = history.prompts.split_at(count);
        let finished = left
            .first()
            .map_or(history.transcripts.len(), |next| next.conversation);
        let partly = done
            .last()
            .filter(|last| last.conversation == finished)
            .map(|last| (&history.transcripts[finished].0, last.end));
        for (file, end) in history.transcripts[..finished]
            .iter()
            .map(|(file, end)| (file, *end))
            .chain(partly)
        {
            self.read.insert(file.to_string_lossy().into_owned(), end);
        }
    }
}

impl History {
    pub fn read(place: &Place, bookmark: &Bookmark) -> Self {
        let mut history = Self::default();
        let (roots, repository) = (roots(place), Checkout::repository_key(&place.root));
        let is_ours = |folder: &Path| match Place::new(&place.env, folder) {
            Ok(there) => Checkout::repository_key(&there.root) == repository,
            Err(_) => roots.iter().any(|root| folder.starts_with(root)),
        };
        for agent in Agent::ALL {
            let mut conversations = (agent.spec().past_conversations)(place, &roots);
            conversations.sort_by(|one, other| one.transcript.cmp(&other.transcript));
            for Past { transcript, folder } in conversations {
                let outcome = match folder {
                    Some(folder) if !folder.is_absolute() || !is_ours(&folder) => continue,
                    Some(_) => history.add(agent, &transcript, bookmark),
                    None => Err(anyhow!("it is damaged")),
                };
                if let Err(error) = outcome {
                    history
                        .warnings
                        .push(format!("skipped {}: {error:#}", transcript.display()));
                }
            }
        }
        history
    }

    fn add(&mut self, agent: Agent, transcript: &Path, bookmark: &Bookmark) -> Result<()> {
        let start = bookmark
            .read
            .get(&*transcript.to_string_lossy())
            .copied()
            .unwrap_or(0);
        let conversation = self.transcripts.len();
        let mut prompts: Vec<PastPrompt> = Vec::new();
        let end = past::read_prompts(agent, transcript, start, |prompt, end| {
            prompts.extend(own_words(prompt).map(|text| PastPrompt {
                conversation,
                text,
                end,
            }));
        })?;
        prompts.dedup_by(|one, other| one.text == other.text);
        self.prompts.extend(prompts);
        self.transcripts.push((transcript.to_owned(), end));
        Ok(())
    }

    /// The transcript's name, which has the CLI's id of the conversation in it.
    pub fn name_of(&self, conversation: usize) -> String {
        self.transcripts[conversation]
            .0
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }
}

/// The project's folder in each of the repository's worktrees.
fn roots(place: &Place) -> Vec<PathBuf> {
    let listed = Git::for_user(&place.env, &place.root)
        .and_then(|git| git.worktrees())
        .unwrap_or_default();
    listed
        .into_iter()
        .map(|checkout| checkout.folder)
        .chain([place.root.clone()])
        .collect()
}

/// The prompt as one line, without what was pasted and any line that may hold a secret.
fn own_words(prompt: &str) -> Option<String> {
    if prompt.contains("#skip") || prompt.contains(typed::TAG) || prompt.contains("PRIVATE KEY") {
        return None;
    }
    let (request, _) = paste::sort_lines(prompt);
    if request.len() > MAX_PROMPT_BYTES || request.lines().count() > MAX_PROMPT_LINES {
        return None;
    }
    let lines: Vec<&str> = request
        .lines()
        .filter(|line| !line.starts_with('>') && !secrets::may_be_in(line))
        .collect();
    Some(text::one_line(&lines.join(" "), usize::MAX)).filter(|text| text.len() >= MIN_PROMPT_BYTES)
}
