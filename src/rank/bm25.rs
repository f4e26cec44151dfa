//! The two factors of BM25: how often a text has a term, and how rare the term is. Each is scaled
//! to 0..1, so that one threshold holds for three docs and for thousands.

/// BM25's two parameters.
pub struct Curve {
    /// The count that earns half of a term's weight.
    pub k1: f32,
    /// How fully a text's length is held against it.
    pub b: f32,
}

const USUAL: Curve = Curve { k1: 2.0, b: 0.6 };

impl Curve {
    /// A count, discounted for a text that is longer than the mean.
    pub fn per_length(&self, count: f32, length: f32, mean_length: f32) -> f32 {
        count / (1.0 - self.b + self.b / mean_length.max(1.0) * length)
    }

    /// Each repeat of a term counts for less than the last.
    pub fn saturate(&self, count: f32) -> f32 {
        count / (count + self.k1)
    }
}

/// How well a term that `holders` of `total` texts contain tells them apart: 1 when a single text
/// has it.
pub fn rarity(holders: usize, total: usize) -> f32 {
    let idf = |holders: f32| ((total as f32 + 1.0) / (holders + 0.5)).ln();
    idf(holders.max(1) as f32).max(0.0) / idf(1.0).max(f32::EPSILON)
}

pub fn per_length(count: f32, length: f32, mean_length: f32) -> f32 {
    USUAL.per_length(count, length, mean_length)
}

pub fn saturate(count: f32) -> f32 {
    USUAL.saturate(count)
}
