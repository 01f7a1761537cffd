//! The labels of every pod or namespace. A change wakes only the feeds of that object.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use gatec_fleet::crd::Labels;
use kube::core::{ObjectMeta, PartialObjectMeta};
use kube::runtime::watcher::Event;
use tokio::sync::watch;

use super::lock;

/// What an object is looked up by.
pub type Key = fn(ObjectMeta) -> Option<String>;

/// `None` while the watch does not show the object, which can be newer than the watch.
type Known = Option<Arc<Labels>>;

#[derive(Clone, Default)]
pub struct LabelIndex(Arc<Mutex<HashMap<String, watch::Sender<Known>>>>);

impl LabelIndex {
    pub fn follow(&self, key: String) -> Followed {
        let receiver = lock(&self.0).entry(key.clone()).or_default().subscribe();
        Followed(Some(Subscription { index: self.clone(), key, receiver }))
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
            let labels = exists.then(|| Arc::new(meta.labels.take().unwrap_or_default()));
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
pub struct Followed(Option<Subscription>);

struct Subscription {
    index: LabelIndex,
    key: String,
    receiver: watch::Receiver<Known>,
}

impl Followed {
    pub fn current(&mut self) -> Known {
        self.0.as_mut().map_or_else(|| Some(Arc::default()), |followed| followed.receiver.borrow_and_update().clone())
    }

    pub async fn changed(&mut self) {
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
        assert_eq!(early.current(), None);
        [Event::Apply(object("a")), Event::Apply(object("b")), Event::Apply(object("c"))]
            .into_iter()
            .for_each(&mut update);
        assert_eq!(early.current().unwrap()["name"], "a");

        [Event::Init, Event::InitApply(object("c"))].into_iter().for_each(&mut update);
        assert!(early.current().is_some(), "a list under way removes nothing");
        update(Event::InitDone);
        assert_eq!(early.current(), None);
        drop(early);
        assert_eq!(Vec::from_iter(lock(&index.0).keys().cloned()), ["c"]);
    }
}
