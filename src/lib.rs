//! Runs Claude Code, Gemini CLI or Codex in tmux and gives it each of the project's rules when it
//! applies, once.
//!
//! The public library is [`main`], which is the whole command line, and [`append`], which layers
//! one-off instructions over an agent's standing ones.
//!
//! # Modules
//!
//! A module uses only modules in the rows below its own, which a test checks.
//! `docs/architecture.md` follows an event through them.
//!
//! | Module | Job |
//! |---|---|
//! | `cli` | Flags and printing, with a file for each command. Nothing else prints. |
//! | `session`, `supervisor`, `hook` | A session from outside, in its pane, and in a hook |
//! | `relay`, `wire` | The route through tmux, and the messages between our processes |
//! | `engine` | The one path from an event to a delivery, and the ledger |
//! | `sources` | What could be sent: docs, resources, appends and errors in the code |
//! | `project` | All that a project can offer, opened on demand |
//! | `jobs`, `memory` | Work in the background, and the rules that the user has us remember |
//! | `llm`, `eval` | Asking a language model, and scoring a selection |
//! | `rank`, `rules`, `lsp` | Docs by words, docs by when they apply, and language servers |
//! | `catalog` | Finding and reading docs and resources |
//! | `config` | Our settings |
//! | `agent` | All that we know about the CLIs, with a folder for each |
//! | `append`, `store`, `tmux` | One-off instructions, the sessions DB, and talking to tmux |
//! | `cache`, `logfile` | Cache files, and the log |
//! | `place`, `stamp` | Where a session works, and whether a file has changed |
//! | `git` | Repositories |
//! | `env`, `files`, `process` | The user's folders, private files, and other processes |
//! | `notice`, `parallel`, `text`, `watchdog` | Hints, threads, text, and ending a hook in time |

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
mod memory;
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
