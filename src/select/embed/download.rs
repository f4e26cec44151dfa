//! Fetches the embedding model from a Hugging Face hub.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use ureq::Body;
use ureq::config::RedirectAuthHeaders;

use super::embedder::{Embedder, ModelThread};
use super::model::{self, DEFAULT, ModelFiles, TOKENIZER, WEIGHTS};
use crate::cache;
use crate::config::Config;
use crate::paths::{Paths, create_private};
use crate::select::http;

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
/// How long connecting, and each read, may take unless `HF_HUB_DOWNLOAD_TIMEOUT` says otherwise.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// Is called with the file's name, the bytes received so far, and the file's size if it is known.
pub type Progress<'a> = &'a mut dyn FnMut(&str, u64, Option<u64>);

/// Makes sure that the configured model is there and works, and returns its folder.
pub fn pull(paths: &Paths, config: &Config, progress: Progress) -> Result<PathBuf> {
    let folder = model::folder(paths, config)?;
    if config.model.path.is_some() {
        check_runs(&folder).context("cannot use the folder in `model.path`")?;
        return Ok(folder);
    }
    let hub = Hub {
        paths,
        name: model::name(config)?,
    };
    let models = paths.cache.join("models");
    let _lock = cache::lock(&models)?;
    if hub.verify(&folder).is_ok() {
        return Ok(folder);
    }
    let draft = models.join(".draft");
    let installed = hub.install(&draft, &folder, progress);
    let _ = fs::remove_dir_all(&draft);
    installed.with_context(|| format!("cannot pull {}", hub.name))?;
    Ok(folder)
}

/// Checks that the model in `folder` loads and can embed a text.
fn check_runs(folder: &Path) -> Result<()> {
    let Some(files) = ModelFiles::find(folder) else {
        bail!("{} needs {TOKENIZER} and model.onnx", folder.display());
    };
    try_files(&files)
}

pub fn try_files(files: &ModelFiles) -> Result<()> {
    Embedder::load(files)?.embed(&ModelThread::default(), "a first text", 16)?;
    Ok(())
}

/// One model on the hub, with the environment that says how to reach it.
struct Hub<'a> {
    paths: &'a Paths,
    name: &'a str,
}

impl Hub<'_> {
    /// Downloads into `draft` and then renames that, so that a prompt never sees half a model.
    fn install(&self, draft: &Path, folder: &Path, progress: Progress) -> Result<()> {
        // An interrupted download may have left files there.
        let _ = fs::remove_dir_all(draft);
        self.fetch_all(draft, progress)?;
        self.verify(draft)?;
        let _ = fs::remove_dir_all(folder);
        fs::rename(draft, folder).with_context(|| format!("cannot create {}", folder.display()))
    }

    /// Checks that the model in `folder` runs and, if it is the default, has the pinned checksums.
    fn verify(&self, folder: &Path) -> Result<()> {
        if self.name == DEFAULT {
            for (file, expected) in SHA256 {
                let content =
                    fs::read(folder.join(file)).with_context(|| format!("{file} is missing"))?;
                let digest = Sha256::digest(content);
                let found: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
                ensure!(
                    found == expected,
                    "{file} has the SHA-256 {found}, not {expected}"
                );
            }
        }
        check_runs(folder)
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

    /// Puts one of the model's files into `folder`. Returns `false` if the model has no such file.
    fn fetch(&self, file: &str, folder: &Path, progress: Progress) -> Result<bool> {
        let target = folder.join(file);
        let cannot_write = || format!("cannot write {}", target.display());
        if let Some(cached) = self.find_in_hub_cache(file) {
            fs::copy(cached, &target).with_context(cannot_write)?;
            return Ok(true);
        }
        let Some(body) = self.request(file)? else {
            return Ok(false);
        };
        let total = body.content_length();
        let mut reader = body.into_with_config().limit(MAX_BYTES).reader();
        let mut output = File::create(&target).with_context(cannot_write)?;
        let mut buffer = vec![0; 64 << 10];
        let mut received = 0;
        loop {
            let length = reader
                .read(&mut buffer)
                .with_context(|| format!("the download of {file} broke off"))?;
            if length == 0 {
                return Ok(true);
            }
            output
                .write_all(&buffer[..length])
                .with_context(cannot_write)?;
            received += length as u64;
            progress(file, received, total);
        }
    }

    /// Asks the hub for a file. Returns `None` if the model has no such file.
    fn request(&self, file: &str) -> Result<Option<Body>> {
        ensure!(!self.is_offline(), "HF_HUB_OFFLINE is set");
        let endpoint = self
            .paths
            .var("HF_ENDPOINT")
            .unwrap_or("https://huggingface.co");
        let endpoint = endpoint.trim_end_matches('/');
        let host = http::host(endpoint).context("HF_ENDPOINT is not a URL")?;
        let client = http::client(self.paths, endpoint)?
            .timeout_connect(Some(self.timeout()))
            .timeout_per_read(Some(self.timeout()))
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .build()
            .new_agent();
        let revision = if self.name == DEFAULT {
            REVISION
        } else {
            "main"
        };
        let url = format!("{endpoint}/{}/resolve/{revision}/{file}", self.name);
        let mut request = client.get(url);
        if let Some(token) = self.token() {
            request = request.header("Authorization", format!("Bearer {}", token.trim()));
        }
        let response = request
            .call()
            .with_context(|| format!("cannot reach {host}"))?;
        let status = response.status();
        match status.as_u16() {
            200 => Ok(Some(response.into_body())),
            404 => Ok(None),
            401 | 403 => bail!("{host} answered {status}: check the name, and HF_TOKEN"),
            _ => bail!("{host} answered {status}"),
        }
    }

    fn is_offline(&self) -> bool {
        let value = self.paths.var("HF_HUB_OFFLINE").unwrap_or_default();
        ["1", "on", "yes", "true"].contains(&value.to_ascii_lowercase().as_str())
    }

    fn timeout(&self) -> Duration {
        match self
            .paths
            .var("HF_HUB_DOWNLOAD_TIMEOUT")
            .map(str::parse::<u32>)
        {
            Some(Ok(seconds)) if seconds > 0 => Duration::from_secs(seconds.into()),
            _ => DEFAULT_TIMEOUT,
        }
    }

    /// The folder in which Hugging Face's own clients keep their token and their cache.
    fn home(&self) -> PathBuf {
        match self.paths.var("HF_HOME") {
            Some(folder) => PathBuf::from(folder),
            None => self.paths.cache.with_file_name("huggingface"),
        }
    }

    fn token(&self) -> Option<String> {
        if let Some(token) = self.paths.var("HF_TOKEN") {
            return Some(token.to_owned());
        }
        let file = match self.paths.var("HF_TOKEN_PATH") {
            Some(file) => PathBuf::from(file),
            None => self.home().join("token"),
        };
        fs::read_to_string(file).ok()
    }

    /// The file in the cache of Hugging Face's own clients, if they have downloaded it. This lets a
    /// machine without network access get the model. That cache is only read, never written.
    fn find_in_hub_cache(&self, file: &str) -> Option<PathBuf> {
        let hub_cache = match self.paths.var("HF_HUB_CACHE") {
            Some(folder) => PathBuf::from(folder),
            None => self.home().join("hub"),
        };
        let model = hub_cache.join(format!("models--{}", self.name.replace('/', "--")));
        let revision = if self.name == DEFAULT {
            REVISION.to_owned()
        } else {
            fs::read_to_string(model.join("refs/main")).ok()?
        };
        let cached = model.join("snapshots").join(revision.trim()).join(file);
        cached.is_file().then_some(cached)
    }
}
