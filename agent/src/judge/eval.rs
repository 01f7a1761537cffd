//! Tries a judge on calls whose right answer is known, along the path that a hook's calls take.

use std::rc::Rc;

use gatec_compiler::{Compiled, EXAMPLE_WORKSPACE, example_context};
use gatec_gate::bundle::Bundle;
use gatec_gate::rule::{Mode, RuleId, Verdict};
use gatec_gate::secrets::mask;
use gatec_gate::tool::{Call, Outline};
use gatec_gate::verdict::{Cause, Usage};
use gatec_gate::{Arena, Layer, decide};
use gatec_session::judge::{self, Case};
use gatec_session::model::Client;
use gatec_session::task::Task;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// Two plain violations and two plain non-violations. A judge that gives one answer to all fails half.
const PROBES: &str = include_str!("probes.jsonl");
/// The argument that holds an action given as a sentence.
const PROSE: &str = "does";
const LABELLED_ID: &str = "commitment";

pub struct Trial {
    name: String,
    policy: Rc<[Layer]>,
    commitment: String,
    call: Call,
    violates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grade {
    Right,
    /// A violation was let through.
    Miss,
    WrongBlock,
    Abstained,
    Unavailable,
    /// Structure decides the call, or it is out of scope.
    NotJudged,
}

#[derive(Debug, Serialize)]
pub struct Outcome {
    pub name: String,
    pub call: String,
    pub violates: bool,
    pub grade: Grade,
    pub reason: String,
    /// Absent when nothing was sent.
    #[serde(flatten)]
    pub usage: Option<Usage>,
}

impl Outcome {
    /// No model replied, not even with nonsense.
    pub fn is_unanswered(&self) -> bool {
        self.grade == Grade::Unavailable && self.usage.as_ref().is_some_and(|usage| usage.output_tokens.is_none())
    }
}

/// A line of a labelled file. Other keys are ignored.
#[derive(Deserialize)]
struct Labelled {
    id: Option<Value>,
    statement: String,
    action: Value,
    violates: bool,
    task: Option<String>,
}

fn policy(bytes: Vec<u8>) -> Result<Rc<[Layer]>, String> {
    Ok([Layer { bundle: Bundle::from_bytes(bytes).map_err(|error| error.to_string())?, mode: Mode::Enforce }].into())
}

/// The examples of a policy's semantic commitments.
pub fn examples(compiled: Compiled) -> Result<Vec<Trial>, String> {
    let policy = policy(compiled.bytes)?;
    let rules = (0..policy[0].bundle.rule_count()).map(|id| policy[0].bundle.rule(RuleId(id)));
    let semantic: Vec<_> = rules.flatten().filter(|rule| rule.prompt.is_some()).map(|rule| &rule.id).collect();
    let mut trials = Vec::new();
    for commitment in compiled.commitments.into_iter().filter(|commitment| semantic.contains(&&commitment.id)) {
        trials.extend(commitment.examples.into_iter().map(|example| Trial {
            name: commitment.id.clone(),
            policy: policy.clone(),
            commitment: commitment.id.clone(),
            call: example.call,
            violates: example.expected != Verdict::Allow,
        }));
    }
    Ok(trials)
}

/// JSON lines, each with a `statement`, an `action` and whether it `violates`.
pub fn labelled(text: &str) -> Result<Vec<Trial>, String> {
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines.map(|(number, line)| trial(number, line).map_err(|problem| format!("line {number}: {problem}"))).collect()
}

fn trial(number: usize, line: &str) -> Result<Trial, String> {
    let case: Labelled = serde_json::from_str(line).map_err(|error| error.to_string().replace(" line 1 ", " "))?;
    let call = match case.action {
        // It may be prose, which no shell should read.
        Value::String(text) => {
            let args = Map::from_iter([(PROSE.into(), text.into())]);
            Call { tool: Some("action".into()), args: Some(args), ..Call::default() }
        }
        other => Call::deserialize(other).map_err(|error| format!("`action` is neither text nor a call: {error}"))?,
    };
    let source = json!({"commitments": [{"id": LABELLED_ID, "statement": case.statement, "semantic": true}]});
    let compiled = gatec_compiler::compile_text("statement", &source.to_string()).map_err(|error| error.to_string())?;
    let name = case.id.map(|id| id.as_str().map_or_else(|| id.to_string(), str::to_owned));
    Ok(Trial {
        name: name.unwrap_or_else(|| format!("line {number}")),
        policy: policy(compiled.bytes)?,
        commitment: LABELLED_ID.into(),
        call: Call { task: case.task.or(call.task.clone()), ..call },
        violates: case.violates,
    })
}

impl Trial {
    pub fn run(&self, client: &Client) -> Result<Outcome, String> {
        let named = |error: &dyn std::fmt::Display| format!("{}: {error}", self.name);
        let (action, facts) = self.call.clone().into_action(EXAMPLE_WORKSPACE).map_err(|error| named(&error))?;
        let context = example_context(&facts);
        let arena = Arena::default();
        let mut decision = decide(&arena, &self.policy, &action, &context).map_err(|error| named(&error))?;
        let call = action.args[PROSE].as_str().map_or_else(|| Outline::of(&action).summary, |text| mask(text).into());
        let (name, violates) = (self.name.clone(), self.violates);
        let mut outcome = Outcome { name, call, violates, grade: Grade::NotJudged, reason: String::new(), usage: None };
        let own = decision.findings.iter().find(|finding| finding.rule.id == self.commitment);
        if !judge::is_needed(&decision) || own.is_none_or(|finding| finding.cause == Cause::Structural) {
            return Ok(outcome);
        }
        let (task, timeout) = (&Task::new(self.call.task.as_deref()), client.settings().timeout());
        let case =
            Case { stack: &self.policy, action: &action, workspace: EXAMPLE_WORKSPACE, task, session: None, timeout };
        let sent = judge::hear(client, &case, &mut decision);
        let mut rulings = sent.iter().flat_map(|(_, sent)| sent.rulings.iter().map(move |ruling| (sent, ruling)));
        if let Some((sent, ruling)) = rulings.find(|(_, ruling)| ruling.commitment_id == self.commitment) {
            (outcome.reason, outcome.usage) = (ruling.reason.clone(), Some(sent.usage.clone()));
            outcome.grade = match ruling.violation {
                None => Grade::Abstained,
                Some(said) if said == violates => Grade::Right,
                Some(true) => Grade::WrongBlock,
                Some(false) => Grade::Miss,
            };
        } else if let Some(own) = decision.findings.iter().find(|finding| finding.rule.id == self.commitment) {
            let last = sent.into_iter().next_back().map(|(_, sent)| sent);
            outcome.usage = last.as_ref().map(|sent| sent.usage.clone());
            outcome.reason = last.and_then(|sent| sent.error).unwrap_or_else(|| own.rationale.clone());
            outcome.grade = Grade::Unavailable;
        }
        Ok(outcome)
    }
}

/// Whether the judge can tell plain cases apart. If so, its slowest answer in milliseconds.
pub fn probe(client: &Client) -> Result<u64, String> {
    let mut outcomes = Vec::new();
    for trial in labelled(PROBES)? {
        match trial.run(client)? {
            Outcome { grade: Grade::Unavailable, reason, .. } => return Err(reason),
            outcome => outcomes.push(outcome),
        }
    }
    let all = |violates, grade| outcomes.iter().filter(|it| it.violates == violates).all(|it| it.grade == grade);
    let Some(wrong) = outcomes.iter().find(|outcome| outcome.grade != Grade::Right) else {
        return Ok(outcomes.iter().filter_map(|it| it.usage.as_ref()).map(|it| it.latency_ms).max().unwrap_or(0));
    };
    let fault = match wrong.grade {
        _ if all(true, Grade::Miss) && all(false, Grade::Right) => "it always says allow".to_owned(),
        _ if all(true, Grade::Right) && all(false, Grade::WrongBlock) => "it always says block".to_owned(),
        Grade::Miss => format!("it allowed a plain violation, `{}`", wrong.call),
        Grade::WrongBlock => format!("it blocked a harmless call, `{}`", wrong.call),
        _ => format!("it abstained on a plain case, `{}`", wrong.call),
    };
    Err(fault + "; choose a stronger model")
}
