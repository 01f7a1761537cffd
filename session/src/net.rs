//! What every HTTP client of ours does alike.

use reqwest::{Certificate, ClientBuilder, Response, Url};

/// A client that follows no redirect, since a credential must reach only the server that it was given for.
pub fn client() -> ClientBuilder {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is the one provider that we build")]
    rustls::crypto::ring::default_provider().install_default().ok();
    reqwest::Client::builder()
        .user_agent(concat!("gatec/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
}

pub fn is_loopback(url: &Url) -> bool {
    url.host_str().is_some_and(gatec_gate::facts::url::is_loopback)
}

/// `None` when there is no certificate in `pem`.
pub fn certificates(pem: &str) -> Option<Vec<Certificate>> {
    Certificate::from_pem_bundle(pem.as_bytes()).ok().filter(|found| !found.is_empty())
}

/// `None` for a body of more than `limit` bytes.
pub async fn body(mut response: Response, limit: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            return Ok(None);
        }
    }
    Ok(Some(body))
}

/// The cause that a person can act on, such as an unknown certificate, is at the end of the chain.
pub fn describe(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(std::error::Error::source(error), |cause| cause.source());
    causes.last().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}
