//! OpenCode, through our plugin. A payload is a plugin hook's `input` and `output`, or an event.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::payload::{self, BadPayload, prose, take, text};
use super::{Abilities, Fork, Harness, Moment, Reply, Request, Site};
use crate::install::json::{self, Settings};
use crate::install::{Change, Error, HookCommand, Places, Scope, plugin, system_folder};

const PLUGIN: &str = include_str!("../../../plugins/opencode/dist/index.js");

pub(super) struct OpenCode;

/// OpenCode calls an MCP tool `SERVER_TOOL`, so only the list of servers tells where the first name ends.
fn tool_name(payload: &Value) -> Option<String> {
    let name = text(&payload["input"]["tool"])?;
    let servers = payload["mcpServers"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let split = servers.filter_map(|server| {
        let spelled = server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        Some((server, name.strip_prefix(&spelled)?.strip_prefix('_')?))
    });
    let longest = split.max_by_key(|(server, _)| server.len()).filter(|_| name != "apply_patch");
    Some(longest.map(|(server, tool)| format!("mcp__{server}__{tool}")).unwrap_or(name))
}

/// The managed folder has no plugins of its own, so its configuration names ours.
fn managed_config(plugin: &Path) -> (PathBuf, Value) {
    (
        plugin.with_file_name("opencode.json"),
        format!("file://{}", plugin.display().to_string().replace(' ', "%20")).into(),
    )
}

impl Harness for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn abilities(&self) -> Abilities {
        Abilities { warns_late: true, ..Abilities::default() }
    }

    fn read(&self, mut payload: Value) -> Result<Request, BadPayload> {
        let (before, after) = (take(&mut payload, &["output", "args"]), take(&mut payload, &["input", "args"]));
        let (input, output, event) = (&payload["input"], &payload["output"], &payload["properties"]);
        let session = input.get("sessionID").unwrap_or(&event["sessionID"]);
        let mut request = payload::request(session, payload.get("directory").unwrap_or(&event["info"]["directory"]))?;
        request.harness_version = text(&event["info"]["version"]);
        request.parent = text(&payload["parent"]).or_else(|| text(&event["info"]["parentID"]));
        // Nothing but its title shows it.
        let is_fork = event["info"]["title"].as_str().is_some_and(|title| title.contains(" (fork #"));
        request.fork = is_fork.then_some(Fork { origin: None });
        let call = |args| payload::foreign_call(tool_name(&payload), args, &input["callID"], &request.cwd);
        request.moment = match payload["type"].as_str() {
            Some("session.created") => Moment::Start,
            Some("session.idle") => Moment::Step { ends_turn: true },
            Some("session.deleted") => Moment::End,
            Some("briefing") => Moment::Briefing,
            Some(_) => Moment::Other,
            None if output.get("parts").is_some() => Moment::Prompt(prose(&output["parts"])),
            None if before.is_null() && !after.is_null() => {
                let failed =
                    output["isError"] == true || output["metadata"]["exit"].as_i64().is_some_and(|code| code != 0);
                Moment::Result { call: call(after)?, output: prose(output), failed: Some(failed) }
            }
            None => Moment::Call(call(before)?),
        };
        Ok(request)
    }

    fn write(&self, reply: &Reply) -> Option<Value> {
        Some(payload::for_plugin(reply))
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        json!({"directory": cwd, "input": {"tool": "bash"}, "output": {"args": {"command": command}}})
    }

    fn settings(&self, scope: Scope, places: &Places) -> Option<PathBuf> {
        Some(match scope {
            Scope::User => places.folder("XDG_CONFIG_HOME", ".config").join("opencode/plugins/gatec.js"),
            Scope::Project => places.project.join(".opencode/plugins/gatec.js"),
            Scope::Managed => system_folder("opencode", "opencode").join("gatec.js"),
        })
    }

    fn switches(&self, _places: &Places) -> Vec<PathBuf> {
        vec![system_folder("opencode", "opencode")]
    }

    fn is_escape(&self, argv: &[&str]) -> bool {
        matches!(argv, ["opencode", arguments @ ..] if arguments.contains(&"--pure"))
    }

    fn skill_folders(&self, places: &Places) -> Vec<PathBuf> {
        let own = [places.project.join(".opencode"), places.folder("XDG_CONFIG_HOME", ".config").join("opencode")];
        let own = own.iter().flat_map(|root| ["skills", "skill"].map(|folder| root.join(folder)));
        let shared = [&places.project, &places.user_home].into_iter();
        own.chain(shared.flat_map(|root| [".claude/skills", ".agents/skills"].map(|folder| root.join(folder))))
            .collect()
    }

    fn wire(&self, site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        let mut changes = vec![plugin::file(&site.settings, PLUGIN, hook)?];
        if site.scope == Scope::Managed {
            let (path, entry) = managed_config(&site.settings);
            let config = Settings::read(&path)?;
            config.set_member(&["plugin"], &entry, hook.is_some())?;
            changes.push(config.into_change());
        }
        Ok(changes)
    }

    fn register(&self, site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        let beside = site.settings.parent().filter(|_| site.scope != Scope::Managed).unwrap_or(&site.settings);
        let entry = |hook: &HookCommand| json!({"type": "local", "command": Vec::from_iter([&*hook.program].into_iter().chain(hook.server_arguments()))});
        Ok(vec![json::register(&beside.with_file_name("opencode.json"), "mcp", hook.map(entry))?])
    }

    fn wired(&self, site: &Site) -> Result<Option<String>, Error> {
        plugin::command(&site.settings)
    }

    fn obstacle(&self, site: &Site) -> Result<Option<String>, Error> {
        let (path, entry) = managed_config(&site.settings);
        let names_it = |config: Settings| config.value()["plugin"].as_array().is_some_and(|all| all.contains(&entry));
        if site.scope == Scope::Managed && !names_it(Settings::read(&path)?) {
            return Ok(Some(format!("{} does not name the plugin", path.display())));
        }
        plugin::staleness(&site.settings, PLUGIN)
    }
}
