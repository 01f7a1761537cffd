//! What the harnesses' protocols have in common.

use gatec_gate::action::Kind;
use gatec_gate::tool;
use serde_json::{Value, json};

use super::{Answer, Call, Moment, Reply, Request, spellings};

/// Longer than any path that a file system takes.
const MAX_NAME_BYTES: usize = 4096;
/// A value of two bytes takes tens or hundreds once it is parsed.
const MAX_VALUES: usize = 1_000_000;

#[derive(Debug, thiserror::Error)]
pub enum BadPayload {
    #[error("the harness sent nothing")]
    Empty,
    #[error("the harness sent more than {} MiB", crate::hook::MAX_PAYLOAD >> 20)]
    TooLarge,
    #[error("the harness sent more than {MAX_VALUES} keys and values")]
    TooManyValues,
    #[error("what the harness sent is not JSON: {0}")]
    Syntax(#[from] serde_json::Error),
    #[error("what the harness sent has no usable `{0}`")]
    Lacks(&'static str),
}

/// Counts the marks that come before a key or a value. A text too short to have too many is not looked at.
pub(crate) fn limit_values(json: &[u8]) -> Result<(), BadPayload> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let mut marks = json.iter().filter(|byte| {
        is_quoted ^= **byte == b'"' && !is_escaped;
        is_escaped = **byte == b'\\' && !is_escaped;
        !is_quoted && matches!(**byte, b'[' | b'{' | b',' | b':')
    });
    if json.len() > MAX_VALUES && marks.nth(MAX_VALUES).is_some() { Err(BadPayload::TooManyValues) } else { Ok(()) }
}

/// A harness that cuts a long text can leave half of a surrogate pair, which becomes U+FFFD, as it does on its disk.
pub(crate) fn parse(json: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(json).or_else(|_| {
        let unit = |at: usize| {
            let digits = json.get(at..at + 6)?.strip_prefix(br"\u")?;
            u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
        };
        let (mut mended, mut at) = (json.to_vec(), 0);
        while let Some(distance) = json.get(at..).and_then(|rest| rest.iter().position(|&byte| byte == b'\\')) {
            at += distance;
            match (unit(at), unit(at + 6)) {
                (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => at += 6,
                (Some(0xD800..0xE000), _) => mended[at..at + 6].copy_from_slice(br"\ufffd"),
                _ => {}
            }
            at += 2;
        }
        serde_json::from_slice(&mended)
    })
}

pub(super) fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

/// Moves a value out, so that a large file's text is not copied.
pub(super) fn take(mut value: &mut Value, keys: &[&str]) -> Value {
    for key in keys {
        let Some(inner) = value.get_mut(key) else { return Value::Null };
        value = inner;
    }
    value.take()
}

/// A request with no moment yet. Without a `cwd`, the hook's own is the harness's.
pub(super) fn request(session: &Value, cwd: &Value) -> Result<Request, BadPayload> {
    let cwd = match text(cwd) {
        Some(cwd) if cwd.starts_with('/') => Some(cwd),
        relative => std::path::absolute(relative.as_deref().unwrap_or(".")).ok().map(|cwd| cwd.display().to_string()),
    };
    let cwd = cwd.filter(|cwd| cwd.len() <= MAX_NAME_BYTES).ok_or(BadPayload::Lacks("cwd"))?;
    let session = text(session).unwrap_or_default();
    if session.len() > MAX_NAME_BYTES {
        return Err(BadPayload::Lacks("session id"));
    }
    Ok(Request {
        session,
        parent: None,
        subagent: None,
        fork: None,
        statement: None,
        cwd,
        began_in: None,
        harness_version: None,
        service: None,
        attended: false,
        transcript: None,
        skills: None,
        moment: Moment::Other,
    })
}

pub(super) fn call(tool: Option<String>, args: Value, id: &Value, cwd: &str) -> Result<Call, BadPayload> {
    let tool = tool.filter(|tool| tool.len() <= MAX_NAME_BYTES).ok_or(BadPayload::Lacks("tool name"))?;
    let mut action = tool::action(&tool, args, cwd);
    spellings::add(&mut action, spellings::plain_tilde);
    Ok(Call { id: text(id), action })
}

/// As [`call`], for a harness whose own tools dsh-write-gate never saw: `kinds: [other]` does not mean them.
pub(super) fn foreign_call(tool: Option<String>, args: Value, id: &Value, cwd: &str) -> Result<Call, BadPayload> {
    let mut call = call(tool, args, id, cwd)?;
    if !call.action.tool.starts_with("mcp__") {
        call.action.also.take_if(|kind| *kind == Kind::Other);
    }
    Ok(call)
}

/// A call whose `tool_input` must be an object, if it has one. Anything else would hide its arguments from the rules.
pub(super) fn with_object_input(call: Call) -> Result<Call, BadPayload> {
    let args = &call.action.args;
    if args.is_object() || args.is_null() { Ok(call) } else { Err(BadPayload::Lacks("tool_input")) }
}

/// The words in a tool's result or a message: a string, content blocks, or an object of streams.
pub(super) fn prose(value: &Value) -> String {
    let parts: Vec<_> = match value {
        Value::String(text) => return text.clone(),
        Value::Array(items) => items.iter().map(prose).collect(),
        Value::Object(fields) => ["text", "content", "stdout", "stderr", "output", "llmContent", "result", "file"]
            .into_iter()
            .filter_map(|key| fields.get(key).map(prose))
            .collect(),
        _ => Vec::new(),
    };
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The name of the event. A payload that only names a tool is taken for a call.
pub(super) fn event_name(payload: &Value, call_event: &str) -> Result<String, BadPayload> {
    let implied = || payload.get("tool_name").map(|_| call_event.to_owned());
    text(&payload["hook_event_name"]).or_else(implied).ok_or(BadPayload::Lacks("hook_event_name"))
}

pub(super) fn tool_use(event: &str, tool: &str, command: &str, cwd: &str) -> Value {
    json!({"hook_event_name": event, "cwd": cwd, "tool_name": tool, "tool_input": {"command": command}})
}

/// The answer that our own plugins read: DeepSeek Harness's decision, with what the plugin passes on.
pub(super) fn for_plugin(reply: &Reply) -> Value {
    let mut answer = match &reply.answer {
        Answer::Pass | Answer::Proceed | Answer::Nothing => json!({"kind": "pass"}),
        Answer::Briefing(now) => {
            let mut answer =
                json!({"kind": "pass", "features": now.features, "isAudited": now.is_audited, "tools": now.tools});
            now.brief.iter().for_each(|brief| answer["brief"] = json!(brief));
            answer
        }
        Answer::Warn(text) | Answer::Context(text) => json!({"kind": "pass", "context": text}),
        Answer::Notice(text) => json!({"kind": "pass", "notice": text}),
        Answer::Brief(text) => json!({"kind": "pass", "brief": text}),
        Answer::SendBack(text) => json!({"kind": "pass", "sendBack": text}),
        Answer::Ask(reason) => json!({"kind": "ask", "reason": reason}),
        Answer::Deny(reason) => json!({"kind": "deny", "reason": reason}),
    };
    if let Some(call) = &reply.call {
        answer["action"] = json!(call);
        answer["events"] = json!(reply.events);
    }
    answer
}
