//! Codex. Its public modules serve the relay, which pastes docs when Codex cannot run hooks.

pub mod files;
mod home;
mod hooks;
mod install;
mod instructions;
mod launch;
mod limits;
mod mentions;
mod one_shot;
mod options;
mod overrides;
mod payload;
mod probe;
mod resources;
pub mod rollout;
pub mod screen;
mod transcript;
mod trust;
mod turn;

pub use launch::MAX_ARGUMENT;
pub use mentions::{skill_names, without_mentions};
pub use options::{is_interactive, prompt_position, resumed};

use super::spec::Spec;

pub(super) const SPEC: Spec = Spec {
    name: home::NAME,
    package: "@openai/codex",
    home_var: home::HOME_VAR,
    home: home::folder,
    distrusts: home::distrusts,
    hooks: hooks::SPEC,
    payload: payload::SPEC,
    launch: launch::SPEC,
    install: install::SPEC,
    instructions: instructions::SPEC,
    limits: limits::SPEC,
    resources: resources::SPEC,
    transcript: transcript::SPEC,
    past_conversations: super::past::of_codex,
    turn: turn::SPEC,
    screen: screen::SPEC,
    one_shot: one_shot::SPEC,
};
