//! The HTTP client, for the LLM selector.

use std::sync::Arc;

use anyhow::{Context, Result};
use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

use super::proxy;
use crate::env::Env;

/// Settings for talking to `url`. They trust the system's certificates, since companies add their
/// own.
pub fn client(env: &Env, url: &str) -> Result<ConfigBuilder<AgentScope>> {
    #[expect(
        deprecated,
        reason = "only for lacking post-quantum key exchange; see Cargo.toml for why it is ring"
    )]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(ring);
    let client = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .http_status_as_error(false)
        .user_agent(concat!("ctxsup/", env!("CARGO_PKG_VERSION")));
    let is_plain = url.to_ascii_lowercase().starts_with("http:");
    let scheme = if is_plain { "http" } else { "https" };
    let host = host(url).context("the URL has no host")?;
    Ok(client.proxy(proxy::for_host(env, scheme, &host)?))
}

pub fn host(url: &str) -> Option<String> {
    Some(
        url.parse::<Uri>()
            .ok()?
            .host()?
            .trim_matches(['[', ']'])
            .to_ascii_lowercase(),
    )
}
