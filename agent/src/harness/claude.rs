//! Claude Code. Codex speaks the same protocol.

use std::path::{Path, PathBuf};

use gatec_session::skills::Skill;
use serde_json::{Value, json};

use super::payload::{self, BadPayload, prose, take, text};
use super::{Abilities, Answer, Fork, Harness, Moment, Reply, Request, Site, claude_skills, claude_tools, spellings};
use crate::home::absolute_var;
use crate::install::json::Settings;
use crate::install::{Change, Error, HookCommand, Places, Scope, TIMEOUT_SECONDS, system_folder};

pub(super) const CALL: &str = "PreToolUse";
const PROMPTING: &str = "PermissionRequest";
/// Longer than a person may be given to choose a skill.
const PROMPTING_SECONDS: u64 = 3600 + TIMEOUT_SECONDS;
const OTHER_EVENTS: [&str; 6] =
    ["SessionStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop", "SessionEnd"];

pub(super) struct Claude;

pub(super) fn read(mut payload: Value, result_failed: Option<bool>) -> Result<Request, BadPayload> {
    let mut request = payload::request(&payload["session_id"], &payload["cwd"])?;
    request.subagent = text(&payload["agent_id"]);
    request.fork = (payload["source"] == "fork").then_some(Fork { origin: None });
    request.statement = text(&payload["last_assistant_message"]);
    let args = take(&mut payload, &["tool_input"]);
    let call = || payload::foreign_call(text(&payload["tool_name"]), args, &payload["tool_use_id"], &request.cwd);
    request.moment = match payload::event_name(&payload, CALL)?.as_str() {
        CALL => Moment::Call(payload::with_object_input(call()?)?),
        // A subagent's prompt may still be queued, unseen.
        PROMPTING if payload.get("agent_id").is_none() => Moment::Prompting(call()?),
        "PostToolUse" => {
            Moment::Result { call: call()?, output: prose(&payload["tool_response"]), failed: result_failed }
        }
        "PostToolUseFailure" => Moment::Result { call: call()?, output: prose(&payload["error"]), failed: Some(true) },
        "UserPromptSubmit" => Moment::Prompt(prose(&payload["prompt"])),
        "SessionStart" if payload["source"] == "compact" => Moment::Briefing,
        "SessionStart" => Moment::Start,
        "Stop" => Moment::Step { ends_turn: true },
        "SessionEnd" => Moment::End,
        _ => Moment::Other,
    };
    Ok(request)
}

pub(super) fn write(reply: &Reply) -> Option<Value> {
    let decide = |decision: &str, reason: &str| {
        let output = json!({"hookEventName": CALL, "permissionDecision": decision, "permissionDecisionReason": reason});
        json!({"hookSpecificOutput": output})
    };
    let context = |event: &str, text: &str| json!({"hookEventName": event, "additionalContext": text});
    match &reply.answer {
        // An explicit "allow" would skip the user's permission prompt.
        Answer::Pass | Answer::Nothing => None,
        Answer::Proceed => {
            Some(json!({"hookSpecificOutput": {"hookEventName": PROMPTING, "decision": {"behavior": "allow"}}}))
        }
        Answer::Warn(text) => Some(json!({"systemMessage": text, "hookSpecificOutput": context(CALL, text)})),
        Answer::Ask(reason) => Some(decide("ask", reason)),
        Answer::Deny(reason) => Some(decide("deny", reason)),
        Answer::Context(text) => Some(json!({"hookSpecificOutput": context("PostToolUse", text)})),
        Answer::Notice(text) => Some(json!({"systemMessage": text})),
        Answer::Brief(text) => Some(json!({"hookSpecificOutput": context("SessionStart", text)})),
        Answer::Briefing(now) => {
            now.brief.as_ref().map(|text| json!({"hookSpecificOutput": context("SessionStart", text)}))
        }
        Answer::SendBack(reason) => Some(json!({"decision": "block", "reason": reason})),
    }
}

/// The settings entry for `event`.
pub(super) fn handler(event: &str, hook: &HookCommand) -> Value {
    match event {
        CALL => json!({"type": "command", "command": hook.gate(), "timeout": TIMEOUT_SECONDS, "onFailure": "block"}),
        PROMPTING => json!({"type": "command", "command": hook.plain(), "timeout": PROMPTING_SECONDS}),
        // Codex allows no longer for this one.
        "SessionEnd" => json!({"type": "command", "command": hook.plain(), "timeout": 3}),
        _ => json!({"type": "command", "command": hook.plain(), "timeout": TIMEOUT_SECONDS}),
    }
}

