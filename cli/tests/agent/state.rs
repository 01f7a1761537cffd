//! What the state folder holds, and who may read it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::mcp::hook;
use crate::user::User;

const POLICY: &str = "
evidence: {enabled: true}
checkpoints: {enabled: true}
audit: {enabled: true, firstAfterSeconds: 9999, anomalyAfter: 9999}
commitments:
  - {id: asked, statement: A person decides., severity: ask, match: {tools: [Bash, mcp__db__*]}}
";

fn all_in(path: &Path) -> Vec<PathBuf> {
    let below = fs::read_dir(path).into_iter().flatten().flat_map(|entry| all_in(&entry.unwrap().path()));
    below.chain([path.to_owned()]).collect()
}

#[test]
fn it_is_private_and_holds_no_secret_that_a_call_gives_away() {
    let user = User::bare();
    user.write("app/COMMITMENTS.yaml", POLICY);
    user.write(".config/gatec/config.json", r#"{"recordCalls": true}"#);
    hook(&user, "a", "SessionStart", json!({}));
    hook(&user, "a", "UserPromptSubmit", json!({"prompt": "Log in with DB_PASSWORD=Winter2031x"}));
    for (tool, input) in [
        ("Bash", json!({"command": "DB_PASSWORD=Winter2031x; connect \"$DB_PASSWORD\""})),
        ("mcp__db__connect", json!({"user": "ada", "password": "Winter2031x"})),
        ("mcp__db__set", json!({"name": "DB_PASSWORD", "value": "Winter2031x"})),
        ("mcp__db__run", json!({"args": ["--password", "Winter2031x"]})),
    ] {
        let call = json!({"tool_name": tool, "tool_input": input, "tool_response": "connected as Winter2031x"});
        assert_eq!(hook(&user, "a", "PreToolUse", call.clone())["hookSpecificOutput"]["permissionDecision"], "ask");
        hook(&user, "a", "PostToolUse", call);
    }
    let mut kept = String::new();
    for path in all_in(&user.home.join(".local/state/gatec")) {
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).to_lowercase();
        assert!(!text.contains("winter2031x"), "{}: {text}", path.display());
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
        kept += &text;
    }
    assert!(kept.contains("connected as masked") && kept.contains("connected as [masked]"));
}
