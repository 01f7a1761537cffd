//! Reads one option word of a pattern with the program table, as the gate will read a command's.

use gatec_gate::program::{Command, Count, OptionSpec, Role, Syntax};

use super::word::{WILDCARD, Word};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct NamedOption {
    pub name: String,
    pub value: Option<Word>,
}

/// Whether the word after an option is its value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum TakesNext {
    #[default]
    No,
    /// The table does not list the option.
    Perhaps,
    Yes,
}

/// The options that one word stands for, all together. `takes_next` is of the last.
pub(super) struct Reading {
    pub options: Vec<NamedOption>,
    pub takes_next: TakesNext,
}

/// What the table knows of the program and the subcommands that a pattern has named so far.
#[derive(Clone, Default)]
pub(super) struct Table<'a> {
    /// From the program down. Empty for a program that is not listed.
    pub commands: Vec<&'a Command>,
    /// How many operands have followed the last of them.
    pub operands: usize,
}

pub(super) fn is_option(spelling: &str) -> bool {
    spelling.len() > 1 && spelling.starts_with('-')
}

impl<'a> Table<'a> {
    fn syntax(&self) -> Option<Syntax> {
        self.commands.last().map(|command| command.syntax())
    }

    pub fn subcommand(&self, name: &str) -> Option<&'a Command> {
        self.commands.last().filter(|_| self.operands == 0)?.subcommand(name)
    }

    /// Whether the operands so far have begun a script or an inner command, whose options the table does not list.
    fn is_past_own_options(&self) -> bool {
        let slots = self.commands.last().map_or(&[][..], |command| &command.spec().operands);
        let mut fixed = slots.iter().filter(|slot| slot.role != Role::Env);
        fixed.position(|slot| slot.role.ends_options()).is_some_and(|at| self.operands > at)
    }

    /// A first word with no dash, as in `tar czf`, spelled as a cluster.
    pub fn bare_cluster(&self, spelling: &str) -> Option<String> {
        let is_letters = !spelling.is_empty() && spelling.bytes().all(|byte| byte.is_ascii_alphabetic());
        if self.syntax() != Some(Syntax::Tar) || self.operands > 0 || !is_letters {
            return None;
        }
        let mut letters = Vec::from_iter(spelling.chars());
        letters.sort_by_key(|letter| self.takes_value(*letter));
        Some(std::iter::once('-').chain(letters).collect())
    }

    /// Whether a first word such as `xfC` needs several values, which one option word cannot stand for.
    pub fn takes_many_values(&self, spelling: &str) -> bool {
        let valued = spelling.chars().filter(|letter| self.takes_value(*letter));
        self.bare_cluster(spelling).is_some() && valued.count() > 1
    }

    fn takes_value(&self, letter: char) -> bool {
        self.takes_next(&format!("-{letter}")) == TakesNext::Yes
    }

    pub fn lists_each(&self, letters: &str) -> bool {
        letters.chars().all(|letter| self.option(&format!("-{letter}")).is_some())
    }

    fn option(&self, name: &str) -> Option<&'a OptionSpec> {
        let one_dash = name.strip_prefix('-').filter(|rest| self.syntax() == Some(Syntax::Go) && is_option(rest));
        let listed =
            self.commands.iter().rev().find_map(|command| command.option(name).or_else(|| command.option(one_dash?)));
        listed.filter(|_| !self.is_past_own_options())
    }

    fn takes_next(&self, name: &str) -> TakesNext {
        match self.option(name).map(|option| &option.value) {
            None => TakesNext::Perhaps,
            Some(Some(slot)) if slot.count != Count::Optional => TakesNext::Yes,
            Some(_) => TakesNext::No,
        }
    }

    pub fn readings(&self, spelling: &str) -> Vec<Reading> {
        let (name, value) = spelling.split_once('=').map_or((spelling, None), |(name, value)| (name, Some(value)));
        let whole = Reading {
            options: vec![NamedOption { name: name.into(), value: value.map(|value| vec![value.into()]) }],
            takes_next: if value.is_some() { TakesNext::No } else { self.takes_next(name) },
        };
        let is_one_option = name.starts_with("--")
            || name.chars().count() <= 2
            || self.option(name).is_some()
            || matches!(self.syntax(), Some(Syntax::Go | Syntax::Find));
        if is_one_option {
            return vec![whole];
        }
        match self.cluster(spelling) {
            Some((cluster, true)) => vec![cluster],
            Some((cluster, false)) => vec![whole, cluster],
            None => vec![whole],
        }
    }

    /// `-rf` as `-r` and `-f`, and whether the table lists each. An option with a value takes the rest of the word.
    fn cluster(&self, spelling: &str) -> Option<(Reading, bool)> {
        let (mut options, mut takes_next, mut all_listed) = (Vec::new(), TakesNext::No, true);
        let mut letters = spelling[1..].chars();
        while let Some(letter) = letters.next() {
            if letter == WILDCARD || !(letter.is_alphanumeric() || self.option(&format!("-{letter}")).is_some()) {
                return None;
            }
            let (name, rest) = (format!("-{letter}"), letters.as_str());
            let listed = self.option(&name);
            all_listed &= listed.is_some();
            if rest.starts_with('=') || (!rest.is_empty() && listed.is_some_and(|option| option.value.is_some())) {
                options.push(NamedOption { name, value: Some(vec![rest.strip_prefix('=').unwrap_or(rest).into()]) });
                return Some((Reading { options, takes_next: TakesNext::No }, all_listed));
            }
            takes_next = self.takes_next(&name);
            options.push(NamedOption { name, value: None });
        }
        Some((Reading { options, takes_next }, all_listed))
    }
}
