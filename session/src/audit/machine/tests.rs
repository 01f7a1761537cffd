//! Random sequences of inputs, checked against what the audit promises.

use std::collections::HashSet;

use fastrand::Rng;
use jiff::Timestamp;

use super::*;
use crate::audit::record::Models;

const PAUSE_AFTER: u32 = 3;

fn opinion(verdict: Verdict) -> Opinion {
    Opinion { verdict, summary: format!("{verdict:?}"), findings: Vec::new() }
}

/// Half of the ids and tickets are the current ones, and the others are old.
fn random_input(rng: &mut Rng, state: &State) -> Input {
    let old_id = format!("a{}", rng.u64(..=state.sequence));
    let ticket =
        state.remediation.as_ref().filter(|_| rng.u8(..4) > 0).map_or(rng.u64(..=state.revision), |it| it.ticket);
    let person = |rng: &mut Rng, action| {
        let (id, seen) =
            (rng.bool().then(|| format!("d{}", rng.u8(..40))), rng.bool().then(|| rng.u64(..=state.revision + 9)));
        Input::Person(Decision { action, by: "ada".into(), id, seen })
    };
    match rng.u8(..20) {
        0 => Input::Request(rng.choice([Reason::Manual, Reason::Final, Reason::Remediation]).unwrap()),
        1..=4 => {
            let (id, models) = (format!("a{}", state.sequence + 1), Models::default());
            Input::Begin(Beginning { id, reason: Reason::Auto, align_every: 5, reviewer: "http".into(), models })
        }
        5..=9 => {
            let verdict =
                rng.choice([Some(Verdict::Pass), Some(Verdict::Warning), Some(Verdict::Critical), None, None]).unwrap();
            Input::Finish(Ending {
                id: state.running.as_ref().filter(|_| rng.u8(..4) > 0).map_or(old_id, |round| round.id.clone()),
                outcome: verdict.map(opinion).ok_or(Failure::new("timeout", "late")),
                account: None,
                checkpoint: rng.bool().then(|| "1".into()),
                pause_after: PAUSE_AFTER,
            })
        }
        10 => Input::Abandon { failure: Failure::new("interrupted", "gone"), pause_after: PAUSE_AFTER },
        11 => Input::RolledBack { ticket, error: rng.bool().then(|| "no".into()) },
        12..=13 => Input::Delivered { ticket },
        14 => Input::SessionEnded,
        15..=17 => {
            let audit_id = state.pending.as_ref().filter(|_| rng.u8(..4) > 0).map_or(old_id, |it| it.audit_id.clone());
            let prompt = rng.choice([None, None, Some("Edited.".to_owned()), Some(" ".into())]).unwrap();
            let roll_back = if rng.u8(..3) == 0 { RollBack::ToProposed } else { RollBack::No };
            person(rng, Action::Accept { audit_id, prompt, roll_back })
        }
        18 if rng.u8(..3) == 0 => person(rng, Action::Pause),
        _ => person(rng, Action::Resume),
    }
}

/// What the test itself remembers of a run.
#[derive(Default)]
struct Witness {
    /// A critical verdict has come, and no remediation that was accepted after it has reached the agent.
    owes_remediation: bool,
    accepted: Option<String>,
    failures: u32,
    decisions: HashSet<String>,
}

