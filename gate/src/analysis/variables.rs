//! The shell's state, kept as a log of changes.
//!
//! A log makes the three things that the analysis does all the time cheap: undoing a subshell, joining the states
//! in which branches end, and reading an invocation's environment long after it ran.

use bumpalo::Bump;
use bumpalo::collections::Vec;
use foldhash::HashMap;

use crate::effect::Arg;
use crate::shell::syntax::Command;
use crate::text::{self, Unknown};

/// Past this many, a value's alternatives become one partly unknown value.
const MAX_CHOICES: usize = 64;

/// A point in the log.
pub(crate) type Mark = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key<'a> {
    Variable(&'a str),
    Function(&'a str),
    Alias(&'a str),
    /// Such as `errexit` or `dotglob`.
    Option(&'a str),
    Directory,
    DirectoryStack,
    Positional,
    /// The files that a descriptor writes to.
    Descriptor(u32),
    /// `$0`
    ScriptName,
    /// A fact that an option sets for one invocation.
    Fact(&'a str),
    /// Something kept in a file, such as the current branch, which therefore outlives a subshell.
    Stored(&'a str),
}

impl Key<'_> {
    fn kind(self) -> u16 {
        1 << match self {
            Key::Variable(_) => 0,
            Key::Function(_) => 1,
            Key::Alias(_) => 2,
            Key::Option(_) => 3,
            Key::Directory => 4,
            _ => 5,
        }
    }
}

/// One value that a key may have.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Choice<'a> {
    /// Whatever it was before the call.
    Inherited,
    /// The elements of an array. A string is one, and an unset variable none.
    Items(&'a [Arg<'a>]),
    Function(&'a Command<'a>),
}

impl PartialEq for Choice<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Choice::Inherited, Choice::Inherited) => true,
            (Choice::Items(one), Choice::Items(other)) => std::ptr::eq(*one, *other) || one == other,
            (Choice::Function(one), Choice::Function(other)) => std::ptr::eq(*one, *other),
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Value<'a> {
    pub choices: &'a [Choice<'a>],
    pub exported: bool,
    /// When it was assigned.
    pub since: Mark,
}

impl Value<'_> {
    const INHERITED: Self = Value { choices: &[Choice::Inherited], exported: false, since: 0 };
}

struct Change<'a> {
    key: Key<'a>,
    value: Value<'a>,
    previous: Option<Mark>,
}

pub(crate) struct Variables<'a> {
    arena: &'a Bump,
    log: Vec<'a, Change<'a>>,
    histories: HashMap<Key<'a>, Vec<'a, Mark>>,
    /// What has been read inside the loops under way, and when the value read was logged.
    reads: Vec<'a, (Key<'a>, Option<Mark>)>,
    loops: u32,
    /// The kinds of key that have been set. Most calls set none, and every command asks for several.
    kinds: u16,
    /// Alternatives compared so far.
    compared: usize,
}

impl<'a> Variables<'a> {
    pub fn new(arena: &'a Bump) -> Self {
        Variables {
            arena,
            log: Vec::new_in(arena),
            histories: HashMap::default(),
            reads: Vec::new_in(arena),
            loops: 0,
            kinds: 0,
            compared: 0,
        }
    }

    /// What joining has cost, in steps of the analysis.
    pub fn work(&self) -> usize {
        self.compared / 2
    }

    pub fn mark(&self) -> Mark {
        self.log.len() as Mark
    }

    #[inline]
    fn latest(&self, key: Key<'a>) -> Option<Mark> {
        if self.kinds & key.kind() == 0 {
            return None;
        }
        self.histories.get(&key)?.last().copied()
    }

