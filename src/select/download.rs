//! Fetches the embedding model from a Hugging Face hub.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use ureq::config::RedirectAuthHeaders;

use super::embedder::{Embedder, Lane};
use super::http;
use super::model::{self, DEFAULT, Files, TOKENIZER, WEIGHTS};
use crate::cache;
use crate::config::Config;
use crate::paths::{Paths, create_private};

/// The default model is pinned: the ranking's thresholds were measured with exactly these files.
const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";
const SHA256: [(&str, &str); 2] = [
    (
        TOKENIZER,
        "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    ),
    (
        WEIGHTS[0],
        "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    ),
];
const MAX_BYTES: u64 = 2 << 30;
const PATIENCE_SECS: u64 = 30;

/// Told the file's name, the bytes so far, and the bytes in all if they are known.
pub type Progress<'a> = &'a mut dyn FnMut(&str, u64, Option<u64>);

/// Makes sure that the configured model is there and works, and returns its folder.
pub fn pull(paths: &Paths, config: &Config, progress: Progress) -> Result<PathBuf> {
    let folder = model::folder(paths, config)?;
    if config.model.path.is_some() {
        return check(&folder)
            .context("cannot use the folder in `model.path`")
            .map(|()| folder);
    }
    let hub = Hub {
        paths,
        name: model::name(config)?,
    };
    let models = paths.cache.join("models");
    let _lock = cache::lock(&models)?;
    if hub.verify(&folder).and_then(|()| check(&folder)).is_ok() {
        return Ok(folder);
    }
    // A prompt sees the whole model or none. What an interrupted download left goes first.
    let draft = models.join(".draft");
    let _ = fs::remove_dir_all(&draft);
    let fetched = hub
        .fetch_all(&draft, progress)
        .and_then(|()| hub.verify(&draft))
        .and_then(|()| check(&draft));
    let moved = fetched.and_then(|()| {
        let _ = fs::remove_dir_all(&folder);
        fs::rename(&draft, &folder).with_context(|| format!("cannot create {}", folder.display()))
    });
    let _ = fs::remove_dir_all(&draft);
    moved
        .with_context(|| format!("cannot pull {}", hub.name))
        .map(|()| folder)
}

fn check(folder: &Path) -> Result<()> {
    let files = Files::find(folder);
    let files =
        files.with_context(|| format!("{} needs {TOKENIZER} and model.onnx", folder.display()))?;
    Embedder::load(&files)?
        .embed(&Lane::default(), "a first text", 16)
        .map(drop)
}

struct Hub<'a> {
    paths: &'a Paths,
    name: &'a str,
}

impl Hub<'_> {
    fn verify(&self, folder: &Path) -> Result<()> {
        for (file, expected) in SHA256.into_iter().filter(|_| self.name == DEFAULT) {
            let digest = Sha256::digest(
                fs::read(folder.join(file)).with_context(|| format!("{file} is missing"))?,
            );
            let found: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
            ensure!(
                found == expected,
                "{file} has the SHA-256 {found}, not {expected}"
            );
        }
        Ok(())
    }

    fn fetch_all(&self, folder: &Path, progress: Progress) -> Result<()> {
        create_private(&folder.join("onnx"))?;
        ensure!(
            self.fetch(TOKENIZER, folder, progress)?,
            "the hub has no such model, or it has no {TOKENIZER}"
        );
        for file in WEIGHTS {
            if self.fetch(file, folder, progress)? {
                return Ok(());
            }
        }
        bail!("it has no ONNX weights ({})", WEIGHTS.join(", "))
    }

    /// `false` if the model has no such file.
    fn fetch(&self, file: &str, folder: &Path, progress: Progress) -> Result<bool> {
        let target = folder.join(file);
        let cannot_write = || format!("cannot write {}", target.display());
        if let Some(shared) = self.already_fetched(file) {
            return fs::copy(shared, &target)
                .map(|_| true)
                .with_context(cannot_write);
        }
        let offline = self
            .paths
            .var("HF_HUB_OFFLINE")
            .unwrap_or_default()
            .to_ascii_lowercase();
        ensure!(
            !["1", "on", "yes", "true"].contains(&offline.as_str()),
            "HF_HUB_OFFLINE is set"
        );
        let endpoint = self
            .paths
            .var("HF_ENDPOINT")
            .unwrap_or("https://huggingface.co")
            .trim_end_matches('/');
        let host = http::host(endpoint).context("HF_ENDPOINT is not a URL")?;
        let seconds = self
            .paths
            .var("HF_HUB_DOWNLOAD_TIMEOUT")
            .and_then(|value| value.parse::<u32>().ok());
        let patience = Some(Duration::from_secs(
            seconds
                .filter(|&it| it > 0)
                .map_or(PATIENCE_SECS, u64::from),
        ));
        let client = http::client(endpoint)
            .timeout_connect(patience)
            .timeout_per_read(patience);
        let client = client
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .build()
            .new_agent();
        let revision = if self.name == DEFAULT {
            REVISION
        } else {
            "main"
        };
        let mut request = client.get(format!(
            "{endpoint}/{}/resolve/{revision}/{file}",
            self.name
        ));
        if let Some(token) = self.token() {
            request = request.header("Authorization", format!("Bearer {}", token.trim()));
        }
        let response = request
            .call()
            .with_context(|| format!("cannot reach {host}"))?;
        match response.status().as_u16() {
            200 => {}
            404 => return Ok(false),
            401 | 403 => bail!(
                "{host} answered {}: check the name, and HF_TOKEN",
                response.status()
            ),
            _ => bail!("{host} answered {}", response.status()),
        }
        let total = response.body().content_length();
        let mut body = response
            .into_body()
            .into_with_config()
            .limit(MAX_BYTES)
            .reader();
        let mut out = File::create(&target).with_context(cannot_write)?;
        let (mut buffer, mut done) = (vec![0; 64 << 10], 0);
        loop {
            let read = body
                .read(&mut buffer)
                .with_context(|| format!("the download of {file} broke off"))?;
            if read == 0 {
                return Ok(true);
            }
            out.write_all(&buffer[..read]).with_context(cannot_write)?;
            done += read as u64;
            progress(file, done, total);
        }
    }

    fn home(&self) -> PathBuf {
        self.paths.var("HF_HOME").map_or_else(
            || self.paths.cache.with_file_name("huggingface"),
            PathBuf::from,
        )
    }

    fn token(&self) -> Option<String> {
        let file = self
            .paths
            .var("HF_TOKEN_PATH")
            .map_or_else(|| self.home().join("token"), PathBuf::from);
        self.paths
            .var("HF_TOKEN")
            .map(str::to_owned)
            .or_else(|| fs::read_to_string(file).ok())
    }

    /// The file, if Hugging Face's own clients have it in their cache.
    fn already_fetched(&self, file: &str) -> Option<PathBuf> {
        let hub = self
            .paths
            .var("HF_HUB_CACHE")
            .map_or_else(|| self.home().join("hub"), PathBuf::from);
        let model = hub.join(format!("models--{}", self.name.replace('/', "--")));
        let revision = if self.name == DEFAULT {
            REVISION.into()
        } else {
            fs::read_to_string(model.join("refs/main")).ok()?
        };
        Some(model.join("snapshots").join(revision.trim()).join(file)).filter(|file| file.is_file())
    }
}
