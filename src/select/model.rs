//! Which embedding model is meant, and where its files are.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::config::Config;
use crate::paths::Paths;

pub const DEFAULT: &str = "Xenova/all-MiniLM-L6-v2";
pub const TOKENIZER: &str = "tokenizer.json";
/// Where a model keeps its weights, the fastest first.
pub const WEIGHTS: [&str; 4] = [
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Files {
    pub weights: PathBuf,
    pub tokenizer: PathBuf,
    /// Tells one model's vectors from another's.
    pub fingerprint: u64,
}

/// The name on the hub.
pub fn name(config: &Config) -> Result<&str> {
    let name = config.model.name.as_deref().unwrap_or(DEFAULT);
    let plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    ensure!(
        name.splitn(2, '/').all(plain),
        "`model.name` must look like {DEFAULT}, not {name}"
    );
    Ok(name)
}

/// The folder that `model.path` names, else the one that a download goes to.
pub fn folder(paths: &Paths, config: &Config) -> Result<PathBuf> {
    Ok(match &config.model.path {
        Some(path) => path
            .strip_prefix("~")
            .map_or_else(|_| paths.config.join(path), |rest| paths.home.join(rest)),
        None => paths
            .cache
            .join("models")
            .join(name(config)?.replace('/', "--")),
    })
}

impl Files {
    /// The model to rank with, if it is switched on and all there.
    pub fn in_use(paths: &Paths, config: &Config) -> Option<Self> {
        config
            .model
            .enabled
            .then(|| Self::find(&folder(paths, config).ok()?))?
    }

    pub fn find(folder: &Path) -> Option<Self> {
        let tokenizer = Some(folder.join(TOKENIZER)).filter(|file| file.is_file())?;
        let weights = WEIGHTS
            .iter()
            .map(|name| folder.join(name))
            .find(|file| file.is_file())?;
        // A sample from the middle, where the weights are: hashing them all takes longer than a prompt may.
        let file = File::open(&weights).ok()?;
        let (length, mut sample) = (file.metadata().ok()?.len(), [0; 4096]);
        file.read_at(&mut sample, length / 2).ok()?;
        Some(Self {
            weights,
            tokenizer,
            fingerprint: xxhash_rust::xxh3::xxh3_64_with_seed(&sample, length),
        })
    }
}
