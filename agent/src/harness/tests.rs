use std::fs;
use std::path::Path;

use gatec_gate::action::Kind;
use serde_json::json;

use super::*;
use crate::config::Options;
use crate::hook::Hook;

fn read(harness: &str, name: &str) -> Request {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../tests/harness/payloads/{harness}/{name}.json"));
    find(harness).unwrap().read(serde_json::from_slice(&fs::read(path).unwrap()).unwrap()).unwrap()
}

fn describe(moment: &Moment) -> String {
    match moment {
        Moment::Call(Call { action, .. }) => {
            let files = action.files.iter().map(|file| format!("{:?} {}", file.access, file.path));
            let command = action.command.iter().map(|command| format!("{command} in {}", action.cwd));
            let parts: Vec<_> = command.chain(files).chain(action.urls.clone()).collect();
            format!("{} {:?}: {}", action.tool, action.kind, parts.join(", "))
        }
        Moment::Result { call, output, failed } => format!("{} gave {output:?}, failed {failed:?}", call.action.tool),
        Moment::Prompting(call) => format!("a person is asked about {}", call.action.tool),
        other => format!("{other:?}"),
    }
}

#[test]
fn captured_payloads_become_neutral_moments() {
    let mut described = String::new();
    for harness in ["claude", "codex", "dsh", "gemini", "opencode"] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/harness/payloads").join(harness);
        let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        for path in paths {
            let name = path.file_stem().unwrap().to_str().unwrap();
            described += &format!("{harness}/{name}: {}\n", describe(&read(harness, name).moment));
        }
    }
    insta::assert_snapshot!(described.replace(env!("CARGO_MANIFEST_DIR"), "[the hook's folder]"));
}

#[test]
fn a_session_has_one_name_in_all_its_events() {
    for (harness, start, call) in [
        ("claude", "SessionStart", "PreToolUse-Bash-subagent"),
        ("codex", "SessionStart", "PreToolUse-Bash"),
        ("dsh", "agent_session-start", "tools_pre-execute-bash"),
        ("gemini", "SessionStart", "BeforeTool-replace"),
        ("opencode", "session_created", "tool_execute_before-bash"),
    ] {
        let start = read(harness, start);
        assert!(start.session.len() > 20, "{harness}");
        assert_eq!((start.session, &*start.cwd), (read(harness, call).session, "/workspace/app"), "{harness}");
    }
}