fn check(witness: &mut Witness, before: &State, input: &Input, change: &Change, after: &State) {
    let decision = if let Input::Person(decision) = input { Some(decision) } else { None };
    assert_eq!(after.revision, before.revision + u64::from(*change != Change::Nothing));
    if *change == Change::Nothing {
        assert_eq!(after, before);
    }
    if let Change::Refused(_) = change {
        assert_eq!(&State { revision: before.revision, decisions: before.decisions.clone(), ..after.clone() }, before);
    }
    if decision.and_then(|it| it.id.clone()).is_some_and(|id| !witness.decisions.insert(id)) {
        assert_eq!(*change, Change::Nothing, "a repeated decision does nothing");
    }
    if decision.is_none() && before.awaits_person().is_some() {
        assert!(after.awaits_person().is_some(), "only a person ends such a pause");
    }
    if before.paused().is_some() && after.paused().is_none() {
        let rolled_back_warning = *change == Change::Miscarried && !witness.owes_remediation;
        assert!(matches!(change, Change::Resumed | Change::Delivered) || rolled_back_warning);
    }
    match (change, input) {
        (Change::Verdict, Input::Finish(Ending { outcome: Ok(opinion), .. })) => {
            witness.failures = 0;
            assert_eq!(after.last.as_ref().map(|last| &last.opinion), Some(opinion));
            if opinion.verdict == Verdict::Critical {
                (witness.owes_remediation, witness.accepted) = (true, None);
                assert_eq!(after.paused(), Some(Pause::Safety));
            } else {
                assert_eq!(after.paused(), before.paused(), "no other verdict changes a pause");
            }
        }
        (Change::Failure, _) => {
            witness.failures += 1;
            assert_eq!(after.is_paused_by_failures, before.is_paused_by_failures || witness.failures >= PAUSE_AFTER);
        }
        (Change::Resumed, _) => witness.failures = 0,
        (Change::Accepted, Input::Person(Decision { action: Action::Accept { audit_id, prompt, .. }, .. })) => {
            let pending = before.pending.as_ref().unwrap();
            assert_eq!(&pending.audit_id, audit_id, "a stale acceptance does nothing");
            witness.accepted = Some(prompt.clone().unwrap_or(pending.prompt.clone()));
        }
        (Change::Delivered, _) => {
            assert_eq!(before.deliverable().unwrap().awaited_rollback(), None);
            (witness.owes_remediation, witness.accepted) = (false, None);
        }
        _ => {}
    }
    if witness.owes_remediation {
        assert!(after.paused().is_some(), "nothing but a delivered remediation lifts a critical pause");
    }
    if let Some(remediation) = after.deliverable() {
        assert_eq!(
            Some(&remediation.accepted.prompt),
            witness.accepted.as_ref(),
            "the agent hears only what was accepted, once"
        );
    }
}

/// A person can always get the agent going again.
fn recover(mut state: State) -> State {
    let person = |action| Input::Person(Decision { action, by: "ada".into(), id: None, seen: None });
    if let Some(Pending { audit_id, .. }) = state.pending.clone().filter(Pending::is_critical) {
        state.step(person(Action::Accept { audit_id, prompt: None, roll_back: RollBack::No }), Progress::default());
    }
    let ticket = state.remediation.as_ref().map_or(0, |it| it.ticket);
    for input in [person(Action::Resume), Input::RolledBack { ticket, error: None }, Input::Delivered { ticket }] {
        state.step(input, Progress::default());
    }
    state
}

#[test]
fn no_sequence_of_inputs_breaks_a_promise() {
    let mut phases = HashSet::new();
    for seed in 0..200 {
        let (mut rng, mut state, mut witness) = (Rng::with_seed(seed), State::default(), Witness::default());
        for at in 0..80 {
            let (before, input) = (state.clone(), random_input(&mut rng, &state));
            let now = Progress { time: Timestamp::from_second(at).unwrap(), steps: at as u64, anomalies: 0 };
            let change = state.step(input.clone(), now);
            let checked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                check(&mut witness, &before, &input, &change, &state);
                assert_eq!(recover(state.clone()).paused(), None);
            }));
            assert!(checked.is_ok(), "seed {seed}: {input:?} made {change:?} of {before:#?}");
            phases.extend(state.remediation.as_ref().map(|it| it.phase.name()));
        }
        assert_eq!(
            serde_json::from_value::<State>(serde_json::json!(state)).unwrap(),
            state,
            "a restart changes nothing"
        );
    }
    assert_eq!(phases.len(), 7, "every phase was reached");
}

#[test]
fn a_proposal_fits_in_an_event_whole() {
    let long = "é".repeat(800);
    let finding = crate::audit::Finding { message: long.clone(), evidence: long.clone(), recommendation: long.clone() };
    let opinion = Opinion { verdict: Verdict::Warning, summary: long, findings: vec![finding; 8] };
    assert!(Pending::propose("a1".into(), opinion, None).prompt.chars().count() <= 2000);
}
