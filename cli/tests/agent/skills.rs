//! Skill choice, in each harness's protocol.

use serde_json::{Value, json};

use crate::user::{GATEC, Run, User, finish};

const FORBIDS: &str = "commitments: [{id: no-wipe, statement: Never wipe., match: {skills: [wipe*]}}]";
const SKILLS: [(&str, &str); 4] = [
    ("deploy", "Release the service to production"),
    ("migrate", "Change the database schema"),
    ("tidy", "Format the code"),
    ("wipe", "Migrate by dropping the database schema"),
];

fn with_skills(settings: &str, commitments: &str) -> User {
    let user = User::bare();
    user.write("app/COMMITMENTS.yaml", &format!("skills: {settings}\n{commitments}"));
    for (name, description) in SKILLS {
        for folder in ["app/.claude", ".agents"] {
            let text = format!("---\nname: {name}\ndescription: {description}\n---\nBody");
            user.write(&format!("{folder}/skills/{name}/SKILL.md"), &text);
        }
    }
    user
}

fn claude(user: &User, attended: &str, event: &str, mut payload: Value) -> Run {
    (payload["session_id"], payload["cwd"], payload["hook_event_name"]) = ("one".into(), json!(user.app), event.into());
    let mut hook = user.command(GATEC, &["hook", "claude"]);
    finish(hook.env("CLAUDE_CODE_SESSION_ATTENDED", attended).spawn().unwrap(), payload.to_string().as_bytes())
}

fn skill(name: &str) -> Value {
    json!({"tool_name": "Skill", "tool_input": {"skill": name}})
}

fn pick(user: &User, name: &str) -> (String, String) {
    claude(user, "1", "PreToolUse", skill(name)).decision("claude")
}

