//! The embeddings of one project's docs by one model, cached with one byte for each dimension.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::model::ModelFiles;
use crate::cache;

/// Raise it when the layout changes, or the way that a doc is cut into chunks.
const FORMAT: u64 = 3;

/// A matrix with a row for each embedded text.
#[derive(Default, Serialize, Deserialize)]
pub struct Vectors {
    pub sets: Vec<Set>,
    pub rows: Vec<Row>,
    /// The values of all rows, one row after another.
    #[serde(skip)]
    values: Vec<u8>,
}

/// The rows of one doc: its summary, then its chunks, and last the mean of the chunks.
#[derive(Clone, Serialize, Deserialize)]
pub struct Set {
    pub id: SetId,
    rows: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SetId {
    /// The hash of the doc's path.
    pub path: u64,
    /// The hash of the content that was embedded.
    pub content: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Row {
    pub text_hash: u64,
    pub section: u32,
    /// The factor that turns the row's bytes back into floats.
    scale: f32,
}

/// A row with its values, before it is added to [`Vectors`].
pub struct Embedding {
    pub text_hash: u64,
    pub section: u32,
    pub vector: Vector,
}

/// A vector of length 1, with each value rounded to a signed byte.
#[derive(Clone, Debug)]
pub struct Vector {
    scale: f32,
    values: Vec<u8>,
}

impl Vector {
    pub fn new(floats: &[f32]) -> Self {
        let largest = floats
            .iter()
            .map(|value| value.abs())
            .fold(f32::EPSILON, f32::max);
        let scale = largest / f32::from(i8::MAX);
        let to_byte = |value: &f32| (value / scale).round() as i8 as u8;
        Self {
            scale,
            values: floats.iter().map(to_byte).collect(),
        }
    }

    pub fn floats(&self) -> impl ExactSizeIterator<Item = f32> {
        self.values
            .iter()
            .map(|&value| f32::from(value as i8) * self.scale)
    }
}

impl Set {
    pub fn summary_row(&self) -> usize {
        self.rows.start
    }

    pub fn chunk_rows(&self) -> Range<usize> {
        self.summary_row() + 1..self.mean_row()
    }

    pub fn mean_row(&self) -> usize {
        self.rows.end - 1
    }

    /// Every row but the mean.
    pub fn text_rows(&self) -> Range<usize> {
        self.rows.start..self.mean_row()
    }
}

/// The cache file for the vectors that `model` makes, in a project's search folder.
pub fn file(folder: &Path, model: &ModelFiles) -> PathBuf {
    folder.join(format!("vectors-{:016x}", model.fingerprint))
}

impl Vectors {
    /// The result is empty if the file is missing or damaged.
    pub fn load(file: &Path) -> Self {
        match cache::load(file, FORMAT) {
            Some((head, values)) => Self { values, ..head },
            None => Self::default(),
        }
    }

    pub fn save(&self, file: &Path) -> Result<()> {
        cache::save(file, FORMAT, self, &self.values)
    }

    pub fn push_set(&mut self, id: SetId, embeddings: Vec<Embedding>) {
        let first = self.rows.len();
        for embedding in embeddings {
            self.rows.push(Row {
                text_hash: embedding.text_hash,
                section: embedding.section,
                scale: embedding.vector.scale,
            });
            self.values.extend(embedding.vector.values);
        }
        let rows = first..self.rows.len();
        self.sets.push(Set { id, rows });
    }

    pub fn copy_set(&mut self, from: &Self, set: &Set) {
        let first = self.rows.len();
        for row in set.rows.clone() {
            self.rows.push(from.rows[row]);
            self.values.extend(from.values(row));
        }
        let rows = first..self.rows.len();
        self.sets.push(Set { id: set.id, rows });
    }

    pub fn vector(&self, row: usize) -> Vector {
        Vector {
            scale: self.rows[row].scale,
            values: self.values(row).to_vec(),
        }
    }

    /// Both vectors have length 1, so their cosine is their dot product.
    pub fn cosine(&self, row: usize, other: &Vector) -> f32 {
        let mut dot_product = 0i32;
        for (&a, &b) in self.values(row).iter().zip(&other.values) {
            dot_product = dot_product.wrapping_add(i32::from(a as i8) * i32::from(b as i8));
        }
        dot_product as f32 * self.rows[row].scale * other.scale
    }

    fn values(&self, row: usize) -> &[u8] {
        let width = self.values.len() / self.rows.len();
        &self.values[row * width..][..width]
    }
}
