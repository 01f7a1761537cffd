//! Running on Kubernetes. Every replica keeps the catalog from its watches; the leader also runs the reconcilers.

mod census;
mod election;
mod events;
mod exceptions;
mod labels;
mod lean;
mod meters;
mod parts;
mod publish;
mod reconcile;
mod reviews;
mod rollout;
mod shelf;
mod summary;
mod tokens;
mod watches;
mod workers;
mod workload;

use std::sync::Arc;

use gatec_fleet::crd::{ClusterCommitmentSet, CommitmentSet, RuleBundle, Set};
use gatec_fleet::events::Sender;
use k8s_openapi::api::core::v1::{Namespace, Pod};
use kube::runtime::reflector::{self, Store};
use kube::runtime::watcher;
use kube::{Client, Config};
use tokio::sync::watch;

use self::election::Election;
use self::labels::Directory;
pub use self::labels::Standpoint;
use self::meters::METERS;
use self::parts::Parts;
use self::publish::Sources;
use self::reconcile::{Context, Reconciler};
use self::reviews::Reviews;
use self::shelf::Shelf;
use self::watches::{Listing, Watched, Watches};
use self::workers::Workers;
use crate::catalog::Publisher;
use crate::due::Grants;
use crate::options::Options;
use crate::worker::Limits;
use crate::{Fatal, Tasks, store};

const UNFINISHED_PODS: &str = "status.phase!=Succeeded,status.phase!=Failed";

/// What requests need of the cluster.
pub struct Cluster {
    pub reviews: Reviews,
    pub labels: Directory,
    pub grants: watch::Receiver<Option<Arc<Grants>>>,
    pub election: Election,
    sources: Sources,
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

/// `address` tells this replica from others on the same host.
pub async fn start(
    options: &Options,
    address: &str,
    store: store::Store,
    publisher: Publisher,
    tasks: &mut Tasks,
) -> Result<Cluster, Fatal> {
    let advice = "run in a pod, set KUBECONFIG, or pass --standalone DIR";
    let mut config = Config::infer().await.map_err(|error| format!("found no cluster; {advice}: {error}"))?;
    // The client's own retries back off for minutes. Whatever uses it tries again sooner.
    config.default_retry = false;
    let client = Client::try_from(config)?;
    let namespace = options.namespace.clone().unwrap_or_else(|| client.default_namespace().to_owned());
    tracing::info!(namespace, "keeping the Lease and the bundles of cluster sets here");
    let election = Election::start(client.clone(), &namespace, address, tasks);

    let mut watches = Watches { client: client.clone(), tasks, listing: Listing::new(0) };
    let (bundles, bundle_writer) = reflector::store();
    let parts = Parts { client: client.clone(), cache: bundles, cluster_namespace: namespace.clone() };
    let workers = Workers::new(Limits { mebibytes: options.compile_memory, seconds: options.compile_seconds });
    let latest = watch::Sender::new(None);
    let context = Context {
        shelf: Shelf::new(parts, workers, watches.listing.clone()),
        catalog: publisher.subscribe(),
        leading: election.leading.clone(),
        census: latest.subscribe(),
        listing: watches.listing.subscribe(),
    };
    let reconcilers =
        (reconcile::<ClusterCommitmentSet>(&mut watches, &context), reconcile::<CommitmentSet>(&mut watches, &context));
    let (cluster_sets, sets) = reconcilers.clone();
    let sources = Sources { cluster_sets: cluster_sets.cache(), sets: sets.cache() };
    watches.cache::<RuleBundle, _>(bundle_writer, std::convert::identity, move |event| {
        cluster_sets.on_bundle(event);
        sets.on_bundle(event);
    });
    let labels = Directory {
        namespaces: watches.labels::<Namespace>(watcher::Config::default(), |meta| meta.name),
        pods: watches.labels::<Pod>(watcher::Config::default().fields(UNFINISHED_PODS), |meta| meta.uid),
    };

    let Context { shelf, catalog, leading, listing, .. } = context;
    let grants = exceptions::start(&client, namespace, catalog.clone(), leading.clone(), tasks);
    let verifier = tokens::Verifier::start(&client, labels.pods.clone(), tasks);
    tasks.spawn(publish::run(sources.clone(), shelf, listing, publisher));
    tasks.spawn(census::Taker { store, labels: labels.clone(), leading, catalog, latest }.run(move || {
        METERS.stale_seconds.set(reconcilers.0.longest_stale().max(reconcilers.1.longest_stale()).as_secs() as i64);
    }));
    Ok(Cluster { reviews: Reviews::new(client, verifier), labels, grants, election, sources })
}

fn reconcile<K: Set>(watches: &mut Watches, context: &Context) -> Arc<Reconciler<K>> {
    let (cache, writer) = reflector::store();
    let reconciler = Reconciler::start(cache, context.clone(), watches.tasks);
    let notified = reconciler.clone();
    watches.cache(writer, lean::unwrap, move |event| notified.on_set(event));
    reconciler
}

/// A set that is being deleted counts as gone, or we would remake the bundles that the garbage collector removes.
fn living<K: Set>(cache: &Store<K>) -> Vec<Arc<K>> {
    cache.state_filter(|set| set.meta().deletion_timestamp.is_none())
}
