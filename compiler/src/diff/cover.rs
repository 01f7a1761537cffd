//! Whether one side does all that a rule of the other does.
//!
//! The proof starts with few of that side's rules. Where it fails, the lead is made into calls and tried: a call that
//! gets through is a witness, and a rule that stops one is taken into the proof.

use std::ops::ControlFlow;

use foldhash::HashSet;
use gatec_gate::rule::Verdict;
use gatec_gate::tool::Call;

use super::Error;
use super::proof::{Formula, Layout, Level, OutOfBudget, Prover, Translator, World};
use super::side::Entry;
use super::witness::{self, Seeds, Trial, Witness, sketch};

/// For one rule.
const MAX_STEPS: usize = 600_000;
const MAX_LEADS: usize = 150;
pub(super) const MAX_COVERS: usize = 48;
const MAX_LEADS_IN_A_WORLD: usize = 6;

/// One thing that a rule does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Claim {
    Fires,
    MayFire,
    Judges,
}

pub(super) enum Answer {
    Covered,
    Witness(Box<Witness>),
    Unproven(&'static str),
}

const OUT_OF_BUDGET: &str = "its patterns are too complex to compare within the search's budget";
const NO_WITNESS: &str = "no call was found that shows a difference, and no proof that there is none";
const BY_LAYOUT: &str = "whether it differs depends on where the workspace and the home are";

pub(crate) struct Cover<'a> {
    rule: Entry<'a>,
    pub covers: Vec<Entry<'a>>,
    /// Semantic rules that are taken to say the same as `rule`, whatever their words.
    rewordings: Vec<Entry<'a>>,
    prover: Prover<'a>,
    proved: HashSet<(Formula<'a>, bool)>,
}

/// One case of a proof.
#[derive(Clone, Copy)]
struct Case {
    claim: Claim,
    world: World,
    layout: Layout,
}

impl<'a> Cover<'a> {
    pub fn new(rule: Entry<'a>, covers: Vec<Entry<'a>>, steps: usize) -> Result<Self, Error> {
        let prover = Prover::new(rule.policy.programs()?, steps);
        Ok(Cover { rule, covers, rewordings: Vec::new(), prover, proved: HashSet::default() })
    }

    fn cases(&self) -> Vec<Case> {
        let rule = &self.rule;
        let claims = [
            (Claim::Fires, true),
            (Claim::Judges, rule.is_semantic()),
            (Claim::MayFire, rule.in_doubt() > Verdict::Allow && !rule.fails_closed()),
        ];
        let mut cases = Vec::new();
        for (layout, partial) in [Layout::APART, Layout::NESTED].into_iter().flat_map(|at| [(at, false), (at, true)]) {
            for (claim, _) in claims.into_iter().filter(|(claim, made)| *made && (partial || *claim != Claim::MayFire))
            {
                cases.extend(World::all(partial).into_iter().map(|world| Case { claim, world, layout }));
            }
        }
        cases
    }

    /// Holds of an effect on which the rule does more than the covers. `None` if that is known never to happen.
    fn gap(&self, Case { claim, world, layout }: Case) -> Result<Option<Formula<'a>>, Error> {
        let translator =
            |entry: &Entry<'a>, covers| Translator { policy: entry.policy, rule: entry.rule, world, layout, covers };
        let (rule, own) = (&self.rule, translator(&self.rule, false));
        let (claimed, verdict) = match claim {
            Claim::Fires => (own.fires(Level::Sure)?, rule.severity()),
            Claim::MayFire => (own.fires(Level::Possible)?, rule.in_doubt()),
            Claim::Judges => (own.applies(Level::Possible)?, rule.severity()),
        };
        if claimed.is_false() {
            return Ok(None);
        }
        let mut parts = vec![claimed];
        for cover in self.covers.iter().filter(|cover| cover.severity() >= verdict) {
            let other = translator(cover, true);
            let doubts_as_much = if cover.fails_closed() { rule.is_semantic() } else { cover.in_doubt() >= verdict };
            let judges_alike = (rule.says_the_same(cover) || self.rewordings.iter().any(|other| other.is(cover)))
                && (cover.fails_closed() || !rule.fails_closed());
            let covered = match claim {
                Claim::MayFire if doubts_as_much => other.fires(Level::Possible)?,
                Claim::Judges if judges_alike => other.applies(Level::Possible)?,
                _ => other.fires(Level::Sure)?,
            };
            parts.push(covered.negated());
        }
        let key = (Formula::all(parts), world.partial);
        Ok((!key.0.is_false() && !self.proved.contains(&key)).then_some(key.0))
    }

    /// Whether the covers alone do all that the rule does. With no covers, whether the rule does nothing.
    pub fn is_complete(&mut self, with_unknowns: bool) -> Result<bool, Error> {
        for case in self.cases().into_iter().filter(|case| with_unknowns || !case.world.partial) {
            let Some(gap) = self.gap(case)? else { continue };
            if self.prover.can_hold(&gap, case.world.partial).unwrap_or(true) {
                return Ok(false);
            }
            self.proved.insert((gap, case.world.partial));
        }
        Ok(true)
    }
}

/// Why the leads of one case were not followed to their end.
enum Stop {
    Witness(Box<Witness>),
    NewCover,
    Enough,
    Failed(Error),
}