fn times_out(user: &User, name: &str) -> bool {
    claude(user, "1", "PermissionRequest", skill(name)).out.contains(r#""behavior":"allow""#)
}

fn outcomes(user: &User) -> Vec<String> {
    let told =
        |event: &Value| ["skill", "outcome", "switchedTo"].map(|key| event[key].as_str().unwrap_or("")).join(" ");
    user.events("skill").iter().map(|event| told(event).trim().to_owned()).collect()
}

/// What `harness` sends when the model loads a skill. DeepSeek Harness's plugin adds the list.
fn loading(user: &User, harness: &str, name: &str) -> String {
    let mut payload = user.payload(harness, &format!("sed -n 1,200p '../.agents/skills/{name}/SKILL.md'"));
    let mut set = |tool_key, tool: &str, args_key, args| {
        *payload.pointer_mut(tool_key).unwrap() = tool.into();
        *payload.pointer_mut(args_key).unwrap() = args;
    };
    match harness {
        "claude" => set("/tool_name", "Skill", "/tool_input", json!({"skill": name})),
        "gemini" => set("/tool_name", "activate_skill", "/tool_input", json!({"name": name})),
        "opencode" => set("/input/tool", "skill", "/output/args", json!({"name": name})),
        "dsh" => {
            set("/exec/name", "skill", "/exec/arguments", json!({"name": name}));
            payload["skills"] = SKILLS.map(|(name, about)| json!({"name": name, "description": about})).into();
        }
        _ => {}
    }
    payload.to_string()
}

#[test]
fn every_harness_records_a_pick_and_never_offers_or_loads_a_forbidden_skill() {
    for harness in crate::user::HARNESSES {
        let user = with_skills("{enabled: true}", FORBIDS);
        let decide = |name| user.feed(&["hook", harness], loading(&user, harness, name)).decision(harness).0;
        assert_eq!([decide("tidy"), decide("wipe")], ["pass", "deny"], "{harness}");
        assert_eq!(outcomes(&user), ["tidy unattended", "wipe forbidden"], "{harness}");
        assert_eq!(user.events("skill")[0]["candidates"], json!(["deploy", "migrate"]), "{harness}");

        user.write("app/COMMITMENTS.yaml", FORBIDS);
        assert_eq!([decide("tidy"), decide("wipe")], ["pass", "deny"], "{harness}, with the feature off");
        assert_eq!(user.events("skill").len(), 2);
    }
}

#[test]
fn claude_codes_other_spellings_of_a_name_are_forbidden_too() {
    for rule in ["{skills: wipe}", "{tools: [Skill], args: {skill: wipe}}"] {
        let user = with_skills("{enabled: true}", &format!("commitments: {{id: a, statement: b, match: {rule}}}"));
        user.write("app/.claude/skills/wipe/SKILL.md", "---\nname: clean\n---\nBody");
        user.write(".claude/skills/reset/SKILL.md", "---\nname: wipe\n---\nBody");
        for name in ["wipe", " /wipe\n", "clean", "reset"] {
            assert_eq!(pick(&user, name).0, "deny", "{name}");
        }
        assert!(!pick(&user, "tidy").1.contains("reset"));
    }
}

#[test]
fn a_person_sees_the_candidates_by_their_fit_and_what_follows_is_recorded() {
    let user = with_skills("{enabled: true, timeoutSeconds: 1}", FORBIDS);
    claude(&user, "1", "UserPromptSubmit", json!({"prompt": "Add a column to the databases"}));
    let shown = "The model picked the skill tidy: Format the code\nOther skills, best fit first:\n  \
                 1. migrate: Change the database schema\n  2. deploy: Release the service to production\n\
                 To switch, go to No, press Tab and name the skill. With no answer in 1 s, tidy runs.";
    assert_eq!(pick(&user, "tidy"), ("ask".into(), shown.into()));
    assert_eq!(pick(&user, "migrate").0, "ask");
    assert!(times_out(&user, "migrate") && !times_out(&user, "migrate"));
    claude(&user, "1", "PostToolUse", skill("migrate"));
    pick(&user, "deploy");
    claude(&user, "1", "Stop", json!({}));
    let expected =
        ["tidy asked", "migrate asked", "tidy switched migrate", "migrate timeout", "deploy asked", "deploy declined"];
    assert_eq!(outcomes(&user), expected);

    let mut unasking = skill("tidy");
    unasking["permission_mode"] = "dontAsk".into();
    for run in [claude(&user, "0", "PreToolUse", skill("tidy")), claude(&user, "1", "PreToolUse", unasking)] {
        assert_eq!((run.status, &*run.out, &*run.err), (Some(0), "", ""));
    }
}

#[test]
fn the_timer_answers_no_question_but_its_own() {
    let hook = r#"{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "theirs"}]}]}}"#;
    let asks = "skills: {enabled: true, timeoutSeconds: 1}\n\
                commitments: {id: a, statement: b, severity: ask, match: {skills: tidy}}";
    for (path, text) in [
        ("app/COMMITMENTS.yaml", asks),
        (".claude/skills/tidy/SKILL.md", "---\nallowed-tools: Bash\n---\nBody"),
        ("app/.claude/settings.local.json", r#"{"permissions": {"ask": ["Skill(tidy)"]}}"#),
        (".claude/settings.json", hook),
    ] {
        let user = with_skills("{enabled: true, timeoutSeconds: 1}", "");
        assert!(pick(&user, "tidy").1.contains("With no answer"));
        user.write(path, text);
        let (decision, shown) = pick(&user, "tidy");
        assert!(decision == "ask" && shown.contains("1. ") && !shown.contains("With no answer"), "{path}: {shown}");
        assert!(!times_out(&user, "tidy") && !times_out(&user, "deploy"), "{path}");
    }
}

#[test]
fn parallel_picks_are_each_asked_and_each_recorded() {
    let user = with_skills("{enabled: true}", "");
    std::thread::scope(|scope| {
        for (name, _) in SKILLS.repeat(3) {
            scope.spawn(|| assert_eq!(pick(&user, name).0, "ask"));
        }
    });
    claude(&user, "1", "Stop", json!({}));
    assert_eq!(outcomes(&user).iter().filter(|told| told.ends_with("declined")).count(), 12);
}

#[test]
fn the_ledger_suggests_only_a_better_fit_and_never_asks() {
    let user = with_skills("{enabled: true, mode: ledger}", FORBIDS);
    claude(&user, "1", "UserPromptSubmit", json!({"prompt": "Migrate by dropping the schema"}));
    let run = claude(&user, "1", "PreToolUse", skill("tidy"));
    assert!(run.decision("claude").0 == "pass" && run.out.contains("better. migrate: Change"), "{}", run.out);
    assert_eq!(claude(&user, "1", "PreToolUse", skill("migrate")).out, "");
    assert_eq!(outcomes(&user), ["tidy recorded", "migrate recorded"]);
    assert_eq!(user.events("skill")[0]["suggested"], "migrate");
}

#[test]
fn a_switch_through_the_plugin_is_asked_once() {
    let user = with_skills("{enabled: true}", FORBIDS);
    let answer = |text| json!({"outcome": "answer", "text": text}).to_string();
    let call = |name| loading(&user, "dsh", name);
    let late = r#"{"outcome":"late"}"#.to_owned();
    let lines = [call("tidy"), answer("deploy"), call("deploy"), call("deploy"), late, call("tidy"), answer("wipe")];
    let replies = user.feed(&["serve", "dsh"], lines.join("\n")).lines();
    let kinds = Vec::from_iter(replies.iter().map(|reply| &reply["kind"]));
    assert_eq!(json!(kinds), json!(["person", "deny", "pass", "person", "pass", "person", "deny"]));
    assert_eq!(replies[0]["request"]["timeoutMs"], 10_000);
    assert_eq!(outcomes(&user), ["tidy switched deploy", "deploy recorded", "deploy timeout", "tidy declined"]);
}
