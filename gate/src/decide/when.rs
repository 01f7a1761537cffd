//! `when`: globs on facts, which are looked up only for a rule that otherwise matches.

use super::matcher::Subject;
use super::scan::{Scan, Tested};
use crate::analysis::keep;
use crate::effect::{Effect, What};
use crate::facts::invocation::{EVERY, Inquiry, Surroundings};
use crate::rule::{Condition, Rule};
use crate::text::{self, Truth, Unknown};

impl<'a> Scan<'_, 'a> {
    pub fn when(&mut self, rule: &'a Rule, subject: &Subject<'_, 'a>) -> Tested {
        if rule.when.is_empty() {
            return Ok(Truth::Yes);
        }
        Truth::any(&rule.when, |conditions| Truth::all(conditions, |condition| self.condition(condition, subject)))
    }

    fn inquiry(&mut self, effect: &Effect) -> Inquiry<'_, 'a> {
        let invocation = self.invocation(effect);
        let at = Surroundings {
            context: self.context,
            variables: &self.analysis.variables,
            cwd: invocation.map_or(self.analysis.start, |invocation| invocation.cwd),
            moment: invocation.map_or(0, |invocation| invocation.moment),
            arguments: invocation.map(|invocation| invocation.arguments).unwrap_or_default(),
        };
        let (program, remote) = invocation.map_or(("", false), |invocation| (invocation.argv[0], invocation.remote));
        Inquiry { at, program, remote, used: self.facts }
    }

    fn condition(&mut self, condition: &'a Condition, subject: &Subject<'_, 'a>) -> Tested {
        let (name, effect) = (condition.name.as_str(), subject.effect);
        let values = match (name, effect.what) {
            ("code.origin", what) => {
                let runs_download = matches!(what, What::Run)
                    && self.invocation(effect).is_some_and(|invocation| invocation.runs_download);
                vec![
                    if runs_download || matches!(what, What::UnknownCode { downloaded: true, .. }) {
                        "network"
                    } else {
                        "local"
                    }
                    .to_owned(),
                ]
            }
            // Unknown code can set any other fact for itself.
            (_, What::UnknownCode { .. }) if !name.starts_with("harness") => return Ok(Truth::Maybe),
            ("file.exists", _) => {
                let Some(probe) = subject.probe else { return Ok(Truth::No) };
                let exists = probe.exists(self.context.host);
                vec![self.inquiry(effect).outside(name, |_| exists.map(|exists| exists.to_string()))]
            }
            _ => {
                return self.once(condition, effect.invocation, |this| {
                    let values = this.fact(name, effect);
                    this.any_value(condition, values)
                });
            }
        };
        self.any_value(condition, &values)
    }

    /// Finding it may take reading files, and any number of rules may ask.
    fn fact(&mut self, name: &'a str, effect: &Effect) -> &'a [&'a str] {
        let (key, arena) = ((name, effect.invocation), self.arena);
        if let Some(values) = self.memo.facts.get(&key) {
            return values;
        }
        let values = self.inquiry(effect).values(name).into_iter().map(|value| keep(arena, value));
        self.memo.facts.entry(key).or_insert(arena.alloc_slice_fill_iter(values))
    }

    fn any_value(&mut self, condition: &'a Condition, values: &[impl AsRef<str>]) -> Tested {
        let wild = matches!(condition.name.as_str(), "git.pushTarget" | "kube.namespace");
        let truth = Truth::any(values.iter().map(|value| value.as_ref()), |value| {
            Truth::any(&condition.any_of, |pattern| match wild && value.contains(EVERY) && text::is_known(value) {
                true => Ok((self.glob(pattern, &value.replace(EVERY, Unknown::Any.marker()))? != Truth::No).into()),
                false => self.glob(pattern, value),
            })
        })?;
        if truth == Truth::Maybe {
            self.unknown_fact = Some(&condition.name);
        }
        Ok(truth)
    }

    /// The hosts that an effect reaches.
    pub fn hosts(&mut self, at: usize) -> &'a [&'a str] {
        let (effect, arena) = (&self.analysis.effects[at], self.arena);
        match effect.what {
            What::Reach(host) => arena.alloc([host]),
            What::GitRemote(_) if let Some(hosts) = self.memo.remote_hosts.get(&at) => hosts,
            What::GitRemote(remote) => {
                let hosts = self.inquiry(effect).remote_hosts(remote);
                self.memo
                    .remote_hosts
                    .entry(at)
                    .or_insert(arena.alloc_slice_fill_iter(hosts.into_iter().map(|host| keep(arena, host))))
            }
            _ => &[],
        }
    }
}
