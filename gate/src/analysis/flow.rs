//! Lists, pipelines and compound commands.

use super::choices::Branches;
use super::redirect::Owner;
use super::variables::Key;
use super::{Analyser, Status};
use crate::effect::{Arg, Stream};
use crate::shell::syntax::{After, Arm, Body, Chain, Command, For, List, Pipeline};
use crate::text::Unknown;

/// A loop over more numbers than this is followed once, with any number.
const MAX_COUNTED: usize = 32;

impl<'a> Analyser<'a> {
    pub(super) fn list(&mut self, list: List<'a>) -> Status {
        self.deeper(|this| {
            let mut status = Status::Success;
            for chain in list {
                let ended = if chain.background { this.subshell(|this| this.chain(chain)) } else { this.chain(chain) };
                status = if status == Status::Leaves { status } else { ended };
                // In the call's own text, what follows an `exit` is still checked: it is plainly meant to run.
                if status == Status::Leaves && this.scope.in_script {
                    break;
                }
            }
            status
        })
    }

    pub(super) fn subshell(&mut self, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let (mark, jumps, locals) = (self.found.variables.mark(), self.jumps.len(), self.calls.locals.len());
        let traps = self.calls.traps.len();
        run(self);
        self.run_traps(traps);
        self.found.variables.leave_subshell(mark);
        self.jumps.truncate(jumps);
        self.calls.locals.truncate(locals);
        Status::Unknown
    }

    fn chain(&mut self, chain: &'a Chain<'a>) -> Status {
        // The points whose state reaches the end of the chain if all after them is skipped.
        let mut skips = bumpalo::collections::Vec::new_in(self.arena);
        let (mut status, mut previous) = (Status::Success, After::Success);
        let (mut start, printed) = (self.found.variables.mark(), self.output.len());
        for pipeline in chain.pipelines {
            let after = if pipeline.after == After::Anything { After::Success } else { pipeline.after };
            let before = self.found.variables.mark();
            match status {
                Status::Leaves if self.scope.in_script => break,
                Status::Decided(holds) if holds != (after == After::Success) && self.scope.in_script => continue,
                Status::Decided(holds) if holds == (after == After::Success) => {
                    previous = if skips.is_empty() { after } else { previous }
                }
                Status::Success if after == After::Success => {}
                Status::Doubtful => {
                    skips.extend([start].into_iter().chain((after == After::Failure).then_some(before)))
                }
                _ => skips.push(before),
            }
            if after != previous {
                self.found.variables.join(&skips);
                skips.clear();
                skips.push(before);
            }
            (start, previous) = (self.found.variables.mark(), after);
            status = match skips.is_empty() {
                true => self.pipeline(pipeline),
                // A test that may itself be skipped decides nothing.
                false => match self.conditionally(|this| this.pipeline(pipeline)) {
                    Status::Decided(_) => Status::Unknown,
                    status => status,
                },
            };
            if status == Status::Leaves && !skips.is_empty() {
                // Only what skipped it goes on: after `cd x || exit`, the `cd` has worked.
                self.found.variables.undo(skips.pop().unwrap_or(before), self.found.variables.mark(), |_| true);
                status = Status::Unknown;
            }
        }
        if !skips.is_empty() && previous == After::Success {
            self.may_print_nothing(printed);
        }
        if status == Status::Doubtful && !self.is_errexit() {
            skips.push(start);
        }
        self.found.variables.join(&skips);
        if status == Status::Doubtful || !skips.is_empty() { Status::Unknown } else { status }
    }

    fn is_errexit(&self) -> bool {
        matches!(self.found.variables.peek(Key::Option("errexit")).choices, [super::Choice::Items([_])])
    }

    fn pipeline(&mut self, pipeline: &'a Pipeline<'a>) -> Status {
        let outer = self.scope.first_filter;
        if matches!(self.scope.stdin, Stream::Inherited) {
            self.scope.first_filter = self.filters.len() as u32;
        }
        let status = match pipeline.commands {
            [] => Status::Success,
            [command] => self.command(command),
            [feeders @ .., last] => {
                let stage = |this: &mut Self, stdin, command| {
                    this.scoped(|scope| scope.stdin = stdin, |this| this.subshell(|this| this.command(command)))
                };
                let mut stdin = self.scope.stdin;
                for command in feeders {
                    stdin = self.listen(|this| stage(this, stdin, command)).0;
                }
                if self.is_on("lastpipe") {
                    self.scoped(|scope| scope.stdin = stdin, |this| this.command(last))
                } else {
                    stage(self, stdin, last)
                }
            }
        };
        self.scope.first_filter = outer;
        match status {
            Status::Success if pipeline.negated => Status::Unknown,
            Status::Decided(holds) => Status::Decided(holds != pipeline.negated),
            _ => status,
        }
    }

    pub(super) fn command(&mut self, command: &'a Command<'a>) -> Status {
        if !self.spend(1) {
            return Status::Unknown;
        }
        let outer = (self.scope.source, self.scope.invocation.take());
        if self.found.raw.as_bytes().as_ptr_range().contains(&command.source.as_ptr()) {
            self.scope.source = command.source;
        }
        let status = self.for_each_choice(|this| match command.body {
            Body::Simple { assignments, words } => this.simple(assignments, words, command.redirects),
            _ => this.redirected(command.redirects, Owner::Compound, |this| this.compound(command)),
        });
        (self.scope.source, self.scope.invocation) = outer;
        status
    }

