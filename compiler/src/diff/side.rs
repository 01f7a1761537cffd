//! The enforced rules of a stack of policies, and what they make of a call.

use std::borrow::Cow;
use std::fmt;

use foldhash::{HashMap, HashSet};
use gatec_gate::action::Action;
use gatec_gate::host::{Empty, FileKind, Host};
use gatec_gate::rule::{AutomatonId, FailMode, Matcher, Mode, Rule, Verdict};
use gatec_gate::tool::Call;
use gatec_gate::verdict::{Cause, Facts};
use gatec_gate::{Context, path};

use super::policy::renumber;
use super::proof::Layout;
use super::{Error, Policy};

#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub policy: &'a Policy,
    pub rule: &'a Rule,
}

impl Entry<'_> {
    pub fn severity(&self) -> Verdict {
        self.rule.severity.into()
    }

    pub fn is_semantic(&self) -> bool {
        self.rule.prompt.is_some()
    }

    pub fn fails_closed(&self) -> bool {
        self.is_semantic() && self.policy.settings().fail_mode == FailMode::Closed
    }

    /// What a call gets when the rule may fire.
    pub fn in_doubt(&self) -> Verdict {
        self.rule.unresolved.unwrap_or(self.policy.settings().unresolved).min(self.severity())
    }

    /// Whether a judge would be asked the same of both.
    pub fn says_the_same(&self, other: &Entry) -> bool {
        other.is_semantic() && self.rule.statement.split_whitespace().eq(other.rule.statement.split_whitespace())
    }

    /// As the parts of a rule that was split do.
    pub fn shares_a_pattern(&self, other: &Entry) -> bool {
        fn sources(Matcher { run, commands, paths, hosts, content, .. }: &Matcher) -> impl Iterator<Item = &String> {
            let plain = commands.iter().chain(hosts).chain(content).chain(paths.iter().map(|glob| &glob.pattern));
            plain.map(|pattern| &pattern.source).chain(run.iter().map(|pattern| &pattern.source))
        }
        sources(&other.rule.matcher).next().is_some_and(|first| sources(&self.rule.matcher).any(|own| own == first))
    }

    pub fn is(&self, other: &Entry) -> bool {
        std::ptr::eq(self.rule, other.rule)
    }
}

/// Gives equal keys to rules whose `match`, `unless` and `when` are written alike.
pub(super) struct Keys<'a> {
    by_source: bool,
    automata: HashMap<(u8, Cow<'a, [u8]>), AutomatonId>,
}

impl<'a> Keys<'a> {
    pub fn new(by_source: bool) -> Self {
        Keys { by_source, automata: HashMap::default() }
    }

    pub fn of(&mut self, Entry { policy, rule }: Entry<'a>) -> Result<Vec<u8>, Error> {
        let Rule { when, matcher, unless, prompt, .. } = rule;
        let (when, matcher, unless) = (when.clone(), matcher.clone(), unless.clone());
        let mut bare =
            Rule { when, matcher, unless, prompt: prompt.as_ref().map(|_| String::new()), ..Rule::default() };
        renumber(&mut bare, &mut |id| {
            let next = AutomatonId(self.automata.len() as u32);
            Ok::<_, Error>(*self.automata.entry(policy.identity(id, self.by_source)?).or_insert(next))
        })?;
        Ok(gatec_gate::bundle::encode(&bare))
    }
}

/// What happens to a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fate {
    /// As `gatec check` gives it with no judge.
    pub verdict: Verdict,
    /// What it gets whatever a judge says.
    pub certain: Verdict,
    /// A judge could make it stricter than that.
    pub judged: bool,
}

impl fmt::Display for Fate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let word = |verdict| ["allowed", "warned about", "asked about", "blocked"][verdict as usize];
        match self.judged {
            true => write!(out, "left to the judge ({} without one)", word(self.verdict)),
            false => out.write_str(word(self.verdict)),
        }
    }
}

pub(crate) struct Hit<'a> {
    pub entry: Entry<'a>,
    pub cause: Cause,
    pub outcome: Verdict,
}

pub(crate) struct Outcome<'a> {
    pub fate: Fate,
    pub hits: Vec<Hit<'a>>,
    /// Those that were used and did not come from the call.
    pub facts: Facts,
}

/// The machine that a call is tried on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ground {
    Empty,
    /// The workspace and the home are somewhere else, exist, and hold nothing.
    Bare,
}

struct Bare;

const ELSEWHERE: Layout = Layout { workspace: "/jobs/1/app", home: "/people/dev" };

impl Host for Bare {
    fn kind(&self, folder: &str) -> Option<FileKind> {
        let Layout { workspace, home } = ELSEWHERE;
        [workspace, home].iter().any(|own| path::below(own, folder).is_some()).then_some(FileKind::Directory)
    }
}

pub(crate) struct Side<'a> {
    pub policies: Vec<&'a Policy>,
    /// By policy, then by id.
    pub entries: Vec<Entry<'a>>,
    /// The ids of the rules that only observe.
    pub observed: HashSet<&'a str>,
}

impl<'a> Side<'a> {
    pub fn new(policies: &[&'a Policy]) -> Result<Self, Error> {
        let (mut entries, mut observed) = (Vec::new(), HashSet::default());
        for policy in policies {
            for rule in policy.rules()? {
                match rule.mode {
                    Mode::Enforce => entries.push(Entry { policy, rule }),
                    Mode::Observe => _ = observed.insert(rule.id.as_str()),
                }
            }
        }
        Ok(Side { policies: policies.to_vec(), entries, observed })
    }

    pub fn find(&self, policy: &Policy, id: &str) -> Option<Entry<'a>> {
        let position = |policy: &Policy| self.policies.iter().position(|own| std::ptr::eq(*own, policy));
        let wanted = (position(policy), id);
        let at = self.entries.binary_search_by(|entry| (position(entry.policy), &*entry.rule.id).cmp(&wanted));
        at.ok().map(|at| self.entries[at])
    }

    /// The first rule with this id in any of the policies.
    pub fn named(&self, id: &str) -> Option<Entry<'a>> {
        self.policies.iter().find_map(|policy| self.find(policy, id))
    }

    pub fn try_call(&self, call: &Call, ground: Ground) -> Result<Outcome<'a>, Error> {
        let Layout { workspace, home } = if ground == Ground::Empty { Layout::APART } else { ELSEWHERE };
        let (action, facts) = call.clone().into_action(workspace).unwrap_or_else(|_| (Action::default(), Facts::new()));
        let host: &dyn Host = if ground == Ground::Empty { &Empty } else { &Bare };
        let harness = facts.get("harness").map(String::as_str);
        let context = Context { workspace, home, harness, facts: &facts, host, typed_input_escapes: false };
        let (mut hits, mut used) = (Vec::new(), Facts::new());
        for policy in &self.policies {
            policy.decide(&action, &context, |decision| {
                used.extend(decision.facts.clone());
                hits.extend(decision.findings.iter().filter_map(|found| {
                    Some(Hit { entry: self.find(policy, &found.rule.id)?, cause: found.cause, outcome: found.outcome })
                }));
            })?;
        }
        let strictest = |judged: bool| {
            let hits = hits.iter().filter(|hit| judged || hit.cause != Cause::JudgeUnavailable);
            hits.map(|hit| hit.outcome).max().unwrap_or(Verdict::Allow)
        };
        let certain = strictest(false);
        let judged = hits.iter().any(|hit| hit.cause == Cause::JudgeUnavailable && hit.entry.severity() > certain);
        Ok(Outcome { fate: Fate { verdict: strictest(true), certain, judged }, hits, facts: used })
    }
}
