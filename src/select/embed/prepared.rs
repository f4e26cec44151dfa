//! A cached form of a model that loads in a few milliseconds.
//!
//! It always has the tokenizer. It has an encoder too if the model is a quantized BERT and this
//! processor has a kernel for it.

use std::fs::File;

use serde::{Deserialize, Serialize};

use super::bert::{Bert, LANES, Weights};
use super::convert;
use super::dense::Kernel;
use super::model::ModelFiles;
use super::onnx::{ModelThread, OnnxGraph};
use super::wordpiece::WordPiece;
use crate::cache::{self, Stamp};

/// Raise it when the layout of anything in [`Head`] or of the weights changes.
const FORMAT: u64 = 1;

/// A converted model must give the graph's vectors for this text.
const TRIAL_TEXT: &str = "Why does the nightly build fail since we moved the tests?";
const MAX_TRIAL_TOKENS: usize = 32;
/// Both encoders round values to bytes at every step. A difference in the last digit of a float can
/// tip one such rounding, and the next ones follow, so equal models do not always reach 1. A wrong
/// size of head, or a missing layer, gives about 0.8 at most.
const MIN_TRIAL_COSINE: f32 = 0.95;

pub struct Prepared {
    pub tokenizer: WordPiece,
    pub bert: Option<(Bert, Weights)>,
}

#[derive(Serialize, Deserialize)]
struct Head {
    /// The files that it was made from.
    sources: [Option<Stamp>; 2],
    tokenizer: WordPiece,
    bert: Option<Bert>,
}

impl Prepared {
    /// `None` if there is no cache, or it is damaged, or the model's files have changed.
    pub fn load(files: &ModelFiles) -> Option<Self> {
        let (head, dense) = cache::load::<Head>(files.prepared.as_ref()?, FORMAT)?;
        if head.sources != stamps(files) {
            return None;
        }
        Some(Self {
            tokenizer: head.tokenizer,
            bert: head.bert.zip(weights(files, dense)),
        })
    }

    /// Converts the model and saves the result. Converting costs more than one use saves, so it is
    /// skipped if the cache cannot be written or another process is already doing it.
    pub fn make(files: &ModelFiles, tokenizer: WordPiece, graph: &OnnxGraph) -> Self {
        let lock = || cache::try_lock(files.prepared.as_ref()?.parent()?, "lock").ok()?;
        let (Some(file), Some(_lock)) = (&files.prepared, lock()) else {
            let bert = None;
            return Self { tokenizer, bert };
        };
        let sources = stamps(files);
        let trial = tokenizer.encode(TRIAL_TEXT, MAX_TRIAL_TOKENS);
        let (bert, weights) = convert_and_try(files, graph, &trial).unzip();
        let head = Head {
            sources,
            tokenizer,
            bert,
        };
        let dense = weights.as_ref().map_or(&[][..], |weights| &weights.dense);
        cache::save_or_warn(file, FORMAT, &head, dense);
        Self {
            tokenizer: head.tokenizer,
            bert: head.bert.zip(weights),
        }
    }
}

fn stamps(files: &ModelFiles) -> [Option<Stamp>; 2] {
    [cache::stamp(&files.weights), cache::stamp(&files.tokenizer)]
}

fn weights(files: &ModelFiles, dense: Vec<u8>) -> Option<Weights> {
    Some(Weights {
        kernel: Kernel::detect()?,
        onnx: File::open(&files.weights).ok()?,
        dense,
    })
}

/// The model as a [`Bert`], if with some size of head that gives the graph's vectors for `trial`.
fn convert_and_try(
    files: &ModelFiles,
    graph: &OnnxGraph,
    trial: &[i32],
) -> Option<(Bert, Weights)> {
    Kernel::detect()?;
    let (mut bert, dense) = convert::read(&std::fs::read(&files.weights).ok()?)?;
    let weights = weights(files, dense)?;
    let expected = graph.run(&ModelThread::default(), trial).ok()?;
    for head_size in [LANES, 2 * LANES] {
        if !bert.width().is_multiple_of(head_size) {
            continue;
        }
        bert.head_size = head_size;
        let actual = bert.run(&weights, trial).ok()?;
        if actual.len() == expected.len() && cosine(&actual, &expected) >= MIN_TRIAL_COSINE {
            return Some((bert, weights));
        }
    }
    None
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}
