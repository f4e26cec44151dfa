//! The product as a user meets it: the real binary, real folders and real tmux.

mod append;
mod catalog;
mod compat;
mod control;
mod discover;
mod embedding;
mod eval;
mod faults;
mod formats;
mod hook;
mod install;
mod llm;
mod packaging;
mod project;
mod promises;
mod relay;
mod repository;
mod roles;
mod run;
mod sandbox;
mod select;
mod tiers;
mod tools;
mod worktrees;
