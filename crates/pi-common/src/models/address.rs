//! Telling the user's own machines from the internet.

use std::net::IpAddr;

/// The endings of names that only a private network resolves.
const PRIVATE_DOMAINS: [&str; 7] = [".localhost", ".local", ".lan", ".home", ".home.arpa", ".internal", ".ts.net"];

/// Whether a URL's host, as JavaScript's `URL` gives it, is this machine or one on a private network.
pub fn is_private(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']).trim_end_matches('.');
    match host.parse().map(|address: IpAddr| address.to_canonical()) {
        Ok(IpAddr::V4(address)) => {
            // Tailscale and its like hand out 100.64.0.0/10.
            let is_shared = matches!(address.octets(), [100, 64..=127, ..]);
            address.is_loopback()
                || address.is_private()
                || address.is_link_local()
                || address.is_unspecified()
                || is_shared
        }
        Ok(IpAddr::V6(address)) => {
            address.is_loopback()
                || address.is_unique_local()
                || address.is_unicast_link_local()
                || address.is_unspecified()
        }
        Err(_) => !host.is_empty() && (!host.contains('.') || PRIVATE_DOMAINS.iter().any(|end| host.ends_with(end))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loopback_private_ranges_and_private_names_are_private() {
        let private =
            ["localhost", "127.0.0.1", "[::1]", "0.0.0.0", "192.168.1.9", "100.70.1.2", "gpu-box", "nas.local."];
        let public = ["", "api.openai.com", "localhost.example.com", "172.32.0.1", "100.128.0.1", "[2001:db8::1]"];
        assert!(private.iter().all(|host| is_private(host)) && !public.iter().any(|host| is_private(host)));
    }
}
