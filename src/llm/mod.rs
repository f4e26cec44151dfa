//! Asking a language model which docs a prompt needs, or which instructions conflict.
//!
//! A [`Consultation`] becomes a `question`, which `model` puts to an OpenAI-compatible `server` or
//! to the user's own CLI (`own_cli`). `answer` reads the paths in the reply. With `background`, all
//! of that happens in a process of its own, which leaves the paths in the DB.

pub mod answer;
pub mod background;
mod child;
pub mod conflicts;
mod consultation;
mod http;
mod model;
mod own_cli;
mod proxy;
mod question;
mod server;

pub use consultation::{Consultation, Earlier, Offered};
pub use model::Model;
pub use question::{Question, failure_of};
