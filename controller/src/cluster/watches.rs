//! Watching the API server.

use std::fmt::Debug;
use std::pin::pin;
use std::time::Duration;

use futures_util::StreamExt;
use kube::core::PartialObjectMeta;
use kube::runtime::reflector::store::Writer;
use kube::runtime::watcher::{Config, Event};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource};
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::labels::{self, LabelIndex};
use super::meters::METERS;
use crate::Tasks;

/// It does not grow, so that changes flow again within seconds of an API server's return. A few replicas are no herd.
const PAUSE: Duration = Duration::from_secs(1);
const WARNING_INTERVAL: Duration = Duration::from_secs(30);
/// A page of objects that can each be 1.5 MiB.
const LARGE_OBJECTS_PER_PAGE: u32 = 50;

/// How many watches have yet to finish their first list. It also signals each change to a set or a bundle.
pub type Listing = watch::Sender<usize>;

pub trait Watched: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static {}
impl<K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static> Watched for K {}

pub struct Watches<'a> {
    pub client: Client,
    pub tasks: &'a mut Tasks,
    pub listing: Listing,
}

impl<'a> Watches<'a> {
    /// For what the catalog does not wait for, so that it is served with an older role or older CRDs too.
    pub fn apart(client: &Client, tasks: &'a mut Tasks) -> Watches<'a> {
        Watches { client: client.clone(), tasks, listing: Listing::new(0) }
    }

    /// Objects are read as `R`, and kept as `K`. `notify` runs once the cache shows the event.
    pub fn cache<R: Watched, K: Watched>(
        &mut self,
        mut writer: Writer<K>,
        convert: fn(Event<R>) -> Event<K>,
        notify: impl Fn(&Event<K>) + Send + 'static,
    ) {
        let listing = self.listing.clone();
        self.watch(Config::default().page_size(LARGE_OBJECTS_PER_PAGE), move |event| {
            let event = convert(event);
            writer.apply_watcher_event(&event);
            notify(&event);
            listing.send_modify(|_| {});
        });
    }

    pub fn labels<K: Watched>(&mut self, config: Config, key: labels::Key) -> LabelIndex {
        let index = LabelIndex::default();
        self.watch::<PartialObjectMeta<K>>(config, index.updater(key));
        index
    }

    fn watch<K: Watched>(&mut self, config: Config, mut apply: impl FnMut(Event<K>) + Send + 'static) {
        let listing = self.listing.clone();
        listing.send_modify(|count| *count += 1);
        let events = watcher(Api::<K>::all(self.client.clone()), config);
        // These two can each be as large as the rest of an object.
        let events =
            events.modify(|object| (object.meta_mut().managed_fields, object.meta_mut().annotations) = (None, None));
        self.tasks.spawn(async move {
            let (mut events, mut listed, mut quiet_until) = (pin!(events), false, Instant::now());
            while let Some(event) = events.next().await {
                match event {
                    Ok(event) => {
                        let done = matches!(event, Event::InitDone);
                        apply(event);
                        if done && !std::mem::replace(&mut listed, true) {
                            listing.send_modify(|count| *count -= 1);
                        }
                    }
                    Err(error) => {
                        METERS.watch_failures.inc();
                        if quiet_until <= Instant::now() {
                            quiet_until = Instant::now() + WARNING_INTERVAL;
                            let advice = "check the API server, the CRDs and the controller's role";
                            tracing::warn!(resource = %K::plural(&()), %error, "cannot watch; {advice}");
                        }
                        sleep(PAUSE).await;
                    }
                }
            }
        });
    }
}
