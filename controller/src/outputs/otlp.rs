//! Events as OpenTelemetry log records, in OTLP/HTTP's JSON encoding.

use std::collections::BTreeMap;
use std::time::Duration;

use gatec_fleet::events::{Outcome, Sender};
use gatec_fleet::gist;
use gatec_gate::event::{self, Body, Event};
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use reqwest::RequestBuilder;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Value, json};

use super::{Format, variable};
use crate::Fatal;

pub const PATH: &str = "/v1/logs";
const HEADERS: &str = "OTEL_EXPORTER_OTLP_HEADERS";

pub struct Otlp {
    headers: HeaderMap,
}

impl Otlp {
    pub fn from_env() -> Result<Otlp, Fatal> {
        let header = |pair: &str| {
            let (name, value) = pair.split_once('=')?;
            let value = HeaderValue::from_bytes(&Vec::from_iter(percent_decode_str(value.trim()))).ok()?;
            Some((name.trim().parse::<HeaderName>().ok()?, value))
        };
        let list = variable(HEADERS).unwrap_or_default();
        let headers = list.split(',').filter(|pair| !pair.trim().is_empty()).map(header).collect::<Option<_>>();
        Ok(Otlp { headers: headers.ok_or(format!("{HEADERS} must be NAME=VALUE pairs, with commas between"))? })
    }
}

impl Format for Otlp {
    const NAME: &'static str = "otlp";
    const PACE: Duration = Duration::ZERO;

    fn wants(&self, _: &Event) -> bool {
        true
    }

    fn request(&self, post: RequestBuilder, events: &[Event]) -> RequestBuilder {
        let mut by_pod = BTreeMap::<_, Vec<_>>::new();
        for event in events {
            let Sender { namespace, pod, pod_uid, .. } = Sender::of(event);
            by_pod.entry((namespace, pod, pod_uid)).or_default().push(record(event));
        }
        let resources = by_pod.into_iter().map(|((namespace, pod, uid), records)| {
            let resource = [
                ("service.name", Some("gatec")),
                ("k8s.namespace.name", namespace.as_deref()),
                ("k8s.pod.name", pod.as_deref()),
                ("k8s.pod.uid", uid.as_deref()),
            ];
            let scope = json!({"name": "gatec", "version": env!("CARGO_PKG_VERSION")});
            json!({"resource": {"attributes": attributes(resource)}, "scopeLogs": [{"scope": scope, "logRecords": records}]})
        });
        post.headers(self.headers.clone()).json(&json!({"resourceLogs": Vec::from_iter(resources)}))
    }

    fn refused(answer: &[u8]) -> u64 {
        let answer: Value = serde_json::from_slice(answer).unwrap_or_default();
        let count = &answer["partialSuccess"]["rejectedLogRecords"];
        count.as_u64().or_else(|| count.as_str()?.parse().ok()).unwrap_or_default()
    }
}

/// The body is the whole event as JSON text, which every log store can keep and parse.
fn record(event: &Event) -> Value {
    let outcome = Outcome::of(event);
    let (number, severity) = match (event.kind.as_str(), outcome) {
        (event::Failure::TYPE | event::Loss::TYPE, _) => (17, "ERROR"),
        (_, Some(Outcome::Block | Outcome::Ask | Outcome::Warn)) => (13, "WARN"),
        _ => (9, "INFO"),
    };
    // A time that does not fit would get the whole batch refused. Zero means unknown.
    let nanoseconds = |time: Option<Timestamp>| {
        time.and_then(|time| u64::try_from(time.as_nanosecond()).ok()).unwrap_or_default().to_string()
    };
    json!({
        "timeUnixNano": nanoseconds(Some(event.time)),
        "observedTimeUnixNano": nanoseconds(event.text("received").and_then(|time| time.parse().ok())),
        "severityNumber": number,
        "severityText": severity,
        "eventName": format!("gatec.{}", event.kind),
        "body": {"stringValue": json!(event).to_string()},
        "attributes": attributes([
            ("log.record.uid", Some(&event.id)),
            ("session.id", event.session.as_deref()),
            ("gatec.type", Some(&event.kind)),
            ("gatec.harness", event.harness.as_deref()),
            ("gatec.commitment", event.text("commitmentId")),
            ("gatec.outcome", outcome.map(Outcome::name)),
            ("gatec.summary", Some(&gist::line(event))),
        ]),
    })
}

fn attributes<const N: usize>(pairs: [(&str, Option<&str>); N]) -> Vec<Value> {
    pairs.into_iter().filter_map(|(key, text)| Some(json!({"key": key, "value": {"stringValue": text?}}))).collect()
}
