//! Which embedding model is meant, and where its files are.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::cache;
use crate::config::Config;
use crate::paths::Paths;

pub const DEFAULT: &str = "Xenova/all-MiniLM-L6-v2";
pub const TOKENIZER: &str = "tokenizer.json";
/// The places where a model may keep its weights. The quantized ones come first, as they are
/// faster.
pub const WEIGHTS: [&str; 4] = [
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
];

#[derive(Clone, Debug, PartialEq)]
pub struct ModelFiles {
    pub weights: PathBuf,
    pub tokenizer: PathBuf,
    /// Identifies the weights, so that one model's vectors are never used with another model.
    pub fingerprint: u64,
    /// The cache file for a form of the model that loads faster. A model that is only being checked
    /// has none.
    pub prepared: Option<PathBuf>,
}

/// The model's name on the hub. It becomes part of a path and a URL, so its characters are checked.
pub fn name(config: &Config) -> Result<&str> {
    let name = config.model.name.as_deref().unwrap_or(DEFAULT);
    let is_safe = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    ensure!(
        name.splitn(2, '/').all(is_safe),
        "`model.name` must look like {DEFAULT}, not {name}"
    );
    Ok(name)
}

/// The folder that `model.path` names, else the one that a download goes to.
pub fn folder(paths: &Paths, config: &Config) -> Result<PathBuf> {
    let Some(path) = &config.model.path else {
        let folder_name = name(config)?.replace('/', "--");
        return Ok(paths.cache.join("models").join(folder_name));
    };
    Ok(match path.strip_prefix("~") {
        Ok(in_home) => paths.home.join(in_home),
        Err(_) => paths.config.join(path),
    })
}

impl ModelFiles {
    /// The model to rank with, if it is enabled and its files exist.
    pub fn in_use(paths: &Paths, config: &Config) -> Option<Self> {
        if !config.model.enabled {
            return None;
        }
        let mut files = Self::find(&folder(paths, config).ok()?)?;
        files.prepared = Some(cache::prepared_model(paths, &files.weights));
        Some(files)
    }

    pub fn find(folder: &Path) -> Option<Self> {
        let tokenizer = folder.join(TOKENIZER);
        if !tokenizer.is_file() {
            return None;
        }
        let mut candidates = WEIGHTS.iter().map(|name| folder.join(name));
        let weights = candidates.find(|file| file.is_file())?;
        let fingerprint = fingerprint(&weights).ok()?;
        Some(Self {
            weights,
            tokenizer,
            fingerprint,
            prepared: None,
        })
    }
}

/// Hashes the file's length and a sample from its middle, where the weights are. Hashing the whole
/// file would take longer than a prompt may.
fn fingerprint(weights: &Path) -> std::io::Result<u64> {
    let file = File::open(weights)?;
    let length = file.metadata()?.len();
    let mut sample = [0; 4096];
    file.read_at(&mut sample, length / 2)?;
    Ok(xxhash_rust::xxh3::xxh3_64_with_seed(&sample, length))
}
