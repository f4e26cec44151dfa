//! The embedding model, run on the CPU in this process: text to a unit vector.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool, op_registry};
use rten_tensor::prelude::*;
use rten_tensor::{NdTensor, NdTensorView};

use super::model::Files;
use super::wordpiece::WordPiece;
use crate::text;

const MAX_TOKENIZER_BYTES: u64 = 32 << 20;

pub struct Embedder {
    model: Model,
    tokenizer: WordPiece,
    ids: NodeId,
    output: NodeId,
}

/// One thread to run the model on. A second does not speed up a short text, so texts are embedded side by side.
pub struct Lane(Arc<ThreadPool>);

impl Default for Lane {
    fn default() -> Self {
        Self(Arc::new(ThreadPool::with_num_threads(1)))
    }
}

impl Embedder {
    pub fn load(files: &Files) -> Result<Self> {
        let tokenizer = WordPiece::parse(&text::read(&files.tokenizer, MAX_TOKENIZER_BYTES)?)
            .with_context(|| format!("cannot use {}", files.tokenizer.display()))?;
        let load = || -> Result<Self> {
            // What exports of BERT encoders use. The other operators would only enlarge the binary that each hook loads.
            #[rustfmt::skip]
            let operators = op_registry!(
                Add, And, Cast, Concat, ConstantOfShape, DequantizeLinear, Div, DynamicQuantizeLinear, Equal, Erf,
                Expand, Flatten, Gather, Gelu, Gemm, Identity, LayerNormalization, MatMul, MatMulInteger, Mul, Pow,
                Range, ReduceMean, Reshape, Shape, Slice, Softmax, Sqrt, Squeeze, Sub, Tanh, Transpose, Unsqueeze, Where
            );
            let model = ModelOptions::with_ops(operators)
                .prepack_weights(true)
                .load_file(&files.weights)?;
            let output = *model.output_ids().first().context("it has no output")?;
            Ok(Self {
                ids: model.node_id("input_ids")?,
                output,
                model,
                tokenizer,
            })
        };
        load().with_context(|| format!("cannot load {}", files.weights.display()))
    }

    /// The mean of the vectors of the first `max_tokens` tokens, at length 1.
    pub fn embed(&self, lane: &Lane, text: &str, max_tokens: usize) -> Result<Vec<f32>> {
        let ids = self.tokenizer.encode(text, max_tokens);
        let shape = [1, ids.len()];
        let mut inputs = vec![(self.ids, NdTensorView::from_data(shape, &ids[..]).into())];
        for (name, value) in [("attention_mask", 1), ("token_type_ids", 0)] {
            inputs.extend(
                self.model
                    .find_node(name)
                    .map(|node| (node, NdTensor::<i32, 2>::full(shape, value).into())),
            );
        }
        let options = RunOptions::default().with_thread_pool(Some(lane.0.clone()));
        let [output] = self
            .model
            .run_n(inputs, [self.output], Some(options))
            .context("the model failed")?;
        let tokens: NdTensor<f32, 3> = output
            .try_into()
            .context("the model gives no vector for each token")?;
        let mut sum = vec![0.0; tokens.size(2)];
        tokens
            .iter()
            .zip((0..sum.len()).cycle())
            .for_each(|(value, at)| sum[at] += value);
        ensure!(
            !sum.is_empty() && sum.iter().all(|value| value.is_finite()),
            "the model gives no usable vector"
        );
        Ok(unit(sum))
    }
}

pub fn unit(mut vector: Vec<f32>) -> Vec<f32> {
    let length = vector
        .iter()
        .map(|value| value * value)
        .sum::<f32>()
        .sqrt()
        .max(f32::EPSILON);
    vector.iter_mut().for_each(|value| *value /= length);
    vector
}
