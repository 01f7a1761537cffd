//! The server's certificate: from files or issued here, kept current, and made known to those who must trust it.

mod files;
mod issue;
mod publish;
mod secret;

use std::fmt::Debug;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_rustls::TlsAcceptor;

use crate::options::Options;
use crate::{Fatal, Tasks};

const RETRY: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Credentials {
    pub acceptor: TlsAcceptor,
    /// What a client should trust, as PEM. `None` for a public authority.
    pub authorities: Option<String>,
}

pub type Current = watch::Receiver<Credentials>;

/// `None` without TLS.
pub async fn start(options: &Options, tasks: &mut Tasks) -> Result<Option<Current>, Fatal> {
    let current = match (&options.tls_secret, options.tls_cert.clone().zip(options.tls_key.clone())) {
        (Some(name), _) => {
            let terms = issue::Terms { names: options.tls_names.clone(), lifetime: options.tls_lifetime };
            let (client, namespace) = connect(options).await?;
            secret::follow(Api::namespaced(client, &namespace), name.clone(), terms, tasks).await
        }
        (None, Some((certificate, key))) => files::follow(certificate, key, options.tls_ca.clone(), tasks)?,
        (None, None) => return Ok(None),
    };
    if options.inject_settings.is_some() {
        let (client, namespace) = connect(options).await?;
        publish::start(client, &namespace, options.webhook_configuration.clone(), current.clone(), tasks).await;
    }
    Ok(Some(current))
}

async fn connect(options: &Options) -> Result<(Client, String), Fatal> {
    let client = Client::try_default().await.map_err(|error| format!("found no cluster: {error}"))?;
    let namespace = options.namespace.clone().unwrap_or_else(|| client.default_namespace().to_owned());
    Ok((client, namespace))
}

fn acceptor(certificate: &[u8], key: &[u8]) -> Result<TlsAcceptor, String> {
    let chain = CertificateDer::pem_slice_iter(certificate).collect::<Result<Vec<_>, _>>().ok();
    let chain = chain.filter(|chain| !chain.is_empty()).ok_or("--tls-cert holds no PEM certificate")?;
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| "--tls-key holds no PEM private key")?;
    let provider = CryptoProvider::get_default().ok_or("no TLS provider is installed")?.clone();
    let config = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = config.map_err(|error| error.to_string())?.with_no_client_auth().with_single_cert(chain, key);
    Ok(Arc::new(config.map_err(|error| format!("--tls-cert and --tls-key do not go together: {error}"))?).into())
}

/// An item whenever the object may have changed. The right to watch that one name is enough.
fn changes<K>(api: Api<K>, name: &str) -> impl Stream<Item = ()> + Send + use<K>
where
    K: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
{
    watcher(api, watcher::Config::default().fields(&format!("metadata.name={name}"))).default_backoff().map(drop)
}

async fn next_change(changes: &mut (impl Stream<Item = ()> + Unpin), at_most: Duration) {
    futures_util::future::select(changes.next(), pin!(sleep(at_most))).await;
}
