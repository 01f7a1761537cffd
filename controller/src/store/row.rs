//! An event as it is stored. This is the collector's hot path, so a line is checked and stamped without building a tree.

use std::fmt;

use gatec_fleet::events::{MAX_EVENT_BYTES, Outcome, Rejection, Sender};
use gatec_gate::event::{Body, Event, Loss, SessionEnd};
use jiff::Timestamp;
use memchr::memmem;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// For the fields that are indexed.
const MAX_KEY_BYTES: usize = 512;
/// Well within what JSON readers take, so that no event can make a page unreadable.
const MAX_DEPTH: usize = 32;

pub struct Row {
    pub(super) id: String,
    pub(super) namespace: String,
    pub(super) kind: String,
    pub(super) time: i64,
    pub(super) received: i64,
    pub(super) session: Option<String>,
    pub(super) commitment: Option<String>,
    pub(super) pod: Option<String>,
    pub(super) outcome: Option<Outcome>,
    pub(super) amount: Option<u32>,
    pub(super) body: String,
}

/// The envelope, as strict as [`Event`], and the fields that have columns, which may be anything.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Head {
    #[serde(rename = "v")]
    _version: u32,
    id: String,
    #[serde(rename = "type")]
    kind: String,
    time: String,
    session: Option<String>,
    #[serde(rename = "harness")]
    _harness: Option<String>,
    #[serde(rename = "bundle")]
    _bundle: Option<String>,
    commitment_id: Option<Value>,
    outcome: Option<Value>,
    mode: Option<Value>,
    allowed: Option<Value>,
    dropped: Option<Value>,
}

#[derive(Serialize)]
struct Stamp<'a> {
    received: Timestamp,
    sender: &'a Sender,
}

impl Row {
    /// The lines of a batch that are not blank, with their numbers.
    pub fn lines(body: &[u8]) -> impl Iterator<Item = (&[u8], usize)> {
        let mut start = 0;
        let ends = memchr::memchr_iter(b'\n', body).chain([body.len()]);
        let lines = ends.map(move |end| &body[std::mem::replace(&mut start, end + 1)..end]);
        let bare = lines.map(|line| line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii());
        bare.zip(1..).filter(|(line, _)| !line.is_empty())
    }

    /// A row or a rejection for each of those lines.
    pub fn batch(body: &[u8], sender: &Sender, received: Timestamp) -> (Vec<Row>, Vec<Rejection>) {
        let (mut rows, mut rejected) = (Vec::new(), Vec::new());
        for (text, line) in Row::lines(body) {
            match Row::new(text, sender, received) {
                Ok(row) => rows.push(row),
                Err(reason) => rejected.push(Rejection { line, reason }),
            }
        }
        (rows, rejected)
    }

    /// Checks one line from an agent, and stamps it with what the agent cannot choose: who sent it, and when.
    pub fn new(line: &[u8], sender: &Sender, received: Timestamp) -> Result<Row, String> {
        if line.len() > MAX_EVENT_BYTES {
            return Err(format!("the event is over {MAX_EVENT_BYTES} bytes"));
        }
        let invalid = |error: &dyn fmt::Display| format!("not an event: {error:.300}", error = error.to_string());
        let line = str::from_utf8(line).map_err(|error| invalid(&error))?;
        Nesting(MAX_DEPTH + 1)
            .deserialize(&mut serde_json::Deserializer::from_str(line))
            .map_err(|error| invalid(&error))?;
        let head: Head = serde_json::from_str(line).map_err(|error| invalid(&error))?;
        let time: Timestamp = head.time.parse().map_err(|error| invalid(&error))?;
        if !is_key(&head.id) || !is_key(&head.kind) {
            return Err(format!("`id` and `type` must each be 1 to {MAX_KEY_BYTES} bytes of plain text"));
        }
        let stamp = Stamp { received, sender };
        let body = match is_plain(line) && head.time.ends_with('Z') {
            true => stamped(line, &stamp),
            false => rewritten(line).and_then(|line| stamped(&line, &stamp)),
        };
        let amount = match head.kind.as_str() {
            SessionEnd::TYPE => head.allowed,
            Loss::TYPE => head.dropped,
            _ => None,
        };
        Ok(Row {
            body: body.map_err(|error| invalid(&error))?,
            namespace: sender.namespace.clone().unwrap_or_default(),
            pod: sender.pod.clone(),
            // An event dated in the future would otherwise stay the newest.
            time: time.min(received).as_microsecond(),
            received: received.as_microsecond(),
            outcome: Outcome::from_fields(&head.kind, text(&head.outcome), text(&head.mode)),
            amount: amount.and_then(|amount| amount.as_u64()?.try_into().ok()),
            commitment: text(&head.commitment_id).filter(|id| is_key(id)).map(str::to_owned),
            session: head.session.filter(|session| is_key(session)),
            id: head.id,
            kind: head.kind,
        })
    }
}

