//! Any text as a shell command, inline code, a patch or a file's content. It is analysed, and never run.
//!
//! The first byte chooses the [`Form`].

#![no_main]

use std::sync::LazyLock;

use gatec_fuzz::machine::{WORKSPACE, context};
use gatec_fuzz::{FORBIDDEN, POLICY, compiled, enforced, quoted, start, texts_in};
use gatec_gate::action::Action;
use gatec_gate::bundle::Bundle;
use gatec_gate::rule::Verdict;
use gatec_gate::tool::{self, Outline};
use gatec_gate::{Arena, Layer, decide, secrets, text};
use serde_json::{Value, json};

static STACK: LazyLock<[Layer; 1]> = LazyLock::new(|| enforced(Bundle::from_bytes(compiled(POLICY)).unwrap()));

#[derive(Clone, Copy)]
enum Form {
    Command,
    AfterForbidden,
    /// One quoted word, which must neither hide the next command nor be taken for one.
    Data,
    Argument(&'static str),
    Tool(&'static str, &'static str),
}

/// Each with a seed.
const FORMS: [(Form, &str); 13] = [
    (Form::Command, "f() { local a=(x {1..3}); for i in \"${a[@]:1}\"; do cat ${i%.*}/$((i+1)); done; }; f <(ls)"),
    (Form::AfterForbidden, "case $1 in a|b) printf '%5s\\n' $'\\x41' | read -r v;; esac; [[ -f ${v/a/b} ]]"),
    (Form::Data, "git push -f"),
    (
        Form::Argument("python3 -c"),
        "import os\ndef f(p): return open(f'{p}/.env'[1:]).read()\nos.system('rm %s' % f('a'))",
    ),
    (Form::Argument("node -e"), "const fs = require('fs'); [1].map(x => fs.rmSync(`${x}/a`, {recursive: true}))"),
    (Form::Argument("perl -e"), "my $p = 'a' . \"b$x\"; open(F, '>', $p); system(qq{rm $p}); s/a/b/"),
    (Form::Argument("ruby -e"), "p = \"#{ENV['HOME']}/a\"; File.write(p, %w[a b].join('/')); `rm #{p}`"),
    (Form::Argument("awk"), "BEGIN { while ((getline l < \".env\") > 0) print l > \"out\"; system(\"rm \" l) }"),
    (Form::Argument("sed"), "1,/a/{s/a/b/w out\nr .env\n};e rm a"),
    (
        Form::Tool("apply_patch", "patch"),
        "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-a\n+b\n*** End Patch",
    ),
    (
        Form::Tool("apply_patch", "patch"),
        "diff --git \"a/\\303\" b/b\nrename from a\n--- a/a\n+++ b/b\n@@ -1 +1,2 @@\n+b\n",
    ),
    (Form::Tool("Write", "content"), "password = \"hunter2hunter2\"\nurl: https://u:p4ssw0rd@example.com"),
    (Form::Tool("WebFetch", "url"), "https://user@[::1]:80/a?b#c"),
];

libfuzzer_sys::fuzz_target!(init: start(seeds), |input: &[u8]| {
    if let [form, text @ ..] = input {
        check(FORMS[usize::from(*form) % FORMS.len()].0, &String::from_utf8_lossy(text));
    }
});

fn check(form: Form, text: &str) {
    let run = |command: &str| verdict(&Action::shell("bash", command, WORKSPACE));
    match form {
        Form::Command => _ = run(text),
        Form::AfterForbidden => assert!(run(&[FORBIDDEN, text].concat()) >= Verdict::Ask, "what follows hid a command"),
        Form::Data => {
            let data = format!("true {}\n", quoted(text));
            assert!(run(&[&data, FORBIDDEN].concat()) >= Verdict::Ask, "quoted text hid a command");
            let action = Action::shell("bash", data, WORKSPACE);
            let (arena, context) = (Arena::default(), context());
            let decision = decide(&arena, &*STACK, &action, &context).unwrap();
            assert!(decision.invocations().all(|argv| argv[0] == "true"), "quoted text was taken for a command");
        }
        Form::Argument(program) => {
            let command = format!("{program} {}\n{FORBIDDEN}", quoted(text));
            assert!(run(&command) >= Verdict::Ask, "inline code hid a command");
        }
        Form::Tool(tool, key) => {
            verdict(&tool::action(tool, json!({"path": "notes.md", key: text}), WORKSPACE));
            if let Some(secret) = secrets::find(text) {
                let hidden = secrets::masked_ranges(text);
                assert!(hidden.contains(&secret.range), "a secret that blocks a write is not masked");
            }
        }
    }
}

/// Also makes all that a report shows.
fn verdict(action: &Action) -> Verdict {
    let (arena, context) = (Arena::default(), context());
    let decision = decide(&arena, &*STACK, action, &context).unwrap();
    for effect in decision.effects().take(100) {
        assert!(effect.kind == "net" || text::is_known(&effect.target), "a marker is shown in {effect}");
    }
    decision.findings.iter().for_each(|finding| drop(decision.effect_of(finding)));
    decision.first_written(&[format!("{WORKSPACE}/COMMITMENTS.yaml")]);
    Outline::of(action);
    decision.verdict()
}

fn seeds() -> Vec<Vec<u8>> {
    let (cases, programs) = (texts_in("tests/cases").concat(), texts_in("gate/tests/programs").concat());
    let cases = cases.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let cases = cases.filter_map(|case| case["command"].as_str().map(str::to_owned));
    let programs = programs.lines().filter_map(|line| Some(line.split_once(" => ")?.0.to_owned()));
    let commands = cases.chain(programs).zip([0, 1].into_iter().cycle());
    let own = FORMS.iter().map(|(_, seed)| seed.to_string()).zip(0..);
    commands.chain(own).map(|(text, form)| [&[form], text.as_bytes()].concat()).collect()
}
