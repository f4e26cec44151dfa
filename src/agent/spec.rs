//! The list of what ctxsup must know about a CLI. Nothing has a default, so the compiler rejects a
//! CLI that leaves a question unanswered.

use std::path::PathBuf;

use super::folders::ResourceSpec;
use super::hook_edit::InstallSpec;
use super::hooks::HookSpec;
use super::instructions::InstructionSpec;
use super::launch::LaunchSpec;
use super::limits::LimitSpec;
use super::one_shot::OneShotSpec;
use super::past::Past;
use super::payload::PayloadSpec;
use super::screen::ScreenSpec;
use super::transcript::TranscriptSpec;
use super::turn::TurnSpec;
use crate::place::Place;

pub struct Spec {
    /// The name on our command line, which is also the program's name on `PATH`.
    pub name: &'static str,
    /// The npm package that installs the program.
    pub package: &'static str,
    /// The environment variable that moves the user's settings and conversations.
    pub home_var: &'static str,
    /// The folder with the user's settings.
    pub home: fn(&Place) -> PathBuf,
    /// Whether the user has told the CLI not to trust the working directory.
    pub distrusts: fn(&Place) -> bool,
    pub hooks: HookSpec,
    pub payload: PayloadSpec,
    pub launch: LaunchSpec,
    pub install: InstallSpec,
    pub instructions: InstructionSpec,
    pub limits: LimitSpec,
    pub resources: ResourceSpec,
    pub transcript: TranscriptSpec,
    /// The transcripts of the conversations that were held in these folders, or below them.
    pub past_conversations: fn(&Place, &[PathBuf]) -> Vec<Past>,
    pub turn: TurnSpec,
    pub screen: ScreenSpec,
    pub one_shot: OneShotSpec,
}
