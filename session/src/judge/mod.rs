//! The judge: a model decides the semantic commitments that structure has left open. It touches no other finding.

mod ledger;
mod prompt;
mod proxy;
mod reply;

use std::fmt::Display;
use std::io;
use std::time::{Duration, Instant};

use gatec_gate::action::Action;
use gatec_gate::bundle::{Bundle, Digest};
use gatec_gate::event::{Judgement, Ruling};
use gatec_gate::rule::{Mode, Rule, Verdict};
use gatec_gate::verdict::{Cause, Finding, Judged, Usage};
use gatec_gate::{Decision, Layer};

pub use self::proxy::{ask_on_behalf, commitments_in};
use self::reply::{Answer, Opinion};
use crate::model::{self, Client, Question};
use crate::store::Session;
use crate::task::Task;

/// More commitments than this take further calls.
const MAX_COMMITMENTS_A_CALL: usize = 64;

#[derive(Debug, thiserror::Error)]
enum Unavailable {
    #[error(transparent)]
    Model(#[from] model::Error),
    #[error("{0}")]
    NoVerdict(&'static str),
    #[error("the budget of {0} judged calls for this step is spent; make fewer calls at a time")]
    OverBudget(u32),
    #[error("the call is too large to show whole (over {0} bytes); split it into smaller calls")]
    TooLarge(usize),
    #[error("cannot keep the session's state: {0}")]
    State(#[from] io::Error),
}

/// A call before the judge.
pub struct Case<'a> {
    pub stack: &'a [Layer],
    pub action: &'a Action,
    pub workspace: &'a str,
    pub task: &'a Task,
    /// Holds the budget and the memo. Without one there is neither.
    pub session: Option<&'a Session>,
    /// For all of the call's questions and retries together.
    pub timeout: Duration,
}

/// Whether the call waits on the judge. This reads nothing and starts nothing.
pub fn is_needed(decision: &Decision) -> bool {
    decision.findings.iter().any(is_open)
        && decision.refusal.is_none()
        && !decision.findings.iter().any(|finding| finding.cause == Cause::Structural && blocks(finding))
}

fn is_open(finding: &Finding) -> bool {
    finding.judged.is_none() && (finding.cause == Cause::JudgeUnavailable || finding.doubt.is_some())
}

fn blocks(finding: &Finding) -> bool {
    finding.enforced() == Verdict::Block
}

/// Says why no judge could be asked. The outcomes stay as `failMode` made them.
pub fn explain_absence(decision: &mut Decision, why: impl Display) {
    decision.findings.iter_mut().for_each(|finding| explain(finding, &why));
}

fn explain(finding: &mut Finding, why: &impl Display) {
    if finding.cause == Cause::JudgeUnavailable {
        finding.rationale = format!("{}: {why}", finding.rationale);
    }
}

/// Replaces the open findings with the judge's, a bundle at a time. Returns a record of each question that was sent.
pub fn hear(client: &Client, case: &Case, decision: &mut Decision) -> Vec<(Digest, Judgement)> {
    let mut hearing = Hearing { client, case, deadline: Instant::now() + case.timeout, sent: Vec::new() };
    let mut open: Vec<_> = (0..decision.findings.len()).filter(|&at| is_open(&decision.findings[at])).collect();
    // A bundle that only observes must not use up the time of one that enforces.
    open.sort_by_key(|&at| {
        let finding = &decision.findings[at];
        (case.stack[finding.layer].mode == Mode::Observe, finding.layer, finding.rule_id)
    });
    let bundles = open.chunk_by(|&a, &b| decision.findings[a].layer == decision.findings[b].layer);
    let groups: Vec<_> = bundles.flat_map(|open| open.chunks(MAX_COMMITMENTS_A_CALL)).collect();
    let (mut stands, mut is_blocked) = (vec![true; decision.findings.len()], false);
    for group in groups {
        if is_blocked {
            group.iter().for_each(|&at| stands[at] = decision.findings[at].cause != Cause::JudgeUnavailable);
            continue;
        }
        let layer = decision.findings[group[0]].layer;
        let bundle = &case.stack[layer].bundle;
        let rules: Vec<_> = group.iter().map(|&at| decision.findings[at].rule).collect();
        match hearing.consult(decision, layer, &rules) {
            Ok((opinions, usage)) => {
                for (&at, opinion) in group.iter().zip(&opinions) {
                    let finding = &mut decision.findings[at];
                    stands[at] = apply(finding, judged(opinion, &usage), bundle);
                    is_blocked |= finding.cause == Cause::Judged && blocks(finding);
                }
            }
            Err(why) => group.iter().for_each(|&at| fail(&mut decision.findings[at], &why, bundle)),
        }
    }
    let mut stands = stands.into_iter();
    decision.findings.retain(|_| stands.next().unwrap_or(true));
    hearing.sent
}

fn judged(opinion: &Opinion, usage: &Usage) -> Judged {
    let abstained = opinion.verdict == Answer::Abstain;
    Judged {
        violation: opinion.verdict == Answer::Violates,
        abstained,
        confidence: if abstained { 0.0 } else { opinion.confidence.unwrap_or(1.0).clamp(0.0, 1.0) },
        rationale: opinion.reason.clone(),
        usage: usage.clone(),
    }
}

/// Returns whether the finding still stands.
fn apply(finding: &mut Finding, judged: Judged, bundle: &Bundle) -> bool {
    if judged.violation {
        (finding.cause, finding.outcome) = (Cause::Judged, finding.rule.severity.into());
        (finding.rationale, finding.pattern) = (judged.rationale.clone(), None);
    } else if judged.abstained {
        leave_unresolved(finding, format!("the judge abstained: {}", judged.rationale), bundle);
    } else if let Some(doubt) = finding.doubt.take() {
        // The commitment's own evidence may match, and the judge cannot see the value that decides it either.
        leave_unresolved(finding, doubt, bundle);
    } else {
        return false;
    }
    finding.judged = Some(Box::new(judged));
    true
}

fn fail(finding: &mut Finding, why: &Unavailable, bundle: &Bundle) {
    if matches!(why, Unavailable::TooLarge(_)) && finding.outcome == Verdict::Allow {
        // Else padding a call would be a way past a judge that fails open.
        leave_unresolved(finding, format!("not judged: {why}"), bundle);
    }
    explain(finding, why);
}

fn leave_unresolved(finding: &mut Finding, rationale: String, bundle: &Bundle) {
    (finding.cause, finding.rationale) = (Cause::Unresolved, rationale);
    finding.outcome = finding.rule.when_unresolved(bundle.settings());
}

struct Hearing<'a> {
    client: &'a Client,
    case: &'a Case<'a>,
    deadline: Instant,
    sent: Vec<(Digest, Judgement)>,
}

type Heard = Result<(Vec<Opinion>, Usage), Unavailable>;

impl Hearing<'_> {
    /// From the memo, or else from the model.
    fn consult(&mut self, decision: &Decision, layer: usize, rules: &[&Rule]) -> Heard {
        let (case, limit) = (self.case, self.client.settings().max_input_bytes());
        let bundle = &case.stack[layer].bundle;
        let action = prompt::action(case.action, case.workspace, decision.effects_under(case.stack, layer), limit);
        let action = action.ok_or(Unavailable::TooLarge(limit))?;
        let mut question = prompt::question(rules, case.task, &action);
        question.user = self.client.without_key(question.user);
        let Some(session) = case.session else { return self.ask(bundle, rules, &question, &action) };

        let key = self.key(bundle, &question)?;
        // Of parallel hooks with one question, one asks and the others find its answer.
        let _turn = session.take_turn(&key.to_hex(), self.deadline)?.ok_or(model::Error::Late)?;
        if let Some(opinions) = ledger::recall(session, key)?.filter(|opinions| opinions.len() == rules.len()) {
            return Ok((opinions, Usage { memo: true, ..self.usage() }));
        }
        if !ledger::spend(session, bundle, self.client)? {
            return Err(Unavailable::OverBudget(bundle.settings().judge_budget_per_step));
        }
        let known = self.client.quirks();
        let (opinions, usage) = self.ask(bundle, rules, &question, &action)?;
        // A verdict that cannot be kept is still a verdict.
        ledger::remember(session, key, &opinions).ok();
        if self.client.quirks() != known {
            ledger::keep_quirks(session, self.client).ok();
        }
        Ok((opinions, usage))
    }

