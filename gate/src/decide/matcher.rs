//! How the keys of `match` and `unless` combine on one effect.

use serde_json::Value;

use super::probe::Probe;
use super::run;
use super::scan::{Scan, Tested};
use crate::action::Kind;
use crate::effect::{Effect, Invocation, What};
use crate::rule::{Condition, Matcher, Pattern, Rule};
use crate::text::Truth;

/// What a rule is tested on.
pub(super) struct Subject<'s, 'a> {
    pub at: usize,
    pub effect: &'s Effect<'a>,
    /// For a read or a write, the path in question.
    pub probe: Option<&'s Probe<'s>>,
}

#[derive(Clone, Copy)]
pub(super) enum Side<'a> {
    /// One key is enough, under any reading of the call.
    Match(&'a Rule),
    /// Every key must hold, under every reading.
    Unless,
}

impl Side<'_> {
    pub fn is_unless(self) -> bool {
        matches!(self, Side::Unless)
    }

    /// Over several values of one thing.
    pub fn over<T>(self, values: impl IntoIterator<Item = T>, test: impl FnMut(T) -> Tested) -> Tested {
        let mut values = values.into_iter().peekable();
        if self.is_unless() && values.peek().is_some() { Truth::all(values, test) } else { Truth::any(values, test) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Paths,
    Run,
    Commands,
    Hosts,
    Via,
    Args,
    Content,
    All,
}

fn keys(matcher: &Matcher) -> impl Iterator<Item = Key> {
    let Matcher { paths, run, commands, hosts, via, args, content, secrets, all, .. } = matcher;
    let listed = [
        (Key::Paths, paths.len()),
        (Key::Run, run.len()),
        (Key::Commands, commands.len()),
        (Key::Hosts, hosts.len()),
        (Key::Via, via.len()),
        (Key::Args, args.len()),
        (Key::Content, content.len() + usize::from(*secrets)),
        (Key::All, all.len()),
    ];
    listed.into_iter().filter(|(_, count)| *count > 0).map(|(key, _)| key)
}

impl<'a> Scan<'_, 'a> {
    /// Notes the pattern behind an answer, for the finding.
    pub fn credit(&mut self, truth: Truth, pattern: &'a str) -> Truth {
        if truth > self.pattern.map_or(Truth::No, |(best, _)| best) {
            self.pattern = Some((truth, pattern));
        }
        truth
    }

    /// Remembers an answer that is the same for all effects of an invocation, of which there can be very many.
    pub fn once<T>(&mut self, of: &T, invocation: Option<u32>, test: impl FnOnce(&mut Self) -> Tested) -> Tested {
        const FEW_EFFECTS: usize = 8;
        if self.analysis.effects.len() <= FEW_EFFECTS && self.analysis.raw.len() < 1024 {
            return test(self);
        }
        let key = (std::ptr::from_ref(of).addr(), invocation);
        let (truth, pattern) = match self.memo.answers.get(&key) {
            Some(answer) => *answer,
            None => {
                let outer = self.pattern.take();
                let answer = (test(self)?, std::mem::replace(&mut self.pattern, outer).map(|(_, pattern)| pattern));
                *self.memo.answers.entry(key).or_insert(answer)
            }
        };
        Ok(pattern.map_or(truth, |pattern| self.credit(truth, pattern)))
    }

    pub fn glob(&self, pattern: &Pattern, text: &str) -> Tested {
        let truth = self.bundle.automaton(pattern.automaton)?.test(text);
        Ok(if pattern.negated { !truth } else { truth })
    }

    fn any_glob(&mut self, patterns: &'a [Pattern], text: &str) -> Tested {
        Truth::any(patterns, |pattern| self.glob(pattern, text).map(|truth| self.credit(truth, &pattern.source)))
    }

    pub fn scope(&mut self, matcher: &'a Matcher, subject: &Subject<'_, 'a>) -> Tested {
        let kind = matcher.kinds.as_ref().map_or(Truth::Yes, |kinds| self.is_of_kind(kinds, subject));
        match &matcher.tools {
            Some(tools) if kind != Truth::No => {
                Ok(kind.min(Truth::any(tools, |tool| self.glob(tool, &self.action.tool))?))
            }
            _ => Ok(kind),
        }
    }

    fn is_of_kind(&mut self, kinds: &[Kind], subject: &Subject) -> Truth {
        // A file tool's kind does not cover its every effect: a move reads one path and writes another.
        let of_call = Some(self.action.kind)
            .filter(|kind| !matches!(kind, Kind::FsRead | Kind::FsWrite) || matches!(subject.effect.what, What::Call));
        if of_call.into_iter().chain(self.action.also).any(|kind| kinds.contains(&kind)) {
            return Truth::Yes;
        }
        match subject.effect.what {
            What::Call | What::Run => Truth::No,
            What::Read(_) => kinds.contains(&Kind::FsRead).into(),
            What::Write(..) => kinds.contains(&Kind::FsWrite).into(),
            What::Reach(_) | What::GitRemote(_) => {
                (kinds.contains(&Kind::Net) && !self.hosts(subject.at).is_empty()).into()
            }
            What::UnknownCode { remote, .. } => {
                let local = !remote && (kinds.contains(&Kind::FsRead) || kinds.contains(&Kind::FsWrite));
                Truth::Maybe.min((local || kinds.contains(&Kind::Net)).into())
            }
        }
    }

    pub fn evidence(&mut self, matcher: &'a Matcher, subject: &Subject<'_, 'a>, side: Side<'a>) -> Tested {
        side.over(keys(matcher), |key| self.key(key, matcher, subject, side))
    }

    fn whole(&mut self, matcher: &'a Matcher, subject: &Subject<'_, 'a>, side: Side<'a>) -> Tested {
        let scope = self.scope(matcher, subject)?;
        if scope == Truth::No || !matcher.has_evidence() {
            Ok(scope)
        } else {
            Ok(scope.min(self.evidence(matcher, subject, side)?))
        }
    }

    pub fn excused(&mut self, rule: &'a Rule, subject: &Subject<'_, 'a>) -> Tested {
        let pattern = self.pattern;
        let mut excused = self.any_unless(rule, subject)?;
        // A rule that knows a file only by the name of a link to it also excuses it by that name.
        if let Some([real, spelled]) = subject.probe.filter(|_| !rule.unless.is_empty()).and_then(Probe::apart)
            && rule.matcher.has_evidence()
            && rule.prompt.is_none()
            && self.evidence(&rule.matcher, &Subject { probe: Some(&real), ..*subject }, Side::Match(rule))?
                == Truth::No
        {
            excused = excused.max(self.any_unless(rule, &Subject { probe: Some(&spelled), ..*subject })?);
        }
        self.pattern = pattern;
        Ok(excused)
    }

    fn any_unless(&mut self, rule: &'a Rule, subject: &Subject<'_, 'a>) -> Tested {
        Truth::any(&rule.unless, |unless| {
            let holds = self.whole(unless, subject, Side::Unless)?;
            Ok(if holds != Truth::No && self.mistakes_program(rule, unless, subject.effect) {
                Truth::No
            } else {
                holds
            })
        })
    }

    fn key(&mut self, key: Key, matcher: &'a Matcher, subject: &Subject<'_, 'a>, side: Side<'a>) -> Tested {
        let (effect, invocation) = (subject.effect, self.invocation(subject.effect));
        match (key, effect.what) {
            (Key::All, _) => {
                let before = self.pattern;
                let truth = Truth::all(&matcher.all, |member| self.whole(member, subject, side))?;
                self.pattern = if truth == Truth::No { before } else { self.pattern };
                Ok(truth)
            }
            (Key::Args, _) => {
                self.once(&matcher.args, None, |this| Truth::all(&matcher.args, |field| this.argument(field, side)))
            }
            (Key::Paths, What::UnknownCode { remote: true, .. }) => Ok(Truth::No),
            (Key::Content, What::UnknownCode { .. }) if matcher.content.is_empty() => Ok(Truth::No),
            (_, What::UnknownCode { .. }) => Ok(Truth::Maybe),
            (Key::Run, _) => invocation.map_or(Ok(Truth::No), |invocation| {
                self.once(&matcher.run, effect.invocation, |this| {
                    Truth::any(&matcher.run, |pattern| {
                        run::matches(this.bundle, pattern, invocation, side.is_unless())
                            .map(|truth| this.credit(truth, &pattern.source))
                    })
                })
            }),
            (Key::Commands, _) => self.commands(matcher, subject, side),
            (Key::Content, _) => self.content(matcher, subject),
            (Key::Via, _) if effect.redirect => {
                Truth::any(["shell", "sh", "bash"], |name| self.any_glob(&matcher.via, name))
            }
            (Key::Via, _) => {
                Truth::any(invocation.into_iter().flat_map(Invocation::names), |name| self.any_glob(&matcher.via, name))
            }
            (Key::Paths, _) if let Some(probe) = subject.probe => self.paths(&matcher.paths, probe, side),
            (Key::Hosts, What::Reach(_) | What::GitRemote(_)) => {
                side.over(self.hosts(subject.at), |host| self.any_glob(&matcher.hosts, host))
            }
            (Key::Paths, _) if side.is_unless() => self.once(&matcher.paths, effect.invocation, |this| {
                let targets = this.siblings(effect).filter_map(|(_, sibling)| sibling.target());
                side.over(targets, |target| this.covers_target(&matcher.paths, target))
            }),
            (Key::Hosts, _) if side.is_unless() => self.once(&matcher.hosts, effect.invocation, |this| {
                let hosts: Vec<_> = this.siblings(effect).flat_map(|(at, _)| this.hosts(at)).collect();
                side.over(hosts, |host| this.any_glob(&matcher.hosts, host))
            }),
            (Key::Paths | Key::Hosts, _) => Ok(Truth::No),
        }
    }

    pub fn regexes(&mut self, patterns: &'a [Pattern], test: impl Fn(&crate::automaton::Automaton) -> Truth) -> Tested {
        Truth::any(patterns, |pattern| {
            Ok(self.credit(test(&self.bundle.automaton(pattern.automaton)?), &pattern.source))
        })
    }

    fn commands_on(&mut self, matcher: &'a Matcher, at: u32) -> Tested {
        let invocation = &self.analysis.invocations[at as usize];
        let line = self.line(invocation);
        self.once(&matcher.commands, Some(at), |this| {
            this.regexes(&matcher.commands, |regex| {
                if invocation.builtin { regex.accepts(line).into() } else { regex.test_begun(line) }
            })
        })
    }

    fn commands(&mut self, matcher: &'a Matcher, subject: &Subject, side: Side<'a>) -> Tested {
        let own = subject.effect.invocation.map_or(Ok(Truth::No), |at| self.commands_on(matcher, at))?;
        let Side::Match(rule) = side else { return Ok(own) };
        if own == Truth::Yes || self.action.command.is_none() {
            return Ok(own);
        }
        let in_raw_text = self.once(&matcher.commands, None, |this| {
            let raw = if rule.unless.is_empty() { this.analysis.raw } else { this.raw_less_matches(matcher)? };
            this.regexes(&matcher.commands, |regex| regex.accepts(raw).into())
        });
        Ok(own.max(in_raw_text?))
    }

    /// The call's text without the commands that match by themselves. Those can be excused, and the rest cannot.
    fn raw_less_matches(&mut self, matcher: &'a Matcher) -> Tested<&'a str> {
        let (raw, pattern) = (self.analysis.raw, self.pattern);
        let mut spans = Vec::new();
        for (at, invocation) in (0..).zip(&self.analysis.invocations) {
            if self.commands_on(matcher, at)? == Truth::Yes {
                let source = self.analysis.effects[invocation.effects.start as usize].source;
                let start = source.as_ptr().addr() - raw.as_ptr().addr();
                spans.push((start, start + source.len()));
            }
        }
        spans.sort_unstable();
        let (mut rest, mut done) = (String::new(), 0);
        for (start, end) in spans {
            rest.extend([&raw[done..start.max(done)], "\n"]);
            done = done.max(end);
        }
        self.pattern = pattern;
        Ok(self.arena.alloc_str(&(rest + &raw[done..])))
    }

    fn argument(&mut self, field: &'a Condition, side: Side) -> Tested {
        let mut values = Vec::new();
        scalars(&self.action.args, &field.name, &mut values);
        side.over(values, |value| match value {
            Value::String(text) => self.any_glob(&field.any_of, &crate::text::literal(text)),
            other => self.any_glob(&field.any_of, &other.to_string()),
        })
    }
}

impl<'s, 'a> Scan<'s, 'a> {
    /// The effects of the same invocation; or, for a tool that is no shell, of the same call.
    fn siblings(&self, effect: &Effect) -> impl Iterator<Item = (usize, &'s Effect<'a>)> + use<'s, 'a> {
        let (effects, own) = (&self.analysis.effects, effect.invocation);
        let whole_call = 0..if self.action.command.is_none() { effects.len() } else { 0 };
        let range = self
            .invocation(effect)
            .map_or(whole_call, |invocation| invocation.effects.start as usize..invocation.effects.end as usize);
        range.map(move |at| (at, &effects[at])).filter(move |(_, sibling)| sibling.invocation == own)
    }
}

/// The values at a dotted path. An array stands for its elements.
fn scalars<'v>(value: &'v Value, path: &str, found: &mut Vec<&'v Value>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| scalars(item, path, found)),
        _ if path.is_empty() => found.push(value),
        _ => {
            let whole = value.get(path).map(|field| (field, ""));
            let first = || path.split_once('.').and_then(|(name, rest)| Some((value.get(name)?, rest)));
            whole.or_else(first).into_iter().for_each(|(field, rest)| scalars(field, rest, found));
        }
    }
}
