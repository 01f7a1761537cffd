//! Finds an argument list that matches some command patterns and not others, or proves that there is none.
//!
//! Patterns tell only a few words apart, so a word of each sort stands for all. The operands are searched shortest
//! first, with every form's progress as the state; for each list that will do, the options are solved separately.

use std::collections::VecDeque;

use foldhash::HashSet;
use gatec_gate::program::{Command, Programs};

use super::form::{Form, Word};
use super::formula::{Atom, Level, Literal};
use super::options::{self, Demand};
use super::reader::{Machine, Test};
use super::shapes::{self, Shape};
use super::spelling::{Spelling, spellings};
use super::text::{Budget, OutOfBudget, Search, representatives};
use crate::automata::{Dialect, Source};

/// Stands for every word that no pattern names.
const OTHER_WORD: &str = "x";

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Argv {
    /// The program and its subcommands.
    pub head: Vec<String>,
    /// Options that stand before the subcommands.
    pub global: Vec<String>,
    pub options: Vec<String>,
    pub operands: Vec<String>,
    /// Words that are known only at run time follow.
    pub open_ended: bool,
}

#[derive(Clone, Copy)]
struct Goal<'q, 'a> {
    form: &'q Form<'a>,
    level: Level,
}

pub(crate) struct Question<'q, 'a> {
    /// One of each list matches.
    wanted: Vec<Vec<Goal<'q, 'a>>>,
    unwanted: Vec<Goal<'q, 'a>>,
    /// What the program is said to be: a shell builtin, or not.
    builtin: Vec<bool>,
    partial: bool,
    programs: &'a Programs,
    budget: &'q Budget,
}

impl<'q, 'a> Question<'q, 'a> {
    pub fn new(literals: &[&'q Literal<'a>], partial: bool, programs: &'a Programs, budget: &'q Budget) -> Self {
        let mut question =
            Question { wanted: Vec::new(), unwanted: Vec::new(), builtin: Vec::new(), partial, programs, budget };
        for literal in literals {
            match &literal.atom {
                Atom::Run { forms, level } => {
                    let goals = forms.iter().map(|form| Goal { form, level: *level });
                    if literal.holds { question.wanted.push(goals.collect()) } else { question.unwanted.extend(goals) }
                }
                _ => question.builtin.push(literal.holds),
            }
        }
        question
    }

    /// Up to `most` answers, each for another choice of the wanted forms.
    pub fn answers(&self, most: usize) -> Result<Vec<Argv>, OutOfBudget> {
        let mut answers = Vec::new();
        self.choose(&mut Vec::new(), most, &mut answers)?;
        Ok(answers)
    }

    fn choose(&self, chosen: &mut Vec<Goal<'q, 'a>>, most: usize, answers: &mut Vec<Argv>) -> Result<(), OutOfBudget> {
        let Some(list) = self.wanted.get(chosen.len()) else {
            answers.extend(self.with_any_program(chosen)?);
            return Ok(());
        };
        for goal in list {
            self.budget.spend(1)?;
            let implies =
                |other: &Goal| other.form == goal.form && (goal.level == Level::Sure || other.level == goal.level);
            if answers.len() < most && !self.unwanted.iter().any(implies) {
                chosen.push(*goal);
                self.choose(chosen, most, answers)?;
                chosen.pop();
            }
        }
        Ok(())
    }

