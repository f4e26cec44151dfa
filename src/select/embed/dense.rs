//! A linear layer with weights of one byte each, which is where an encoder spends its time.

use std::ops::Range;

use rten_simd::SimdOp;
use rten_vecmath::{MinMax, Quantize};
use serde::{Deserialize, Serialize};

/// The kernel works on this many tokens and this many outputs at once, which fills the registers.
const TOKENS_PER_TILE: usize = 4;
const OUTPUTS_PER_TILE: usize = 16;
/// One instruction multiplies and adds this many neighbouring inputs.
const INPUTS_PER_STEP: usize = 4;
/// The kernel adds two products in 16 bits, which larger weights could overflow.
const MAX_WEIGHT: u8 = 64;

type Tile = [[i32; OUTPUTS_PER_TILE]; TOKENS_PER_TILE];

/// Proof that this processor has the instructions that the kernel uses.
#[derive(Clone, Copy)]
pub struct Kernel(());

#[derive(Serialize, Deserialize)]
pub struct Dense {
    inputs: usize,
    /// Where its weights are among the bytes of all layers, in the order that the kernel reads.
    weights: Range<usize>,
    /// For each output: the factor that turns its weights into floats, their sum, and its bias.
    scales: Vec<f32>,
    sums: Vec<i32>,
    biases: Vec<f32>,
}

/// A row of values for each token, each value rounded to a byte, as ONNX's `DynamicQuantizeLinear`
/// does it.
pub struct Quantized {
    /// Rows of zeros follow the tokens, up to a whole number of tiles.
    bytes: Vec<u8>,
    tokens: usize,
    scale: f32,
    zero: u8,
}

impl Quantized {
    pub fn new(values: &[f32], width: usize) -> Self {
        let (min, max) = MinMax::new(values).dispatch();
        let (min, max) = (min.min(0.0), max.max(0.0));
        let scale = ((max - min) / f32::from(u8::MAX)).max(f32::MIN_POSITIVE);
        let zero = (-min / scale).round_ties_even() as u8;

        let tokens = values.len() / width;
        let mut scratch = Vec::with_capacity(values.len());
        let room = &mut scratch.spare_capacity_mut()[..values.len()];
        let rounded = Quantize::new(values, room, 1.0 / scale, zero).dispatch();
        let mut bytes = vec![0; tokens.next_multiple_of(TOKENS_PER_TILE) * width];
        bytes[..rounded.len()].copy_from_slice(rounded);
        Self {
            bytes,
            tokens,
            scale,
            zero,
        }
    }
}

impl Dense {
    /// Appends `matrix`, which has a row of signed bytes for each input, to `all_weights`. Returns
    /// `None` if its shape or its values do not suit the kernel.
    pub fn pack(
        matrix: &[u8],
        scales: Vec<f32>,
        biases: Vec<f32>,
        all_weights: &mut Vec<u8>,
    ) -> Option<Self> {
        let outputs = biases.len();
        let inputs = matrix.len().checked_div(outputs)?;
        let is_small = |&weight: &u8| (weight as i8).unsigned_abs() <= MAX_WEIGHT;
        let suits_kernel = inputs > 0
            && inputs * outputs == matrix.len()
            && scales.len() == outputs
            && inputs.is_multiple_of(INPUTS_PER_STEP)
            && outputs.is_multiple_of(OUTPUTS_PER_TILE)
            && matrix.iter().all(is_small);
        if !suits_kernel {
            return None;
        }

        let start = all_weights.len();
        let mut sums = vec![0; outputs];
        for first_output in (0..outputs).step_by(OUTPUTS_PER_TILE) {
            for rows in matrix.chunks_exact(INPUTS_PER_STEP * outputs) {
                for output in first_output..first_output + OUTPUTS_PER_TILE {
                    let step: [u8; INPUTS_PER_STEP] =
                        std::array::from_fn(|row| rows[row * outputs + output]);
                    sums[output] += step.iter().map(|&it| i32::from(it as i8)).sum::<i32>();
                    all_weights.extend(step);
                }
            }
        }
        Some(Self {
            inputs,
            weights: start..all_weights.len(),
            scales,
            sums,
            biases,
        })
    }

    pub fn inputs(&self) -> usize {
        self.inputs
    }

    pub fn outputs(&self) -> usize {
        self.biases.len()
    }

    /// A row of outputs for each token of `input`.
    pub fn apply(&self, kernel: Kernel, all_weights: &[u8], input: &Quantized) -> Vec<f32> {
        let outputs = self.outputs();
        let mut result = vec![0.0; input.tokens * outputs];
        let panels = all_weights[self.weights.clone()].chunks_exact(self.inputs * OUTPUTS_PER_TILE);
        // The weights are the outer loop, so that each is fetched from memory only once.
        for (number, panel) in panels.enumerate() {
            let columns = number * OUTPUTS_PER_TILE..(number + 1) * OUTPUTS_PER_TILE;
            let scales = &self.scales[columns.clone()];
            let sums = &self.sums[columns.clone()];
            let biases = &self.biases[columns.start..][..OUTPUTS_PER_TILE];
            let factors: [f32; OUTPUTS_PER_TILE] = std::array::from_fn(|i| input.scale * scales[i]);
            let offsets: [i32; OUTPUTS_PER_TILE] =
                std::array::from_fn(|i| i32::from(input.zero) * sums[i]);

            let input_tiles = input.bytes.chunks_exact(TOKENS_PER_TILE * self.inputs);
            let result_tiles = result.chunks_mut(TOKENS_PER_TILE * outputs);
            for (input_rows, result_rows) in input_tiles.zip(result_tiles) {
                let tile = kernel.multiply(input_rows, panel);
                for (products, row) in tile.iter().zip(result_rows.chunks_exact_mut(outputs)) {
                    let mut values = [0.0; OUTPUTS_PER_TILE];
                    for i in 0..OUTPUTS_PER_TILE {
                        values[i] = (products[i] - offsets[i]) as f32 * factors[i] + biases[i];
                    }
                    row[columns.clone()].copy_from_slice(&values);
                }
            }
        }
        result
    }
}

