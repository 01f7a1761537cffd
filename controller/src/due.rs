//! What is due to one agent, given what it reads. The feed sends this, and the list of agents compares with it.

use std::collections::HashMap;
use std::sync::Arc;

use gatec_fleet::crd::Selector;
use gatec_fleet::exception::Exception;
use gatec_fleet::feed::{self, Abilities, Extension, Hold, Layer};
use gatec_gate::bundle::layout::VERSION as FORMAT_VERSION;

use crate::catalog::{Caller, Catalog, Offer, Packed};

/// An exception, and whom it is for.
#[derive(PartialEq)]
pub struct Grant {
    pub pods: Selector,
    pub namespaces: Selector,
    pub exception: Arc<Exception>,
}

/// The exceptions in force.
#[derive(Default, PartialEq)]
pub struct Grants {
    pub everywhere: Vec<Grant>,
    pub by_namespace: HashMap<String, Vec<Grant>>,
}

impl Grants {
    pub fn reaching(&self, namespace: Option<&str>) -> impl Iterator<Item = &Grant> + use<'_> {
        self.everywhere.iter().chain(namespace.and_then(|name| self.by_namespace.get(name)).into_iter().flatten())
    }

    fn selecting(&self, caller: &Caller) -> Vec<Arc<Exception>> {
        let selects = |grant: &&Grant| {
            grant.pods.matches(&caller.pod_labels) && grant.namespaces.matches(&caller.namespace_labels)
        };
        self.reaching(caller.namespace).filter(selects).map(|grant| grant.exception.clone()).collect()
    }
}

pub struct Due {
    /// Without the bundles that the agent cannot read.
    pub offer: Offer,
    /// `None` while they are not known, and for an agent that does not read them.
    pub exceptions: Option<Vec<Arc<Exception>>>,
    /// What it goes without, for want of a newer gatec.
    pub too_old: Option<String>,
}

impl Due {
    /// `caller` is `None` for a pod that is not seen, and `grants` until the exceptions have been listed.
    pub fn to(
        caller: Option<&Caller>,
        abilities: &Abilities,
        active: Option<&[Layer]>,
        catalog: &Catalog,
        grants: Option<&Grants>,
    ) -> Due {
        let Some(caller) = caller else {
            let offer = Offer::hold("the controller does not see this pod or its namespace", false);
            return Due { offer, exceptions: None, too_old: None };
        };
        let mut offer = catalog.offer(caller, active);
        let mut too_old = withhold_unreadable(&mut offer, abilities, active);
        let mut exceptions = grants.map(|grants| grants.selecting(caller));
        if !abilities.has(Extension::Exceptions)
            && let Some(missed) = exceptions.take().unwrap_or_default().first()
        {
            too_old.get_or_insert(format!("this gatec is too old for exceptions, such as {}", missed.name));
        }
        Due { offer, exceptions, too_old }
    }
}

fn withhold_unreadable(offer: &mut Offer, abilities: &Abilities, active: Option<&[Layer]>) -> Option<String> {
    let reads = |bundle: &Packed| {
        abilities.bundle_format >= FORMAT_VERSION && bundle.needs.iter().all(|extension| abilities.has(*extension))
    };
    let unreadable = Vec::from_iter(offer.bundles.iter().filter(|bundle| !reads(bundle)).map(Packed::parcel));
    let is_readable = |layer: &Layer| !unreadable.contains(&layer.parcel());
    let wanted = offer.stack.as_deref()?;
    let reason = format!("this gatec is too old to read {}", wanted.iter().find(|layer| !is_readable(layer))?.name);
    offer.stack = feed::fall_back(wanted, active, is_readable).filter(|stack| Some(&stack[..]) != active);
    offer.bundles.retain(|bundle| reads(bundle) && offer.stack.is_some());
    offer.hold = Some(Hold { reason: reason.clone(), stalled: true });
    Some(reason)
}
