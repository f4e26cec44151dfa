//! A quantized BERT encoder whose weights are ready to use as they are read from a cache.
//!
//! The ONNX runtime spends far longer on loading a model than on running it for one prompt, and a
//! hook without a supervisor has to load it for each prompt. This encoder computes the same vectors
//! with almost nothing to load.

use std::fs::File;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result, ensure};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};
use serde::{Deserialize, Serialize};

use super::dense::{Dense, Kernel, Quantized};

/// BERT adds this to a variance before it divides by it.
const EPSILON: f32 = 1e-12;
/// Attention is computed for this many values at once, so that the compiler keeps them in
/// registers. The size of a head must be a multiple of it.
pub const LANES: usize = 32;

/// All of the model but its large matrices, which are in [`Weights`].
#[derive(Serialize, Deserialize)]
pub struct Bert {
    pub head_size: usize,
    pub words: Table,
    pub token_types: Table,
    pub positions: Table,
    pub norm: Norm,
    pub layers: Vec<Layer>,
}

pub struct Weights {
    pub kernel: Kernel,
    /// The weights of every [`Dense`].
    pub dense: Vec<u8>,
    /// The ONNX file, which holds every [`Table`].
    pub onnx: File,
}

/// A row of bytes for each token or position. The tables are half of the model and a text needs
/// few of their rows, so rows are read from the ONNX file when they are needed.
#[derive(Serialize, Deserialize)]
pub struct Table {
    pub offset: usize,
    pub rows: usize,
    pub scale: f32,
    pub zero: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Norm {
    pub scales: Vec<f32>,
    pub biases: Vec<f32>,
}

#[derive(Serialize, Deserialize)]
pub struct Layer {
    pub query: Dense,
    pub key: Dense,
    pub value: Dense,
    pub attention_output: Dense,
    pub attention_norm: Norm,
    pub intermediate: Dense,
    pub output: Dense,
    pub output_norm: Norm,
}

impl Bert {
    /// The number of values in a token's vector.
    pub fn width(&self) -> usize {
        self.norm.scales.len()
    }

    /// The vectors of the tokens, one after another.
    pub fn run(&self, weights: &Weights, ids: &[i32]) -> Result<Vec<f32>> {
        let mut states = vec![0.0; ids.len() * self.width()];
        let rows = states.chunks_exact_mut(self.width());
        for (position, (state, &id)) in rows.zip(ids).enumerate() {
            self.words.add_row(&weights.onnx, id as usize, state)?;
            self.token_types.add_row(&weights.onnx, 0, state)?;
            self.positions.add_row(&weights.onnx, position, state)?;
        }
        self.norm.apply(&mut states);
        for layer in &self.layers {
            self.run_layer(layer, weights, &mut states);
        }
        Ok(states)
    }

    fn run_layer(&self, layer: &Layer, weights: &Weights, states: &mut [f32]) {
        let apply =
            |dense: &Dense, input: &Quantized| dense.apply(weights.kernel, &weights.dense, input);
        let quantize_and_apply =
            |dense: &Dense, input: &[f32]| apply(dense, &Quantized::new(input, dense.inputs()));

        let input = Quantized::new(states, self.width());
        let attended = self.attend(
            &apply(&layer.query, &input),
            &apply(&layer.key, &input),
            &apply(&layer.value, &input),
        );
        add(
            states,
            &quantize_and_apply(&layer.attention_output, &attended),
        );
        layer.attention_norm.apply(states);

        let mut widened = quantize_and_apply(&layer.intermediate, states);
        Gelu {}.map_mut(&mut widened);
        add(states, &quantize_and_apply(&layer.output, &widened));
        layer.output_norm.apply(states);
    }

