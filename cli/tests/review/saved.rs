//! Each kind of file, as editors and shells save it.

use std::fs;

use crate::user::{POLICY, User};

/// With a byte order mark and CRLF: in UTF-8, and in UTF-16 as from PowerShell's `>`.
fn on_windows(text: &str) -> [Vec<u8>; 2] {
    let text = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    [text.clone().into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
}

#[test]
fn a_file_from_windows_gives_the_same_result() {
    let user = User::new();
    user.expect(0, "keygen");
    user.expect(0, "compile COMMITMENTS.yaml --sign gatec.key -o signed");
    user.write("app/outer.yaml", "include: given");
    let calls = "{\"command\": \"git push -f # é\"}\n\n{\"tool\": \"write\", \"paths\": \".github/a\"}";
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: é}\nspec: {containers: [{name: a, image: a}]}\n";
    let (key, public) = (user.read("app/gatec.key"), user.read("app/gatec.key.pub"));
    for (words, text, said) in [
        ("compile given -o out", POLICY, "5 commitments"),
        ("compile outer.yaml -o out", POLICY, "5 commitments"),
        ("diff /dev/null given", POLICY, "no-force-push"),
        ("compile COMMITMENTS.yaml --sign given -o out", &key, "5 commitments"),
        ("verify signed --key given", &public, "is signed by"),
        ("check --commitments COMMITMENTS.yaml --batch", calls, "ci-frozen"),
        ("replay --commitments COMMITMENTS.yaml given", calls, "2 stricter"),
        ("replay --commitments COMMITMENTS.yaml -", calls, "2 stricter"),
        ("inject --server https://gatec.invalid", pod, "initContainers"),
        ("import claude given", "{\n\"permissions\": {\"deny\": [\"Read(é)\"]}}", "access"),
        ("import codex given", "# é\nprefix_rule(pattern = ['rm'], decision = 'forbidden')\n", "no-run-rm"),
    ] {
        let run = |saved: &[u8]| {
            fs::write(user.app.join("given"), saved).unwrap();
            let run = user.feed(&Vec::from_iter(words.split(' ')), saved);
            assert_eq!(run.status, Some(0), "{words}: {}", run.err);
            run.out + &run.err
        };
        let clean = run(text.as_bytes());
        assert!(clean.contains(said), "{words}: {clean}");
        on_windows(text).iter().for_each(|saved| assert_eq!(run(saved), clean, "{words}"));
    }
}

#[test]
fn a_configuration_may_be_written_loosely_and_keeps_its_comments() {
    let user = User::bare();
    let path = user.write(".config/gatec/team.yaml", POLICY).with_file_name("config.json");
    let config = "{\n  // Ours.\n  \"policies\": \"team.yaml\",\n}\n";
    for saved in on_windows(config).into_iter().chain([config.into()]) {
        fs::write(&path, saved).unwrap();
        assert!(user.call("claude", "git push -f").1.contains("no-force-push"));
    }
    user.expect(0, "install claude --mode observe");
    assert!(user.read(".config/gatec/config.json").starts_with("{\n  // Ours.\n  \"policies\": \"team.yaml\",\n"));
    assert_eq!(user.call("claude", "git push -f").0, "pass");
    for (config, cause) in [
        (r#"{"policies": "team.yaml", "policies": []}"#, "duplicate field `policies`"),
        (r#"{"Mode": "observe"}"#, "unknown field `Mode`"),
        (r#"{"mode": "watch"}"#, "`enforce` or `observe`"),
        ("// Nothing yet.", "cannot use the configuration"),
    ] {
        fs::write(&path, config).unwrap();
        let (decision, reason) = user.call("claude", "ls");
        assert!(decision == "deny" && reason.contains(cause), "{config}: {reason}");
    }
}

#[test]
fn settings_in_which_a_harness_would_not_see_the_hook_are_refused() {
    let user = User::new();
    for (harness, path, saved, cause) in [
        ("claude", ".claude/settings.json", b"{\n// Mine.\n}".to_vec(), "comment or trailing comma at line 2"),
        ("codex", ".codex/hooks.json", br#"{"hooks": {},}"#.into(), "comment or trailing comma"),
        ("gemini", ".gemini/settings.json", br#"{"hooks": {}, "hooks": {}}"#.into(), "`hooks` is given twice"),
        ("cursor", ".cursor/hooks.json", on_windows("{}")[1].clone(), "save it as UTF-8"),
    ] {
        let path = user.write(path, "");
        fs::write(&path, &saved).unwrap();
        assert!(user.expect(4, &format!("install {harness}")).err.contains(cause), "{harness}");
        assert_eq!(fs::read(&path).unwrap(), saved);
        fs::write(&path, "").unwrap();
    }
    user.expect(0, "install claude");
    user.write(".claude/settings.json", &format!("// Mine.\n{}", user.read(".claude/settings.json")));
    assert!(user.expect(1, "doctor claude").out.contains("comment or trailing comma"));
    user.expect(0, "uninstall claude");
}

#[test]
fn a_manifest_that_is_too_deep_or_an_alias_bomb_is_refused() {
    let levels = (0..20).map(|n| format!("k{}: &a{0} [{}]\n", n + 1, format!("*a{n}, ").repeat(9)));
    let bomb = format!("kind: ConfigMap\nk0: &a0 a\n{}", String::from_iter(levels));
    for (manifest, cause) in [(bomb, "too many values"), ("- ".repeat(200), "nest more than 100 deep")] {
        let run = User::bare().feed(&["inject", "--server", "https://gatec.invalid"], manifest);
        assert!(run.status == Some(4) && run.err.contains(cause), "{}", run.err);
    }
}
