//! Alerts for a webhook: `{text, events}`, which Slack shows, signed as Standard Webhooks describes.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gatec_fleet::events::{Query, Sender};
use gatec_fleet::gist;
use gatec_gate::event::Event;
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use reqwest::header::CONTENT_TYPE;
use reqwest::{RequestBuilder, Url};
use serde_json::{Value, json};
use sha2::Sha256;

use super::{Format, variable};
use crate::Fatal;

pub const DEFAULT_FILTERS: [&str; 3] = ["outcome=block", "type=failure", "type=loss"];
const SECRET: &str = "GATEC_ALERT_SECRET";
const LINES: usize = 10;

pub struct Alerts {
    filters: Vec<Query>,
    key: Option<Vec<u8>>,
}

/// A query string of the query API.
pub fn filter(text: &str) -> Result<Query, String> {
    let mut url = Url::parse("filter:").expect("a scheme alone is a URL");
    url.set_query(Some(text));
    let fields = Value::from_iter(url.query_pairs().map(|(key, value)| (key.into_owned(), value.into_owned())));
    if fields.as_object().map(|fields| fields.len()) != Some(url.query_pairs().count()) {
        return Err("a key may appear once; repeat --alert-on for alternatives".into());
    }
    serde_json::from_value(fields).map_err(|error| error.to_string())
}

impl Alerts {
    pub fn from_env(filters: Vec<Query>) -> Result<Alerts, Fatal> {
        Ok(Alerts { filters, key: variable(SECRET).as_deref().map(key).transpose()? })
    }
}

fn key(secret: &str) -> Result<Vec<u8>, String> {
    match secret.strip_prefix("whsec_") {
        Some(encoded) => STANDARD.decode(encoded).map_err(|_| format!("{SECRET} must be base64 after whsec_")),
        None => Ok(secret.into()),
    }
}

impl Format for Alerts {
    const NAME: &'static str = "alerts";
    /// Slack takes one message a second.
    const PACE: Duration = Duration::from_secs(1);

    fn wants(&self, event: &Event) -> bool {
        self.filters.iter().any(|filter| filter.matches(event))
    }

    fn request(&self, post: RequestBuilder, events: &[Event]) -> RequestBuilder {
        let body = json!({
            "text": text(events), "mrkdwn": false, "unfurl_links": false, "unfurl_media": false, "events": events,
        });
        let body = body.to_string();
        let (id, time) = (format!("msg_{:.32}", blake3::hash(body.as_bytes()).to_hex()), Timestamp::now().as_second());
        let mut post =
            post.header(CONTENT_TYPE, "application/json").header("webhook-id", &id).header("webhook-timestamp", time);
        if let Some(key) = &self.key {
            post = post.header("webhook-signature", signature(key, &id, time, &body));
        }
        post.body(body)
    }
}

fn text(events: &[Event]) -> String {
    let line = |event: &Event| {
        let Sender { namespace, pod, .. } = Sender::of(event);
        let place = Vec::from_iter([namespace, pod].into_iter().flatten()).join("/");
        format!("gatec{}{place}: {}", if place.is_empty() { "" } else { " in " }, gist::line(event))
    };
    let mut lines = Vec::from_iter(events.iter().take(LINES).map(line));
    if events.len() > LINES {
        lines.push(format!("and {} more", events.len() - LINES));
    }
    // Slack's links and mentions are all in angle brackets.
    lines.join("\n").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn signature(key: &[u8], id: &str, time: i64, body: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("a key may have any length");
    format!("v1,{}", STANDARD.encode(mac.chain_update(format!("{id}.{time}.{body}")).finalize().into_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_is_that_of_the_standards_example() {
        let key = key("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw").unwrap();
        let signed = signature(&key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1_614_265_330, r#"{"test": 2432232314}"#);
        assert_eq!(signed, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    }

    #[test]
    fn a_filter_that_would_never_do_what_it_says_is_refused() {
        assert_eq!(filter("outcome=block&q=rm%20-rf").unwrap().q.unwrap(), "rm -rf");
        for bad in ["outcome=blocked", "namspace=a", "block", "type=a&type=b"] {
            assert!(filter(bad).is_err(), "{bad}");
        }
    }
}
