//! Cursor, from its documentation. `preToolUse` sees every tool; the narrower gates are understood too.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::payload::{self, BadPayload, prose, take, text};
use super::{Abilities, Answer, Harness, Moment, Reply, Request, Site};
use crate::install::json::{self, Settings};
use crate::install::{Change, Error, HookCommand, Places, Scope, TIMEOUT_SECONDS, system_folder};

const CALL: &str = "preToolUse";
const OTHER_EVENTS: [&str; 5] = ["sessionStart", "beforeSubmitPrompt", "postToolUse", "stop", "sessionEnd"];

pub(super) struct Cursor;

/// The tool and arguments that `event` is about.
fn tool_of(event: &str, payload: &mut Value) -> (Option<String>, Value) {
    let name = text(&payload["tool_name"]);
    // Cursor does not always say which server a tool belongs to.
    let server = text(&payload["mcp_server_name"]).unwrap_or_else(|| "cursor".into());
    let mcp = |tool: &str| format!("mcp__{server}__{tool}");
    let args = match take(payload, &["tool_input"]) {
        Value::String(encoded) => encoded.parse().unwrap_or(Value::String(encoded)),
        args => args,
    };
    match event {
        "beforeShellExecution" => (Some("Shell".into()), json!({"command": payload["command"]})),
        "beforeReadFile" => (Some("Read".into()), json!({"file_path": payload["file_path"]})),
        "beforeMCPExecution" => (name.as_deref().map(mcp), args),
        _ => (name.map(|name| name.strip_prefix("MCP:").map(mcp).unwrap_or(name)), args),
    }
}

impl Harness for Cursor {
    fn name(&self) -> &'static str {
        "cursor"
    }

    fn abilities(&self) -> Abilities {
        Abilities { warns_late: true, reads_skills: true, ..Abilities::default() }
    }

    fn read(&self, mut payload: Value) -> Result<Request, BadPayload> {
        let event = payload::event_name(&payload, CALL)?;
        payload::limit_values(payload["tool_input"].as_str().unwrap_or_default().as_bytes())?;
        let (tool, args) = tool_of(&event, &mut payload);
        let root = &payload["workspace_roots"][0];
        let cwd = if text(&payload["cwd"]).is_some() { &payload["cwd"] } else { root };
        let mut request = payload::request(&payload["conversation_id"], cwd)?;
        (request.began_in, request.harness_version) = (text(root), text(&payload["cursor_version"]));
        let call = || payload::foreign_call(tool, args, &payload["tool_use_id"], &request.cwd);
        request.moment = match event.as_str() {
            CALL | "beforeShellExecution" | "beforeReadFile" | "beforeMCPExecution" => Moment::Call(call()?),
            "postToolUse" => Moment::Result { call: call()?, output: prose(&payload["tool_output"]), failed: None },
            "beforeSubmitPrompt" => Moment::Prompt(prose(&payload["prompt"])),
            "sessionStart" => Moment::Start,
            "stop" => Moment::Step { ends_turn: true },
            "sessionEnd" => Moment::End,
            _ => Moment::Other,
        };
        Ok(request)
    }

    fn write(&self, reply: &Reply) -> Option<Value> {
        let decide = |permission, text| json!({"permission": permission, "user_message": text, "agent_message": text});
        Some(match &reply.answer {
            // With `failClosed`, Cursor takes silence for a failure.
            Answer::Pass => json!({"permission": "allow"}),
            Answer::Warn(text) => decide("allow", text),
            Answer::Ask(reason) | Answer::Deny(reason) => decide("deny", reason),
            Answer::Context(text) | Answer::Brief(text) => json!({"additional_context": text}),
            Answer::SendBack(text) => json!({"followup_message": text}),
            Answer::Notice(text) => json!({"continue": true, "user_message": text}),
            Answer::Proceed | Answer::Briefing(_) | Answer::Nothing => json!({"continue": true}),
        })
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        payload::tool_use(CALL, "Shell", command, cwd)
    }

    fn settings(&self, scope: Scope, places: &Places) -> Option<PathBuf> {
        Some(match scope {
            Scope::User => places.user_home.join(".cursor/hooks.json"),
            Scope::Project => places.project.join(".cursor/hooks.json"),
            Scope::Managed => system_folder("cursor", "Cursor").join("hooks.json"),
        })
    }

    fn skill_folders(&self, places: &Places) -> Vec<PathBuf> {
        let folders = [".cursor/skills", ".agents/skills", ".claude/skills", ".codex/skills"];
        [&places.project, &places.user_home].iter().flat_map(|root| folders.map(|folder| root.join(folder))).collect()
    }

    fn wire(&self, site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        let settings = Settings::read(&site.settings)?;
        if hook.is_some() && settings.value()["version"].is_null() {
            settings.set(&[], "version", &1.into())?;
        }
        let gate = hook.map(|hook| json!({"command": hook.gate(), "timeout": TIMEOUT_SECONDS, "failClosed": true}));
        settings.set_hook(CALL, gate)?;
        for event in OTHER_EVENTS {
            settings.set_hook(event, hook.map(|hook| json!({"command": hook.plain(), "timeout": TIMEOUT_SECONDS})))?;
        }
        Ok(vec![settings.into_change()])
    }

    fn register(&self, site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        let path = (site.scope != Scope::Managed).then(|| site.settings.with_file_name("mcp.json"));
        path.iter().map(|path| json::register(path, "mcpServers", hook.map(HookCommand::server))).collect()
    }

    fn wired(&self, site: &Site) -> Result<Option<String>, Error> {
        Ok(Settings::read(&site.settings)?.command(CALL))
    }
}