    fn with_any_program(&self, wanted: &[Goal<'q, 'a>]) -> Search<Argv> {
        let listed =
            wanted.iter().flat_map(|goal| if let Word::OneOf(names) = goal.form.program { names } else { &[] });
        let mut names = Vec::from_iter(listed.cloned());
        if names.is_empty() {
            let programs = wanted.iter().chain(&self.unwanted).map(|goal| &goal.form.program);
            names = [vec!["make".into(), "echo".into()], sorts_of(programs, &shapes::ANYTHING, self.budget)?].concat();
        }
        let all = [wanted, &self.unwanted].concat();
        let forms = Vec::from_iter(all.iter().map(|goal| goal.form));
        for (_, name) in names.iter().enumerate().filter(|(at, name)| !names[..*at].contains(name)) {
            for builtin in [true, false].into_iter().filter(|builtin| !builtin || gatec_gate::is_builtin(name)) {
                let start = spellings(self.programs, std::slice::from_ref(name), builtin, &forms);
                let is_its = |at: &usize| start.iter().any(|spelling| !spelling.progress[*at].has_failed());
                if self.builtin.contains(&!builtin) || !(0..wanted.len()).all(|at| is_its(&at)) {
                    continue;
                }
                let goals = Vec::from_iter((0..all.len()).filter(is_its).map(|at| all[at]));
                for open_ended in [false, true].into_iter().filter(|open| !open || self.partial) {
                    let aim = Aim { goals: &goals, wanted: wanted.len(), open_ended };
                    if let Some(argv) = self.with_any_operands(name, builtin, aim)? {
                        return Ok(Some(argv));
                    }
                }
            }
        }
        Ok(None)
    }

    fn with_any_operands(&self, name: &str, builtin: bool, aim: Aim) -> Search<Argv> {
        let forms = Vec::from_iter(aim.goals.iter().map(|goal| goal.form));
        let sorts = operand_sorts(&forms, self.budget)?;
        // A subcommand that no pattern names can still give an option another meaning.
        let has_options = forms.iter().any(|form| !form.options.is_empty());
        let node = |words: Vec<String>| (spellings(self.programs, &words, builtin, &forms), words);
        let (mut queue, mut seen) = (VecDeque::from([node(vec![name.to_owned()])]), HashSet::default());
        while let Some((spelled, words)) = queue.pop_front() {
            let (head, operands) = words.split_at(spelled[0].head.len());
            for demands in aim.demands(&spelled) {
                let (head, operands) = (head.to_vec(), operands.to_vec());
                let argv = Argv { head, operands, open_ended: aim.open_ended, ..Argv::default() };
                if let Some(argv) = options::solve(argv, &spelled, &demands, self.budget)? {
                    return Ok(Some(argv));
                }
            }
            let parents = spelled.iter().filter(|spelling| spelling.is_open && has_options);
            let subcommands = parents.filter_map(|spelling| spelling.leaf).flat_map(Command::subcommand_names);
            for word in sorts.iter().map(String::as_str).chain(subcommands) {
                self.budget.spend(1)?;
                let next = node([&words[..], &[word.to_owned()]].concat());
                let is_alive = |at: usize| next.0.iter().any(|spelling| !spelling.progress[at].has_failed());
                if ((0..aim.wanted).all(is_alive) || next.0[0].may_be_respelled())
                    && seen.insert(Vec::from_iter(next.0.iter().map(Spelling::state)))
                {
                    queue.push_back(next);
                }
            }
        }
        Ok(None)
    }
}

/// The first `wanted` of `goals` must match in some spelling, and the rest in none.
#[derive(Clone, Copy)]
struct Aim<'q, 'a> {
    goals: &'q [Goal<'q, 'a>],
    wanted: usize,
    open_ended: bool,
}

impl<'q, 'a> Aim<'q, 'a> {
    /// Each way in which the options could do what these operands leave undone.
    fn demands(&self, spelled: &[Spelling]) -> Vec<Vec<Demand<'q, 'a>>> {
        let mut ways = vec![Vec::new()];
        for (at, Goal { form, level }) in self.goals.iter().enumerate() {
            // Unknown words may supply all that is missing, and may be what has to be absent.
            let supplied = self.open_ended && *level == Level::Possible;
            let can_match = |spelling: &usize| match spelled[*spelling].progress[at] {
                progress if supplied => !progress.has_failed(),
                progress => form.is_complete(progress) && !(self.open_ended && form.has_absent_tests()),
            };
            let matches = at < self.wanted;
            let open =
                (0..spelled.len()).filter(can_match).map(|spelling| Demand { form, spelling, matches, supplied });
            if matches {
                ways = open.flat_map(|demand| ways.iter().map(move |way| [&way[..], &[demand]].concat())).collect();
            } else {
                ways.iter_mut().for_each(|way| way.extend(open.clone()));
            }
        }
        ways
    }
}

