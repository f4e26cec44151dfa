//! The HTTP client, for the model download and the LLM selector.

use std::net::IpAddr;
use std::sync::Arc;

use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// Settings for talking to `url`. They trust the system's certificates, since companies add their
/// own.
pub fn client(url: &str) -> ConfigBuilder<AgentScope> {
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
    // A proxy from the environment cannot reach this machine's loopback, and should not see what is
    // sent there.
    let is_local =
        |host: String| host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    if host(url).is_some_and(is_local) {
        client.proxy(None)
    } else {
        client
    }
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
