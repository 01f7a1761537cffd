//! An argument list as the gate reads it: as written, and again as the command that the table's `sameAs` names.

use gatec_gate::program::{Command, Programs};

use super::form::{Form, Progress, Word};

pub(super) struct Spelling<'a> {
    pub program: Option<&'a Command>,
    /// The program and its subcommands.
    pub head: Vec<String>,
    /// How many of them stand before a global option.
    pub lead: usize,
    /// The innermost of them.
    pub leaf: Option<&'a Command>,
    /// The next word could still be a subcommand.
    pub is_open: bool,
    /// For each form.
    pub progress: Vec<Progress>,
}

/// `words` are the program and its operands. The spelling as written comes first.
pub(super) fn spellings<'a>(
    programs: &'a Programs,
    words: &[String],
    builtin: bool,
    forms: &[&Form],
) -> Vec<Spelling<'a>> {
    let (written, other) = read(programs, words, builtin, forms);
    let is_of_program = |spelling: &Spelling| spelling.program.is_some_and(|it| it.spec().same_as.is_some());
    let other = other.map(|other| (read(programs, &other, builtin, forms), other.len()));
    let other = other.and_then(|((spelling, further), length)| match is_of_program(&written) {
        true => {
            Some(Spelling { lead: (length + 1).saturating_sub(words.len()).clamp(1, spelling.head.len()), ..spelling })
        }
        false => further.is_none().then_some(spelling),
    });
    [written].into_iter().chain(other).collect()
}

/// Also gives the words of the other spelling, if there is one.
fn read<'a>(
    programs: &'a Programs,
    words: &[String],
    builtin: bool,
    forms: &[&Form],
) -> (Spelling<'a>, Option<Vec<String>>) {
    let program = programs.find(&words[0]);
    let mut commands = Vec::from_iter(program);
    while let Some(below) = words.get(commands.len()).and_then(|word| commands.last()?.subcommand(word)) {
        commands.push(below);
    }
    let aliases = |at: usize| commands.get(at).map_or(&[][..], |command| command.names());
    let progress = forms.iter().map(|form| {
        let is_its =
            form.program.matches_name(&words[0], aliases(0)) && !(builtin && matches!(form.program, Word::Pattern(_)));
        let read =
            |from: Progress, at: usize| if from.has_failed() { from } else { form.read(from, &words[at], aliases(at)) };
        if is_its { (1..words.len()).fold(form.start(), read) } else { Progress::default() }
    });
    let innermost =
        commands.iter().enumerate().rev().find_map(|(depth, it)| Some((depth, it.spec().same_as.as_ref()?)));
    let other = innermost.map(|(depth, other)| {
        let start = words[..depth.min(1)].iter().cloned().chain(other.split_ascii_whitespace().map(str::to_owned));
        Vec::from_iter(start.chain(words[depth + 1..].iter().cloned()))
    });
    let spelling = Spelling {
        program,
        head: words[..commands.len().max(1)].to_vec(),
        lead: 1,
        leaf: commands.last().copied(),
        is_open: commands.len() == words.len(),
        progress: progress.collect(),
    };
    (spelling, other.filter(|words| words.first().is_some_and(|name| programs.find(name).is_some())))
}

impl Spelling<'_> {
    /// Whether one more word could give the list another spelling.
    pub fn may_be_respelled(&self) -> bool {
        self.leaf.filter(|_| self.is_open).is_some_and(|leaf| {
            leaf.subcommand_names().filter_map(|name| leaf.subcommand(name)).any(|below| below.spec().same_as.is_some())
        })
    }

    /// All that the outcome of further words depends on.
    pub fn state(&self) -> (Option<*const Command>, bool, Vec<Progress>) {
        (self.leaf.map(std::ptr::from_ref), self.is_open, self.progress.clone())
    }
}
