//! Runs Claude Code, Gemini CLI or Codex in tmux and gives each prompt the project docs it needs,
//! once.
//!
//! The public library is [`main`], which is the whole command line, and [`append`], which layers
//! one-off instructions over an agent's standing ones.
//!
//! # Modules
//!
//! A module uses only modules in the rows below its own. `docs/architecture.md` follows a prompt
//! through them.
//!
//! | Module | Job |
//! |---|---|
//! | `cli` | Flags and printing, with a file for each command. Nothing else prints. |
//! | `session` | Starting and resuming a session, and steering it from outside |
//! | `supervisor`, `hook` | The process in the pane, and the client that each hook runs |
//! | `relay` | The route through tmux, for a Codex without hooks |
//! | `wire`, `cache_builder`, `git_refresher` | Messages between our processes, and background work |
//! | `engine` | The one path from an event to a delivery, and the ledger |
//! | `sources` | What could be sent: docs, resources, appends and errors in the code |
//! | `selector`, `lsp` | Asking a language model for docs, and a language server for errors |
//! | `select` | Ranking docs and resources for a prompt |
//! | `catalog` | Finding and reading docs and resources |
//! | `config` | Our settings |
//! | `agent` | All that we know about the CLIs, with a folder for each |
//! | `append`, `store`, `tmux` | One-off instructions, the sessions DB, and talking to tmux |
//! | `cache`, `git`, `logfile`, `process` | Cache files, repositories, the log, other processes |
//! | `watchdog` | Ending a hook in time |
//! | `parallel`, `paths`, `text` | The thread pool, where things are, and how files become text |

mod agent;
pub mod append;
mod cache;
mod catalog;
mod cli;
mod config;
mod engine;
mod env;
mod eval;
mod files;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzz;
mod git;
mod hook;
mod jobs;
mod llm;
mod logfile;
mod lsp;
mod notice;
mod parallel;
mod place;
mod process;
mod project;
mod rank;
mod relay;
mod rules;
mod session;
mod sources;
mod stamp;
mod store;
mod supervisor;
mod text;
mod tmux;
mod watchdog;
mod wire;

pub use cli::main;
