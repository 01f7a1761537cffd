//! How Claude Code is given gatec's tools.
//!
//! Managed settings may name no program as a server, and `managed-mcp.json` shuts out every server that it does not
//! list. So we join that file if it is there, and else enable a plugin that holds nothing but the server.

use serde_json::{Value, json};

use super::Site;
use crate::install::json::{self, Settings};
use crate::install::{Change, Error, HookCommand, Scope};
use crate::mcp::NAME;
use crate::tools;

const PREFIX: &str = "mcp__gatec__";
const PLUGIN_PREFIX: &str = "mcp__plugin_gatec_gatec__";

/// So that a commitment names a tool in one way, however it was installed.
pub(super) fn name_plainly(payload: &mut Value) {
    if let Some(tool) = payload["tool_name"].as_str().and_then(|name| name.strip_prefix(PLUGIN_PREFIX)) {
        payload["tool_name"] = [PREFIX, tool].concat().into();
    }
}

pub(super) fn register(site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
    let exclusive = Some(site.settings.with_file_name("managed-mcp.json")).filter(|path| path.exists());
    let in_plugin = hook.filter(|_| exclusive.is_none());
    let servers = match site.scope {
        Scope::User => site.places.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json"),
        Scope::Project => site.places.project.join(".mcp.json"),
        // For `claude --mcp-config`, where an administrator allows no such plugin.
        Scope::Managed => exclusive.unwrap_or_else(|| site.settings.with_file_name("gatec-mcp.json")),
    };
    let settings = Settings::read(&site.settings)?;
    let mut changes = vec![json::register(&servers, "mcpServers", hook.map(HookCommand::server))?];
    allow_harmless_tools(&settings, PREFIX, hook.is_some())?;
    if site.scope == Scope::Managed {
        allow_harmless_tools(&settings, PLUGIN_PREFIX, in_plugin.is_some())?;
        changes.push(plugin(site, &settings, in_plugin)?);
    }
    changes.push(settings.into_change());
    Ok(changes)
}

fn allow_harmless_tools(settings: &Settings, prefix: &str, is_allowed: bool) -> Result<(), Error> {
    let allowed = ["permissions", "allow"];
    for tool in tools::ALL.iter().map(|tool| tool.description()).filter(|tool| !tool.mutates) {
        settings.set_member(&allowed, &[prefix, tool.name].concat().into(), is_allowed)?;
    }
    settings.drop_empty(&allowed)
}

/// Names it in `settings`, and returns its one file: a marketplace that defines it.
fn plugin(site: &Site, settings: &Settings, hook: Option<&HookCommand>) -> Result<Change, Error> {
    let folder = site.settings.with_file_name("gatec-plugin");
    let source = json!({"source": {"source": "directory", "path": folder.to_string_lossy()}});
    settings.set_entry("extraKnownMarketplaces", NAME, hook.map(|_| source))?;
    settings.set_entry("enabledPlugins", &format!("{NAME}@{NAME}"), hook.map(|_| true.into()))?;
    let path = folder.join(".claude-plugin/marketplace.json");
    let Some(hook) = hook else { return Ok(Change::remove(path)) };
    let plugin = json!({"name": NAME, "source": "./", "strict": false, "mcpServers": {NAME: hook.server()}});
    Ok(Change::write(path, format!("{:#}\n", json!({"name": NAME, "owner": {"name": NAME}, "plugins": [plugin]}))))
}