/// An operand is also matched without a leading `./`, so one with it can match what no other does.
fn operand_sorts(forms: &[&Form], budget: &Budget) -> Result<Vec<String>, OutOfBudget> {
    let words = Vec::from_iter(forms.iter().flat_map(|form| form.operand_words()));
    let mut sorts = sorts_of(words.iter().copied(), &shapes::ANYTHING, budget)?;
    let tests =
        words.iter().filter_map(|word| if let Word::Pattern(it) = word { Some(Test::plain(*it)) } else { None });
    let mut both = Vec::new();
    for test in tests.flat_map(|test| [test, Test { anchor: "./", ..test }]) {
        both.extend((!both.contains(&test)).then_some(test));
    }
    let wild = if both.is_empty() { Vec::new() } else { representatives(&[shapes::DOTTED.test()], &both, budget)? };
    let outcome = |text: &str| Vec::from_iter(words.iter().map(|word| word.matches_operand(text, &[])));
    let mut outcomes = HashSet::from_iter(sorts.iter().map(|word| outcome(word)));
    let dotted = Vec::from_iter(sorts.iter().map(|word| format!("./{word}")).chain(wild));
    sorts.extend(dotted.into_iter().filter(|word| outcomes.insert(outcome(word))));
    Ok(sorts)
}

/// Every word that is named, and another for each combination of the wildcards that a word of `shape` can match.
pub(super) fn sorts_of<'q, 'a: 'q>(
    words: impl Iterator<Item = &'q Word<'a>>,
    shape: &'static Shape,
    budget: &Budget,
) -> Result<Vec<String>, OutOfBudget> {
    let (mut named, mut wildcards) = (Vec::<String>::new(), Vec::new());
    let mut seen = HashSet::default();
    for word in words {
        match word {
            Word::OneOf(words) => named.extend(words.iter().filter(|word| seen.insert(*word)).cloned()),
            Word::Pattern(machine) if !wildcards.contains(&Test::plain(*machine)) => {
                wildcards.push(Test::plain(*machine))
            }
            Word::Pattern(_) => {}
        }
    }
    if wildcards.is_empty() {
        let mut others = (1..).map(|length| OTHER_WORD.repeat(length));
        let other = others.find(|word| !named.contains(word)).filter(|word| shape.test().holds(word));
        return Ok(named.into_iter().chain(other).collect());
    }
    let escaped = named.iter().map(|word| word.chars().flat_map(|c| ['\\', c]).collect::<String>());
    let source = Source { dialect: Dialect::Word, text: format!("(|{})", Vec::from_iter(escaped).join("|")) };
    let record = source.parse().and_then(|expr| source.build(&expr)).map_err(|_| OutOfBudget)?;
    let unnamed = Test::plain(Machine::new(&record).ok_or(OutOfBudget)?).inverted();
    // The first of two words that match alike is used, so the plain ones go first.
    let mut others = representatives(&[shape.test(), unnamed, shapes::PLAIN_WORD.test()], &wildcards, budget)?;
    let alike = |a: &str, b: &str| wildcards.iter().all(|test| test.holds(a) == test.holds(b));
    for odd in representatives(&[shape.test(), unnamed], &wildcards, budget)?.into_iter().chain([String::new()]) {
        let is_new = !others.iter().any(|word| alike(word, &odd)) && shape.test().holds(&odd);
        others.extend(is_new.then_some(odd));
    }
    Ok(named.into_iter().chain(others).collect())
}
