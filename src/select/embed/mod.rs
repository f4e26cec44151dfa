//! The embedding model: getting it, running it, and keeping the docs' vectors.
//!
//! `download` fetches the files that `model` names. `embedder` runs them on the tokens that
//! `wordpiece` makes. `build` embeds the `chunks` of each `subject`, and caches them as `vectors`.

pub mod build;
mod chunks;
pub mod download;
pub mod embedder;
pub mod model;
pub mod subject;
pub mod vectors;
pub mod wordpiece;
