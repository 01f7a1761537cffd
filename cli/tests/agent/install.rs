use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::Value;

use crate::user::{GATEC, HARNESSES, POLICY, User, finish};

pub fn succeeds(user: &User, args: &[&str]) -> String {
    let run = user.run(args);
    assert_eq!(run.status, Some(0), "{args:?}: {}{}", run.out, run.err);
    run.out
}

pub fn installed_command(user: &User) -> String {
    let settings: Value = user.read(".claude/settings.json").parse().unwrap();
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap().to_owned()
}

#[test]
fn each_harness_is_installed_once_proved_live_and_removed() {
    let user = User::new();
    for (harness, scope) in HARNESSES.into_iter().flat_map(|harness| [(harness, "user"), (harness, "project")]) {
        let (install, uninstall) = (["install", harness, "--scope", scope], ["uninstall", harness, "--scope", scope]);
        if (harness, scope) == ("dsh", "project") {
            assert_eq!(user.run(&install).status, Some(2));
            continue;
        }
        assert!(!succeeds(&user, &uninstall).contains("changed"), "{harness}");
        assert!(succeeds(&user, &install).contains("changed"));
        assert!(!succeeds(&user, &install).contains("changed"), "{harness}");
        let report = succeeds(&user, &["doctor", harness]);
        assert!(
            report.contains(" live ") && report.contains("repository") && report.contains("5 commitments"),
            "{report}"
        );
        succeeds(&user, &uninstall);
        assert_eq!(user.run(&["doctor", harness]).status, Some(1));
    }
    assert_eq!(succeeds(&user, &["events", "--json"]), "");
}

#[test]
fn codex_has_a_project_s_hook_off_only_while_the_user_has_the_same() {
    for order in [["user", "project"], ["project", "user"]] {
        let user = User::new();
        let switched_off = || {
            let config = user.read(".codex/config.toml");
            let off = Vec::from_iter(config.split("[hooks.state.").filter(|entry| entry.contains("enabled = false")));
            assert!(off.iter().all(|entry| entry.contains("/app/.codex/hooks.json:")), "{config}");
            off.len()
        };
        for (scope, expected) in order.into_iter().zip([0, 6]) {
            succeeds(&user, &["install", "codex", "--scope", scope]);
            assert_eq!(switched_off(), expected, "{order:?}");
        }
        succeeds(&user, &["doctor", "codex"]);
        succeeds(&user, &["uninstall", "codex"]);
        assert_eq!(switched_off(), 0);
        succeeds(&user, &["doctor", "codex"]);
    }
}

#[test]
fn other_settings_keep_their_text() {
    let user = User::new();
    let json = "{\n    \"z\": 1.50, // mine\n    \"hooks\": {\n        \"BeforeTool\": [\n            \
        {\"hooks\": [{\"command\": \"mine\"}]}\n        ]\n    },\n    \"a\": true\n}\n";
    let toml = "# mine\nmodel = 'x' # too\n\n[features]\nother = true\n";
    let yaml = "# mine\n- id: other\n  disabled: !!js true\n";
    for (harness, path, text) in [
        ("gemini", ".gemini/settings.json", json),
        ("codex", ".codex/config.toml", toml),
        ("dsh", ".dsh/cordis.patch.yml", yaml),
    ] {
        user.write(path, text);
        succeeds(&user, &["install", harness]);
        assert!(user.read(path).len() > text.len() && user.read(path).contains(" mine\n"));
        succeeds(&user, &["uninstall", harness]);
        assert_eq!(user.read(path), text);
    }
}

#[test]
fn linked_settings_stay_linked_and_keep_their_mode() {
    let user = User::new();
    let real = user.write("dotfiles/settings.json", "\u{FEFF}{\r\n  \"model\": \"m\"\r\n}\r\n");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(user.home.join(".claude")).unwrap();
    symlink(&real, user.home.join(".claude/settings.json")).unwrap();
    succeeds(&user, &["install", "claude"]);
    assert!(user.read("dotfiles/settings.json").contains(r#""onFailure": "block""#));
    assert_eq!(fs::metadata(real).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn settings_that_cannot_be_read_are_left_alone() {
    let user = User::new();
    for text in ["{\"hooks\": ", "[]", "{\"hooks\": {\"Stop\": 1}}"] {
        user.write(".claude/settings.json", text);
        let run = user.run(&["install", "claude"]);
        assert!(run.status == Some(4) && run.err.contains("settings.json"), "{}", run.err);
        assert!(user.read(".claude/settings.json") == text && !user.home.join(".config").exists());
    }
}

#[test]
fn codex_trust_follows_other_hooks_when_ours_goes() {
    let user = User::new();
    succeeds(&user, &["install", "codex"]);
    let mut settings: Value = user.read(".codex/hooks.json").parse().unwrap();
    settings["hooks"]["Stop"].as_array_mut().unwrap().push(serde_json::json!({"hooks": [{"command": "mine"}]}));
    let path = user.write(".codex/hooks.json", &settings.to_string());
    let trust = |at: usize| format!("[hooks.state.\"{}:stop:{at}:0\"]\ntrusted_hash = \"mine\"\n", path.display());
    user.write(".codex/config.toml", &(user.read(".codex/config.toml") + &trust(1)));
    succeeds(&user, &["uninstall", "codex"]);
    assert_eq!(user.read(".codex/config.toml").trim_start(), trust(0));
}

#[test]
fn an_installed_hook_is_not_moved_by_the_environment() {
    let user = User::bare();
    user.write(".config/gatec/COMMITMENTS.yaml", POLICY);
    succeeds(&user, &["install", "claude"]);
    let mut hook = user.command("/bin/sh", &["-c", &installed_command(&user)]);
    for name in ["GATEC_HOME", "HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"] {
        hook.env(name, user.app.join("sub"));
    }
    let run = finish(hook.spawn().unwrap(), user.payload("claude", "git push -f").to_string().as_bytes());
    assert!(run.decision("claude").1.contains("no-force-push"));
    assert_eq!((user.events("contradiction").len(), fs::read_dir(user.app.join("sub")).unwrap().count()), (1, 0));
}

#[test]
fn doctor_names_what_is_wrong() {
    let user = User::new();
    let policy = user.write("team.yaml", POLICY);
    fs::create_dir(user.home.join("bin")).unwrap();
    symlink(GATEC, user.home.join("bin/gatec")).unwrap();
    succeeds(&user, &["install", "claude", "--policy", policy.to_str().unwrap()]);
    let complains_of = |problem: &str| {
        let run = user.run(&["doctor"]);
        assert!(run.status == Some(1) && run.out.contains(problem), "{}", run.out);
    };
    fs::remove_file(&policy).unwrap();
    complains_of("the test call got: gatec cannot check this call");
    user.write("team.yaml", POLICY);
    fs::remove_file(user.home.join("bin/gatec")).unwrap();
    complains_of("gatec did not answer");
    user.write("app/.claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    complains_of("settings.local.json sets disableAllHooks");
}