    /// The question holds the commitments, the task and the effects. The action is added as it was before masking.
    fn key(&self, bundle: &Bundle, question: &Question) -> io::Result<blake3::Hash> {
        let identity = self.client.identity().to_string();
        let parts = (bundle.digest(), identity, question.system, &question.user, self.case.action);
        Ok(blake3::hash(&serde_json::to_vec(&parts)?))
    }

    fn usage(&self) -> Usage {
        Usage { model: self.client.settings().model().to_owned(), ..Usage::default() }
    }

    fn ask(&mut self, bundle: &Bundle, rules: &[&Rule], question: &Question, action: &str) -> Heard {
        let ids: Vec<_> = rules.iter().map(|rule| rule.id.as_str()).collect();
        let start = Instant::now();
        let completion = self.client.ask(question, self.deadline);
        let mut usage = Usage { latency_ms: start.elapsed().as_millis() as u64, ..self.usage() };
        let opinions = completion.map_err(Unavailable::from).and_then(|completion| {
            (usage.input_tokens, usage.output_tokens) = (completion.input_tokens, completion.output_tokens);
            let mut opinions = reply::read(&completion.text, &ids, action).map_err(Unavailable::NoVerdict)?;
            opinions.iter_mut().for_each(|opinion| opinion.reason = self.client.quote(&opinion.reason));
            Ok(opinions)
        });
        let ruling = |(id, opinion): (&&str, &Opinion)| Ruling {
            commitment_id: (*id).to_owned(),
            violation: (opinion.verdict != Answer::Abstain).then_some(opinion.verdict == Answer::Violates),
            reason: opinion.reason.clone(),
        };
        let rulings = ids.iter().zip(opinions.iter().flatten()).map(ruling).collect();
        let error = opinions.as_ref().err().map(ToString::to_string);
        self.sent.push((bundle.digest(), Judgement { usage: usage.clone(), rulings, error, action: None }));
        Ok((opinions?, usage))
    }
}
