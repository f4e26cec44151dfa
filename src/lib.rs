//! Runs Claude Code, Gemini CLI or Codex in tmux and gives each prompt the project docs it needs, once.
//!
//! The public library is [`main`], the whole command line, and [`append`], which layers one-off instructions over an
//! agent's standing ones.
//!
//! # Map
//!
//! A room uses only the rooms below it.
//!
//! | Room | Job |
//! |---|---|
//! | `cli` | flags and printing, a file per verb; nothing else prints |
//! | `supervisor` | launch, the process in the pane, callbacks, file watching, the relay for a CLI without hooks |
//! | `engine` | event in, injection out: ledger, repeat window, budget, rendering; knows no tmux and no sockets |
//! | `select` | prompt and catalog to ranked docs and resources |
//! | `catalog` | files to docs and resources |
//! | `agent`, `append`, `store`, `tmux` | leaves that do not use one another; vendor knowledge is in `agent` |
//! | `config`, `logfile`, `paths`, `text` | settings, the log, where things are, and how files become text |
//! | `cachefile`, `parallel` | the layout of every binary cache, and what threads share |
//!
//! A prompt goes one way: `cli::hook` → `agent` (payload to event) → `supervisor` → `engine` (`catalog`, `select`,
//! minus what the conversation holds, within budget) → `agent` (reply) or `tmux` (paste) → `store`.

mod agent;
pub mod append;
mod cache;
mod cache_builder;
mod catalog;
mod cli;
mod config;
mod engine;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzz;
mod git;
mod hook;
mod logfile;
mod parallel;
mod paths;
mod process;
mod relay;
mod select;
mod session;
mod sources;
mod store;
mod supervisor;
mod text;
mod tmux;
mod wire;

pub use cli::main;
