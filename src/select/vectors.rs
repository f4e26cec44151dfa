//! The embeddings of one project's docs by one model, as they are cached: a byte for each dimension.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::model::Files;
use crate::cache;

/// Raise it when the layout changes, or the way that a doc is cut into chunks.
const FORMAT: u64 = 3;

#[derive(Default, Serialize, Deserialize)]
pub struct Vectors {
    pub sets: Vec<Set>,
    pub rows: Vec<Row>,
    #[serde(skip)]
    values: Vec<u8>,
}

/// The rows of one doc: its card, its chunks, and last their mean.
#[derive(Clone, Serialize, Deserialize)]
pub struct Set {
    /// The hash of the doc's path.
    pub path: u64,
    /// Of the content that was embedded.
    pub key: u64,
    pub rows: std::ops::Range<usize>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Row {
    /// The hash of the text.
    pub text: u64,
    pub section: u32,
    /// What the bytes are to be multiplied by.
    scale: f32,
}

/// A unit vector in bytes.
#[derive(Clone, Debug)]
pub struct Vector {
    scale: f32,
    values: Vec<u8>,
}

impl Vector {
    pub fn new(values: &[f32]) -> Self {
        let scale = values
            .iter()
            .fold(f32::EPSILON, |most, value| value.abs().max(most))
            / 127.0;
        Self {
            scale,
            values: values
                .iter()
                .map(|value| (value / scale).round() as i8 as u8)
                .collect(),
        }
    }

    pub fn floats(&self) -> impl Iterator<Item = f32> {
        self.values
            .iter()
            .map(|&value| f32::from(value as i8) * self.scale)
    }
}

pub fn file(folder: &Path, model: &Files) -> PathBuf {
    folder.join(format!("vectors-{:016x}", model.fingerprint))
}

impl Vectors {
    pub fn load(file: &Path) -> Self {
        cache::load(file, FORMAT)
            .map_or_else(Self::default, |(head, values)| Self { values, ..head })
    }

    pub fn save(&self, file: &Path) -> Result<()> {
        cache::save(file, FORMAT, self, &self.values)
    }

    pub fn push(
        &mut self,
        path: u64,
        key: u64,
        rows: impl IntoIterator<Item = (u64, u32, Vector)>,
    ) {
        let first = self.rows.len();
        for (text, section, Vector { scale, values }) in rows {
            self.rows.push(Row {
                text,
                section,
                scale,
            });
            self.values.extend(values);
        }
        self.sets.push(Set {
            path,
            key,
            rows: first..self.rows.len(),
        });
    }

    pub fn copy(&mut self, from: &Self, set: &Set) {
        let rows = set.rows.clone().map(|row| {
            (
                from.rows[row].text,
                from.rows[row].section,
                from.vector(row),
            )
        });
        self.push(set.path, set.key, rows);
    }

    pub fn vector(&self, row: usize) -> Vector {
        Vector {
            scale: self.rows[row].scale,
            values: self.values(row).to_vec(),
        }
    }

    pub fn cosine(&self, row: usize, with: &Vector) -> f32 {
        let products = self
            .values(row)
            .iter()
            .zip(&with.values)
            .map(|(&a, &b)| i32::from(a as i8) * i32::from(b as i8));
        products.fold(0, i32::wrapping_add) as f32 * self.rows[row].scale * with.scale
    }

    fn values(&self, row: usize) -> &[u8] {
        let width = self.values.len() / self.rows.len();
        &self.values[row * width..][..width]
    }
}
