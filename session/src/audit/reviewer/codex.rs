//! `codex app-server`: one turn of a thread that is not saved, has no environment to act in, and is read-only.

use serde_json::{Map, Value, json};

use super::program::{Errand, Running};
use crate::model::Error;

/// Codex ignores a name that it does not know.
const FEATURES_OFF: [&str; 16] = [
    "apps",
    "browser_use",
    "computer_use",
    "goals",
    "image_generation",
    "memories",
    "multi_agent",
    "multi_agent_v2",
    "plugins",
    "shell_snapshot",
    "shell_tool",
    "sleep_tool",
    "tool_suggest",
    "unbounded_connection_retries",
    "unified_exec",
    "view_image",
];

const OVERRIDES: [&str; 6] = [
    "agents.enabled=false",
    "notify=[]",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "tools.experimental_request_user_input.enabled=false",
    "web_search=\"disabled\"",
];

const KEY_VARIABLE: &str = "GATEC_REVIEWER_KEY";

pub(super) fn ask(Errand { program, settings, question, scratch, deadline }: Errand) -> Result<String, Error> {
    let mut overrides = Vec::from(OVERRIDES.map(String::from));
    overrides.extend(FEATURES_OFF.map(|feature| format!("features.{feature}=false")));
    if settings.url.is_some() || program.key.is_some() {
        let url = json!(settings.url.as_deref().unwrap_or("https://api.openai.com/v1"));
        let key = program.key.as_ref().map(|_| format!(",env_key='{KEY_VARIABLE}'")).unwrap_or_default();
        overrides.push(format!("model_providers.gatec={{name='gatec',wire_api='responses',base_url={url}{key}}}"));
        overrides.push("model_provider=\"gatec\"".into());
    }
    let mut command = program.command();
    command.arg("app-server").args(overrides.iter().flat_map(|setting| ["-c", setting]));
    command.envs(program.key.iter().map(|key| (KEY_VARIABLE, key)));

    let mut codex = Running::start(command, scratch, deadline)?;
    let client = json!({"name": "gatec", "version": env!("CARGO_PKG_VERSION")});
    call(&mut codex, "initialize", json!({"clientInfo": client, "capabilities": {"experimentalApi": true}}))?;
    codex.send("{\"method\":\"initialized\"}\n")?;
    // An override is merged into the user's servers, so each must be switched off by its name.
    let config = call(&mut codex, "config/read", json!({}))?;
    let servers = config["config"]["mcp_servers"].as_object().into_iter().flat_map(Map::keys);
    let servers: Map<_, _> = servers.map(|name| (name.clone(), json!({"enabled": false}))).collect();
    let thread = json!({
        "model": settings.model,
        "cwd": scratch.to_string_lossy(),
        "environments": [],
        "sandbox": "read-only",
        "approvalPolicy": "never",
        "ephemeral": true,
        "baseInstructions": question.system,
        "config": {"mcp_servers": servers},
    });
    let thread = call(&mut codex, "thread/start", thread)?;
    let turn = json!({
        "threadId": thread["thread"]["id"],
        "input": [{"type": "text", "text": question.user}],
        "effort": settings.effort,
        "outputSchema": question.schema,
    });
    call(&mut codex, "turn/start", turn)?;
    last_message(&mut codex)
}

fn call(codex: &mut Running, method: &str, params: Value) -> Result<Value, Error> {
    codex.send(&format!("{}\n", json!({"id": method, "method": method, "params": params})))?;
    loop {
        let mut message = codex.receive()?;
        if message["id"] == method {
            return message.get_mut("result").map(Value::take).ok_or_else(|| failure(&message["error"]));
        }
    }
}

fn last_message(codex: &mut Running) -> Result<String, Error> {
    let mut text = String::new();
    loop {
        let message = codex.receive()?;
        let (item, turn) = (&message["params"]["item"], &message["params"]["turn"]);
        match message["method"].as_str() {
            Some(request) if message.get("id").is_some() => {
                return Err(Error::Malformed(format!(
                    "Codex asked for something that a reviewer may not have: {request}"
                )));
            }
            Some("item/completed") if item["type"] == "agentMessage" => {
                text = item["text"].as_str().unwrap_or_default().to_owned();
            }
            Some("turn/completed") if turn["status"] == "completed" => return Ok(text),
            Some("turn/completed") => return Err(failure(&turn["error"])),
            _ => {}
        }
    }
}

fn failure(error: &Value) -> Error {
    Error::Unreachable(format!("Codex failed: {}", error["message"].as_str().unwrap_or("it gives no reason")))
}
