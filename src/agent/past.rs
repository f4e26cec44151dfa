//! Where each CLI keeps its past conversations, and reading the prompts in one.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::dispatch::Agent;
use super::transcript::rows;
use super::{one_shot, payload, settings};
use crate::place::Place;

/// The rows that say where a conversation was held stand within this much of its start.
const HEAD_BYTES: u64 = 4 << 20;

pub struct Past {
    pub transcript: PathBuf,
    /// `None` if the transcript is too damaged to say.
    pub folder: Option<PathBuf>,
}

/// Claude names a project's folder after its path, so that `/a/b-c` and `/a/b/c` share one.
pub fn of_claude(place: &Place, roots: &[PathBuf]) -> Vec<Past> {
    let name_of = |root: &PathBuf| {
        root.to_string_lossy()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-")
    };
    let starts: Vec<String> = roots.iter().map(name_of).collect();
    let mut projects = entries(&Agent::Claude.home(place).join("projects"));
    projects.retain(|folder| {
        starts.iter().any(|start| {
            folder
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .starts_with(start)
        })
    });
    let transcripts = projects.iter().flat_map(|folder| transcripts_in(folder));
    transcripts
        .filter_map(|file| located(file, |row| row["cwd"].as_str()))
        .collect()
}

pub fn of_gemini(place: &Place, _roots: &[PathBuf]) -> Vec<Past> {
    let home = Agent::Gemini.home(place);
    let registry = settings::json(&home.join("projects.json"));
    let mut found = Vec::new();
    for (folder, name) in registry["projects"].as_object().into_iter().flatten() {
        let chats = home
            .join("tmp")
            .join(name.as_str().unwrap_or_default())
            .join("chats");
        found.extend(transcripts_in(&chats).map(|transcript| Past {
            transcript,
            folder: Some(folder.into()),
        }));
    }
    found
}

pub fn of_codex(place: &Place, _roots: &[PathBuf]) -> Vec<Past> {
    let walk = ignore::WalkBuilder::new(Agent::Codex.home(place).join("sessions"))
        .standard_filters(false)
        .build();
    let transcripts = walk
        .flatten()
        .map(ignore::DirEntry::into_path)
        .filter(|file| is_transcript(file));
    // The source is an object for a subagent, whose prompts are not the user's.
    transcripts
        .filter_map(|file| {
            located(file, |row| {
                if row["payload"]["source"].is_object() {
                    Some("")
                } else {
                    row["payload"]["cwd"].as_str()
                }
            })
        })
        .collect()
}

/// `None` for a sound transcript that names no folder, and so has no prompt yet.
fn located(transcript: PathBuf, folder_in_row: fn(&Value) -> Option<&str>) -> Option<Past> {
    let (mut folder, mut is_sound) = (None, false);
    rows(&transcript, 0..HEAD_BYTES, |row, _| {
        if let Ok(row) = serde_json::from_slice(row) {
            is_sound = true;
            folder = folder_in_row(&row).map(PathBuf::from);
        }
        if folder.is_some() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    let is_empty = transcript.metadata().is_ok_and(|meta| meta.len() == 0);
    (folder.is_some() || !(is_sound || is_empty)).then_some(Past { transcript, folder })
}

/// Gives `visit` each prompt from the byte `start` on, with the offset after its row. Returns the
/// offset after the last whole row.
pub fn read_prompts(
    agent: Agent,
    transcript: &Path,
    start: u64,
    mut visit: impl FnMut(&str, u64),
) -> Result<u64> {
    let length = transcript.metadata()?.len();
    let mut damaged_at = None;
    // A transcript that has shrunk was written anew.
    let start = if start > length { 0 } else { start };
    let end = rows(transcript, start..length, |row, at| {
        let row_text = row.trim_ascii();
        let is_sound = match one_shot::may_be_prompt(row)
            .then(|| serde_json::from_slice::<Value>(row))
        {
            Some(Ok(parsed)) => {
                if let Some(text) = (agent.spec().one_shot.prompt_in_row)(&parsed) {
                    let text = payload::without(text, "<pasted_content", "</pasted_content");
                    one_shot::typed_part(text.trim_start_matches('>'))
                        .inspect(|typed| visit(typed, at + row.len() as u64));
                }
                true
            }
            Some(Err(_)) => false,
            None => row_text.is_empty() || (row_text.starts_with(b"{") && row_text.ends_with(b"}")),
        };
        damaged_at = (!is_sound).then_some(at);
        if is_sound {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    match damaged_at {
        Some(at) => bail!("the row at byte {at} is not JSON"),
        None => end.context("it cannot be read"),
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect()
}

fn transcripts_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    entries(folder)
        .into_iter()
        .filter(|file| is_transcript(file))
}

fn is_transcript(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "jsonl")
}
