//! From a set's spec to the revision that it asks for.

use std::io;

use gatec_fleet::crd::{BundleRef, Revision, Set};

use super::Reconciler;
use crate::catalog::Packed;
use crate::cluster::rollout::{Trouble, Wanted};
use crate::cluster::shelf::Found;
use crate::worker::{Answer, Job};

/// With the compiler's warnings.
type Built = Result<(Packed, String), Trouble>;

pub fn troubled(set: &impl Set, trouble: Trouble) -> Wanted {
    Wanted {
        name: set.layer_name(),
        generation: set.meta().generation.unwrap_or_default(),
        is_suspended: set.is_suspended().unwrap_or(true),
        plan: set.plan().ok(),
        revision: Err(trouble),
        warnings: String::new(),
    }
}

impl<K: Set> Reconciler<K> {
    pub(super) async fn wanted(&self, set: &K) -> io::Result<Wanted> {
        let keys = set.plan().and(set.is_suspended()).and_then(|_| Ok((set.bundle_ref()?, set.reach()?)));
        let (reference, reach) = match keys {
            Ok(keys) => keys,
            Err(message) => return Ok(troubled(set, Trouble::Invalid(format!("error: {message}")))),
        };
        let built = match &reference {
            Some(reference) => self.adopt(set, reference).await,
            None => self.compile(set).await?.map_err(Trouble::Invalid),
        };
        Ok(match built {
            Ok((Packed { digest, edition, rules, .. }, warnings)) => {
                let (wanted, bundle_name) = (troubled(set, Trouble::Compiling), reference.map(|it| it.name));
                let (generation, rules) = (wanted.generation, rules.into());
                let revision = Ok(Revision { generation, digest, edition, bundle_name, rules, reach });
                Wanted { revision, warnings, ..wanted }
            }
            Err(trouble) => troubled(set, trouble),
        })
    }

    /// Takes the bundle that the set refers to, byte for byte.
    async fn adopt(&self, set: &K, BundleRef { digest, name }: &BundleRef) -> Built {
        let (shelf, mut listing) = (&self.context.shelf, self.context.listing.clone());
        loop {
            match shelf.read(set, *digest, name) {
                Found::Ready(bundle) => return Ok((bundle, String::new())),
                Found::Checking if listing.changed().await.is_ok() => {}
                _ => break,
            }
        }
        Err(Trouble::Waiting(format!(
            "the RuleBundles {name}-1 and on, in the namespace {}, are missing or are not the bundle {digest:.12}",
            shelf.parts.namespace(set)
        )))
    }

    /// An edit of the selectors, the steps or `suspend` compiles nothing.
    async fn compile(&self, set: &K) -> io::Result<Answer> {
        let (shelf, generation) = (&self.context.shelf, set.meta().generation.unwrap_or_default());
        let answer = match self.remember(set, |memo| memo.compiled.clone()) {
            Some((at, _, answer)) if at == generation => answer,
            earlier => {
                let source = set.source();
                let hash = blake3::hash(source.as_bytes());
                let answer = match earlier.filter(|(_, of, _)| *of == hash) {
                    Some((_, _, answer)) => answer,
                    None => shelf.workers.run(set.meta().namespace.as_deref(), Job::Compile, source.into()).await?,
                };
                self.remember(set, |memo| memo.compiled = Some((generation, hash, answer.clone())));
                answer
            }
        };
        Ok(answer.inspect(|(bundle, _)| shelf.put(set, bundle.clone())))
    }
}
