//! Which proxy the environment asks for. The variables are read as curl reads them; ureq's own
//! reading ignores the URL's scheme and most forms of `no_proxy`.

use std::net::IpAddr;

use anyhow::{Context, Result, ensure};
use ureq::{Proxy, ProxyProtocol};

use crate::env::Env;

/// The proxy for `host`, or `None` for a direct connection. One that cannot be used is an error,
/// since going past it is not what the user wants.
pub fn for_host(env: &Env, scheme: &str, host: &str) -> Result<Option<Proxy>> {
    let var = |name: &str| env.var(name).or_else(|| env.var(&name.to_uppercase()));
    // A proxy cannot reach this machine's loopback, and should not see what is sent there.
    let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let mut exceptions = var("no_proxy").unwrap_or_default().split([',', ' ']);
    if is_local || exceptions.any(|entry| covers(entry, host)) {
        return Ok(None);
    }
    for name in [&format!("{scheme}_proxy"), "all_proxy"] {
        if let Some(url) = var(name) {
            // The URL is left out of errors, because it may hold a password.
            let proxy = Proxy::new(url)
                .ok()
                .with_context(|| format!("`{name}` is not a proxy's URL"))?;
            ensure!(
                matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https),
                "`{name}` names a SOCKS proxy, and ctxsup can use only an HTTP proxy"
            );
            return Ok(Some(proxy));
        }
    }
    Ok(None)
}

/// Whether an entry of `no_proxy` is `*`, the host, a domain above it, or a range that holds it.
fn covers(entry: &str, host: &str) -> bool {
    if let Some((network, bits)) = entry.split_once('/') {
        return is_in_range(host, network, bits).unwrap_or(false);
    }
    let domain = entry
        .trim_start_matches(['*', '.'])
        .trim_matches(['[', ']'])
        .to_ascii_lowercase();
    entry == "*" || !domain.is_empty() && (host == domain || host.ends_with(&format!(".{domain}")))
}

fn is_in_range(host: &str, network: &str, bits: &str) -> Option<bool> {
    let same_leading_bits = match (host.parse().ok()?, network.parse().ok()?) {
        (IpAddr::V4(host), IpAddr::V4(network)) => {
            (host.to_bits() ^ network.to_bits()).leading_zeros()
        }
        (IpAddr::V6(host), IpAddr::V6(network)) => {
            (host.to_bits() ^ network.to_bits()).leading_zeros()
        }
        _ => return None,
    };
    Some(same_leading_bits >= bits.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy_host(env: &[(&str, &str)], scheme: &str, host: &str) -> Result<Option<String>> {
        let vars = env.iter().map(|&(name, value)| (name.into(), value.into()));
        let env = Env::new(vars.chain([("HOME".into(), "/home".into())]))?;
        Ok(for_host(&env, scheme, host)?.map(|proxy| proxy.host().to_owned()))
    }

    #[test]
    fn the_schemes_own_variable_comes_first_and_socks_is_never_passed_over() {
        let env = [
            ("HTTPS_PROXY", "http://secure.test:1"),
            ("all_proxy", "socks5://socks.test:1"),
        ];
        assert_eq!(
            proxy_host(&env, "https", "a.test").unwrap().unwrap(),
            "secure.test"
        );
        assert!(proxy_host(&env, "http", "a.test").is_err());
        assert_eq!(proxy_host(&env[..1], "http", "a.test").unwrap(), None);
        assert_eq!(proxy_host(&env, "https", "localhost").unwrap(), None);
    }

    #[test]
    fn no_proxy_takes_domains_ranges_and_spaces() {
        let env = [
            ("https_proxy", "http://p.test:1"),
            ("NO_PROXY", "corp.test, 192.0.2.0/25, .lan.test"),
        ];
        let is_direct = |host| proxy_host(&env, "https", host).unwrap().is_none();
        assert!(
            ["corp.test", "llm.corp.test", "192.0.2.7", "box.lan.test"]
                .into_iter()
                .all(is_direct)
        );
        assert!(!["notcorp.test", "192.0.2.200"].into_iter().any(is_direct));
    }
}
