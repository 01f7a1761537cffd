//! Finds the few rules that an effect could meet, so that the cost of a call does not grow with the policy.

use bumpalo::collections::Vec;

use super::matcher::Side;
use super::probe::Probe;
use super::scan::{Scan, Tested};
use crate::bundle::Field;
use crate::effect::{Invocation, What};
use crate::rule::{Matcher, Rule, RuleId};
use crate::text::{self, Truth};

type Rules<'a> = Vec<'a, RuleId>;

impl<'a> Scan<'_, 'a> {
    pub fn look_up(&self, field: Field, text: &str, rules: &mut Rules) -> Tested<()> {
        if !self.bundle.has_rules_under(field) {
            return Ok(());
        }
        let (known, found) = (text::known_prefix(text), &mut |rule| rules.push(rule));
        let may_reach = |anchor: &str| anchor.starts_with(known);
        match field {
            _ if known.len() == text.len() => self.bundle.candidates(field, text, found),
            Field::Commands => {
                self.bundle.candidates(field, text, found)?;
                self.bundle.begun_candidates(field, known, found)
            }
            Field::Content => self.bundle.rules_under(field, found),
            Field::Paths if may_reach(self.context.home) || may_reach(self.context.workspace) => {
                self.bundle.rules_under(field, found)
            }
            _ => self.bundle.begun_candidates(field, known, found),
        }
    }

    /// Those that an effect could meet by this path.
    pub fn path_candidates(&mut self, probe: &Probe, rules: &mut Rules) -> Tested<()> {
        if text::is_known(&probe.spelled) {
            return probe.texts().try_for_each(|text| self.look_up(Field::Paths, text, rules));
        }
        // The index cannot rule out a glob that starts anywhere, and a script uses one path many times.
        let key = probe.detached(self.arena);
        if !self.memo.path_candidates.contains_key(&key) {
            let (mut indexed, mut found) = (Vec::new_in(self.arena), Vec::new_in(self.arena));
            probe.texts().try_for_each(|text| self.look_up(Field::Paths, text, &mut indexed))?;
            for id in indexed {
                if self.is_sought(id) && self.may_meet_path(self.bundle.rule(id)?, None, probe)? {
                    found.push(id);
                }
            }
            self.memo.path_candidates.insert(key.clone(), found.into_bump_slice());
        }
        rules.extend_from_slice(self.memo.path_candidates[&key]);
        Ok(())
    }

    fn may_meet_path(&mut self, rule: &'a Rule, member: Option<&'a Matcher>, probe: &Probe) -> Tested<bool> {
        let matcher = member.unwrap_or(&rule.matcher);
        for member in &matcher.all {
            if self.may_meet_path(rule, Some(member), probe)? {
                return Ok(true);
            }
        }
        Ok(self.paths(&matcher.paths, probe, Side::Match(rule))? != Truth::No)
    }

    /// Those that any effect of the call could meet.
    pub fn call_candidates(&mut self) -> Tested<&'a [RuleId]> {
        let mut rules = Vec::new_in(self.arena);
        self.bundle.rules_under(Field::Always, &mut |rule| rules.push(rule))?;
        self.look_up(Field::Tools, &self.action.tool, &mut rules)?;
        if self.action.command.is_some() {
            self.look_up(Field::Commands, self.analysis.raw, &mut rules)?;
        }
        if self.bundle.has_rules_under(Field::Content) {
            self.tool_content()
                .into_iter()
                .try_for_each(|text| self.bundle.candidates(Field::Content, text, &mut |rule| rules.push(rule)))?;
        }
        Ok(distinct(rules))
    }

    /// Those that any effect of the invocation could meet.
    pub fn invocation_candidates(&mut self, invocation: &Invocation<'a>) -> Tested<&'a [RuleId]> {
        let mut rules = Vec::new_in(self.arena);
        if self.bundle.has_rules_under(Field::Run) {
            self.run_candidates(invocation, &mut rules)?;
        }
        if self.bundle.has_rules_under(Field::Commands) {
            let line = self.line(invocation);
            // What a builtin is given at run time is data, so only what is spelled out counts.
            match text::is_known(line) || !invocation.builtin {
                true if line == self.analysis.raw => {}
                true => self.look_up(Field::Commands, line, &mut rules)?,
                false => self.bundle.candidates(Field::Commands, line, &mut |rule| rules.push(rule))?,
            }
        }
        if self.bundle.has_rules_under(Field::Content) {
            // With its escapes undone, what sed adds differs from its arguments.
            if invocation.argv.iter().any(|word| word.contains('\\')) {
                for text in invocation.passed_on().into_iter().flatten() {
                    self.bundle.candidates(Field::Content, &text, &mut |rule| rules.push(rule))?;
                }
            }
            for (text, declared) in self.invocation_content(invocation) {
                match declared {
                    true => self.look_up(Field::Content, text, &mut rules)?,
                    false => self.bundle.candidates(Field::Content, text, &mut |rule| rules.push(rule))?,
                }
            }
        }
        Ok(distinct(rules))
    }

    fn run_candidates(&self, invocation: &Invocation, rules: &mut Rules) -> Tested<()> {
        if !text::is_known(invocation.program()) {
            return self.bundle.rules_under(Field::Run, &mut |rule| rules.push(rule));
        }
        invocation.spellings().try_for_each(|arguments| {
            let first = arguments.operands.first();
            // The index goes by the first operand, where that is certain and has one name.
            let certain = first.filter(|first| {
                !first.may_be_value
                    && first.names.len() <= 1
                    && !first.arg.text.starts_with("./")
                    && text::is_known(first.arg.text)
            });
            let operand = if first.is_none() { Some("") } else { certain.map(|first| first.arg.text) };
            invocation
                .names_in(arguments)
                .try_for_each(|name| self.bundle.run_candidates(name, operand, &mut |rule| rules.push(rule)))
        })
    }

    /// Those that the effect could meet by its own host or content. Paths are looked up one at a time.
    pub fn effect_candidates(&mut self, at: usize, rules: &mut Rules) -> Tested<()> {
        match self.analysis.effects[at].what {
            What::Reach(_) | What::GitRemote(_) if self.bundle.has_rules_under(Field::Hosts) => {
                self.hosts(at).iter().try_for_each(|host| self.look_up(Field::Hosts, host, rules))
            }
            What::Write(_, Some(content)) => {
                self.bundle.candidates(Field::Content, content, &mut |rule| rules.push(rule))
            }
            What::UnknownCode { .. } => {
                rules.extend((0..self.bundle.rule_count()).map(RuleId));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// The invocation as one line, for regexes.
    pub fn line(&self, invocation: &Invocation<'a>) -> &'a str {
        invocation.line.get_or_init(|| {
            let length = invocation.argv.iter().map(|word| word.len() + 1).sum();
            let mut line = bumpalo::collections::String::with_capacity_in(length, self.arena);
            invocation.argv.iter().flat_map(|word| [" ", word]).skip(1).for_each(|text| line.push_str(text));
            line.into_bump_str()
        })
    }
}

fn distinct(mut rules: Rules<'_>) -> &[RuleId] {
    rules.sort_unstable();
    rules.dedup();
    rules.into_bump_slice()
}
