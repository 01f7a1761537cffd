use gatec_fleet::agents::Running;
use gatec_fleet::crd::Reach;
use gatec_fleet::sets::{Phase, Pods};
use gatec_gate::bundle::Digest;
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::*;
use crate::catalog::Caller;
use crate::catalog::stage::{self, Stage};

mod properties;

const NAME: &str = "cluster/a";
const MINUTE: i64 = 60;

fn digest(number: u8) -> Digest {
    format!("{number:02x}").repeat(32).parse().unwrap()
}

fn reach(mode: Mode, team: Option<&str>) -> Reach {
    let selector = team.map_or(json!({}), |team| json!({"matchLabels": {"team": team}}));
    serde_json::from_value(json!({"mode": mode, "podSelector": selector})).unwrap()
}

fn three_steps() -> Value {
    json!({"steps": [{"mode": "observe", "for": "1m"}, {"percent": 30, "for": "1m"}, {"percent": 60, "for": "1m"}]})
}

/// A set and its pods. Pod `n` is in bucket `10 n`, and the even ones are of team `red`.
struct World {
    wanted: Wanted,
    status: SetStatus,
    now: Timestamp,
    pods: Vec<Pod>,
}

impl World {
    /// With bundle 1 in force on ten pods.
    fn new(plan: Value) -> World {
        let (plan, now) = (Some(serde_json::from_value(plan).unwrap()), Timestamp::UNIX_EPOCH);
        let pod = |number: u8| {
            let team = ["red", "blue"][usize::from(number % 2)];
            let pod_labels = std::sync::Arc::new([("team".into(), team.into())].into());
            let caller = Some(Caller { pod_labels, bucket: number * 10, ..Caller::default() });
            Pod {
                namespace: "shop".into(),
                caller,
                layers: Vec::new(),
                last_seen: now,
                is_silent: false,
                is_too_old: false,
            }
        };
        let (revision, warnings) = (Err(Trouble::Compiling), String::new());
        let wanted = Wanted { name: NAME.into(), generation: 0, is_suspended: false, plan, revision, warnings };
        let mut world = World { wanted, status: SetStatus::default(), now, pods: (0..10).map(pod).collect() };
        world.ask(1, Reach::default()).settle();
        world
    }

    fn edit(&mut self, change: impl FnOnce(&mut Wanted)) -> &mut World {
        change(&mut self.wanted);
        self.wanted.generation += 1;
        self.wanted.revision.iter_mut().for_each(|revision| revision.generation = self.wanted.generation);
        self
    }

    fn ask(&mut self, number: u8, reach: Reach) -> &mut World {
        let revision =
            Revision { generation: 0, digest: digest(number), edition: None, bundle_name: None, rules: 1, reach };
        self.edit(|wanted| wanted.revision = Ok(revision))
    }

    /// The status passes through JSON each time, as if every pass were a new leader's.
    fn reconcile(&mut self) -> &mut World {
        let status = next(&self.wanted, &self.status, self.now, Some(&Vec::from_iter(&self.pods)));
        self.status = serde_json::from_value(json!(status)).unwrap();
        assert_eq!(self.status, status);
        self
    }

    fn due(&self, pod: usize) -> Vec<Running> {
        let (Some(active), Some(caller)) = (&self.status.active, &self.pods[pod].caller) else { return Vec::new() };
        let (stage, candidate) = self.status.rollout.as_ref().map(|it| (Stage::of(it), &it.candidate)).unzip();
        let roles = stage::roles(&active.reach, stage.as_ref(), caller);
        let layer = |role: stage::Role| {
            role.layer(NAME, candidate.filter(|_| role.is_candidate).unwrap_or(active).digest, None)
        };
        roles.map(|role| layer(role).into()).collect()
    }

    /// A layer that stays keeps its counts.
    fn sync(&mut self, pod: usize) {
        let kept =
            |due: Running| self.pods[pod].layers.iter().find(|had| had.layer == due.layer).cloned().unwrap_or(due);
        self.pods[pod].layers = self.due(pod).into_iter().map(kept).collect();
        (self.pods[pod].last_seen, self.pods[pod].is_silent) = (self.now, false);
    }

