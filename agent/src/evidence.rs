//! The evidence gate's part in a session: it records calls, checks claims, and may send the agent back.

use std::io;

use gatec_gate::action::{Action, Kind};
use gatec_gate::event::Body;
use gatec_gate::features::{Evidence, EvidenceMode, Features};
use gatec_gate::tool::Outline;
use gatec_gate::verdict::Facts;
use gatec_gate::{Arena, decide};
use gatec_session::evidence::{self, Check, Cited, Claim, Deed, Finding, Index, Ledger, Outcome, State};
use gatec_session::evidence::{Entry, Surroundings, Verdict};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::harness::{Answer, Call, Moment, Reply};
use crate::printable::{Masker, line};
use crate::scene::Scene;
use crate::tools::{self, Refusal, Tool};

/// How many other sessions are searched.
const OTHERS: usize = 30;

/// For the indexes of all sessions together.
const KEPT_BYTES: u64 = 512 << 20;

/// The tools that start a sub-agent, whose own calls are recorded as any others.
const DELEGATING: [&str; 5] = ["Agent", "Task", "task", "subagent", "invoke_agent"];

/// An `evidence` event.
#[derive(Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "kebab-case")]
enum Happening {
    Checked {
        claim: String,
        basis: String,
        #[serde(flatten)]
        finding: Finding,
    },
    SentBack {
        claims: Vec<String>,
    },
    Switched {
        enabled: bool,
    },
}

impl Body for Happening {
    const TYPE: &'static str = "evidence";
}

#[derive(Serialize)]
pub struct Status {
    pub enabled: bool,
    pub required: bool,
    pub mode: EvidenceMode,
    pub ledger: Ledger,
    /// Blocked claims that have not been verified since.
    pub pending: Vec<Entry>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no policy of this session has the evidence gate; add `evidence: {{enabled: true}}` to one")]
    NotInPolicy,
    #[error("a policy of this session requires the evidence gate")]
    Required,
    #[error("cannot use the evidence ledger: {0}")]
    Io(#[from] io::Error),
}

pub fn status(scene: Scene) -> Result<Status, Error> {
    let (state, policy) = (State::of(scene.session)?, scene.features.evidence);
    let (enabled, Evidence { mode, required }) = (policy.is_some_and(|it| state.is_on(it)), policy.unwrap_or_default());
    Ok(Status { enabled, required, mode, ledger: state.ledger, pending: state.pending.into() })
}

pub fn switch(scene: Scene, enabled: bool) -> Result<(), Error> {
    if scene.features.evidence.ok_or(Error::NotInPolicy)?.required && !enabled {
        return Err(Error::Required);
    }
    if State::update(scene.session, |state| std::mem::replace(&mut state.is_switched_off, !enabled))? == enabled {
        scene.log(&Happening::Switched { enabled });
    }
    Ok(())
}

/// Calls are recorded even while the session has the gate switched off, so that switching it on raises no false alarm.
pub(crate) fn follow(scene: Scene, moment: &Moment, reply: &mut Reply) {
    let Some(policy) = scene.features.evidence else { return };
    let enforces = policy.mode == EvidenceMode::Enforce;
    match moment {
        Moment::Call(call) if matches!(reply.answer, Answer::Deny(_)) => record(scene, call, Outcome::Denied, ""),
        // It has only begun. The call that fetches its output is recorded.
        Moment::Result { call, .. } if call.action.args["run_in_background"] == true => {}
        Moment::Result { call, output, failed } => {
            let outcome = match failed {
                Some(true) => Outcome::Failed,
                None if call.action.kind == Kind::Shell => Outcome::Unknown,
                _ => Outcome::Succeeded,
            };
            record(scene, call, outcome, output);
        }
        Moment::Start => Index::prune(&scene.setup.home.sessions(), KEPT_BYTES),
        Moment::Prompt(_) if enforces => drop(State::update(scene.session, State::begin_turn)),
        Moment::Step { ends_turn: true } if enforces && reply.answer == Answer::Nothing => {
            let due =
                State::update(scene.session, |state| if state.is_on(policy) { state.send_back() } else { Vec::new() });
            if let Some(claims) = due.ok().filter(|claims| !claims.is_empty()) {
                send_back(scene, claims, reply);
            }
        }
        _ => {}
    }
}

fn send_back(scene: Scene, claims: Vec<Entry>, reply: &mut Reply) {
    let list = String::from_iter(claims.iter().map(|it| format!("\n- {} ({})", line(&it.claim), line(&it.reason))));
    reply.answer = Answer::SendBack(format!(
        "gatec: these claims are unverified. Verify each and call evidence_gate again, or tell the user that it is unverified.{list}"
    ));
    reply.events.push(scene.event(&Happening::SentBack { claims: claims.into_iter().map(|it| it.claim).collect() }));
}

fn record(scene: Scene, Call { id, action }: &Call, outcome: Outcome, output: &str) {
    // A claim must not become its own evidence.
    if tools::called_by(scene, action).is_some_and(|tool| tool.description().name == EvidenceGate::NAME) {
        return;
    }
    let (arena, home, facts) = (Arena::default(), scene.user_home(), Facts::new());
    let context = scene.context(&home, &facts);
    let Ok(decision) = decide(&arena, &[], action, &context) else { return };
    let paths = |kind| decision.effects().filter(|it| it.kind == kind).map(|it| it.target.into_owned()).collect();
    let Outline { tool, summary, .. } = Outline::of(action);
    let masker = Masker::new(action);
    let deed = Deed {
        call: Cited { id: id.clone(), tool, summary, outcome, time: Timestamp::now(), session: None },
        invocations: decision.invocations().collect(),
        read: paths("read"),
        written: paths("write"),
        arguments: &arguments_of(action),
        // An edit's result repeats the agent's own words, and a sub-agent's is a model's too.
        output: if action.kind == Kind::FsWrite || DELEGATING.contains(&&*action.tool) { "" } else { output },
        mask: &|text| masker.mask(text),
    };
    Index::add(scene.session, deed).ok();
}

/// What a call looks at. Prose that the agent writes, as in a plan or a sub-agent's task, shows nothing.
fn arguments_of(action: &Action) -> String {
    let texts = action.args.as_object().into_iter().flatten().filter_map(|(key, value)| {
        let text = Value::as_str(value)?;
        let is_subject = ["pattern", "query", "sql", "command"].contains(&&**key) || !text.contains(' ');
        (is_subject && !matches!(action.kind, Kind::Shell | Kind::FsWrite)).then_some(text)
    });
    Vec::from_iter(texts.chain(action.urls.iter().map(String::as_str))).join("\n")
}

pub struct EvidenceGate;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Checked {
    #[serde(flatten)]
    finding: Finding,
    /// What to do with the claim.
    action: String,
    /// Whether the claim may be stated.
    action_ok: bool,
    basis: String,
    ledger: Ledger,
}

impl Tool for EvidenceGate {
    const NAME: &str = "evidence_gate";
    const DESCRIPTION: &str = "Check a key conclusion against the calls that you have made, before you state it.";
    const ANSWERS_WHEN_OFF: bool = true;
    const IS_ON: fn(&Features) -> bool = |features| features.evidence.is_some();
    type Input = Claim;
    type Output = Checked;

