//! The feed: an agent posts a [`Subscription`] to [`PATH`], and the answer is an endless stream of frames.
//!
//! A frame is a [`Message`] as one line of JSON, followed by as many bytes as its `length` field says. A reader skips
//! types and fields that it does not know, so whatever is unsafe to skip must be asked for in the subscription.

use gatec_gate::bundle::{self, Bundle, Digest};
use gatec_gate::rule::Mode;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::audit::Decision;
use crate::packed::MAX_PACKED_BYTES;

pub const PATH: &str = "/api/v1/feed";

/// How often the server repeats [`Message::Current`] or [`Message::Hold`], so that silence means a dead connection.
pub const HEARTBEAT: std::time::Duration = std::time::Duration::from_secs(20);

pub const MAX_LINE_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subscription {
    #[serde(flatten)]
    pub abilities: Abilities,
    /// The stack that the agent has active and intact. Its bundles are not sent again.
    pub active: Option<Vec<Layer>>,
}

/// What an agent reads. It is sent nothing else.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Abilities {
    /// The newest bundle format.
    pub bundle_format: u32,
    #[serde(default)]
    pub reads: Vec<Extension>,
}

impl Abilities {
    pub fn of_this_version() -> Abilities {
        let reads = vec![
            Extension::Features,
            Extension::Exceptions,
            Extension::Decisions,
            Extension::Reports,
            Extension::Deltas,
        ];
        Abilities { bundle_format: bundle::layout::VERSION, reads }
    }

    pub fn has(&self, extension: Extension) -> bool {
        self.reads.contains(&extension)
    }
}

/// What has been added to the feed, or to bundles, since their first release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Extension {
    /// Bundles that switch on checkpoints, evidence, skills or audit.
    Features,
    Exceptions,
    Decisions,
    /// The agent posts [reports](crate::agents).
    Reports,
    Deltas,
    #[serde(other)]
    Unknown,
}

impl Extension {
    /// Those without which a reader refuses the bundle.
    pub fn used_by(bundle: &Bundle) -> Vec<Extension> {
        Vec::from_iter((!bundle.settings().features.are_off()).then_some(Extension::Features))
    }
}

/// Ends the name of a rollout's candidate while it only observes.
pub const CANDIDATE: &str = "@candidate";

/// The set behind a layer. During a rollout a set can have a second layer, whose name goes on after an `@`.
pub fn set_of(layer: &str) -> &str {
    layer.split_once('@').filter(|_| !layer.starts_with("file/")).map_or(layer, |(set, _)| set)
}

/// One set, or file, in an agent's stack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Layer {
    /// `cluster/NAME`, `namespace/NAMESPACE/NAME` or `file/NAME`.
    pub name: String,
    #[schemars(with = "String")]
    pub digest: Digest,
    /// Tells apart the signings of one digest, so that a new signature reaches the agent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub edition: Option<Digest>,
    #[schemars(with = "String", extend("enum" = [Mode::Enforce, Mode::Observe]))]
    pub mode: Mode,
}

impl Layer {
    /// What [`Message::Bundle`] calls the layer's bundle.
    pub fn parcel(&self) -> Digest {
        self.edition.unwrap_or(self.digest)
    }
}

