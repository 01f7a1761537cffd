//! A set's next status, as a pure function of its spec, its stored status, the time and what the pods report.
//!
//! Nothing else is remembered, so a restart or a new leader carries on from the stored status.

mod conditions;
mod pods;
#[cfg(test)]
mod tests;
mod turnout;

use gatec_fleet::crd::{Revision, RolledBack, Rollout, SetStatus};
use gatec_fleet::rollout::{Plan, Step};
use gatec_fleet::sets::Evidence;
use gatec_gate::rule::Mode;
use jiff::Timestamp;

use self::conditions::State;
pub use self::conditions::{Trouble, is_stalled, is_troubled, ready};
pub use self::pods::Pod;
use self::turnout::Turnout;

const MAX_HISTORY: usize = 10;

/// What a set's spec asks for.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// The set's name in a stack.
    pub name: String,
    pub generation: i64,
    pub is_suspended: bool,
    /// `None` if it cannot be read. `revision` is then a trouble.
    pub plan: Option<Plan>,
    pub revision: Result<Revision, Trouble>,
    pub warnings: String,
}

/// `pods` is `None` while their reports cannot be read. No step then passes or fails.
pub fn next(wanted: &Wanted, before: &SetStatus, now: Timestamp, pods: Option<&[&Pod]>) -> SetStatus {
    let mut pass = Pass { wanted, status: before.clone(), now, pods };
    let state = pass.run();
    let mut status = pass.status;
    status.digest = status.active.as_ref().map(|active| active.digest.to_string());
    status.pods = Some(match (pods, before.pods) {
        (Some(pods), _) => pods::count(&wanted.name, &status, pods),
        (None, Some(counted)) if serves_alike(before, &status) => counted,
        (None, counted) => pods::all_stale(counted.unwrap_or_default().matched),
    });
    conditions::describe(&mut status, wanted, state, now);
    status
}

/// The status with the numbers of these pods alone.
pub fn among(name: &str, mut status: SetStatus, pods: &[&Pod]) -> SetStatus {
    status.pods = Some(pods::count(name, &status, pods));
    if let Some(rollout) = &mut status.rollout {
        rollout.evidence = Turnout::of(name, rollout, pods).evidence();
    }
    status
}

/// When the step under way has had its time, if that is yet to come.
pub fn deadline(wanted: &Wanted, status: &SetStatus, now: Timestamp) -> Option<Timestamp> {
    let rollout = status.rollout.as_ref()?;
    let step = wanted.plan.as_ref()?.steps.get(index(rollout))?;
    Some(rollout.step_started?.saturating_add(step.least).unwrap_or(Timestamp::MAX)).filter(|end| now < *end)
}

/// Whether every pod is to run the same under both.
pub fn serves_alike(a: &SetStatus, b: &SetStatus) -> bool {
    let served = |status: &SetStatus| {
        let content = |revision: &Revision| (revision.digest, revision.edition, revision.reach.clone());
        let trial = status.rollout.as_ref().map(|it| (content(&it.candidate), it.mode, it.percent));
        (status.active.as_ref().map(content), trial)
    };
    served(a) == served(b)
}

/// Whether they differ in nothing but numbers of pods.
pub fn differ_only_in_counts(a: &SetStatus, b: &SetStatus) -> bool {
    let uncounted = |status: &SetStatus| {
        let rollout = status.rollout.clone().map(|rollout| Rollout { evidence: Evidence::default(), ..rollout });
        SetStatus { pods: None, rollout, ..status.clone() }
    };
    uncounted(a) == uncounted(b)
}

fn index(rollout: &Rollout) -> usize {
    usize::try_from(rollout.step).unwrap_or_default().saturating_sub(1)
}

struct Pass<'a> {
    wanted: &'a Wanted,
    status: SetStatus,
    now: Timestamp,
    pods: Option<&'a [&'a Pod]>,
}

