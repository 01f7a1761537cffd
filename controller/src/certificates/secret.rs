//! The issued certificate, in a Secret that all replicas share. Any of them may renew it: the API server lets one win.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use kube::api::PostParams;
use tokio::sync::watch;

use super::issue::{self, AUTHORITIES, CERTIFICATE, Files, KEY, Terms};
use super::{Credentials, Current, RETRY, acceptor, changes, next_change};
use crate::{Fatal, Tasks};

/// A timer does not count the time for which a machine sleeps.
const LONGEST_WAIT: Duration = Duration::from_mins(10);

struct Keeper {
    api: Api<Secret>,
    name: String,
    terms: Terms,
    served: Files,
}

/// Waits until there is a certificate.
pub(super) async fn follow(api: Api<Secret>, name: String, terms: Terms, tasks: &mut Tasks) -> Current {
    let mut changes = Box::pin(changes(api.clone(), &name));
    let mut keeper = Keeper { api, name, terms, served: Files::new() };
    let (current, receiver) = loop {
        match keeper.refresh().await {
            (Some(first), _) => break watch::channel(first),
            (None, wait) => tokio::time::sleep(wait).await,
        }
    };
    tasks.spawn(async move {
        loop {
            let (new, wait) = keeper.refresh().await;
            if let Some(credentials) = new {
                current.send_replace(credentials);
                tracing::info!("loaded a new certificate");
            }
            next_change(&mut changes, wait).await;
        }
    });
    receiver
}

impl Keeper {
    /// Returns the credentials if they are new, and when to look again.
    async fn refresh(&mut self) -> (Option<Credentials>, Duration) {
        self.try_refresh().await.unwrap_or_else(|error| {
            tracing::warn!(secret = self.name, %error, "cannot read or renew the certificate; will retry");
            (None, RETRY)
        })
    }

    async fn try_refresh(&mut self) -> Result<(Option<Credentials>, Duration), Fatal> {
        let secret = self.api.get_opt(&self.name).await?;
        let data = secret.iter().flat_map(|secret| secret.data.iter().flatten());
        let mut files: Files =
            data.map(|(name, bytes)| (name.clone(), String::from_utf8_lossy(&bytes.0).into())).collect();
        let now = Timestamp::now();
        if issue::renewal(&files, &self.terms).is_none_or(|due| due <= now) {
            files = issue::issue(&files, &self.served, &self.terms, now)?;
            match self.save(secret, &files).await {
                Ok(_) => tracing::info!(secret = self.name, "issued a certificate"),
                Err(kube::Error::Api(status)) if status.code == 409 => return Ok((None, RETRY)),
                Err(error) => return Err(error.into()),
            }
        }
        let due = issue::renewal(&files, &self.terms).unwrap_or(now);
        let wait = due.duration_since(now).unsigned_abs().min(LONGEST_WAIT);
        if files == self.served {
            return Ok((None, wait));
        }
        let file = |name| files.get(name).map_or(&[][..], String::as_bytes);
        let acceptor = acceptor(file(CERTIFICATE), file(KEY))?;
        self.served = files;
        Ok((Some(Credentials { acceptor, authorities: self.served.get(AUTHORITIES).cloned() }), wait))
    }

    async fn save(&self, old: Option<Secret>, files: &Files) -> kube::Result<Secret> {
        let data = Some(files.iter().map(|(name, text)| (name.clone(), ByteString(text.clone().into()))).collect());
        match old {
            Some(old) => self.api.replace(&self.name, &PostParams::default(), &Secret { data, ..old }).await,
            None => {
                let mut secret = Secret { data, ..Secret::default() };
                secret.metadata.name = Some(self.name.clone());
                self.api.create(&PostParams::default(), &secret).await
            }
        }
    }
}