    fn logged(&self, at: Option<Mark>) -> Value<'a> {
        at.map_or(Value::INHERITED, |at| self.log[at as usize].value)
    }

    /// The value, for code that does not depend on it.
    pub fn peek(&self, key: Key<'a>) -> Value<'a> {
        self.logged(self.latest(key))
    }

    #[inline]
    pub fn get(&mut self, key: Key<'a>) -> Value<'a> {
        let latest = self.latest(key);
        if self.loops > 0 {
            self.reads.push((key, latest));
        }
        self.logged(latest)
    }

    /// The variables that the call has set, in no order.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.histories.keys().filter_map(|key| if let Key::Variable(name) = key { Some(*name) } else { None })
    }

    pub fn at(&self, key: Key, moment: Mark) -> Value<'a> {
        let histories: &HashMap<Key, Vec<Mark>> = &self.histories;
        let changes = histories.get(&key).map_or(&[][..], |changes| changes);
        self.logged(changes[..changes.partition_point(|at| *at < moment)].last().copied())
    }

    pub fn put(&mut self, key: Key<'a>, value: Value<'a>) {
        let (at, arena) = (self.mark(), self.arena);
        self.kinds |= key.kind();
        let changes = self.histories.entry(key).or_insert_with(|| Vec::new_in(arena));
        self.log.push(Change { key, value, previous: changes.last().copied() });
        changes.push(at);
    }

    /// Gives `key` one of several values. An exported variable stays so.
    pub fn set_choices(&mut self, key: Key<'a>, choices: impl IntoIterator<Item = Choice<'a>>) {
        let choices = self.union(&[], choices);
        self.put(key, Value { choices, exported: self.peek(key).exported, since: self.mark() });
    }

    pub fn set_items(&mut self, key: Key<'a>, items: &'a [Arg<'a>]) {
        self.set_choices(key, [Choice::Items(items)]);
    }

    pub fn set(&mut self, key: Key<'a>, value: Arg<'a>) {
        self.set_items(key, self.arena.alloc([Arg { many: false, ..value }]));
    }

    pub fn export(&mut self, name: &'a str, exported: bool) {
        let key = Key::Variable(name);
        self.put(key, Value { exported, ..self.peek(key) });
    }

    /// For each key changed in `from..to`, its value at `from`.
    fn before(&self, from: Mark, to: Mark) -> Vec<'a, (Key<'a>, Option<Mark>)> {
        let firsts =
            self.log[from as usize..to as usize].iter().filter(|change| change.previous.is_none_or(|at| at < from));
        Vec::from_iter_in(firsts.map(|change| (change.key, change.previous)), self.arena)
    }

    /// Puts back the values at `from` of the keys that `undone` names among those changed in `from..to`.
    pub fn undo(&mut self, from: Mark, to: Mark, undone: impl Fn(Key) -> bool) {
        for (key, previous) in self.before(from, to) {
            if undone(key) {
                self.reads.extend((self.loops > 0).then_some((key, previous)));
                self.put(key, self.logged(previous));
            }
        }
    }

    /// Forgets all that a subshell begun at `mark` did to the shell.
    pub fn leave_subshell(&mut self, mark: Mark) {
        if mark != self.mark() {
            self.undo(mark, self.mark(), |key| !matches!(key, Key::Stored(_)));
        }
    }

    /// Makes each key take any value that it had at one of `marks`, which ascend, or has now.
    pub fn join(&mut self, marks: &[Mark]) {
        let now = self.mark();
        if marks.first().is_none_or(|first| *first == now) {
            return;
        }
        for (from, to) in marks.iter().zip(marks.iter().skip(1).chain([&now])) {
            for (key, previous) in self.before(*from, *to) {
                self.reads.extend((self.loops > 0).then_some((key, previous)));
                let (old, new) = (self.logged(previous), self.peek(key));
                let choices = self.union(new.choices, old.choices.iter().copied());
                // Logging a value that is unchanged would make every later join look at it again.
                if !std::ptr::eq(choices, new.choices) || (old.exported && !new.exported) {
                    self.put(key, Value { choices, exported: old.exported || new.exported, since: new.since });
                }
            }
        }
    }

    /// Starts one pass through a loop.
    pub fn begin_pass(&mut self) -> (Mark, usize) {
        self.loops += 1;
        (self.mark(), self.reads.len())
    }

    /// Joins the pass with the state before it. Returns the keys that the next pass would read other values of.
    pub fn end_pass(&mut self, (mark, reads): (Mark, usize)) -> std::vec::Vec<Key<'a>> {
        let mut carried = std::vec::Vec::new();
        for &(key, read) in self.reads[reads..].iter().filter(|(_, read)| read.is_none_or(|at| at < mark)) {
            let (old, new) = (self.logged(read).choices, self.peek(key).choices);
            if !std::ptr::eq(old, new) && new.iter().any(|choice| !old.contains(choice)) && carried.last() != Some(&key)
            {
                carried.push(key);
            }
        }
        self.loops -= 1;
        if self.loops == 0 {
            self.reads.clear();
        }
        self.join(&[mark]);
        carried
    }

    /// Lets a value that changes with every pass through a loop be anything of its kind.
    pub fn widen(&mut self, key: Key<'a>) {
        let value = self.peek(key);
        if value.choices.len() > 1 && !matches!(key, Key::Function(_)) {
            let choices = self.arena.alloc([widened(self.arena, value.choices)]);
            self.put(key, Value { choices, ..value });
        }
    }

    fn union(&mut self, known: &'a [Choice<'a>], more: impl IntoIterator<Item = Choice<'a>>) -> &'a [Choice<'a>] {
        let mut choices = Vec::from_iter_in(known.iter().copied(), self.arena);
        for choice in more {
            if choices.len() > MAX_CHOICES || !choices.contains(&choice) {
                choices.push(choice);
            }
        }
        self.compared += choices.len();
        match choices.len() {
            0 => &[Choice::Items(&[])],
            count if count == known.len() => known,
            1..=MAX_CHOICES => choices.into_bump_slice(),
            _ => self.arena.alloc([widened(self.arena, &choices)]),
        }
    }
}