    fn settle(&mut self) -> &mut World {
        self.reconcile();
        (0..self.pods.len()).for_each(|pod| self.sync(pod));
        self.reconcile()
    }

    fn call(&mut self, pods: impl IntoIterator<Item = usize>, new_blocks: u64) -> &mut World {
        for pod in pods {
            for running in &mut self.pods[pod].layers {
                (running.calls, running.new_blocks) = (running.calls + 1 + new_blocks, running.new_blocks + new_blocks);
                running.last_call = Some(self.now);
            }
        }
        self
    }

    fn wait(&mut self, seconds: i64) -> &mut World {
        self.now += SignedDuration::from_secs(seconds);
        self
    }

    fn pass_step(&mut self) -> &mut World {
        self.call(0..10, 0).wait(MINUTE).settle()
    }

    /// The phase, the step, and the number of the active bundle.
    fn standing(&self) -> (Phase, Option<i32>, u8) {
        let active = (0..10).find(|number| self.status.digest == Some(digest(*number).to_string())).unwrap();
        (self.status.phase.unwrap(), self.status.rollout.as_ref().map(|rollout| rollout.step), active)
    }

    fn conditions(&self) -> String {
        Vec::from_iter(self.status.conditions.iter().map(|it| format!("{}={}", it.kind, it.status))).join(" ")
    }

    fn message(&self) -> &str {
        &self.status.conditions[0].message
    }
}

/// Bundle 2 is at the first canary, on pods 0 to 2.
fn at_canary() -> World {
    let mut world = World::new(three_steps());
    assert_eq!(world.ask(2, Reach::default()).settle().pass_step().standing(), (Phase::Canary, Some(2), 1));
    world
}

#[test]
fn without_steps_a_change_goes_to_everyone_and_pods_count_from_activation() {
    let mut world = World::new(json!({}));
    assert_eq!(world.ask(2, Reach::default()).reconcile().standing(), (Phase::Active, None, 2));
    assert_eq!((world.conditions().as_str(), world.status.pods), ("Ready=True", Some(pods::all_stale(10))));
    world.settle();
    (world.pods[0].is_silent, world.pods[1].caller) = (true, None);
    assert_eq!(world.reconcile().status.pods, Some(Pods { matched: 9, current: 8, stale: 1 }));
}

#[test]
fn a_tenant_is_told_the_numbers_of_its_own_pods() {
    let world = at_canary();
    let status = among(NAME, world.status.clone(), &Vec::from_iter(&world.pods[2..6]));
    assert_eq!(status.pods, Some(Pods { matched: 4, current: 4, stale: 0 }));
    assert_eq!(status.rollout.unwrap().evidence, Evidence { activated: 1, called: 0, blocked: 0 });
}

#[test]
fn a_change_observes_then_goes_to_canaries_then_to_everyone() {
    let mut world = World::new(three_steps());
    assert_eq!(world.ask(2, Reach::default()).settle().standing(), (Phase::Observing, Some(1), 1));
    assert_eq!(world.conditions(), "Ready=False Reconciling=True");
    assert_eq!(world.call(0..10, 0).wait(MINUTE - 1).settle().standing(), (Phase::Observing, Some(1), 1));
    assert_eq!(world.wait(1).settle().standing(), (Phase::Canary, Some(2), 1));
    assert_eq!(world.status.rollout.as_ref().unwrap().evidence, Evidence { activated: 3, called: 0, blocked: 0 });
    assert_eq!(world.pass_step().standing(), (Phase::Canary, Some(3), 1));
    assert_eq!(world.pass_step().standing(), (Phase::Active, None, 2));
    assert_eq!(world.ask(1, Reach::default()).reconcile().standing(), (Phase::Active, None, 1));
}