impl<'a> Pass<'a> {
    fn run(&mut self) -> State<'a> {
        let Wanted { generation, is_suspended, plan, revision, .. } = self.wanted;
        let revision = match revision {
            Ok(revision) => revision,
            Err(trouble) => return self.wait_out(trouble),
        };
        let is_in_force = |active: &Revision| *active == Revision { generation: active.generation, ..revision.clone() };
        match &self.status.active {
            // A first revision has nothing to be compared with, and nothing to go back to.
            None => return self.promote(revision),
            Some(active) if is_in_force(active) && self.status.rollout.is_none() => return self.promote(revision),
            Some(_) if *is_suspended => {
                self.stop_clock();
                return State::Suspended;
            }
            Some(_) => {}
        }
        self.status.rolled_back.take_if(|back| (back.generation, back.digest) != (*generation, revision.digest));
        if self.status.rolled_back.is_some() {
            return State::RolledBack;
        }
        match plan.as_ref().filter(|plan| !plan.steps.is_empty() && self.could_block_anew(revision)) {
            Some(plan) => self.advance(revision, plan),
            None => self.promote(revision),
        }
    }

    /// The steps look for new blocks. There are none in what only observes, or what everyone has lived with.
    fn could_block_anew(&self, revision: &Revision) -> bool {
        let enforced = self.status.active.as_ref().filter(|active| active.reach.mode == Mode::Enforce);
        revision.reach.mode == Mode::Enforce
            && enforced.is_none_or(|active| active.digest != revision.digest)
            && !self.status.history.contains(&revision.digest)
    }

    /// The spec no longer asks for the candidate, so it goes no further. It is still taken back if it does harm.
    fn wait_out(&mut self, trouble: &'a Trouble) -> State<'a> {
        self.stop_clock();
        if let Some(plan) = self.wanted.plan.as_ref().filter(|_| !self.wanted.is_suspended) {
            let turnout = self.gather();
            self.roll_back_if_harmful(plan, turnout.as_ref(), false);
        }
        State::Troubled(trouble)
    }

    fn stop_clock(&mut self) {
        self.status.rollout.iter_mut().for_each(|rollout| rollout.step_started = None);
    }

    fn promote(&mut self, revision: &Revision) -> State<'a> {
        let status = &mut self.status;
        let replaced = status.active.replace(revision.clone()).filter(|old| old.reach.mode == Mode::Enforce);
        if let Some(old) = replaced.filter(|old| (old.digest, old.reach.mode) != (revision.digest, revision.reach.mode))
        {
            status.history.retain(|digest| *digest != old.digest);
            status.history.insert(0, old.digest);
            status.history.truncate(MAX_HISTORY);
        }
        (status.rollout, status.rolled_back) = (None, None);
        State::Active
    }

    fn advance(&mut self, revision: &Revision, plan: &'a Plan) -> State<'a> {
        // Evidence is of certain rules among certain pods, so a change of either starts again.
        let running = self
            .status
            .rollout
            .take()
            .filter(|it| (it.candidate.digest, &it.candidate.reach) == (revision.digest, &revision.reach));
        let at = running.as_ref().map_or(0, index).min(plan.steps.len() - 1);
        let started = running.as_ref().map_or(self.now, |running| running.started);
        let mut rollout = self.enter(revision, started, at, &plan.steps[at]);
        if let Some(running) = running.filter(|it| (it.mode, it.percent) == (rollout.mode, rollout.percent)) {
            rollout.step_started = running.step_started.or(rollout.step_started);
            (rollout.step_entered, rollout.evidence) = (running.step_entered, running.evidence);
        }
        self.status.rollout = Some(rollout);

        let turnout = self.gather();
        let is_due = deadline(self.wanted, &self.status, self.now).is_none();
        if self.roll_back_if_harmful(plan, turnout.as_ref(), is_due) {
            return State::RolledBack;
        }
        let Some(turnout) = turnout.filter(|_| is_due) else { return State::Stepping { plan, lacks: None } };
        if let lacks @ Some(_) = turnout.lack(plan) {
            return State::Stepping { plan, lacks };
        }
        let Some(step) = plan.steps.get(at + 1) else { return self.promote(revision) };
        self.status.rollout = Some(self.enter(revision, started, at + 1, step));
        State::Stepping { plan, lacks: None }
    }

    fn enter(&self, candidate: &Revision, started: Timestamp, at: usize, step: &Step) -> Rollout {
        Rollout {
            candidate: candidate.clone(),
            started,
            step: at as i32 + 1,
            mode: step.mode(),
            percent: step.percent(),
            step_entered: Some(self.now),
            step_started: Some(self.now),
            evidence: Evidence::default(),
        }
    }

    fn gather(&mut self) -> Option<Turnout> {
        let rollout = self.status.rollout.as_mut()?;
        let turnout = Turnout::of(&self.wanted.name, rollout, self.pods?).with_earlier(rollout.evidence);
        rollout.evidence = turnout.evidence();
        Some(turnout)
    }

    fn roll_back_if_harmful(&mut self, plan: &Plan, turnout: Option<&Turnout>, is_due: bool) -> bool {
        let Some((rollout, turnout)) = self.status.rollout.as_ref().zip(turnout) else { return false };
        let Some(reason) = turnout.harm(plan, rollout, is_due) else { return false };
        let Revision { generation, digest, .. } = rollout.candidate;
        (self.status.rollout, self.status.rolled_back) = (None, Some(RolledBack { generation, digest, reason }));
        true
    }
}
