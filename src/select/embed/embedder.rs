//! Runs the embedding model on the CPU, in this process, to turn a text into a vector of length 1.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool, op_registry};
use rten_tensor::prelude::*;
use rten_tensor::{NdTensor, NdTensorView};

use super::model::ModelFiles;
use super::wordpiece::WordPiece;
use crate::text;

const MAX_TOKENIZER_BYTES: u64 = 32 << 20;

pub struct Embedder {
    model: Model,
    tokenizer: WordPiece,
    input_ids: NodeId,
    output: NodeId,
}

/// One thread to run the model on. More threads do not speed up a short text, so a build embeds
/// several texts at once, each on a thread of its own.
pub struct ModelThread(Arc<ThreadPool>);

impl Default for ModelThread {
    fn default() -> Self {
        Self(Arc::new(ThreadPool::with_num_threads(1)))
    }
}

impl Embedder {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let tokenizer = WordPiece::parse(&text::read(&files.tokenizer, MAX_TOKENIZER_BYTES)?)
            .with_context(|| format!("cannot use {}", files.tokenizer.display()))?;
        Self::load_weights(&files.weights, tokenizer)
            .with_context(|| format!("cannot load {}", files.weights.display()))
    }

    fn load_weights(weights: &Path, tokenizer: WordPiece) -> Result<Self> {
        // These are the operators that exports of BERT encoders use. The others would only enlarge
        // the binary, which every hook has to load.
        #[rustfmt::skip]
        let operators = op_registry!(
            Add, And, Cast, Concat, ConstantOfShape, DequantizeLinear, Div, DynamicQuantizeLinear,
            Equal, Erf, Expand, Flatten, Gather, Gelu, Gemm, Identity, LayerNormalization, MatMul,
            MatMulInteger, Mul, Pow, Range, ReduceMean, Reshape, Shape, Slice, Softmax, Sqrt,
            Squeeze, Sub, Tanh, Transpose, Unsqueeze, Where
        );
        let model = ModelOptions::with_ops(operators)
            .prepack_weights(true)
            .load_file(weights)?;
        let output = *model.output_ids().first().context("it has no output")?;
        Ok(Self {
            input_ids: model.node_id("input_ids")?,
            output,
            model,
            tokenizer,
        })
    }

    /// The mean of the vectors of the first `max_tokens` tokens, scaled to length 1.
    pub fn embed(&self, thread: &ModelThread, text: &str, max_tokens: usize) -> Result<Vec<f32>> {
        let ids = self.tokenizer.encode(text, max_tokens);
        let shape = [1, ids.len()];
        let mut inputs = vec![(
            self.input_ids,
            NdTensorView::from_data(shape, &ids[..]).into(),
        )];
        for (name, value) in [("attention_mask", 1), ("token_type_ids", 0)] {
            if let Some(node) = self.model.find_node(name) {
                inputs.push((node, NdTensor::<i32, 2>::full(shape, value).into()));
            }
        }
        let options = RunOptions::default().with_thread_pool(Some(thread.0.clone()));
        let [output] = self
            .model
            .run_n(inputs, [self.output], Some(options))
            .context("the model failed")?;
        let tokens: NdTensor<f32, 3> = output
            .try_into()
            .context("the model gives no vector for each token")?;
        let mut sum = vec![0.0; tokens.size(2)];
        let width = sum.len();
        for (position, value) in tokens.iter().enumerate() {
            sum[position % width] += value;
        }
        ensure!(
            !sum.is_empty() && sum.iter().all(|value| value.is_finite()),
            "the model gives no usable vector"
        );
        Ok(normalize(sum))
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
