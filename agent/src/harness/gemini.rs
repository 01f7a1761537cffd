//! Gemini CLI. Its `ask` hangs when nobody is there, and it has no fail-closed setting.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::payload::{self, BadPayload, prose, take, text};
use super::{Abilities, Answer, Harness, Moment, Reply, Request, Site, spellings};
use crate::install::json::{self, Settings};
use crate::install::{Change, Error, HookCommand, Places, Scope, TIMEOUT_SECONDS, is_ours, system_folder};

const CALL: &str = "BeforeTool";
const RESULT: &str = "AfterTool";
const EVENTS: [&str; 6] = [CALL, "SessionStart", "BeforeAgent", RESULT, "AfterAgent", "SessionEnd"];

pub(super) struct Gemini;

fn tool_name(payload: &Value) -> Option<String> {
    let mcp = &payload["mcp_context"];
    match (mcp["server_name"].as_str(), mcp["tool_name"].as_str()) {
        (Some(server), Some(tool)) => Some(format!("mcp__{server}__{tool}")),
        _ => text(&payload["tool_name"]),
    }
}

impl Harness for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn abilities(&self) -> Abilities {
        Abilities { warns_late: true, ..Abilities::default() }
    }

    fn read(&self, mut payload: Value) -> Result<Request, BadPayload> {
        let mut request = payload::request(&payload["session_id"], &payload["cwd"])?;
        request.statement = text(&payload["prompt_response"]);
        let args = take(&mut payload, &["tool_input"]);
        let call = || payload::foreign_call(tool_name(&payload), args, &Value::Null, &request.cwd);
        let response = &payload["tool_response"];
        request.moment = match payload::event_name(&payload, CALL)?.as_str() {
            CALL => {
                let mut call = payload::with_object_input(call()?)?;
                spellings::add(&mut call.action, spellings::gemini);
                Moment::Call(call)
            }
            RESULT => {
                let (call, output) = (call()?, prose(response));
                // A command's exit status is only in its prose, and only if it is not 0.
                let is_status = |line: &str| line.starts_with("Exit Code: ") || line.starts_with("Signal: ");
                let has_status = call.action.command.is_some() && output.lines().any(is_status);
                Moment::Result { call, output, failed: Some(has_status || response.get("error").is_some()) }
            }
            "BeforeAgent" => Moment::Prompt(prose(&payload["prompt"])),
            "SessionStart" => Moment::Start,
            "AfterAgent" => Moment::Step { ends_turn: true },
            "SessionEnd" => Moment::End,
            _ => Moment::Other,
        };
        Ok(request)
    }

    fn write(&self, reply: &Reply) -> Option<Value> {
        let context = |event, text| json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}});
        match &reply.answer {
            Answer::Pass | Answer::Proceed | Answer::Briefing(_) | Answer::Nothing => None,
            Answer::Warn(text) | Answer::Notice(text) => Some(json!({"systemMessage": text})),
            Answer::Ask(reason) | Answer::Deny(reason) | Answer::SendBack(reason) => {
                Some(json!({"decision": "deny", "reason": reason}))
            }
            Answer::Context(text) => Some(context(RESULT, text)),
            Answer::Brief(text) => Some(context("SessionStart", text)),
        }
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        payload::tool_use(CALL, "run_shell_command", command, cwd)
    }

    fn settings(&self, scope: Scope, places: &Places) -> Option<PathBuf> {
        Some(match scope {
            Scope::User => places.folder("GEMINI_CLI_HOME", "").join(".gemini/settings.json"),
            Scope::Project => places.project.join(".gemini/settings.json"),
            Scope::Managed => system_folder("gemini-cli", "GeminiCli").join("settings.json"),
        })
    }

    fn skill_folders(&self, places: &Places) -> Vec<PathBuf> {
        let roots = [places.project.clone(), places.folder("GEMINI_CLI_HOME", "")];
        roots.iter().flat_map(|root| [".agents/skills", ".gemini/skills"].map(|folder| root.join(folder))).collect()
    }

    fn wire(&self, site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        let settings = Settings::read(&site.settings)?;
        for event in EVENTS {
            let command = hook.map(|hook| if event == CALL { hook.gate() } else { hook.plain() });
            let handler = |command| json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS * 1000});
            settings.set_hook(event, command.map(|command| json!({"hooks": [handler(command)]})))?;
        }
        if hook.is_some() && site.scope == Scope::Managed {
            settings.set(&["hooksConfig"], "enabled", &true.into())?;
        }
        Ok(vec![settings.into_change()])
    }

    fn register(&self, site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        Ok(vec![json::register(&site.settings, "mcpServers", hook.map(HookCommand::server))?])
    }

    fn wired(&self, site: &Site) -> Result<Option<String>, Error> {
        Ok(Settings::read(&site.settings)?.command(CALL))
    }

    fn obstacle(&self, site: &Site) -> Result<Option<String>, Error> {
        // From the scope that wins.
        let mut enabled = None;
        for path in [Scope::Managed, Scope::Project, Scope::User].iter().filter_map(|&s| self.settings(s, site.places))
        {
            let config = &Settings::read(&path)?.value()["hooksConfig"];
            enabled = enabled.or(config["enabled"].as_bool());
            let disabled = config["disabled"].as_array().into_iter().flatten().filter_map(Value::as_str).any(is_ours);
            if disabled || enabled == Some(false) {
                return Ok(Some(format!("hooksConfig in {} switches it off", path.display())));
            }
        }
        Ok(None)
    }
}
