//! The leader's work on one kind of set: when each is looked at, and what is remembered between passes.

mod pass;
mod report;
mod spec;

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};
use gatec_fleet::crd::{RuleBundle, Set};
use kube::ResourceExt;
use kube::runtime::controller::{Action, Config, applier};
use kube::runtime::reflector::{ObjectRef, Store};
use kube::runtime::watcher::Event;
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::time::Instant;

use self::report::Ledger;
use super::census;
use super::meters::METERS;
use super::shelf::Shelf;
use crate::catalog::Catalog;
use crate::worker::Answer;
use crate::{Tasks, lock};

/// How many sets of a kind are written at once. Passes are not limited, since one can wait long for a worker.
const WRITES_AT_ONCE: usize = 8;
const LONGEST_RETRY: Duration = Duration::from_secs(30);

/// What the reconcilers of both kinds draw on.
#[derive(Clone)]
pub struct Context {
    pub shelf: Arc<Shelf>,
    pub catalog: watch::Receiver<Arc<Catalog>>,
    pub leading: watch::Receiver<bool>,
    pub census: watch::Receiver<census::Latest>,
    /// Signals each change to a set, a RuleBundle or the shelf.
    pub listing: watch::Receiver<usize>,
}

pub struct Reconciler<K: Set> {
    context: Context,
    cache: Store<K>,
    queue: mpsc::UnboundedSender<ObjectRef<K>>,
    writes: Semaphore,
    /// By the set's UID.
    memos: Mutex<HashMap<String, Memo>>,
}

/// What this process remembers of a set, only to save work. A restart compiles again, so an upgrade brings its packs.
#[derive(Default)]
struct Memo {
    /// With the last generation that had this source, and the source's hash.
    compiled: Option<(i64, blake3::Hash, Answer)>,
    /// Neither the set nor its RuleBundles have changed since they were last put in order.
    is_stored: bool,
    failures: u32,
    ledger: Ledger,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Api(#[from] kube::Error),
    #[error("cannot run the compiler: {0}")]
    Worker(#[from] std::io::Error),
}

impl<K: Set> Reconciler<K> {
    pub fn start(cache: Store<K>, context: Context, tasks: &mut Tasks) -> Arc<Self> {
        let (queue, mut queued) = mpsc::unbounded_channel();
        let writes = Semaphore::new(WRITES_AT_ONCE);
        let reconciler = Arc::new(Reconciler { context, cache: cache.clone(), queue, writes, memos: Mutex::default() });
        let passes = applier(
            |set, reconciler: Arc<Self>| async move { reconciler.reconcile(set).await }.boxed(),
            |set, error, reconciler| reconciler.retry(&set, error),
            reconciler.clone(),
            cache,
            stream::poll_fn(move |context| queued.poll_recv(context)).map(Ok::<_, Infallible>),
            Config::default(),
        );
        tasks.spawn(passes.for_each(async |_| {}));
        tasks.spawn(reconciler.clone().follow_lead_and_census());
        reconciler
    }

    async fn follow_lead_and_census(self: Arc<Self>) {
        let Context { mut leading, mut census, .. } = self.context.clone();
        loop {
            tokio::select! {
                Ok(()) = leading.changed() => self.disturb_all(),
                Ok(()) = census.changed() => self.cache.state().iter().for_each(|set| self.wake(set)),
                else => return,
            }
        }
    }

    pub fn cache(&self) -> Store<K> {
        self.cache.clone()
    }

    /// How long the set that has had stale pods the longest has had them.
    pub fn longest_stale(&self) -> Duration {
        let since = lock(&self.memos).values().filter_map(|memo| memo.ledger.stale_since).min();
        since.filter(|_| self.leads()).map(|since| since.elapsed()).unwrap_or_default()
    }

    pub fn on_set(&self, event: &Event<K>) {
        match event {
            Event::Apply(set) => self.disturb(set),
            Event::Delete(set) => drop(lock(&self.memos).remove(&set.uid().unwrap_or_default())),
            Event::InitDone => self.disturb_all(),
            Event::Init | Event::InitApply(_) => {}
        }
    }

    pub fn on_bundle(&self, event: &Event<RuleBundle>) {
        match event {
            Event::Apply(part) | Event::Delete(part) => {
                let owns =
                    |set: &K| part.owner_references().iter().any(|owner| Some(&owner.uid) == set.meta().uid.as_ref());
                let names =
                    |set: &K| set.bundle_ref().ok().flatten().is_some_and(|it| part.name_any().starts_with(&it.name));
                self.cache.state_filter(|set| owns(set) || names(set)).iter().for_each(|set| self.disturb(set));
            }
            Event::InitDone => self.disturb_all(),
            Event::Init | Event::InitApply(_) => {}
        }
    }

    fn wake(&self, set: &K) {
        self.queue.send(ObjectRef::from_obj(set)).ok();
    }

    /// Wakes a set, and has its RuleBundles looked over too.
    fn disturb(&self, set: &K) {
        self.remember(set, |memo| memo.is_stored = false);
        self.wake(set);
    }

    fn disturb_all(&self) {
        let sets = self.cache.state();
        let uids: HashSet<_> = sets.iter().filter_map(|set| set.uid()).collect();
        lock(&self.memos).retain(|uid, _| uids.contains(uid));
        sets.iter().for_each(|set| self.disturb(set));
    }

    fn leads(&self) -> bool {
        *self.context.leading.borrow()
    }

    async fn reconcile(&self, set: Arc<K>) -> Result<Action, Failure> {
        let warm = self.context.catalog.clone().wait_for(|catalog| catalog.is_warm()).await.is_ok();
        if !warm || !self.leads() || set.meta().deletion_timestamp.is_some() {
            return Ok(Action::await_change());
        }
        let began = Instant::now();
        let outcome = self.pass(&set).await;
        METERS.reconcile_seconds.observe(began.elapsed().as_secs_f64());
        METERS.reconciles.get_or_create(&[("result", if outcome.is_ok() { "success" } else { "failure" })]).inc();
        let again = outcome?;
        self.remember(&set, |memo| memo.failures = 0);
        Ok(again.map_or_else(Action::await_change, Action::requeue))
    }

    fn retry(&self, set: &K, error: &Failure) -> Action {
        // Losing a race is routine: the watch is about to bring what won.
        if !matches!(error, Failure::Api(kube::Error::Api(lost)) if lost.is_conflict() || lost.is_already_exists()) {
            tracing::warn!(set = set.layer_name(), %error, "will retry");
        }
        let failures = self.remember(set, |memo| {
            (memo.is_stored, memo.failures) = (false, memo.failures.saturating_add(1));
            memo.failures
        });
        Action::requeue(LONGEST_RETRY.min(Duration::from_millis(250) * 2u32.saturating_pow(failures)))
    }

    /// The set as the cache has it now, unless it has been edited or deleted.
    fn unedited(&self, set: &K) -> Option<Arc<K>> {
        let is_same = |now: &Arc<K>| (now.uid(), now.meta().generation) == (set.uid(), set.meta().generation);
        self.cache.get(&ObjectRef::from_obj(set)).filter(is_same)
    }

    fn remember<T>(&self, set: &K, with: impl FnOnce(&mut Memo) -> T) -> T {
        let mut memos = lock(&self.memos);
        // A pass can outlast its set, and must leave nothing behind.
        match self
            .cache
            .get(&ObjectRef::from_obj(set))
            .and_then(|now| now.uid())
            .filter(|uid| set.uid().as_ref() == Some(uid))
        {
            Some(uid) => with(memos.entry(uid).or_default()),
            None => with(&mut Memo::default()),
        }
    }
}