pub(super) struct Search<'s, 'a> {
    trial: Trial<'s, 'a>,
    /// Whether a rule of the other side sees calls as this rule does.
    is_comparable: &'s dyn Fn(&Entry) -> bool,
    tried: Vec<Call>,
    /// Rules that stopped a call, and are not yet part of the proof.
    met: Vec<Entry<'a>>,
    leads: usize,
}

impl<'s, 'a> Search<'s, 'a> {
    pub fn new(trial: Trial<'s, 'a>, is_comparable: &'s dyn Fn(&Entry) -> bool) -> Self {
        Search { trial, is_comparable, tried: Vec::new(), met: Vec::new(), leads: 0 }
    }

    pub fn run(mut self, rule: Entry<'a>, covers: Vec<Entry<'a>>) -> Result<Answer, Error> {
        let mut cover = Cover::new(rule, covers, MAX_STEPS)?;
        cover.rewordings = self.trial.rewordings.to_vec();
        let mut open = cover.cases();
        let doubts_more = cover.covers.iter().any(|other| other.in_doubt() < rule.in_doubt());
        loop {
            let (known, mut doubts) = (cover.covers.len(), Vec::new());
            for case in open {
                match self.settle(&mut cover, case)? {
                    Answer::Covered => {}
                    Answer::Unproven(why) => doubts.push((case, why)),
                    witness => return Ok(witness),
                }
            }
            // The proof takes unknown words to be at a command's end, so others are worth a try even when it holds.
            let sketches = [&sketch::of_rule(rule.rule, rule.policy), &self.tried[..self.tried.len().min(2)]].concat();
            if let Some(witness) = self.try_calls(
                &cover,
                sketches.iter().flat_map(sketch::blurred).filter(|_| !doubts.is_empty() || doubts_more).collect(),
            )? {
                return Ok(Answer::Witness(witness));
            }
            let Some((_, why)) = doubts.first() else { return Ok(Answer::Covered) };
            let namesakes = cover.covers.iter().filter(|other| other.rule.id == rule.rule.id);
            let examples = [&rule].into_iter().chain(namesakes).flat_map(|entry| entry.policy.examples(&entry.rule.id));
            if let Some(witness) = self.try_calls(&cover, examples.cloned().collect())? {
                return Ok(Answer::Witness(witness));
            }
            cover.covers.append(&mut self.met);
            if cover.covers.len() == known {
                return Ok(Answer::Unproven(why));
            }
            open = doubts.into_iter().map(|(case, _)| case).collect();
        }
    }

    fn settle(&mut self, cover: &mut Cover<'a>, case: Case) -> Result<Answer, Error> {
        loop {
            let Some(gap) = cover.gap(case)? else { return Ok(Answer::Covered) };
            let (mut leads, mut seeds) = (0, None);
            let stop = cover.prover.leads(&gap, case.world.partial, &mut |lead| {
                leads += 1;
                if case.layout != Layout::APART || leads > MAX_LEADS_IN_A_WORLD || self.leads >= MAX_LEADS {
                    return ControlFlow::Break(Stop::Enough);
                }
                let seeds = seeds.get_or_insert_with(|| {
                    Seeds::of([&cover.rule].into_iter().chain(&cover.covers).map(|entry| entry.rule))
                });
                let calls = witness::calls(lead, case.world, cover.prover.programs, seeds);
                self.leads += usize::from(!calls.is_empty());
                match self.try_calls(cover, calls) {
                    Ok(Some(witness)) => ControlFlow::Break(Stop::Witness(witness)),
                    Ok(None) if self.met.is_empty() => ControlFlow::Continue(()),
                    Ok(None) => ControlFlow::Break(Stop::NewCover),
                    Err(error) => ControlFlow::Break(Stop::Failed(error)),
                }
            });
            return Ok(match stop.map(ControlFlow::break_value) {
                Ok(Some(Stop::NewCover)) => {
                    cover.covers.append(&mut self.met);
                    continue;
                }
                Ok(Some(Stop::Witness(witness))) => Answer::Witness(witness),
                Ok(Some(Stop::Failed(error))) => return Err(error),
                Ok(None) if leads == 0 => {
                    cover.proved.insert((gap, case.world.partial));
                    Answer::Covered
                }
                Ok(_) => Answer::Unproven(if case.layout == Layout::APART { NO_WITNESS } else { BY_LAYOUT }),
                Err(OutOfBudget) => Answer::Unproven(OUT_OF_BUDGET),
            });
        }
    }

    /// The best witness among `calls`. The rules that stop the others are noted.
    fn try_calls(&mut self, cover: &Cover<'a>, calls: Vec<Call>) -> Result<Option<Box<Witness>>, Error> {
        let mut behind_a_judge = None;
        for call in calls {
            if self.tried.contains(&call) {
                continue;
            }
            self.tried.push(call.clone());
            match self.trial.run(&call, Some(&cover.rule))? {
                Ok(witness) if witness.is_plain() => return Ok(Some(witness)),
                Ok(witness) => behind_a_judge = behind_a_judge.or(Some(witness)),
                Err(stoppers) => {
                    let is_known = |entry: &Entry| cover.covers.iter().chain(&self.met).any(|known| known.is(entry));
                    let new = stoppers.into_iter().find(|entry| !is_known(entry) && (self.is_comparable)(entry));
                    self.met.extend(new.filter(|_| cover.covers.len() + self.met.len() < MAX_COVERS));
                }
            }
        }
        Ok(behind_a_judge)
    }
}
