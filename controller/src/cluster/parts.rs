//! A set's RuleBundles: their names, and finding, writing and pruning them.
//!
//! Each has one owner, so deleting a set deletes them with no finalizer, and two sets never race over one.
//! Those that a set names with `bundleRef` belong to whoever applied them, and are only read.

use std::sync::Arc;

use futures_util::{TryStreamExt, stream};
use gatec_fleet::crd::{RuleBundle, RuleBundleSpec, Set};
use gatec_fleet::manifest::part_name;
use gatec_gate::bundle::Digest;
use kube::api::{DeleteParams, PostParams};
use kube::runtime::reflector::{ObjectRef, Store};
use kube::{Api, Client, ResourceExt};

use crate::catalog::Packed;

const WRITES_AT_ONCE: usize = 4;

#[derive(Clone)]
pub struct Parts {
    pub client: Client,
    pub cache: Store<RuleBundle>,
    /// Where the bundles of cluster sets are kept. Other sets have theirs beside them.
    pub cluster_namespace: String,
}

/// The name, before the part's number, under which the controller stores this bundle for this set.
pub fn own_name(set: &impl Set, parcel: Digest) -> String {
    format!("{parcel}-{:.8}", set.uid().unwrap_or_default())
}

impl Parts {
    /// Every part of this name, in order, if the cache has them all.
    pub fn find(&self, set: &impl Set, name: &str) -> Option<Vec<Arc<RuleBundle>>> {
        (1..=self.get(set, name, 1)?.spec.parts).map(|part| self.get(set, name, part)).collect()
    }

    /// Creates the parts that are missing, and replaces any that hold something else.
    pub async fn write(&self, set: &impl Set, bundle: &Packed) -> kube::Result<()> {
        let name = own_name(set, bundle.parcel());
        let specs = stream::iter(RuleBundleSpec::split(bundle.digest, &bundle.bytes).map(Ok));
        specs.try_for_each_concurrent(WRITES_AT_ONCE, |spec| self.write_part(set, &name, spec)).await
    }

    async fn write_part(&self, set: &impl Set, name: &str, spec: RuleBundleSpec) -> kube::Result<()> {
        // The cache can lag our own writes, so it proves only that a part is there.
        if self.get(set, name, spec.part).is_some_and(|cached| cached.spec == spec) {
            return Ok(());
        }
        let api = Api::<RuleBundle>::namespaced(self.client.clone(), self.namespace(set));
        let name = part_name(name, spec.part);
        let mut part = RuleBundle::new(&name, spec);
        part.metadata.owner_references = Some(set.controller_owner_ref(&()).into_iter().collect());
        let refusal = match api.create(&PostParams::default(), &part).await {
            Err(refusal @ kube::Error::Api(_)) => refusal,
            outcome => return outcome.map(drop),
        };
        match api.get_opt(&name).await? {
            Some(present) if present.spec == part.spec => return Ok(()),
            Some(_) => drop(api.delete_opt(&name, &DeleteParams::default()).await?),
            None => return Err(refusal),
        }
        api.create(&PostParams::default(), &part).await.map(drop)
    }

    /// Deletes the set's bundles, except those in use.
    pub async fn prune(&self, set: &impl Set, in_use: &[Digest]) -> kube::Result<()> {
        let uid = set.uid().unwrap_or_default();
        let kept = Vec::from_iter(in_use.iter().map(|parcel| own_name(set, *parcel)));
        let is_spent = |part: &RuleBundle| {
            part.owner_references().iter().any(|owner| owner.uid == uid && owner.controller == Some(true))
                && !kept.iter().any(|name| part.name_any().starts_with(name))
        };
        for part in self.cache.state_filter(is_spent) {
            let api = Api::<RuleBundle>::namespaced(self.client.clone(), &part.namespace().unwrap_or_default());
            api.delete_opt(&part.name_any(), &DeleteParams::default()).await?;
        }
        Ok(())
    }

    pub fn namespace<'a>(&'a self, set: &'a impl Set) -> &'a str {
        set.meta().namespace.as_ref().unwrap_or(&self.cluster_namespace)
    }

    fn get(&self, set: &impl Set, name: &str, part: i32) -> Option<Arc<RuleBundle>> {
        self.cache.get(&ObjectRef::new(&part_name(name, part)).within(self.namespace(set)))
    }
}
