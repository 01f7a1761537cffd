//! Sorts an argument list into options and operands, as the program would.

use bumpalo::Bump;
use bumpalo::collections::Vec;

use super::table::mark;
use super::{Command, Count, OptionSpec, Role, Slot, Syntax, Usage};
use crate::effect::Arg;
use crate::text;

#[derive(Clone, Copy, Debug, Default)]
pub struct Arguments<'a> {
    /// The program and its subcommands, as far as the table knows them.
    pub commands: &'a [&'a Command],
    pub options: &'a [GivenOption<'a>],
    /// Subcommands included.
    pub operands: &'a [Operand<'a>],
    /// The position of the first operand after the last subcommand.
    pub own: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct GivenOption<'a> {
    name: &'a str,
    /// With Go's syntax, the same name with the other number of dashes. For an abbreviation, that itself, since it
    /// may be an option that the table lacks.
    twin: Option<&'a str>,
    pub spec: Option<&'a OptionSpec>,
    pub(super) marks: u64,
    /// One, but for an option that takes a list or a command.
    pub values: &'a [Arg<'a>],
    /// The table does not list the option, so its value may be an operand instead.
    pub value_is_a_guess: bool,
    /// It stands before the subcommand, which does not share it.
    pub global: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub arg: Arg<'a>,
    /// For a subcommand, its name and aliases.
    pub names: &'a [String],
    /// It follows an unlisted option.
    pub may_be_value: bool,
    /// Its start is unknown, and options have not ended.
    pub may_be_option: bool,
    pub after_dashes: bool,
}

impl Operand<'_> {
    /// Whether it is an option of the script or the command that the program runs: `--fake` in `python x.py --fake`.
    pub fn is_passed_option(&self) -> bool {
        !self.after_dashes && looks_like_option(self.arg.text)
    }
}

impl<'a> GivenOption<'a> {
    pub fn spellings(&self) -> impl Iterator<Item = &'a str> {
        let listed = self.spec.into_iter().flat_map(OptionSpec::spellings);
        listed.chain(self.spec.is_none().then_some(self.name)).chain(self.twin)
    }

    /// `--dry-run=false` is no dry run. Where it would excuse the call, any sign that the option is off is enough.
    pub fn is_switched_off(&self, later: &[GivenOption], excuses: bool) -> bool {
        let value = self.values.first().filter(|_| !self.value_is_a_guess).map_or("", |value| value.text);
        if !excuses {
            return value == "false" && self.spec.is_some_and(|spec| spec.value.is_none());
        }
        let is_switch = self.spec.and_then(|spec| spec.value.as_ref()).is_none_or(|slot| slot.count == Count::Optional);
        let negates = |other: &GivenOption| {
            other.spellings().filter_map(|name| name.strip_prefix("--no")).any(|name| self.is(&["-", name].concat()))
        };
        (is_switch && ["false", "f", "none", "no", "off", "0"].iter().any(|off| value.eq_ignore_ascii_case(off)))
            || later.iter().take(64).any(negates)
    }

    #[inline]
    pub fn is(&self, spelling: &str) -> bool {
        self.marks & mark(spelling) != 0 && self.spellings().any(|own| own == spelling)
    }
}

impl<'a> Arguments<'a> {
    pub fn parse(arena: &'a Bump, program: Option<&'a Command>, args: &'a [Arg<'a>]) -> Self {
        let mut sorter = Sorter {
            arena,
            commands: Vec::with_capacity_in(1, arena),
            options: Vec::with_capacity_in(args.iter().filter(|arg| arg.text.starts_with('-')).count(), arena),
            operands: Vec::with_capacity_in(args.len(), arena),
            own: 0,
            seeks_subcommand: program.is_some_and(Command::has_subcommands),
            rest: args,
        };
        sorter.commands.extend(program);
        sorter.sort();
        Arguments {
            commands: sorter.commands.into_bump_slice(),
            options: sorter.options.into_bump_slice(),
            operands: sorter.operands.into_bump_slice(),
            own: sorter.own,
        }
    }

    pub fn own_operands(&self) -> &'a [Operand<'a>] {
        &self.operands[self.own..]
    }

    /// The last use of the subcommand's option with this spelling.
    pub fn option(&self, spelling: &str) -> Option<&'a GivenOption<'a>> {
        self.options.iter().rfind(|option| !option.global && option.is(spelling))
    }

    pub fn has(&self, spelling: &str) -> bool {
        self.option(spelling).is_some()
    }

    pub fn value(&self, spelling: &str) -> Option<&'a str> {
        self.option(spelling)?.values.first().map(|value| value.text)
    }

    /// Whether the first operands are these words.
    pub fn starts_with(&self, words: &[&str]) -> bool {
        self.operands.len() >= words.len()
            && self.operands.iter().zip(words).all(|(operand, word)| operand.arg.text == *word)
    }
}