#[test]
fn opencode_and_cursor_name_mcp_tools_as_the_others_do() {
    let tool = |harness, payload| describe(&find(harness).unwrap().read(payload).unwrap().moment);
    let opencode = json!({"mcpServers": ["my", "my.notes"], "input": {"tool": "my_notes_add"}, "output": {"args": {}}});
    assert_eq!(tool("opencode", opencode), "mcp__my.notes__add Other: ");
    let cursor = json!({"hook_event_name": "beforeMCPExecution", "mcp_server_name": "fs", "tool_name": "write_file",
        "tool_input": r#"{"path": "a"}"#});
    assert_eq!(tool("cursor", cursor), "mcp__fs__write_file Other: Write a");
}

#[test]
fn cursors_gates_are_calls() {
    let moment = |payload| describe(&find("cursor").unwrap().read(payload).unwrap().moment);
    let shell =
        json!({"hook_event_name": "beforeShellExecution", "command": "ls", "cwd": "", "workspace_roots": ["/w"]});
    assert_eq!(moment(shell), "Shell Shell: ls in /w");
    assert_eq!(moment(json!({"hook_event_name": "beforeReadFile", "file_path": "/a"})), "Read FsRead: Read /a");
    let delete = json!({"hook_event_name": "preToolUse", "tool_name": "Delete", "tool_input": {"file_path": "a"}});
    assert_eq!(moment(delete), "Delete FsWrite: Delete a");
}

#[test]
fn kind_other_covers_an_editor_only_where_dsh_write_gate_ran() {
    let also = |harness, name| match read(harness, name).moment {
        Moment::Call(call) => call.action.also,
        other => panic!("{other:?}"),
    };
    assert_eq!(also("dsh", "tools_pre-execute-str_replace_editor"), Some(Kind::Other));
    assert_eq!(also("gemini", "BeforeTool-replace"), None);
}

#[test]
fn a_path_is_checked_as_the_harness_will_rewrite_it() {
    let folder = tempfile::tempdir().unwrap();
    let cwd = folder.path().to_str().unwrap();
    for name in ["notes", "@types"] {
        fs::create_dir(folder.path().join(name)).unwrap();
        fs::write(folder.path().join(name).join(format!("{name}.txt")), "").unwrap();
    }
    for (harness, tool, path, expected) in [
        ("gemini", "write_file", "@a", &["a"][..]),
        ("gemini", "write_file", "\0@//a\0b", &["@//ab", "ab"]),
        ("gemini", "write_file", "@types/a", &[]),
        ("gemini", "read_file", "notes%2Fk", &["/notes/k"]),
        ("gemini", "replace", "/%2561", &["/%61", "/a"]),
        ("gemini", "replace", "notes.txt", &["/notes/notes.txt"]),
        ("gemini", "read_many_files", "NOTES/Notes.txt", &["/notes/notes.txt"]),
        ("gemini", "mcp__fs__write_file", "@a", &[]),
        ("claude", "Write", " a\n", &["a"]),
        ("codex", "view_image", "~/../a", &["/a"]),
    ] {
        let input = json!({"file_path": path, "include": [path]});
        let request = find(harness).unwrap().read(json!({"cwd": cwd, "tool_name": tool, "tool_input": input}));
        let Moment::Call(call) = request.unwrap().moment else { panic!("no call") };
        let added = Vec::from_iter(call.action.files[1..].iter().map(|file| file.path.trim_start_matches(cwd)));
        assert_eq!(added, expected, "{tool} {path}");
    }
}

#[test]
fn arguments_that_are_no_object_are_a_bad_payload() {
    for harness in ["claude", "codex", "gemini"] {
        let payload = json!({"tool_name": "Bash", "tool_input": r#"{"command": "ls"}"#});
        assert!(matches!(find(harness).unwrap().read(payload), Err(BadPayload::Lacks("tool_input"))), "{harness}");
    }
}

/// A harness whose reader has a fault.
struct Panics(&'static dyn Harness);

impl Harness for Panics {
    fn name(&self) -> &'static str {
        self.0.name()
    }
    fn abilities(&self) -> Abilities {
        self.0.abilities()
    }
    fn read(&self, _: Value) -> Result<Request, BadPayload> {
        panic!("a fault")
    }
    fn write(&self, reply: &Reply) -> Option<Value> {
        self.0.write(reply)
    }
    fn shell_payload(&self, command: &str, cwd: &str) -> Value {
        self.0.shell_payload(command, cwd)
    }
    fn settings(&self, scope: Scope, places: &Places) -> Option<PathBuf> {
        self.0.settings(scope, places)
    }
    fn wire(&self, site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        self.0.wire(site, hook)
    }
    fn wired(&self, site: &Site) -> Result<Option<String>, Error> {
        self.0.wired(site)
    }
}

#[test]
fn a_panic_is_a_denial_in_the_harnesss_format() {
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("config.json");
    fs::write(&config, json!({"home": folder.path(), "userHome": folder.path()}).to_string()).unwrap();
    let expected = Answer::Deny("gatec cannot check this call, so it is denied: gatec hit a fault of its own".into());
    let expected = Reply::from(expected);
    for harness in ALL {
        let options = Options { config: Some(config.clone()), ..Options::default() };
        let hook = Hook { harness: Box::leak(Box::new(Panics(harness))), options, before_network: || () };
        let answer = hook.answer(b"{}", |reply| hook.harness.write(reply)).unwrap();
        assert!(answer.to_string().contains(r#""deny""#), "{answer}");
        assert_eq!(Some(answer), harness.write(&expected));
    }
}

#[test]
fn half_a_surrogate_pair_is_not_a_bad_payload() {
    let json = br#""\ud83d\ud83d\ude00\ude00 \\ud83d \ud83d""#;
    assert_eq!(parse(json).unwrap(), "\u{FFFD}\u{1F600}\u{FFFD} \\ud83d \u{FFFD}");
    assert!(parse(br#""\ud83d\"#).is_err());
}
