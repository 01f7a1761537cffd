//! An event in one line, for a terminal, a spreadsheet, an alert or a log.

use gatec_gate::event::{
    AllowedCall, Approval, Body, Contradiction, Event, Failure, Judgement, Loss, SessionEnd, SessionStart,
};
use gatec_gate::secrets::mask;
use gatec_gate::text::clip;
use serde_json::Value;

use crate::audit::Standing;
use crate::events::Activation;
use crate::exception::Excused;

const MAX_LINE_CHARS: usize = 300;

/// The type and the gist: short, masked, and without control characters.
pub fn line(event: &Event) -> String {
    let text = format!("{} {}", event.kind, of(event));
    clip(&mask(&text), MAX_LINE_CHARS).replace(char::is_control, " ")
}

/// What happened. An event of an unknown type shows its fields. The text is the sender's, and not yet fit to print.
pub fn of(event: &Event) -> String {
    let own = event.fields.iter().filter(|(key, _)| !matches!(key.as_str(), "sender" | "received"));
    let fields = Value::from_iter(own.map(|(key, value)| (key.clone(), value.clone())));
    let text = |pointer: &str| match fields.pointer(pointer) {
        Some(Value::String(text)) => text.clone(),
        other => other.map(Value::to_string).unwrap_or_default(),
    };
    let digests = |key: &str| {
        let layers = fields[key].as_array().into_iter().flatten().filter_map(|layer| layer["digest"].as_str());
        format!("bundles [{}]", layers.map(|digest| format!("{digest:.12}")).collect::<Vec<_>>().join(", "))
    };
    // Those that are present of these fields. Each is its name, after any label.
    let listed = |parts: &[&str]| {
        let present = parts.iter().filter_map(|part| {
            let (label, key) = part.split_at(part.rfind(' ').map_or(0, |at| at + 1));
            (!fields[key].is_null()).then(|| format!("{label}{}", text(&format!("/{key}"))))
        });
        Vec::from_iter(present).join(", ")
    };
    let call = text("/action/summary");
    match event.kind.as_str() {
        Contradiction::TYPE => {
            let would = if fields["mode"] == "observe" { "would " } else { "" };
            format!("{would}{} {}: {call}", text("/outcome"), text("/commitmentId"))
        }
        Judgement::TYPE => {
            let said = |ruling: &Value| {
                ruling["violation"].as_bool().map_or("abstained", |is| if is { "violated" } else { "kept" })
            };
            let rulings = fields["rulings"].as_array().into_iter().flatten();
            let rulings = rulings.map(|it| format!("{} {}", it["commitmentId"].as_str().unwrap_or_default(), said(it)));
            let outcome = rulings.collect::<Vec<_>>().join(", ") + &text("/error");
            format!("{outcome} ({}, {} ms): {call}", text("/model"), text("/latencyMs"))
        }
        Standing::TYPE => listed(&["change", "auditId", "verdict", "by by", "paused: paused", "summary", "message"]),
        "checkpoint" => listed(&["change", "number checkpoint", "summary", "error"]),
        "evidence" => listed(&["change", "verdict", "claim", "claims", "enabled: enabled"]),
        "skill" => listed(&["skill", "outcome", "to switchedTo"]),
        AllowedCall::TYPE => call,
        Failure::TYPE => text("/reason").lines().next().unwrap_or_default().to_owned(),
        Approval::TYPE => {
            format!("{} {}, by {} ({}): {call}", text("/code"), text("/state"), text("/by"), text("/reason"))
        }
        SessionStart::TYPE => format!("in {}, {}", text("/workspace"), digests("stack")),
        SessionEnd::TYPE => {
            ["allowed", "warned", "asked", "blocked"].map(|key| format!("{} {key}", fields[key])).join(", ")
        }
        Loss::TYPE if fields["reason"].is_string() => text("/reason"),
        Loss::TYPE => format!("{} events were dropped before they were shipped", text("/dropped")),
        Excused::TYPE => {
            format!("{} excused by {} ({}): {call}", text("/commitmentId"), text("/exception"), text("/reason"))
        }
        Activation::TYPE => digests("layers"),
        _ => fields.to_string(),
    }
}
