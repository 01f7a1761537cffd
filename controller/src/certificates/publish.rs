//! Telling the API server, and those who run `gatec inject`, which authority to trust.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use gatec_fleet::inject::{AUTHORITIES_KEY, CONFIG_MAP};
use k8s_openapi::ByteString;
use k8s_openapi::api::admissionregistration::v1::MutatingWebhookConfiguration;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{Patch, PatchParams};
use kube::{Api, Client};
use serde_json::json;

use super::{Current, RETRY, changes, next_change};
use crate::Tasks;

/// Replicas that read a rotated file at different times must not undo each other without pause.
const SHORTEST_WAIT: Duration = Duration::from_millis(500);

struct Audience {
    maps: Api<ConfigMap>,
    webhooks: Api<MutatingWebhookConfiguration>,
    webhook: Option<String>,
}

/// Makes the first attempt before it returns, so that a controller that is ready is also trusted.
pub(super) async fn start(
    client: Client,
    namespace: &str,
    webhook: Option<String>,
    mut current: Current,
    tasks: &mut Tasks,
) {
    let audience = Audience { maps: Api::namespaced(client.clone(), namespace), webhooks: Api::all(client), webhook };
    let of_webhook = audience.webhook.iter().map(|name| changes(audience.webhooks.clone(), name).boxed());
    let mut changes = stream::select_all(of_webhook.chain([changes(audience.maps.clone(), CONFIG_MAP).boxed()]));
    let mut wait = audience.inform(&mut current).await;
    tasks.spawn(async move {
        loop {
            tokio::select! {
                () = next_change(&mut changes, wait) => tokio::time::sleep(SHORTEST_WAIT).await,
                Ok(()) = current.changed() => {}
            }
            wait = audience.inform(&mut current).await;
        }
    });
}

impl Audience {
    /// Returns when to try again, if nothing changes.
    async fn inform(&self, current: &mut Current) -> Duration {
        let authorities = current.borrow_and_update().authorities.clone();
        let Some(pem) = authorities else { return Duration::MAX };
        match self.inform_api_server(&pem).await.and(self.inform_people(&pem).await) {
            Ok(()) => Duration::MAX,
            Err(error) => {
                tracing::warn!(%error, "cannot publish the certificate's authority; will retry");
                RETRY
            }
        }
    }

    async fn inform_api_server(&self, pem: &str) -> kube::Result<()> {
        let Some(name) = &self.webhook else { return Ok(()) };
        let Some(configuration) = self.webhooks.get_opt(name).await? else { return Ok(()) };
        let bundle = Some(ByteString(pem.into()));
        let stale = configuration.webhooks.iter().flatten().filter(|webhook| webhook.client_config.ca_bundle != bundle);
        let stale =
            Vec::from_iter(stale.map(|webhook| json!({"name": webhook.name, "clientConfig": {"caBundle": bundle}})));
        if !stale.is_empty() {
            self.webhooks.patch(name, &PatchParams::default(), &Patch::Strategic(json!({"webhooks": stale}))).await?;
        }
        Ok(())
    }

    async fn inform_people(&self, pem: &str) -> kube::Result<()> {
        let Some(map) = self.maps.get_opt(CONFIG_MAP).await? else { return Ok(()) };
        if map.data.unwrap_or_default().get(AUTHORITIES_KEY).is_none_or(|published| published != pem) {
            let patch = Patch::Merge(json!({"data": {AUTHORITIES_KEY: pem}}));
            self.maps.patch(CONFIG_MAP, &PatchParams::default(), &patch).await?;
        }
        Ok(())
    }
}