/// The stack for an agent that cannot use some of `wanted`. Each of those layers stays as it is in `active`, so that
/// it holds back no other. While one that enforces is new, no layer that enforces is dropped, since the new one may be
/// its replacement, and an agent with no stack gets none.
pub fn fall_back(wanted: &[Layer], active: Option<&[Layer]>, is_usable: impl Fn(&Layer) -> bool) -> Option<Vec<Layer>> {
    let (mut layers, mut is_lacking) = (Vec::new(), false);
    for layer in wanted {
        let last_good = || active?.iter().find(|old| old.name == layer.name);
        match is_usable(layer).then_some(layer).or_else(last_good) {
            Some(layer) => layers.push(layer.clone()),
            None => is_lacking |= layer.mode == Mode::Enforce,
        }
    }
    if is_lacking {
        let is_dropped = |old: &&Layer| old.mode == Mode::Enforce && wanted.iter().all(|new| new.name != old.name);
        layers.extend(active?.iter().filter(is_dropped).cloned());
        layers.sort_by(|a, b| a.name.cmp(&b.name));
    }
    Some(layers)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Message {
    /// A bundle of the next stack, packed, under its [`Layer::parcel`].
    Bundle {
        digest: Digest,
    },
    /// In place of [`Message::Bundle`]: the bundle of `layer`, as its [difference](crate::packed::delta) from that of an
    /// active layer. The first bundles on a connection are always whole.
    Delta {
        base: Layer,
        layer: Layer,
    },
    /// Activate these layers together. Each bundle is in the stack before, or has been sent since.
    Stack {
        layers: Vec<Layer>,
    },
    /// Its payload is a JSON list of all the [exceptions](crate::exception::Exception) that select the agent.
    Exceptions,
    /// A person's decision about one of the agent's sessions. Each connection has it until it is acknowledged.
    Decision {
        decision: Decision,
    },
    /// What is served is older than the server's files. It is said once, before the standing.
    Stale {
        reason: String,
    },
    /// The agent has all that selects it.
    Current,
    Hold(Hold),
    #[serde(other)]
    Unknown,
}

/// Something that selects the agent cannot be served. An agent with a stack loses no layer; one without gets none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hold {
    pub reason: String,
    /// It will not pass until a person acts.
    pub stalled: bool,
}

#[derive(Serialize, Deserialize)]
struct Head<M> {
    #[serde(flatten)]
    message: M,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    length: Option<usize>,
}

impl Message {
    /// The line that starts a frame with a payload of `length` bytes.
    pub fn line(&self, length: usize) -> Vec<u8> {
        let head = Head { message: self, length: Some(length).filter(|length| *length > 0) };
        let mut line = serde_json::to_vec(&head).expect("a message is plain data");
        line.push(b'\n');
        line
    }
}

#[derive(Debug, PartialEq)]
pub struct Frame {
    pub message: Message,
    pub payload: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("the answer is not a gatec feed: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("the feed holds a frame of more than {0} bytes")]
    TooLarge(usize),
    #[error("the feed holds more than {0} bytes of messages about one change")]
    Endless(usize),
}

/// Turns a stream, however it is cut into chunks, back into frames.
#[derive(Default)]
pub struct Decoder {
    /// The message whose payload is being read, and the payload's length.
    open: Option<(Message, usize)>,
    partial: Vec<u8>,
}

impl Decoder {
    /// Takes bytes from the front of `input` until a frame is whole, or `input` is empty.
    pub fn next(&mut self, input: &mut &[u8]) -> Result<Option<Frame>, FrameError> {
        let (message, length) = match self.open.take() {
            Some(open) => open,
            None => match self.head(input)? {
                Some(head) => head,
                None => return Ok(None),
            },
        };
        self.partial.reserve_exact(length - self.partial.len());
        self.take(input, input.len().min(length - self.partial.len()));
        if self.partial.len() < length {
            self.open = Some((message, length));
            return Ok(None);
        }
        Ok(Some(Frame { message, payload: std::mem::take(&mut self.partial) }))
    }

    fn head(&mut self, input: &mut &[u8]) -> Result<Option<(Message, usize)>, FrameError> {
        let end = input.iter().position(|byte| *byte == b'\n');
        self.take(input, end.map_or(input.len(), |end| end + 1));
        if self.partial.len() > MAX_LINE_BYTES {
            return Err(FrameError::TooLarge(MAX_LINE_BYTES));
        }
        if end.is_none() {
            return Ok(None);
        }
        let head: Head<Message> = serde_json::from_slice(&std::mem::take(&mut self.partial))?;
        match head.length.unwrap_or(0) {
            length if length > MAX_PACKED_BYTES => Err(FrameError::TooLarge(MAX_PACKED_BYTES)),
            length => Ok(Some((head.message, length))),
        }
    }

