//! Codex. It skips, without a word, a user's or project's hook that `config.toml` does not trust.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toml_edit::{Array, ArrayOfTables, Item, Table, value};

use super::claude::{self, CALL};
use super::payload::{self, BadPayload, text};
use super::{Abilities, Fork, Harness, Reply, Request, Site};
use crate::install::json::Settings;
use crate::install::toml::Document;
use crate::install::{Change, Error, HookCommand, Places, Scope, TIMEOUT_SECONDS, is_ours};
use crate::mcp;

/// Each event, and its name in a trust entry.
const EVENTS: [(&str, &str); 6] = [
    (CALL, "pre_tool_use"),
    ("SessionStart", "session_start"),
    ("UserPromptSubmit", "user_prompt_submit"),
    ("PostToolUse", "post_tool_use"),
    ("Stop", "stop"),
    ("SessionEnd", "session_end"),
];

pub(super) struct Codex;

fn user_folder(places: &Places) -> PathBuf {
    places.folder("CODEX_HOME", ".codex")
}

/// Codex's digest of a hook: its entry with defaults filled in, as JSON with sorted keys.
fn trusted_hash(event: &str, mut handler: Value) -> String {
    handler["async"] = false.into();
    let mut identity = json!({"event_name": event, "hooks": [handler]});
    identity.sort_all_objects();
    let digest = Sha256::digest(identity.to_string());
    format!("sha256:{}", digest.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}

/// Trust entries are keyed by position, so when our group goes, those after it must follow their hooks.
fn close_gap(state: &mut Table, prefix: &str, gap: usize) {
    let position = |key: &str| {
        let (group, handler) = key.strip_prefix(prefix)?.split_once(':')?;
        Some((group.parse::<usize>().ok()?, handler.to_owned()))
    };
    let mut moved: Vec<_> = state.iter().filter_map(|(key, _)| position(key)).filter(|at| at.0 >= gap).collect();
    moved.sort();
    for (group, handler) in moved {
        if let Some(entry) = state.remove(&format!("{prefix}{group}:{handler}")).filter(|_| group > gap) {
            state.insert(&format!("{prefix}{}:{handler}", group - 1), entry);
        }
    }
}

/// A trust entry's digest, and whether its hook is switched on.
fn trust(entry: &Item) -> Option<(&str, bool)> {
    Some((entry.get("trusted_hash")?.as_str()?, entry.get("enabled").and_then(Item::as_bool) != Some(false)))
}

fn set_trust(state: &mut Table, key: &str, hash: &str, is_on: bool) {
    if state.get(key).and_then(trust) != Some((hash, is_on)) {
        let mut entry = Table::from_iter([("trusted_hash", value(hash))]);
        if !is_on {
            entry["enabled"] = value(false);
        }
        state.insert(key, Item::Table(entry));
    }
}

/// Switches every project's copy of the user's hook, whose keys begin with `users`.
fn switch_copies(state: &mut Table, users: &str, hash: &str, is_on: bool) {
    let copies = state.iter().filter(|(key, entry)| !key.starts_with(users) && trust(entry) == Some((hash, !is_on)));
    let keys: Vec<_> = copies.map(|(key, _)| key.to_owned()).collect();
    for key in keys {
        set_trust(state, &key, hash, is_on);
    }
}

/// Codex runs identical hooks once each, so a project's is switched off for as long as the user has the same.
fn wire_trusted(site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
    let settings = Settings::read(&site.settings)?;
    hook.map_or(Ok(()), |_| settings.require_plain_json())?;
    let mut config = Document::read(&user_folder(site.places).join("config.toml"))?;
    let users_file = user_folder(site.places).join("hooks.json");
    let is_users = site.scope == Scope::User;
    let users_settings = Settings::read(&users_file).ok().filter(|it| !is_users && it.require_plain_json().is_ok());
    for (event, trust_name) in EVENTS {
        let handler = hook.map(|hook| claude::handler(event, hook));
        let group = handler.as_ref().map(|handler| json!({"hooks": [handler]}));
        let Some(position) = settings.set_hook(event, group.clone())? else { continue };
        let [prefix, users] = [&site.settings, &users_file].map(|file| format!("{}:{trust_name}:", file.display()));
        let (key, state) = (format!("{prefix}{position}:0"), config.table(&["hooks", "state"])?);
        let hash = handler.map(|handler| trusted_hash(trust_name, handler));
        let old = state.get(&key).and_then(trust).map(|(old, _)| old.to_owned());
        if let Some(old) = old.filter(|old| is_users && Some(old) != hash.as_ref()) {
            switch_copies(state, &users, &old, true);
        }
        let Some(hash) = hash else {
            close_gap(state, &prefix, position);
            continue;
        };
        let original = users_settings.as_ref().and_then(|users_settings| {
            users_settings.value()["hooks"][event].as_array()?.iter().position(|it| Some(it) == group.as_ref())
        });
        let original = original.and_then(|position| state.get(&format!("{users}{position}:0")));
        let is_copy = original.and_then(trust) == Some((hash.as_str(), true));
        set_trust(state, &key, &hash, !is_copy);
        if is_users {
            switch_copies(state, &users, &hash, false);
        }
    }
    Ok(vec![settings.into_change(), config.into_change()])
}

fn command_of(group: &Table) -> Option<&str> {
    group.get("hooks")?.get(0)?.get("command")?.as_str().filter(|command| is_ours(command))
}

/// Whether `group` holds this handler, and nothing else.
fn is_exactly(group: &Table, handler: &Value) -> bool {
    let (Some(handlers), 1) = (group.get("hooks"), group.len()) else { return false };
    let plain = |item: &Item| item.as_integer().map_or_else(|| json!(item.as_str()), Value::from);
    let only = handlers.get(0).filter(|_| handlers.get(1).is_none()).and_then(Item::as_table_like);
    only.is_some_and(|only| only.iter().map(|(key, item)| (key, plain(item))).collect::<Value>() == *handler)
}

fn wire_managed(path: &Path, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
    let mut requirements = Document::read(path)?;
    if hook.is_some() {
        // Without this, a user's `hooks = false` wins.
        let features = requirements.table(&["features"])?;
        if features.get("hooks").and_then(Item::as_bool) != Some(true) {
            features["hooks"] = value(true);
        }
    }
    for (event, _) in EVENTS {
        let groups = requirements.tables("hooks", event)?;
        let handler = hook.map(|hook| claude::handler(event, hook));
        let is_right = |group: &Table| handler.as_ref().is_some_and(|handler| is_exactly(group, handler));
        groups.retain(|group| command_of(group).is_none() || is_right(group));
        if let Some(Value::Object(fields)) = handler.as_ref().filter(|_| !groups.iter().any(is_right)) {
            let item = |field: &Value| field.as_i64().map_or_else(|| value(field.as_str().unwrap_or_default()), value);
            let handler: Table = fields.iter().map(|(key, field)| (key, item(field))).collect();
            groups.push(Table::from_iter([("hooks", Item::ArrayOfTables(ArrayOfTables::from_iter([handler])))]));
        }
    }
    Ok(vec![requirements.into_change()])
}

/// Codex's own list of its hooks in `folder`. `None` when Codex is not here, or does not say.
fn listed_hooks(folder: &Path) -> Option<Vec<Value>> {
    let mut codex = Command::new("codex");
    codex.arg("app-server").current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = codex.spawn().ok()?;
    let (mut input, output) = server.stdin.take().zip(server.stdout.take())?;
    let client = json!({"clientInfo": {"name": "gatec", "version": env!("CARGO_PKG_VERSION")}});
    let messages = [
        json!({"id": 1, "method": "initialize", "params": client}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {}}),
    ];
    messages.iter().try_for_each(|message| writeln!(input, "{message}")).ok();
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        sender.send(lines.filter_map(|line| line.parse::<Value>().ok()).find(|reply| reply["id"] == 2)).ok();
    });
    let reply = receiver.recv_timeout(Duration::from_secs(TIMEOUT_SECONDS));
    drop(input);
    server.kill().and_then(|()| server.wait()).ok();
    reply.ok()??["result"]["data"][0]["hooks"].as_array().cloned()
}

