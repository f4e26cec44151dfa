//! Runs any embedding model as the graph in its ONNX file.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool, op_registry};
use rten_tensor::prelude::*;
use rten_tensor::{NdTensor, NdTensorView};

pub struct OnnxGraph {
    model: Model,
    input_ids: NodeId,
    output: NodeId,
}

/// One thread to run a graph on, started on first use. More threads do not speed up a short text,
/// so a build embeds several texts at once, each on a thread of its own.
#[derive(Default)]
pub struct ModelThread(OnceLock<Arc<ThreadPool>>);

impl OnnxGraph {
    pub fn load(weights: &Path) -> Result<Self> {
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
        })
    }

    /// The vectors of the tokens, one after another.
    pub fn run(&self, thread: &ModelThread, ids: &[i32]) -> Result<Vec<f32>> {
        let shape = [1, ids.len()];
        let mut inputs = vec![(self.input_ids, NdTensorView::from_data(shape, ids).into())];
        for (name, value) in [("attention_mask", 1), ("token_type_ids", 0)] {
            if let Some(node) = self.model.find_node(name) {
                inputs.push((node, NdTensor::<i32, 2>::full(shape, value).into()));
            }
        }
        let pool = thread
            .0
            .get_or_init(|| Arc::new(ThreadPool::with_num_threads(1)));
        let options = RunOptions::default().with_thread_pool(Some(pool.clone()));
        let [output] = self
            .model
            .run_n(inputs, [self.output], Some(options))
            .context("the model failed")?;
        let tokens = NdTensor::<f32, 3>::try_from(output).ok();
        let tokens = tokens
            .filter(|tokens| tokens.size(1) == ids.len())
            .context("the model gives no vector for each token")?;
        Ok(tokens.to_vec())
    }
}