fn text(field: &Option<Value>) -> Option<&str> {
    field.as_ref()?.as_str()
}

fn is_key(text: &str) -> bool {
    (1..=MAX_KEY_BYTES).contains(&text.len()) && !text.contains(char::is_control)
}

/// Whether a line can be kept as it is: it claims no stamp, spells its texts as a search does, and is one line to all.
fn is_plain(line: &str) -> bool {
    let has = |part: &str| memmem::find(line.as_bytes(), part.as_bytes()).is_some();
    line.starts_with('{')
        && line.ends_with('}')
        && !["\"sender\"", "\"received\"", "\\u", "\\/", "\r", "\n"].into_iter().any(has)
}

fn rewritten(line: &str) -> serde_json::Result<String> {
    let mut event: Event = serde_json::from_str(line)?;
    event.fields.retain(|key, _| key != "sender" && key != "received");
    serde_json::to_string(&event)
}

/// One object with the fields of both.
fn stamped(object: &str, stamp: &Stamp) -> serde_json::Result<String> {
    Ok([&object[..object.len() - 1], ",", &serde_json::to_string(stamp)?[1..]].concat())
}

/// Accepts any value that a reader can parse, with at most this many levels within it.
#[derive(Clone, Copy)]
struct Nesting(usize);

impl<'de> DeserializeSeed<'de> for Nesting {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        value.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($visit:ident($($kind:ty)?)),+) => {$(
        fn $visit<E>(self $(, _: $kind)?) -> Result<(), E> {
            Ok(())
        }
    )+};
}

impl<'de> Visitor<'de> for Nesting {
    type Value = ();

    accept!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("JSON")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        // As the name of a field, it would make serde_json read the field's text as JSON.
        if text == "$serde_json::private::RawValue" { Err(E::custom("it holds a reserved name")) } else { Ok(()) }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let inner = self.inner()?;
        while items.next_element_seed(inner)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let inner = self.inner()?;
        while fields.next_entry_seed(inner, inner)?.is_some() {}
        Ok(())
    }
}

impl Nesting {
    fn inner<E: Error>(self) -> Result<Nesting, E> {
        self.0
            .checked_sub(1)
            .map(Nesting)
            .ok_or_else(|| E::custom(format!("it nests more than {MAX_DEPTH} levels deep")))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const ENVELOPE: &str = r#""v":1,"id":"a","type":"t","time":"2026-01-01T00:00:00Z""#;

    fn stored(line: &[u8]) -> Option<String> {
        Row::new(line, &Sender { user: "proven".into(), ..Sender::default() }, Timestamp::UNIX_EPOCH)
            .ok()
            .map(|row| row.body)
    }

    #[test]
    fn whatever_is_stored_reads_back_as_it_was_sent_under_the_proven_stamp() {
        let extras = [
            r#""a":[1.5,-2,null,{"b":true}], "mode" : 7"#,
            r#""sender":{"user":"claimed"},"received":1"#,
            r#""s\u0065nder":{"user":"claimed"}"#,
            "\"a\":\r\"\\u00e9\\/\"",
            r#""session":"s","harness":null"#,
        ];
        let (mut rng, mut taken) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..5000 {
            let mut line = format!("{{{ENVELOPE},{}}}", rng.choice(extras).unwrap()).into_bytes();
            for _ in 0..rng.u8(..3) {
                line.insert(rng.usize(..=line.len()), *rng.choice(b"{}[]\",:\\u09e \r\xff").unwrap());
            }
            let sent = serde_json::from_slice::<Event>(&line).ok().filter(|it| is_key(&it.id) && is_key(&it.kind));
            let body = stored(&line);
            assert_eq!(sent.is_some(), body.is_some(), "{}", line.escape_ascii());
            let Some((mut sent, body)) = sent.zip(body) else { continue };
            sent.fields.extend([
                ("sender".into(), json!({"user": "proven"})),
                ("received".into(), json!(Timestamp::UNIX_EPOCH)),
            ]);
            assert_eq!(serde_json::from_str::<Event>(&body).unwrap(), sent);
            assert!(!body.contains('\r') && body.matches("\"sender\"").count() == 1, "{body}");
            taken += 1;
        }
        assert!((1500..4500).contains(&taken), "{taken}");
    }

    #[test]
    fn what_a_reader_could_not_parse_is_refused() {
        let with = |value: &str| stored(format!(r#"{{{ENVELOPE},"a":{value}}}"#).as_bytes());
        let nested = |levels| "[".repeat(levels) + "0" + &"]".repeat(levels);
        assert!(with(&nested(MAX_DEPTH)).is_some());
        for bad in [&nested(MAX_DEPTH + 1), "1e999", r#""\ud800""#, r#"{"b":1,"$serde_json::private::RawValue":"x"}"#] {
            assert_eq!(with(bad), None, "{bad}");
        }
        assert_eq!(stored(br#"[1,"a","t","2026-01-01T00:00:00Z",null,null,null,null,null,null,null,null]"#), None);
    }
}