    fn take(&mut self, input: &mut &[u8], count: usize) {
        let (taken, rest) = input.split_at(count);
        self.partial.extend_from_slice(taken);
        *input = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(stream: &[u8], chunk_size: usize) -> Result<Vec<Frame>, FrameError> {
        let (mut decoder, mut frames) = (Decoder::default(), Vec::new());
        for mut chunk in stream.chunks(chunk_size) {
            while let Some(frame) = decoder.next(&mut chunk)? {
                frames.push(frame);
            }
        }
        Ok(frames)
    }

    #[test]
    fn the_released_frames_and_later_ones_are_read_however_the_stream_is_cut() {
        let hex = "ab".repeat(32);
        let digest = hex.parse().unwrap();
        let stream = [
            &format!(r#"{{"type":"bundle","digest":"{hex}","length":3}}"#),
            "a\nb{\"type\":\"later\",\"what\":[1],\"length\":2}",
            &format!(r#"{{}}{{"type":"stack","layers":[{{"name":"n","digest":"{hex}","mode":"observe","later":1}}]}}"#),
            r#"{"type":"hold","reason":"why","stalled":true}"#,
            r#"{"type":"current","later":1}"#,
            "",
        ];
        let layers = vec![Layer { name: "n".into(), digest, edition: None, mode: Mode::Observe }];
        let expected = [
            (Message::Bundle { digest }, "a\nb"),
            (Message::Unknown, "{}"),
            (Message::Stack { layers }, ""),
            (Message::Hold(Hold { reason: "why".into(), stalled: true }), ""),
            (Message::Current, ""),
        ]
        .map(|(message, payload)| Frame { message, payload: payload.into() });
        let written =
            expected.iter().flat_map(|frame| [frame.message.line(frame.payload.len()), frame.payload.clone()]);
        for stream in [stream.join("\n").into_bytes(), written.flatten().collect()] {
            for chunk_size in 1..=stream.len() {
                assert_eq!(decode(&stream, chunk_size).unwrap(), expected);
            }
        }
    }

    #[test]
    fn a_layer_that_cannot_be_used_holds_back_only_itself() {
        // A name, and the number of its digest. 0 cannot be used, and a name that starts with `o` observes.
        let stack = |text: &str| {
            let layer = |word: &str| Layer {
                name: word[..word.len() - 1].into(),
                digest: word[word.len() - 1..].repeat(64).parse().unwrap(),
                edition: None,
                mode: if word.starts_with('o') { Mode::Observe } else { Mode::Enforce },
            };
            Vec::from_iter(text.split(' ').map(layer))
        };
        for (wanted, active, expected) in [
            ("a2 b0", Some("a1 b1 c1"), Some("a2 b1")),
            ("a2 new0", Some("a1 c1 old1"), Some("a2 c1")),
            ("a2 other0", Some("a1 c1"), Some("a2")),
            ("a2 other0", None, Some("a2")),
            ("a2 b0", None, None),
        ] {
            let found = fall_back(&stack(wanted), active.map(stack).as_deref(), |layer| layer.digest.0 != [0; 32]);
            assert_eq!(found, expected.map(stack), "{wanted} over {active:?}");
        }
    }

    #[test]
    fn a_released_subscription_reads_no_extension_and_a_later_one_is_understood() {
        let read = |text| serde_json::from_str::<Subscription>(text).unwrap().abilities;
        assert_eq!(read(r#"{"bundleFormat":1,"active":null}"#), Abilities { bundle_format: 1, reads: vec![] });
        assert!(read(r#"{"bundleFormat":2,"reads":["later","exceptions"],"active":[]}"#).has(Extension::Exceptions));
    }

    #[test]
    fn what_is_no_feed_is_refused_before_it_fills_memory() {
        assert!(matches!(decode(b"<html>\n", 4), Err(FrameError::Malformed(_))));
        assert!(matches!(decode(&vec![b'a'; 2 << 20], 4096), Err(FrameError::TooLarge(_))));
        assert!(matches!(decode(b"{\"type\":\"later\",\"length\":999999999}\n", 4), Err(FrameError::TooLarge(_))));
    }
}
