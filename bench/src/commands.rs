//! Each command as a whole process, on inputs of a usual size and on ten times that.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::Bench;
use crate::report::{self, Target};
use crate::rules::Kind;
use crate::timing::{race, seconds};

const BUDGET: Duration = Duration::from_millis(300);

/// What an input grows in, and how many of them are usual.
type Size = (&'static str, usize);

const RULES: Size = ("rules", 500);
const CALLS: Size = ("calls", 1_000);
const EVENTS: Size = ("events", 2_000);
const OBJECTS: Size = ("Deployments", 100);
const KILOBYTES: Size = ("KB", 100);

/// A measure, its size, gatec's arguments, and text that it must print. Empty text means that it prints nothing.
const TABLE: [(&str, Size, &str, &str); 25] = [
    ("`events`", EVENTS, "events", "no-force"),
    ("`events --limit 20`", EVENTS, "events --limit 20", "no-force"),
    ("`compile`", RULES, "compile --no-cache COMMITMENTS.yaml -o out", "commitments"),
    ("`compile`, all about one call", RULES, "compile --no-cache crowd.yaml -o out", "commitments"),
    ("`compile --emit k8s`", RULES, "compile --no-cache COMMITMENTS.yaml --sign key --emit k8s -o out", "commitments"),
    ("`test`, all about one call", RULES, "test crowd.yaml", "passed"),
    ("`verify`", RULES, "verify bundle --key key.pub", "signed"),
    ("`inspect`", RULES, "inspect bundle", "rule-00001"),
    ("`import claude`", RULES, "import claude settings.json", "tool1"),
    ("`diff`, one removed", RULES, "diff regexes.yaml one-less.yaml", "weaker"),
    ("`diff`, a tenth removed", RULES, "diff regexes.yaml tenth-less.yaml", "weaker"),
    ("`check --commitments`", RULES, "check --commitments COMMITMENTS.yaml --tool bash --command ls", "ALLOW"),
    ("`check --bundle --explain`", RULES, "check --bundle bundle --explain --tool bash --command ls", "ALLOW"),
    ("`doctor`", RULES, "doctor claude", "COMMITMENTS.yaml"),
    ("`hook`, installed", RULES, "hook claude < allowed.json", ""),
    ("`hook`, all about its call", RULES, "hook claude --bundle crowd.bundle < crowded.json", "tenant-1"),
    ("`hook`, a Write", KILOBYTES, "hook claude --bundle packs.bundle < write.json", ""),
    ("`hook`, a heredoc", KILOBYTES, "hook claude --bundle packs.bundle < heredoc.json", ""),
    ("`hook`, a denied heredoc", KILOBYTES, "hook claude --bundle packs.bundle < denied.json", "no-force"),
    ("`hook`, a result kept as evidence", KILOBYTES, "hook claude --bundle packs.bundle < result.json", ""),
    ("`check --batch`", CALLS, "check --bundle packs.bundle --batch < calls.jsonl", r#""decision":"allow""#),
    ("`replay`", CALLS, "replay --bundle packs.bundle --no-disk --json calls.jsonl", r#""unreadable":0"#),
    ("`serve`", CALLS, "serve claude --bundle packs.bundle < payloads.jsonl", "\n"),
    ("`evidence report`", CALLS, "evidence report --session s --json", "ledger"),
    ("`inject`", OBJECTS, "inject --server https://gatec.example.com --image gatec apps.yaml", "gatec.dev"),
];

const PACKS: &str = "include: [gatec:secrets, gatec:databases]\nevidence: {enabled: true}\n\
    commitments: [{id: no-force, statement: Never force a push., match: {run: git push -f}}]\n";

pub fn run(bench: &Bench) -> Result<()> {
    report::heading("Each command as a whole process, beside itself on a tenth of the input: median");
    let (usual, large) = (Site::new(bench, 1)?, Site::new(bench, 10)?);
    for (measure, (unit, count), line, expected) in TABLE {
        let time = |site: &Site| {
            let (time, output) = site.gatec(line)?;
            let is_right = if expected.is_empty() { output.is_empty() } else { output.contains(expected) };
            ensure!(is_right, "`gatec {line}` prints {output:.500}");
            Ok(time)
        };
        let [large, usual] = race(BUDGET, [&mut || time(&large), &mut || time(&usual)])?;
        let [more, fewer] = [10 * count, count].map(|count| format!("{} {unit}", report::count(count)));
        report::compare(&format!("{measure}: {more}"), large, &fewer, usual, Target::Within(12.0));
    }
    Ok(())
}

/// A workspace with every input at one scale, and a home of its own.
struct Site<'a> {
    bench: &'a Bench,
    workspace: PathBuf,
    home: PathBuf,
    scale: usize,
}

impl<'a> Site<'a> {
    fn new(bench: &'a Bench, scale: usize) -> Result<Site<'a>> {
        let [workspace, home] = ["workspace", "home"].map(|name| bench.path(&format!("commands-{scale}/{name}")));
        [&workspace, &home].into_iter().try_for_each(fs::create_dir_all)?;
        let site = Site { bench, workspace, home, scale };
        for (name, text) in site.policies().into_iter().chain(site.calls()) {
            fs::write(site.workspace.join(name), text)?;
        }
        for line in [
            "keygen -o key",
            "compile COMMITMENTS.yaml --sign key -o bundle",
            "compile crowd.yaml -o crowd.bundle",
            "compile packs.yaml -o packs.bundle",
            "install claude",
            "hook claude --bundle packs.bundle < denied.json",
        ] {
            site.gatec(line)?;
        }
        let log = site.home.join("gatec/events/events.jsonl");
        let denial = format!("{}\n", fs::read_to_string(&log)?.lines().last().context("no event was logged")?);
        fs::write(log, denial.repeat(site.count(EVENTS)))?;
        Ok(site)
    }

    fn count(&self, (_, usual): Size) -> usize {
        usual * self.scale
    }

    fn policies(&self) -> Vec<(&'static str, String)> {
        let rules = self.count(RULES);
        let [runs, regexes] = [Kind::Run, Kind::Regex].map(|kind| kind.patterns(rules, self.bench.args.seed));
        let crowded = |n| {
            let run = format!("kubectl delete -n tenant-{n}");
            let examples = json!({"block": [format!("{run} pod web")], "allow": ["kubectl delete -n dev pod web"]});
            json!({"id": format!("tenant-{n}"), "statement": "Never.", "match": {"run": run}, "examples": examples})
        };
        let denied = Vec::from_iter((0..rules).map(|n| format!("Bash(tool{n} wipe:*)")));
        let app = |n| {
            let pod = json!({"spec": {"containers": [{"name": "agent", "image": "agent"}]}});
            let (metadata, spec) = (json!({"name": format!("app-{n}")}), json!({"template": pod}));
            format!(
                "---\n{}\n",
                json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec})
            )
        };
        let last = "wipe-everything".to_owned();
        vec![
            ("COMMITMENTS.yaml", Kind::Run.policy(&runs)),
            ("regexes.yaml", Kind::Regex.policy(&[&regexes[1..], &[last]].concat())),
            ("one-less.yaml", Kind::Regex.policy(&regexes[1..])),
            ("tenth-less.yaml", Kind::Regex.policy(&regexes[1..=rules - rules / 10])),
            ("crowd.yaml", json!({"commitments": Vec::from_iter((0..rules).map(crowded))}).to_string()),
            ("packs.yaml", PACKS.into()),
            ("settings.json", json!({"permissions": {"deny": denied}}).to_string()),
            ("apps.yaml", (0..self.count(OBJECTS)).map(app).collect()),
        ]
    }

    fn calls(&self) -> Vec<(&'static str, String)> {
        let payload = |event: &str, tool: &str, input: Value, output: &str| {
            let payload = json!({
                "session_id": "s", "hook_event_name": event, "cwd": self.workspace, "tool_use_id": "u",
                "tool_name": tool, "tool_input": input, "tool_response": {"stdout": output},
            });
            format!("{payload}\n")
        };
        let shell = |command: &str| payload("PreToolUse", "Bash", json!({"command": command}), "");
        let result = |command: &str, output| payload("PostToolUse", "Bash", json!({"command": command}), output);
        let source = include_str!("timing.rs").chars().cycle();
        let text = String::from_iter(source.take(1_000 * self.count(KILOBYTES)));
        let heredoc = format!("cat > a.rs <<'EOF'\n{text}\nEOF");
        // The same calls at each scale, and none that would have this machine's folders listed.
        let local = self.bench.commands.iter().filter(|command| !command.contains(['/', '~', '$']));
        let commands = local.take(CALLS.1 / 4).cycle().take(self.count(CALLS));
        vec![
            ("allowed.json", shell("ls")),
            ("crowded.json", shell("kubectl delete -n tenant-1 pod web")),
            ("write.json", payload("PreToolUse", "Write", json!({"file_path": "a.rs", "content": text}), "")),
            ("heredoc.json", shell(&heredoc)),
            ("denied.json", shell(&format!("git push -f; {heredoc}"))),
            ("result.json", result("cat a.rs", &text)),
            ("calls.jsonl", commands.clone().map(|command| format!("{}\n", json!({"command": command}))).collect()),
            ("payloads.jsonl", commands.map(|command| shell(command) + &result(command, "done")).collect()),
        ]
    }

    /// The seconds that it takes, and what it prints. `line` may end in `< FILE`.
    fn gatec(&self, line: &str) -> Result<(f64, String)> {
        let (words, input) = line.split_once(" < ").unwrap_or((line, "/dev/null"));
        let mut command = self.bench.command(&self.bench.args.gatec);
        command.args(words.split(' ')).stdin(File::open(self.workspace.join(input))?).current_dir(&self.workspace);
        command.env("HOME", &self.home).env("GATEC_HOME", self.home.join("gatec"));
        let mut printed = Vec::new();
        let time = seconds(|| {
            let output = command.output()?;
            ensure!(output.status.success(), "`gatec {line}` failed: {}", String::from_utf8_lossy(&output.stderr));
            printed = vec![output.stdout, output.stderr];
            Ok(())
        })?;
        Ok((time, String::from_utf8(printed.concat())?))
    }
}