/// One value that covers all of `choices`.
pub(super) fn widened<'a>(arena: &'a Bump, choices: &[Choice<'a>]) -> Choice<'a> {
    let text = |choice: &Choice<'a>| match choice {
        Choice::Items([item]) if !item.many => Some(item.text),
        _ => None,
    };
    match choices.iter().map(text).collect::<Option<std::vec::Vec<_>>>() {
        Some(texts) => Choice::Items(arena.alloc([Arg::new(covering(arena, &texts))])),
        None => Choice::Items(&[Arg::ANYTHING]),
    }
}

/// A partly unknown text that covers all of `texts`: their common start and end, and the narrowest shape between.
pub(super) fn covering<'a>(arena: &'a Bump, texts: &[&'a str]) -> &'a str {
    fn shared(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
        one.zip(other).take_while(|(one, other)| one == other).map(|(letter, _)| letter.len_utf8()).sum()
    }
    let first = texts.first().copied().unwrap_or_default();
    // Digits are left to the middle, so that 1 and 10 make a number.
    let start = texts.iter().map(|text| shared(first.chars(), text.chars())).min().unwrap_or(0);
    let start = first[..start].trim_end_matches(|letter: char| letter.is_ascii_digit()).len();
    let end =
        texts.iter().map(|text| shared(first[start..].chars().rev(), text[start..].chars().rev())).min().unwrap_or(0);
    let end = first[first.len() - end..].trim_start_matches(|letter: char| letter.is_ascii_digit()).len();
    let middles = || texts.iter().map(|text| &text[start..text.len() - end]);
    let fits = |shape: &Unknown| {
        middles().all(|middle| middle == shape.marker() || (text::is_known(middle) && shape.holds(middle)))
    };
    let arbitrary = if middles().any(text::is_downloaded) { Unknown::Downloaded } else { Unknown::Any };
    let shape = [Unknown::Number, Unknown::Token, Unknown::Name].into_iter().find(fits).unwrap_or(arbitrary);
    arena.alloc_str(&[&first[..start], shape.marker(), &first[first.len() - end..]].concat())
}
