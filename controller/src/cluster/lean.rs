//! Reading a set or an exception from the API server without what the controller has no use for.
//!
//! `managedFields` is nested as deeply as the spec, and the annotations can hold a copy of it. If they were read, one
//! tenant's set could make the list of all sets unreadable.

use std::borrow::Cow;

use gatec_fleet::crd::{Authored, Keys};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::Resource;
use kube::core::ObjectMeta;
use kube::runtime::watcher::Event;
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Outline<K::Status>", bound = "K: Authored")]
pub struct Lean<K>(pub K);

#[derive(Deserialize)]
struct Outline<S> {
    metadata: Identity,
    #[serde(default)]
    spec: Keys,
    status: Option<S>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Identity {
    name: Option<String>,
    namespace: Option<String>,
    uid: Option<String>,
    generation: Option<i64>,
    resource_version: Option<String>,
    creation_timestamp: Option<Time>,
    deletion_timestamp: Option<Time>,
}

impl<K: Authored> From<Outline<K::Status>> for Lean<K> {
    fn from(Outline { metadata, spec, status }: Outline<K::Status>) -> Lean<K> {
        let Identity { name, namespace, uid, generation, resource_version, creation_timestamp, deletion_timestamp } =
            metadata;
        let metadata = ObjectMeta {
            name,
            namespace,
            uid,
            generation,
            resource_version,
            creation_timestamp,
            deletion_timestamp,
            ..Default::default()
        };
        Lean(K::assemble(metadata, spec, status))
    }
}

pub fn unwrap<K>(event: Event<Lean<K>>) -> Event<K> {
    match event {
        Event::Apply(Lean(set)) => Event::Apply(set),
        Event::Delete(Lean(set)) => Event::Delete(set),
        Event::Init => Event::Init,
        Event::InitApply(Lean(set)) => Event::InitApply(set),
        Event::InitDone => Event::InitDone,
    }
}

impl<K: Authored> Resource for Lean<K> {
    type DynamicType = ();
    type Scope = K::Scope;

    fn kind(_: &()) -> Cow<'_, str> {
        K::kind(&())
    }

    fn group(_: &()) -> Cow<'_, str> {
        K::group(&())
    }

    fn version(_: &()) -> Cow<'_, str> {
        K::version(&())
    }

    fn plural(_: &()) -> Cow<'_, str> {
        K::plural(&())
    }

    fn meta(&self) -> &ObjectMeta {
        self.0.meta()
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        self.0.meta_mut()
    }
}
