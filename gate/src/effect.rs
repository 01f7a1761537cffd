//! What a tool call does. Every text here may be partly unknown (see [`crate::text`]).

use std::borrow::Cow;
use std::cell::OnceCell;

use crate::program::{Arguments, Language, Role, Usage};
use crate::selection::Selection;
use crate::{inline, text};

/// One expanded word.
#[derive(Clone, Copy, Debug)]
pub struct Arg<'a> {
    pub text: &'a str,
    /// It stands for any number of words.
    pub many: bool,
    /// It is the path of one of these files.
    pub found: Option<&'a Selection<'a>>,
}

impl<'a> Arg<'a> {
    pub const fn new(text: &'a str) -> Self {
        Arg { text, many: false, found: None }
    }

    /// Any number of words of which nothing is known.
    pub const ANYTHING: Arg<'static> = Arg { text: text::Unknown::Any.marker(), many: true, found: None };
}

impl PartialEq for Arg<'_> {
    fn eq(&self, other: &Self) -> bool {
        let identity = |arg: &Self| arg.found.map(|found| (found.root, found.action, found.samples()));
        self.text == other.text && self.many == other.many && identity(self) == identity(other)
    }
}

/// What flows through a pipe or into a file.
#[derive(Clone, Copy, Debug, Default)]
pub enum Stream<'a> {
    /// Whatever the harness connects, which is usually nothing.
    #[default]
    Inherited,
    Text(&'a str),
    /// The content of the file at this absolute path, as it was before the call.
    File(&'a str),
    /// Any number of lines, each one of these.
    Lines(&'a [Arg<'a>]),
}

impl<'a> Stream<'a> {
    pub const UNKNOWN: Stream<'static> = Stream::Text(text::Unknown::Any.marker());

    /// What the call itself says of it.
    pub fn texts(self) -> impl Iterator<Item = &'a str> {
        let (whole, lines) = match self {
            Stream::Text(text) => (Some(text), &[][..]),
            Stream::Lines(lines) => (None, lines),
            Stream::File(_) | Stream::Inherited => (None, &[][..]),
        };
        whole.into_iter().chain(lines.iter().map(|line| line.text))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Effect<'a> {
    pub what: What<'a>,
    /// The position of the invocation behind it.
    pub invocation: Option<u32>,
    /// The shell causes it, on the invocation's behalf.
    pub redirect: bool,
    /// It is in a script that the call runs, where only what is certain counts.
    pub in_script: bool,
    /// The part of the call's own text behind it.
    pub source: &'a str,
}

#[derive(Clone, Copy, Debug)]
pub enum What<'a> {
    /// The call itself, when it has no other effect that is known.
    Call,
    Run,
    Read(&'a Target<'a>),
    /// With the content, if any of it is known.
    Write(&'a Target<'a>, Option<&'a str>),
    Reach(&'a str),
    /// Reaches a Git remote by its name, or the default one. Its host is looked up only if a rule needs it.
    GitRemote(Option<&'a str>),
    /// Runs code that cannot be read before the call.
    UnknownCode {
        why: &'a str,
        downloaded: bool,
        remote: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// Absolute and normalised, unless its start is unknown.
    pub path: &'a str,
    /// The same place with `..` left in, since after a link it means something else.
    pub route: &'a str,
    /// The relative path that a file tool was given.
    pub given: Option<&'a str>,
    pub follows_last_link: bool,
    pub extent: Extent<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Extent<'a> {
    Path,
    /// The path and everything below it.
    Tree,
    /// The path, and files below it whose names only the run will tell.
    Somewhere,
    /// The selected entries, which for a copy lie below another root and land at the same place below the path.
    Selected {
        selection: &'a Selection<'a>,
        whole_trees: bool,
    },
}

/// One run of a program or a shell builtin.
#[derive(Debug)]
pub struct Invocation<'a> {
    /// The program by its base name, then its arguments.
    pub argv: &'a [&'a str],
    /// The program as the call spells it.
    pub spelled: &'a str,
    pub arguments: Arguments<'a>,
    /// Its arguments under the other spelling that the table gives: `docker rm` for `docker container rm`.
    pub same_as: Option<&'a Arguments<'a>>,
    pub builtin: bool,
    pub remote: bool,
    pub cwd: &'a str,
    /// The point in the shell's history from which its environment is read.
    pub moment: u32,
    pub stdin: Stream<'a>,
    /// What the program table says that it acts on, such as SQL.
    pub inputs: &'a [Stream<'a>],
    /// It runs code that the call has downloaded.
    pub runs_download: bool,
    /// Its effects lie in this range, among those of what it runs.
    pub effects: std::ops::Range<u32>,
    pub(crate) line: OnceCell<&'a str>,
}

impl<'a> Invocation<'a> {
    pub fn program(&self) -> &str {
        self.argv[0]
    }

    /// The program's name and its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names_in(&self.arguments)
    }

    /// What of its arguments may end up in its output, if the table rules some out. Were a search pattern to count
    /// as written, forbidden text could not be removed.
    pub(crate) fn passed_on(&self) -> Option<Vec<Cow<'a, str>>> {
        let (options, operands) = (self.arguments.options, self.arguments.own_operands());
        let usage = Usage::of(self.arguments.commands.last()?, options, operands.len());
        let values = options.iter().flat_map(|option| {
            let slot = usage.slot_of(option);
            option.values.iter().filter(|_| !option.value_is_a_guess).map(move |value| (slot, value.text))
        });
        let operands =
            usage.deal(operands).flat_map(|(slot, dealt)| dealt.iter().map(move |one| (Some(slot), one.arg.text)));
        let (mut texts, mut narrowed) = (Vec::new(), false);
        for (slot, text) in values.chain(operands) {
            match slot.map(|slot| &slot.role) {
                Some(Role::Unprinted) => narrowed = true,
                Some(Role::Code(Language::Sed)) => {
                    texts.extend(inline::sed_additions(text).into_iter().map(Cow::Owned));
                    narrowed = true;
                }
                Some(&Role::Code(language @ (Language::Awk | Language::Perl)))
                    if let Some(rest) = inline::without_searches(language, text) =>
                {
                    texts.push(rest.into());
                    narrowed = true;
                }
                _ => texts.push(text.into()),
            }
        }
        narrowed.then_some(texts)
    }

    /// Its arguments as given, and under the table's other spelling.
    pub fn spellings(&self) -> impl Iterator<Item = &Arguments<'a>> {
        [&self.arguments].into_iter().chain(self.same_as)
    }

    /// As [`names`](Self::names), in one of its spellings.
    pub fn names_in<'s>(&'s self, spelling: &Arguments<'s>) -> impl Iterator<Item = &'s str> + use<'s, 'a> {
        let program = self.program();
        let aliases = spelling.commands.first().map_or(&[][..], |command| command.names());
        aliases.iter().map(String::as_str).chain(aliases.is_empty().then_some(program))
    }
}

impl Target<'_> {
    pub fn is_selection(&self) -> bool {
        matches!(self.extent, Extent::Selected { .. })
    }
}

impl<'a> Effect<'a> {
    pub fn target(&self) -> Option<&'a Target<'a>> {
        match self.what {
            What::Read(target) | What::Write(target, _) => Some(target),
            _ => None,
        }
    }
}