#[cfg(target_arch = "x86_64")]
impl Kernel {
    pub fn detect() -> Option<Self> {
        is_x86_feature_detected!("avx2").then_some(Self(()))
    }

    fn multiply(self, rows: &[u8], panel: &[u8]) -> Tile {
        // SAFETY: a `Kernel` exists only if the processor has AVX2.
        unsafe { multiply_with_avx2(rows, panel) }
    }
}

#[cfg(not(target_arch = "x86_64"))]
impl Kernel {
    pub fn detect() -> Option<Self> {
        None
    }

    fn multiply(self, _rows: &[u8], _panel: &[u8]) -> Tile {
        unreachable!("there is no kernel for this processor")
    }
}

/// The dot product of each of the tile's `rows` with the weights of each output in `panel`.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn multiply_with_avx2(rows: &[u8], panel: &[u8]) -> Tile {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    const BYTES_PER_STEP: usize = OUTPUTS_PER_TILE * INPUTS_PER_STEP;
    let (steps, _) = panel.as_chunks::<BYTES_PER_STEP>();
    let (inputs, _) = rows.as_chunks::<INPUTS_PER_STEP>();
    // Slices of a known length spare the loop its bounds checks.
    let row = |number: usize| &inputs[number * steps.len()..][..steps.len()];
    let rows: [_; TOKENS_PER_TILE] = [row(0), row(1), row(2), row(3)];
    let ones = _mm256_set1_epi16(1);
    let mut totals = [[_mm256_setzero_si256(); 2]; TOKENS_PER_TILE];
    for (step, weights) in steps.iter().enumerate() {
        // SAFETY: both types are plain integers of the same total size.
        let weights = unsafe { transmute::<[u8; BYTES_PER_STEP], [__m256i; 2]>(*weights) };
        for row in 0..TOKENS_PER_TILE {
            let four_inputs = _mm256_set1_epi32(i32::from_ne_bytes(rows[row][step]));
            for half in 0..2 {
                let sums_of_two = _mm256_maddubs_epi16(four_inputs, weights[half]);
                let sums_of_four = _mm256_madd_epi16(sums_of_two, ones);
                totals[row][half] = _mm256_add_epi32(totals[row][half], sums_of_four);
            }
        }
    }
    // SAFETY: as above.
    unsafe { transmute::<[[__m256i; 2]; TOKENS_PER_TILE], Tile>(totals) }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use proptest::collection::vec;

    use super::*;

    const INPUTS: usize = 8;
    const OUTPUTS: usize = 32;

    proptest::proptest! {
        #[test]
        fn the_result_is_the_plain_matrix_product(
            weights in vec(-64..=64i8, INPUTS * OUTPUTS),
            rows in vec(vec(-9.0..9.0f32, INPUTS), 1..10),
        ) {
            let matrix: Vec<u8> = weights.iter().map(|&weight| weight as u8).collect();
            let biases: Vec<f32> = (0..OUTPUTS).map(|output| output as f32).collect();
            let mut packed = vec![0; 3];
            let dense = Dense::pack(&matrix, vec![0.5; OUTPUTS], biases, &mut packed).unwrap();
            let input = Quantized::new(&rows.concat(), INPUTS);
            let kernel = Kernel::detect().expect("this test needs AVX2");
            let result = dense.apply(kernel, &packed, &input);

            assert_eq!(result.len(), rows.len() * OUTPUTS);
            for (position, actual) in result.into_iter().enumerate() {
                let (token, output) = (position / OUTPUTS, position % OUTPUTS);
                let mut expected = output as f32;
                for i in 0..INPUTS {
                    let byte = input.bytes[token * INPUTS + i];
                    let value = (f32::from(byte) - f32::from(input.zero)) * input.scale;
                    assert!((value - rows[token][i]).abs() <= input.scale);
                    expected += value * f32::from(weights[i * OUTPUTS + output]) * 0.5;
                }
                assert!((actual - expected).abs() < 0.01, "{actual} is not {expected}");
            }
        }
    }

    #[test]
    fn weights_that_could_overflow_and_odd_shapes_are_refused() {
        let pack = |weight: u8, inputs: usize, outputs: usize| {
            let (matrix, floats) = (vec![weight; inputs * outputs], vec![1.0; outputs]);
            Dense::pack(&matrix, floats.clone(), floats, &mut Vec::new()).is_some()
        };
        assert!(pack(64, 4, 16));
        assert!(!pack(65, 4, 16) && !pack(1, 3, 16) && !pack(1, 4, 15) && !pack(1, 4, 0));
    }
}
