//! The labels of every pod or namespace. A change wakes only the feeds of that object.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use gatec_fleet::crd::Labels;
use gatec_fleet::events::Sender;
use kube::core::{ObjectMeta, PartialObjectMeta};
use kube::runtime::watcher::Event;
use tokio::sync::watch;

use super::workload;
use crate::catalog::Caller;
use crate::lock;

/// What an object is looked up by.
pub type Key = fn(ObjectMeta) -> Option<String>;

/// `None` while the watch does not show the object, which can be newer than the watch.
type Known = Option<Facts>;

#[derive(Clone, PartialEq)]
struct Facts {
    labels: Arc<Labels>,
    bucket: u8,
    is_closing: bool,
}

impl Default for Facts {
    /// Of a token that is bound to no pod. It has no workload and gives no evidence, so it gets a change last.
    fn default() -> Facts {
        Facts { labels: Arc::default(), bucket: workload::BUCKETS - 1, is_closing: false }
    }
}

#[derive(Clone)]
pub struct Directory {
    pub namespaces: LabelIndex,
    pub pods: LabelIndex,
}

impl Directory {
    pub fn follow(&self, sender: &Sender) -> Standpoint {
        let follow =
            |index: &LabelIndex, key: &Option<String>| key.clone().map(|key| index.follow(key)).unwrap_or_default();
        Standpoint { namespace: follow(&self.namespaces, &sender.namespace), pod: follow(&self.pods, &sender.pod_uid) }
    }

    /// `None` if the sender's pod has finished or is gone.
    pub fn caller<'a>(&self, sender: &'a Sender) -> Option<Caller<'a>> {
        self.follow(sender).caller(sender)
    }
}

/// One sender's namespace and pod as they change. The default has no labels, for ever.
#[derive(Default)]
pub struct Standpoint {
    namespace: Followed,
    pod: Followed,
}

impl Standpoint {
    pub fn caller<'a>(&mut self, sender: &'a Sender) -> Option<Caller<'a>> {
        let (namespace, pod) = self.namespace.current().zip(self.pod.current())?;
        Some(Caller {
            namespace: sender.namespace.as_deref(),
            namespace_labels: namespace.labels,
            pod_labels: pod.labels,
            bucket: pod.bucket,
            is_closing: namespace.is_closing,
        })
    }

    pub async fn changed(&mut self) {
        tokio::select! {
            () = self.namespace.changed() => {}
            () = self.pod.changed() => {}
        }
    }
}

#[derive(Clone, Default)]
pub struct LabelIndex(Arc<Mutex<HashMap<String, watch::Sender<Known>>>>);

impl LabelIndex {
    fn follow(&self, key: String) -> Followed {
        let receiver = lock(&self.0).entry(key.clone()).or_default().subscribe();
        Followed(Some(Subscription { index: self.clone(), key, receiver }))
    }

    pub fn has(&self, key: &str) -> bool {
        lock(&self.0).get(key).is_some_and(|object| object.borrow().is_some())
    }

    pub fn keys(&self) -> Vec<String> {
        lock(&self.0).keys().cloned().collect()
    }

    pub fn updater<K>(&self, key: Key) -> impl FnMut(Event<PartialObjectMeta<K>>) + use<K> {
        let index = self.clone();
        let mut unlisted = HashSet::new();
        move |event| {
            let (mut meta, exists) = match event {
                Event::Init => return unlisted = lock(&index.0).keys().cloned().collect(),
                Event::InitDone => {
                    return std::mem::take(&mut unlisted).into_iter().for_each(|key| index.set(key, None));
                }
                Event::InitApply(object) | Event::Apply(object) => (object.metadata, true),
                Event::Delete(object) => (object.metadata, false),
            };
            let (bucket, is_closing) = (workload::bucket(&meta), meta.deletion_timestamp.is_some());
            let labels =
                exists.then(|| Facts { labels: Arc::new(meta.labels.take().unwrap_or_default()), bucket, is_closing });
            if let Some(key) = key(meta) {
                unlisted.remove(&key);
                index.set(key, labels);
            }
        }
    }

    fn set(&self, key: String, labels: Known) {
        let mut objects = lock(&self.0);
        let object = objects.entry(key.clone()).or_default();
        if labels.is_none() && object.receiver_count() == 0 {
            objects.remove(&key);
        } else if *object.borrow() != labels {
            object.send_replace(labels);
        }
    }
}

/// The labels of one object as they change. The default has none, for ever.
#[derive(Default)]
struct Followed(Option<Subscription>);

struct Subscription {
    index: LabelIndex,
    key: String,
    receiver: watch::Receiver<Known>,
}

impl Followed {
    fn current(&mut self) -> Known {
        self.0.as_mut().map_or_else(|| Some(Facts::default()), |followed| followed.receiver.borrow_and_update().clone())
    }

    async fn changed(&mut self) {
        match &mut self.0 {
            Some(followed) => followed.receiver.changed().await.expect("an entry stays while it is followed"),
            None => std::future::pending().await,
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut objects = lock(&self.index.0);
        if self.receiver.borrow().is_none() && objects.get(&self.key).is_some_and(|object| object.receiver_count() == 1)
        {
            objects.remove(&self.key);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn object(name: &str) -> PartialObjectMeta {
        serde_json::from_value(json!({"metadata": {"name": name, "labels": {"name": name}}})).unwrap()
    }

    #[test]
    fn labels_are_unknown_before_and_after_their_object_and_nothing_is_left_behind() {
        let index = LabelIndex::default();
        let mut update = index.updater(|meta| meta.name);
        let mut early = index.follow("a".into());
        assert!(early.current().is_none());
        [Event::Apply(object("a")), Event::Apply(object("b")), Event::Apply(object("c"))]
            .into_iter()
            .for_each(&mut update);
        assert_eq!(early.current().unwrap().labels["name"], "a");

        [Event::Init, Event::InitApply(object("c"))].into_iter().for_each(&mut update);
        assert!(early.current().is_some(), "a list under way removes nothing");
        update(Event::InitDone);
        assert!(early.current().is_none());
        drop(early);
        assert_eq!(Vec::from_iter(lock(&index.0).keys().cloned()), ["c"]);
    }
}