#[test]
fn no_evidence_is_not_success() {
    let mut world = at_canary();
    assert_eq!(world.wait(1000 * MINUTE).settle().standing(), (Phase::Canary, Some(2), 1));
    assert!(world.message().contains("fewer than minPods (1)"), "{}", world.message());
    assert_eq!(world.call(3..10, 0).settle().standing().1, Some(2), "the other pods say nothing of the candidate");
    (world.pods[1].is_silent, world.pods[2].is_silent) = (true, true);
    assert!(world.call([0], 0).reconcile().message().contains("out of touch"), "{}", world.message());
    assert_eq!(next(&world.wanted, &world.status, world.now, None).rollout.unwrap().step, 2);
    assert_eq!(world.settle().standing().1, Some(3));
}

#[test]
fn a_step_does_not_pass_on_the_calls_of_the_step_before() {
    let mut world = at_canary();
    assert_eq!(world.pass_step().standing(), (Phase::Canary, Some(3), 1));
    assert_eq!(world.wait(MINUTE).settle().standing(), (Phase::Canary, Some(3), 1));
    assert!(world.message().contains("fewer than minPods"), "{}", world.message());
    assert_eq!(world.call([0], 0).settle().standing(), (Phase::Active, None, 2));
}

/// Bundle 2 is at a canary of half. Pods 0 to 9 are two to a namespace, and a tenant has a hundred more, all canaries.
fn with_a_large_tenant() -> World {
    let mut world = World::new(json!({"steps": [{"percent": 50, "for": "1m"}]}));
    world.pods.iter_mut().enumerate().for_each(|(number, pod)| pod.namespace = format!("small-{}", number / 2));
    world.pods.extend(vec![Pod { namespace: "large".into(), ..world.pods[0].clone() }; 100]);
    world.ask(2, Reach::default()).settle();
    world
}

#[test]
fn a_tenant_with_many_pods_neither_fails_a_step_nor_holds_it_nor_hides_harm() {
    let mut world = with_a_large_tenant();
    assert_eq!(world.call(10..110, 1).reconcile().standing(), (Phase::Canary, Some(1), 1));
    assert_eq!(world.pass_step().standing(), (Phase::Active, None, 2));

    let mut world = with_a_large_tenant();
    world.pods[10..].iter_mut().for_each(|pod| pod.layers.clear());
    assert_eq!(world.call(0..10, 0).wait(MINUTE).reconcile().standing(), (Phase::Active, None, 2));

    let mut world = with_a_large_tenant();
    assert_eq!(world.call(10..110, 0).call(0..4, 1).reconcile().standing(), (Phase::RolledBack, None, 1));
    assert!(
        world.message().contains("4 of 105 pods met new blocks, which is over 20% with each"),
        "{}",
        world.message()
    );
}

#[test]
fn one_namespace_of_few_rolls_a_change_back() {
    let mut world = World::new(three_steps());
    world.pods[..4].iter_mut().for_each(|pod| pod.namespace = "bank".into());
    assert_eq!(
        world.ask(2, Reach::default()).settle().call(0..2, 1).reconcile().standing(),
        (Phase::RolledBack, None, 1)
    );
}

#[test]
fn one_noisy_pod_neither_fails_a_step_nor_passes_it() {
    let mut world = at_canary();
    assert_eq!(world.call([0], 1_000_000).wait(MINUTE).settle().standing(), (Phase::Canary, Some(2), 1));
    assert_eq!(world.call([1], 0).settle().standing(), (Phase::Canary, Some(3), 1));
}

#[test]
fn blocked_pods_roll_a_change_back_until_the_spec_changes() {
    let mut world = at_canary();
    assert_eq!(world.call([0, 1], 1).reconcile().standing(), (Phase::RolledBack, None, 1));
    assert_eq!(world.conditions(), "Ready=False Stalled=True");
    assert!(
        world.message().contains("at step 2, 2 of 3 pods met new blocks, which is over 20%"),
        "{}",
        world.message()
    );
    assert_eq!(world.wait(1000 * MINUTE).reconcile().standing(), (Phase::RolledBack, None, 1));

    world
        .edit(|wanted| wanted.plan = serde_json::from_value(json!({"steps": [{"percent": 30, "for": "1m"}]})).unwrap());
    assert_eq!(world.reconcile().standing(), (Phase::Canary, Some(1), 1), "the last attempt's reports do not count");
}

