//! Kubernetes Events. They mark changes of state, never idle passes.

use k8s_openapi::api::core::v1::ObjectReference;
use kube::Client;
use kube::runtime::events::{Event, EventType, Recorder};

/// The API server refuses a longer note.
const MAX_NOTE_BYTES: usize = 1024;

/// Best effort: the object's status says the same.
pub async fn announce(client: &Client, about: &ObjectReference, kind: EventType, reason: &str, note: &str) {
    let note = Some(note[..note.floor_char_boundary(MAX_NOTE_BYTES)].to_owned());
    let event = Event { type_: kind, reason: reason.into(), note, action: "Reconcile".into(), secondary: None };
    // A recorder that is kept folds events of one reason into the first, and loses the later notes.
    if let Err(error) = Recorder::new(client.clone(), "gatec-controller".into()).publish(&event, about).await {
        tracing::warn!(reason, %error, "cannot record a Kubernetes Event");
    }
}