/// `CLAUDE_PROJECT_DIR`, if the payload bears it out: a hook that runs under another session inherits that one's.
fn project_folder(cwd: &str, transcript: &str) -> Option<String> {
    let folder = absolute_var("CLAUDE_PROJECT_DIR")?.into_os_string().into_string().ok()?;
    let slug = || format!("/{}/", folder.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    (Path::new(cwd).starts_with(&folder) || transcript.contains(&slug())).then_some(folder)
}

/// From `AI_AGENT=claude-code_2-1-358_harness`.
fn version() -> Option<String> {
    let agent = std::env::var("AI_AGENT").ok()?;
    Some(agent.strip_prefix("claude-code_")?.split('_').next()?.replace('-', "."))
}

fn user_settings(places: &Places) -> PathBuf {
    places.folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json")
}

fn managed_folder() -> PathBuf {
    system_folder("claude-code", "ClaudeCode")
}

impl Harness for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn abilities(&self) -> Abilities {
        Abilities { asks: true, waits_for_answers: true, takes_skill_aliases: true, ..Abilities::default() }
    }

    fn read(&self, mut payload: Value) -> Result<Request, BadPayload> {
        let transcript = take(&mut payload, &["transcript_path"]);
        claude_tools::name_plainly(&mut payload);
        let attended = payload["tool_name"] == claude_skills::TOOL && claude_skills::is_attended(&payload);
        let mut request = Request { attended, ..read(payload, Some(false))? };
        request.began_in = project_folder(&request.cwd, transcript.as_str().unwrap_or_default());
        request.harness_version = version();
        if let Moment::Call(call) = &mut request.moment {
            spellings::add(&mut call.action, spellings::trimmed);
        }
        if let Moment::Call(call) | Moment::Prompting(call) | Moment::Result { call, .. } = &mut request.moment {
            claude_skills::spell_plainly(&mut call.action);
        }
        if let Value::String(path) = transcript {
            request.transcript = Some(path);
        }
        Ok(request)
    }

    fn write(&self, reply: &Reply) -> Option<Value> {
        write(reply)
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        payload::tool_use(CALL, "Bash", command, cwd)
    }

    fn settings(&self, scope: Scope, places: &Places) -> Option<PathBuf> {
        Some(match scope {
            Scope::User => user_settings(places),
            Scope::Project => places.project.join(".claude/settings.json"),
            Scope::Managed => managed_folder().join("managed-settings.json"),
        })
    }

    fn switches(&self, places: &Places) -> Vec<PathBuf> {
        vec![places.project.join(".claude/settings.local.json"), managed_folder().join("managed-settings.d")]
    }

    fn is_escape(&self, argv: &[&str]) -> bool {
        let escapes = |word: &&str| {
            matches!(*word, "--bare" | "--safe-mode")
                || word.starts_with("--setting-sources")
                || word.contains("disableAllHooks")
        };
        matches!(argv, ["claude" | "claude-code", arguments @ ..] if arguments.iter().any(escapes))
    }

    fn skill_folders(&self, places: &Places) -> Vec<PathBuf> {
        let user = user_settings(places).with_file_name("skills");
        vec![managed_folder().join(".claude/skills"), user, places.project.join(".claude/skills")]
    }

    fn listed_skills(&self, request: &Request) -> Vec<Skill> {
        request.transcript.iter().flat_map(|path| claude_skills::listed_in(Path::new(path))).collect()
    }

    fn asks_about_skills(&self, places: &Places) -> bool {
        let scopes = Scope::ALL.into_iter().filter_map(|scope| self.settings(scope, places));
        claude_skills::may_ask(scopes.chain(self.switches(places)))
    }

    fn wire(&self, site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        let settings = Settings::read(&site.settings)?;
        hook.map_or(Ok(()), |_| settings.require_plain_json())?;
        for event in [CALL].into_iter().chain(OTHER_EVENTS) {
            settings.set_hook(event, hook.map(|hook| json!({"hooks": [handler(event, hook)]})))?;
        }
        let timer = |hook| json!({"matcher": claude_skills::TOOL, "hooks": [handler(PROMPTING, hook)]});
        settings.set_hook(PROMPTING, hook.map(timer))?;
        Ok(vec![settings.into_change()])
    }

    fn register(&self, site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        claude_tools::register(site, hook)
    }

    fn wired(&self, site: &Site) -> Result<Option<String>, Error> {
        Ok(Settings::read(&site.settings)?.command(CALL))
    }

    fn obstacle(&self, site: &Site) -> Result<Option<String>, Error> {
        let managed = managed_folder().join("managed-settings.json");
        let mut switches = vec![(managed.clone(), "disableAllHooks")];
        if site.scope != Scope::Managed {
            let project =
                ["settings.json", "settings.local.json"].map(|name| site.places.project.join(".claude").join(name));
            switches
                .extend(project.into_iter().chain([user_settings(site.places)]).map(|path| (path, "disableAllHooks")));
            switches.push((managed, "allowManagedHooksOnly"));
        }
        for (path, key) in switches {
            if Settings::read(&path)?.value()[key] == true {
                return Ok(Some(format!("{} sets {key}", path.display())));
            }
        }
        Ok(None)
    }
}