#[test]
fn idle_pods_hide_no_blocks_once_the_step_is_due() {
    let mut world = World::new(three_steps());
    world.ask(2, Reach::default()).settle().call([0, 1], 1).call([2], 0);
    assert_eq!(world.settle().standing(), (Phase::Observing, Some(1), 1));
    assert_eq!(world.wait(MINUTE).settle().standing(), (Phase::RolledBack, None, 1));
}

#[test]
fn a_blocked_pod_stays_evidence_when_it_is_gone() {
    let mut world = at_canary();
    world.call([0], 1).reconcile().pods[0].caller = None;
    assert_eq!(world.call([1], 1).reconcile().standing(), (Phase::RolledBack, None, 1));
}

#[test]
fn suspend_holds_and_the_step_then_has_its_whole_time() {
    let mut world = at_canary();
    world.edit(|wanted| wanted.is_suspended = true);
    assert_eq!(world.pass_step().pass_step().standing(), (Phase::Suspended, Some(2), 1));
    world.edit(|wanted| wanted.is_suspended = false);
    assert_eq!(world.settle().standing(), (Phase::Canary, Some(2), 1));
    assert_eq!(world.wait(MINUTE).settle().standing(), (Phase::Canary, Some(3), 1));
}

#[test]
fn an_edit_mid_rollout_starts_again_or_ends_it() {
    for (number, reach, expected) in [
        (3, reach(Mode::Enforce, None), (Phase::Observing, Some(1), 1)),
        (2, reach(Mode::Enforce, Some("red")), (Phase::Observing, Some(1), 1)),
        (2, reach(Mode::Enforce, None), (Phase::Canary, Some(2), 1)),
        (2, reach(Mode::Observe, None), (Phase::Active, None, 2)),
        (1, reach(Mode::Enforce, None), (Phase::Active, None, 1)),
    ] {
        assert_eq!(at_canary().ask(number, reach).settle().standing(), expected);
    }
    let without_steps = |wanted: &mut Wanted| wanted.plan = Some(Plan::default());
    assert_eq!(at_canary().edit(without_steps).settle().standing(), (Phase::Active, None, 2));
}

#[test]
fn enforcing_what_only_observed_takes_the_steps() {
    let mut world = World::new(three_steps());
    world.ask(2, reach(Mode::Observe, None)).settle();
    assert_eq!(world.ask(2, Reach::default()).settle().standing(), (Phase::Observing, Some(1), 2));
}

#[test]
fn a_broken_edit_stops_a_rollout_that_can_still_roll_back() {
    let mut world = at_canary();
    world.edit(|wanted| wanted.revision = Err(Trouble::Invalid("é".repeat(50_000))));
    assert_eq!(world.pass_step().standing(), (Phase::Failed, Some(2), 1));
    assert_eq!((world.conditions().as_str(), world.status.observed_generation), ("Ready=False Stalled=True", Some(3)));
    assert!(world.message().len() < 9000);
    assert_eq!(world.call([0, 1], 1).settle().standing(), (Phase::Failed, None, 1));
    assert!(world.message().contains("Rolled back"));

    world.edit(|wanted| wanted.revision = Err(Trouble::Retrying("quota".into()))).settle();
    assert_eq!(
        (world.conditions().as_str(), world.status.observed_generation),
        ("Ready=False Reconciling=True", Some(3))
    );
}

#[test]
fn a_status_from_the_first_release_is_carried_on() {
    let ready = json!({
        "type": "Ready", "status": "True", "reason": "Compiled", "message": "Serving bundle 010101010101",
        "observedGeneration": 1, "lastTransitionTime": "2026-01-01T00:00:00Z",
    });
    let active = json!({"generation": 1, "digest": digest(1), "rules": 1, "mode": "enforce"});
    let stored = json!({"observedGeneration": 1, "digest": digest(1), "active": active, "conditions": [ready]});
    let mut world = World::new(three_steps());
    world.status = serde_json::from_value(stored.clone()).unwrap();
    let status = json!(world.reconcile().status);
    stored.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(status[key], *value));
    assert_eq!(world.ask(2, Reach::default()).settle().standing(), (Phase::Observing, Some(1), 1));
}