    fn run(scene: Scene, claim: Claim) -> Result<Checked, Refusal> {
        let Status { enabled, mut ledger, .. } = status(scene)?;
        let mut finding = Finding::new(Verdict::Off, Check::Skip, "the evidence gate is switched off");
        if enabled {
            let others = || {
                let sessions = scene.neighbours(OTHERS).into_iter();
                sessions.filter_map(|(id, session)| Index::open(&session, Some(id)).ok()).collect()
            };
            let (own, workspace) = (&Index::open(scene.session, None)?, &scene.session.record.workspace);
            finding =
                evidence::weigh(&claim, &Surroundings { workspace, home: &scene.user_home(), own, others: &others });
            ledger = State::update(scene.session, |state| {
                state.enter(&claim, &finding);
                state.ledger.clone()
            })?;
            scene.log(&Happening::Checked { claim: claim.claim, basis: claim.basis.clone(), finding: finding.clone() });
        }
        let action = match (finding.verdict, claim.next_verification) {
            (Verdict::Verified | Verdict::Off, _) => "State it.".into(),
            (Verdict::Referenced, _) => "State it with its source, and not as your own finding.".into(),
            (Verdict::Invalid, _) => "Correct the arguments and call again.".into(),
            (Verdict::Unverified, Some(next)) => format!("Do not state it as fact. First: {next}"),
            (Verdict::Unverified, None) => "Do not state it as fact. Verify it, or say that it is unverified.".into(),
        };
        ledger.recent.clear();
        let action_ok = !matches!(finding.verdict, Verdict::Unverified | Verdict::Invalid);
        Ok(Checked { finding, action, action_ok, basis: claim.basis, ledger })
    }
}