struct Sorter<'a> {
    arena: &'a Bump,
    commands: Vec<'a, &'a Command>,
    options: Vec<'a, GivenOption<'a>>,
    operands: Vec<'a, Operand<'a>>,
    own: usize,
    seeks_subcommand: bool,
    rest: &'a [Arg<'a>],
}

fn marks(name: &str, twin: Option<&str>, spec: Option<&OptionSpec>) -> u64 {
    spec.map_or_else(|| mark(name), |spec| spec.marks) | twin.map_or(0, mark)
}

fn looks_like_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

impl<'a> Sorter<'a> {
    fn syntax(&self) -> Syntax {
        self.commands.last().map_or(Syntax::Posix, |command| command.syntax())
    }

    fn sort(&mut self) {
        if let (Syntax::Tar, [first, rest @ ..]) = (self.syntax(), self.rest)
            && first.text.bytes().all(|byte| byte.is_ascii_alphabetic())
        {
            self.rest = rest;
            for at in 0..first.text.len() {
                self.option(self.short(&first.text[at..=at]), None, None);
            }
        }
        let (mut open, mut after_dashes, mut may_be_value) = (true, false, false);
        // The roles of the operands to come, once the first is met.
        let mut slots: Option<&[Slot]> = None;
        while let [arg, rest @ ..] = self.rest {
            self.rest = rest;
            if open && arg.text == "--" && self.commands.last().is_some_and(|last| last.option("--").is_some()) {
                self.option("--", None, None);
            } else if open && arg.text == "--" {
                (open, after_dashes, may_be_value) = (false, true, false);
                self.flag("--", None);
            } else if open
                && arg.text == "-"
                && let Some(spec) = self.lookup("-")
            {
                self.flag("-", Some(spec));
            } else if open && (looks_like_option(arg.text) || self.is_plus_option(arg.text)) {
                may_be_value = self.option_word(arg.text);
            } else if self.seeks_subcommand && self.operands.is_empty() && arg.text.starts_with('+') {
                // rustup's proxies take `+toolchain` first.
                self.option("+", None, Some(&arg.text[1..]));
            } else {
                let may_be_option = open && text::starts_arbitrary(arg.text) && arg.found.is_none();
                let names = self.descend(arg.text, may_be_value);
                self.operands.push(Operand { arg: *arg, names, may_be_value, may_be_option, after_dashes });
                if !names.is_empty() || self.seeks_subcommand {
                    self.own = if names.is_empty() { self.own } else { self.operands.len() };
                } else if open && let Some(command) = self.commands.last().filter(|command| command.may_end_options) {
                    let slots = slots.get_or_insert_with(|| Usage::of(command, &self.options, 1).operands);
                    open = !ends_options(slots, arg.text);
                }
                may_be_value = false;
            }
        }
        let default = self.commands.last().and_then(|command| command.spec().default_subcommand.as_deref());
        if let Some(name) = default.filter(|_| self.operands.len() == self.own) {
            let names = self.descend(name, false);
            let arg = Arg::new(name);
            self.operands.push(Operand { arg, names, may_be_value: false, may_be_option: false, after_dashes });
            self.own += 1;
        }
        self.add_implied();
    }

    /// Shells take `+x` as they take `-x`.
    fn is_plus_option(&self, word: &str) -> bool {
        word.len() > 1 && word.starts_with('+') && self.lookup("-c").is_some() && self.runs_scripts()
    }

    fn runs_scripts(&self) -> bool {
        self.commands
            .last()
            .and_then(|command| command.spec().operands.first())
            .is_some_and(|slot| slot.role == Role::Script)
    }

