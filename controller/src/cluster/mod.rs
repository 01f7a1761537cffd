//! Running on Kubernetes: five watches feed the reconcilers, the catalog and the labels of callers.

mod exceptions;
mod labels;
mod parts;
mod publish;
mod reconcile;
mod reviews;
mod status;
mod tokens;
mod workload;

use std::fmt::Debug;
use std::pin::pin;
use std::sync::Arc;

use futures_util::StreamExt;
use gatec_fleet::crd::{ClusterCommitmentSet, CommitmentSet, RuleBundle, Set};
use gatec_fleet::events::Sender;
use k8s_openapi::api::core::v1::{Namespace, Pod};
use kube::core::PartialObjectMeta;
use kube::runtime::reflector::{self, Store};
use kube::runtime::watcher::Event;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;
use tokio::sync::watch;

pub use self::labels::Standpoint;
use self::labels::{Directory, LabelIndex};
use self::parts::Parts;
use self::reconcile::Reconciler;
use self::reviews::Reviews;
use crate::catalog::Publisher;
use crate::due::Grants;
use crate::{Fatal, Tasks};

/// What requests need of the cluster.
pub struct Cluster {
    pub reviews: Reviews,
    pub labels: Directory,
    pub grants: watch::Receiver<Option<Arc<Grants>>>,
}

impl Cluster {
    pub fn namespace_names(&self) -> Vec<String> {
        self.labels.namespaces.keys()
    }

    /// What selectors see of the sender, as it changes.
    pub fn follow(&self, sender: &Sender) -> Standpoint {
        self.labels.follow(sender)
    }
}

pub async fn start(namespace: Option<String>, publisher: Publisher, tasks: &mut Tasks) -> Result<Cluster, Fatal> {
    let advice = "run in a pod, set KUBECONFIG, or pass --standalone DIR";
    let client = Client::try_default().await.map_err(|error| format!("found no cluster; {advice}: {error}"))?;
    let namespace = namespace.unwrap_or_else(|| client.default_namespace().to_owned());
    tracing::info!(namespace, "keeping the bundles of cluster sets here");

    let mut watches = Watches { client: client.clone(), tasks, listing: watch::Sender::new(0) };
    let (bundles, bundle_writer) = reflector::store();
    let parts = Parts { client: client.clone(), cache: bundles, cluster_namespace: namespace.clone() };
    let cluster_sets = watches.reconcile::<ClusterCommitmentSet>(&parts, &publisher);
    let sets = watches.reconcile::<CommitmentSet>(&parts, &publisher);
    let sources = publish::Sources { cluster_sets: cluster_sets.cache(), sets: sets.cache(), parts };
    watches.cache::<RuleBundle>(bundle_writer, move |event| {
        cluster_sets.on_bundle(event);
        sets.on_bundle(event);
    });
    let namespaces = watches.labels::<Namespace>(|meta| meta.name);
    let pods = watches.labels::<Pod>(|meta| meta.uid);
    let listing = watches.listing.subscribe();
    let grants = exceptions::start(&client, namespace, publisher.subscribe(), watch::channel(true).1, tasks);
    let verifier = tokens::Verifier::start(&client, pods.clone(), tasks);
    tasks.spawn(publish::run(sources, listing, publisher));
    Ok(Cluster { reviews: Reviews::new(client, verifier), labels: Directory { namespaces, pods }, grants })
}

trait Watched: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static {}
impl<K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static> Watched for K {}

struct Watches<'a> {
    client: Client,
    tasks: &'a mut Tasks,
    /// How many watches have yet to finish their first list. It also signals each change to a set or a bundle.
    listing: watch::Sender<usize>,
}

impl<'a> Watches<'a> {
    /// For what the catalog does not wait for, so that it is served with an older role or older CRDs too.
    fn apart(client: &Client, tasks: &'a mut Tasks) -> Watches<'a> {
        Watches { client: client.clone(), tasks, listing: watch::Sender::new(0) }
    }

    fn reconcile<K: Set>(&mut self, parts: &Parts, publisher: &Publisher) -> Arc<Reconciler<K>> {
        let (cache, writer) = reflector::store();
        let reconciler = Reconciler::start(cache, parts.clone(), publisher.subscribe(), self.tasks);
        let notified = reconciler.clone();
        self.cache(writer, move |event| notified.on_set(event));
        reconciler
    }

    /// `notify` runs once the cache shows the event.
    fn cache<K: Watched>(
        &mut self,
        mut writer: reflector::store::Writer<K>,
        notify: impl Fn(&Event<K>) + Send + 'static,
    ) {
        let listing = self.listing.clone();
        self.watch(move |event| {
            writer.apply_watcher_event(&event);
            notify(&event);
            listing.send_modify(|_| {});
        });
    }

    fn labels<K: Watched>(&mut self, key: labels::Key) -> LabelIndex {
        let index = LabelIndex::default();
        self.watch::<PartialObjectMeta<K>>(index.updater(key));
        index
    }

    fn watch<K: Watched>(&mut self, mut apply: impl FnMut(Event<K>) + Send + 'static) {
        let listing = self.listing.clone();
        listing.send_modify(|count| *count += 1);
        let events = watcher(Api::<K>::all(self.client.clone()), watcher::Config::default()).default_backoff();
        // These two can each be as large as the rest of an object.
        let events =
            events.modify(|object| (object.meta_mut().managed_fields, object.meta_mut().annotations) = (None, None));
        self.tasks.spawn(async move {
            let (mut events, mut listed) = (pin!(events), false);
            while let Some(event) = events.next().await {
                match event {
                    Ok(event) => {
                        let done = matches!(event, Event::InitDone);
                        apply(event);
                        if done && !std::mem::replace(&mut listed, true) {
                            listing.send_modify(|count| *count -= 1);
                        }
                    }
                    Err(error) => tracing::warn!(
                        resource = %K::plural(&()),
                        %error,
                        "cannot watch; check the API server, the CRDs and the controller's role"
                    ),
                }
            }
        });
    }
}

/// Locks state that no panic can leave half changed.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// A set that is being deleted counts as gone, or we would remake the bundles that the garbage collector removes.
fn living<K: Set>(cache: &Store<K>) -> Vec<Arc<K>> {
    cache.state_filter(|set| set.meta().deletion_timestamp.is_none())
}
