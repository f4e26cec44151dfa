//! The embedding model: getting it, running it, and keeping the docs' vectors.
//!
//! `download` fetches the files that `model` names. `embedder` runs them on the tokens that
//! `wordpiece` makes: any model as an `onnx` graph, and a quantized BERT, once it is `prepared`,
//! with the faster `bert`. `build` embeds the `chunks` of each `subject`, and caches them as
//! `vectors`.

mod bert;
pub mod build;
mod chunks;
mod convert;
mod dense;
pub mod download;
pub mod embedder;
pub mod model;
mod onnx;
mod prepared;
pub mod subject;
pub mod vectors;
pub mod wordpiece;
