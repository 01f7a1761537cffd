//! DeepSeek Harness, through our plugin. A payload is the data of a listener's arguments, and its shape names the event.

use std::path::PathBuf;

use gatec_gate::action::Access;
use gatec_session::model::Service;
use serde::Deserialize;
use serde_json::{Value, json};

use super::payload::{self, BadPayload, prose, take, text};
use super::{Abilities, Fork, Harness, Moment, Reply, Request, Site};
use crate::install::yaml::{self, MARK};
use crate::install::{Change, Error, HookCommand, Places, Scope, plugin, read_text};

const PLUGIN: &str = include_str!("../../../plugins/dsh/dist/index.js");
const PATCH: &str = "cordis.patch.yml";

pub(super) struct Dsh;

fn folder(places: &Places) -> PathBuf {
    places.folder("DSH_HOME", ".dsh")
}

/// The user's patch, which applies to every profile, with our row or without it.
fn patch(site: &Site, mounted: bool) -> Result<Change, Error> {
    let path = folder(site.places).join(PATCH);
    let row = mounted.then(|| format!("- insert: [{{id: gatec-installed, name: {}}}]", json!(site.settings)));
    let old = read_text(&path)?.unwrap_or_default();
    let new = yaml::with_row(&old, row.as_deref()).map_err(|problem| Error::shape(&path, problem))?;
    Ok(if new == old { Change::none(path) } else { Change::write(path, new) })
}

impl Harness for Dsh {
    fn name(&self) -> &'static str {
        "dsh"
    }

    fn abilities(&self) -> Abilities {
        Abilities { asks: true, announces_steps: true, ..Abilities::default() }
    }

    fn read(&self, mut payload: Value) -> Result<Request, BadPayload> {
        let args = take(&mut payload, &["exec", "arguments"]);
        let exec = &payload["exec"];
        let agent = payload.get("agent").unwrap_or(&exec["agent"]);
        let mut request = payload::request(&agent["id"], &agent["session"]["header"]["cwd"])?;
        request.harness_version = text(&payload["version"]);
        let header = &agent["session"]["header"];
        match text(&header["parentSession"]) {
            parent if header["origin"] == "subagent" => request.parent = parent,
            origin => request.fork = origin.is_some().then_some(Fork { origin }),
        }
        request.statement = text(&payload["statement"]);
        request.service = payload.get("service").and_then(|service| Service::deserialize(service).ok());
        request.skills = payload.get("skills").and_then(|skills| Vec::deserialize(skills).ok());
        // Only by asking can the plugin tell.
        request.attended = request.skills.is_some();
        let call = || payload::call(text(&exec["name"]), args, &exec["callId"], &request.cwd);
        let has = |key| payload.get(key).is_some();
        request.moment = if let Some(result) = payload.get("result") {
            let failed =
                result["isError"] == true || result["value"]["exitCode"].as_i64().is_some_and(|code| code != 0);
            Moment::Result { call: call()?, output: prose(result), failed: Some(failed) }
        } else if has("exec") {
            let mut call = call()?;
            for file in &mut call.action.files {
                if let Access::Search { hidden, .. } = &mut file.access {
                    // This harness's grep leaves ripgrep's default alone.
                    *hidden = call.action.tool != "grep";
                }
            }
            Moment::Call(call)
        } else if let Some(messages) = payload["messages"].as_array() {
            let said: Vec<_> =
                messages.iter().filter(|message| message["source"]["kind"] == "user").map(prose).collect();
            if said.is_empty() { Moment::Step { ends_turn: false } } else { Moment::Prompt(said.join("\n")) }
        } else if has("source") {
            Moment::Start
        } else if has("briefing") {
            Moment::Briefing
        } else if has("turn") {
            Moment::Step { ends_turn: true }
        } else if has("disposed") {
            Moment::End
        } else if has("type") || has("request") {
            Moment::Other
        } else {
            return Err(BadPayload::Lacks("exec"));
        };
        Ok(request)
    }

    fn write(&self, reply: &Reply) -> Option<Value> {
        Some(payload::for_plugin(reply))
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        let agent = json!({"session": {"header": {"cwd": cwd}}});
        json!({"exec": {"name": "bash", "arguments": {"command": command}, "agent": agent}})
    }

    fn settings(&self, scope: Scope, places: &Places) -> Option<PathBuf> {
        (scope == Scope::User).then(|| folder(places).join("gatec.mjs"))
    }

    fn switches(&self, places: &Places) -> Vec<PathBuf> {
        vec![folder(places)]
    }

    fn is_escape(&self, argv: &[&str]) -> bool {
        let removes = |word: &&str| matches!(*word, "remove" | "rm" | "uninstall" | "un");
        matches!(argv, ["dsh", rest @ ..] if rest.contains(&"plugin") && rest.iter().any(removes))
    }

    fn wire(&self, site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        let mut changes = vec![plugin::file(&site.settings, PLUGIN, hook)?, patch(site, hook.is_some())?];
        // A running harness follows the patch, which must never name a missing file.
        if hook.is_none() {
            changes.reverse();
        }
        Ok(changes)
    }

    fn wired(&self, site: &Site) -> Result<Option<String>, Error> {
        plugin::command(&site.settings)
    }

    fn obstacle(&self, site: &Site) -> Result<Option<String>, Error> {
        let path = folder(site.places).join(PATCH);
        let rows = read_text(&path)?.unwrap_or_default();
        let ours: Vec<_> =
            rows.lines().filter(|row| row.contains("gatec-installed") && !row.starts_with('#')).collect();
        Ok(match ours[..] {
            [row] if row.ends_with(MARK) && !row.contains("disabled") => plugin::staleness(&site.settings, PLUGIN)?,
            _ => Some(format!("{} does not mount the plugin, or overrides it", path.display())),
        })
    }
}