    /// Enters the subcommand `word` if that is what it is, and returns its names.
    fn descend(&mut self, word: &str, may_be_value: bool) -> &'a [String] {
        let Some(&parent) = self.commands.last().filter(|_| self.seeks_subcommand) else { return &[] };
        let Some(subcommand) = parent.subcommand(word) else {
            self.seeks_subcommand = may_be_value;
            return &[];
        };
        if parent.spec().options_before_subcommand {
            self.options.iter_mut().for_each(|option| option.global = true);
        }
        self.commands.push(subcommand);
        self.seeks_subcommand = subcommand.has_subcommands();
        subcommand.names()
    }

    /// The commands whose options are accepted here, innermost first.
    fn accepting(&self) -> impl Iterator<Item = &'a Command> {
        let commands = self.commands.iter().rev().enumerate();
        commands
            .filter(|(up, command)| *up == 0 || !command.spec().options_before_subcommand)
            .map(|(_, command)| *command)
    }

    fn lookup(&self, name: &str) -> Option<&'a OptionSpec> {
        self.listed(name).or_else(|| self.unabbreviate(name))
    }

    fn listed(&self, name: &str) -> Option<&'a OptionSpec> {
        self.accepting().find_map(|command| command.option(name))
    }

    fn unabbreviate(&self, name: &str) -> Option<&'a OptionSpec> {
        if !(matches!(self.syntax(), Syntax::Gnu | Syntax::Tar) && name.starts_with("--")) {
            return None;
        }
        let options = self.accepting().flat_map(Command::options);
        let mut candidates = options.filter(|option| option.spellings().any(|spelling| spelling.starts_with(name)));
        candidates.next().filter(|_| candidates.next().is_none())
    }

    fn short(&self, letter: &str) -> &'a str {
        let mut name = bumpalo::collections::String::with_capacity_in(1 + letter.len(), self.arena);
        name.push('-');
        name.push_str(letter);
        name.into_bump_str()
    }

    /// Returns whether the next word may be the value of an unlisted option.
    fn option_word(&mut self, word: &'a str) -> bool {
        let equals = word.bytes().position(|byte| byte == b'=');
        let (name, attached) = equals.map_or((word, None), |at| (&word[..at], Some(&word[at + 1..])));
        match self.syntax() {
            Syntax::Go => {
                let one_dash = name.strip_prefix('-').filter(|name| name.starts_with('-')).unwrap_or(name);
                self.option(one_dash, Some(self.short(one_dash)), attached)
            }
            Syntax::Find => self.option(word, None, None),
            _ if word.starts_with("--") || (word.starts_with('-') && name.len() > 2 && self.lookup(name).is_some()) => {
                self.option(name, None, attached)
            }
            _ if word.len() == 2 && word.starts_with('-') => self.option(word, None, None),
            _ => {
                // A program that the table lacks may spell its long options with one dash.
                let whole = self.commands.is_empty() && self.option(name, None, attached);
                let (first, following) = (self.options.len(), self.rest);
                let guesses = self.cluster(&word[1..]);
                // So may one that it has, where the table lacks some of the letters: `clang -arch_only`.
                if !self.commands.is_empty() && self.options[first..].iter().any(|option| option.spec.is_none()) {
                    // Its value may be a word that the last letter has taken.
                    let rest = std::mem::replace(&mut self.rest, following);
                    self.option(name, None, attached);
                    self.rest = rest;
                }
                guesses || whole
            }
        }
    }

    fn cluster(&mut self, letters: &'a str) -> bool {
        let (mut seen, mut guesses) = (0_u128, false);
        for (at, letter) in letters.char_indices() {
            if !letter.is_ascii() || letter == '=' || letter.is_ascii_whitespace() {
                if text::find_unknown(&letters[at..]).is_some_and(|(at, _)| at == 0) {
                    self.option(self.short(&letters[at..]), None, None);
                }
                return false;
            }
            // A repeated letter says nothing new after its second use, however long the word is.
            if at > 8 && seen & (1 << letter as u32) != 0 {
                continue;
            }
            seen |= 1 << letter as u32;
            let (name, rest) = (self.short(&letters[at..=at]), &letters[at + 1..]);
            let attached = Some(rest.strip_prefix('=').unwrap_or(rest)).filter(|_| !rest.is_empty());
            let spec = self.lookup(name);
            guesses = self.option(name, None, attached.filter(|_| spec.is_none_or(|spec| spec.value.is_some())));
            if spec.is_some_and(|spec| spec.value.is_some()) {
                break;
            }
        }
        // `-20` is a count.
        guesses && !letters.ends_with(|letter: char| letter.is_ascii_digit())
    }

    fn option(&mut self, name: &'a str, twin: Option<&'a str>, attached: Option<&'a str>) -> bool {
        let (spec, twin) = match self.listed(name) {
            None if let Some(spec) = self.unabbreviate(name) => (Some(spec), Some(name)),
            listed => (listed, twin),
        };
        let slot = spec.and_then(|spec| spec.value.as_ref());
        let value_is_a_guess = spec.is_none() && attached.is_none();
        let values = match (attached, slot) {
            (Some(value), Some(slot)) if slot.role.takes_the_rest() => {
                let rest = self.values(slot).iter().copied();
                Vec::from_iter_in([Arg::new(value)].into_iter().chain(rest), self.arena).into_bump_slice()
            }
            (Some(value), _) => self.arena.alloc([Arg::new(value)]),
            (None, Some(slot)) => self.values(slot),
            (None, None) if value_is_a_guess => {
                self.rest.get(..1).filter(|next| !looks_like_option(next[0].text)).unwrap_or_default()
            }
            (None, None) => &[],
        };
        self.options.push(GivenOption {
            name,
            twin,
            spec,
            marks: marks(name, twin, spec),
            values,
            value_is_a_guess,
            global: false,
        });
        value_is_a_guess
    }

    fn flag(&mut self, name: &'a str, spec: Option<&'a OptionSpec>) {
        self.options.push(GivenOption {
            name,
            twin: None,
            spec,
            marks: marks(name, None, spec),
            values: &[],
            value_is_a_guess: false,
            global: false,
        });
    }

    fn values(&mut self, slot: &Slot) -> &'a [Arg<'a>] {
        let rest = self.rest;
        let until = |ends: &dyn Fn(usize) -> bool| (0..rest.len()).find(|at| ends(*at)).unwrap_or(rest.len());
        let (taken, dropped) = match slot.count {
            _ if slot.role == Role::Command => (command_length(rest), 1),
            _ if slot.role == Role::ShellWords => (rest.len(), 0),
            // BSD's `sed -i ''`.
            Count::Optional => (usize::from(rest.first().is_some_and(|next| next.text.is_empty())), 0),
            Count::Many => (until(&|at| at > 0 && looks_like_option(rest[at].text)), 0),
            Count::One => ((1 + usize::from(slot.follows_text)).min(rest.len()), 0),
        };
        self.rest = rest.get(taken + dropped..).unwrap_or_default();
        &rest[usize::from(slot.follows_text).min(taken)..taken]
    }

    fn add_implied(&mut self) {
        let Some(&command) = self.commands.last() else { return };
        for (given, implied) in &command.spec().implies {
            let is_given = |spellings: &str| {
                self.options.iter().any(|option| !option.global && spellings.split(' ').any(|name| option.is(name)))
            };
            if given.is_empty() || given.split(", ").all(is_given) {
                for name in implied {
                    self.flag(name, self.lookup(name));
                }
            }
        }
    }
}

/// Moves `slots` past the one that `word` fills, and says whether the words after it belong to something else.
fn ends_options(slots: &mut &[Slot], word: &str) -> bool {
    while let [slot, rest @ ..] = *slots {
        if slot.role != Role::Env || word.contains('=') {
            *slots = if slot.count == Count::Many { slots } else { rest };
            return slot.role.ends_options();
        }
        *slots = rest;
    }
    false
}

/// How many words come before the `;` or the `+` of `{} +` that ends a command such as find's `-exec`.
pub(crate) fn command_length(words: &[Arg]) -> usize {
    let ends = |at: &usize| words[*at].text == ";" || (words[*at].text == "+" && *at > 0 && words[at - 1].text == "{}");
    (0..words.len()).find(ends).unwrap_or(words.len())
}