    /// For each token and head, the mean of all tokens' values, weighted by how well their keys
    /// match its query.
    fn attend(&self, queries: &[f32], keys: &[f32], values: &[f32]) -> Vec<f32> {
        let width = self.width();
        let tokens = queries.len() / width;
        let padded_tokens = tokens.next_multiple_of(LANES);
        let temperature = 1.0 / (self.head_size as f32).sqrt();

        let mut keys_by_dimension = vec![0.0; width * padded_tokens];
        for (token, key) in keys.chunks_exact(width).enumerate() {
            for (dimension, &value) in key.iter().enumerate() {
                keys_by_dimension[dimension * padded_tokens + token] = value;
            }
        }

        let mut result = vec![0.0; queries.len()];
        let mut shares = vec![0.0; padded_tokens];
        for head in (0..width).step_by(self.head_size) {
            let head_keys = &keys_by_dimension[head * padded_tokens..];
            for token in 0..tokens {
                let own = token * width + head..token * width + head + self.head_size;
                mix_rows(&queries[own.clone()], head_keys, padded_tokens, &mut shares);
                let shares = &mut shares[..tokens];
                shares.iter_mut().for_each(|share| *share *= temperature);
                Softmax::new_mut(shares).dispatch();
                mix_rows(shares, &values[head..], width, &mut result[own]);
            }
        }
        result
    }
}

/// Sets `result` to the sum of the rows, each multiplied by its factor. A row starts every `stride`
/// values.
fn mix_rows(factors: &[f32], rows: &[f32], stride: usize, result: &mut [f32]) {
    let mix = MixRows {
        factors,
        rows,
        stride,
        result,
    };
    mix.dispatch();
}

/// As a [`SimdOp`], the loop is compiled for the widest vectors that the processor has.
struct MixRows<'a> {
    factors: &'a [f32],
    rows: &'a [f32],
    stride: usize,
    result: &'a mut [f32],
}

impl SimdOp for MixRows<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, _: I) {
        let (blocks, _) = self.result.as_chunks_mut::<LANES>();
        for (number, block) in blocks.iter_mut().enumerate() {
            let mut sums = [0.0; LANES];
            let mut start = number * LANES;
            for factor in self.factors {
                let row = &self.rows[start..start + LANES];
                for lane in 0..LANES {
                    sums[lane] += factor * row[lane];
                }
                start += self.stride;
            }
            *block = sums;
        }
    }
}

fn add(sums: &mut [f32], values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

impl Table {
    fn add_row(&self, onnx: &File, row: usize, sums: &mut [f32]) -> Result<()> {
        ensure!(row < self.rows, "the model has no row {row}");
        let mut bytes = vec![0; sums.len()];
        let offset = self.offset + row * sums.len();
        onnx.read_exact_at(&mut bytes, offset as u64)
            .context("cannot read the model")?;
        for (sum, byte) in sums.iter_mut().zip(bytes) {
            *sum += (f32::from(byte) - self.zero) * self.scale;
        }
        Ok(())
    }
}

impl Norm {
    fn apply(&self, states: &mut [f32]) {
        let width = self.scales.len();
        for state in states.chunks_exact_mut(width) {
            let mean = Sum::new(state).dispatch() / width as f32;
            let variance = SumSquareSub::new(state, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: 1.0 / (variance + EPSILON).sqrt(),
                element_scale: Some(&self.scales),
                bias: 0.0,
                element_bias: Some(&self.biases),
            };
            Normalize::new_mut(state, options).dispatch();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attention_follows_its_definition() {
        const WIDTH: usize = 4 * LANES;
        let table = || Table {
            offset: 0,
            rows: 0,
            scale: 1.0,
            zero: 0.0,
        };
        for (head_size, tokens) in [(LANES, 1), (LANES, LANES + 1), (2 * LANES, 5)] {
            let bert = Bert {
                head_size,
                words: table(),
                token_types: table(),
                positions: table(),
                norm: Norm {
                    scales: vec![1.0; WIDTH],
                    biases: vec![0.0; WIDTH],
                },
                layers: Vec::new(),
            };
            let wave = |pace: f32| -> Vec<f32> {
                (0..tokens * WIDTH)
                    .map(|i| (i as f32 * pace).sin())
                    .collect()
            };
            let (queries, keys, values) = (wave(0.7), wave(0.71), wave(2.9));

            for (at, actual) in bert.attend(&queries, &keys, &values).iter().enumerate() {
                let (token, dimension) = (at / WIDTH, at % WIDTH);
                let head = dimension / head_size * head_size;
                let (mut weighted, mut total) = (0.0, 0.0);
                for other in 0..tokens {
                    let product = |i| queries[token * WIDTH + i] * keys[other * WIDTH + i];
                    let score: f32 = (head..head + head_size).map(product).sum();
                    let share = (score / (head_size as f32).sqrt()).exp();
                    weighted += share * values[other * WIDTH + dimension];
                    total += share;
                }
                assert!((actual - weighted / total).abs() < 1e-4);
            }
        }
    }
}
