//! Random histories of edits, time and pods, with the promises checked after every pass.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::*;

fn plan(random: &mut Rng) -> Value {
    match random.u8(..6) {
        0 => json!({}),
        1 => json!({"steps": [{"percent": 50, "for": "0s"}], "minPods": 2}),
        2 => json!({"steps": [{"percent": 100, "for": "1m"}], "maxBlockedPercent": 0}),
        _ => three_steps(),
    }
}

/// Only the pods in `noisy` ever meet a block.
fn disturb(world: &mut World, random: &mut Rng, noisy: usize) {
    match random.u8(..40) {
        0 | 1 => {
            let mode = if random.u8(..6) == 0 { Mode::Observe } else { Mode::Enforce };
            world.ask(random.u8(1..10), reach(mode, random.choice([None, None, Some("red"), Some("blue")]).unwrap()));
        }
        2 if random.bool() => drop(world.edit(|it| it.revision = Err(Trouble::Invalid("typo".into())))),
        3 => drop(world.edit(|it| it.is_suspended = !it.is_suspended && random.bool())),
        4 if random.bool() => drop(world.edit(|it| it.plan = serde_json::from_value(plan(random)).unwrap())),
        5 => world.pods[random.usize(..10)].is_silent = true,
        6..12 => drop(world.wait(random.i64(1..2 * MINUTE))),
        12..18 => (0..10).for_each(|pod| world.sync(pod)),
        18..22 => world.sync(random.usize(..10)),
        22..28 if noisy > 0 => drop(world.call([random.usize(..noisy)], random.u64(1..1000))),
        _ => drop(world.call([random.usize(..10)], 0)),
    }
}

/// Returns what happened, if anything did.
fn check(before: &SetStatus, world: &World, noisy: usize, enforced: &[Digest]) -> Option<&'static str> {
    let (after, wanted) = (&world.status, &world.wanted);
    let (was, is) = (before.active.as_ref().unwrap(), after.active.as_ref().expect("there is always a policy"));
    for (number, pod) in world.pods.iter().enumerate() {
        let gated = stage::roles(&is.reach, None, pod.caller.as_ref().unwrap()).count() == 1;
        let enforcing = world.due(number).iter().filter(|due| due.layer.mode == Mode::Enforce).count();
        assert!(enforcing <= 1 && (enforcing == 1 || !gated || is.reach.mode == Mode::Observe));
    }
    assert_eq!(after.pods.map(|pods| pods.current + pods.stale), after.pods.map(|pods| pods.matched));
    if wanted.is_suspended {
        assert!(serves_alike(before, after), "suspend holds");
        return (after.phase == Some(Phase::Suspended)).then_some("held");
    }
    if after.rolled_back.is_some() && after.rolled_back != before.rolled_back {
        assert!(noisy >= 2, "one noisy pod proves nothing");
        assert_eq!((is, &after.rollout), (was, &None));
        return Some("rolled back");
    }
    let Ok(asked) = &wanted.revision else {
        assert!(serves_alike(before, after), "a broken spec moves nothing on");
        return None;
    };
    if before.rolled_back.as_ref().is_some_and(|back| back.generation == wanted.generation) {
        assert!(serves_alike(before, after) && after.rollout.is_none(), "it is not tried again");
        return Some("not tried again");
    }
    let plan = wanted.plan.as_ref().unwrap();
    if plan.steps.is_empty() || asked.reach.mode == Mode::Observe || enforced.contains(&asked.digest) {
        assert_eq!((is, &after.rollout), (asked, &None), "it skips the steps");
        return (is.digest != was.digest && enforced.contains(&asked.digest)).then_some("went back");
    }
    let running =
        before.rollout.as_ref().filter(|it| (it.candidate.digest, &it.candidate.reach) == (asked.digest, &asked.reach));
    let from = running.map_or(1, |it| it.step).min(plan.steps.len() as i32);
    let to = after.rollout.as_ref().map_or(plan.steps.len() as i32 + 1, |it| it.step);
    assert!(to == from || to == from + 1, "it resumes, or starts again, and skips no step");
    assert_eq!(is, if after.rollout.is_some() { was } else { asked });
    assert!(after.rollout.as_ref().is_none_or(|rollout| rollout.candidate == *asked));
    if to == from {
        return (running.is_none() && before.rollout.is_some()).then_some("started again");
    }
    let step = plan.steps[from as usize - 1];
    let running = running.filter(|it| (it.mode, it.percent) == (step.mode(), step.percent()));
    assert!(
        world.now >= running.and_then(|it| it.step_started).unwrap_or(world.now) + step.least,
        "a step has its time"
    );
    let tried = |it: &Running| (it.layer.digest, it.layer.mode) == (asked.digest, step.mode()) && it.calls > 0;
    let witnesses = world.pods.iter().filter(|pod| pod.layers.iter().any(tried)).count() as i64;
    let remembered = running.map_or(0, |it| it.evidence.called);
    assert!(witnesses.max(remembered) >= plan.min_pods().into(), "no evidence is not success");
    Some(if after.rollout.is_some() { "moved on" } else { "finished" })
}

#[test]
fn the_promises_hold_through_any_history() {
    let mut seen = BTreeMap::new();
    for seed in 0..90 {
        let mut random = Rng::with_seed(seed);
        let (mut world, noisy) = (World::new(plan(&mut random)), [0, 1, 10][seed as usize % 3]);
        let mut enforced = vec![digest(1)];
        for _ in 0..200 {
            disturb(&mut world, &mut random, noisy);
            let before = world.status.clone();
            *seen.entry(check(&before, world.reconcile(), noisy, &enforced)).or_insert(0) += 1;
            let active = world.status.active.as_ref().unwrap();
            enforced.extend((active.reach.mode == Mode::Enforce).then_some(active.digest));

            let after = world.status.clone();
            if serves_alike(&before, &after) {
                assert_eq!(world.reconcile().status, after, "seed {seed}: another pass has nothing to write");
            }
        }
    }
    for kind in ["held", "rolled back", "not tried again", "went back", "started again", "moved on", "finished"] {
        assert!(seen.get(&Some(kind)) > Some(&5), "too few histories {kind}: {seen:?}");
    }
}
