//! A certificate that someone else keeps in files.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::sync::watch;

use super::{Credentials, Current, acceptor};
use crate::{Fatal, Tasks};

const POLL: Duration = Duration::from_secs(1);

/// The certificate, its key, and the authorities.
type Contents = Result<(String, String, Option<String>), String>;

/// A pair that does not load, as between the writes of a rotation, leaves the one before in use.
pub fn follow(certificate: PathBuf, key: PathBuf, ca: Option<PathBuf>, tasks: &mut Tasks) -> Result<Current, Fatal> {
    // cert-manager writes no authority, or an empty one, for a public issuer.
    let authorities = move || read(ca.as_ref()?).ok().filter(|pem| !pem.trim().is_empty());
    let read_all = move || Ok((read(&certificate)?, read(&key)?, authorities()));
    let mut seen = read_all();
    let (current, receiver) = watch::channel(load(&seen)?);
    tasks.spawn(async move {
        loop {
            tokio::time::sleep(POLL).await;
            let contents = read_all();
            if contents != seen {
                match load(&contents).map(|credentials| current.send_replace(credentials)) {
                    Ok(_) => tracing::info!("loaded a new certificate"),
                    Err(error) => tracing::warn!(error, "keeping the old certificate"),
                }
                seen = contents;
            }
        }
    });
    Ok(receiver)
}

fn read(path: &Path) -> Result<String, String> {
    gatec_gate::input::pem(path).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

fn load(contents: &Contents) -> Result<Credentials, String> {
    let (certificate, key, authorities) = contents.as_ref()?;
    Ok(Credentials { acceptor: acceptor(certificate.as_bytes(), key.as_bytes())?, authorities: authorities.clone() })
}
