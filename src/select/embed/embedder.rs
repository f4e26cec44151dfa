//! Runs the embedding model on the CPU, in this process, to turn a text into a vector of length 1.

use anyhow::{Context, Result, ensure};

use super::bert::{Bert, Weights};
use super::model::ModelFiles;
pub use super::onnx::ModelThread;
use super::onnx::OnnxGraph;
use super::prepared::Prepared;
use super::wordpiece::WordPiece;
use crate::text;

const MAX_TOKENIZER_BYTES: u64 = 32 << 20;

pub struct Embedder {
    tokenizer: WordPiece,
    encoder: Encoder,
}

enum Encoder {
    Bert(Box<Bert>, Weights),
    Onnx(Box<OnnxGraph>),
}

impl Embedder {
    /// The first call for a model also prepares it, so that later calls are faster.
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let load_graph = || {
            OnnxGraph::load(&files.weights)
                .with_context(|| format!("cannot load {}", files.weights.display()))
        };
        if let Some(Prepared { tokenizer, bert }) = Prepared::load(files) {
            let encoder = match bert {
                Some((bert, weights)) => Encoder::Bert(Box::new(bert), weights),
                None => Encoder::Onnx(Box::new(load_graph()?)),
            };
            return Ok(Self { tokenizer, encoder });
        }

        let tokenizer = WordPiece::parse(&text::read(&files.tokenizer, MAX_TOKENIZER_BYTES)?)
            .with_context(|| format!("cannot use {}", files.tokenizer.display()))?;
        let graph = load_graph()?;
        let Prepared { tokenizer, bert } = Prepared::make(files, tokenizer, &graph);
        let encoder = match bert {
            Some((bert, weights)) => Encoder::Bert(Box::new(bert), weights),
            None => Encoder::Onnx(Box::new(graph)),
        };
        Ok(Self { tokenizer, encoder })
    }

    /// The mean of the vectors of the first `max_tokens` tokens, scaled to length 1.
    pub fn embed(&self, thread: &ModelThread, text: &str, max_tokens: usize) -> Result<Vec<f32>> {
        let ids = self.tokenizer.encode(text, max_tokens);
        let tokens = match &self.encoder {
            Encoder::Bert(bert, weights) => bert.run(weights, &ids)?,
            Encoder::Onnx(graph) => graph.run(thread, &ids)?,
        };
        let width = tokens.len() / ids.len();
        ensure!(
            width > 0 && tokens.iter().all(|value| value.is_finite()),
            "the model gives no usable vector"
        );
        let mut sums = vec![0.0; width];
        for token in tokens.chunks_exact(width) {
            for (sum, value) in sums.iter_mut().zip(token) {
                *sum += value;
            }
        }
        Ok(normalize(sums))
    }
}

/// Scales a vector to length 1.
pub fn normalize(mut vector: Vec<f32>) -> Vec<f32> {
    let sum_of_squares: f32 = vector.iter().map(|value| value * value).sum();
    let length = sum_of_squares.sqrt().max(f32::EPSILON);
    for value in &mut vector {
        *value /= length;
    }
    vector
}
