//! From an action to its effects. A shell command is run in the abstract: every branch is taken, values are
//! tracked as far as they are known, and nothing is executed.

mod archives;
mod braces;
mod builtins;
mod choices;
mod code;
mod conditions;
mod descriptors;
mod expand;
mod files;
mod find;
mod flow;
mod git;
mod glob;
mod indirect;
mod inner;
mod invoke;
mod output;
mod overlay;
mod parameter;
mod printers;
mod read;
mod redirect;
mod simple;
mod statements;
mod transfer;
mod variables;
mod xargs;

use bumpalo::Bump;
use bumpalo::collections::Vec;

pub use self::builtins::is_builtin;
use self::variables::Mark;
pub(crate) use self::variables::{Choice, Key, Variables};
use crate::Context;
use crate::action::Action;
use crate::effect::{Effect, Invocation, Stream, What};
use crate::limit::{Limit, MAX_DEPTH, MAX_EXPANDED_BYTES, MAX_STEPS};
use crate::program::Programs;
use crate::text;

/// Past this much work, whatever multiplies it (loops, calls, alternatives) is followed once, with unknown values.
const PRECISE_STEPS: usize = MAX_STEPS / 8;

pub(crate) struct Analysis<'a> {
    // Outside the arena, where growing would leave every earlier copy behind.
    pub effects: std::vec::Vec<Effect<'a>>,
    pub invocations: std::vec::Vec<Invocation<'a>>,
    pub variables: Variables<'a>,
    /// The command line, or nothing.
    pub raw: &'a str,
    /// The working directory before any `cd`.
    pub start: &'a str,
    /// The limit at which the analysis stopped.
    pub limit: Option<Limit>,
}

pub(crate) fn analyse<'a>(
    arena: &'a Bump,
    action: &'a Action,
    context: &'a Context<'a>,
    programs: &'a Programs,
) -> Analysis<'a> {
    let raw = keep(arena, text::literal(action.command.as_deref().unwrap_or_default()));
    let cwd = keep(arena, crate::path::normalize(keep(arena, crate::path::join(context.workspace, &action.cwd))));
    let mut analyser = Analyser {
        arena,
        context,
        programs,
        found: Analysis {
            effects: std::vec::Vec::with_capacity(8),
            invocations: std::vec::Vec::with_capacity(4),
            variables: Variables::new(arena),
            raw,
            start: cwd,
            limit: None,
        },
        scope: Scope { source: raw, ..Scope::default() },
        overlay: overlay::Overlay::default(),
        output: Vec::new_in(arena),
        filters: Vec::new_in(arena),
        captures: false,
        listed_archives: 0,
        picks: Vec::new_in(arena),
        jumps: Vec::new_in(arena),
        calls: simple::Calls::default(),
        steps: 0,
        bytes: 0,
    };
    analyser.tool_files(action);
    action.urls.iter().for_each(|url| analyser.reach(keep(arena, text::literal(url))));
    if !raw.is_empty() {
        analyser.evaluate(raw);
        analyser.run_traps(0);
    }
    // Whatever unknown code does, the call's own text is certain.
    if analyser.found.effects.iter().all(|effect| matches!(effect.what, What::UnknownCode { .. })) {
        analyser.emit(What::Call);
    }
    analyser.found
}

pub(crate) fn keep<'a>(arena: &'a Bump, text: impl Into<std::borrow::Cow<'a, str>>) -> &'a str {
    match text.into() {
        std::borrow::Cow::Borrowed(text) => text,
        std::borrow::Cow::Owned(text) => arena.alloc_str(&text),
    }
}

struct Analyser<'a> {
    arena: &'a Bump,
    context: &'a Context<'a>,
    programs: &'a Programs,
    found: Analysis<'a>,
    scope: Scope<'a>,
    overlay: overlay::Overlay<'a>,
    /// What has been printed while something listens.
    output: Vec<'a, Stream<'a>>,
    /// The invocations whose output is unknown, but may hold their arguments or their input.
    filters: Vec<'a, u32>,
    /// Some `exec` has sent the shell's own output to a file.
    captures: bool,
    listed_archives: usize,
    picks: Vec<'a, choices::Pick>,
    /// Where `break`, `continue` and `return` were met in the loops and functions under way.
    jumps: Vec<'a, Mark>,
    calls: simple::Calls<'a>,
    steps: usize,
    bytes: usize,
}

/// What holds for a stretch of code and ends with it.
#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    source: &'a str,
    invocation: Option<u32>,
    depth: u32,
    in_script: bool,
    /// On another machine or in a container.
    remote: bool,
    /// In a child shell, which sees only the exported variables from before this point.
    child_since: Mark,
    stdin: Stream<'a>,
    /// How many enclosing constructs may skip or repeat this code.
    conditions: u32,
    /// The value of `conditions` where something began to listen to the output.
    listener: Option<u32>,
    /// Where the filters of the pipeline under way begin.
    first_filter: u32,
}

/// How a command ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Success,
    Unknown,
    /// A test whose outcome is certain.
    Decided(bool),
    /// It may have failed and changed nothing, as a `cd` into a folder that is not there.
    Doubtful,
    /// `exit`, `return`, `break` or `continue`: what follows does not see its changes.
    Leaves,
}

impl<'a> Analyser<'a> {
    fn keep(&self, text: impl Into<std::borrow::Cow<'a, str>>) -> &'a str {
        keep(self.arena, text)
    }

    fn concat(&mut self, texts: &[&str]) -> &'a str {
        self.concat_all(texts.iter().copied())
    }

    fn concat_all<'t>(&mut self, texts: impl Iterator<Item = &'t str> + Clone) -> &'a str {
        let mut joined = bumpalo::collections::String::with_capacity_in(texts.clone().map(str::len).sum(), self.arena);
        texts.for_each(|text| joined.push_str(text));
        self.bytes += joined.len();
        joined.into_bump_str()
    }

    fn scoped<T>(&mut self, change: impl FnOnce(&mut Scope<'a>), run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope;
        change(&mut self.scope);
        let result = run(self);
        self.scope = outer;
        result
    }

    /// Runs something one level deeper, unless a limit has been passed.
    fn deeper(&mut self, run: impl FnOnce(&mut Self) -> Status) -> Status {
        if self.scope.depth >= MAX_DEPTH {
            self.refuse(Limit::Depth);
        }
        if !self.spend(1) {
            return Status::Unknown;
        }
        self.scope.depth += 1;
        let status = run(self);
        self.scope.depth -= 1;
        status
    }

    fn refuse(&mut self, limit: Limit) {
        self.found.limit.get_or_insert(limit);
    }

    /// Counts work, and says whether to go on.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps += steps;
        if self.steps > MAX_STEPS || self.bytes > MAX_EXPANDED_BYTES {
            self.refuse(Limit::Work);
        }
        self.found.limit.is_none()
    }

    fn is_coarse(&self) -> bool {
        self.steps + self.found.variables.work() > PRECISE_STEPS || self.bytes > MAX_EXPANDED_BYTES / 4
    }

    fn emit(&mut self, what: What<'a>) {
        let Scope { invocation, in_script, source, .. } = self.scope;
        self.found.effects.push(Effect { what, invocation, redirect: false, in_script, source });
    }

    fn invocation(&mut self) -> Option<&mut Invocation<'a>> {
        self.found.invocations.get_mut(self.scope.invocation? as usize)
    }
}
