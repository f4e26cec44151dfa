//! Claude Code.

mod home;
mod hooks;
mod instructions;
mod launch;
mod limits;
mod obstacles;
mod one_shot;
mod options;
mod payload;
mod resources;
mod screen;
mod transcript;
mod turn;

use super::spec::Spec;

pub(super) const SPEC: Spec = Spec {
    name: home::NAME,
    package: "@anthropic-ai/claude-code",
    home_var: home::HOME_VAR,
    home: home::folder,
    distrusts: home::distrusts,
    hooks: hooks::SPEC,
    payload: payload::SPEC,
    launch: launch::SPEC,
    install: hooks::INSTALL,
    instructions: instructions::SPEC,
    limits: limits::SPEC,
    resources: resources::SPEC,
    transcript: transcript::SPEC,
    past_conversations: super::past::of_claude,
    turn: turn::SPEC,
    screen: screen::SPEC,
    one_shot: one_shot::SPEC,
};