    fn compound(&mut self, command: &'a Command<'a>) -> Status {
        match command.body {
            Body::Simple { .. } => Status::Unknown,
            Body::Group(list) => self.list(list),
            Body::Subshell(list) => self.subshell(|this| this.list(list)),
            Body::If(branches, otherwise) => self.conditional(branches, otherwise),
            Body::Loop { condition, body } => self.looped(|this| {
                this.repeat(|this| {
                    this.list(condition);
                    this.jumps.push(this.found.variables.mark());
                    this.list(body);
                });
            }),
            Body::For(each) => self.for_loop(each),
            Body::Case(subject, arms) => {
                let subject = self.string(subject);
                self.case(subject, arms)
            }
            Body::Function(name, body) => {
                self.found.variables.set_choices(Key::Function(name), [super::Choice::Function(body)]);
                Status::Success
            }
            Body::Arithmetic(parts) => {
                self.arithmetic(parts);
                Status::Unknown
            }
            Body::Test(words) => self.double_brackets(command.source, words),
        }
    }

    fn conditional(&mut self, clauses: &'a [(List<'a>, List<'a>)], otherwise: List<'a>) -> Status {
        let (mut branches, printed) = (Branches::new(0), self.output.len());
        for (condition, branch) in clauses {
            let outcome = Some(self.list(condition)).filter(|_| self.scope.in_script);
            if outcome == Some(Status::Decided(false)) {
                continue;
            }
            branches.start = self.found.variables.mark();
            let status = self.conditionally(|this| this.list(branch));
            if outcome == Some(Status::Decided(true)) {
                return self.end_branches(branches, status);
            }
            self.end_branch(&mut branches, status);
        }
        if otherwise.is_empty() {
            self.may_print_nothing(printed);
        }
        let status = self.conditionally(|this| this.list(otherwise));
        self.end_branches(branches, status)
    }

    fn case(&mut self, subject: Arg<'a>, arms: &'a [Arm<'a>]) -> Status {
        let mut branches = Branches::new(self.found.variables.mark());
        let exhaustive = arms.last().is_some_and(|arm| arm.patterns.iter().any(|pattern| pattern.source == "*"));
        let mut fell_through = false;
        for arm in arms {
            let taken = self.takes(arm, subject);
            if taken == Some(false) && !fell_through {
                continue;
            }
            let before = self.found.variables.mark();
            let status = self.conditionally(|this| this.list(arm.body));
            fell_through = arm.falls_through;
            if arm.falls_through {
                self.found.variables.join(&[before]);
            } else if taken == Some(true) {
                return self.end_branches(branches, status);
            } else {
                self.end_branch(&mut branches, status);
            }
        }
        let skipped = !exhaustive || arms.last().is_some_and(|arm| arm.falls_through);
        self.end_branches(branches, if skipped { Status::Success } else { Status::Leaves })
    }

    fn for_loop(&mut self, each: &'a For<'a>) -> Status {
        let mut items = match each.words {
            Some(words) => self.fields(words).into_bump_slice(),
            None => self.state(Key::Positional).unwrap_or_default(),
        };
        if items.len() > MAX_COUNTED && items.iter().all(|item| Unknown::Number.holds(item.text)) {
            items = const { &[Arg { many: true, ..Arg::new(Unknown::Number.marker()) }] };
        }
        self.looped(|this| {
            let pass = |this: &mut Self, item| {
                this.found.variables.set(Key::Variable(each.name), item);
                let (start, jumps) = (this.found.variables.mark(), this.jumps.len());
                this.list(each.body);
                // What `continue` skipped is still skipped in the next pass.
                if this.jumps.len() > jumps && this.found.variables.mark() > start {
                    let marks = this.jumps[jumps..].to_vec();
                    this.found.variables.join(&marks);
                }
            };
            if items.is_empty() {
                this.repeat(|this| pass(this, Arg::new("")));
            }
            for (at, item) in items.iter().enumerate() {
                if this.is_coarse() && at + 1 < items.len() {
                    let rest = this.covering(&items[at..]);
                    return this.repeat(|this| pass(this, rest));
                }
                if item.many { this.repeat(|this| pass(this, *item)) } else { pass(this, *item) }
            }
        })
    }

    /// As [`Self::breakable`], but a jump that goes further also counts for what is around the loop.
    fn looped(&mut self, run: impl FnOnce(&mut Self)) -> Status {
        let (base, mut far) = (self.jumps.len(), Vec::new());
        self.breakable(|this| {
            run(this);
            far.extend(this.jumps[base..].iter().filter(|jump| this.calls.far_jumps.binary_search(jump).is_ok()));
        });
        self.jumps.extend_from_slice(&far);
        Status::Unknown
    }

    /// Runs a loop or a function. Afterwards the state is also any in which it was left early.
    pub(super) fn breakable(&mut self, run: impl FnOnce(&mut Self)) -> Status {
        let base = self.jumps.len();
        run(self);
        self.found.variables.join(&self.jumps[base..]);
        self.jumps.truncate(base);
        Status::Unknown
    }

    /// Runs the body of a loop again while one pass leaves the next a new value, and at last with any value.
    fn repeat(&mut self, mut body: impl FnMut(&mut Self)) {
        for pass in 0..3 {
            let start = self.found.variables.begin_pass();
            self.conditionally(|this| {
                body(this);
                Status::Unknown
            });
            let carried = self.found.variables.end_pass(start);
            if pass > 0 || self.is_coarse() {
                carried.iter().for_each(|key| self.found.variables.widen(*key));
            }
            if carried.is_empty() || !self.spend(carried.len()) || (pass > 0 && self.is_coarse()) {
                break;
            }
        }
    }

    /// What `list` prints, run in a subshell.
    pub(super) fn substitution(&mut self, list: List<'a>) -> Stream<'a> {
        self.listen(|this| this.subshell(|this| this.list(list))).0
    }
}