/// A result comes without the command's exit status, which Codex has just put at the end of its transcript.
fn has_failed(transcript: &str, call: &Value) -> Option<bool> {
    let file = File::open(transcript).ok()?;
    let (length, name) = (file.metadata().ok()?.len(), format!(r#""CommandExecution","id":{call}"#));
    [32 << 10, 4 << 20].into_iter().find_map(|window: u64| {
        let mut tail = vec![0; window.min(length) as usize];
        file.read_exact_at(&mut tail, length.saturating_sub(window)).ok()?;
        let line =
            tail.rsplit(|byte| *byte == b'\n').find(|line| memchr::memmem::find(line, name.as_bytes()).is_some())?;
        Some(serde_json::from_slice::<Value>(line).ok()?["payload"]["item"]["exit_code"].as_i64()? != 0)
    })
}

/// From the first line of a fork's transcript.
fn forked_from(transcript: &str) -> Option<String> {
    let line = BufReader::new(File::open(transcript).ok()?).lines().next()?.ok()?;
    text(&line.parse::<Value>().ok()?["payload"]["forked_from_id"])
}

impl Harness for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn abilities(&self) -> Abilities {
        Abilities { typed_input_escapes: true, reads_skills: true, ..Abilities::default() }
    }

    fn read(&self, payload: Value) -> Result<Request, BadPayload> {
        let began_in = text(&payload["workspace_cwd"]);
        let is_command = payload["hook_event_name"] == "PostToolUse" && payload["tool_name"] == "Bash";
        let failed =
            is_command.then(|| has_failed(payload["transcript_path"].as_str()?, &payload["tool_use_id"])).flatten();
        let fork = (payload["source"] == "fork")
            .then(|| Fork { origin: payload["transcript_path"].as_str().and_then(forked_from) });
        Ok(Request { began_in, fork, ..claude::read(payload, failed)? })
    }

    fn write(&self, reply: &Reply) -> Option<Value> {
        claude::write(reply)
    }

    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        payload::tool_use(CALL, "Bash", command, cwd)
    }

    fn settings(&self, scope: Scope, places: &Places) -> Option<PathBuf> {
        Some(match scope {
            Scope::User => user_folder(places).join("hooks.json"),
            Scope::Project => places.project.join(".codex/hooks.json"),
            Scope::Managed => "/etc/codex/requirements.toml".into(),
        })
    }

    fn switches(&self, places: &Places) -> Vec<PathBuf> {
        vec![user_folder(places).join("config.toml"), places.project.join(".codex/config.toml")]
    }

    fn is_escape(&self, argv: &[&str]) -> bool {
        let disables = |pair: &[&str]| {
            matches!(pair, ["disable" | "--disable", "hooks"] | [_, "--disable=hooks"])
                || pair[1].contains("features.hooks")
        };
        argv.first() == Some(&"codex") && argv.windows(2).any(disables)
    }

    fn skill_folders(&self, places: &Places) -> Vec<PathBuf> {
        let (project, user) = (&places.project, &places.user_home);
        let roots = [project.join(".agents"), project.join(".codex"), user.join(".agents"), user_folder(places)];
        roots.iter().map(|root| root.join("skills")).chain(["/etc/codex/skills".into()]).collect()
    }

    fn wire(&self, site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        if site.scope == Scope::Managed { wire_managed(&site.settings, hook) } else { wire_trusted(site, hook) }
    }

    fn register(&self, site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        let mut config = Document::read(&site.settings.with_file_name("config.toml"))?;
        match hook {
            Some(hook) => {
                let server = config.table(&["mcp_servers", mcp::NAME])?;
                server["command"] = value(&hook.program);
                server["args"] = value(Array::from_iter(hook.server_arguments()));
            }
            None => drop(config.table(&["mcp_servers"])?.remove(mcp::NAME)),
        }
        Ok(vec![config.into_change()])
    }

    fn wired(&self, site: &Site) -> Result<Option<String>, Error> {
        Ok(match site.scope {
            Scope::Managed => {
                Document::read(&site.settings)?.tables("hooks", CALL)?.iter().find_map(command_of).map(str::to_owned)
            }
            _ => Settings::read(&site.settings)?.command(CALL),
        })
    }

    fn obstacle(&self, site: &Site) -> Result<Option<String>, Error> {
        let Some(hooks) = listed_hooks(&site.places.project) else { return Ok(None) };
        let source = site.settings.display().to_string();
        let ours = hooks.iter().find(|hook| {
            let from_here = hook["sourcePath"] == source || (site.scope == Scope::Managed && hook["isManaged"] == true);
            from_here && hook["eventName"] == "preToolUse" && hook["command"].as_str().is_some_and(is_ours)
        });
        // The user's may run in place of a project's.
        let running = ours
            .filter(|ours| site.scope == Scope::Project && ours["enabled"] == false)
            .and_then(|ours| hooks.iter().find(|hook| hook["command"] == ours["command"] && hook["enabled"] != false));
        Ok(match running.or(ours) {
            None => Some("Codex does not load it: hooks are switched off, or the project is not trusted".into()),
            Some(hook) if hook["enabled"] == false => Some("it is disabled; enable it under /hooks in Codex".into()),
            Some(hook) if hook["isManaged"] != true && hook["trustStatus"] != "trusted" => {
                Some("Codex does not trust it; install it again, or trust it under /hooks in Codex".into())
            }
            Some(_) => None,
        })
    }
}
